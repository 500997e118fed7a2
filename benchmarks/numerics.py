"""The package's own numerical routines against SciPy's and scikit-learn's.

Times are CPU seconds, the best of up to three runs, with single-threaded BLAS and OpenMP.
The data is the demo's customs descriptions, unless a function says that it is generated.
"""

import time
from collections.abc import Callable
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import optimize, sparse, special
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from askless.features.linalg import compute_truncated_svd, fit_spherical_kmeans, normalize_rows
from askless.features.neighbours import InvertedFileIndex
from askless.features.schema import ParsedInput
from askless.features.tfidf import Vocabulary
from askless.models.lbfgs import minimize_lbfgs
from askless.tasks.classify.simulation import load_customs
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

COMPONENT_COUNT = 384


def _measure_routine(
    run: Callable[[], NDArray], compute_quality: Callable[[NDArray], float], repeat_count: int = 3
) -> tuple[float, str]:
    """Return the lowest CPU time of `run()`, and the formatted quality of its result."""
    durations = []
    with threadpool_limits(1):
        for _ in range(repeat_count):
            start = time.process_time()
            result = run()
            durations.append(time.process_time() - start)
    return min(durations), f"{compute_quality(result):.4f}"


@cache
def _load_tfidf() -> tuple[sparse.csr_array, NDArray[np.intp]]:
    """Return unit TF-IDF rows and a class index for each."""
    texts, label_sets, _ = load_customs()
    counts = ParsedInput(pl.Series(texts)).word_counts
    matrix = normalize_rows(Vocabulary.fit(*counts, 30_000).transform_tfidf(*counts))
    return matrix, np.unique([min(labels) for labels in label_sets], return_inverse=True)[1]


@cache
def _load_vectors() -> NDArray[np.float32]:
    matrix, _ = _load_tfidf()
    components = compute_truncated_svd(matrix, COMPONENT_COUNT, np.random.default_rng(0))
    return normalize_rows(matrix @ components)


def compare_lbfgs(settings: Settings) -> Rows:
    """Softmax regression on 200 examples. SciPy stops once it reaches the same loss."""
    vectors, classes = _load_vectors(), _load_tfidf()[1]
    indices = np.random.default_rng(0).choice(len(vectors), 200, replace=False)
    features = 5 * vectors[indices]
    one_hot = np.eye(classes.max() + 1, dtype=np.float32)[classes[indices]]
    start = np.zeros(features.shape[1] * one_hot.shape[1], np.float32)

    def compute_loss(point: NDArray) -> tuple[float, NDArray]:
        weights = point.astype(np.float32, copy=False).reshape(features.shape[1], -1)
        log_probabilities = special.log_softmax(features @ weights, axis=1)
        gradient = features.T @ (np.exp(log_probabilities) - one_hot) + weights
        return float((weights**2).sum() / 2 - (one_hot * log_probabilities).sum()), gradient.ravel()

    def stop_at_target(intermediate_result: optimize.OptimizeResult) -> None:
        if intermediate_result.fun <= target_loss * (1 + 1e-4):
            raise StopIteration

    def run_askless() -> NDArray:
        return minimize_lbfgs(compute_loss, start)

    def run_scipy() -> NDArray:
        options = {"jac": True, "method": "L-BFGS-B", "callback": stop_at_target}
        return optimize.minimize(compute_loss, start, **options).x

    def compute_quality(point: NDArray) -> float:
        return compute_loss(point)[0]

    yield Header(["Implementation", "CPU time, s", "Loss"])
    yield "askless", *_measure_routine(run_askless, compute_quality)
    target_loss = compute_quality(run_askless())
    yield "SciPy L-BFGS-B", *_measure_routine(run_scipy, compute_quality)


def compare_truncated_svd(settings: Settings) -> Rows:
    """Both use three power iterations and 32 extra dimensions."""
    matrix, _ = _load_tfidf()

    def run_askless() -> NDArray:
        return compute_truncated_svd(matrix, COMPONENT_COUNT, np.random.default_rng(0))

    def run_scikit_learn() -> NDArray:
        options = {"n_oversamples": 32, "n_iter": 3, "random_state": 0}
        return randomized_svd(matrix, COMPONENT_COUNT, **options)[2].T

    def compute_quality(components: NDArray) -> float:
        return ((matrix @ components) ** 2).sum() / (matrix.data**2).sum()

    yield Header(["Implementation", "CPU time, s", "Fraction of the sum of squares"])
    yield "askless", *_measure_routine(run_askless, compute_quality)
    yield "randomized_svd", *_measure_routine(run_scikit_learn, compute_quality)


def compare_kmeans(settings: Settings) -> Rows:
    """Both run five iterations from random rows, with one centroid for eight rows."""
    vectors = _load_vectors()
    cluster_count = len(vectors) // 8

    def run_askless() -> NDArray:
        return fit_spherical_kmeans(vectors, cluster_count, np.random.default_rng(0))

    def run_scikit_learn() -> NDArray:
        model = KMeans(cluster_count, init="random", n_init=1, max_iter=5, random_state=0)
        return model.fit(vectors).cluster_centers_[np.bincount(model.labels_) >= 3]

    def compute_quality(means: NDArray) -> float:
        return (vectors @ normalize_rows(means).T).max(axis=1).mean()

    yield Header(["Implementation", "CPU time, s", "Mean similarity to the nearest centroid"])
    yield "askless", *_measure_routine(run_askless, compute_quality)
    yield "KMeans", *_measure_routine(run_scikit_learn, compute_quality)


def compare_neighbours(settings: Settings) -> Rows:
    """The 11 nearest neighbours of each of 40,000 generated rows, from 300 Gaussian clusters."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((300, 128), np.float32)
    vectors = centres[rng.integers(300, size=40_000)]
    vectors += 1.5 * rng.standard_normal(vectors.shape, np.float32)

    def run_askless() -> NDArray:
        return InvertedFileIndex(vectors, vectors[:20_000], rng).find_neighbours(vectors, 11)

    @cache
    def run_scikit_learn() -> NDArray:
        return NearestNeighbors().fit(vectors).kneighbors(vectors, 11, return_distance=False)

    def compute_quality(indices: NDArray) -> float:
        return (run_scikit_learn()[:, :, None] == indices[:, None, :]).any(axis=2).mean()

    yield Header(["Implementation", "CPU time, s", "Recall"])
    yield "NearestNeighbors", *_measure_routine(run_scikit_learn, compute_quality, repeat_count=1)
    yield "askless", *_measure_routine(run_askless, compute_quality, repeat_count=1)
