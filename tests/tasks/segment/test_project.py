"""Span answers in a project: exact boundaries, contradictions, cards and files."""

import json

import polars as pl
import pytest

import askless
from askless import Contradiction, InputError, Project, Span, WhichFields

HOUSE, STREET = Span(0, 2, "house"), Span(3, 12, "street")
COMPLETE, PARTIAL = WhichFields(0), WhichFields(0, partial=True)

EDGE_CASES = {
    "minus": ("low of {} today", "-5.5", "-7.25"),
    "leading period": ("knows {} well", ".NET", ".JS"),
    "currency": ("pays {}, yearly", "$120,000", "$95,500"),
    "trailing period": ("Acme {}, Leeds", "Inc.", "Ltd."),
    "trailing symbols": ("knows ({}) well", "C++", "J++"),
    "only punctuation": ("grade {} given", "--", "++"),
}
"""A template, the value to teach, and a similar value."""

for_each_edge_case = pytest.mark.parametrize(
    ("template", "value"),
    [
        *(
            pytest.param(template, value, id=name)
            for name, (template, value, _) in EDGE_CASES.items()
        ),
        pytest.param("pays {}120 yearly", "$", id="only attached punctuation"),
    ],
)


@pytest.fixture
def create_project(tmp_path):
    projects = []

    def create(texts, **options):
        path = tmp_path / f"{len(projects)}.askless"
        projects.append(Project.create(path, "segment", texts, **options))
        return projects[-1]

    yield create
    for project in projects:
        project.close()


@pytest.fixture
def project(create_project):
    return create_project(["12 Mill Lane", "7 High Road"], fields=["house", "street"])


def locate_value(template, value):
    start = template.index("{}")
    return Span(start, start + len(value), "value")


def export_rows(project):
    project.export(path := project.path.with_suffix(".parquet"))
    return pl.read_parquet(path)


@for_each_edge_case
@pytest.mark.parametrize("question", [COMPLETE, PARTIAL], ids=["complete", "partial"])
def test_taught_span_keeps_its_boundaries(create_project, template, value, question):
    project = create_project([template.format(value)] * 2, fields=["value"])
    span = locate_value(template, value)
    project.teach(question, [span])
    assert project.answers == {question: (span,)}
    original_spans, duplicate_spans = project.learner().predict()
    assert span in original_spans
    assert span in duplicate_spans
    for cell in export_rows(project)["value"]:
        assert value in cell.split(" | ")


@for_each_edge_case
@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_export_and_import_keep_boundaries(create_project, tmp_path, template, value, suffix):
    source, target = (create_project([template.format(value)], fields=["value"]) for _ in range(2))
    source.teach(COMPLETE, [locate_value(template, value)])
    source.export(path := tmp_path / f"export{suffix}")
    target.import_answers(path)
    assert target.answers == source.answers


@for_each_edge_case
def test_field_column_is_imported_with_its_punctuation(create_project, tmp_path, template, value):
    text, path = template.format(value), tmp_path / "split.csv"
    pl.DataFrame({"text": [text], "value": [value]}).write_csv(path)
    project = create_project([text], fields=["value"])
    project.import_answers(path)
    assert project.answers == {COMPLETE: (locate_value(template, value),)}


@for_each_edge_case
def test_card_has_tokens_at_both_edges(create_project, template, value):
    task = create_project([template.format(value)], fields=["value"]).task
    starts, ends = zip(*task.build_card_content(COMPLETE, None).token_bounds, strict=True)
    assert locate_value(template, value).start in starts
    assert locate_value(template, value).end in ends


@pytest.mark.parametrize(("template", "value", "new_value"), EDGE_CASES.values(), ids=EDGE_CASES)
def test_saved_model_learns_edge_punctuation(create_project, tmp_path, template, value, new_value):
    project = create_project([template.format(value)], fields=["value"])
    project.teach(COMPLETE, [locate_value(template, value)])
    project.save(path := tmp_path / "test.model")
    table = askless.load(path).predict_table(pl.DataFrame({"any": [template.format(new_value)]}))
    assert table["value"].to_list() == [new_value]


@pytest.mark.parametrize("question", [COMPLETE, PARTIAL], ids=["complete", "partial"])
def test_withdrawing_listed_conflicts_admits_the_answer(project, question):
    project.teach(PARTIAL, [HOUSE])
    project.teach(COMPLETE, [HOUSE, STREET])
    answer = (Span(0, 7, "street"),)
    with pytest.raises(Contradiction) as raised:
        project.teach(question, answer)
    for conflict in raised.value.conflicts:
        project.undo(conflict)
    project.teach(question, answer)
    assert project.answers == {question: answer}


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        pytest.param(COMPLETE, (HOUSE,), "house='12'", id="complete"),
        pytest.param(COMPLETE, (), "no field", id="complete and empty"),
        pytest.param(PARTIAL, (HOUSE,), "house='12' (partial)", id="partial"),
        pytest.param(PARTIAL, (), "nothing marked (partial)", id="partial and empty"),
    ],
)
def test_description_says_whether_answer_is_partial(project, question, answer, expected):
    assert project.task.describe_answer(question, answer) == expected


def test_partial_answer_is_corrected_with_complete_question(project):
    assert project.task.get_correction_question(PARTIAL) == COMPLETE


def test_hints_prefer_imported_suggestion_to_prediction(project):
    project.teach(COMPLETE, [HOUSE, STREET])
    hints = project.task.build_hints(
        project.learner(), [COMPLETE, WhichFields(1)], {COMPLETE: (HOUSE,)}
    )
    assert [json.loads(hint.model_dump_json())["spans"] for hint in hints] == [
        [[0, 2, "house"]],
        [[0, 1, "house"], [2, 11, "street"]],
    ]


def test_export_gives_status_of_each_row(create_project):
    texts = ["12 Mill Lane", "12 Mill Lane", "34 High Road", "56 Kiln Lane"]
    project = create_project(texts, fields=["house", "street"])
    project.teach(COMPLETE, [HOUSE, STREET])
    project.teach(WhichFields(2, partial=True), [HOUSE])
    statuses = export_rows(project)["askless_status"].to_list()
    assert statuses == ["answered", "deduced", "partly answered", "predicted"]


def test_status_counts_span_of_partial_and_complete_answer_once(project):
    project.teach(PARTIAL, [HOUSE])
    project.teach(COMPLETE, [HOUSE, STREET])
    assert project.status(quality=False)["settled"] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        pytest.param({}, "1 to 60 fields", id="no fields"),
        pytest.param({"fields": ["a"], "model": "crf"}, "unknown model", id="unknown model"),
        pytest.param({"fields": ["a"], "em": "many"}, "em", id="wrong type"),
        pytest.param({"fields": ["a"], "sample": 5}, "unknown option", id="unknown option"),
        pytest.param({"fields": ["a"], "text": ["text", "note"]}, "one column", id="two columns"),
    ],
)
def test_invalid_options_are_rejected(create_project, options, message):
    with pytest.raises(InputError, match=message):
        create_project([{"text": "12 Mill Lane", "note": "rear"}], **options)
