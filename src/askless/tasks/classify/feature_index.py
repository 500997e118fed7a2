"""Approximate search for high linear scores, with an inverted file index."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from askless.features.linalg import find_top_k
from askless.tasks.classify.hyperparameters import Hyperparameters
from askless.tasks.classify.model import FeatureBatch


@dataclass(frozen=True)
class FeatureIndex:
    """The features of a prefix of `PoolSample.order`.

    Attributes
    ----------
    features : FeatureBatch
        In half precision.
    centroid_indices : numpy.ndarray of shape (rows,)
        Each row's nearest centroid.
    centroids : numpy.ndarray of shape (centroids, dimensions)
    hyperparameters : Hyperparameters
    """

    features: FeatureBatch
    centroid_indices: np.ndarray
    centroids: np.ndarray
    hyperparameters: Hyperparameters

    def __len__(self) -> int:
        return len(self.centroid_indices)

    @cached_property
    def rare_label_mask(self) -> np.ndarray:
        """Shape (labels,): whether a label has keyword matches, but too few for random sampling."""
        config = self.hyperparameters
        match_counts = (self._keyword_scores > config.full_match_score).sum(axis=0)
        return (match_counts > 0) & (match_counts < len(self) / config.rare_label_ratio)

    def search_rows(
        self, label_indices: np.ndarray, label_weights: np.ndarray, keyword_weight: float
    ) -> np.ndarray:
        """Return distinct rows that score high for, or match the keywords of, one of the labels.

        Parameters
        ----------
        label_indices : numpy.ndarray of shape (queries,)
        label_weights : numpy.ndarray of shape (queries, dimensions)
            The weight vector of each of those labels.
        keyword_weight : float
            The weight of a keyword match.
        """
        config = self.hyperparameters
        vectors, scan_size = self.features.vectors, config.retrieval_scan_size
        probed_cells = find_top_k(label_weights @ self.centroids.T, config.retrieval_cell_count)
        results = []
        for label, weights, cells in zip(label_indices, label_weights, probed_cells, strict=True):
            matches = self._keyword_scores[:, [label]]
            best_matches = find_top_k(matches.data, scan_size)
            cell_rows = [self._inverted_lists[cell][:scan_size] for cell in cells]
            rows = np.concatenate([matches.indices[best_matches], *cell_rows])
            scores = vectors[rows].astype(np.float32) @ weights
            scores[: len(best_matches)] += keyword_weight * matches.data[best_matches]
            results.append(rows[find_top_k(scores, config.retrieved_item_count)])
            results.append(matches.indices[find_top_k(matches.data, config.retrieved_match_count)])
        return np.unique(np.concatenate(results))

    @cached_property
    def _inverted_lists(self) -> list[np.ndarray]:
        """For each centroid, the rows that are nearest to it."""
        sizes = np.bincount(self.centroid_indices, minlength=len(self.centroids))
        return np.split(np.argsort(self.centroid_indices, kind="stable"), np.cumsum(sizes)[:-1])

    @cached_property
    def _keyword_scores(self) -> sparse.csc_array:
        return self.features.keyword_scores.tocsc()
