"""The clustering of a pool under its answers, with its confidences and its table of pairs."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from askless.tasks.dedupe.clustering import Clustering, ScoredClustering
from askless.tasks.dedupe.enforcement import enforce_answers
from askless.tasks.dedupe.model import PairModel
from askless.tasks.dedupe.pool import PairPool
from askless.tasks.dedupe.store import PairConstraints


def append_certain_pairs(result: ScoredClustering, links: np.ndarray) -> ScoredClustering:
    """Append those `links` of copies or rules that lie within a cluster, with probability 1."""
    clusters = result.clustering.clusters
    links = links[clusters[links[:, 0]] == clusters[links[:, 1]]]
    ones = np.ones(len(links), np.float32)
    return result.with_pairs(ScoredClustering(links, ones, Clustering(clusters, ones, ones)))


def apply_answers(
    result: ScoredClustering,
    pool: PairPool,
    model: PairModel,
    store: PairConstraints,
    threshold: float,
    one_to_one: bool,
) -> ScoredClustering:
    """Return `result` with clusters and linkage scores that agree with every answer."""
    clusters = enforce_answers(
        result.clustering.clusters,
        pool.relations,
        store,
        score_pairs=pool.create_scorer(model).predict_proba,
        threshold=threshold,
        one_to_one=one_to_one,
    )
    is_match, is_distinct = store.lookup_matches(result.pairs)
    scores = np.where(is_match | is_distinct, is_match, result.clustering.linkage_scores)
    clustering = replace(result.clustering, clusters=clusters, linkage_scores=scores)
    return replace(result, clustering=clustering)


def compute_confidence(
    result: ScoredClustering, store: PairConstraints, limits: Mapping[int, float]
) -> np.ndarray:
    """Return each record's mean linkage in its cluster, times one minus its highest outside.

    `limits` has an upper bound for some records.
    """
    clusters = result.clustering.clusters
    records = result.pairs.T.ravel()
    scores = np.tile(np.minimum(result.clustering.linkage_scores, 1), 2)
    is_internal = np.tile(clusters[result.pairs[:, 0]] == clusters[result.pairs[:, 1]], 2)
    max_external = np.zeros(len(clusters), np.float32)
    np.maximum.at(max_external, records[~is_internal], scores[~is_internal])
    counts = np.bincount(records[is_internal], minlength=len(clusters))
    sums = np.bincount(records[is_internal], scores[is_internal], len(clusters))
    mean_internal = np.where(counts, sums / np.maximum(counts, 1), 1)
    cluster_sizes = np.bincount(clusters)
    for component in store.get_components():
        if len(component) == cluster_sizes[clusters[component[0]]]:
            mean_internal[component] = 1
    confidence = mean_internal * (1 - max_external)
    indices = list(limits)
    confidence[indices] = np.minimum(confidence[indices], list(limits.values()))
    return confidence


def build_pair_table(
    result: ScoredClustering, store: PairConstraints, min_probability: float
) -> pl.DataFrame:
    """Return the answered pairs, and the others of at least `min_probability`, best first."""
    answered_pairs = store.get_answered_pairs()
    is_listed = result.probabilities >= min_probability
    pairs = np.r_[answered_pairs, result.pairs[is_listed]].astype(np.int64)
    probabilities = np.r_[np.zeros(len(answered_pairs)), result.probabilities[is_listed]]
    is_match, is_distinct = store.lookup_matches(pairs)
    is_known, is_answered = is_match | is_distinct, np.arange(len(pairs)) < len(answered_pairs)
    clusters = result.clustering.clusters[pairs]
    table = pl.DataFrame(
        {
            "left": pairs[:, 0],
            "right": pairs[:, 1],
            "probability": np.where(is_known, is_match, probabilities),
            "same_cluster": clusters[:, 0] == clusters[:, 1],
            "status": np.select([is_answered, is_known], ["answered", "deduced"], "predicted"),
        }
    )
    return table.unique(["left", "right"], keep="first").sort(
        ["probability", "left", "right"], descending=[True, False, False]
    )
