"""Naive Bayes, perturbed trees and the helpers for scikit-learn classifiers."""

import numpy as np
import pytest
from scipy import sparse, special
from sklearn.naive_bayes import MultinomialNB
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from askless.core.errors import InputError
from askless.models import estimators
from askless.models.naive_bayes import NaiveBayes
from askless.models.trees import PerturbedTree
from askless.models.word_counts import IncrementalNaiveBayes, compute_pseudo_counts

COUNTS = sparse.csr_array(np.random.default_rng(0).poisson(0.7, (30, 12)))
CLASSES = np.arange(30) % 4 % 3
SEPARATED_POINTS = np.array([[0.0, 0], [1, 1], [5, 5], [6, 6]])
SEPARATED_CLASSES = np.array([0, 0, 1, 1])


@pytest.fixture(scope="module")
def trees():
    return [
        PerturbedTree(random_state=seed).fit(SEPARATED_POINTS, SEPARATED_CLASSES)
        for seed in range(20)
    ]


@pytest.mark.slow
def test_naive_bayes_passes_scikit_learn_checks():
    results = check_estimator(NaiveBayes(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("smoothing", ["pool", "laplace"])
def test_naive_bayes_equals_multinomial_nb_with_same_priors(smoothing):
    class_prior = (np.bincount(CLASSES) + 1) / (len(CLASSES) + 3)
    reference = MultinomialNB(
        alpha=compute_pseudo_counts(COUNTS, smoothing), class_prior=class_prior
    )
    expected = reference.fit(COUNTS, CLASSES).predict_proba(COUNTS)
    actual = NaiveBayes(smoothing).fit(COUNTS, CLASSES).predict_proba(COUNTS)
    assert actual == pytest.approx(expected)


def test_incremental_updates_equal_refitting():
    model, one_hot = IncrementalNaiveBayes(COUNTS, 3, np.ones(12)), np.eye(3)[CLASSES]
    model.update(COUNTS[:20], one_hot[:20])
    model.update(COUNTS[:5], -one_hot[:5])
    expected = NaiveBayes("laplace").fit(COUNTS[5:20], CLASSES[5:20]).predict_proba(COUNTS)
    assert special.softmax(model.compute_scores(), axis=1) == pytest.approx(expected)


def test_perturbed_trees_fit_training_set(trees):
    assert {tuple(tree.predict(SEPARATED_POINTS)) for tree in trees} == {(0, 0, 1, 1)}


def test_perturbed_trees_vary_split_feature(trees):
    assert {tree.root_.feature for tree in trees} == {0, 1}


def test_perturbed_trees_disagree_between_classes(trees):
    assert {tree.predict(np.array([[3.0, 3]]))[0] for tree in trees} == {0, 1}


@pytest.mark.parametrize("name", estimators.ESTIMATORS)
def test_probabilities_agree_with_predictions(name):
    features = COUNTS.toarray()
    model = estimators.fit_estimator(estimators.create_estimator(name), features, CLASSES)
    probabilities = estimators.predict_class_probabilities(model, features)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), model.predict(features))


def test_sparse_matrix_with_64_bit_indices_is_accepted():
    matrix = sparse.csr_array(SEPARATED_POINTS)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    model = estimators.fit_estimator(DecisionTreeClassifier(), matrix, SEPARATED_CLASSES)
    assert model.predict(SEPARATED_POINTS).tolist() == [0, 0, 1, 1]


def test_fit_error_is_reported_as_input_error():
    with pytest.raises(InputError, match=r"NaiveBayes .*Negative values"):
        estimators.fit_estimator(NaiveBayes(), -SEPARATED_POINTS, SEPARATED_CLASSES)
