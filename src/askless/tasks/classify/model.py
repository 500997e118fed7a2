"""The features and the linear scores of the joint model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from askless.storage.stored_types import stored_type


@dataclass(frozen=True)
class FeatureBatch:
    """The joint model's features of some items.

    Attributes
    ----------
    vectors : numpy.ndarray of shape (items, dimensions)
        Indexing the batch converts them to float32.
    keyword_scores : scipy.sparse.csr_array of shape (items, labels)
        The output of `KeywordMatcher.compute_scores`.
    """

    vectors: np.ndarray
    keyword_scores: sparse.csr_array

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: np.ndarray | slice) -> FeatureBatch:
        vectors = self.vectors[rows].astype(np.float32, copy=False)
        return FeatureBatch(vectors, self.keyword_scores[rows])

    @classmethod
    def concatenate(cls, batches: Sequence[FeatureBatch]) -> Self:
        """Return the rows of all `batches`, in order."""
        return cls(
            np.concatenate([batch.vectors for batch in batches]),
            sparse.vstack([batch.keyword_scores for batch in batches], "csr"),
        )


@stored_type(
    "classify.linear_model",
    {"weights": "weights", "bias": "bias", "keyword_weight": "keyword_weight"},
)
@dataclass(frozen=True)
class LinearModel:
    """Label scores ``vectors @ weights + bias + keyword_weight * keyword_scores``.

    Attributes
    ----------
    weights : numpy.ndarray of shape (dimensions, labels)
    bias : numpy.ndarray of shape (labels,)
    keyword_weight : float
    """

    weights: np.ndarray
    bias: np.ndarray
    keyword_weight: float

    def compute_scores(self, features: FeatureBatch) -> np.ndarray:
        """Return the scores, of shape (items, labels)."""
        scores = features.vectors @ self.weights
        scores += self.bias
        matches = features.keyword_scores.tocoo()
        scores[matches.row, matches.col] += self.keyword_weight * matches.data
        return scores
