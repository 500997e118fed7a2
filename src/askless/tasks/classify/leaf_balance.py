"""Correction of a leaf that takes the items of another, from the predicted sizes in the pool."""

import numpy as np

from askless.tasks.classify.label_distribution import LabelDistribution

_SINKHORN_ITERATION_COUNT = 30
_EPSILON = 1e-9


def compute_balancing_bias(
    distribution: LabelDistribution, scores: np.ndarray, answered_count: int
) -> np.ndarray:
    """Return the biases that move the predicted sizes of exclusive leaves toward each other.

    They fade where the sizes differ by more than the model's expected error, and where its low
    confidence makes the sizes uninformative. They are zero if leaves overlap or items are few.

    Parameters
    ----------
    distribution : LabelDistribution
    scores : numpy.ndarray of shape (items, labels)
        The scores of a random sample of the pool.
    answered_count : int

    Returns
    -------
    numpy.ndarray of shape (labels,)
    """
    bias, leaf_mask = np.zeros(scores.shape[1], np.float32), distribution.taxonomy.leaf_mask
    if not 0 < count_balancing_items(distribution) <= len(scores):
        return bias
    probabilities, softened, balanced = balance_leaves(distribution, scores, answered_count)
    shifts = np.log(balanced / softened).mean(axis=0)
    size_variance = np.log(probabilities.sum(axis=0)).var() + _EPSILON
    strength = min(_compute_noise_variance(distribution, answered_count) / size_variance, 1)
    strength *= probabilities.max(axis=1).mean() ** 2 / distribution.hyperparameters.leaf_softening
    bias[leaf_mask] = strength * (shifts - shifts.mean())
    return bias


def count_balancing_items(distribution: LabelDistribution) -> int:
    """Return the least sample that `compute_balancing_bias` needs, or 0 if leaves overlap."""
    taxonomy, config = distribution.taxonomy, distribution.hyperparameters
    return taxonomy.has_exclusive_leaves * int(taxonomy.leaf_mask.sum()) * config.min_leaf_size


def balance_leaves(
    distribution: LabelDistribution, scores: np.ndarray, answered_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the leaves' probabilities, those softened, and those after `balance_columns`.

    Each has shape (items, leaves). The rows of the last two sum to 1.
    """
    leaf_mask = distribution.taxonomy.leaf_mask
    probabilities = distribution.compute_probabilities(scores)[:, leaf_mask] + _EPSILON
    softened = probabilities**distribution.hyperparameters.leaf_softening
    softened /= softened.sum(axis=1, keepdims=True)
    noise_variance = _compute_noise_variance(distribution, answered_count)
    return probabilities, softened, balance_columns(softened, noise_variance)


def balance_columns(probabilities: np.ndarray, noise_variance: float) -> np.ndarray:
    """Rescale the columns of `probabilities`, whose rows sum to 1, toward equal sums.

    The logarithms of the sums are shrunk toward their mean by the James-Stein factor, so that
    differences which far exceed `noise_variance` remain. Sinkhorn's iteration imposes the result.
    """
    deviations = np.log(probabilities.sum(axis=0))
    deviations -= deviations.mean()
    sums = np.exp(deviations * max(1 - noise_variance / (deviations.var() + _EPSILON), 0))
    sums *= len(probabilities) / sums.sum()
    column_scales = np.ones_like(sums)
    for _ in range(_SINKHORN_ITERATION_COUNT):
        column_scales = sums / ((1 / (probabilities @ column_scales)) @ probabilities)
    scaled = probabilities * column_scales
    return np.asarray(scaled / scaled.sum(axis=1, keepdims=True))


def _compute_noise_variance(distribution: LabelDistribution, answered_count: int) -> float:
    answers_per_leaf = answered_count / int(distribution.taxonomy.leaf_mask.sum())
    return distribution.hyperparameters.leaf_size_variance / (1 + answers_per_leaf)
