"""Create, fit and query scikit-learn classifiers.

scikit-learn is imported on first use, because the default models don't need it.
"""

import warnings
from importlib import import_module
from typing import Any, Protocol, Self

import numpy as np
from scipy import sparse, special

from askless.core.errors import InputError, lookup_option
from askless.core.parallel import limit_blas_threads

type Matrix = np.ndarray | sparse.csr_array
"""Dense or CSR features, with shape (items, features)."""


class Estimator(Protocol):
    """A scikit-learn classifier, fitted or not."""

    def fit(self, X: Matrix, y: np.ndarray, /) -> Self:
        """Fit to features `X` and classes `y`."""

    def predict(self, X: Matrix, /) -> np.ndarray:
        """Return the class of each row of `X`."""

    def __getattr__(self, name: str, /) -> Any:
        """Return a member that depends on the estimator's class, such as `coef_`."""


ESTIMATORS: dict[str, tuple[str, str, dict[str, object]]] = {
    "naive-bayes": ("askless.models.naive_bayes", "NaiveBayes", {}),
    "gaussian-naive-bayes": ("sklearn.naive_bayes", "GaussianNB", {"var_smoothing": 0.05}),
    "logistic": ("sklearn.linear_model", "LogisticRegression", {"alpha": 0.05, "max_iter": 300}),
    "svm": ("sklearn.svm", "LinearSVC", {"C": 5, "random_state": 0}),
    "tree": ("sklearn.tree", "DecisionTreeClassifier", {"criterion": "entropy", "random_state": 0}),
}
"""The module, class name and parameters of each named model."""

_DECISION_SCALE = 2
"""The inverse temperature of the softmax that converts decision values to probabilities."""


def create_estimator(model: str | Estimator) -> Estimator:
    """Return a new estimator for a name in `ESTIMATORS`, or `model` itself if it is an estimator.

    Raises
    ------
    InputError
        If `model` is neither.
    """
    if not isinstance(model, str) and hasattr(model, "fit") and hasattr(model, "predict"):
        return model
    module_name, class_name, parameters = lookup_option("model", model, ESTIMATORS)
    return getattr(import_module(module_name), class_name)(**parameters)


def fit_estimator(estimator: Estimator, features: Matrix, classes: np.ndarray) -> Estimator:
    """Fit a clone of `estimator`, suppressing the warnings that small training sets cause.

    Parameters
    ----------
    estimator : Estimator
    features : Matrix
        Shape (items, features).
    classes : numpy.ndarray
        Shape (items,).

    Returns
    -------
    Estimator

    Raises
    ------
    InputError
        If the estimator rejects the data or its own parameters.
    """
    from sklearn.base import clone
    from sklearn.exceptions import ConvergenceWarning

    # On small problems, contention between NumPy's and SciPy's BLAS threads exceeds their gain.
    with warnings.catch_warnings(), limit_blas_threads():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        try:
            return clone(estimator).fit(downcast_indices(features), classes)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{type(estimator).__name__} can't learn from this: {error}"
            ) from error


def predict_class_probabilities(estimator: Estimator, features: Matrix) -> np.ndarray:
    """Return probabilities of shape (items, classes) from any fitted classifier.

    Without `predict_proba`, they are an uncalibrated softmax of `decision_function`, or else
    the one-hot encoding of `predict`.
    """
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(downcast_indices(features)))
    if not hasattr(estimator, "decision_function"):
        return np.asarray(estimator.predict(features)[:, None] == estimator.classes_, float)
    decisions = estimator.decision_function(features)
    if decisions.ndim == 1:
        decisions = np.c_[-decisions, decisions]
    return special.softmax(_DECISION_SCALE * decisions, axis=1)


def accepts_sparse(estimator: Estimator) -> bool:
    """Return whether the estimator's tags declare support for sparse input."""
    from sklearn.utils import get_tags

    return bool(get_tags(estimator).input_tags.sparse)


def downcast_indices(features: Matrix) -> Matrix:
    """Give a sparse matrix the 32-bit indices that scikit-learn's compiled code requires."""
    if not sparse.issparse(features):
        return features
    matrix = sparse.csr_array(features)
    matrix.indices, matrix.indptr = sparse.safely_cast_index_arrays(matrix, np.int32)
    return matrix
