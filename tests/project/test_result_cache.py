"""Reuse of the trained model and the status of an unchanged project."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from examples import TASK_NAMES, load_example
from helpers import create_oracle, generate_tickets

import askless
from askless.annotators.oracle import OracleAnnotator, run_annotator
from askless.core.cache import open_cache
from askless.project import project as project_module
from askless.project import result_cache
from askless.project.result_cache import ResultCache
from askless.tasks.classify.joint_model import JointModel

TEXTS, LEAVES = generate_tickets()
get_answer = create_oracle(LEAVES)


@pytest.fixture(autouse=True)
def cache_path(tmp_path, monkeypatch):
    monkeypatch.setenv("ASKLESS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "cache.sqlite"


@pytest.fixture
def fits(monkeypatch):
    """The number of answered items in each fit of a classifier."""
    counts, train = [], JointModel.train

    def record_fit(model, item_indices, label_states):
        counts.append(len(item_indices))
        return train(model, item_indices, label_states)

    monkeypatch.setattr(JointModel, "train", record_fit)
    return counts


def teach_items(project, indices):
    for question in map(askless.WhichLabels, indices):
        project.teach(question, get_answer(question))


def export_rows(path):
    """Export through a new `Project`, which has no model in memory."""
    with askless.Project(path) as project:
        project.export(output_path := Path(path).with_name("out.parquet"))
    return pl.read_parquet(output_path)


@pytest.mark.parametrize("task_name", TASK_NAMES)
def test_second_export_equals_the_first(task_name, tmp_path):
    example = load_example(task_name)
    with example.create_project(tmp_path / "project") as project:
        learner = project.learner()
        run_annotator(learner, OracleAnnotator(example.get_true_answer), 8)
        for question, answer in learner.answers.items():
            project.teach(question, answer)
    first = export_rows(project.path)
    assert export_rows(project.path).equals(first)


def test_export_load_and_save_share_one_fit(project, fits, tmp_path):
    teach_items(project, range(10))
    export_rows(project.path)
    export_rows(project.path)
    loaded = askless.load(project.path)
    project.save(tmp_path / "model")
    assert fits == [10]
    assert loaded.predict(TEXTS) == project.learner().trained().predict(TEXTS)


@pytest.mark.parametrize(
    "change",
    [
        lambda project: teach_items(project, [10]),
        lambda project: project.undo(),
        lambda project: project.edit("rename", "delivery", "shipping"),
        lambda project: project.add_items(["refund my parcel"]),
        lambda project: project.add_machine_labels({20: {"delivery"}}),
    ],
    ids=["answer", "undo", "edit", "add", "machine label"],
)
def test_any_change_trains_again(project, fits, change):
    teach_items(project, range(10))
    askless.load(project.path)
    change(project)
    fits.clear()
    askless.load(project.path)
    assert fits


def test_other_code_trains_again(project, fits, monkeypatch):
    askless.load(project.path)
    monkeypatch.setattr(result_cache, "compute_code_fingerprint", lambda: "upgraded")
    askless.load(project.path)
    assert fits == [0, 0]


def test_copies_that_diverge_share_no_model(project, fits, tmp_path):
    shutil.copy(project.path, tmp_path / "copy.askless")
    teach_items(project, [0])
    with askless.Project(tmp_path / "copy.askless") as other:
        teach_items(other, [1])
    askless.load(project.path)
    askless.load(other.path)
    assert fits == [1, 1]


def test_result_of_a_project_that_changed_meanwhile_is_not_stored(project):
    def compute_during_answer():
        teach_items(project, [0])
        return "mixed"

    cache = ResultCache(project.repository)
    assert cache.load_or_compute("name", compute_during_answer) == "mixed"
    assert ResultCache(project.repository).load_or_compute("name", lambda: "fresh") == "fresh"
    assert cache.load_or_compute("name", lambda: "outdated") == "outdated"


def test_status_is_reused_until_the_goal_changes(project, monkeypatch):
    for _ in range(30):
        question = project.ask()
        project.teach(question, get_answer(question))
    expected = project.status()
    with monkeypatch.context() as patch:
        patch.delattr(project_module, "compute_status")
        assert project.status() == expected
    assert expected["quality"]["audited"] == 3
    project.set_goal(0.5)
    assert project.status()["goal"] == 0.5


def test_damaged_entry_only_costs_a_fit(project, fits):
    askless.load(project.path)
    key = f"model of {project.repository.read_settings().project_id}".encode()
    with open_cache() as cache:
        cache.write_entries({key: cache.read_entries([key])[key][:-9]})
    askless.load(project.path)
    assert fits == [0, 0]


def test_unusable_cache_only_costs_a_fit(project, fits, cache_path):
    cache_path.parent.mkdir()
    cache_path.write_bytes(b"not a database" * 100)
    askless.load(project.path)
    askless.load(project.path)
    assert fits == [0, 0]


def test_export_of_answers_alone_trains_no_model(tmp_path, cache_path):
    with load_example("entities").create_project(tmp_path / "project") as project:
        project.export(tmp_path / "out.conll")
    assert not cache_path.exists()


def test_records_of_a_deduplicator_never_reach_the_cache(tmp_path, cache_path):
    with load_example("dedupe").create_project(tmp_path / "project") as project:
        project.save(tmp_path / "model")
        project.export(tmp_path / "out.csv")
    assert not cache_path.exists()
