"""Edits of a project's fields, and the migration of its answers."""

import pytest

from askless import Field, InputError, Project, Span, WhichFields
from askless.core.label_schema import SchemaEdit, VersionedAnswer
from askless.tasks.segment.schema import FieldSchema

TEXTS = ["12, Mill Lane.", "7 High Road, Leeds", "3 Kiln Lane"]
FULLY_MARKED = (Span(0, 2, "house"), Span(4, 13, "street"))
CITY_UNMARKED = (Span(0, 1, "house"), Span(2, 11, "street"))


@pytest.fixture
def project(tmp_path):
    fields = [Field("house", once=True), "street"]
    with Project.create(tmp_path / "test.askless", "segment", TEXTS, fields=fields) as project:
        project.teach(WhichFields(0), FULLY_MARKED)
        project.teach(WhichFields(1), CITY_UNMARKED)
        yield project


def merge_fields(source, target):
    previous = FieldSchema([source, target])
    schema = previous.apply_edit(SchemaEdit("merge", [source.name, target.name]))
    return schema.fields[target.name], " ".join(schema.describe_side_effects(previous))


def test_renamed_field_keeps_its_spans_and_constraints(project):
    project.edit("rename", "house", "number")
    with Project(project.path) as reopened:
        assert reopened.answers[WhichFields(1)] == (Span(0, 1, "number"), Span(2, 11, "street"))
        assert reopened.learner().fields == [Field("number", once=True), Field("street")]


def test_merged_field_keeps_the_spans_of_both(project):
    project.edit("merge", "house", "street")
    assert project.answers[WhichFields(1)] == (Span(0, 1, "street"), Span(2, 11, "street"))


def test_add_makes_only_answers_with_unmarked_words_partial(project):
    effect = project.preview_edit("add", "city")
    project.edit("add", "city")
    assert project.answers == {
        WhichFields(0): FULLY_MARKED,
        WhichFields(1, partial=True): CITY_UNMARKED,
    }
    assert effect.new_conflicts == []
    assert "become partial" in effect.side_effects[0]


def test_added_field_can_be_marked_in_earlier_answer(project):
    project.edit("add", "city")
    assert project.teach(WhichFields(1), [*CITY_UNMARKED, Span(13, 18, "city")]) == []


def test_add_keeps_partial_answer_beside_complete_answer(project):
    project.teach(WhichFields(1, partial=True), CITY_UNMARKED[:1])
    project.edit("add", "city")
    assert project.conflicts == []
    assert project.answers[WhichFields(1, partial=True)] == CITY_UNMARKED


@pytest.mark.parametrize(
    "edit",
    [("add", "city"), ("rename", "house", "number"), ("merge", "house", "street")],
    ids=lambda edit: edit[0],
)
def test_undone_edit_restores_answers(project, edit):
    expected = project.answers
    project.edit(*edit)
    project.undo()
    assert project.answers == expected


@pytest.mark.parametrize(
    ("edit", "label", "reason"),
    [
        (SchemaEdit("add", ["city"]), "city", "the field 'city' no longer exists"),
        (
            SchemaEdit("merge", ["house", "street"]),
            "street",
            "the field 'street' is now split into 'street', 'house'",
        ),
    ],
    ids=["add", "merge"],
)
def test_answer_that_depends_on_undone_edit_is_conflict(edit, label, reason):
    schema = FieldSchema(["house", "street"])
    answer = VersionedAnswer(WhichFields(2), (Span(2, 6, label),), schema.apply_edit(edit))
    [migrated] = schema.migrate_answers([answer])
    assert migrated.conflict == reason


def test_span_of_undone_field_is_set_aside_until_redo(project):
    answer = (Span(0, 1, "city"),)
    project.edit("add", "city")
    project.teach(WhichFields(2), answer, person="ann")
    project.undo(person="")
    assert [entry.reason for entry in project.conflicts] == ["the field 'city' no longer exists"]
    project.redo(person="")
    assert project.answers[WhichFields(2)] == answer


def test_new_field_does_not_inherit_spans_of_undone_field():
    schema = FieldSchema(["house"])
    answer = VersionedAnswer(WhichFields(2), (Span(2, 6, "city"),), schema.add_field("city"))
    [migrated] = schema.add_field("unit").migrate_answers([answer])
    assert migrated.answer == ()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        pytest.param(("add", "house"), "already a field", id="add existing"),
        pytest.param(("add", " "), "non-empty", id="add blank"),
        pytest.param(("rename", "house", "street"), "already a field", id="rename to existing"),
        pytest.param(("rename", "town", "city"), "unknown field", id="rename unknown"),
        pytest.param(("merge", "house", "house"), "into itself", id="merge into itself"),
        pytest.param(("move", "house", "street"), "unknown edit", id="unknown operation"),
    ],
)
def test_invalid_edit_is_rejected(project, edit, message):
    with pytest.raises(InputError, match=message):
        project.edit(*edit)


@pytest.mark.parametrize(
    ("source", "target", "expected", "phrase"),
    [
        pytest.param({"once": True}, {"once": True}, {}, "more than once", id="once"),
        pytest.param({"required": True}, {}, {"required": True}, "is required", id="required"),
        pytest.param({}, {"pattern": "x"}, {}, "has no pattern", id="one pattern"),
        pytest.param(
            {"values": ["a"], "closed": True},
            {"values": ["b"], "closed": True},
            {"values": ["b", "a"], "closed": True},
            "known values of all",
            id="both closed",
        ),
        pytest.param(
            {}, {"values": ["b"], "closed": True}, {"values": ["b"]}, "not limited", id="one closed"
        ),
    ],
)
def test_merge_combines_constraints(source, target, expected, phrase):
    merged, description = merge_fields(Field("source", **source), Field("target", **target))
    assert merged == Field("target", **expected)
    assert phrase in description


def test_merged_pattern_accepts_exactly_the_values_of_either():
    merged, _ = merge_fields(Field("a", pattern=r"(x)\1"), Field("b", pattern=r"(?i)(y)\1"))
    assert list(filter(merged.accepts_value, ["xx", "XX", "yy", "YY", "xy"])) == ["xx", "yy", "YY"]
