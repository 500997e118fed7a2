"""The linear-chain model that the HMM, the generative model and the CRF all compile to."""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np

from askless.sequence.lattice import Posterior, compute_posterior
from askless.sequence.tokenizer import TokenBatch
from askless.storage.stored_types import stored_type

_MIN_SLOTS_PER_FEATURE = 3
_SLOT_SHIFT = 8
"""Skips the lowest bits of a feature hash, which hold its template."""


@stored_type(
    "sequence.tagger",
    {
        "feature_hashes": "feature_hashes",
        "weights": "weights",
        "bias": "bias",
        "transitions": "transitions",
    },
)
@dataclass(frozen=True)
class Tagger:
    """A model whose emission scores are linear in the features of a token.

    Attributes
    ----------
    feature_hashes : ndarray of shape (feature_count,)
        Sorted.
    weights : ndarray of shape (feature_count, tag_count, label_count)
    bias : ndarray of shape (tag_count, label_count)
    transitions : ndarray of shape (label_count + 1, label_count + 1)
        See `askless.sequence.lattice`.
    """

    feature_hashes: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    transitions: np.ndarray

    def compute_emissions(self, tokens: TokenBatch) -> np.ndarray:
        """Return scores of shape (token_count, tag_count, label_count). Unknown features add 0."""
        weights = self.weights.reshape(len(self.weights), self.bias.size)
        emissions = _sum_weights(tokens.features, *self._hash_table, weights, self.bias.ravel())
        return emissions.reshape(-1, *self.bias.shape)

    def compute_posterior(
        self, tokens: TokenBatch, state_mask: np.ndarray | None = None
    ) -> Posterior:
        """Return the distribution over the paths that `state_mask` allows; see `Examples`."""
        emissions = self.compute_emissions(tokens)
        if state_mask is not None:
            emissions += state_mask
        return compute_posterior(emissions, self.transitions, tokens.token_offsets)

    @cached_property
    def _hash_table(self) -> tuple[np.ndarray, np.ndarray]:
        slot_count = 1 << (_MIN_SLOTS_PER_FEATURE * len(self.feature_hashes)).bit_length()
        return _build_hash_table(self.feature_hashes, slot_count)


@numba.njit(cache=True, nogil=True)
def _build_hash_table(feature_hashes: np.ndarray, slot_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the keys and the rows of a table with linear probing. An empty slot has row -1."""
    keys, rows = np.zeros(slot_count, np.int64), np.full(slot_count, -1, np.int32)
    slot_mask = slot_count - 1
    for row in range(len(feature_hashes)):
        slot = (feature_hashes[row] >> _SLOT_SHIFT) & slot_mask
        while rows[slot] >= 0:
            slot = (slot + 1) & slot_mask
        keys[slot], rows[slot] = feature_hashes[row], row
    return keys, rows


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sum_weights(
    features: np.ndarray, keys: np.ndarray, rows: np.ndarray, weights: np.ndarray, bias: np.ndarray
) -> np.ndarray:
    emissions = np.empty((len(features), len(bias)), np.float32)
    slot_mask = len(keys) - 1
    for token in range(len(features)):
        token_emissions = emissions[token]
        for state in range(len(bias)):
            token_emissions[state] = bias[state]
        for feature in features[token]:
            slot = (feature >> _SLOT_SHIFT) & slot_mask
            while rows[slot] >= 0 and keys[slot] != feature:
                slot = (slot + 1) & slot_mask
            if rows[slot] >= 0:
                feature_weights = weights[rows[slot]]
                for state in range(len(bias)):
                    token_emissions[state] += feature_weights[state]
    return emissions
