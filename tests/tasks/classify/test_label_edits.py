"""What edits of the labels and rules do to a project's answers."""

import polars as pl
import pytest
from helpers import build_taxonomy, create_oracle, generate_tickets

from askless import Contradiction, HasLabel, HasRelation, Taxonomy, WhichLabels
from askless.core.annotations import Source
from askless.core.label_schema import SchemaEdit

OCCUPATIONS = Taxonomy(["actor", "musician", "poet", "physicist"])
EMOTIONS = ["anger", "annoyance", "joy"]
ANGER_RULE = "anger implies annoyance"
MAYOR_RULE = "mayor(x, y) implies person(x) and city(y)"


def get_known_labels(project, item=0):
    with project.repository.read_state() as state:
        return state.store.get_known_labels(item)


def list_reasons(project):
    return [conflict.reason for conflict in project.conflicts]


def export_rows(project):
    project.export(path := project.path.with_name("rows.csv"))
    return pl.read_csv(path, infer_schema=False).fill_null("").to_dicts()


def edit_as_editor(project, operation, *arguments):
    """Edit under a separate name, so that the edit can be undone after later answers."""
    with project.repository.begin_transaction(Source("editor")) as transaction:
        transaction.edit_schema([SchemaEdit(operation, arguments)])


def test_answer_says_nothing_about_added_label(create_project):
    project = create_project(build_taxonomy())
    project.teach(WhichLabels(0), {"billing"})
    project.teach(WhichLabels(1), {"delivery"})
    project.edit("add", "fraud", "billing")
    assert "fraud" not in get_known_labels(project, 0)
    assert get_known_labels(project, 1)["fraud"] is False  # Its parent is false.


def test_added_label_gets_questions_until_it_catches_up(create_project):
    texts, leaves = generate_tickets()
    project = create_project(Taxonomy(["refund", "invoice"]), texts, questions="yes-no")
    for _ in range(10):
        project.teach(question := project.learner().ask(), create_oracle(leaves)(question))
    project.edit("add", "signup")
    assert [question.label for question in project.learner().ask_batch(5)] == ["signup"] * 5


def test_correction_after_add_offers_all_labels(create_project):
    project = create_project(OCCUPATIONS)
    project.teach(WhichLabels(0), {"actor", "musician", "poet"})
    project.edit("add", "painter")
    [(question, answer)] = project.answers.items()
    description = project.task.describe_answer(question, answer)
    assert description == "actor, musician, poet (says nothing about 'painter')"
    assert project.task.get_correction_question(question) == WhichLabels(0)
    corrected = answer | {"physicist", "painter"}
    project.teach(WhichLabels(0), corrected, replace=True)
    assert project.answers == {WhichLabels(0): corrected}


def test_correction_keeps_categorical_group(create_project):
    taxonomy = Taxonomy(
        {"tone": None, "good": "tone", "bad": "tone"}, categorical=[["good", "bad"]]
    )
    project = create_project(taxonomy, questions="tasks")
    project.teach(WhichLabels(0, ("good", "bad")), {"good"})
    project.edit("add", "neutral", "tone")
    [question] = project.answers
    expected = WhichLabels(0, ("good", "bad", "neutral"))
    assert project.task.get_correction_question(question) == expected


def test_rename_keeps_answer_whole(create_project):
    project = create_project(build_taxonomy())
    project.teach(WhichLabels(0), {"refund", "billing"})
    project.edit("rename", "refund", "return")
    assert project.answers == {WhichLabels(0): {"return", "billing"}}


def test_added_rule_sets_aside_answer_that_left_label_out(create_project):
    project = create_project(Taxonomy(EMOTIONS))
    project.teach(WhichLabels(0), {"anger"})
    project.teach(WhichLabels(1), {"anger", "annoyance"})
    assert len(project.preview_edit("add_rule", ANGER_RULE).new_conflicts) == 1
    project.edit("add_rule", ANGER_RULE)
    [reason] = list_reasons(project)
    assert "leaves out 'annoyance'" in reason
    assert ANGER_RULE in reason
    rows = export_rows(project)
    assert [row["askless_status"] for row in rows[:2]] == ["conflict", "answered"]
    assert [row["askless_answered"] for row in rows[:2]] == ["", "anger; annoyance"]
    assert project.preview_edit("withdraw_rule", ANGER_RULE).restored_count == 1
    project.edit("withdraw_rule", ANGER_RULE)
    assert get_known_labels(project)["annoyance"] is False


def test_answer_that_relied_on_rule_does_not_deny_label(create_project):
    project = create_project(Taxonomy(EMOTIONS, rules=[ANGER_RULE]))
    project.teach(WhichLabels(0), {"anger"})
    project.edit("describe", "joy", "Happiness")
    assert project.answers == {WhichLabels(0): {"anger"}}
    row = export_rows(project)[0]
    assert row["askless_answered"] == "anger"
    assert row["askless_deduced"] == "annoyance"
    project.edit("withdraw_rule", ANGER_RULE)
    assert get_known_labels(project) == {"anger": True, "joy": False}


@pytest.mark.parametrize(
    "edit",
    [("add_rule", "poet implies musician"), ("move", "poet", "musician")],
    ids=lambda e: e[0],
)
def test_answers_that_become_contradictory_are_both_conflicts(create_project, edit):
    project = create_project(OCCUPATIONS)
    answers = {HasLabel(0, "poet"): True, HasLabel(0, "musician"): False}
    for question, answer in answers.items():
        project.teach(question, answer)
    project.edit(*edit)
    assert len(project.conflicts) == 2
    assert project.answers == {}
    project.undo()
    assert project.answers == answers


def test_whole_item_answer_follows_move(create_project):
    project = create_project(build_taxonomy())
    project.teach(WhichLabels(0), {"refund", "billing"})
    project.edit("move", "refund", "login")
    assert project.conflicts == []
    assert project.answers == {WhichLabels(0): {"refund"}}
    assert get_known_labels(project)["login"] is True


def test_move_does_not_deny_former_parent(create_project):
    project = create_project(Taxonomy({"writer": None, "poet": "writer", "actor": None}))
    project.teach(WhichLabels(0), {"poet"})
    project.edit("move", "poet", None)
    assert get_known_labels(project) == {"poet": True, "actor": False}


def test_no_to_parent_contradicts_yes_to_child(create_project):
    project = create_project(Taxonomy({"beverage": None, "alcohol": "beverage"}))
    project.teach(HasLabel(0, "beverage"), True)
    project.teach(HasLabel(0, "alcohol"), True)
    with pytest.raises(Contradiction) as raised:
        project.teach(HasLabel(0, "beverage"), False)
    assert HasLabel(0, "alcohol") in raised.value.conflicts
    assert len(project.answers) == 2


def test_no_to_one_part_of_merged_label_is_conflict(create_project):
    project = create_project(OCCUPATIONS)
    project.teach(HasLabel(0, "poet"), False)
    project.teach(HasLabel(1, "poet"), True)
    project.edit("merge", "poet", "musician")
    [reason] = list_reasons(project)
    assert "no to 'poet', which is only one part of the merged label 'musician'" in reason
    assert project.answers == {HasLabel(1, "musician"): True}


@pytest.mark.parametrize("labels", [("poet", "musician"), ("musician", "poet")], ids="-".join)
def test_no_to_every_part_of_merged_label_stands(create_project, labels):
    project = create_project(OCCUPATIONS)
    for label in labels:
        project.teach(HasLabel(0, label), False)
    project.edit("merge", "poet", "musician")
    assert project.conflicts == []
    assert project.answers == {HasLabel(0, "musician"): False}


def test_no_stands_if_other_answers_exclude_merged_label(create_project):
    project = create_project(build_taxonomy())
    project.teach(HasLabel(0, "password"), False)
    project.teach(HasLabel(0, "refund"), True)
    project.edit("merge", "signup", "password")
    assert project.conflicts == []


def test_withdrawing_no_to_other_part_makes_no_a_conflict(create_project):
    project = create_project(OCCUPATIONS)
    project.teach(WhichLabels(0), {"actor"})
    project.edit("add", "painter")
    project.teach(HasLabel(0, "painter"), False)
    project.edit("merge", "painter", "poet")
    assert project.conflicts == []
    project.undo(next(iter(project.answers)))
    assert len(project.conflicts) == 1


def test_merge_with_later_label_reopens_only_that_label(create_project):
    project = create_project(OCCUPATIONS)
    project.teach(WhichLabels(0), {"actor"})
    project.edit("add", "painter")
    project.edit("merge", "painter", "poet")
    assert get_known_labels(project) == {"actor": True, "musician": False, "physicist": False}


@pytest.mark.parametrize("is_boolean", [True, False], ids=["yes-no", "whole-item"])
@pytest.mark.parametrize(
    ("edit", "label", "cause"),
    [
        (("add", "painter"), "painter", "no longer exists"),
        (("merge", "poet", "actor"), "actor", "split again, into 'actor', 'poet'"),
    ],
    ids=["add", "merge"],
)
def test_undone_edit_sets_aside_later_answer(create_project, edit, label, cause, is_boolean):
    project = create_project(OCCUPATIONS)
    edit_as_editor(project, *edit)
    question, answer = (HasLabel(0, label), True) if is_boolean else (WhichLabels(0), {label})
    project.teach(question, answer, person="annotator")
    project.undo(person="editor")
    [reason] = list_reasons(project)
    assert repr(label) in reason
    assert cause in reason
    project.redo(person="editor")
    assert project.answers == {question: answer}


def test_new_label_does_not_inherit_answers_of_undone_label(create_project):
    project = create_project(OCCUPATIONS)
    edit_as_editor(project, "add", "painter")
    project.teach(HasLabel(0, "painter"), True, person="annotator")
    project.undo(person="editor")
    project.edit("add", "sculptor")
    assert project.answers == {}


def test_relation_answer_survives_or_is_conflict(create_project):
    taxonomy = Taxonomy(["person", "city"], rules=[MAYOR_RULE])
    project = create_project(taxonomy, pairs=[{"left": 0, "right": 1}, {"left": 2, "right": 3}])
    project.teach(HasRelation(0, 1, "mayor"), True)
    project.edit("rename", "city", "town")
    assert get_known_labels(project, 1) == {"town": True}
    project.edit("withdraw_rule", MAYOR_RULE.replace("city", "town"))
    assert list_reasons(project) == ["no rule declares the relation 'mayor' any more"]
    assert isinstance(project.ask(), HasLabel | WhichLabels)
    project.undo()
    assert project.answers == {HasRelation(0, 1, "mayor"): True}
