import polars as pl
from examples import TaskExample

from askless import PageValue, WhichValues
from askless.tasks.pages.samples import generate_book_pages

FIELDS = ["title", "author", "price"]
PAGES = generate_book_pages(24)


def get_true_answer(question):
    return {name: PAGES[question.item].values[name] for name in FIELDS}


EXAMPLE = TaskExample(
    task_name="pages",
    items=pl.DataFrame(
        {
            "page": [f"{index}.html" for index in range(len(PAGES))],
            "html": [page.html for page in PAGES],
        }
    ),
    options={"fields": FIELDS},
    get_true_answer=get_true_answer,
    candidate_answers=[
        (WhichValues(item), answer)
        for item in (0, 1)
        for answer in [
            get_true_answer(WhichValues(item)),
            {"title": ["Home"], "author": [], "price": []},
            {"title": ["Fiction"]},
            {"title": [PageValue("The", 0)], "price": []},
        ]
    ],
    labels=("title", "author"),
)
