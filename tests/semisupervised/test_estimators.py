"""The semi-supervised classifiers follow scikit-learn's contract and use unlabelled items."""

from itertools import product

import numpy as np
import pytest
from helpers import generate_tickets
from scipy import sparse
from sklearn.datasets import make_moons
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.estimator_checks import check_estimator

from askless.models.naive_bayes import NaiveBayes
from askless.semisupervised import CoTraining, MinCut, NaiveBayesEM
from askless.semisupervised.mincut import apply_expansion_move

ESTIMATOR_TYPES = pytest.mark.parametrize("estimator_type", [NaiveBayesEM, MinCut, CoTraining])


def generate_moons(noise, labelled_count):
    points, classes = make_moons(400, noise=noise, random_state=0)
    return points, np.where(np.arange(400) < labelled_count, classes, -1), classes


@pytest.mark.slow
@ESTIMATOR_TYPES
def test_estimator_passes_scikit_learn_checks(estimator_type):
    results = check_estimator(estimator_type(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@ESTIMATOR_TYPES
def test_unlabelled_marker_is_not_a_class(estimator_type):
    estimator = estimator_type(unlabelled="?").fit(np.eye(4), ["b", "a", "?", "?"])
    assert estimator.classes_.tolist() == ["a", "b"]


@ESTIMATOR_TYPES
def test_targets_without_labelled_item_are_rejected(estimator_type):
    with pytest.raises(ValueError, match="at least one labelled item"):
        estimator_type().fit(np.eye(2), [None, None])


@pytest.mark.parametrize(
    "estimator", [NaiveBayesEM(weight=1), CoTraining("naive-bayes")], ids=["em", "co-training"]
)
def test_unlabelled_items_increase_accuracy(estimator):
    texts, topics = generate_tickets(600)
    counts = CountVectorizer().fit_transform(texts)
    baseline = NaiveBayes().fit(counts[:15], topics[:15]).score(counts, topics)
    accuracy = estimator.fit(counts, topics[:15] + [None] * 585).score(counts, topics)
    assert accuracy > baseline + 0.02


@pytest.mark.parametrize(("max_iter", "expected"), [(1, "iterations"), (200, "converged")])
def test_em_reports_stopping_reason(max_iter, expected):
    counts = np.array([[3, 0, 0, 0], [0, 0, 0, 3], [2, 2, 0, 0], [0, 0, 2, 2]])
    estimator = NaiveBayesEM(weight=1, strength=1, max_iter=max_iter)
    assert estimator.fit(counts, [0, 1, None, None]).stopped_ == expected


@pytest.mark.parametrize("seed", range(10), ids="seed={}".format)
def test_expansion_move_equals_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    edges = sparse.triu(sparse.coo_array(rng.integers(0, 4, (7, 7))), 1).tocoo()
    costs, start = rng.integers(0, 9, (7, 3)), rng.integers(3, size=7)

    def compute_energy(assignment):
        is_cut = assignment[edges.row] != assignment[edges.col]
        return costs[range(7), assignment].sum() + edges.data @ is_cut

    expected = min(compute_energy(np.where(mask, 2, start)) for mask in product((0, 1), repeat=7))
    assert compute_energy(apply_expansion_move(edges, costs, start, 2)) == expected


def test_min_cut_recovers_separated_clusters():
    points, targets, classes = generate_moons(noise=0.06, labelled_count=8)
    estimator = MinCut(guard=0, unlabelled=-1).fit(points, targets)
    np.testing.assert_array_equal(estimator.transduction_, classes)


def test_unary_term_prevents_degenerate_cut():
    points, targets, _ = generate_moons(noise=0.35, labelled_count=6)
    estimator = MinCut(unlabelled=-1).fit(points, targets)
    assert estimator.transduction_.mean() == pytest.approx(0.5, abs=0.25)
