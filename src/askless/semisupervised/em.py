"""Naive Bayes with expectation maximisation (Sarawagi, slides 28 and 29)."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special
from sklearn.utils.validation import check_non_negative

from askless.models.estimators import Matrix
from askless.models.naive_bayes import BaseNaiveBayes
from askless.models.splits import assign_folds
from askless.models.word_counts import compute_pseudo_counts
from askless.semisupervised.validation import validate_training_set

_WEIGHT_GRID = (0.0, 0.1, 1.0)
_STRENGTH_GRID = (30.0, 100.0, 1000.0)
_FOLD_COUNT = 3
_MAX_VALIDATION_UNLABELLED_COUNT = 15_000
_MAX_ACCURACY_STD = 0.5
"""The upper bound on the standard deviation of a Bernoulli variable."""
_RELATIVE_TOLERANCE = 1e-6
_MIN_ITEM_LENGTH = 1e-12


@dataclass(frozen=True)
class _TrainingSet:
    labelled_counts: sparse.csr_array
    classes: np.ndarray
    unlabelled_counts: sparse.csr_array
    unit_pseudo_counts: np.ndarray
    """The pseudo-counts at strength 1."""


class NaiveBayesEM(BaseNaiveBayes):
    """Multinomial naive Bayes, fitted to labelled and unlabelled items by weighted EM.

    It assumes that each class is one mixture component. The M step sets the count of word w in
    class c to ``labelled count + weight * sum_x p(c | x) * x_w + pseudo-count``. Items are scaled
    to the median length, so that long ones don't dominate their classes.

    Parameters
    ----------
    weight : float, optional
        The weight of an unlabelled item. By default it is selected from 0, 0.1 and 1 by
        cross-validation on the labelled items. A weight of 0 is supervised naive Bayes.
    strength : float, optional
        The weight of the prior, in mean items. By default it is selected jointly with `weight`
        from 30, 100 and 1000.
    max_iter : int, default 10
    unlabelled : object, default None
        The target value that marks an unlabelled item.

    Attributes
    ----------
    classes_ : numpy.ndarray
    weight_, strength_ : float
        The values that were used.
    n_iter_ : int
    stopped_ : {"converged", "iterations"}
    """

    def __init__(
        self,
        weight: float | None = None,
        strength: float | None = None,
        max_iter: int = 10,
        unlabelled: object = None,
    ) -> None:
        self.weight = weight
        self.strength = strength
        self.max_iter = max_iter
        self.unlabelled = unlabelled

    def fit(self, X: ArrayLike | Matrix, y: ArrayLike) -> Self:
        """Fit to word counts `X`, with shape (items, words), and partly labelled targets `y`.

        Raises
        ------
        ValueError
            If `X` has negative values, or no item is labelled.
        """
        features, classes = validate_training_set(self, X, y)
        check_non_negative(features, "NaiveBayesEM")
        counts = sparse.csr_array(features, dtype=np.float64)
        lengths = np.maximum(counts.sum(axis=1), _MIN_ITEM_LENGTH)
        counts = sparse.csr_array(counts * (np.median(lengths) / lengths)[:, None])
        is_labelled = classes >= 0
        training_set = _TrainingSet(
            labelled_counts=counts[is_labelled],
            classes=classes[is_labelled],
            unlabelled_counts=counts[~is_labelled],
            unit_pseudo_counts=compute_pseudo_counts(counts, "pool", 1),
        )
        self.weight_, self.strength_ = self._select_parameters(training_set)
        self._run_em(training_set, self.weight_, self.strength_)
        return self

    def _select_parameters(self, training_set: _TrainingSet) -> tuple[float, float]:
        """Return the weight and the strength, searching the grid of each one that is None."""
        weight_grid = _WEIGHT_GRID if training_set.unlabelled_counts.shape[0] else (0.0,)
        weights = weight_grid if self.weight is None else (self.weight,)
        strengths = _STRENGTH_GRID if self.strength is None else (self.strength,)
        grid = list(product(weights, strengths))
        if len(grid) == 1:
            return grid[0]
        return max(grid, key=lambda parameters: self._cross_validate(training_set, *parameters))

    def _cross_validate(self, training_set: _TrainingSet, weight: float, strength: float) -> float:
        """Return the held-out accuracy, less one standard error if `weight` is positive."""
        counts, classes = training_set.labelled_counts, training_set.classes
        unlabelled_count = training_set.unlabelled_counts.shape[0]
        stride = 1 + unlabelled_count // _MAX_VALIDATION_UNLABELLED_COUNT
        subsample = training_set.unlabelled_counts[::stride]
        weight *= unlabelled_count / max(subsample.shape[0], 1)
        folds = assign_folds(np.argsort(classes, kind="stable"), _FOLD_COUNT)
        correct_count = 0
        for fold in range(_FOLD_COUNT):
            is_held_out = folds == fold
            fold_training_set = replace(
                training_set,
                labelled_counts=counts[~is_held_out],
                classes=classes[~is_held_out],
                unlabelled_counts=subsample,
            )
            self._run_em(fold_training_set, weight, strength)
            predictions = self.joint_log_likelihood(counts[is_held_out]).argmax(axis=1)
            correct_count += (predictions == classes[is_held_out]).sum()
        penalty = _MAX_ACCURACY_STD / np.sqrt(len(classes)) if weight > 0 else 0
        return float(correct_count / len(classes) - penalty)

    def _run_em(self, training_set: _TrainingSet, weight: float, strength: float) -> None:
        """Set the fitted counts, `n_iter_` and `stopped_`."""
        one_hot = np.eye(len(self.classes_))[training_set.classes]
        pseudo_counts = strength * training_set.unit_pseudo_counts
        word_counts = one_hot.T @ training_set.labelled_counts + pseudo_counts
        class_counts = one_hot.sum(axis=0)
        self.posterior_counts_, self.class_counts_ = word_counts, class_counts
        self.stopped_, self.n_iter_ = "converged", 1
        unlabelled_counts = training_set.unlabelled_counts
        if not weight or not unlabelled_counts.shape[0]:
            return
        previous_log_likelihood = -np.inf
        for iteration in range(1, self.max_iter + 1):
            self.n_iter_ = iteration
            log_normalizer = np.log((self.class_counts_ + 1).sum())
            log_joint = self.joint_log_likelihood(unlabelled_counts) - log_normalizer
            log_likelihood = special.logsumexp(log_joint, axis=1).sum()
            if log_likelihood - previous_log_likelihood < _RELATIVE_TOLERANCE * abs(log_likelihood):
                return
            previous_log_likelihood = log_likelihood
            responsibilities = weight * special.softmax(log_joint, axis=1)
            self.posterior_counts_ = word_counts + responsibilities.T @ unlabelled_counts
            self.class_counts_ = class_counts + responsibilities.sum(axis=0)
        self.stopped_ = "iterations"
