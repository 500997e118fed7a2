"""A scikit-learn classifier of similarity features, as an alternative to the default model."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from askless.models.estimators import (
    Estimator,
    create_estimator,
    fit_estimator,
    predict_class_probabilities,
)
from askless.tasks.dedupe.model import PairTrainingSet
from askless.tasks.dedupe.similarity import OVERALL_SIMILARITY

MIN_PROBABILITY = 1e-6


@dataclass(frozen=True)
class PairClassifier:
    """A fitted estimator as a `PairModel`. A model file can't hold one."""

    estimator: Estimator

    def compute_log_odds(self, features: np.ndarray) -> np.ndarray:
        """Return the log odds of a match, with shape (pairs, 1)."""
        if not len(features):
            return np.zeros((0, 1), np.float32)
        probabilities = predict_class_probabilities(self.estimator, features)[:, 1:]
        return logit(np.clip(probabilities, MIN_PROBABILITY, 1 - MIN_PROBABILITY))

    def compute_probabilities(
        self, log_odds: np.ndarray, competition_groups: np.ndarray | None
    ) -> np.ndarray:
        """Return each pair's probability. Competing pairs have no influence on it."""
        return expit(log_odds[:, 0]).astype(np.float32)


def create_pair_estimator(model: str | Estimator) -> Estimator:
    """Return the named estimator. Naive Bayes is Gaussian, since similarities are not counts."""
    return create_estimator("gaussian-naive-bayes" if model == "naive-bayes" else model)


def build_examples(training_set: PairTrainingSet) -> tuple[np.ndarray, np.ndarray]:
    """Return the features and classes of the answered pairs.

    A class without an answer is represented by the least, or the most, similar pair.
    """
    similarities = training_set.similarity_features[:, OVERALL_SIMILARITY]
    extreme_rows = int(similarities.argmin()), int(similarities.argmax())
    missing_classes = [value for value in (0, 1) if value not in training_set.answers]
    rows = [*training_set.answered_rows, *(extreme_rows[value] for value in missing_classes)]
    classes = np.array([*training_set.answers, *missing_classes], np.intp)
    return training_set.similarity_features[np.array(rows, np.intp)], classes


def fit_pair_classifier(training_set: PairTrainingSet, model: str | Estimator) -> PairClassifier:
    """Fit a copy of an estimator, or the one with this name, to the answered pairs."""
    estimator = create_pair_estimator(model)
    return PairClassifier(fit_estimator(estimator, *build_examples(training_set)))
