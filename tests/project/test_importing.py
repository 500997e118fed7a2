import json

import polars as pl
import pytest
from helpers import generate_tickets

from askless import (
    HasLabel,
    InputError,
    Project,
    SameEntity,
    Span,
    Taxonomy,
    WhichFields,
    WhichLabels,
)
from askless.io.readers import read_table
from askless.io.source import FileSource

TEXTS = generate_tickets()[0]
SPANS = (Span(0, 1, "icon"), Span(2, 11, "street"))


def imported(project, name, content, **options):
    path = project.path.with_name(name)
    lines = "\n".join(map(json.dumps, content)) if name.endswith("jsonl") else json.dumps(content)
    path.write_text(content if isinstance(content, str) else lines)
    new = project.import_answers(path, **options)
    assert project.import_answers(path, **options) == 0
    return new


def studio(text, value, key="annotations", **more):
    return {"data": {"text": text}, key: [{"result": [{"value": value}], **more}]}


@pytest.fixture
def strings(tmp_path):
    with Project.create(
        tmp_path / "s", "segment", ["😀 Mill Lane", "other"], fields=["icon", "street"]
    ) as made:
        yield made


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("f.csv", f"TEXT;Label\n{TEXTS[3]};Billing > refund\n{TEXTS[4]};\n"),
        (
            "f.json",
            [studio(TEXTS[3], {"choices": ["refund"]}), studio(TEXTS[4], {}, was_cancelled=True)],
        ),
        (
            "f.json",
            [
                studio(TEXTS[3], {"taxonomy": [["billing", "refund"]]}),
                studio(TEXTS[4], {"choices": ["login"]}, "predictions"),
            ],
        ),
        (
            "f.jsonl",
            [{"id": 1, "text": TEXTS[3], "label": ["refund"]}, {"text": TEXTS[4], "label": []}],
        ),
        (
            "f.jsonl",
            [
                {"text": TEXTS[3], "accept": ["refund"], "answer": "accept"},
                {"text": TEXTS[4], "accept": ["login"], "answer": "ignore"},
            ],
        ),
    ],
    ids=["column", "choices", "taxonomy", "doccano", "prodigy"],
)
def test_labels_from_other_tools(project, name, content):
    assert imported(project, name, content) == 1
    assert project.answers == {WhichLabels(3): {"refund"}}


def test_prodigy_accepts_and_rejects_single_labels(project):
    imported(
        project,
        "f.jsonl",
        [
            {"text": TEXTS[0], "label": label, "answer": answer}
            for label, answer in (("billing", "accept"), ("refund", "reject"))
        ],
    )
    assert project.answers == {HasLabel(0, "billing"): True, HasLabel(0, "refund"): False}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "f.json",
            [
                {
                    "data": {"text": "😀 Mill Lane"},
                    "annotations": [
                        {
                            "result": [
                                {"value": {"start": s.start, "end": s.end, "labels": [s.label]}}
                                for s in SPANS
                            ]
                        }
                    ],
                }
            ],
        ),
        ("f.jsonl", [{"text": "😀 Mill Lane", "label": [[0, 1, "icon"], [2, 11, "STREET"]]}]),
        (
            "f.jsonl",
            [
                {
                    "text": "😀  Mill Lane",
                    "entities": [
                        {"start_offset": a, "end_offset": b, "label": c}
                        for a, b, c in ((0, 1, "icon"), (3, 12, "street"))
                    ],
                }
            ],
        ),
        (
            "f.jsonl",
            [{"text": "😀 Mill Lane", "spans": list(map(vars, SPANS)), "answer": "accept"}],
        ),
        (
            "f.xml",
            "<All><One><icon>😀</icon> <street>Mill</street> <street>Lane</street></One></All>",
        ),
        ("f.csv", "text,icon,street\n😀 Mill Lane,😀,Mill Lane\nother,,\n"),
    ],
    ids=["label-studio", "doccano", "doccano-relations", "prodigy", "parserator", "columns"],
)
def test_spans_from_other_tools(strings, name, content):
    imported(strings, name, content)
    assert strings.answers == {WhichFields(0): SPANS}


def test_pairs_from_the_dedupe_library_and_from_a_column(tmp_path):
    def pair(*names):
        return {"__class__": "tuple", "__value__": [{"name": name, "city": None} for name in names]}

    rows = [{"name": name, "city": ""} for name in ("Acme Ltd.", "Acme", "Zenith", "Zenith")]
    with Project.create(tmp_path / "d", "dedupe", rows) as project:
        imported(
            project,
            "f.json",
            {"match": [pair("acme ltd", "acme")], "distinct": [pair("acme", "zenith")]},
        )
        imported(project, "f.csv", "name,who\nZenith,z\nAcme,\nZenith,z\n", column="who")
        assert project.answers == {
            SameEntity(0, 1): True,
            SameEntity(1, 2): False,
            SameEntity(2, 3): True,
        }


def test_an_import_is_all_or_nothing_and_lists_its_conflicts(project):
    project.teach(WhichLabels(1), {"invoice"})
    content = f"text,label\n{TEXTS[0]},refund\n{TEXTS[1]},signup\nbrand new,delivery\n"
    with pytest.raises(InputError, match=r"row 4 isn't among.*--add"):
        imported(project, "f.csv", content)
    with pytest.raises(InputError, match=r"(?s)row 3: .*earlier answer.*--replace"):
        imported(project, "f.csv", content, add=True)
    assert len(project.answers) == 1 and project.task.items.count == 240
    assert imported(project, "f.csv", content, add=True, replace=True) == 3
    assert project.answers[WhichLabels(240)] == {"delivery"}


def test_guesses_become_suggestions_and_never_answers(project):
    imported(
        project,
        "f.json",
        [studio(TEXTS[4], {"choices": ["signup"]}, "predictions")],
        suggestions=True,
    )
    with project.repository.read_state() as state:
        suggestions = state.suggestions
    [hint] = project.task.build_hints(project.learner(), [WhichLabels(4)], suggestions)
    assert not project.answers and hint.likely[0].label == "signup"


JOBS = {
    "classify": (
        {"taxonomy": Taxonomy({"=a; b": None, "007": "=a; b", "no": None}), "features": "words"},
        {
            WhichLabels(0): {"007"},
            HasLabel(1, "no"): False,
            HasLabel(3, "=a; b"): True,
            WhichLabels(4): set(),
        },
    ),
    "dedupe": ({}, {SameEntity(0, 4): True, SameEntity(1, 3): False, SameEntity(2, 3): True}),
    "segment": (
        {"fields": ["text", "b"]},
        {WhichFields(0): (Span(0, 2, "b"),), WhichFields(3, True): (Span(0, 1, "text"),)},
    ),
}


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl", "parquet"])
@pytest.mark.parametrize("job", JOBS)
def test_an_export_keeps_every_row_and_imports_to_the_same_answers(tmp_path, job, ending):
    (options, answers), out = JOBS[job], tmp_path / f"out.{ending}"
    table = pl.DataFrame(
        {"id": ["007", "1", "", "3", "4"], "text": ["=1+1 😀", "twin", "", "twin", 'a\n"b"']}
    )
    with (
        Project.create(tmp_path / "a", job, table, **options) as a,
        Project.create(tmp_path / "b", job, table, **options) as b,
    ):
        for question, answer in answers.items():
            a.teach(question, answer)
        a.export(out)
        b.import_answers(out)
        assert b.answers == answers and a.import_answers(out) == 0
    back = read_table(FileSource(out)).frame
    assert back.columns[:2] == ["id", "text"] and back["id"].equals(table["id"])
    assert back["askless_status"][0].endswith("answered")


def test_an_export_tells_answered_from_deduced_from_predicted(project, tmp_path):
    project.teach(HasLabel(0, "refund"), True)
    project.teach(HasLabel(1, "billing"), True)
    project.export(tmp_path / "out.parquet")
    rows = pl.read_parquet(tmp_path / "out.parquet").select(
        "askless_answered", "askless_deduced", "askless_predicted", "askless_status"
    )
    assert rows.rows()[:3] == [
        ("refund", "billing", "", "answered"),
        ("billing", "", "invoice", "partly answered"),
        ("", "", "login; password", "predicted"),
    ]


def test_label_studio_gets_answers_as_annotations_and_the_rest_as_predictions(
    project, strings, tmp_path
):
    for own, question, answer in (
        (project, WhichLabels(0), {"refund"}),
        (strings, WhichFields(0), SPANS),
    ):
        own.teach(question, answer)
        own.export(tmp_path / "out.json")
        own.undo()
        assert own.import_answers(tmp_path / "out.json") == 1 and own.answers == {question: answer}
        assert json.loads((tmp_path / "out.json").read_text())[1]["predictions"]
