"""The sufficient statistics of the generative sequence models."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from askless.features.linalg import build_indicator_matrix
from askless.sequence.examples import Examples
from askless.sequence.lattice import Posterior, compute_posterior
from askless.sequence.tokenizer import TokenBatch

_PSEUDO_TOKEN_COUNT = 100
"""Added to the size of a sample, so that a feature has a low frequency even in a tiny one."""
_MIN_DETERMINED_MARGINAL = 0.999


class FeatureFrequencies:
    """The background distribution of features in `tokens`, a sample of the unlabelled pool."""

    def __init__(self, tokens: TokenBatch) -> None:
        self.tokens = tokens
        self._feature_hashes, self._counts = np.unique(tokens.features, return_counts=True)

    def get_counts(self, feature_hashes: np.ndarray) -> np.ndarray:
        """Return how many tokens of the sample have each feature."""
        if not len(self._feature_hashes):
            return np.zeros(len(feature_hashes))
        rows = np.searchsorted(self._feature_hashes, feature_hashes)
        rows = rows.clip(max=len(self._feature_hashes) - 1)
        return np.where(self._feature_hashes[rows] == feature_hashes, self._counts[rows], 0)

    def estimate_probabilities(self, feature_hashes: np.ndarray) -> np.ndarray:
        """Return the probability that a token has each feature, with add-one smoothing."""
        token_count = self.tokens.token_count + _PSEUDO_TOKEN_COUNT
        return ((self.get_counts(feature_hashes) + 1) / token_count).astype(np.float32)


@dataclass(frozen=True)
class Counts:
    """Expected counts of emissions, states and transitions. Instances can be added.

    Attributes
    ----------
    feature_hashes : ndarray of shape (feature_count,)
        Sorted.
    emissions : ndarray of shape (feature_count, tag_count, label_count)
    states : ndarray of shape (tag_count, label_count)
    transitions : ndarray of shape (label_count + 1, label_count + 1)
    """

    feature_hashes: np.ndarray
    emissions: np.ndarray
    states: np.ndarray
    transitions: np.ndarray

    @classmethod
    def from_posterior(cls, tokens: TokenBatch, posterior: Posterior, weight: float = 1) -> Self:
        """Return the expected counts under `posterior` (an E-step), multiplied by `weight`."""
        feature_hashes, indicators = build_feature_matrix(tokens.features)
        _, tag_count, label_count = (marginals := posterior.marginals).shape
        emissions = indicators.T @ marginals.reshape(-1, tag_count * label_count)
        return cls(
            feature_hashes,
            weight * emissions.reshape(-1, tag_count, label_count),
            weight * marginals.sum(axis=0),
            weight * posterior.transition_counts,
        )

    @classmethod
    def from_examples(cls, examples: Examples) -> Self:
        """Count the emissions of the tokens whose state an answer determines."""
        size = examples.state_mask.shape[2] + 1
        posterior = compute_posterior(
            examples.state_mask, np.zeros((size, size)), examples.tokens.token_offsets
        )
        determined = posterior.marginals * (posterior.marginals > _MIN_DETERMINED_MARGINAL)
        return cls.from_posterior(examples.tokens, posterior._replace(marginals=determined))

    def __add__(self, other: Counts) -> Counts:
        feature_hashes = np.union1d(self.feature_hashes, other.feature_hashes)
        emissions = np.zeros((len(feature_hashes), *self.states.shape), np.float32)
        for term in (self, other):
            emissions[np.searchsorted(feature_hashes, term.feature_hashes)] += term.emissions
        return Counts(
            feature_hashes,
            emissions,
            self.states + other.states,
            self.transitions + other.transitions,
        )

    def select_features(self, mask: np.ndarray) -> Self:
        """Return the counts with only the features where `mask` is true."""
        return replace(
            self, feature_hashes=self.feature_hashes[mask], emissions=self.emissions[mask]
        )

    def build_pseudo_counts(self, feature_hashes: np.ndarray, emissions: np.ndarray) -> Counts:
        """Return counts of this shape that have only `emissions`, and no states or transitions."""
        return Counts(
            feature_hashes, emissions, np.zeros_like(self.states), np.zeros_like(self.transitions)
        )


def build_feature_matrix(features: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
    """Return the sorted distinct values of `features`, and which of them each of its rows has."""
    feature_hashes, columns = np.unique(features, return_inverse=True)
    row_lengths = np.full(len(features), features.shape[1])
    return feature_hashes, build_indicator_matrix(columns.ravel(), row_lengths, len(feature_hashes))
