"""The linear algebra routines agree with NumPy and scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from askless.features import linalg


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def sparse_matrix(rng):
    matrix = sparse.random_array((400, 300), density=0.05, dtype=np.float32, rng=rng)
    return sparse.csr_array(matrix / np.arange(1, 301, dtype=np.float32) ** 0.5)


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array], ids=["dense", "sparse"])
def test_rows_are_normalized_and_zero_rows_kept(convert):
    normalized = linalg.normalize_rows(convert([[3.0, 4], [0, 0]]))
    np.testing.assert_allclose(sparse.csr_array(normalized).toarray(), [[0.6, 0.8], [0, 0]])


@pytest.mark.parametrize("count", [1, 4, 50], ids=["one", "several", "more-than-candidates"])
def test_nearest_equals_full_sort(rng, count):
    queries, candidates = rng.normal(size=(1_100, 5)), rng.normal(size=(20, 5))
    indices, _ = linalg.find_nearest(queries, candidates, count)
    expected = np.argsort(-queries @ candidates.T)[:, :count]
    np.testing.assert_array_equal(np.sort(indices), np.sort(expected))


def test_indicator_matrix_sums_repeated_columns():
    matrix = linalg.build_indicator_matrix([1, 1, 0], [3, 0], 2)
    assert matrix.toarray().tolist() == [[1, 2], [0, 0]]


@pytest.mark.parametrize("shape", [(60, 10), (10, 60)], ids=["tall", "wide"])
def test_principal_axes_equal_pca(rng, shape):
    rows = rng.normal(size=shape)
    axes, _ = linalg.compute_principal_axes(rows - rows.mean(axis=0), 4)
    np.testing.assert_allclose(abs(PCA(4).fit(rows).components_ @ axes), np.eye(4), atol=1e-4)


def test_truncated_svd_captures_variance_of_randomized_svd(sparse_matrix, rng):
    components = linalg.compute_truncated_svd(sparse_matrix, 20, rng)
    expected = (randomized_svd(sparse_matrix, 20, random_state=0)[1] ** 2).sum()
    assert ((sparse_matrix @ components) ** 2).sum() == pytest.approx(expected, rel=0.005)


def test_truncated_svd_is_orthonormal(sparse_matrix, rng):
    components = linalg.compute_truncated_svd(sparse_matrix, 20, rng)
    np.testing.assert_allclose(components.T @ components, np.eye(20), atol=1e-4)


def test_spherical_kmeans_reaches_similarity_of_kmeans(rng):
    rows = normalize(rng.normal(size=(2_000, 16))).astype(np.float32)

    def compute_mean_similarity(means):
        return (rows @ normalize(means).T).max(axis=1).mean()

    expected = compute_mean_similarity(KMeans(50, random_state=0).fit(rows).cluster_centers_)
    assert compute_mean_similarity(linalg.fit_spherical_kmeans(rows, 50, rng)) > 0.97 * expected


def test_spherical_kmeans_drops_clusters_that_would_disclose_rows(rng):
    rows = np.repeat(np.eye(2, dtype=np.float32), [3, 2], axis=0)
    assert linalg.fit_spherical_kmeans(rows, 5, rng).tolist() == [[1, 0]]
