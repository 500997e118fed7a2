"""Each acquisition function equals a library's or a direct computation."""

import numpy as np
import pytest
from scipy import sparse, stats
from skactiveml.pool import uncertainty_scores, vote_entropy
from sklearn.svm import LinearSVC

from askless.models.naive_bayes import NaiveBayes
from askless.selection import committee, confusion, uncertainty, value
from askless.selection.coverage import compute_coverage_gains
from askless.selection.variance import compute_variance_reductions


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("measure", "method"),
    [
        pytest.param(uncertainty.compute_entropy, "entropy", id="entropy"),
        pytest.param(uncertainty.compute_margin_uncertainty, "margin_sampling", id="margin"),
        pytest.param(uncertainty.compute_least_confidence, "least_confident", id="confidence"),
    ],
)
def test_uncertainty_equals_scikit_activeml(rng, measure, method):
    probabilities = rng.dirichlet(np.ones(4), 50)
    assert measure(probabilities) == pytest.approx(uncertainty_scores(probabilities, method=method))


def test_vote_entropy_equals_scikit_activeml(rng):
    votes = rng.integers(4, size=(50, 7))
    assert committee.compute_vote_entropy(votes.T) == pytest.approx(vote_entropy(votes, range(4)))


def test_randomized_argmax_is_proportional_to_scores(rng):
    selected = uncertainty.randomize_scores(np.tile([1.0, 3, 0], (20_000, 1)), rng).argmax(axis=1)
    assert np.bincount(selected, minlength=3) / 20_000 == pytest.approx([0.25, 0.75, 0], abs=0.01)


def test_dirichlet_samples_have_expected_mean(rng):
    samples = np.exp(committee.sample_log_dirichlet(np.tile([0.01, 1, 3], (20_000, 1)), rng))
    assert samples.mean(axis=0) == pytest.approx(np.array([0.01, 1, 3]) / 4.01, abs=0.01)


def test_sampled_separators_classify_training_set_correctly(rng):
    features = rng.normal(size=(10, 20))
    classes = np.arange(10) % 2
    model = LinearSVC().fit(features, classes)
    members = committee.sample_separator_committee(model, features, classes, rng)
    assert {tuple(member(features)) for member in members} == {tuple(classes)}


def test_closed_form_lookahead_equals_refitting(rng):
    counts, classes = sparse.csr_array(rng.poisson(0.7, (30, 12))), np.arange(9) % 3
    model = NaiveBayes("laplace").fit(counts[:9], classes)
    refitted = NaiveBayes("laplace").fit(counts[[*range(9), 12]], [*classes, 2])
    lookahead = confusion.create_naive_bayes_lookahead(model, counts[10:], counts)
    assert lookahead(2, 2) == pytest.approx(refitted.predict_proba(counts))


def test_unconstrained_value_of_information_with_log_reward_is_entropy(rng):
    tasks = [rng.dirichlet(np.ones(size), 10) for size in (2, 3)]
    actual = value.compute_value_of_information(np.hstack(tasks), np.array([0, 2]), np.eye(5))
    assert pytest.approx(np.array([stats.entropy(p, base=2, axis=1) for p in tasks])) == actual.T


def test_zero_one_reward_is_zero_only_for_first_mode_of_each_task():
    probabilities = np.array([[0.5, 0.5, 0.2, 0.7, 0.1]])
    rewards = value.compute_zero_one_reward(probabilities, np.array([0, 2]))
    assert rewards.tolist() == [[0, 1, 1, 0, 1]]


def test_coverage_gains_equal_change_in_objective(rng):
    kernel, (coverage, weights) = rng.random((6, 6)), rng.random((2, 6))
    expected = np.maximum(kernel, coverage) @ weights - coverage @ weights
    actual = compute_coverage_gains(np.tile(np.arange(6), (6, 1)), kernel, coverage, weights)
    assert actual == pytest.approx(expected)


def test_variance_reductions_equal_inverting_hessian(rng):
    candidates, examples = rng.normal(size=(2, 5, 3))
    uncertainties, precisions = rng.uniform(0.05, 0.25, (2, 5))
    hessian = np.eye(3) / 2 + examples.T * precisions @ examples

    def compute_total_variance(matrix):
        return uncertainties @ np.diag(candidates @ np.linalg.inv(matrix) @ candidates.T)

    expected = [
        compute_total_variance(hessian) - compute_total_variance(hessian + u * np.outer(x, x))
        for x, u in zip(candidates, uncertainties, strict=True)
    ]
    actual = compute_variance_reductions(candidates, uncertainties, examples, precisions, 2)
    assert actual == pytest.approx(expected)
