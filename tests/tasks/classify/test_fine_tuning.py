"""Fine-tuning of a tiny encoder with random weights. The benchmarks measure real ones."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import build_taxonomy, create_oracle, generate_tickets
from playwright.sync_api import expect
from web.browser import chromium, open_page, open_tab, start_server  # noqa: F401

import askless
from askless import HasLabel, WhichLabels
from askless.labeling.background_tuning import BackgroundTuner
from askless.labeling.service import LabelingService
from askless.tasks.classify.hyperparameters import Hyperparameters
from askless.tasks.classify.label_distribution import LabelDistribution
from askless.tasks.classify.tuning_calibration import calibrate_head
from askless.tasks.classify.tuning_hyperparameters import TuningHyperparameters
from askless.tasks.classify.tuning_run import TuningRun
from askless.tuning.head import LinearHead

pytestmark = pytest.mark.slow

ENCODER = str(Path(__file__).parents[2] / "encoders" / "models" / "bert")
TEXTS, LEAVES = generate_tickets(120)
NEW_TEXTS = generate_tickets(10, seed=2)[0]
ANSWER_COUNT = 30
RECIPE = TuningHyperparameters().exclusive_recipe
get_answer = create_oracle(LEAVES)


def teach_items(learner, indices, **options):
    for index in indices:
        learner.teach(WhichLabels(index), get_answer(WhichLabels(index)), **options)


def create_learner(taxonomy=None, max_loss_z_score=99, max_epoch_count=4, **recipe_changes):
    tuning = TuningHyperparameters(
        exclusive_recipe=replace(RECIPE, **recipe_changes),
        max_loss_z_score=max_loss_z_score,
        max_epoch_count=max_epoch_count,
    )
    options = {"features": ENCODER, "hyperparameters": Hyperparameters(tuning=tuning)}
    return askless.Classifier(TEXTS, taxonomy or build_taxonomy(), **options)


def create_taught_learner(**constants):
    teach_items(learner := create_learner(**constants), range(ANSWER_COUNT))
    return learner


@pytest.fixture(scope="module")
def shared_learner():
    (learner := create_taught_learner()).fine_tune()
    return learner


@pytest.fixture
def learner(shared_learner):
    return shared_learner.with_answers(shared_learner.answers)


def test_scores_are_a_weighted_mean_of_the_frozen_and_the_tuned_ones(learner):
    texts = pl.Series(NEW_TEXTS)
    frozen_scores = create_taught_learner().trained().compute_scores(texts)
    tuned_scores = learner.tuning.model.compute_scores(NEW_TEXTS, False)
    expected = (1 - RECIPE.tuned_weight) * frozen_scores + RECIPE.tuned_weight * tuned_scores
    np.testing.assert_allclose(learner.trained().compute_scores(texts), expected, atol=1e-4)
    assert abs(expected - frozen_scores).max() > 0.1


def test_training_fits_the_answers():
    def compute_tuned_accuracy(layer_learning_rate):
        learner = create_taught_learner(
            layer_learning_rate=layer_learning_rate,
            head_learning_rate=0,
            unlabelled_per_leaf=0,
            max_epoch_count=200,
        )
        learner.fine_tune()
        scores = learner.tuning.model.compute_scores(TEXTS[:ANSWER_COUNT], False)
        probabilities = learner.trained().label_distribution.compute_probabilities(scores)
        return probabilities[learner.tuning.label_states > 0].mean()

    assert compute_tuned_accuracy(1e-2) > compute_tuned_accuracy(0) + 0.1


@pytest.mark.parametrize(("slope", "shift"), [(0.5, 1.0), (2.0, -1.5), (1.0, 0.0)])
def test_calibration_undoes_a_distortion_of_the_frozen_scores(slope, shift):
    distribution = LabelDistribution(askless.Taxonomy(["a", "b", "c"]), has_text=True)
    rng = np.random.default_rng(0)
    vectors, weights = (rng.normal(size=shape).astype(np.float32) for shape in [(200, 8), (8, 3)])
    vectors, zeros = np.concatenate([vectors, -vectors]), np.zeros(8, np.float32)
    expected = LinearHead(zeros, 3 * weights, np.full(3, -2, np.float32)).compute_scores(vectors)
    head = LinearHead(zeros, 3 * slope * weights, np.full(3, shift - 2, np.float32))
    calibrated = calibrate_head(head, distribution, expected, head.compute_scores(vectors), 0.5)
    np.testing.assert_allclose(calibrated.compute_scores(vectors), expected, atol=0.1)


def test_repeated_run_gives_the_same_model(learner):
    expected = learner.predict_proba(NEW_TEXTS)
    learner.fine_tune()
    np.testing.assert_array_equal(learner.predict_proba(NEW_TEXTS), expected)


def test_questions_use_the_tuned_scores(learner):
    assert learner.ask_batch(20) != create_taught_learner().ask_batch(20)


def test_later_answers_keep_the_tuning_at_a_lower_weight(learner):
    teach_items(learner, range(ANSWER_COUNT, 2 * ANSWER_COUNT))
    assert learner.trained().tuned_weight == RECIPE.tuned_weight / 2
    learner.undo()
    assert learner.tuning is not None


@pytest.mark.parametrize("is_replaced", [False, True])
def test_withdrawing_a_trained_answer_drops_the_tuning(learner, caplog, is_replaced):
    frozen = create_taught_learner()
    for changed in (learner, frozen):
        if is_replaced:
            changed.teach(WhichLabels(0), {"delivery"}, replace=True)
        else:
            changed.undo(WhichLabels(0))
    assert "call fine_tune() again" in caplog.text
    np.testing.assert_array_equal(learner.predict_proba(NEW_TEXTS), frozen.predict_proba(NEW_TEXTS))
    assert learner.ask_batch(5) == frozen.ask_batch(5)


def test_model_that_fails_the_validation_is_not_kept():
    learner = create_taught_learner(head_learning_rate=30, max_loss_z_score=1)
    expected = learner.predict_proba(NEW_TEXTS)
    report = learner.fine_tune()
    assert (report.is_kept, report.answered_count, report.held_out_count) == (False, 30, 6)
    assert report.tuned_loss > report.frozen_loss
    np.testing.assert_array_equal(learner.predict_proba(NEW_TEXTS), expected)


def test_held_out_answers_do_not_affect_the_validated_model(monkeypatch):
    exports, held_out_masks, export_model = [], [], TuningRun.export_model

    def record_export(run, encoder_name):
        held_out_masks.append(run._data.is_held_out)
        exports.append(export_model(run, encoder_name))
        return exports[-1]

    monkeypatch.setattr(TuningRun, "export_model", record_export)
    (learner := create_taught_learner()).fine_tune()
    held_out_index = int(held_out_masks[0].argmax())
    wrong_label = "refund" if LEAVES[held_out_index] != "refund" else "signup"
    learner.teach(WhichLabels(held_out_index), {wrong_label}, replace=True)
    learner.fine_tune()
    np.testing.assert_array_equal(exports[0].head.weights, exports[2].head.weights)
    assert (exports[1].head.weights != exports[3].head.weights).any()


def test_yes_no_answers_under_rules_leave_unanswered_labels_working():
    labels = ["refund", "invoice", "password", "money"]
    learner = create_learner(askless.Taxonomy(labels, rules=["refund implies money"]))
    for index in range(ANSWER_COUNT):
        label = labels[index % 2]
        learner.teach(HasLabel(index, label), LEAVES[index] == label)
    frozen_password = learner.predict_proba(TEXTS)[:, 2]
    assert learner.fine_tune().is_kept
    refund, _, password, money = learner.predict_proba(TEXTS).T
    assert (money >= refund - 1e-6).all()
    assert password.mean() == pytest.approx(frozen_password.mean(), rel=0.5)
    assert np.corrcoef(password, frozen_password)[0, 1] > 0.5


PREDICT_WITHOUT_JAX = """
import sys, askless
sys.modules["jax"] = None
print(askless.load(sys.argv[1]).predict_proba(sys.argv[2:]).tolist())
"""


def test_saved_model_predicts_the_same_without_jax(learner, tmp_path):
    learner.save(path := tmp_path / "tuned.model")
    command = [sys.executable, "-c", PREDICT_WITHOUT_JAX, path, *NEW_TEXTS]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert output.strip() == str(learner.predict_proba(NEW_TEXTS).tolist())


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        (TEXTS, {"features": "words"}, "needs items with text, an encoder"),
        (TEXTS, {"features": ENCODER, "model": "logistic"}, "model='joint'"),
        (np.eye(40), {}, "needs items with text"),
        (TEXTS, {"features": ENCODER}, "at least 20 items, and there are 0"),
    ],
)
def test_unsuitable_learner_is_refused(items, options, message):
    with pytest.raises(askless.InputError, match=message):
        askless.Classifier(items, build_taxonomy(), **options).fine_tune()


def create_project(path, answer_count):
    """Random answers keep the frozen model from being so good that no tuning is kept."""
    options = {"taxonomy": build_taxonomy(), "features": ENCODER}
    project = askless.Project.create(path, "classify", TEXTS, **options)
    for index, leaf in enumerate(np.random.default_rng(0).choice(LEAVES, answer_count)):
        project.teach(WhichLabels(index), {str(leaf)})
    return project


@pytest.fixture(scope="module")
def tuned_content(tmp_path_factory):
    path = tmp_path_factory.mktemp("tuned") / "p.askless"
    with create_project(path, 60) as project:
        teach_items(project, [100, 101], purpose="audit")
        assert project.status(quality=False)["tuning"] == "none"
        assert project.fine_tune().is_kept
    return path.read_bytes()


@pytest.fixture
def project(tuned_content, tmp_path):
    (tmp_path / "p.askless").write_bytes(tuned_content)
    with askless.Project(tmp_path / "p.askless") as project:
        yield project


def test_project_trains_on_no_audit_and_reuses_the_tuning(project, tmp_path):
    assert project.learner().tuning.item_indices.tolist() == list(range(60))
    assert project.status()["tuning"] == "current"
    project.save(tmp_path / "tuned.model")
    assert askless.load(tmp_path / "tuned.model").tuned_model is not None


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda project: project.edit("rename", "delivery", "shipping"), "current"),
        (lambda project: project.add_items(["one more ticket"]), "current"),
        (lambda project: project.undo(WhichLabels(100)), "current"),
        (lambda project: project.undo(WhichLabels(0)), "outdated"),
        (lambda project: project.edit("add", "outage"), "outdated"),
        (lambda project: project.edit("merge", "signup", "password"), "outdated"),
        (lambda project: project.set_encoder("words"), "outdated"),
    ],
)
def test_export_uses_the_tuning_only_while_it_is_current(
    project, tmp_path, caplog, change, expected
):
    change(project)
    project.export(tmp_path / "export.csv")
    assert project.status(quality=False)["tuning"] == expected
    assert (project.learner().tuning is None) == (expected == "outdated")
    assert ("Run askless train" in caplog.text) == (expected == "outdated")


@pytest.mark.browser
def test_progress_tab_says_whether_the_tuning_is_in_use(project, open_page):  # noqa: F811
    open_tab(page := open_page(project), "Progress")
    expect(page.get_by_text("Fine-tuned")).to_be_visible()
    project.undo(WhichLabels(0))
    open_tab(page, "History")
    open_tab(page, "Progress")
    expect(page.get_by_text("The tuned one is not used")).to_be_visible()


def test_undoing_a_withdrawal_restores_the_tuning(project):
    project.undo(WhichLabels(0))
    project.undo()
    assert project.learner().tuning is not None


def test_interrupted_run_changes_nothing(project, tuned_content, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(TuningRun, "export_model", interrupt)
    with pytest.raises(KeyboardInterrupt):
        project.fine_tune()
    assert project.path.read_bytes() == tuned_content


def test_damaged_tuning_blocks_nothing(project, caplog):
    with closing(sqlite3.connect(project.path)) as connection, connection:
        connection.execute("UPDATE tuning SET content = substr(content, 1, 999)")
    assert project.ask() is not None
    assert "The tuned encoder is not used" in caplog.text


def test_train_command_reports_the_validation(cli):
    create_project("p.askless", 60).close()
    assert "Log loss on 12 held-out items" in cli("train", "p.askless")
    assert "The encoder is fine-tuned." in cli("status", "p.askless", "--quick")


def test_background_run_is_due_after_growth_or_a_correction(project):
    tuner = BackgroundTuner(project.repository)
    teach_items(project, range(60, 90))
    assert not tuner.start_attempt_if_due()
    project.undo(WhichLabels(0))
    assert tuner.start_attempt_if_due()
    assert not tuner.start_attempt_if_due()


def test_labelling_service_tunes_in_a_child_process(tmp_path):
    with (
        create_project(tmp_path / "p.askless", 60) as project,
        LabelingService(project, tunes_encoder=True).run_in_background(),
    ):
        deadline = time.monotonic() + 120
        while project.status(quality=False)["tuning"] == "none" and time.monotonic() < deadline:
            time.sleep(0.2)
        assert project.learner().tuning is not None
