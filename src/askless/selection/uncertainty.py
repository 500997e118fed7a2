"""Uncertainty sampling (Sarawagi, slide 7). Probabilities have shape (items, classes)."""

import numpy as np
from scipy import special

from askless.models.estimators import Estimator, Matrix

_MIN_STD = 1e-9
_MIN_SCORE = 1e-12


def compute_least_confidence(probabilities: np.ndarray) -> np.ndarray:
    """Return ``1 - p1`` for each item, where p1 is the highest probability."""
    return 1 - probabilities.max(axis=1)


def compute_margin_uncertainty(probabilities: np.ndarray) -> np.ndarray:
    """Return ``1 - (p1 - p2)`` for each item, where p1 and p2 are the two highest probabilities."""
    second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
    return 1 - (first - second)


def compute_entropy(probabilities: np.ndarray) -> np.ndarray:
    """Return ``-sum(p * log(p))`` for each item, in nats."""
    return special.entr(probabilities).sum(axis=1)


def compute_boundary_proximity(decisions: np.ndarray) -> np.ndarray:
    """Return ``1 / (1 + d)`` for each item, where d is its distance from the decision boundary.

    Parameters
    ----------
    decisions : numpy.ndarray
        The result of `decision_function`. For shape (items,), d is the absolute value. For shape
        (items, classes), d is the difference between the two highest values.
    """
    distances = abs(decisions) if decisions.ndim == 1 else 1 - compute_margin_uncertainty(decisions)
    return 1 / (1 + distances)


def compute_tree_uncertainty(estimator: Estimator, features: Matrix) -> np.ndarray:
    """Score items by the mean of three measures of their leaf, each in [0, 1].

    The measures are the leaf's Laplace-smoothed error rate, its relative depth, and ``exp(-d)``,
    where d is the distance to the nearest threshold on the decision path, in standard deviations
    of that feature.

    Parameters
    ----------
    estimator : sklearn.tree.DecisionTreeClassifier
        A fitted tree.
    features : Matrix
        Shape (items, features).

    Returns
    -------
    numpy.ndarray
        Shape (items,).
    """
    tree, leaves = estimator.tree_, estimator.apply(features)
    leaf_sizes, class_count = tree.n_node_samples[leaves], tree.value.shape[2]
    majority_counts = tree.value[leaves, 0].max(axis=1) * leaf_sizes
    error_rates = 1 - (majority_counts + 1) / (leaf_sizes + class_count)
    relative_errors = error_rates * class_count / max(class_count - 1, 1)

    paths = estimator.decision_path(features).tocoo()
    relative_depths = (np.bincount(paths.row) - 1) / max(tree.max_depth, 1)

    is_split = tree.feature[paths.col] >= 0
    rows, splits = paths.row[is_split], paths.col[is_split]
    split_features, columns = np.unique(tree.feature[splits], return_inverse=True)
    selected = features[:, split_features]
    values = selected if isinstance(selected, np.ndarray) else selected.toarray()
    stds = values.std(axis=0) + _MIN_STD
    distances = abs(values[rows, columns] - tree.threshold[splits]) / stds[columns]
    proximities = np.zeros(len(leaves))
    np.maximum.at(proximities, rows, np.exp(-distances))
    return (relative_errors + relative_depths + proximities) / 3


def randomize_scores(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return keys whose argmax is a draw in proportion to `scores` (Sarawagi, slide 18).

    Dividing by exponential variates is the Gumbel-max trick without the logarithm.
    """
    return (scores + _MIN_SCORE) / rng.exponential(size=scores.shape)
