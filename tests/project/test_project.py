import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import build_taxonomy, create_oracle, generate_tickets

from askless import (
    Contradiction,
    HasLabel,
    InputError,
    Project,
    ProjectError,
    SameEntity,
    WhichLabels,
)
from askless.core.annotations import Provenance, Purpose, Source
from askless.storage.events import ItemOrigin

TEXTS, LEAVES = generate_tickets()


def test_copy_asks_and_predicts_the_same(project, tmp_path):
    for _ in range(12):
        project.teach(question := project.ask(), create_oracle(LEAVES)(question))
    with Project(shutil.copy(project.path, tmp_path / "copy")) as copy:
        assert copy.ask() == project.ask()
        assert copy.learner().predict_proba() == pytest.approx(project.learner().predict_proba())


def test_concurrent_writers_lose_nothing(project):
    def answer_items(start):
        with Project(project.path) as own:
            for item in range(start, 80, 4):
                own.teach(HasLabel(item, "billing"), True, person=str(start))

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(answer_items, range(4)))
    assert len(project.answers) == 80


def test_annotation_records_source_purpose_and_confidence(project):
    project.teach(WhichLabels(0), {"refund"}, person="first", seconds=2.5, confidence=0.8)
    with Project(project.path) as reopened:
        [annotation] = reopened.annotations
    assert annotation.source == Source("first")
    assert annotation.provenance == Provenance(Purpose.QUERY, "", 0.8, 2.5)


def test_numpy_scalars_in_provenance_are_stored_as_numbers(project):
    options = {"seconds": np.int64(30), "confidence": np.float32(0.5), "person": None}
    project.teach(WhichLabels(0), {"refund"}, **options)
    with Project(project.path) as reopened:
        assert reopened.annotations[0].provenance == Provenance(Purpose.QUERY, "", 0.5, 30.0)
        assert reopened.status(quality=False)["minutes"] == 0.5


def test_numpy_boolean_that_breaks_a_rule_is_a_contradiction(tmp_path):
    with (
        Project.create(tmp_path / "project", "dedupe", TEXTS[:4]) as project,
        pytest.raises(Contradiction, match="differ from itself"),
    ):
        project.teach(SameEntity(0, 0), np.False_)


def test_items_of_a_failed_import_are_forgotten(tmp_path):
    (path := tmp_path / "answers.csv").write_text("text,label\nrolled back,unknown\n")
    options = {"taxonomy": build_taxonomy(), "features": "words"}
    with Project.create(tmp_path / "project", "classify", TEXTS[:4], **options) as project:
        with pytest.raises(InputError, match="unknown label"):
            project.import_answers(path, add=True)
        with Project(project.path) as other:
            other.add_items(["added by another process"])
        assert project.task.items.get_cells(4) == {"text": "added by another process"}


@pytest.mark.parametrize(
    "options", [{"confidence": 1.5}, {"seconds": "long"}, {"purpose": "other"}], ids=str
)
def test_invalid_provenance_is_refused(project, options):
    with pytest.raises(InputError, match=next(iter(options))):
        project.teach(WhichLabels(0), {"refund"}, **options)


def test_undo_restores_a_replaced_answer_and_redo_replaces_it_again(project):
    project.teach(WhichLabels(0), {"refund"})
    project.teach(WhichLabels(0), {"invoice"}, replace=True)
    assert project.undo() == WhichLabels(0)
    assert project.answers == {WhichLabels(0): {"refund"}}
    assert project.redo() == WhichLabels(0)
    assert project.answers == {WhichLabels(0): {"invoice"}}


def test_withdrawal_leaves_no_answer_and_is_undone_first(project):
    project.teach(WhichLabels(0), {"refund"})
    project.teach(WhichLabels(0), {"invoice"}, replace=True)
    project.teach(WhichLabels(1), {"signup"})
    project.undo(WhichLabels(0))
    assert project.answers == {WhichLabels(1): {"signup"}}
    project.undo()
    assert project.answers == {WhichLabels(0): {"invoice"}, WhichLabels(1): {"signup"}}


def test_new_action_ends_redo(project):
    project.teach(WhichLabels(0), {"refund"})
    project.undo()
    project.teach(WhichLabels(1), {"refund"})
    with pytest.raises(InputError, match="nothing to redo"):
        project.redo()


def test_answer_is_withdrawn_by_its_whole_question_after_a_label_was_added(project):
    project.teach(WhichLabels(0), {"refund"})
    project.edit("add", "fraud", "refund")
    project.undo(WhichLabels(0))
    assert project.answers == {}


def test_import_is_undone_as_one_action(project, tmp_path):
    (path := tmp_path / "known.csv").write_text(
        f"text,label\n{TEXTS[0]},refund\n{TEXTS[1]},invoice"
    )
    project.import_answers(path)
    assert len({entry.transaction_id for entry in project.annotations}) == 1
    project.undo()
    assert project.answers == {}


def test_preview_changes_nothing_and_equals_the_edit(project, caplog):
    project.teach(HasLabel(0, "refund"), True)
    project.teach(HasLabel(0, "login"), False)
    preview = project.preview_edit("move", "refund", "login")
    assert len(project.answers) == 2
    project.edit("move", "refund", "login")
    assert "set aside 2 answers" in caplog.text
    assert project.conflicts == preview.new_conflicts != []


def test_set_aside_answer_is_replaced_only_on_request(project):
    project.teach(HasLabel(0, "refund"), True)
    project.teach(HasLabel(0, "login"), False)
    project.edit("move", "refund", "login")
    with pytest.raises(Contradiction, match="set aside"):
        project.teach(HasLabel(0, "login"), True)
    assert project.teach(HasLabel(0, "login"), True, replace=True) == [HasLabel(0, "login")]
    assert project.answers == {HasLabel(0, "refund"): True, HasLabel(0, "login"): True}


def test_another_connection_sees_added_items_and_their_answers(project):
    with Project(project.path) as other:
        other.add_items(["a new ticket"])
        other.teach(WhichLabels(len(TEXTS)), {"refund"})
    assert project.answers == {WhichLabels(len(TEXTS)): {"refund"}}
    assert project.task.items.get_cells(len(TEXTS)) == {"text": "a new ticket"}


def test_items_are_named_by_file_and_row_where_recorded(tmp_path):
    origins = [ItemOrigin("a.csv", [2, 4]), ItemOrigin("b.csv", [7])]
    options = {"taxonomy": build_taxonomy(), "origins": origins}
    with Project.create(tmp_path / "project", "classify", TEXTS[:3], **options) as project:
        project.add_items(["a new ticket"])
        names = [project.task.name_item(index) for index in range(4)]
    assert names == ["a.csv, row 2", "a.csv, row 4", "b.csv, row 7", "item 3"]


def test_closed_project_raises_a_project_error(project):
    project.close()
    with pytest.raises(ProjectError, match="closed"):
        project.teach(WhichLabels(0), {"refund"})
