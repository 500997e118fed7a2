"""The linear layer on top of an encoder's vectors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from askless.features.linalg import normalize_rows
from askless.storage.stored_types import stored_type


@stored_type("tuning.linear_head", {"mean": "mean", "weights": "weights", "bias": "bias"})
@dataclass(frozen=True)
class LinearHead:
    """Scores ``normalize(normalize(vector) - mean) @ weights + bias``.

    Attributes
    ----------
    mean : numpy.ndarray of shape (dimensions,)
    weights : numpy.ndarray of shape (dimensions, outputs)
    bias : numpy.ndarray of shape (outputs,)
    """

    mean: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def from_scores(cls, vectors: np.ndarray, scores: np.ndarray, penalty: float) -> Self:
        """Return the head that reproduces `scores`, by ridge regression with an L2 `penalty`."""
        mean = normalize_rows(vectors).mean(axis=0)
        features = _centre_vectors(vectors, mean)
        centred = features - features.mean(axis=0)
        gram = centred.T @ centred + penalty * np.eye(len(mean), dtype=np.float32)
        weights = np.linalg.solve(gram, centred.T @ scores).astype(np.float32)
        return cls(mean, weights, (scores - features @ weights).mean(axis=0))

    @classmethod
    def from_centroids(cls, vectors: np.ndarray, memberships: np.ndarray, scale: float) -> Self:
        """Return the head that scores `scale` times the cosine to each output's centroid.

        `memberships`, of shape (vectors, outputs), weights the vectors in each centroid.
        """
        mean = normalize_rows(vectors).mean(axis=0)
        shares = memberships / np.maximum(memberships.sum(axis=0), np.finfo(np.float32).tiny)
        centroids = normalize_rows(shares.T @ _centre_vectors(vectors, mean)).astype(np.float32)
        return cls(mean, scale * centroids.T, np.zeros(len(centroids), np.float32))

    def compute_scores(self, vectors: np.ndarray) -> np.ndarray:
        """Return the scores, of shape (vectors, outputs)."""
        return _centre_vectors(vectors, self.mean) @ self.weights + self.bias


def _centre_vectors(vectors: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return normalize_rows(normalize_rows(vectors) - mean)
