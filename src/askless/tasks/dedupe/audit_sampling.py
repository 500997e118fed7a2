"""Stratified importance sampling of pairs, from which precision and recall are estimated."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import softmax

from askless.tasks.dedupe.candidates import encode_pair_keys
from askless.tasks.dedupe.clustering import ScoredClustering
from askless.tasks.dedupe.pool import PairPool
from askless.tasks.dedupe.questions import AuditStratum, SameEntity
from askless.tasks.dedupe.similarity import OVERALL_SIMILARITY, WORD_COSINE

STRATUM_SHARES = {
    AuditStratum.MATCHED: 0.36,
    AuditStratum.ADJACENT: 0.58,
    AuditStratum.DISTANT: 0.06,
}
MAX_DRAW_COUNT = 1_000
RANK_OFFSET = 0.4
RANK_EXPONENT = 1.8
"""An unmatched pair's probability is proportional to ``(offset + rank / matches) ** -exponent``."""
MIN_MATCH_COUNT = 10
DISTANT_SAMPLE_SIZE = 1_000
DISTANT_SHARPNESS = 30
"""A distant pair's probability is proportional to ``exp(sharpness * similarity)``."""

type _Draw = tuple[int, int, float] | None


@dataclass(frozen=True)
class _ClusterPairs:
    """Pairs of clusters, each one's number of pairs of records, and its probability."""

    clusters: np.ndarray
    pair_counts: np.ndarray
    probabilities: np.ndarray


class AuditSampler:
    """Draws pairs of records from each `AuditStratum` of a clustering.

    When lists are linked, only pairs across lists are drawn.
    """

    def __init__(self, pool: PairPool, result: ScoredClustering) -> None:
        self._pool = pool
        self._clusters = clusters = result.clustering.clusters
        self._members, sizes = np.argsort(clusters, kind="stable"), np.bincount(clusters)
        self._bounds = np.r_[0, np.cumsum(sizes)]
        ids = np.flatnonzero(sizes > 1).repeat(2).reshape(-1, 2)
        pair_counts = count_cluster_pairs(clusters, pool, ids)
        self._matched = _ClusterPairs(ids, pair_counts, pair_counts / max(pair_counts.sum(), 1))
        self._adjacent = self._rank_adjacent_clusters(result, pair_counts.sum())

    def iter_questions(self, rng: np.random.Generator) -> Iterator[SameEntity]:
        """Yield independent draws, each from a random stratum. A pair may be repeated."""
        strata, shares = list(STRATUM_SHARES), list(STRATUM_SHARES.values())
        draws: dict[AuditStratum, Iterator[_Draw]] = {
            AuditStratum.MATCHED: self._iter_draws(self._matched, rng),
            AuditStratum.ADJACENT: self._iter_draws(self._adjacent, rng),
            AuditStratum.DISTANT: (self._draw_distant(rng) for _ in range(MAX_DRAW_COUNT)),
        }
        for index in rng.choice(len(strata), MAX_DRAW_COUNT, p=shares):
            if draw := next(draws[strata[index]], None):
                left, right = sorted(draw[:2])
                yield SameEntity(
                    left, right, audit_stratum=strata[index].value, audit_probability=draw[2]
                )

    def _rank_adjacent_clusters(
        self, result: ScoredClustering, match_count: float
    ) -> _ClusterPairs:
        """Weight by rank, since the model's probabilities are what the audit can't trust."""
        ends = self._clusters[result.pairs]
        ranked = (
            pl.DataFrame({"key": encode_pair_keys(ends), "score": result.clustering.linkage_scores})
            .filter(ends[:, 0] != ends[:, 1])
            .group_by("key")
            .max()
            .sort("score", "key", descending=True)
        )
        keys = ranked["key"].to_numpy()
        clusters = np.column_stack([keys >> 32, keys & 0xFFFFFFFF])
        pair_counts = count_cluster_pairs(self._clusters, self._pool, clusters)
        match_count += pair_counts @ ranked["score"].to_numpy()
        ranks = (np.cumsum(pair_counts) - pair_counts / 2) / max(match_count, MIN_MATCH_COUNT)
        masses = pair_counts * (RANK_OFFSET + ranks) ** -RANK_EXPONENT
        return _ClusterPairs(clusters, pair_counts, masses / (masses.sum() or 1))

    def _iter_draws(self, frame: _ClusterPairs, rng: np.random.Generator) -> Iterator[_Draw]:
        if not frame.pair_counts.any():
            return
        source_ids = self._pool.source_ids
        for row in rng.choice(len(frame.clusters), MAX_DRAW_COUNT, p=frame.probabilities):
            starts, ends = self._bounds[frame.clusters[row]], self._bounds[frame.clusters[row] + 1]
            left = right = 0
            while source_ids[left] == source_ids[right]:
                left, right = self._members[rng.integers(starts, ends)].tolist()
            yield left, right, float(frame.probabilities[row] / frame.pair_counts[row])

    def _draw_distant(self, rng: np.random.Generator) -> _Draw:
        """Draw a record, and then a similar one among a uniform sample of the distant records.

        The reciprocal of the returned probability is an unbiased weight, averaged over samples.
        """
        clusters, source_ids, edges = self._clusters, self._pool.source_ids, self._adjacent.clusters
        record = int(rng.integers(len(clusters)))
        is_near = np.zeros(len(clusters), bool)
        is_near[clusters[record]] = True
        is_near[edges[(edges[:, 0] == clusters[record]) | (edges[:, 1] == clusters[record])]] = True
        distant = np.flatnonzero(~is_near[clusters] & (source_ids != source_ids[record]))
        if not len(distant):
            return None
        sample = rng.choice(distant, min(DISTANT_SAMPLE_SIZE, len(distant)), replace=False)
        pairs = np.column_stack([np.full(len(sample), record), sample])
        features = self._pool.compute_similarity_features(pairs)
        similarities = features[:, [WORD_COSINE, OVERALL_SIMILARITY]].mean(axis=1, dtype=float)
        probabilities = softmax(DISTANT_SHARPNESS * similarities)
        row = rng.choice(len(sample), p=probabilities)
        # Either record of a pair can be drawn first.
        probability = 2 / len(clusters) * len(sample) / len(distant) * probabilities[row]
        return record, int(sample[row]), float(probability)


def count_cluster_pairs(clusters: np.ndarray, pool: PairPool, ids: np.ndarray) -> np.ndarray:
    """Count the pairs of records between, or for equal ids within, each row of cluster `ids`."""
    sizes = np.bincount(clusters, minlength=len(clusters))
    is_within = ids[:, 0] == ids[:, 1]
    excluded_counts = sizes[ids[:, 0]] * is_within
    if pool.is_linking:
        excluded_counts = np.zeros(len(ids), np.int64)
        for source_id in range(pool.source_ids.max() + 1):
            counts = np.bincount(clusters[pool.source_ids == source_id], minlength=len(clusters))
            excluded_counts += counts[ids].prod(axis=1)
    return np.asarray((sizes[ids].prod(axis=1) - excluded_counts) // (1 + is_within))
