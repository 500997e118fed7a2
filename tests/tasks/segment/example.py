import polars as pl
from examples import TaskExample

from askless import Span, WhichFields
from askless.evaluation.samples import addresses

TEXTS, SPANS = addresses(60)
EXAMPLE = TaskExample(
    task_name="segment",
    items=pl.DataFrame({"address": TEXTS}),
    options={"fields": ["house", "street", "unit", "city", "postcode"]},
    get_true_answer=lambda question: SPANS[question.item],
    candidate_answers=[
        (question, answer)
        for item in (0, 1)
        for question, answer in [
            (WhichFields(item), tuple(SPANS[item])),
            (WhichFields(item), (Span(0, 2, "unit"),)),
            (WhichFields(item, partial=True), tuple(SPANS[item][:1])),
            (WhichFields(item, partial=True), (Span(0, 2, "unit"),)),
        ]
    ],
    labels=("house", "unit"),
)
