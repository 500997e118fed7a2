import polars as pl
from examples import TaskExample
from helpers import PARENTS, create_oracle, generate_tickets

from askless import HasLabel, Taxonomy, WhichLabels

TEXTS, LEAVES = generate_tickets(60)
EXAMPLE = TaskExample(
    task_name="classify",
    items=pl.DataFrame({"message": TEXTS}),
    options={
        "taxonomy": Taxonomy(PARENTS, [["refund", "invoice"], ["password", "signup"]]),
        "features": "words",
    },
    get_true_answer=create_oracle(LEAVES),
    candidate_answers=[
        (question, answer)
        for item in (0, 1)
        for question, answer in [
            (WhichLabels(item), frozenset({"refund"})),
            (WhichLabels(item), frozenset({"invoice", "delivery"})),
            (HasLabel(item, "refund"), True),
            (HasLabel(item, "billing"), False),
            (HasLabel(item, "delivery"), False),
        ]
    ],
    labels=("refund", "invoice"),
    rule_edits=[("add_rule", "billing implies delivery")],
)
