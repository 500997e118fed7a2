"""What every registered task must do with machine labels."""

import json

import polars as pl
import pytest
from chat_server import build_completion, run_chat_server
from examples import TASK_NAMES, load_example

from askless.annotators.oracle import OracleAnnotator, run_annotator
from askless.tasks.prompting import MAX_ITEM_CHARACTERS, create_prompt_format, format_json

LABEL_COUNT = 12


@pytest.fixture(params=TASK_NAMES)
def example(request):
    return load_example(request.param)


@pytest.fixture
def project(example, tmp_path):
    with example.create_project(tmp_path / "project") as project:
        yield project


@pytest.fixture
def true_labels(example, project):
    learner = project.learner().without_machine_labels()
    run_annotator(learner, OracleAnnotator(example.get_true_answer), LABEL_COUNT)
    return dict(learner.answers)


def test_machine_labels_train_the_model_and_are_no_answers(project, true_labels, tmp_path):
    learner = project.learner()
    learner.save(tmp_path / "before")
    assert learner.add_machine_labels(true_labels, "llm").added_count == LABEL_COUNT
    learner.save(tmp_path / "after")
    assert (tmp_path / "before").read_bytes() != (tmp_path / "after").read_bytes()
    assert learner.answers == {}
    assert all(map(learner.store.is_open, true_labels))
    assert learner.predict_answers(list(true_labels)) == list(true_labels.values())


def test_item_index_stands_for_the_question_about_that_item(example, project):
    if (question := project.task.get_item_question(3)) is None:
        with pytest.raises(ValueError, match="keyed by question"):
            project.learner().add_machine_labels({3: True})
        return
    learner = project.learner()
    learner.add_machine_labels({3: example.get_true_answer(question)}, "llm")
    assert list(learner.machine_labels["llm"]) == [question]


def test_answer_wins_over_every_source(example, project):
    (question, first), (_, second), *_ = example.candidate_answers
    for source in ("a", "b", "c"):
        project.add_machine_labels({question: first}, source)
    project.teach(question, second)
    learner = project.learner()
    [predicted] = learner.predict_answers([question])
    assert learner.store.is_equivalent(question, predicted, project.answers[question])


def test_malformed_label_is_skipped_and_counted(project, true_labels):
    question = next(iter(true_labels))
    report = project.add_machine_labels({**true_labels, question: 3.5}, "llm")
    assert report.added_count == LABEL_COUNT - 1
    assert list(report.skipped) == [question]


def test_labels_survive_reopening_and_follow_undo(project, true_labels):
    project.add_machine_labels(true_labels, "llm")
    assert project.add_machine_labels(true_labels, "llm").added_count == 0
    with type(project)(project.path) as reopened:
        assert reopened.learner().machine_labels == {"llm": true_labels}
        reopened.undo()
    assert project.learner().machine_labels == {}
    project.redo()
    assert project.learner().machine_labels == {"llm": true_labels}


def test_questions_stay_open_and_distinct(project, true_labels):
    project.add_machine_labels(true_labels, "llm")
    question, answer = next(iter(true_labels.items()))
    project.teach(question, answer)
    learner = project.learner()
    questions = learner.ask_batch(6)
    assert len(set(questions)) == 6
    assert all(map(learner.store.is_open, questions))


def test_export_names_the_source_and_claims_no_answer(project, true_labels, tmp_path):
    project.add_machine_labels(true_labels, "llm")
    project.export(tmp_path / "rows.parquet")
    rows = pl.read_parquet(tmp_path / "rows.parquet")
    indices = sorted({index for question in true_labels for index in question.item_indices})
    assert set(rows["askless_status"]) == {"predicted"}
    assert set(rows["askless_answers"]) == {""}
    assert (rows["askless_source"] == "machine:llm").arg_true().to_list() == indices
    assert set(rows["askless_source"]) <= {"machine:llm", "model"}
    assert list(json.loads(rows["askless_machine_labels"][indices[0]])) == ["llm"]


def test_annotate_stores_the_replies_of_a_server(example, project, cli):
    prompt_format = create_prompt_format(project.task, project.learner())
    store, replies = prompt_format.learner.store, {}
    questions = prompt_format.select_questions(prompt_format.learner, 5)
    expected = {q: store.normalize_answer(q, example.get_true_answer(q)) for q in questions}
    for question, answer in expected.items():
        content = format_json(prompt_format.describe_question(question, MAX_ITEM_CHARACTERS))
        replies[content] = build_completion(prompt_format.format_answer(question, answer))
    with run_chat_server(lambda request: replies[request["messages"][-1]["content"]]) as server:
        cli("annotate", project.path, "--endpoint", server.url, "--model", "llm", "--max-calls", 5)
    labels = project.learner().machine_labels["llm"]
    assert labels.keys() == expected.keys()
    assert all(store.is_equivalent(q, labels[q], answer) for q, answer in expected.items())
    assert project.answers == {}
