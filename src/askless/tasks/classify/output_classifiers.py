"""Fitted classifiers with an independent distribution for each output of `OutputGroups`."""

from dataclasses import dataclass

import numpy as np

from askless.models.estimators import Estimator, Matrix, predict_class_probabilities
from askless.storage.stored_types import stored_type
from askless.tasks.classify.output_groups import OutputGroups

type OutputClassifier = Estimator | np.ndarray
"""A fitted estimator or, until two outcomes have examples, the example count of each outcome."""

_MIN_LOG_ODDS = -200


@stored_type(
    "classify.naive_bayes_model",
    {"term_log_probabilities": "term_log_probabilities", "log_priors": "log_priors"},
)
@dataclass(frozen=True)
class NaiveBayesModel:
    """Multinomial naive Bayes for all outputs.

    Attributes
    ----------
    term_log_probabilities : numpy.ndarray of shape (outcomes, terms)
    log_priors : numpy.ndarray of shape (outcomes,)
        Not normalised.
    """

    term_log_probabilities: np.ndarray
    log_priors: np.ndarray

    def predict_outcomes(self, matrix: Matrix, groups: OutputGroups) -> np.ndarray:
        """Return probabilities of shape (items, outcomes) for a matrix of term counts."""
        scores = matrix @ self.term_log_probabilities.T + self.log_priors
        return compute_grouped_softmax(scores, groups)


@stored_type("classify.per_output_estimators", {"estimators": "estimators"})
@dataclass(frozen=True)
class PerOutputEstimators:
    """One scikit-learn classifier for each output.

    Attributes
    ----------
    estimators : list of OutputClassifier
    """

    estimators: list[OutputClassifier]

    def predict_outcomes(self, matrix: Matrix, groups: OutputGroups) -> np.ndarray:
        """Return probabilities of shape (items, outcomes)."""
        pairs = zip(self.estimators, np.diff(groups.offsets), strict=True)
        return np.hstack([predict_output(classifier, matrix, size) for classifier, size in pairs])


def predict_output(classifier: OutputClassifier, matrix: Matrix, outcome_count: int) -> np.ndarray:
    """Return one output's probabilities, of shape (items, outcome_count)."""
    if isinstance(classifier, np.ndarray):
        smoothed_counts = classifier + 1
        return np.tile(smoothed_counts / smoothed_counts.sum(), (matrix.shape[0], 1))
    probabilities = np.zeros((matrix.shape[0], outcome_count))
    probabilities[:, classifier.classes_] = predict_class_probabilities(classifier, matrix)
    return probabilities


def compute_grouped_softmax(scores: np.ndarray, groups: OutputGroups) -> np.ndarray:
    """Apply the softmax to each output's columns of `scores`, of shape (items, outcomes)."""
    maxima = np.maximum.reduceat(scores, groups.offsets[:-1], axis=1)
    odds = np.exp(np.maximum(scores - maxima[:, groups.output_indices], _MIN_LOG_ODDS))
    return odds / groups.sum_by_output(odds)[:, groups.output_indices]
