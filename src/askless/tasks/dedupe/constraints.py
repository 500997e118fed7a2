"""What exact copies, rules and answers require of the clusters, as arrays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from askless.tasks.dedupe.graph_kernels import join_records
from askless.tasks.dedupe.hyperparameters import Hyperparameters
from askless.tasks.dedupe.store import PairConstraints

MAX_REPRESENTATIVE_COUNT = 8
"""A "different" answer becomes edges between at most so many records of either component."""

type PairScorer = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class RecordRelations:
    """What is known about the records without any answer.

    Attributes
    ----------
    weights : numpy.ndarray
        Each record's weight in its list; shape (records, lists). A copy adds no evidence.
    exclusion_keys : numpy.ndarray
        Shape (records, never-match rules). No cluster holds two non-zero keys of one rule.
    copy_pairs, rule_pairs : numpy.ndarray
        The links between exact copies, and those of always-match rules; shape (links, 2).
    """

    weights: np.ndarray
    exclusion_keys: np.ndarray
    copy_pairs: np.ndarray
    rule_pairs: np.ndarray

    def join_records(
        self, forced_pairs: np.ndarray, pairs: np.ndarray, one_to_one: bool
    ) -> np.ndarray:
        """Return the components of `forced_pairs`, and of those `pairs` that break no rule."""
        list_bits = (1 << np.arange(self.weights.shape[1])) * one_to_one
        masks = (self.weights > 0) @ list_bits
        edges = np.concatenate([forced_pairs, pairs], dtype=np.int32)
        return join_records(edges, len(forced_pairs), self.exclusion_keys, masks, len(masks))


@dataclass(frozen=True)
class MergeConstraints:
    """The starting point of agglomerative clustering.

    Attributes
    ----------
    weights, exclusion_keys : numpy.ndarray
        See `RecordRelations`.
    groups : numpy.ndarray
        For each record, the lowest index of the records that it is merged with from the start.
    answer_pairs, balances : numpy.ndarray
        Edges, with +1 for a "same" answer, or -1 for each distinct pair that the edge represents.
    one_to_one : bool
        Whether a cluster may hold only one record of each list.
    """

    weights: np.ndarray
    exclusion_keys: np.ndarray
    groups: np.ndarray
    answer_pairs: np.ndarray
    balances: np.ndarray
    one_to_one: bool

    @classmethod
    def from_answers(
        cls,
        relations: RecordRelations,
        store: PairConstraints,
        one_to_one: bool,
        hyperparameters: Hyperparameters,
    ) -> Self:
        """Build the constraints in time linear in the numbers of records and answers."""
        same_pairs = store.get_answered_pairs(True)
        # A one-to-one link excludes its competitors, so an answered one must be merged first.
        min_size = 0 if one_to_one else hyperparameters.min_premerged_component_size
        sizes = np.array([len(store.get_component(i)) for i in same_pairs[:, 0].tolist()], int)
        links = np.concatenate([relations.copy_pairs, relations.rule_pairs])
        groups = relations.join_records(same_pairs[sizes >= min_size], links, one_to_one)
        distinct_pairs, pair_counts = _sample_distinct_pairs(store)
        return cls(
            relations.weights,
            relations.exclusion_keys,
            groups,
            np.concatenate([same_pairs, distinct_pairs]),
            np.concatenate([np.ones(len(same_pairs)), -pair_counts]),
            one_to_one,
        )

    def select_records(self, records: np.ndarray) -> Self:
        """Return the constraints among `records`, which are ascending and hold whole groups."""
        is_inside = np.isin(self.answer_pairs, records).all(axis=1)
        return replace(
            self,
            weights=self.weights[records],
            exclusion_keys=self.exclusion_keys[records],
            groups=np.searchsorted(records, self.groups[records]).astype(np.int32),
            answer_pairs=np.searchsorted(records, self.answer_pairs[is_inside]),
            balances=self.balances[is_inside],
        )


def has_key_conflict(left_keys: np.ndarray, right_keys: np.ndarray) -> np.ndarray:
    """Return whether two rows of `RecordRelations.exclusion_keys` rule out a match."""
    return np.any((left_keys != right_keys) & (left_keys != 0) & (right_keys != 0), axis=-1)


def _sample_distinct_pairs(store: PairConstraints) -> tuple[np.ndarray, np.ndarray]:
    """Return some pairs that "different" answers separate, and how many pairs each stands for."""
    pairs: list[tuple[int, ...]] = []
    pair_counts: list[float] = []
    for left, right in store.list_distinct_components():
        sides = (side[:: 1 + (len(side) - 1) // MAX_REPRESENTATIVE_COUNT] for side in (left, right))
        sample = list(product(*sides))
        pairs += sample
        pair_counts += [len(left) * len(right) / len(sample)] * len(sample)
    return np.array(pairs, np.int32).reshape(-1, 2), np.array(pair_counts)
