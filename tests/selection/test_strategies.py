"""The named strategies select items near the decision boundary."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from askless.core.errors import InputError
from askless.models.naive_bayes import NaiveBayes
from askless.selection.strategies import STRATEGIES, Problem, score_pool

MULTI_VIEW_STRATEGIES = ["co-testing", "attribute-committee"]
SEED_COUNT = 5


def count_selections_between_classes(strategy):
    """Return how many seeds select from the gap between the classes, which is 12% of the pool."""
    items = np.array([-5.0, -4, -3, -2, -1, 1, 2, 3, 4, 5])[:, None]
    classes = (items[:, 0] > 0).astype(int)
    count = 0
    for seed in range(SEED_COUNT):
        rng = np.random.default_rng(seed)
        pool = rng.permutation(np.linspace(-9, 9, 100))[:, None]
        scores = score_pool(strategy, Problem(LinearSVC(), items, classes, pool, rng))
        count += abs(pool[scores.argmax(), 0]) < 1.05
    return count


@pytest.mark.parametrize("strategy", sorted(STRATEGIES.keys() - {"random", *MULTI_VIEW_STRATEGIES}))
def test_strategy_selects_from_gap_between_classes(strategy):
    # Committees are stochastic, so one miss is allowed. A random choice passes 1 time in 1,000.
    assert count_selections_between_classes(strategy) >= SEED_COUNT - 1


def test_random_strategy_selects_mostly_outside_gap():
    assert count_selections_between_classes("random") < SEED_COUNT / 2


@pytest.mark.parametrize("strategy", MULTI_VIEW_STRATEGIES)
def test_multi_view_strategy_selects_item_on_which_views_disagree(strategy):
    items = np.array([[-1.0, -1], [1, 1]])
    pool = np.array([[2.0, 2]] * 50 + [[2, -2]] + [[-2, -2]] * 50)
    assert score_pool(strategy, Problem(LinearSVC(), items, np.arange(2), pool)).argmax() == 50


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_sparse_and_dense_input_give_same_scores(strategy):
    counts, classes = np.random.default_rng(0).poisson(2, (40, 8)).astype(float), np.arange(12) % 3
    dense_scores, sparse_scores = (
        score_pool(strategy, Problem(NaiveBayes(), matrix[:12], classes, matrix[12:]))
        for matrix in (counts, sparse.csr_array(counts))
    )
    assert sparse_scores == pytest.approx(dense_scores, abs=1e-3)


def test_scores_are_random_until_two_classes_are_labelled():
    arguments = (LinearSVC(), np.eye(2), np.zeros(2), np.eye(2))
    expected = score_pool("random", Problem(*arguments))
    np.testing.assert_array_equal(score_pool("entropy", Problem(*arguments)), expected)


def test_given_probabilities_need_no_labelled_items():
    probabilities = np.array([[0.9, 0.1], [0.4, 0.6]])
    problem = Problem(LinearSVC(), np.zeros((0, 2)), np.zeros(0), np.eye(2), beliefs=probabilities)
    assert score_pool("least-confidence", problem) == pytest.approx([0.1, 0.4])


def test_function_is_accepted_as_strategy():
    problem = Problem(LinearSVC(), np.eye(2), np.arange(2), np.array([[3.0, 0], [5, 0]]))
    assert score_pool(lambda problem: problem.pool[:, 0], problem).tolist() == [3, 5]


def test_unknown_strategy_is_rejected():
    with pytest.raises(InputError, match="entropy"):
        score_pool("entrpy", Problem(LinearSVC(), np.eye(2), np.arange(2), np.eye(2)))
