"""The default pair model: maximum a posteriori (MAP) logistic regression with self-training.

1. A prior model that is linear in the overall similarity is corrected by the answers.
2. Its clusters give soft pseudo-labels, from which every feature's weight is learned.
3. The result is corrected by the answers again.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import expit

from askless.models.logistic import fit_logistic_map
from askless.storage.stored_types import stored_type
from askless.tasks.dedupe.comparison_fields import ComparisonField
from askless.tasks.dedupe.hyperparameters import Hyperparameters
from askless.tasks.dedupe.margins import compute_margins
from askless.tasks.dedupe.similarity import (
    AMBIGUITY,
    OVERALL_SIMILARITY,
    SYMBOL_CONFLICT,
    WORD_COSINE,
    list_feature_weights,
)

NEUTRAL_SIMILARITY = 0.5
"""The middle of the range of similarities, and of the scores that margins are measured in."""


class PairModel(Protocol):
    """A fitted model of whether two records match. Its two steps let features be streamed."""

    def compute_log_odds(self, features: np.ndarray) -> np.ndarray:
        """Return a row for each pair, whose first column is the log odds of the pair by itself."""

    def compute_probabilities(
        self, log_odds: np.ndarray, competition_groups: np.ndarray | None
    ) -> np.ndarray:
        """Return each pair's probability; see `PairTrainingSet.competition_groups`."""


@stored_type(
    "dedupe.match_model",
    {
        "weights": "weights",
        "bias": "bias",
        "margin_weights": "margin_weights",
        "margin_score_weights": "margin_score_weights",
    },
)
@dataclass(frozen=True)
class MatchModel:
    """Log odds that are linear in the similarity features and, when linking, in the margins.

    Attributes
    ----------
    weights, bias : numpy.ndarray, float
    margin_weights : numpy.ndarray
        Of the smaller and the larger margin; see `compute_margins`.
    margin_score_weights : numpy.ndarray
        The feature weights, then the bias, of the score that margins are measured in.
    """

    weights: np.ndarray
    bias: float
    margin_weights: np.ndarray
    margin_score_weights: np.ndarray

    def compute_log_odds(self, features: np.ndarray) -> np.ndarray:
        """Return the log odds without margins, and the margin score; shape (pairs, 2)."""
        weights = np.column_stack([self.weights, self.margin_score_weights[:-1]])
        biases = np.array([self.bias, self.margin_score_weights[-1]], np.float32)
        return features @ weights.astype(np.float32) + biases

    def compute_probabilities(
        self, log_odds: np.ndarray, competition_groups: np.ndarray | None
    ) -> np.ndarray:
        """Return each pair's probability, with its margins if there are `competition_groups`."""
        totals = log_odds[:, 0]
        if competition_groups is not None:
            margins = compute_margins(log_odds[:, 1], competition_groups)
            totals = totals + margins @ self.margin_weights
        return expit(totals).astype(np.float32)


@dataclass(frozen=True)
class PairTrainingSet:
    """Pairs of records, some of them answered.

    Attributes
    ----------
    fields : sequence of ComparisonField
    pairs, similarity_features : numpy.ndarray
        With a row for each pair.
    competition_groups : numpy.ndarray or None
        When linking, an id for each end of each pair. Pairs that share an id compete to be one
        record's match in one other list.
    answered_rows, answers, answer_weights : numpy.ndarray
        The rows that are answered, 1.0 or 0.0 for each, and its share of an observation.
    """

    fields: Sequence[ComparisonField]
    pairs: np.ndarray
    similarity_features: np.ndarray
    competition_groups: np.ndarray | None
    answered_rows: np.ndarray
    answers: np.ndarray
    answer_weights: np.ndarray


def fit_match_model(
    training_set: PairTrainingSet,
    compute_linkage_scores: Callable[[MatchModel], np.ndarray],
    hyperparameters: Hyperparameters,
) -> MatchModel:
    """Fit the default model.

    Parameters
    ----------
    training_set : PairTrainingSet
    compute_linkage_scores : callable
        Clusters the training pairs with a model, and returns each pair's linkage score.
    hyperparameters : Hyperparameters
    """
    settings, trainer = hyperparameters, _Trainer(training_set, hyperparameters)
    prior = compute_prior_coefficients(training_set, settings)
    initial_model = trainer.fit_answers(
        prior,
        np.r_[trainer.similarity_weights, 0],
        settings.initial_scale_std,
        settings.initial_weight_std,
    )
    coefficients = trainer.fit_pseudo_labels(initial_model, compute_linkage_scores(initial_model))
    margin_score_weights = coefficients / (2 * settings.prior_slope)
    margin_score_weights[-1] += NEUTRAL_SIMILARITY
    return trainer.fit_answers(
        coefficients, margin_score_weights, settings.final_scale_std, settings.final_weight_std
    )


def compute_prior_coefficients(
    training_set: PairTrainingSet, hyperparameters: Hyperparameters
) -> np.ndarray:
    """Return the feature weights, and then the bias, of the model without any answer."""
    settings, is_linking = hyperparameters, training_set.competition_groups is not None
    weights = np.zeros(training_set.similarity_features.shape[1])
    weights[[WORD_COSINE, OVERALL_SIMILARITY]] = settings.prior_slope / 2
    weights[[SYMBOL_CONFLICT, AMBIGUITY]] = -settings.symbol_penalty, -settings.ambiguity_penalty
    midpoint = settings.linking_prior_midpoint if is_linking else settings.prior_midpoint
    return np.r_[weights, -settings.prior_slope * midpoint]


class _Trainer:
    """The fitting steps. A vector of coefficients holds the feature weights, then the bias."""

    def __init__(self, training_set: PairTrainingSet, hyperparameters: Hyperparameters) -> None:
        self._data = training_set
        self._settings = hyperparameters
        features = training_set.similarity_features
        self.similarity_weights = np.zeros(features.shape[1])
        self.similarity_weights[[WORD_COSINE, OVERALL_SIMILARITY]] = 1 / 2
        self._relative_stds = np.sqrt(list_feature_weights(training_set.fields))
        distances = abs(features @ self.similarity_weights - NEUTRAL_SIMILARITY)
        central_count = len(features) // hyperparameters.centring_divisor + 1
        central_rows = np.argsort(distances, kind="stable")[:central_count]
        self._centre = features[central_rows].sum(axis=0) / max(len(central_rows), 1)

    def fit_answers(
        self,
        previous: np.ndarray,
        margin_score_weights: np.ndarray,
        scale_std: float,
        weight_std: float,
    ) -> MatchModel:
        """Fit an intercept, a factor on the `previous` coefficients, their changes and margins.

        One step of expectation maximisation then discounts the answers that are likely mistakes.
        """
        settings, answers = self._settings, self._data.answers
        features = self._data.similarity_features[self._data.answered_rows]
        design = np.c_[
            np.ones(len(features)),
            features @ previous[:-1] + previous[-1],
            features - self._centre,
            self._compute_answer_margins(margin_score_weights),
        ]
        prior_mean = np.r_[0, 1, np.zeros(len(self._centre)), [settings.margin_prior_mean] * 2]
        prior_std = np.r_[
            settings.bias_prior_std,
            scale_std,
            weight_std * self._relative_stds,
            [settings.margin_prior_std] * 2,
        ]
        solution = fit_logistic_map(
            design, answers, prior_mean, prior_std, self._data.answer_weights
        )
        likelihoods = expit((design @ solution) * (2 * answers - 1))
        reliability = likelihoods / (likelihoods + settings.label_noise_odds * (1 - likelihoods))
        reliability *= self._data.answer_weights
        solution = fit_logistic_map(design, answers, prior_mean, prior_std, reliability)
        scale, changes = max(solution[1], settings.min_scale), solution[2:-2]
        bias = float(solution[0] + scale * previous[-1] - self._centre @ changes)
        weights = scale * previous[:-1] + changes
        return MatchModel(weights, bias, solution[-2:], margin_score_weights)

    def fit_pseudo_labels(self, model: MatchModel, linkage_scores: np.ndarray) -> np.ndarray:
        """Return coefficients near `model`'s, fitted to a sample of linkages and to the answers."""
        settings, data, features = self._settings, self._data, self._data.similarity_features
        stride = 1 + len(features) // settings.max_pseudo_label_count
        pseudo_rows = np.arange(0, len(features), stride)
        rows = np.r_[pseudo_rows, data.answered_rows]
        design = np.c_[features[rows] - self._centre, np.ones(len(rows))]
        targets = np.r_[np.clip(linkage_scores[pseudo_rows], 0, 1), data.answers]
        prior_mean = np.r_[model.weights, model.bias + self._centre @ model.weights]
        prior_std = np.r_[
            settings.self_training_weight_std * self._relative_stds, settings.self_training_bias_std
        ]
        sample_weights = np.r_[
            np.full(len(pseudo_rows), settings.pseudo_label_weight),
            settings.answer_weight * data.answer_weights,
        ]
        coefficients = fit_logistic_map(design, targets, prior_mean, prior_std, sample_weights)
        coefficients[-1] -= self._centre @ coefficients[:-1]
        return coefficients

    def _compute_answer_margins(self, score_weights: np.ndarray) -> np.ndarray:
        data = self._data
        if data.competition_groups is None:
            return np.zeros((len(data.answers), 2))
        weights, bias = score_weights[:-1].astype(np.float32), score_weights[-1]
        scores = data.similarity_features @ weights + bias
        return compute_margins(scores, data.competition_groups)[data.answered_rows]
