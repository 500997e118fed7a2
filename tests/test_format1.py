"""Files written by release 0.1.0 give the state and the predictions that they gave then."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import numpy as np
import polars as pl
import pytest

import askless
from askless.core.annotations import Purpose, SourceType
from askless.loading import load_pipeline
from askless.storage import v2_project
from askless.storage.v1_model import upgrade_tree

FIXTURE_DIRECTORY = Path(__file__).parent / "fixtures" / "format1"
EXPECTED = json.loads((FIXTURE_DIRECTORY / "expected.json").read_text())


class HashingEncoder:
    name = "hashing"

    def encode(self, texts):
        vectors = np.zeros((len(texts), 16), np.float32)
        for row, text in enumerate(texts):
            for word in text.split():
                vectors[row, crc32(word.encode()) % 16] += 1
        return vectors


def list_models(output_name):
    """Return the format 1 models with that output, and their copies in format 2."""
    return [
        pytest.param(
            FIXTURE_DIRECTORY.parent / format_name / f"{name}.model",
            marks=[pytest.mark.network] if name == "default-encoder" else [],
            id=f"{format_name}-{name}",
        )
        for name, expected in EXPECTED["models"].items()
        if output_name in expected
        for format_name in ("format1", "format2")
    ]


def load_model(path):
    return askless.load(path), EXPECTED["models"][path.stem]


def serialize_answers(answers):
    return [[q.to_json(), q.serialize_answer(answer)] for q, answer in answers.items()]


@pytest.mark.parametrize("path", list_models("labels"))
def test_classifier_predictions_are_unchanged(path):
    askless.register_encoder(HashingEncoder())
    model, expected = load_model(path)
    # The quantised encoder's integer arithmetic differs between processors.
    tolerance = 0.03 if path.stem == "default-encoder" else 1e-4
    probabilities = model.predict_proba(expected["inputs"])
    np.testing.assert_allclose(probabilities, expected["probabilities"], atol=tolerance)
    assert [sorted(labels) for labels in model.predict(expected["inputs"])] == expected["labels"]


@pytest.mark.parametrize("path", list_models("spans"))
def test_segmenter_predictions_are_unchanged(path):
    model, expected = load_model(path)
    spans = [[askless.Span(*span) for span in row] for row in expected["spans"]]
    assert model.predict(expected["inputs"]) == spans
    confidence = model.confidence(expected["inputs"])
    np.testing.assert_allclose(confidence, expected["confidence"], atol=1e-3)


@pytest.mark.parametrize("path", list_models("clusters"))
def test_deduplicator_predictions_are_unchanged(path):
    model, expected = load_model(path)
    assert model.predict(expected["inputs"]) == expected["clusters"]
    confidence = model.match(expected["inputs"])[1]
    np.testing.assert_allclose(confidence, expected["confidence"], atol=1e-4)


@pytest.mark.parametrize("path", list_models("table"))
def test_pipeline_tables_are_unchanged(path):
    pipeline, expected = load_pipeline(path), EXPECTED["models"][path.stem]
    rows = pipeline.annotate_table(pl.DataFrame(expected["inputs"])).to_dicts()
    assert rows == [pytest.approx(row, abs=2e-3) for row in expected["table"]]


def copy_project(name, directory, mode=0o600):
    path = Path(shutil.copy(FIXTURE_DIRECTORY / f"{name}.project", directory))
    path.chmod(mode)
    return path


def read_format_version(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("mode", [0o600, 0o400], ids=["writable", "read-only"])
@pytest.mark.parametrize("name", sorted(EXPECTED["projects"].keys() - {"rule-conflict"}))
def test_project_state_is_unchanged(tmp_path, name, mode):
    expected, path = EXPECTED["projects"][name], copy_project(name, tmp_path, mode)
    askless.Project(path).close()
    with askless.Project(path) as project, project.repository.read_state() as state:
        assert serialize_answers(project.answers) == expected["answers"]
        assert serialize_answers(state.suggestions) == expected["suggestions"]
        assert [question.to_json() for question in state.skipped] == expected["skipped"]
        assert [question.to_json() for question in state.get_audit_answers()] == expected["audits"]
        assert project.schema.to_json().get("targets") == expected["targets"]
        expected_status = expected["status"]
        if name in ("relations", "split-column"):  # Only a learner knows if a question is open.
            expected_status = expected_status | {"advice": None}
        assert project.status(quality=False).items() >= expected_status.items()
    assert read_format_version(path) == (2 if mode & 0o200 else 1)


def test_answers_that_a_later_rule_contradicts_become_conflicts_and_return(tmp_path):
    """Release 0.1.0 dropped one of these uncounted, and changed the meaning of another."""
    with askless.Project(copy_project("rule-conflict", tmp_path)) as project:
        assert project.answers == {askless.WhichLabels(3): {"late"}}
        assert [entry.annotation.question.item for entry in project.conflicts] == [0, 0, 1, 2]
        project.edit("withdraw_rule", "urgent implies not late")
        project.edit("withdraw_rule", "late implies complaint")
        assert len(project.answers) == 5


def append_events(path, events):
    """Append (kind, question, value) events to a format 1 log, as release 0.1.0 wrote them."""
    with closing(sqlite3.connect(path)) as connection, connection:
        for kind, question, value in events:
            connection.execute(
                "INSERT INTO log (kind, question, value, person, strategy, scheme, time) "
                "SELECT ?, ?, ?, '', '', ifnull(max(id * (kind = 'labels')), 0), max(time) + 1 "
                "FROM log",
                (kind, json.dumps(question and question.to_json()), json.dumps(value)),
            )


def create_rules_event(*rules):
    """Return the event that gives rule-conflict.project these rules."""
    taxonomy = EXPECTED["projects"]["rule-conflict"]["taxonomy"] | {"rules": rules}
    ids = {label: [index] for index, label in enumerate(taxonomy["parents"])}
    value = {"labels": taxonomy, "ids": ids, "narrower": [], "targets": None, "rejected": []}
    return "labels", None, value


@pytest.mark.parametrize("mode", [0o600, 0o400], ids=["writable", "read-only"])
def test_dedupe_project_with_contradicting_answers_opens(tmp_path, mode):
    path = copy_project("dedupe-1", tmp_path)
    append_events(path, [("answer", askless.SameEntity(0, 1), False)])
    path.chmod(mode)
    with askless.Project(path) as project:
        assert project.answers == {askless.SameEntity(0, 1): False}
        assert project.conflicts == []


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        pytest.param(
            [
                ("answer", askless.WhichLabels(5), ["late", "urgent"]),
                ("answer", askless.HasLabel(5, "urgent"), False),
                create_rules_event("urgent implies not late"),
            ],
            {askless.HasLabel(5, "urgent"): False},
            id="replaced-answer-breaks-a-later-rule",
        ),
        pytest.param(
            [
                ("answer", askless.WhichLabels(5), ["late", "urgent"]),
                create_rules_event("urgent implies not late"),
                ("answer", askless.WhichLabels(5), ["late"]),
                ("answer", askless.WhichLabels(5), ["complaint"]),
                create_rules_event(),
            ],
            {askless.WhichLabels(5): {"complaint"}},
            id="replaced-answer-broke-a-withdrawn-rule",
        ),
    ],
)
def test_replaced_answer_does_not_return_as_a_conflict(tmp_path, events, expected):
    path = copy_project("rule-conflict", tmp_path)
    append_events(path, [create_rules_event(), *events])
    with askless.Project(path) as project:
        assert {q: answer for q, answer in project.answers.items() if q.item == 5} == expected
        assert 5 not in [entry.annotation.question.item for entry in project.conflicts]


def test_deduplicator_infers_the_formats_that_format_1_lacks():
    records = [
        {"born": "01/31/1990", "paid": "2.500,75"},
        {"born": "03/04/1990", "paid": "1.250"},
    ]
    model = askless.Deduplicator(records, columns={"born": "date", "paid": "number"}).trained()
    fields = []
    for field in model.schema.fields:
        stored = {"name": field.name, "kind": field.kind, "weight": field.weight}
        fields.append(
            replace(field, **upgrade_tree({"class": "Compared", "fields": stored})["fields"])
        )
    schema = replace(model, schema=replace(model.schema, fields=fields)).schema
    values = {f.name: f.normalize_cells(model.table[f.name]).to_list() for f in schema.fields}
    assert values == {"born": ["19900131", "19900304"], "paid": ["2500.75", "1250"]}


def test_migration_keeps_source_purpose_and_transactions(tmp_path):
    with askless.Project(copy_project("all-events", tmp_path)) as project:
        by_item = {entry.question.item: entry for entry in project.annotations}
        with project.repository.read_state() as state:
            machine_events = [
                e for e in state.events.values() if e.source.type is SourceType.MACHINE
            ]
            reviewed_ids = list(state.review_ids)
            rejected_items = [entry.question.item for entry in state.rejected]
    assert by_item[5].provenance.purpose is Purpose.AUDIT
    assert by_item[20].provenance.purpose is Purpose.IMPORT
    assert (by_item[0].source.name, by_item[2].provenance.duration_seconds) == ("second", 6.0)
    assert by_item[15].transaction_id == by_item[19].transaction_id != by_item[7].transaction_id
    assert [event.question["item"] for event in machine_events] == [21]
    assert reviewed_ids == [by_item[4].id]
    assert rejected_items == [13]


def test_weakest_labels_are_those_that_release_0_1_0_reported(tmp_path):
    with askless.Project(copy_project("all-events", tmp_path)) as project:
        assert project.status()["weakest"] == ["invoice", "urgent", "refund", "shipping", "billing"]


def test_undo_after_migration_restores_a_replaced_answer(tmp_path):
    with askless.Project(copy_project("all-events", tmp_path)) as project:
        assert [project.undo(person="second").item for _ in range(3)] == [3, 2, 0]
        answers = [entry.answer for entry in project.annotations if entry.question.item == 0]
        assert answers == [{"refund"}]


def test_read_only_project_exports_and_refuses_answers(tmp_path):
    path = copy_project("all-events", tmp_path, 0o400)
    with askless.Project(path) as project:
        project.export(tmp_path / "export.csv")
        with pytest.raises(askless.ProjectError, match="readonly"):
            project.teach(askless.WhichLabels(30), {"refund"})
        assert len(project.answers) == 16
    assert pl.read_csv(tmp_path / "export.csv").height == 41
    assert path.read_bytes() == (FIXTURE_DIRECTORY / "all-events.project").read_bytes()


def test_failed_migration_leaves_the_file_unchanged(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    path = copy_project("all-events", tmp_path)
    monkeypatch.setattr(v2_project, "insert_event", interrupt)
    with pytest.raises(KeyboardInterrupt):
        askless.Project(path)
    assert path.read_bytes() == (FIXTURE_DIRECTORY / "all-events.project").read_bytes()


KILL_DURING_MIGRATION = """
import os, signal, sys, askless
from askless.storage import v2_project

insert_event = v2_project.insert_event

def insert_and_kill(connection, event):
    connection.execute("PRAGMA cache_size = 1")  # Makes SQLite write to the file before the commit.
    insert_event(connection, event)
    if event.id == 30:
        connection.execute("INSERT INTO origins VALUES (0, '', zeroblob(1000000))")
        os.kill(os.getpid(), signal.SIGKILL)

v2_project.insert_event = insert_and_kill
askless.Project(sys.argv[1])
"""


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_killed_migration_loses_nothing(tmp_path):
    path = copy_project("all-events", tmp_path)
    process = subprocess.run([sys.executable, "-c", KILL_DURING_MIGRATION, path])
    assert process.returncode == -signal.SIGKILL
    assert path.read_bytes() != (FIXTURE_DIRECTORY / "all-events.project").read_bytes()
    with askless.Project(path) as project:
        assert serialize_answers(project.answers) == EXPECTED["projects"]["all-events"]["answers"]


@pytest.mark.parametrize(
    ("task_name", "answer_count", "inputs", "expected"),
    [
        ("classify", 6, ["late parcel"], [{"shipping"}]),
        ("dedupe", 1, [{"name": "ZENITH FOODS", "city": "York"}], [2]),
        (
            "segment",
            1,
            ["7 High Street"],
            [[askless.Span(0, 1, "house"), askless.Span(2, 13, "street")]],
        ),
    ],
)
def test_project_and_its_model_agree(tmp_path, task_name, answer_count, inputs, expected):
    path = shutil.copy(FIXTURE_DIRECTORY / f"{task_name}-1.project", tmp_path)
    with askless.Project(path) as project:
        assert len(project.answers) == answer_count
        assert project.learner().predict(inputs) == expected
    assert askless.load(FIXTURE_DIRECTORY / f"{task_name}-1.model").predict(inputs) == expected
