"""Multinomial naive Bayes with a Dirichlet prior, as a scikit-learn estimator."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.naive_bayes import MultinomialNB
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from askless.models.base import ProbabilisticClassifier
from askless.models.estimators import Matrix
from askless.models.word_counts import compute_pseudo_counts, compute_word_log_probabilities


class BaseNaiveBayes(ProbabilisticClassifier):
    """Predicts from Dirichlet posterior counts, which committees sample from and EM updates.

    Attributes
    ----------
    posterior_counts_ : numpy.ndarray
        Word counts including pseudo-counts, with shape (classes, words).
    class_counts_ : numpy.ndarray
        The number of examples of each class. The class prior adds 1 to each.
    """

    def joint_log_likelihood(self, X: Matrix) -> np.ndarray:
        """Return log p(x, class) up to an additive constant, with shape (items, classes)."""
        log_probabilities = compute_word_log_probabilities(self.posterior_counts_)
        return X @ log_probabilities.T + np.log(self.class_counts_ + 1)

    def _compute_probabilities(self, features: Matrix) -> np.ndarray:
        return special.softmax(self.joint_log_likelihood(features), axis=1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.classifier_tags.poor_score = True
        return tags


class NaiveBayes(BaseNaiveBayes):
    """`MultinomialNB` with data-dependent smoothing and an add-one class prior.

    Parameters
    ----------
    smoothing : {"pool", "laplace"}, default "pool"
        Smooth toward the word frequencies of the training items, or toward a uniform distribution.
    strength : float, optional
        The weight of the prior: see `compute_pseudo_counts`.
    """

    def __init__(self, smoothing: str = "pool", strength: float | None = None) -> None:
        self.smoothing = smoothing
        self.strength = strength

    def fit(self, X: ArrayLike | Matrix, y: ArrayLike) -> Self:
        """Fit to word counts `X`, with shape (items, words), and classes `y`.

        Raises
        ------
        ValueError
            If `X` has negative values, or `y` is not a classification target.
        """
        counts, classes = validate_data(self, X, y, accept_sparse="csr")
        fitted = MultinomialNB().fit(counts, classes)
        pseudo_counts = compute_pseudo_counts(counts, self.smoothing, self.strength)
        self.classes_, self.class_counts_ = fitted.classes_, fitted.class_count_
        self.posterior_counts_ = fitted.feature_count_ + pseudo_counts
        return self
