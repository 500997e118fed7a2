"""Partition rows into folds and columns into views."""

import numpy as np


def assign_folds(order: np.ndarray, fold_count: int) -> np.ndarray:
    """Return each row's fold, assigning the rows round-robin in the sequence given by `order`.

    A random permutation gives shuffled folds, and ``argsort(classes)`` gives stratified ones.
    Unlike scikit-learn's splitters, this accepts fewer rows than folds.

    Examples
    --------
    >>> assign_folds(np.array([3, 0, 1, 2]), 3).tolist()
    [1, 2, 0, 0]
    """
    return np.argsort(order) % fold_count


def split_alternate_columns(column_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the even and the odd column indices. A single column is in both views.

    Examples
    --------
    >>> [view.tolist() for view in split_alternate_columns(3)]
    [[0, 2], [1]]
    """
    indices = np.arange(column_count)
    return (indices, indices) if column_count == 1 else (indices[::2], indices[1::2])
