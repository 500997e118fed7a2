"""Pages projects: answers, edits, imports and exports."""

import json

import numpy as np
import polars as pl
import pytest

import askless
from askless import Contradiction, InputError, PageValue, Project, WhichValues
from askless.storage import event_log
from askless.tasks.pages.samples import BOOK_FIELDS, generate_book_pages, generate_list_pages
from askless.tasks.pages.wrapper import Clause

BOOKS = generate_book_pages(16, grid_share=0)


def create_project(path, pages, fields=BOOK_FIELDS):
    names = [f"https://shop.example/{index}" for index in range(len(pages))]
    table = pl.DataFrame({"batch": "one", "url": names, "body": [page.html for page in pages]})
    return Project.create(path / "project", "pages", table, fields=fields)


@pytest.fixture
def project(tmp_path):
    with create_project(tmp_path, BOOKS, ["title", "author", "price"]) as project:
        yield project


def import_rows(project, rows, **options):
    path = project.path.with_name("known.jsonl")
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return project.import_answers(path, **options)


def export_table(project, what="rows"):
    project.export(path := project.path.with_name("export.parquet"), what)
    return pl.read_parquet(path)


def test_partial_answer_stays_open_until_it_is_extended(project):
    question = WhichValues(0)
    project.teach(question, {"title": " A\xa0 b "})
    assert project.learner().store.is_open(question)
    project.teach(question, {"author": [], "price": ["$1"]})
    assert project.answers == {question: {"title": ["A b"], "author": [], "price": ["$1"]}}
    project.undo()
    assert project.answers == {question: {"title": ["A b"]}}


def test_typed_value_repeats_a_click_but_another_position_contradicts_it(project):
    project.teach(WhichValues(0), {"title": [PageValue("A", 3)]})
    project.teach(WhichValues(0), {"title": ["A"]})
    with pytest.raises(Contradiction):
        project.teach(WhichValues(0), {"title": [PageValue("A", 9)]})
    assert project.answers == {WhichValues(0): {"title": [PageValue("A", 3)]}}


@pytest.mark.parametrize(
    "answer",
    [["A"], {"colour": []}, {"title": None}, {"title": [5]}, {"title": [PageValue("A", -1)]}],
    ids=str,
)
def test_malformed_answer_is_refused(project, answer):
    with pytest.raises(InputError):
        project.teach(WhichValues(0), answer)
    assert not project.answers


def test_added_field_is_unknown_in_earlier_answers(project):
    project.teach(WhichValues(0), {"title": BOOKS[0].values["title"], "author": [], "price": []})
    project.edit("add", "year", type="number")
    project.teach(WhichValues(1), {"year": BOOKS[1].values["year"]})
    row = export_table(project).row(0, named=True)
    assert [row["year_normalized"]] == BOOKS[0].values["year"]
    assert row["askless_status"] == "partly answered"


def test_merge_sets_aside_values_whose_other_half_is_unknown(project):
    project.teach(WhichValues(0), {"title": ["A"]})
    project.edit("merge", "title", "author")
    assert not project.answers
    assert "leaves unknown" in project.conflicts[0].reason


@pytest.mark.parametrize("key", ["url", "body"])
def test_known_values_are_imported_by_name_or_by_html(project, key):
    keys = {"url": "https://shop.example/3", "body": BOOKS[3].html}
    values = BOOKS[3].values
    row = {key: keys[key], "Title": values["title"][0], "author": values["author"]}
    assert import_rows(project, [row]) == 1
    assert project.answers == {
        WhichValues(3): {"title": values["title"], "author": values["author"]}
    }
    assert export_table(project)["title"].to_list() == [book.values["title"][0] for book in BOOKS]


def test_empty_cell_is_absent_unless_the_import_is_partial(project):
    rows = [{"url": f"https://shop.example/{n}", "title": "Home", "price": ""} for n in (0, 1)]
    import_rows(project, rows[:1])
    import_rows(project, rows[1:], partial=True)
    assert list(project.answers.values()) == [{"title": ["Home"], "price": []}, {"title": ["Home"]}]


def test_import_names_a_value_that_its_page_lacks(project, caplog):
    import_rows(project, [{"url": "https://shop.example/2", "price": "12 dollars"}])
    assert "https://shop.example/2 lacks 1 imported value: '12 dollars'" in caplog.text


def test_replacing_one_field_keeps_the_others(project):
    project.teach(WhichValues(2), {"title": ["Home"], "price": ["$1"]})
    import_rows(project, [{"url": "https://shop.example/2", "title": "Help"}], replace=True)
    assert project.answers == {WhichValues(2): {"title": ["Help"], "price": ["$1"]}}


def test_export_has_the_names_instead_of_the_html(project):
    project.teach(WhichValues(0), {"title": ["Not there"], "author": ["A", "B"], "price": []})
    table = export_table(project)
    assert table.columns[:5] == ["batch", "url", "title", "author", "price"]
    assert table.row(0)[2:8] == ("Not there", "A | B", "", 1.0, "", "answered")


def test_list_pages_are_exported_and_imported_by_record(tmp_path, monkeypatch):
    monkeypatch.setattr(event_log, "ITEM_BATCH_BYTES", 5_000)
    pages = generate_list_pages(8)
    expected = [
        {"url": f"https://shop.example/{index}"}
        | {name: " | ".join(values) for name, values in record.items()}
        for index, page in enumerate(pages)
        for record in page.records
    ]
    with create_project(tmp_path, pages) as project:
        assert len(list(project.task.items.iter_batches())) > 1
        assert import_rows(project, [row for row in expected if row["url"][-1] in "05"]) == 2
        table = export_table(project, "records")
    assert table["url", *BOOK_FIELDS].to_dicts() == expected
    assert table.filter(askless_record=1)["askless_row"].to_list() == list(range(8))


def test_review_puts_a_wrong_answer_first(project):
    truth = {WhichValues(n): {"title": BOOKS[n].values["title"]} for n in range(3)}
    held_out = {WhichValues(4): {"title": BOOKS[4].values["title"]}, WhichValues(5): {"title": []}}
    correct, wrong = project.task.score_disagreement(
        project.learner().with_answers(truth), held_out
    )
    assert correct == 0
    assert wrong > 0.2


def test_project_from_strings_reads_and_adds_strings(tmp_path):
    with Project.create(tmp_path / "project", "pages", ["<p>a"], fields=["x"]) as project:
        project.add_items(["<p>b"])
        project.teach(WhichValues(0), {"x": ["a"]})
        assert export_table(project)["text", "x"].rows() == [("<p>a", "a"), ("<p>b", "b")]
    assert askless.load(tmp_path / "project").predict(["<p>c"]) == [{"x": ["c"]}]


def test_pages_without_text_are_refused(tmp_path):
    with pytest.raises(InputError, match="save them as rendered"):
        Project.create(tmp_path / "project", "pages", ["<script>1</script>"], fields=["x"])


def test_stored_rule_with_an_invalid_column_is_refused():
    with pytest.raises(ValueError, match="doesn't exist"):
        Clause(np.full((1, 8), 99), [], False, [])
