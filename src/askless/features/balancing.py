"""Standardisation of embeddings whose dimensions differ in scale, such as concatenated ones."""

import numpy as np

from askless.features.hyperparameters import Hyperparameters

_SAMPLE_ROW_COUNT = 2_000
_SAMPLE_COLUMN_COUNT = 256


def compute_balancing_divisors(matrix: np.ndarray, hyperparameters: Hyperparameters) -> np.ndarray:
    """Return each column's standard deviation if the columns need standardising, or else ones.

    In an embedding, the scale of a column says nothing about its importance, and the largest
    would drown out the others. Scales do matter in counts and pixels, which are never negative,
    and in principal components, which are uncorrelated. Those are left as they are.
    """
    stds = matrix.std(axis=0)
    low_std, high_std = np.quantile(stds, [0.1, 0.9])
    is_unbalanced = 0 < hyperparameters.max_balanced_std_ratio * low_std < high_std
    if is_unbalanced and matrix.min() < 0:
        sample = matrix[:_SAMPLE_ROW_COUNT, stds >= low_std]
        sample = sample[:, :: -(-sample.shape[1] // _SAMPLE_COLUMN_COUNT)]
        if _compute_correlation_ratio(sample) > hyperparameters.min_correlation_ratio:
            return np.maximum(stds, low_std).astype(stds.dtype)
    return np.ones_like(stds)


def _compute_correlation_ratio(matrix: np.ndarray) -> float:
    """Return the mean squared correlation between columns, relative to that of independent ones."""
    row_count, column_count = matrix.shape
    centred = matrix - matrix.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), np.finfo(np.float32).tiny)
    squares = np.square(centred.T @ centred)
    pair_count = max(column_count * (column_count - 1), 1)
    return float((squares.sum() - squares.trace()) / pair_count * row_count)
