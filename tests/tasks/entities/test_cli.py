import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from cli.terminal_driver import run_terminal

from askless import Project, Span, WhichEntities
from askless.labeling.messages import Session
from askless.labeling.service import LabelingService

TINY_ENCODER = Path(__file__).parents[2] / "encoders/models/roberta"
ROWS = "id,text\n007,😀 Ana paid $5.50 in New York.\n008,Nothing here.\n009,Bo paid $7 in Rome.\n"
SPANS = [Span(2, 5, "person"), Span(11, 16, "price"), Span(20, 28, "home town")]
DOCUMENT = "It rained all day. " * 40 + "Then Ana left. " + "It rained all day. " * 40


def create_project(cli, name="p", data=ROWS, features="words"):
    Path("data.csv").write_text(data, encoding="utf-8")
    Path("labels.yaml").write_text("person: A name\nprice: A sum\nhome town:\n  keywords: [Rome]\n")
    options = ["--labels", "labels.yaml", "--type", "price=amount", "--features", features]
    cli("new", "entities", name, "data.csv", *options)


def read_answers(name):
    with Project(name) as project:
        return {question: list(spans) for question, spans in project.answers.items()}


@pytest.fixture
def answered(cli):
    create_project(cli)
    with Project("p") as project:
        project.teach(WhichEntities(0), SPANS)
        project.teach(WhichEntities(1), [])
    return read_answers("p")


def test_document_export_has_columns_and_spans(cli, answered):
    cli("export", "p", "out.parquet")
    first, _, predicted = pl.read_parquet("out.parquet").to_dicts()
    assert [first[name] for name in ("person", "price", "price_normalized")] == [
        "Ana",
        "$5.50",
        "5.5",
    ]
    assert json.loads(first["askless_spans"])[0] == {**vars(SPANS[0]), "confidence": 1}
    assert (predicted["home town"], predicted["askless_status"]) == ("Rome", "predicted")


def test_mention_export_has_a_row_for_each(cli, answered):
    cli("export", "p", "out.parquet", "--what", "mentions")
    table = pl.read_parquet("out.parquet")
    assert table.row(1) == ("007", 0, 11, 16, "price", "$5.50", "5.5", "$", 1, "answered")
    assert table.row(-1)[:6] == ("009", 2, 14, 18, "home town", "Rome")
    assert 0 < table["askless_confidence"][-1] < 1


@pytest.mark.parametrize(
    "arguments", [["out.conll"], ["out.jsonl", "--what", "spacy"], ["out.json"]]
)
def test_export_imports_as_the_answers_without_predictions(cli, answered, arguments):
    cli("export", "p", *arguments)
    create_project(cli, "other")
    cli("import", "other", arguments[0])
    assert read_answers("other") == answered


def test_export_with_the_wrong_suffix_is_refused(cli, answered):
    assert "must end with" in cli("export", "p", "out.csv", "--what", "conll", fails=True)


def test_conll_file_creates_a_project_and_a_simulation(cli):
    Path("a.conll").write_text("".join(f"in\tO\nTown{n}\tB-city\n\n" for n in range(9)))
    Path("labels.txt").write_text("city\n")
    cli("new", "entities", "p", "a.conll", "--labels", "labels.txt", "--features", "words")
    cli("import", "p", "a.conll")
    assert read_answers("p")[WhichEntities(8)] == [Span(3, 8, "city")]
    options = ["--features", "words", "--answers", "3", "--seeds", "1"]
    assert "hmm:committee" in cli("simulate", "entities", "a.conll", *options)


def test_overlapping_import_names_its_row_and_stores_nothing(cli):
    create_project(cli)
    spans = [[0, 7, "person"], [3, 9, "price"]]
    Path("a.jsonl").write_text(json.dumps({"text": "Nothing here.", "entities": spans}))
    assert "row 1: item 1: Span(start=0, end=7" in cli("import", "p", "a.jsonl", fails=True)
    assert read_answers("p") == {}


def test_nested_labels_are_refused(cli):
    Path("a.txt").write_text("place > city\n")
    assert "flat list" in cli("new", "entities", "p", "a.txt", "--labels", "a.txt", fails=True)


def test_terminal_stores_document_offsets(cli):
    create_project(cli, data=f"text\n{DOCUMENT}\n")
    output = run_terminal(cli, "p", "2 person", "", "q")
    [(question, [span])] = read_answers("p").items()
    assert ">>> " in output
    assert DOCUMENT[question.start : span.end] == "It rained"
    assert DOCUMENT[span.start : span.end] == "rained"


def test_two_people_get_different_passages_of_one_document(cli):
    create_project(cli, data=f"text\n{DOCUMENT}\n")
    with Project("p") as project:
        service = LabelingService(project)
        service.trainer.refill_queues()
        first, second = (service.get_next_card(Session(person=name)).card for name in "ab")
    assert first.question["start"] != second.question["start"]


def test_added_label_keeps_the_passage_of_an_answer(cli):
    create_project(cli, data=f"text\n{DOCUMENT}\n")
    with Project("p") as project:
        project.teach(WhichEntities(0, start=760, end=775), [Span(765, 768, "person")])
    cli("labels", "p", "--add", "day", "--describe", "day", "A date", "--rename", "person", "who")
    assert read_answers("p") == {WhichEntities(0, True, 760, 775): [Span(765, 768, "who")]}


def test_export_keeps_the_answers_without_the_encoder(cli):
    create_project(cli, features=shutil.copytree(TINY_ENCODER, "encoder"))
    with Project("p") as project:
        project.teach(WhichEntities(0), SPANS)
    shutil.rmtree("encoder")
    cli("export", "p", "out.parquet", "--what", "mentions")
    assert pl.read_parquet("out.parquet")["mention"].to_list() == ["Ana", "$5.50", "New York"]


@pytest.mark.slow
def test_demo_creates_a_project(cli, monkeypatch):
    monkeypatch.setattr("askless.tasks.entities.cli.DEMO_TEXT_COUNT", 30)
    monkeypatch.setattr("askless.tasks.entities.cli.DEMO_BUDGETS", (2,))
    assert "HMM, random sentences" in cli("demo", "entities", "--features", "words")
    assert cli("status", "demo-entities.askless").startswith("entities: 30 rows")
