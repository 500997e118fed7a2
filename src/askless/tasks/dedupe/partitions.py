"""The division of a long list into partitions that are scored and clustered independently."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from askless.tasks.dedupe.constraints import MergeConstraints
from askless.tasks.dedupe.enforcement import group_indices
from askless.tasks.dedupe.graph_kernels import find_components


@dataclass(frozen=True)
class Partition:
    """Ascending record indices, and the rows of the pairs among those records."""

    records: np.ndarray
    pair_rows: np.ndarray


def split_graph(
    pairs: np.ndarray, agreements: np.ndarray, constraints: MergeConstraints, max_size: int
) -> Iterator[Partition]:
    """Pack the connected components of `pairs` into partitions of about `max_size` records.

    A larger component is cut at its weakest pairs, as by Kruskal's algorithm with a size limit.
    Records that are merged from the start, or that a "same" answer links, are never separated.
    A component without a pair is in no partition.
    """
    groups = constraints.groups
    members = np.flatnonzero(groups != np.arange(len(groups)))
    forced = np.concatenate(
        [
            np.column_stack([groups[members], members]),
            constraints.answer_pairs[constraints.balances > 0],
        ]
    )
    edges = np.concatenate([forced, pairs[np.argsort(~agreements, kind="stable")]], dtype=np.int32)
    components = find_components(edges, len(groups), max_size, len(forced))
    pair_rows = np.flatnonzero(components[pairs[:, 0]] == components[pairs[:, 1]])
    has_pairs = np.zeros(len(groups), bool)
    has_pairs[components[pairs[pair_rows, 0]]] = True
    sizes = np.bincount(components, minlength=len(groups)) * has_pairs
    labels = ((np.cumsum(sizes) - sizes) // max_size).astype(np.uint16)[components]
    records = group_indices(labels, np.flatnonzero(has_pairs[components]))
    for label, rows in group_indices(labels[pairs[:, 0]], pair_rows).items():
        yield Partition(records[label], rows)
