"""Co-training (Sarawagi, slide 27)."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.utils import Tags

from askless.models.base import ProbabilisticClassifier
from askless.models.estimators import (
    Estimator,
    Matrix,
    accepts_sparse,
    create_estimator,
    fit_estimator,
    predict_class_probabilities,
)
from askless.models.splits import split_alternate_columns
from askless.semisupervised.validation import validate_training_set

_MAX_ACCURACY_DROP = 0.05
_MIN_PROBABILITY = 1e-30


class CoTraining(ProbabilisticClassifier):
    """Two classifiers on two views of the features, each trained on the other's pseudo-labels.

    It assumes that each view is sufficient, and that the views are independent given the class.
    In each iteration, a classifier pseudo-labels its most confident items in the labelled class
    proportions. The prediction is the normalised product of both classifiers' probabilities.

    Parameters
    ----------
    estimator : str or Estimator, optional
        The base classifier or its name. By default, logistic regression.
    views : sequence of two arrays, optional
        The column indices of each view. By default, the even and the odd ones.
    max_iter : int, default 5
    share : float, default 0.5
        The fraction of the unlabelled items that have pseudo-labels after `max_iter` iterations.
    unlabelled : object, default None
        The target value that marks an unlabelled item.

    Attributes
    ----------
    classes_ : numpy.ndarray
    views_ : sequence of two arrays
    estimators_ : list of Estimator
        The fitted classifier of each view.
    n_iter_ : int
    stopped_ : {"iterations", "drift"}
        "drift" if an iteration was discarded because it lowered the accuracy on the labelled
        items by more than 0.05.
    """

    def __init__(
        self,
        estimator: str | Estimator | None = None,
        views: Sequence[Sequence[int] | np.ndarray] | None = None,
        max_iter: int = 5,
        share: float = 0.5,
        unlabelled: object = None,
    ) -> None:
        self.estimator = estimator
        self.views = views
        self.max_iter = max_iter
        self.share = share
        self.unlabelled = unlabelled

    def fit(self, X: ArrayLike | Matrix, y: ArrayLike) -> Self:
        """Fit to features `X`, with shape (items, features), and partly labelled targets `y`.

        Raises
        ------
        ValueError
            If `y` has fewer than two classes.
        """
        features, classes = validate_training_set(self, X, y)
        if len(self.classes_) < 2:
            raise ValueError("co-training needs two classes or more, and got 1 class")
        self.views_ = self.views or split_alternate_columns(features.shape[1])
        views = [features[:, columns] for columns in self.views_]
        unlabelled_count = np.count_nonzero(classes < 0)
        proportions = np.bincount(classes[classes >= 0]) / (len(classes) - unlabelled_count)

        self.estimators_ = [self._fit_view(view, classes) for view in views]
        self.stopped_, self.n_iter_ = "iterations", 1
        if not unlabelled_count:
            return self
        min_accuracy = _compute_accuracy(self.estimators_, views, classes) - _MAX_ACCURACY_DROP
        for iteration in range(1, self.max_iter + 1):
            quotas = proportions * unlabelled_count * self.share * iteration / self.max_iter
            pseudo_labels = [
                _add_pseudo_labels(model, view, classes, quotas.astype(int))
                for model, view in zip(self.estimators_, views, strict=True)
            ]
            models = [
                self._fit_view(view, other_labels)
                for view, other_labels in zip(views, reversed(pseudo_labels), strict=True)
            ]
            if _compute_accuracy(models, views, classes) < min_accuracy:
                self.stopped_ = "drift"
                break
            self.estimators_, self.n_iter_ = models, iteration
        return self

    def _compute_probabilities(self, features: Matrix) -> np.ndarray:
        views = [features[:, columns] for columns in self.views_]
        return _combine_probabilities(self.estimators_, views)

    def _fit_view(self, view: Matrix, classes: np.ndarray) -> Estimator:
        is_labelled = classes >= 0
        return fit_estimator(self._create_base_estimator(), view[is_labelled], classes[is_labelled])

    def _create_base_estimator(self) -> Estimator:
        return create_estimator("logistic" if self.estimator is None else self.estimator)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = accepts_sparse(self._create_base_estimator())
        return tags


def _add_pseudo_labels(
    model: Estimator, view: Matrix, classes: np.ndarray, quotas: np.ndarray
) -> np.ndarray:
    """Return `classes` with up to ``quotas[c]`` of the most confident predictions of class c."""
    unlabelled_indices = np.flatnonzero(classes < 0)
    probabilities = predict_class_probabilities(model, view[unlabelled_indices])
    predictions = probabilities.argmax(axis=1)
    extended_classes = classes.copy()
    for class_index, quota in enumerate(quotas):
        candidates = np.flatnonzero(predictions == class_index)
        selected = candidates[np.argsort(-probabilities[candidates, class_index])[:quota]]
        extended_classes[unlabelled_indices[selected]] = class_index
    return extended_classes


def _compute_accuracy(models: list[Estimator], views: list[Matrix], classes: np.ndarray) -> float:
    """Return the accuracy of the combined prediction on the labelled items."""
    is_labelled = classes >= 0
    probabilities = _combine_probabilities(models, [view[is_labelled] for view in views])
    return float((probabilities.argmax(axis=1) == classes[is_labelled]).mean())


def _combine_probabilities(models: list[Estimator], views: list[Matrix]) -> np.ndarray:
    log_probabilities = [
        np.log(predict_class_probabilities(model, view) + _MIN_PROBABILITY)
        for model, view in zip(models, views, strict=True)
    ]
    return special.softmax(np.sum(log_probabilities, axis=0), axis=1)
