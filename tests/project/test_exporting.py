"""Exports without an encoder, Label Studio text keys, and edited exports."""

import json

import polars as pl
import pytest

from askless import HasLabel, HasRelation, Project, Span, Taxonomy, WhichFields, WhichLabels
from askless.core.errors import EncoderError
from askless.encoders.registry import ENCODERS, register_encoder
from askless.io.readers import read_table
from askless.io.source import FileSource

TEXTS = ["card charged twice", "box never came", "locked out"]
ANSWERS = {WhichLabels(0): {"pay"}, HasLabel(1, "ship"): True}


class UnavailableEncoder:
    name = fingerprint = "unavailable"

    def encode(self, texts):
        raise EncoderError("can't download the encoder")


@pytest.fixture
def encoder_name():
    register_encoder(UnavailableEncoder())
    yield UnavailableEncoder.name
    ENCODERS.pop(UnavailableEncoder.name, None)


def create_project(path, features):
    options = {"taxonomy": Taxonomy(["pay", "ship"]), "features": features}
    project = Project.create(path, "classify", TEXTS, **options)
    for question, answer in ANSWERS.items():
        project.teach(question, answer)
    return project


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_rows_without_encoder(tmp_path, caplog, encoder_name, suffix):
    path = tmp_path / f"out.{suffix}"
    with create_project(tmp_path / "p", encoder_name) as project:
        project.export(path)
        assert "no predictions" in caplog.text
        project.undo()
        project.undo()
        assert project.import_answers(path) == 2 and project.answers == ANSWERS
    columns = ["askless_labels", "askless_predicted", "askless_confidence", "askless_status"]
    assert read_table(FileSource(path)).frame[columns].rows() == [
        ("pay", "", "", "answered"),
        ("ship", "", "", "partly answered"),
        ("", "", "", "unanswered"),
    ]


def test_label_studio_without_registered_encoder(tmp_path, encoder_name):
    with create_project(tmp_path / "p", encoder_name) as project:
        del ENCODERS[encoder_name]
        project.export(tmp_path / "out.json")
    answered, _, unanswered = json.loads((tmp_path / "out.json").read_text())
    assert answered["annotations"][0]["result"][0]["value"] == {"taxonomy": [["pay"]]}
    assert unanswered["annotations"] == unanswered["predictions"] == []


def test_relations_without_encoder(tmp_path, encoder_name):
    options = {
        "taxonomy": Taxonomy(["a", "b"], rules=["near(x, y) implies a(x) and b(y)"]),
        "pairs": [{"left": 0, "right": right, "text": "beside"} for right in (1, 2)],
    }
    with Project.create(tmp_path / "p", "classify", TEXTS, features=encoder_name, **options) as p:
        p.teach(HasRelation(0, 1, "near"), True)
        p.export(tmp_path / "out.parquet", "relations")
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == [(0, 1, 1.0), (0, 2, None)]


def test_label_studio_spans_name_their_column(tmp_path):
    rows = [{"text": "ring the bell", "address": "🚚 48 Elm Row"}]
    spans, path = (Span(2, 4, "house"),), tmp_path / "out.json"
    with Project.create(tmp_path / "p", "segment", rows, text="address", fields=["house"]) as p:
        p.teach(WhichFields(0), spans)
        p.export(path)
        p.undo()
        assert p.import_answers(path) == 1 and p.answers == {WhichFields(0): spans}
    [task] = json.loads(path.read_text())
    [result] = task["annotations"][0]["result"]
    assert task["data"] == rows[0] and result["to_name"] == "address"
    assert result["value"] == {"start": 2, "end": 4, "text": "48", "labels": ["house"]}


@pytest.mark.parametrize("column", [None, "label", "askless_labels"])
def test_edited_export_is_reported(tmp_path, caplog, column):
    path = tmp_path / "out.parquet"
    with create_project(tmp_path / "p", "words") as project:
        project.export(path)
        project.undo()
        if column:
            edited = pl.Series(column, ["pay", "pay", "ship"])
            pl.read_parquet(path.read_bytes()).with_columns(edited).write_parquet(path)
        assert project.import_answers(path) == 1
    assert ("--column" in caplog.text) == (column is not None)
