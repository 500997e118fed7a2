"""Row normalisation, top-k search, sparse matrix construction, PCA, truncated SVD and k-means.

``python -m benchmarks numerics`` compares the SVD and k-means with scikit-learn's.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from askless.core.parallel import map_threads, split_range

_MIN_NORM = 1e-6
_MIN_EIGENVALUE = 1e-9
_MIN_RELATIVE_EIGENVALUE = 1e-6
_SEARCH_BATCH_SIZE = 1024
_PRODUCT_BATCH_SIZE = 4096
_SVD_OVERSAMPLE_COUNT = 32
_SVD_POWER_ITERATION_COUNT = 3
_KMEANS_ITERATION_COUNT = 5

MIN_CLUSTER_SIZE = 3
"""Model files store centroids, and the centroid of a smaller cluster would disclose its rows."""


def normalize_rows[M: np.ndarray | sparse.csr_array](rows: M) -> M:
    """Return dense or CSR `rows` scaled to unit L2 norm. A zero row stays zero."""
    if isinstance(rows, np.ndarray):
        return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), _MIN_NORM)
    normalized = rows.copy()
    norms = np.sqrt((rows * rows).sum(axis=1))
    normalized.data /= np.repeat(np.maximum(norms, _MIN_NORM), np.diff(rows.indptr))
    return normalized


def find_top_k(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the indices of the `count` highest scores along the last axis, unsorted."""
    count = min(count, scores.shape[-1])
    if count == 0:
        return np.zeros((*scores.shape[:-1], 0), np.intp)
    return np.argpartition(scores, -count, axis=-1)[..., -count:]


def find_nearest(
    queries: np.ndarray, candidates: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Run an exact maximum inner product search.

    Parameters
    ----------
    queries, candidates : numpy.ndarray
        Shapes (queries, dimensions) and (candidates, dimensions).
    count : int
        The number of results for each query.

    Returns
    -------
    indices, products : numpy.ndarray
        The best candidates and their inner products, unsorted. Both have shape
        (queries, min(count, candidates)).
    """
    indices, products = [], []
    for batch in split_range(len(queries), _SEARCH_BATCH_SIZE):
        scores = queries[batch] @ candidates.T
        indices.append(scores.argmax(axis=1)[:, None] if count == 1 else find_top_k(scores, count))
        products.append(np.take_along_axis(scores, indices[-1], axis=1))
    return np.concatenate(indices), np.concatenate(products)


def build_sparse_rows(
    column_indices: np.ndarray, values: np.ndarray, column_count: int
) -> sparse.csr_array:
    """Build a CSR matrix from `column_indices` and `values`, both of shape (rows, entries)."""
    row_count, entry_count = column_indices.shape
    offsets = np.arange(row_count + 1) * entry_count
    return sparse.csr_array(
        (values.ravel(), column_indices.ravel(), offsets), shape=(row_count, column_count)
    )


def build_indicator_matrix(
    column_indices: ArrayLike, row_lengths: ArrayLike, column_count: int
) -> sparse.csr_array:
    """Build a float32 CSR matrix with a 1 at each listed column of each row.

    Parameters
    ----------
    column_indices : array-like
        The column indices of all rows, in row order. Repeated entries of a row add up.
    row_lengths : array-like
        The number of entries in each row. A boolean mask gives one entry or none.
    column_count : int

    Returns
    -------
    scipy.sparse.csr_array
        Shape (len(row_lengths), column_count).

    Examples
    --------
    >>> build_indicator_matrix([2, 0, 1], [1, 0, 2], 3).toarray().tolist()
    [[0.0, 0.0, 1.0], [0.0, 0.0, 0.0], [1.0, 1.0, 0.0]]
    """
    offsets = np.concatenate([[0], np.cumsum(row_lengths, dtype=np.int64)])
    index_dtype = sparse.get_index_dtype(maxval=max(offsets[-1], column_count))
    indices = np.array(column_indices, index_dtype).ravel()
    return sparse.csr_array(
        (np.ones(len(indices), np.float32), indices, offsets.astype(index_dtype)),
        shape=(len(offsets) - 1, column_count),
    )


def compute_principal_axes(rows: np.ndarray, max_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Compute the leading eigenvectors of ``rows.T @ rows``, which is PCA if `rows` is centred.

    Parameters
    ----------
    rows : numpy.ndarray
        Shape (rows, dimensions).
    max_count : int
        The limit on axes. Those with negligible eigenvalues are dropped, but one always remains.

    Returns
    -------
    axes : numpy.ndarray
        Orthonormal columns, with shape (dimensions, axes).
    eigenvalues : numpy.ndarray
        The sum of squares along each axis, in descending order.
    """
    if 1 < len(rows) < rows.shape[1]:  # the smaller Gram matrix has the same nonzero eigenvalues
        left_vectors, eigenvalues = compute_principal_axes(rows.T, max_count)
        return rows.T @ (left_vectors / np.sqrt(eigenvalues)), eigenvalues
    eigenvalues, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    rank = int((eigenvalues > _MIN_RELATIVE_EIGENVALUE * eigenvalues.max()).sum())
    leading = np.argsort(-eigenvalues)[: max(1, min(max_count, rank))]
    eigenvalues = np.maximum(eigenvalues[leading], _MIN_EIGENVALUE)
    return axes[:, leading].astype(np.float32), eigenvalues.astype(np.float32)


def compute_truncated_svd(
    matrix: sparse.csr_array, max_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Compute the leading right singular vectors by randomised subspace iteration.

    The method is from Halko, Martinsson and Tropp, *Finding Structure with Randomness* (2011).
    Bases are orthonormalised through their Gram matrix, which is faster than QR.

    Parameters
    ----------
    matrix : scipy.sparse.csr_array
        float32, with shape (rows, columns).
    max_count : int
        The limit on singular vectors.
    rng : numpy.random.Generator

    Returns
    -------
    numpy.ndarray
        Orthonormal columns, with shape (columns, components).
    """
    transposed = matrix.T.tocsr()
    basis = rng.standard_normal((matrix.shape[0], max_count + _SVD_OVERSAMPLE_COUNT), np.float32)
    for _ in range(_SVD_POWER_ITERATION_COUNT):
        basis = _multiply_threaded(matrix, _multiply_threaded(transposed, basis))
        basis = _compute_orthonormal_basis(basis, basis.shape[1])
    return _compute_orthonormal_basis(_multiply_threaded(transposed, basis), max_count)


def fit_spherical_kmeans(
    rows: np.ndarray, cluster_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Run a few Lloyd iterations under cosine similarity, starting from randomly chosen rows.

    Parameters
    ----------
    rows : numpy.ndarray
        Shape (rows, dimensions).
    cluster_count : int
        At most the number of rows.
    rng : numpy.random.Generator

    Returns
    -------
    numpy.ndarray
        The unnormalised means of the clusters that have at least `MIN_CLUSTER_SIZE` rows, with
        shape (clusters, dimensions).
    """
    means = rows[rng.choice(len(rows), cluster_count, replace=False)]
    for _ in range(_KMEANS_ITERATION_COUNT):
        assignments, _ = find_nearest(rows, normalize_rows(means), 1)
        membership = build_indicator_matrix(assignments, np.ones(len(rows), int), len(means)).T
        sizes = membership.sum(axis=1)
        means = (membership @ rows)[sizes > 0] / sizes[sizes > 0, None]
    return np.asarray(means[sizes[sizes > 0] >= MIN_CLUSTER_SIZE], np.float32)


def _compute_orthonormal_basis(matrix: np.ndarray, max_count: int) -> np.ndarray:
    """Return the leading left singular vectors of `matrix`."""
    axes, eigenvalues = compute_principal_axes(matrix, max_count)
    return matrix @ (axes / np.sqrt(eigenvalues))


def _multiply_threaded(left: sparse.csr_array, right: np.ndarray) -> np.ndarray:
    batches = split_range(left.shape[0], _PRODUCT_BATCH_SIZE)
    return np.concatenate(list(map_threads(lambda batch: left[batch] @ right, batches)))
