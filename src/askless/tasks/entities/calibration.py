"""The conversion of a model's probabilities to calibrated confidences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from askless.core.spans import Span
from askless.models.logistic import fit_logistic_map
from askless.storage.stored_types import stored_type
from askless.tasks.entities.decoding import Decoding
from askless.tasks.entities.hyperparameters import Hyperparameters

_EPSILON = 1e-4

type HeldOutFold = tuple[Decoding, Sequence[Sequence[Span]], Sequence[Sequence[Span]]]
"""A decoding of held-out passages, and the predicted and the answered spans of each."""


@stored_type(
    "entities.calibration", {"mention_weights": "mention_weights", "text_weights": "text_weights"}
)
@dataclass(frozen=True, eq=False)
class Calibration:
    """Platt scaling: an intercept and a slope, on a mention's log-odds and on a text's log NLL."""

    mention_weights: np.ndarray
    text_weights: np.ndarray

    @classmethod
    def fit(cls, folds: Sequence[HeldOutFold], hyperparameters: Hyperparameters) -> Self:
        """Return the posterior mode. Without `folds`, that is the prior mean."""
        mention_mean = np.array(hyperparameters.mention_calibration_mean, float)
        text_mean = np.array(hyperparameters.text_calibration_mean, float)
        if not folds:
            return cls(mention_mean, text_mean)
        features = [_build_features(decoding) for decoding, _, _ in folds]
        mention_features, text_features = map(np.concatenate, zip(*features, strict=True))
        pairs = [pair for _, *parses in folds for pair in zip(*parses, strict=True)]
        is_mention_right = [span in expected for predicted, expected in pairs for span in predicted]
        is_text_right = [set(predicted) == set(expected) for predicted, expected in pairs]
        prior_std = np.array(hyperparameters.calibration_prior_std)
        return cls(
            fit_logistic_map(mention_features, np.array(is_mention_right), mention_mean, prior_std),
            fit_logistic_map(text_features, np.array(is_text_right), text_mean, prior_std),
        )

    def compute_confidences(self, decoding: Decoding) -> tuple[np.ndarray, np.ndarray]:
        """Return the probability that each mention is right, and that each whole text is."""
        mention_features, text_features = _build_features(decoding)
        return expit(mention_features @ self.mention_weights), expit(
            text_features @ self.text_weights
        )


def _build_features(decoding: Decoding) -> list[np.ndarray]:
    columns = [
        logit(decoding.span_probabilities.clip(_EPSILON, 1 - _EPSILON)),
        np.log(np.maximum(decoding.text_nlls, _EPSILON)),
    ]
    return [np.column_stack([np.ones(len(column)), column]) for column in columns]
