"""A decision tree with randomised splits, for query by committee.

Source: Sarawagi, *Classifying with limited training data*, slide 15.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import special

from askless.models.estimators import Matrix

_MAX_FEATURE_COUNT = 300
_MAX_DEPTH = 100
_ROUNDING_TOLERANCE = 1e-9


class Split(NamedTuple):
    """An internal node. Rows whose `feature` is at most `threshold` go to `left`."""

    feature: int
    threshold: float
    left: Node
    right: Node


type Node = Split | int
"""A leaf is the index of its class."""


class PerturbedTree:
    """An unpruned tree whose splits are drawn from those of nearly maximal information gain.

    The threshold is uniform over the best gap between training values, instead of its midpoint.
    Only the 300 columns with the most nonzero values are used.

    Parameters
    ----------
    gain_tolerance : float, default 0.2
        A feature is eligible if its gain is within this fraction of the highest.
    random_state : int, optional
    """

    def __init__(self, gain_tolerance: float = 0.2, random_state: int | None = None) -> None:
        self.gain_tolerance = gain_tolerance
        self.random_state = random_state

    def fit(self, X: Matrix, y: np.ndarray) -> Self:
        """Fit to features `X`, with shape (items, features), and classes `y`."""
        self.classes_, class_indices = np.unique(y, return_inverse=True)
        nonzero_counts = np.asarray((X != 0).sum(axis=0)).ravel()
        self.column_indices_ = np.argsort(-nonzero_counts, kind="stable")[:_MAX_FEATURE_COUNT]
        one_hot = np.eye(len(self.classes_))[class_indices]
        rng = np.random.default_rng(self.random_state)
        self.root_ = self._build_node(self._select_columns(X), one_hot, rng, depth=0)
        return self

    def predict(self, X: Matrix) -> np.ndarray:
        """Return the class of each row of `X`."""
        features, class_indices = self._select_columns(X), np.zeros(X.shape[0], np.intp)
        stack = [(self.root_, np.arange(X.shape[0]))]
        while stack:
            node, rows = stack.pop()
            if isinstance(node, Split):
                is_left = features[rows, node.feature] <= node.threshold
                stack += [(node.left, rows[is_left]), (node.right, rows[~is_left])]
            else:
                class_indices[rows] = node
        return self.classes_[class_indices]

    def _select_columns(self, features: Matrix) -> np.ndarray:
        selected = features[:, self.column_indices_]
        return selected if isinstance(selected, np.ndarray) else selected.toarray()

    def _build_node(
        self, features: np.ndarray, one_hot: np.ndarray, rng: np.random.Generator, depth: int
    ) -> Node:
        class_counts = one_hot.sum(axis=0)
        order = np.argsort(features, axis=0)
        sorted_values = np.take_along_axis(features, order, axis=0)
        has_gap = sorted_values[1:] > sorted_values[:-1]
        if np.count_nonzero(class_counts) == 1 or not has_gap.any() or depth == _MAX_DEPTH:
            return int(class_counts.argmax())

        left_counts = np.cumsum(one_hot[order], axis=0)[:-1]
        gains = (
            _compute_total_entropy(class_counts)
            - _compute_total_entropy(left_counts)
            - _compute_total_entropy(class_counts - left_counts)
        )
        gains[~has_gap] = -1
        best_gains = gains.max(axis=0)
        min_gain = (1 - self.gain_tolerance) * best_gains.max() - _ROUNDING_TOLERANCE
        feature = int(rng.choice(np.flatnonzero(best_gains >= min_gain)))
        gap_index = gains[:, feature].argmax()
        low, high = sorted_values[gap_index : gap_index + 2, feature]
        threshold = rng.uniform(low, high)
        is_left = features[:, feature] <= min(threshold, np.nextafter(high, low))
        left = self._build_node(features[is_left], one_hot[is_left], rng, depth + 1)
        right = self._build_node(features[~is_left], one_hot[~is_left], rng, depth + 1)
        return Split(feature, threshold, left, right)


def _compute_total_entropy(counts: np.ndarray) -> np.ndarray:
    """Return the entropy in nats of the class counts on the last axis, times their sum."""
    return special.entr(counts).sum(axis=-1) - special.entr(counts.sum(axis=-1))
