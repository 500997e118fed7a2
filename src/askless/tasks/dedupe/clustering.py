"""Average-linkage agglomerative clustering with must-link and cannot-link constraints."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from askless.storage.stored_types import stored_type
from askless.tasks.dedupe.constraints import MergeConstraints, PairScorer, has_key_conflict
from askless.tasks.dedupe.graph_kernels import (
    contract_edges,
    find_joining_merges,
    match_reciprocal_neighbours,
)
from askless.tasks.dedupe.hashing import mix_bits
from askless.tasks.dedupe.hyperparameters import Hyperparameters

_PROBABILITY_SUM, _SCORED_COUNT, _ANSWER_BALANCE = range(3)
"""An edge's totals. The balance is the sum of `MergeConstraints.balances`."""
_GROUP_ROUND = 1


@stored_type(
    "dedupe.clustering",
    {
        "clusters": "clusters",
        "linkage_scores": "linkage_scores",
        "merge_pair_counts": "merge_pair_counts",
    },
)
@dataclass(frozen=True)
class Clustering:
    """A partition of records, and how it decided each scored pair.

    Attributes
    ----------
    clusters : numpy.ndarray
        For each record, the lowest index in its cluster.
    linkage_scores : numpy.ndarray
        For each pair, the average linkage of the merge that joined it, or else that between its
        two final clusters. It includes the bonuses of the answers across the merge.
    merge_pair_counts : numpy.ndarray
        For each pair, the number of pairs between the same two clusters.
    """

    clusters: np.ndarray
    linkage_scores: np.ndarray
    merge_pair_counts: np.ndarray

    @cached_property
    def sizes(self) -> np.ndarray:
        """For each record, the size of its cluster."""
        return np.bincount(self.clusters)[self.clusters]


@stored_type(
    "dedupe.scored_clustering",
    {"pairs": "pairs", "probabilities": "probabilities", "clustering": "clustering"},
)
@dataclass(frozen=True)
class ScoredClustering:
    """Pairs of records, their probabilities, and the clustering that they give."""

    pairs: np.ndarray
    probabilities: np.ndarray
    clustering: Clustering

    def with_pairs(self, other: ScoredClustering) -> ScoredClustering:
        """Return the pairs of both, with the clusters of `other`."""
        first, second = self.clustering, other.clustering
        return ScoredClustering(
            np.concatenate([self.pairs, other.pairs]),
            np.concatenate([self.probabilities, other.probabilities]),
            Clustering(
                second.clusters,
                np.concatenate([first.linkage_scores, second.linkage_scores]),
                np.concatenate([first.merge_pair_counts, second.merge_pair_counts]),
            ),
        )

    def select_pairs(self, rows: np.ndarray) -> ScoredClustering:
        """Return the same clusters with only the pairs at `rows`."""
        old = self.clustering
        clustering = Clustering(old.clusters, old.linkage_scores[rows], old.merge_pair_counts[rows])
        return ScoredClustering(self.pairs[rows], self.probabilities[rows], clustering)


def cluster_scored_pairs(
    pairs: np.ndarray,
    probabilities: np.ndarray,
    constraints: MergeConstraints,
    *,
    threshold: float,
    score_pairs: PairScorer,
    hyperparameters: Hyperparameters,
) -> ScoredClustering:
    """Merge reciprocal nearest neighbours while their average linkage exceeds `threshold`.

    Parameters
    ----------
    pairs, probabilities : numpy.ndarray
        The edges of the graph, with shapes (pairs, 2) and (pairs,).
    constraints : MergeConstraints
        Its answers are evidence, which `enforce_answers` then makes binding.
    threshold : float
    score_pairs : callable
        Returns the probabilities of any pairs. The edges are the likeliest pairs, so their mean
        has a selection bias; this corrects it with random pairs. When linking, other pairs count
        as 0, and only pairs across lists count.
    hyperparameters : Hyperparameters
    """
    is_linking = constraints.weights.shape[1] > 1
    graph = _ClusterGraph(constraints, None if is_linking else score_pairs, hyperparameters)
    graph.set_edges(pairs, probabilities, constraints)
    graph.merge_clusters(threshold)
    clustering = Clustering(graph.clusters, *graph.compute_pair_linkages(pairs))
    return ScoredClustering(pairs, probabilities, clustering)


class _ClusterGraph:
    """Clusters as vertices, their edges' totals, and the dendrogram of the merges so far."""

    def __init__(
        self,
        constraints: MergeConstraints,
        score_pairs: PairScorer | None,
        hyperparameters: Hyperparameters,
    ) -> None:
        self._weights = constraints.weights.astype(np.float32)
        # A copy is represented by its original, unless a rule or an answer has separated the two.
        self._is_probed = self._weights.any(axis=1)
        self._is_probed[constraints.groups] = True
        self._keys = constraints.exclusion_keys.copy()
        self._score_pairs = score_pairs
        self._one_to_one = constraints.one_to_one
        self._settings = hyperparameters
        self._record_count = len(self._weights)
        self.clusters = np.arange(self._record_count, dtype=np.int32)
        # The dendrogram. Each merge is recorded at the vertex that it absorbed.
        self._parents = self.clusters.copy()
        self._merge_rounds = np.zeros(self._record_count, np.int32)
        self._merge_linkages = np.zeros(self._record_count, np.float32)
        self._merge_pair_counts = np.zeros(self._record_count, np.float32)

    def set_edges(
        self, pairs: np.ndarray, probabilities: np.ndarray, constraints: MergeConstraints
    ) -> None:
        """Set the scored and the answered edges, and merge the initial groups."""
        self._edges = np.concatenate([pairs, constraints.answer_pairs], dtype=np.int32)
        self._totals = np.zeros((len(self._edges), 3), np.float32)
        self._totals[: len(pairs), _PROBABILITY_SUM] = probabilities
        self._totals[: len(pairs), _SCORED_COUNT] = 1
        self._totals[len(pairs) :, _ANSWER_BALANCE] = constraints.balances
        members = np.flatnonzero(constraints.groups != self.clusters)
        links = np.column_stack([constraints.groups[members], members])
        self._record_merges(links, 1, 1, _GROUP_ROUND)

    def merge_clusters(self, threshold: float) -> None:
        """Merge in rounds. Each round merges two clusters, or completes an edge's estimate."""
        tolerance = float(self._settings.merge_tie_tolerance)
        max_round_count = len(self._edges) + self._record_count + 1
        for round_number in range(_GROUP_ROUND + 1, _GROUP_ROUND + 1 + max_round_count):
            self._edges, self._totals = contract_edges(self._edges, self._totals, self.clusters)
            scores = self._score_edges()
            matching = match_reciprocal_neighbours(
                self._edges, scores, threshold, tolerance, self._record_count
            )
            if not len(matching):
                return
            self._estimate_unscored_pairs(matching, scores)
            merged = matching[scores[matching] > threshold]
            linkages, pair_counts = np.minimum(scores[merged], 1), self._pair_counts[merged]
            self._record_merges(self._edges[merged], linkages, pair_counts, round_number)

    def compute_pair_linkages(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return `Clustering.linkage_scores` and `Clustering.merge_pair_counts`."""
        merges = find_joining_merges(pairs, self._parents, self._merge_rounds)
        linkages, pair_counts = self._merge_linkages[merges], self._merge_pair_counts[merges]
        is_same_record = pairs[:, 0] == pairs[:, 1]  # An answer may pair a record with itself.
        linkages[is_same_record] = 1
        if len(unmerged := np.flatnonzero((merges < 0) & ~is_same_record)):
            shape = self._record_count, self._record_count
            edge_indices = sparse.csr_array((np.arange(len(self._edges)), self._edges.T), shape)
            lower, higher = np.sort(self.clusters[pairs[unmerged]], axis=1).T
            edges = edge_indices[lower, higher]
            is_distinct = self._totals[edges, _ANSWER_BALANCE] < 0
            scores = self._linkages[edges] + self._compute_bonuses()[edges]
            linkages[unmerged] = np.where(is_distinct, 0, np.minimum(scores, 1))
            pair_counts[unmerged] = self._pair_counts[edges]
        return linkages, pair_counts

    def _record_merges(
        self,
        edges: np.ndarray,
        linkages: np.ndarray | float,
        pair_counts: np.ndarray | float,
        round_number: int,
    ) -> None:
        kept, absorbed = edges.T
        np.add.at(self._weights, kept, self._weights[absorbed])
        np.maximum.at(self._keys, kept, self._keys[absorbed])
        self._parents[absorbed] = kept
        self._merge_rounds[absorbed] = round_number
        self._merge_linkages[absorbed] = linkages
        self._merge_pair_counts[absorbed] = pair_counts
        self.clusters = self._parents[self.clusters]

    def _score_edges(self) -> np.ndarray:
        """Update each edge's pair count and average linkage, and return its score as a merge."""
        settings, totals = self._settings, self._totals
        left, right = self._weights[self._edges[:, 0]], self._weights[self._edges[:, 1]]
        within_list_counts = pair_counts = np.einsum("ij,ij->i", left, right)
        if self._weights.shape[1] > 1:
            pair_counts = left.sum(axis=1) * right.sum(axis=1) - within_list_counts
        self._pair_counts = np.maximum(pair_counts, 1)
        scored_counts = np.maximum(totals[:, _SCORED_COUNT], 1)
        denominators = self._pair_counts if self._score_pairs is None else scored_counts
        self._linkages = totals[:, _PROBABILITY_SUM] / denominators
        balances = totals[:, _ANSWER_BALANCE]
        scores = self._linkages + self._compute_bonuses()
        scores[self._pair_counts < -settings.cannot_link_override_ratio * balances] = 0
        if self._one_to_one:
            scores[within_list_counts > 0] = 0
        if self._keys.shape[1]:
            scores[has_key_conflict(*self._keys[self._edges.T])] = 0
        return scores

    def _compute_bonuses(self) -> np.ndarray:
        """Return what the answers add to each edge's linkage, or subtract from it."""
        balances = np.minimum(self._totals[:, _ANSWER_BALANCE], self._settings.max_must_link_count)
        return np.asarray(self._settings.must_link_bonus * balances)

    def _estimate_unscored_pairs(self, edges: np.ndarray, scores: np.ndarray) -> None:
        """Complete the linkages of `edges` with random pairs, and adjust `scores` in place."""
        edges = edges[self._totals[edges, _SCORED_COUNT] < self._pair_counts[edges]]
        if self._score_pairs is None or not len(edges):
            return
        probabilities = self._score_pairs(self._sample_pairs(self._edges[edges]))
        means = probabilities.reshape(len(edges), -1).mean(axis=1)
        pair_counts = self._pair_counts[edges]
        unscored_counts = pair_counts - self._totals[edges, _SCORED_COUNT]
        self._totals[edges, _PROBABILITY_SUM] += unscored_counts * means
        self._totals[edges, _SCORED_COUNT] = pair_counts
        linkages = self._totals[edges, _PROBABILITY_SUM] / pair_counts
        scores[edges] -= self._linkages[edges] - linkages
        self._linkages[edges] = linkages

    def _sample_pairs(self, edges: np.ndarray) -> np.ndarray:
        """Return `probe_count` consecutive random pairs of records for each pair of clusters."""
        is_involved = np.zeros(self._record_count, bool)
        is_involved[edges] = True
        members = np.flatnonzero(is_involved[self.clusters] & self._is_probed)
        members = members[np.argsort(self.clusters[members], kind="stable")]
        sizes = np.bincount(self.clusters[members])
        starts = np.cumsum(sizes) - sizes
        repeated = np.repeat(edges, self._settings.probe_count, axis=0)
        # A counter-based generator, so that one merge doesn't change the draws of the others.
        seeds = mix_bits(np.ascontiguousarray(edges, np.int32).view(np.uint64))
        draws = mix_bits(seeds + np.arange(2 * self._settings.probe_count, dtype=np.uint64))
        offsets = (draws >> np.uint64(1)).astype(np.int64).reshape(-1, 2) % sizes[repeated]
        return members[starts[repeated] + offsets]
