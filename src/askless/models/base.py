"""The base class of the package's scikit-learn classifiers."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from askless.models.estimators import Matrix


class ProbabilisticClassifier(ClassifierMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """Implements validation and prediction for a subclass that computes class probabilities."""

    def predict_proba(self, X: ArrayLike | Matrix) -> np.ndarray:
        """Estimate class probabilities.

        Parameters
        ----------
        X : array-like or sparse matrix
            Shape (items, features).

        Returns
        -------
        numpy.ndarray
            Shape (items, classes), in the order of `classes_`.

        Raises
        ------
        sklearn.exceptions.NotFittedError
            If `fit` has not been called.
        """
        check_is_fitted(self)
        return self._compute_probabilities(validate_data(self, X, accept_sparse="csr", reset=False))

    def predict(self, X: ArrayLike | Matrix) -> np.ndarray:
        """Return the most probable class of each row of `X`."""
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]

    @abstractmethod
    def _compute_probabilities(self, features: Matrix) -> np.ndarray:
        """Return probabilities of shape (items, classes) for validated `features`."""
