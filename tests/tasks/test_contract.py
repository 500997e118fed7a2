"""What every registered task must do."""

import dataclasses
import json
import re
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import polars as pl
import pytest
from examples import TASK_NAMES, load_example

import askless
from askless.annotators.oracle import OracleAnnotator, run_annotator
from askless.core.interfaces import Predictor
from askless.labeling.messages import Session
from askless.labeling.service import LabelingService
from askless.loading import load_pipeline
from askless.tasks.registry import TASK_PACKAGES, import_task_module

ANSWER_COUNT = 8
LABELLED_TASK_NAMES = [name for name in TASK_NAMES if load_example(name).labels]


@pytest.fixture(params=TASK_NAMES)
def example(request):
    return load_example(request.param)


@pytest.fixture
def empty_project(example, tmp_path):
    with example.create_project(tmp_path / "project") as project:
        yield project


@pytest.fixture
def answered_project(example, empty_project):
    learner = empty_project.learner()
    run_annotator(learner, OracleAnnotator(example.get_true_answer), ANSWER_COUNT)
    for question, answer in learner.answers.items():
        empty_project.teach(question, answer)
    return empty_project


def serialize_answers(project):
    return [json.dumps([q.to_json(), q.serialize_answer(a)]) for q, a in project.answers.items()]


def count_label_uses(project, label):
    """Count the mentions of `label`, or its values where an answer maps labels to lists."""
    return sum(
        len(answer.get(label, ())) if isinstance(answer, dict) else text.count(json.dumps(label))
        for answer, text in zip(project.answers.values(), serialize_answers(project), strict=True)
    )


def test_package_has_every_part(example):
    package = files(TASK_PACKAGES[example.task_name])
    parts = ["task.py", "predictor.py", "cli.py", "static/task.js"]
    assert [part for part in parts if not package.joinpath(part).is_file()] == []


def test_exported_names_are_importable(example):
    for name, module_name in sys.modules[TASK_PACKAGES[example.task_name]].EXPORTS.items():
        assert getattr(askless, name).__module__ == module_name


def test_question_fields_are_all_serialized(example):
    for question_type in import_task_module(example.task_name, "task").TASK.question_types:
        field_names = {field.name for field in dataclasses.fields(question_type)}
        assert set(question_type.json_fields.values()) == field_names


def test_questions_and_answers_survive_json(example, empty_project):
    for question, answer in example.candidate_answers:
        value, answer_value = json.loads(
            json.dumps([question.to_json(), question.serialize_answer(answer)])
        )
        assert empty_project.task.parse_question(value) == question
        assert question.parse_answer(answer_value) == answer


@pytest.mark.parametrize("value", [None, {}, {"kind": "Unknown"}, [1]], ids=repr)
def test_malformed_question_is_refused(empty_project, value):
    with pytest.raises(askless.InputError, match="not a question"):
        empty_project.task.parse_question(value)


def test_unknown_option_is_refused(example, tmp_path):
    with pytest.raises(askless.InputError, match="unknown option 'colour'"):
        askless.Project.create(
            tmp_path / "project", example.task_name, example.items, colour=1, **example.options
        )


def test_extended_store_equals_a_rebuilt_one_and_leaves_its_source(answered_project):
    answers = list(answered_project.answers.items())
    empty = answered_project.task.create_store()
    source = empty.with_answers(dict(answers[:4]))
    extended = source.with_answers(dict(answers))
    assert list(extended.answers.items()) == answers
    assert not any(extended.is_open(question) for question, _ in answers)
    for question, _ in answers:
        extended.remove(question)
    assert all(extended.is_open(question) for question, _ in answers)
    assert list(source.answers.items()) == answers[:4]
    assert [source.is_open(question) for question, _ in answers] == [False] * 4 + [True] * 4


def test_contradiction_changes_nothing_and_replace_withdraws(example, empty_project):
    (question, first), (_, second) = example.candidate_answers[:2]
    empty_project.teach(question, first)
    with pytest.raises(askless.Contradiction) as raised:
        empty_project.teach(question, second)
    assert raised.value.conflicts == (question,)
    assert empty_project.answers == {question: first}
    assert empty_project.teach(question, second, replace=True) == [question]
    assert empty_project.answers == {question: second}


def test_reopened_project_has_the_same_answers_and_question(answered_project):
    with askless.Project(answered_project.path) as reopened:
        assert reopened.answers == answered_project.answers
        assert reopened.ask() == answered_project.ask()


def test_export_imports_as_the_same_answers(example, answered_project, tmp_path):
    answered_project.export(tmp_path / "export.csv")
    with example.create_project(tmp_path / "other") as other:
        assert other.import_answers(tmp_path / "export.csv") == ANSWER_COUNT
        assert other.answers == answered_project.answers


def test_export_marks_conflicts(example, empty_project, tmp_path):
    (question, first), (_, second) = example.candidate_answers[:2]
    empty_project.teach(question, first, person="first")
    empty_project.undo(person="first")
    empty_project.teach(question, second, person="second")
    empty_project.redo(person="first")
    empty_project.export(tmp_path / "export.parquet")
    marked = pl.read_parquet(tmp_path / "export.parquet").filter(askless_status="conflict")
    assert tuple(marked["askless_row"]) == question.item_indices
    assert "" not in marked["askless_conflicts"]


def test_saved_model_predicts_each_row_as_the_project_does(example, answered_project, tmp_path):
    answered_project.save(tmp_path / "model")
    pipeline, rows = load_pipeline(tmp_path / "model"), example.items.head(6)
    expected = load_pipeline(answered_project.path).annotate_table(rows)
    assert isinstance(pipeline.predictor, Predictor)
    assert pipeline.predictor.task_name == example.task_name
    assert pl.concat(map(pipeline.annotate_table, rows.iter_slices(1))).equals(expected)
    assert pipeline.annotate_table(rows.clear()).columns == expected.columns


@pytest.mark.slow
def test_loading_a_model_imports_no_project_or_other_task(example, answered_project, tmp_path):
    answered_project.save(path := tmp_path / "model")
    script = "import sys, askless; askless.load(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    others = "|".join(name for name in TASK_NAMES if name != example.task_name)
    forbidden = rf"askless\.(project|labeling|storage\.event_log|tasks\.({others})\.)"
    assert [name for name in modules if re.match(forbidden, name)] == []


def test_cards_are_served_before_and_after_training(example, empty_project):
    service = LabelingService(empty_project)
    question, _ = example.candidate_answers[0]
    assert service.browser.open_question(question.to_json()).content
    service.trainer.refill_queues()
    card = service.get_next_card(Session(person="first")).card
    assert empty_project.task.parse_question(card.question) == empty_project.ask()


def test_status_is_json_and_measures_audits(example, answered_project):
    task, learner = answered_project.task, answered_project.learner()
    audits = (q for q in task.sample_audit_questions(learner) if learner.store.is_open(q))
    # Some audits of dedupe measure only recall.
    question = next(
        q for q in audits if task.score_audits(learner, {q: example.get_true_answer(q)})
    )
    answered_project.teach(question, example.get_true_answer(question), purpose="audit")
    status = json.loads(json.dumps(answered_project.status()))
    assert status["answers"] == ANSWER_COUNT + 1
    assert status["quality"]["answers"] == ANSWER_COUNT
    assert status["quality"]["audited"] == 1


@pytest.mark.parametrize("example", LABELLED_TASK_NAMES, indirect=True)
class TestLabelEdits:
    def test_added_label_is_listed_and_no_answer_is_lost(self, answered_project):
        answered_project.edit("add", "extra")
        assert answered_project.schema.list_labels()[-1].key == "extra"
        assert len(answered_project.answers) == ANSWER_COUNT
        assert answered_project.ask() is not None

    def test_answers_follow_a_rename(self, example, answered_project):
        old_name = json.dumps(example.labels[0])
        use_count = "".join(serialize_answers(answered_project)).count(old_name)
        answered_project.edit("rename", example.labels[0], "renamed")
        assert "".join(serialize_answers(answered_project)).count('"renamed"') == use_count > 0

    def test_answers_follow_a_merge(self, example, answered_project):
        merged, kept = example.labels
        expected_count = sum(count_label_uses(answered_project, label) for label in example.labels)
        answered_project.edit("merge", merged, kept)
        assert json.dumps(merged) not in "".join(serialize_answers(answered_project))
        assert count_label_uses(answered_project, kept) == expected_count

    def test_undoing_a_merge_restores_every_answer(self, example, answered_project):
        expected = dict(answered_project.answers)
        answered_project.edit("merge", *example.labels)
        answered_project.undo()
        assert answered_project.answers == expected

    @pytest.mark.parametrize(
        "edit", [("add",), ("add", 5), ("rename", "absent", "x"), ("split", "x")], ids=str
    )
    def test_invalid_edit_is_refused(self, empty_project, edit):
        with pytest.raises(askless.InputError):
            empty_project.edit(*edit)


def test_generic_code_names_no_task():
    package = Path(askless.__file__).parent
    task_directories = [package / "tasks" / name for name in TASK_NAMES]
    name_pattern = re.compile(rf"""["'`]({"|".join(TASK_NAMES)})["'`.]""")
    offenders = {
        path.relative_to(package).as_posix()
        for path in [*package.rglob("*.py"), *package.rglob("*.js")]
        if not any(path.is_relative_to(directory) for directory in task_directories)
        and name_pattern.search(re.sub(r'""".*?"""', "", path.read_text(), flags=re.DOTALL))
    }
    # Format 1 is frozen, and other tools' formats have the keys dedupe and entities.
    assert offenders == {
        "tasks/registry.py",
        "storage/v1_model.py",
        "storage/v1_project.py",
        "io/annotation_formats/dedupe.py",
        "io/annotation_formats/doccano.py",
        "io/annotation_formats/spacy.py",
    }
