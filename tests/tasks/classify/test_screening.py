import random

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from askless import Classifier, HasLabel, InputError, Project, Taxonomy, WhichLabels
from askless.tasks.classify.relevance_feedback import HYPERPARAMETERS, fit_balanced_svm

COMMON_WORDS = [f"{first}{second}ing" for first in "bcdfghjk" for second in "aeiou"]
SHIP_WORDS = ["ship", "tanker", "harbour", "cargo", "vessel"]
IS_POSITIVE = np.arange(300) % 12 == 5


def generate_texts():
    rng = random.Random(0)
    return [
        " ".join(rng.choices(COMMON_WORDS, k=6) + rng.sample(SHIP_WORDS, 2 * is_positive))
        for is_positive in IS_POSITIVE.tolist()
    ]


def create_project(directory, **options):
    options = {"questions": "yes-no", "objective": "recall", "features": "words", **options}
    taxonomy = Taxonomy(["ship"])
    return Project.create(
        directory / "p", "classify", generate_texts(), taxonomy=taxonomy, **options
    )


def test_the_svm_equals_liblinear():
    rng = np.random.default_rng(0)
    vectors, terms = rng.normal(size=(40, 5)).astype("f4"), rng.random((40, 7)).astype("f4")
    is_positive = np.arange(40) < 8
    states = np.where(is_positive, 1, -1).astype(np.int8)[:, None]
    actual = fit_balanced_svm(vectors, sparse.csr_array(terms), states, np.zeros((40, 1), "f4"))
    weights = np.where(is_positive, HYPERPARAMETERS.positive_ratio / 8, 1 / 32)
    reference = LinearSVC(C=HYPERPARAMETERS.loss_weight, tol=1e-8)
    reference.fit(np.c_[vectors, terms], is_positive, weights / weights.mean())
    expected = np.insert(reference.coef_[0], 5, reference.intercept_)
    np.testing.assert_allclose(np.concatenate(actual)[:, 0], expected, atol=0.01)


@pytest.mark.parametrize("questions", ["yes-no", "labels"])
def test_the_positives_come_first(questions):
    taxonomy = Taxonomy(["ship", "other"])
    learner = Classifier(
        generate_texts(), taxonomy, questions, objective="recall", targets="ship", features="words"
    )
    items = []
    for _ in range(30):
        question = learner.ask()
        is_ship = bool(IS_POSITIVE[question.item])
        assert isinstance(question, HasLabel if questions == "yes-no" else WhichLabels)
        learner.teach(
            question, is_ship if questions == "yes-no" else {"ship"} if is_ship else set()
        )
        items.append(question.item)
    assert len(set(items)) == 30
    assert IS_POSITIVE[items].sum() == IS_POSITIVE.sum()


def test_a_batch_leaves_out_pending_questions():
    learner = Classifier(
        generate_texts(), Taxonomy(["ship"]), "yes-no", objective="recall", features="words"
    )
    batch = learner.ask_batch(6)
    assert learner.ask_batch(3, avoid=batch[:3]) == batch[3:]


def test_the_advice_is_to_stop_only_when_the_test_passes(tmp_path):
    with create_project(tmp_path) as project:
        project.set_goal(0.8)
        assert project.status()["advice"] == "Keep going: no positive has been found yet."
        statuses = []
        for count in (30, 130):
            for _ in range(count):
                question = project.ask()
                project.teach(question, bool(IS_POSITIVE[question.item]))
            statuses.append(project.status())
    early, late = statuses
    assert early["advice"] == "Keep going: a recall under 80% can't be ruled out yet."
    assert late["advice"] == "You can stop: very likely at least 80% of the positives are found."
    assert 0.8 <= late["recall"]["lower"] <= late["recall"]["estimate"] <= late["recall"]["upper"]
    assert late["audit_answers"] == 0


def test_rejecting_chosen_items_is_no_evidence_about_the_rest(tmp_path):
    with create_project(tmp_path) as project:
        project.teach(HasLabel(5, "ship"), True)
        for item in np.flatnonzero(~IS_POSITIVE)[:250]:
            project.teach(HasLabel(item, "ship"), False)
        assert project.status()["recall"]["lower"] == 1 / 50


@pytest.mark.parametrize(
    "options", [{"strategy": "random"}, {"questions": "tasks"}, {"sample": 9}, {"objective": "f1"}]
)
def test_options_that_would_void_the_test_are_refused(tmp_path, options):
    with pytest.raises(InputError, match="objective"):
        create_project(tmp_path, **options)
