import numpy as np
import pytest

from askless import Taxonomy
from askless.tasks.classify.label_distribution import LabelDistribution
from askless.tasks.classify.leaf_balance import balance_columns, compute_balancing_bias


def generate_probabilities(concentrations):
    return np.random.default_rng(0).dirichlet(concentrations, 500)


def test_sizes_that_differ_by_noise_become_equal():
    balanced = balance_columns(generate_probabilities([1, 1.2, 0.8, 1]), noise_variance=0.1)
    np.testing.assert_allclose(balanced.sum(axis=0), 125, rtol=1e-3)
    np.testing.assert_allclose(balanced.sum(axis=1), 1)


def test_sizes_that_clearly_differ_are_shrunk_by_the_james_stein_factor():
    probabilities = generate_probabilities([8, 1, 0.3])
    sizes = np.log(probabilities.sum(axis=0))
    balanced_sizes = np.log(balance_columns(probabilities, noise_variance=0.1).sum(axis=0))
    expected = np.diff(sizes) * (1 - 0.1 / sizes.var())
    np.testing.assert_allclose(np.diff(balanced_sizes), expected, atol=1e-3)


LEAVES = list("abcde")
EXCLUSIVE = LabelDistribution(Taxonomy(LEAVES, exclusive=[LEAVES]), has_text=True)


def generate_scores(shares, separation=6, item_count=2_000):
    """Return the true leaves, and noisy scores that favour the first leaf by 1.5."""
    rng = np.random.default_rng(0)
    leaves = rng.choice(5, item_count, p=shares)
    scores = separation * np.eye(5)[leaves] + 2 * rng.standard_normal((item_count, 5))
    return leaves, (scores + 1.5 * np.eye(5)[0]).astype(np.float32)


def test_bias_takes_back_the_items_that_a_leaf_absorbs():
    leaves, scores = generate_scores([0.2] * 5)
    bias = compute_balancing_bias(EXCLUSIVE, scores, 0)
    assert bias[1:].mean() - bias[0] == pytest.approx(1.5, abs=0.4)
    assert ((scores + bias).argmax(axis=1) == leaves).sum() > (
        scores.argmax(axis=1) == leaves
    ).sum()


def test_leaves_of_clearly_different_sizes_keep_their_biases():
    _, scores = generate_scores([0.8, 0.15, 0.03, 0.01, 0.01], separation=12)
    assert abs(compute_balancing_bias(EXCLUSIVE, scores, 20)).max() < 0.05


def test_bias_fades_with_the_confidence():
    _, scores = generate_scores([0.2] * 5)
    scores = scores / 10 + np.float32([0.5, 0, 0, 0, 0])
    assert abs(compute_balancing_bias(EXCLUSIVE, scores, 0)).max() < 0.1


def test_small_samples_and_overlapping_leaves_get_no_bias():
    _, scores = generate_scores([0.2] * 5)
    assert not compute_balancing_bias(EXCLUSIVE, scores[:69], 0).any()
    assert not compute_balancing_bias(LabelDistribution(Taxonomy(LEAVES), True), scores, 0).any()
