"""Validate a training set in which some items are unlabelled."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d, validate_data

from askless.models.base import ProbabilisticClassifier
from askless.models.estimators import Matrix


def validate_training_set(
    estimator: ProbabilisticClassifier, X: ArrayLike | Matrix, y: ArrayLike | None
) -> tuple[Matrix, np.ndarray]:
    """Validate `X` and `y`, and set the estimator's `classes_` and `n_features_in_`.

    Parameters
    ----------
    estimator : ProbabilisticClassifier
        Its `unlabelled` parameter is the target value that marks an unlabelled item.
    X : array-like or sparse matrix
        Shape (items, features).
    y : array-like
        Shape (items,).

    Returns
    -------
    features : Matrix
    class_indices : numpy.ndarray
        Each item's index in `classes_`, or -1 if it is unlabelled.

    Raises
    ------
    ValueError
        If no item is labelled, or the input fails scikit-learn's validation.
    """
    features = validate_data(estimator, X, accept_sparse="csr", dtype=[np.float64, np.float32])
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    targets = column_or_1d(y, warn=True)
    check_consistent_length(features, targets)
    is_labelled = np.array([target != estimator.unlabelled for target in targets.tolist()])
    if not is_labelled.any():
        raise ValueError(
            f"y needs at least one labelled item, but every target is {estimator.unlabelled!r}"
        )
    if not is_labelled.all():  # infer the dtype again, since None makes it object
        targets = np.array(targets[is_labelled].tolist())
    assert_all_finite(targets, input_name="y")
    check_classification_targets(targets)
    class_indices = np.full(len(is_labelled), -1)
    estimator.classes_, class_indices[is_labelled] = np.unique(targets, return_inverse=True)
    return features, class_indices
