"""The local repair of clusters, which makes them satisfy every answer."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from askless.tasks.dedupe.constraints import PairScorer, RecordRelations, has_key_conflict
from askless.tasks.dedupe.store import PairConstraints


def enforce_answers(
    clusters: np.ndarray,
    relations: RecordRelations,
    store: PairConstraints,
    *,
    score_pairs: PairScorer,
    threshold: float,
    one_to_one: bool,
) -> np.ndarray:
    """Move as few records as needed. A cluster that violates no answer is left as it is.

    Parameters
    ----------
    clusters : numpy.ndarray
        Each record's cluster, as the index of one of its records.
    relations : RecordRelations
    store : PairConstraints
    score_pairs, threshold : callable, float
        Records that leave one cluster stay together if their probability is above `threshold`.
    one_to_one : bool

    Returns
    -------
    numpy.ndarray
        For each record, the lowest index in its cluster.
    """
    clusters, count = clusters.astype(np.int64), len(clusters)
    _join_components(clusters, relations, store, one_to_one)
    for evicted, opponents in _find_evicted_components(clusters, store):
        for group in _group_components(evicted, opponents, score_pairs, threshold):
            for root in group:
                clusters[store.get_component(root)] = 2 * count + group[0]
    is_answered = np.zeros(count, bool)
    is_answered[store.get_answered_pairs()] = True
    originals, copies = relations.copy_pairs[~is_answered[relations.copy_pairs[:, 1]]].T
    clusters[copies] = clusters[originals]
    first_records = np.full(3 * count, count)
    np.minimum.at(first_records, clusters, np.arange(count))
    return first_records[clusters]


def group_indices(labels: np.ndarray, indices: np.ndarray) -> dict[int, np.ndarray]:
    """Return those of `indices` that have each label, in their order."""
    indices = indices[np.argsort(labels[indices], kind="stable")]
    distinct, starts = np.unique(labels[indices], return_index=True)
    return dict(zip(distinct.tolist(), np.split(indices, starts)[1:], strict=True))


def _join_components(
    clusters: np.ndarray, relations: RecordRelations, store: PairConstraints, one_to_one: bool
) -> None:
    """Move the records that must match to one cluster.

    One "same" doesn't merge two dissimilar clusters: its records move to the largest that the
    never-match rules allow, with the records that always-match rules link to them.
    """
    same_pairs, keys = store.get_answered_pairs(True), relations.exclusion_keys
    violated = same_pairs[clusters[same_pairs[:, 0]] != clusters[same_pairs[:, 1]], 0]
    if not len(violated):
        return
    units = relations.join_records(same_pairs, relations.rule_pairs, one_to_one)
    sizes = np.bincount(clusters)
    cluster_keys = np.zeros_like(keys)
    np.maximum.at(cluster_keys, clusters, keys)
    for unit, members in group_indices(
        units, np.flatnonzero(np.isin(units, units[violated]))
    ).items():
        targets = clusters[members]
        member_keys = keys[members]
        # An answer overrides a rule between its own records, so either's key may be the cluster's.
        is_shared = np.array(
            [np.isin(a, b) for a, b in zip(cluster_keys[targets].T, member_keys.T, strict=True)]
        ).reshape(keys.shape[1], len(members))
        unit_keys = np.where(is_shared.T, 0, member_keys.max(axis=0))
        targets = targets[~has_key_conflict(cluster_keys[targets], unit_keys)]
        if one_to_one or not len(targets):
            clusters[members] = len(clusters) + unit
        else:
            clusters[members] = target = targets[sizes[targets].argmax()]
            cluster_keys[target] += member_keys.max(axis=0) * (cluster_keys[target] == 0)


def _find_evicted_components(
    clusters: np.ndarray, store: PairConstraints
) -> Iterator[tuple[list[int], dict[int, set[int]]]]:
    """Yield the components that leave each cluster, and those that each component differs from.

    One "different" doesn't halve a cohesive cluster. The components with the most violated answers
    for each of their records leave it, which is a greedy vertex cover.
    """
    pairs = store.get_answered_pairs(False)
    opponents: dict[int, set[int]] = defaultdict(set)
    for pair in pairs[clusters[pairs[:, 0]] == clusters[pairs[:, 1]]].tolist():
        left, right = map(store.get_root, pair)
        opponents[left].add(right)
        opponents[right].add(left)
    evicted: set[int] = set()
    by_cluster = defaultdict(list)
    for root in sorted(
        opponents, key=lambda r: (-len(opponents[r]) / len(store.get_component(r)), -r)
    ):
        if not opponents[root] <= evicted:
            evicted.add(root)
            by_cluster[clusters[root]].append(root)
    return ((roots, opponents) for roots in by_cluster.values())


def _group_components(
    roots: list[int], opponents: dict[int, set[int]], score_pairs: PairScorer, threshold: float
) -> Iterator[list[int]]:
    """Yield groups by leader clustering, without two opponents in any."""
    while roots:
        group, candidates = (
            roots[:1],
            [root for root in roots[1:] if root not in opponents[roots[0]]],
        )
        if candidates:
            scores = score_pairs(np.column_stack([[roots[0]] * len(candidates), candidates]))
            members = set(group)
            for root, score in zip(candidates, scores, strict=True):
                if score > threshold and opponents[root].isdisjoint(members):
                    members.add(root)
            group = [root for root in roots if root in members]
        yield group
        grouped = set(group)
        roots = [root for root in roots if root not in grouped]
