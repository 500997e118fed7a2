import polars as pl
from examples import TaskExample

from askless import Span, WhichEntities
from askless.tasks.entities.samples import NEWS_LABELS, generate_news

TEXTS, SPANS = generate_news(60)
EXAMPLE = TaskExample(
    task_name="entities",
    items=pl.DataFrame({"sentence": TEXTS}),
    options={"labels": NEWS_LABELS, "features": "words"},
    get_true_answer=lambda question: SPANS[question.item],
    candidate_answers=[
        (question, answer)
        for item in (0, 1)
        for question, answer in [
            (WhichEntities(item), tuple(SPANS[item])),
            (WhichEntities(item), (Span(0, 2, "city"),)),
            (WhichEntities(item, partial=True), tuple(SPANS[item][:1])),
            (WhichEntities(item, partial=True), (Span(0, 2, "city"),)),
            (WhichEntities(item, start=0, end=12), ()),
        ]
    ],
    labels=("person", "city"),
)
