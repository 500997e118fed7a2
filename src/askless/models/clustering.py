"""Clustering of vectors into topics, in up to two levels.

Vectors are smoothed over their nearest-neighbour graph and summarised by many small k-means
clusters, which Ward's method merges. The tree is cut at the given or the best-separated count.
"""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import cut_tree, ward

from askless.features.linalg import (
    build_indicator_matrix,
    build_sparse_rows,
    compute_principal_axes,
    find_nearest,
    fit_spherical_kmeans,
    normalize_rows,
)

_EPSILON = 1e-6
_COUNTS_PER_LOG_UNIT = 18


@dataclass(frozen=True, kw_only=True)
class ClusteringHyperparameters:
    """The tuned constants of `cluster_vectors`."""

    component_count: int = 128
    neighbour_count: int = 15
    rows_per_neighbour: int = 20
    """A small sample gets fewer neighbours, so that they stay within a topic."""
    smoothing_step_count: int = 2
    rows_per_summary: int = 8
    max_summary_count: int = 800
    min_mean_size: int = 12
    """The automatic count leaves at least so many rows a cluster, on average."""
    max_automatic_count: int = 250
    count_penalty: float = 0.04
    """Subtracted from the silhouette, times the logarithm of the count."""
    unpenalized_count: int = 10
    """Smaller counts have the penalty of this one: merging groups is easier than splitting."""
    temperature: float = 0.05
    iteration_count: int = 10
    max_balancing_cost: float = 0.2
    """Clusters of equal size are preferred if they raise the inertia by at most this share."""
    min_grouped_count: int = 8
    """With fewer clusters, there is no upper level."""
    min_group_silhouette: float = 0.08
    chance_silhouette: float = 0.4
    """Divided by the root of the cluster count, it bounds the silhouette of unrelated clusters."""


HYPERPARAMETERS = ClusteringHyperparameters()


@dataclass(frozen=True)
class Clustering:
    """A partition of some vectors.

    Attributes
    ----------
    assignments : numpy.ndarray of shape (rows,)
        Each row's cluster. No cluster is empty.
    centroids : numpy.ndarray of shape (clusters, dimensions)
        Unit vectors, centred on `mean`.
    mean : numpy.ndarray of shape (dimensions,)
    """

    assignments: np.ndarray
    centroids: np.ndarray
    mean: np.ndarray

    def find_clusters(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the cluster of any `vectors`, and their cosine similarity to its centroid."""
        indices, similarities = find_nearest(normalize_rows(vectors - self.mean), self.centroids, 1)
        return indices[:, 0], similarities[:, 0]


def cluster_vectors(
    vectors: np.ndarray, count: int | None, rng: np.random.Generator, min_count: int = 2
) -> Clustering:
    """Partition `vectors`, of shape (rows, dimensions). The time is quadratic in the rows.

    Parameters
    ----------
    vectors : numpy.ndarray
    count : int or None
        The number of clusters, which is at most that of the distinct rows. None selects it.
    rng : numpy.random.Generator
    min_count : int
        The lower bound of a selected count, as far as the rows allow.
    """
    config, mean = HYPERPARAMETERS, vectors.mean(axis=0)
    centred = normalize_rows(vectors - mean)
    axes, _ = compute_principal_axes(centred, config.component_count)
    smoothed = _smooth_rows(normalize_rows(centred @ axes))
    summaries, summary_indices = _summarize_rows(smoothed, count or min_count, rng)
    if count is None:
        max_count = min(len(vectors) // config.min_mean_size, config.max_automatic_count)
        counts = _list_counts(min_count, max(max_count, min_count), len(summaries))
    else:
        counts = [min(count, len(summaries))]
    cuts = _cut_ward_tree(summaries, counts)
    scores = [
        compute_silhouette(smoothed, cut[summary_indices])
        - config.count_penalty * np.log(max(size, config.unpenalized_count))
        for size, cut in zip(counts, cuts, strict=True)
    ]
    assignments = _balance_if_cheap(smoothed, cuts[int(np.argmax(scores))][summary_indices])
    return Clustering(assignments, _compute_centroids(centred, assignments), mean)


def group_clusters(centroids: np.ndarray) -> np.ndarray | None:
    """Return each cluster's group in an upper level, or None if they form no clear groups."""
    config = HYPERPARAMETERS
    if len(centroids) < config.min_grouped_count:
        return None
    from sklearn.metrics import silhouette_score  # Slow to import.

    counts = _list_counts(2, round(len(centroids) ** 0.5), len(centroids))
    cuts = _cut_ward_tree(centroids, counts)
    scores = [silhouette_score(centroids, cut, metric="cosine") for cut in cuts]
    min_score = max(config.min_group_silhouette, config.chance_silhouette / len(centroids) ** 0.5)
    return cuts[int(np.argmax(scores))] if max(scores) >= min_score else None


def compute_silhouette(rows: np.ndarray, assignments: np.ndarray) -> float:
    """Return the mean simplified silhouette of unit `rows`, by cosine distances to centroids."""
    distances = np.maximum(1 - rows @ _compute_centroids(rows, assignments).T, _EPSILON)
    row_indices = np.arange(len(rows))
    own = distances[row_indices, assignments]
    distances[row_indices, assignments] = 2
    other = distances.min(axis=1)
    return float(((other - own) / np.maximum(own, other)).mean())


def _smooth_rows(rows: np.ndarray) -> np.ndarray:
    config = HYPERPARAMETERS
    neighbour_count = min(config.neighbour_count, 1 + len(rows) // config.rows_per_neighbour)
    neighbours, _ = find_nearest(rows, rows, neighbour_count)
    graph = build_sparse_rows(neighbours, np.ones(neighbours.shape, np.float32), len(rows))
    graph = graph + graph.T
    for _ in range(config.smoothing_step_count):
        rows = normalize_rows(graph @ rows)
    return rows


def _summarize_rows(
    rows: np.ndarray, min_count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the centroids of many small clusters, and each row's index among them."""
    config = HYPERPARAMETERS
    count = max(min(len(rows) // config.rows_per_summary, config.max_summary_count), 3 * min_count)
    if len(rows) <= config.max_summary_count or count * config.rows_per_summary > len(rows):
        return np.unique(rows, axis=0, return_inverse=True)
    nearest, _ = find_nearest(rows, normalize_rows(fit_spherical_kmeans(rows, count, rng)), 1)
    indices = np.unique(nearest[:, 0], return_inverse=True)[1]
    return _compute_centroids(rows, indices), indices


def _list_counts(min_count: int, max_count: int, row_count: int) -> list[int]:
    """Return candidate counts, spaced geometrically, of at most `row_count`."""
    step_count = 2 + int(_COUNTS_PER_LOG_UNIT * np.log(max_count / min_count))
    counts = np.geomspace(min_count, max_count, step_count).round().astype(int)
    return list(np.unique(np.minimum(counts, row_count)).tolist())


def _cut_ward_tree(rows: np.ndarray, counts: list[int]) -> np.ndarray:
    """Return the assignments of `rows` for each of `counts`, of shape (counts, rows)."""
    if len(rows) == 1:
        return np.zeros((len(counts), 1), np.intp)
    tree = ward(rows)
    cuts = cut_tree(tree, counts).T
    cuts[np.equal(counts, len(rows))] = np.arange(len(rows))  # `cut_tree` misplaces this cut.
    return np.asarray(cuts, np.intp)


def _compute_centroids(rows: np.ndarray, assignments: np.ndarray) -> np.ndarray:
    membership = build_indicator_matrix(assignments, np.ones(len(rows), int), assignments.max() + 1)
    return np.asarray(normalize_rows(membership.T @ rows))


def _balance_if_cheap(rows: np.ndarray, assignments: np.ndarray) -> np.ndarray:
    """Refine by soft k-means with Sinkhorn's equal sizes, unless the data clearly has others."""
    config, centroids = HYPERPARAMETERS, _compute_centroids(rows, assignments)
    count = len(centroids)
    column_scales = np.ones(count, np.float32)
    for _ in range(config.iteration_count):
        logits = rows @ centroids.T / config.temperature
        kernel = np.exp(logits - logits.max(axis=1, keepdims=True)) + _EPSILON**2
        for _ in range(config.iteration_count):
            row_scales = 1 / (kernel @ column_scales)
            column_scales = len(rows) / count / (row_scales @ kernel)
        responsibilities = kernel * row_scales[:, None] * column_scales
        centroids = normalize_rows(responsibilities.T @ rows)
    balanced = responsibilities.argmax(axis=1)
    if len(np.unique(balanced)) < count:
        return assignments

    def compute_inertia(partition: np.ndarray) -> float:
        return float(
            (1 - (rows * _compute_centroids(rows, partition)[partition]).sum(axis=1)).sum()
        )

    limit = (1 + config.max_balancing_cost) * compute_inertia(assignments)
    return balanced if compute_inertia(balanced) <= limit else assignments
