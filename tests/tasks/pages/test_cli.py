"""The commands and the terminal prompt of the pages task."""

from pathlib import Path

import polars as pl
from cli.terminal_driver import run_terminal
from dask_cluster import start_cluster

from askless import PageValue, Project, WhichValues
from askless.tasks.pages.samples import BOOK_FIELDS, generate_book_pages, generate_list_pages

BOOKS = generate_book_pages(12, grid_share=0)
SIMPLE_PAGE = "<h1>Emma</h1><p>Price: $4<p><a>Ann</a>, <a>Bo</a>"


def write_pages(directory, pages):
    Path(directory).mkdir(exist_ok=True)
    for index, html in enumerate(pages):
        Path(directory, f"{index}.html").write_text(html, "utf-8")


def create_trained_project(cli, pages):
    write_pages("site", [page.html for page in pages])
    cli("new", "pages", "p", "site", "--fields", ",".join(BOOK_FIELDS), "--type", "price=amount")
    with Project("p") as project:
        for _ in range(2):
            project.teach(question := project.ask(), pages[question.item].values)


def test_predict_names_redesigned_and_refused_pages(cli, caplog):
    create_trained_project(cli, BOOKS)
    write_pages("new", [BOOKS[5].html, "<div><span>Emma</span></div>", "<div>" * 600])
    cli("predict", "p", "new", "out.csv")
    assert "1 page ('1.html'): unseen template" in caplog.text
    assert "1 page ('2.html'): refused: its elements are nested over 500 deep" in caplog.text
    table = pl.read_csv("out.csv", infer_schema=False)
    assert table.columns[:2] == ["page", "title"]
    assert float(table["price_normalized"][0]) == float(BOOKS[5].values["price"][0][1:])
    assert table["askless_confidence"][1:].to_list() == ["0.0", "0.0"]


def test_oversized_cell_of_a_table_loses_no_other_page(cli, caplog):
    pages = [SIMPLE_PAGE, "<p>" + "word " * 1_100_000, SIMPLE_PAGE.replace("Emma", "Kim")]
    pl.DataFrame({"content": pages, "id": ["a", "b", "c"]}).write_csv("pages.csv")
    cli("new", "pages", "p", "pages.csv", "--fields", "title")
    Path("known.csv").write_text("id,title\na,Emma\n")
    cli("import", "p", "known.csv")
    cli("predict", "p", "pages.csv", "out.jsonl")
    assert "('b'): refused: it has over 5,000,000" in caplog.text
    assert pl.read_ndjson("out.jsonl")["title"].to_list() == ["Emma", "", "Kim"]


def test_records_are_the_same_from_a_saved_model_on_dask(cli):
    pages = generate_list_pages(6)
    create_trained_project(cli, pages)
    cli("save", "p", "model")
    with start_cluster(1, processes=False) as cluster:
        cli(
            "predict",
            "model",
            "site",
            "out.parquet",
            "--records",
            "--scheduler",
            cluster.scheduler_address,
        )
    assert pl.read_parquet("out.parquet")["page", "title"].rows() == [
        (f"{index}.html", title)
        for index, page in enumerate(pages)
        for title in page.values["title"]
    ]
    assert "title (repeats in records)" in cli("explain", "p")


def test_adding_a_directory_again_adds_only_its_new_pages(cli):
    write_pages("site", ["<p>a", "<p>b"])
    cli("new", "pages", "p", "site", "--fields", "x")
    write_pages("site", ["<p>a", "<p>b", "<p>c"])
    assert "Added 1 of 3 rows" in cli("add", "p", "site")


def test_simulation_reads_a_table_of_values(cli):
    rows = [{"html": book.html, "author": " | ".join(book.values["author"])} for book in BOOKS]
    pl.DataFrame(rows).write_csv("known.csv")
    output = cli(
        "simulate", "pages", "known.csv", "--fields", "author", "--answers", "3", "--seeds", "1"
    )
    assert output.splitlines()[-1].split()[:2] == ["3", "1.000"]


def test_terminal_sets_fields_by_number_and_by_text(cli):
    write_pages("site", [SIMPLE_PAGE])
    cli("new", "pages", "p", "site", "--fields", "title,unit price,author")
    lines = ["title 2", "title 1", "unit price = $4", "author 3, 5", "author 9", "title = Kim"]
    output = run_terminal(cli, "p", *lines, "colour 1", "/bo", "")
    assert "expected texts from 1 to 5" in output
    assert "'Kim' is not on this page" in output
    assert "unknown field 'colour'" in output
    with Project("p") as project:
        assert project.answers[WhichValues(0)] == {
            "title": [PageValue("Emma", 0)],
            "unit price": ["$4"],
            "author": [PageValue("Ann", 15), PageValue("Bo", 20)],
        }


def test_second_terminal_card_is_filled_from_the_first_answer(cli):
    write_pages("site", ["<h1>Emma</h1><p>Help", "<h1>Kim</h1><p>Help"])
    cli("new", "pages", "p", "site", "--fields", "title")
    run_terminal(cli, "p", "title 1", "", "")
    with Project("p") as project:
        assert {str(answer["title"][0]) for answer in project.answers.values()} == {"Emma", "Kim"}
