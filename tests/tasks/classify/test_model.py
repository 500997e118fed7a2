"""The joint model's numerics against brute-force references."""

import numpy as np
import pytest
from helpers import build_taxonomy
from random_taxonomies import generate_valid_taxonomies, select_consistent_sets
from scipy import optimize, special

from askless import Taxonomy
from askless.tasks.classify.hyperparameters import Hyperparameters
from askless.tasks.classify.label_distribution import LabelDistribution
from askless.tasks.classify.map_estimate import fit_map_estimate
from askless.tasks.classify.training import find_f1_threshold


def compute_map_scores_by_enumeration(
    distribution, legal_sets, label_states, design, label_feature
):
    label_count, weight_count = (
        len(distribution.taxonomy),
        design.shape[1] * len(distribution.taxonomy),
    )
    consistent_sets = [select_consistent_sets(legal_sets, row) for row in label_states]

    def compute_scores(point):
        weights, deviation, shifts = np.split(point, [weight_count, weight_count + 1])
        shared_weight = 1 + distribution.hyperparameters.shared_weight_std * deviation
        bias = distribution.bias_mean + distribution.shift_basis @ shifts
        return design @ weights.reshape(-1, label_count) + shared_weight * label_feature + bias

    def compute_loss(point):
        loss = point @ point / 2
        linked_scores = distribution.apply_link(compute_scores(point))[0]
        for scores, sets in zip(linked_scores, consistent_sets, strict=True):
            loss += special.logsumexp(legal_sets @ scores) - special.logsumexp(sets @ scores)
        return loss

    start = np.zeros(weight_count + 1 + distribution.shift_basis.shape[1])
    return compute_scores(optimize.minimize(compute_loss, start).x)


def test_map_estimate_is_the_mode_of_the_enumerated_posterior():
    for taxonomy, legal_sets, rng in generate_valid_taxonomies(4):
        distribution, shape = LabelDistribution(taxonomy, has_text=True), (6, len(taxonomy))
        design = rng.normal(size=(6, 2)).astype(np.float32)
        label_feature = rng.normal(size=shape).astype(np.float32)
        true_states = 2 * legal_sets[rng.integers(len(legal_sets), size=6)] - 1
        label_states = (true_states * (rng.random(shape) < 0.6)).astype(np.int8)
        estimate = fit_map_estimate(
            distribution,
            label_states,
            design=design,
            offset=distribution.bias_mean,
            label_features=[label_feature],
            shared_weight_means=[1],
            tolerance=1e-7,
        )
        scores = design @ estimate.weights + estimate.shared_weights * label_feature
        scores += distribution.bias_mean + estimate.bias_shift
        expected = compute_map_scores_by_enumeration(
            distribution, legal_sets, label_states, design, label_feature
        )
        assert scores == pytest.approx(expected, abs=0.03)


def test_full_local_normalization_makes_a_parent_independent_of_its_childrens_scores():
    taxonomy = Taxonomy({"parent": None, "first": "parent", "second": "parent"})
    scores = np.array([[0.5, 0, 0], [0.5, 4, -2]], np.float32)
    probabilities = LabelDistribution(taxonomy, has_text=False).compute_probabilities(scores)
    assert probabilities[:, 0] == pytest.approx(special.expit(0.5), abs=1e-5)


def test_prior_bias_makes_exclusive_leaves_equally_probable():
    distribution = LabelDistribution(build_taxonomy(), has_text=True)
    probabilities = distribution.compute_probabilities(distribution.bias_mean[None])[0]
    leaf_probabilities = probabilities[distribution.taxonomy.leaf_mask]
    assert leaf_probabilities == pytest.approx(leaf_probabilities.mean(), rel=0.05)


def test_threshold_maximizes_expected_micro_f1():
    probabilities = np.random.default_rng(0).beta(0.3, 1.5, size=(50, 8))

    def compute_expected_f1(threshold):
        predicted = probabilities[probabilities > threshold]
        return 2 * predicted.sum() / (len(predicted) + probabilities.sum())

    expected = max(map(compute_expected_f1, probabilities.ravel()))
    threshold = find_f1_threshold(probabilities, Hyperparameters())
    assert compute_expected_f1(threshold) == pytest.approx(expected)
