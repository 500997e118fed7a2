"""Exact and approximate nearest-neighbour search over the rows of a matrix."""

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from askless.features.linalg import (
    compute_truncated_svd,
    find_nearest,
    find_top_k,
    fit_spherical_kmeans,
    normalize_rows,
)

MAX_EXACT_ROW_COUNT = 20_000
_TRAINING_SAMPLE_SIZE = 20_000
_MAX_UNREDUCED_COLUMN_COUNT = 256
_LSA_COMPONENT_COUNT = 128
_PROBE_COUNT = 8
_EPSILON = 1e-9


class NeighbourIndex:
    """Euclidean nearest neighbours. Wide sparse rows are first reduced to unit LSA vectors.

    The search is exact up to `MAX_EXACT_ROW_COUNT` rows, and uses an `InvertedFileIndex` above.

    Parameters
    ----------
    matrix : numpy.ndarray or scipy.sparse.csr_array
        Shape (rows, features).
    """

    def __init__(self, matrix: np.ndarray | sparse.csr_array) -> None:
        rng = np.random.default_rng(0)
        self._row_count, column_count = matrix.shape
        sample = matrix[np.sort(rng.permutation(self._row_count)[:_TRAINING_SAMPLE_SIZE])]
        self._components = None
        if sparse.issparse(sample) and column_count > _MAX_UNREDUCED_COLUMN_COUNT:
            unit_rows = normalize_rows(sparse.csr_array(sample, dtype=np.float32))
            if unit_rows.nnz:
                self._components = compute_truncated_svd(unit_rows, _LSA_COMPONENT_COUNT, rng)
        reduced_sample = self._reduce_rows(sample)
        self._mean = reduced_sample.mean(axis=0)
        self._scale = np.sqrt(reduced_sample.var(axis=0).sum()) + _EPSILON
        vectors = self.embed_rows(matrix)
        self._index: InvertedFileIndex | NearestNeighbors
        if self._row_count > MAX_EXACT_ROW_COUNT:
            self._index = InvertedFileIndex(vectors, self.embed_rows(sample), rng)
        else:
            self._index = NearestNeighbors().fit(vectors)

    def embed_rows(self, matrix: np.ndarray | sparse.csr_array) -> np.ndarray:
        """Return dense float32 rows, centred and scaled to a total variance of 1."""
        return np.asarray((self._reduce_rows(matrix) - self._mean) / self._scale, np.float32)

    def find_neighbours(self, matrix: np.ndarray | sparse.csr_array, count: int) -> np.ndarray:
        """Return unsorted row indices of shape (queries, min(count, rows))."""
        queries, count = self.embed_rows(matrix), min(count, self._row_count)
        if isinstance(self._index, InvertedFileIndex):
            return self._index.find_neighbours(queries, count)
        return self._index.kneighbors(queries, count, return_distance=False)

    def _reduce_rows(self, matrix: np.ndarray | sparse.csr_array) -> np.ndarray:
        if self._components is not None:
            return normalize_rows(matrix @ self._components)
        return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


class InvertedFileIndex:
    """An approximate (IVF) index: a query searches the 8 nearest of sqrt(rows) k-means cells.

    ``python -m benchmarks numerics`` measures its time and recall against an exact search.

    Parameters
    ----------
    vectors : numpy.ndarray
        The rows to search, with shape (rows, dimensions).
    training_vectors : numpy.ndarray
        The sample to which the centroids are fitted.
    rng : numpy.random.Generator
    """

    def __init__(
        self, vectors: np.ndarray, training_vectors: np.ndarray, rng: np.random.Generator
    ) -> None:
        self._vectors = vectors
        self._centroids = fit_spherical_kmeans(training_vectors, int(np.sqrt(len(vectors))), rng)
        self._cell_indices = _search_euclidean(vectors, self._centroids, 1)[0][:, 0]

    def find_neighbours(self, queries: np.ndarray, count: int) -> np.ndarray:
        """Return unsorted row indices of shape (queries, count)."""
        probed_cells, _ = _search_euclidean(queries, self._centroids, _PROBE_COUNT)
        candidates = np.zeros((*probed_cells.shape, count), np.int32)
        scores = np.full(candidates.shape, -np.inf, np.float32)
        for cell in np.intersect1d(probed_cells, self._cell_indices):
            query_indices, probe_indices = np.nonzero(probed_cells == cell)
            members = np.flatnonzero(self._cell_indices == cell)
            nearest, cell_scores = _search_euclidean(
                queries[query_indices], self._vectors[members], count
            )
            candidates[query_indices, probe_indices, : nearest.shape[1]] = members[nearest]
            scores[query_indices, probe_indices, : nearest.shape[1]] = cell_scores
        best = find_top_k(scores.reshape(len(queries), -1), count)
        return np.take_along_axis(candidates.reshape(len(queries), -1), best, axis=1)


def _search_euclidean(
    queries: np.ndarray, rows: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nearest rows and their scores: minimising |q - r| maximises q.r - |r|^2 / 2."""
    ones = np.ones(len(queries), np.float32)
    return find_nearest(np.c_[queries, ones], np.c_[rows, -(rows**2).sum(axis=1) / 2], count)
