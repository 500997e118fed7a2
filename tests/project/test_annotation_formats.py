"""Imports keep the meaning that an annotation had in its source tool."""

import json
import re

import pytest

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

TEXTS = ["card charged twice", "box never came", "box never came", "@shop locked out"]
ADDRESS = "🚚🚚 48 Elm Row , Bath"
HOUSE, STREET, CITY = Span(3, 5, "house"), Span(6, 13, "street"), Span(16, 20, "city")
NAMES = ["Renée Ångström", "Renee Angstrom", "Tom Kowalski", "Priya Nair", "Wu Ming"]


@pytest.fixture
def classify_project(tmp_path):
    options = {"taxonomy": Taxonomy(["pay", "ship", "0", "false"]), "features": "words"}
    with Project.create(tmp_path / "c", "classify", TEXTS, **options) as project:
        yield project


@pytest.fixture
def segment_project(tmp_path):
    texts, fields = [ADDRESS, "9 High St\r\nYork"], ["house", "street", "city"]
    with Project.create(tmp_path / "s", "segment", texts, fields=fields) as project:
        yield project


@pytest.fixture
def dedupe_project(tmp_path):
    with Project.create(tmp_path / "d", "dedupe", [{"name": name} for name in NAMES]) as project:
        yield project


def import_content(project, content, suffix=".json", **options):
    """Import `content`, check that a repeat adds nothing, and return the project's answers."""
    path = project.path.with_name(f"answers{suffix}")
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    project.import_answers(path, **options)
    assert project.import_answers(path, **options | {"replace": True}) == 0
    return dict(project.answers)


def build_choice(label, **metadata):
    return {"result": [{"from_name": "topic", "value": {"choices": [label]}}], **metadata}


def build_task(text, *annotations, key="annotations"):
    return {"data": {"text": text}, key: list(annotations)}


def build_region(start, end, text, label):
    return {"start": start, "end": end, "text": text, "labels": [label]}


@pytest.mark.parametrize(
    ("value", "expected"), [(0, "0"), (False, "false"), ([0], "0"), (0.0, "0")]
)
def test_falsy_labels_are_labels(classify_project, value, expected):
    rows = [{"text": TEXTS[0], "label": value}, {"text": TEXTS[1], "label": None}]
    assert import_content(classify_project, rows) == {WhichLabels(0): {expected}}


def test_doccano_metadata_is_not_read_as_prodigy(classify_project):
    rows = [{"id": 1, "text": TEXTS[0], "answer": "reject", "label": ["pay"], "Comments": []}]
    assert import_content(classify_project, rows) == {WhichLabels(0): {"pay"}}


def test_unanswered_rows_keep_duplicates_in_order(classify_project):
    table = f"text,label\n{TEXTS[1]},\n{TEXTS[2]},ship\nnot an item,\n"
    assert import_content(classify_project, table, ".csv") == {WhichLabels(2): {"ship"}}


@pytest.mark.parametrize(
    ("annotations", "expected"),
    [
        (
            [build_choice("pay"), build_choice("pay"), build_choice("ship", ground_truth=True)],
            "ship",
        ),
        ([build_choice("pay"), build_choice("ship"), build_choice("ship")], "ship"),
        ([build_choice("pay", was_cancelled=True), build_choice("ship")], "ship"),
        ([build_choice("pay", skipped=True), build_choice("ship")], "ship"),
        ([build_choice("pay"), build_choice("ship")], None),
        ([*[build_choice("pay", completed_by=1)] * 2, build_choice("ship", completed_by=2)], None),
        ([{"result": []}], None),
        ([{"result": [{"value": {"rating": 2}}]}], None),
    ],
)
@pytest.mark.parametrize("key", ["annotations", "completions"])
def test_label_studio_annotators(classify_project, caplog, annotations, expected, key):
    answers = import_content(classify_project, [build_task(TEXTS[1], *annotations, key=key)])
    assert answers == ({WhichLabels(1): {expected}} if expected else {})
    assert bool(caplog.text) == (expected is None)


def test_label_studio_flat_exports(classify_project):
    rows = [
        {"text": text, "id": task_id, "topic": topic, "annotator": index, "annotation_id": index}
        for index, (text, task_id, topic) in enumerate(
            [
                (TEXTS[0], 1, {"choices": ["pay", "ship"]}),
                (TEXTS[1], 2, "pay"),
                (TEXTS[1], 2, "ship"),
            ]
        )
    ]
    expected = {WhichLabels(0): {"pay", "ship"}}
    assert import_content(classify_project, rows) == expected
    table = f'annotation_id,annotator,id,text,topic\n1,1,3,{TEXTS[3]},"{{""choices"": [""0""]}}"\n'
    assert import_content(classify_project, table, ".csv") == expected | {WhichLabels(3): {"0"}}


@pytest.mark.parametrize("shift", [0, 2], ids=["code-points", "utf-16"])
@pytest.mark.parametrize("tool", ["doccano", "label-studio", "json-min", "prodigy"])
def test_span_offset_units(segment_project, tool, shift):
    regions = [
        build_region(
            span.start + shift, span.end + shift, ADDRESS[span.start : span.end], span.label
        )
        for span in (HOUSE, STREET)
    ]
    row = {
        "doccano": {
            "text": ADDRESS,
            "label": [[r["start"], r["end"], *r["labels"]] for r in regions],
        },
        "label-studio": build_task(ADDRESS, {"result": [{"value": r} for r in regions]}),
        "json-min": {"text": ADDRESS, "ner": regions},
        "prodigy": {"text": ADDRESS, "spans": [r | {"label": r["labels"][0]} for r in regions]},
    }[tool]
    assert import_content(segment_project, [row]) == {WhichFields(0): (HOUSE, STREET)}


def test_crlf_counted_as_one_character(segment_project):
    task = build_task(
        "9 High St\r\nYork", {"result": [{"value": build_region(10, 14, "York", "city")}]}
    )
    assert import_content(segment_project, [task]) == {WhichFields(1): (Span(11, 15, "city"),)}


def test_decomposed_text_with_float_offsets(tmp_path):
    rows = [{"text": "Ko\u0308ln Su\u0308d", "label": [[6.0, 10.0, "area"]]}]
    with Project.create(tmp_path / "p", "segment", ["Köln Süd"], fields=["area"]) as project:
        assert import_content(project, rows) == {WhichFields(0): (Span(5, 8, "area"),)}


def test_span_that_misses_its_text_is_refused(segment_project):
    task = build_task(ADDRESS, {"result": [{"value": build_region(6, 10, "Bath", "city")}]})
    with pytest.raises(InputError, match=r"row 1: the span 6-10 .* doesn't cover 'Bath'"):
        import_content(segment_project, [task])


def test_prodigy_binary_spans_accumulate(segment_project, caplog):
    def build_decision(span, answer):
        return {"text": ADDRESS, "spans": [vars(span)], "answer": answer, "_view_id": "ner"}

    assert import_content(segment_project, [build_decision(STREET, "reject")]) == {}
    assert "holds no answers: 1 record has no accepted span" in caplog.text
    decisions = [build_decision(HOUSE, "accept"), build_decision(Span(6, 9, "city"), "reject")]
    assert import_content(segment_project, decisions) == {WhichFields(0, True): (HOUSE,)}
    spans = [vars(CITY) | {"answer": "accept"}, vars(STREET) | {"answer": "reject"}]
    merged = [{"text": ADDRESS, "spans": spans, "answer": "accept"}]
    assert import_content(segment_project, merged) == {WhichFields(0, True): (HOUSE, CITY)}


def test_prodigy_classification(classify_project):
    options = [{"id": "pay"}, {"id": "ship"}]
    tasks = [
        {"text": TEXTS[0], "label": 0, "spans": [{"start": 0, "end": 4}], "answer": "reject"},
        {"text": TEXTS[1], "options": options, "accept": [], "answer": "accept"},
        {"text": TEXTS[3], "options": options, "accept": [], "answer": "accept"}
        | {"config": {"choice_style": "multiple"}},
    ]
    assert import_content(classify_project, tasks) == {
        HasLabel(0, "0"): False,
        WhichLabels(3, ("pay", "ship")): set(),
    }


def test_parserator_without_punctuation(segment_project):
    tokens = "<house>48</house><street>Elm</street><street>Row</street><city>Bath</city>"
    answers = import_content(segment_project, f"<All><One>{tokens}</One></All>", ".xml")
    assert answers == {WhichFields(0): (HOUSE, STREET, CITY)}


@pytest.mark.parametrize("partial", [False, True])
def test_field_table_is_complete_by_default(segment_project, partial):
    table = f'text,house,street,city\n"{ADDRESS}",48,,Bath\n'
    answers = import_content(segment_project, table, ".csv", partial=partial)
    assert answers == {WhichFields(0, partial): (HOUSE, CITY)}


def test_partial_labels_exclude_nothing(classify_project):
    answers = import_content(
        classify_project, f"text,label\n{TEXTS[0]},pay\n", ".csv", partial=True
    )
    assert answers == {HasLabel(0, "pay"): True}


def test_replace_does_not_settle_contradictory_rows(classify_project):
    table = f"text,label\n{TEXTS[0]},pay\n{TEXTS[0]},ship\n"
    with pytest.raises(InputError, match="contradict other rows") as error:
        import_content(classify_project, table, ".csv", replace=True)
    assert not re.search("--", str(error.value).partition("answers.csv")[2])


def test_transliterated_training_pairs(dedupe_project):
    renee, tom = {"name": "renee angstrom"}, {"name": "tom kowalski"}
    training = {"match": [[renee, renee]], "distinct": [[renee, tom]]}
    assert import_content(dedupe_project, training) == {
        SameEntity(0, 1): True,
        SameEntity(0, 2): False,
    }


@pytest.mark.parametrize("placeholder", ["N/A", "#N/A", "0", "-1", "Unknown", "?", "NULL", "999"])
def test_placeholder_ids_merge_nothing(dedupe_project, caplog, placeholder):
    entity_ids = ["7", "7", *[placeholder] * 3]
    table = "name,entity\n" + "".join(f"{n},{i}\n" for n, i in zip(NAMES, entity_ids, strict=True))
    answers = import_content(dedupe_project, table, ".csv", column="entity")
    assert answers == {SameEntity(0, 1): True} and repr(placeholder) in caplog.text


def test_zero_based_cluster_ids(dedupe_project):
    table = "name,entity\n" + "".join(f"{n},{i}\n" for n, i in zip(NAMES, "00123", strict=True))
    answers = import_content(dedupe_project, table, ".csv", column="entity")
    assert answers == {SameEntity(0, 1): True}


def test_predictions_only_names_the_flag(classify_project, caplog):
    task = build_task(TEXTS[0], build_choice("pay"), key="predictions")
    assert import_content(classify_project, [task]) == {} and "--suggestions" in caplog.text


def test_annotations_of_another_task_are_refused(segment_project):
    with pytest.raises(InputError, match="kind that a segment project takes"):
        import_content(segment_project, [build_task(ADDRESS, build_choice("pay"))])


def test_escaped_prediction_cells_match_their_items(classify_project):
    table = f"text,askless_labels,askless_confidence\n'{TEXTS[3]},pay,0.7\n"
    answers = import_content(classify_project, table, ".csv", column="askless_labels")
    assert answers == {WhichLabels(3): {"pay"}}
