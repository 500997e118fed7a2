"""Marginal gains for greedy maximisation of a weighted facility location objective."""

import numpy as np

KERNEL_BANDWIDTH = 0.3


def compute_kernel_weights(similarities: np.ndarray) -> np.ndarray:
    """Return ``exp((s - 1) / KERNEL_BANDWIDTH)``, a Gaussian kernel, for cosine similarities s."""
    return np.exp((similarities - 1) / KERNEL_BANDWIDTH)


def compute_coverage_gains(
    neighbour_indices: np.ndarray,
    kernel_weights: np.ndarray,
    coverage: np.ndarray,
    item_weights: np.ndarray,
) -> np.ndarray:
    """Compute the increase in ``sum(item_weights * coverage)`` from selecting each candidate.

    Parameters
    ----------
    neighbour_indices : numpy.ndarray
        Each candidate's nearest items, with shape (candidates, neighbours).
    kernel_weights : numpy.ndarray
        The kernel between each candidate and those items, with the same shape.
    coverage : numpy.ndarray
        Each item's highest kernel weight to a selected item, with shape (items,).
    item_weights : numpy.ndarray
        Each item's importance, usually its uncertainty, with shape (items,).

    Returns
    -------
    numpy.ndarray
        Shape (candidates,).
    """
    increases = np.maximum(kernel_weights - coverage[neighbour_indices], 0)
    return np.einsum("ij,ij->i", increases, item_weights[neighbour_indices])
