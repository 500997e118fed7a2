"""The compiled loops of agglomerative clustering on a sparse graph."""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True)
def contract_edges(
    edges: np.ndarray, totals: np.ndarray, clusters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Replace each vertex by its cluster, drop the loops and sum the parallel edges.

    Parameters
    ----------
    edges : numpy.ndarray
        Shape (edges, 2).
    totals : numpy.ndarray
        Shape (edges, 3): the additive statistics of each edge.
    clusters : numpy.ndarray
        Each vertex's cluster.

    Returns
    -------
    edges, totals : numpy.ndarray
        With a row for each two adjacent clusters, the lower id first.
    """
    # A linked list of edges for each lower endpoint takes the place of a sort.
    list_heads = np.full(len(clusters), -1, np.int32)
    next_edges = np.empty(len(edges), np.int32)
    for edge in range(len(edges)):
        left, right = clusters[edges[edge, 0]], clusters[edges[edge, 1]]
        if left != right:
            next_edges[edge] = list_heads[min(left, right)]
            list_heads[min(left, right)] = edge
    new_edges, new_totals = np.empty_like(edges), np.zeros_like(totals)
    latest_rows, row_count = np.full(len(clusters), -1, np.int32), 0
    for lower in range(len(clusters)):
        first_row, edge = row_count, list_heads[lower]
        while edge >= 0:
            higher = clusters[edges[edge, 0]] + clusters[edges[edge, 1]] - lower
            if latest_rows[higher] < first_row:
                latest_rows[higher] = row_count
                new_edges[row_count, 0], new_edges[row_count, 1] = lower, higher
                row_count += 1
            for column in range(3):
                new_totals[latest_rows[higher], column] += totals[edge, column]
            edge = next_edges[edge]
    return new_edges[:row_count], new_totals[:row_count]


@numba.njit(cache=True, nogil=True)
def match_reciprocal_neighbours(
    edges: np.ndarray, scores: np.ndarray, threshold: float, tolerance: float, vertex_count: int
) -> np.ndarray:
    """Return the indices of disjoint edges above `threshold` that are the best of both their ends.

    A second pass accepts edges within `tolerance` of the best, so that a large cluster forms in a
    few rounds and not in one round for each record.
    """
    best_scores = np.zeros(vertex_count, np.float32)
    for edge in range(len(edges)):
        for vertex in edges[edge]:
            best_scores[vertex] = max(best_scores[vertex], scores[edge])
    is_matched = np.zeros(vertex_count, np.bool_)
    matching, count = np.empty(vertex_count, np.int64), 0
    for slack in (0.0, tolerance):
        for edge in range(len(edges)):
            left, right = edges[edge, 0], edges[edge, 1]
            if (
                scores[edge] > threshold
                and scores[edge] + slack >= max(best_scores[left], best_scores[right])
                and not (is_matched[left] or is_matched[right])
            ):
                is_matched[left] = is_matched[right] = True
                matching[count] = edge
                count += 1
    return matching[:count]


@numba.njit(cache=True, nogil=True)
def find_joining_merges(pairs: np.ndarray, parents: np.ndarray, rounds: np.ndarray) -> np.ndarray:
    """Find each pair's lowest common ancestor in a dendrogram.

    Parameters
    ----------
    pairs : numpy.ndarray
        Shape (pairs, 2).
    parents, rounds : numpy.ndarray
        For each vertex, the cluster that absorbed it and the round of that merge. A root has 0.

    Returns
    -------
    numpy.ndarray
        The vertex whose absorption joined each pair, or -1.
    """
    merges = np.full(len(pairs), -1, np.int32)
    for pair in range(len(pairs)):
        earlier, later = pairs[pair, 0], pairs[pair, 1]
        while earlier != later and (rounds[earlier] or rounds[later]):
            if not rounds[earlier] or 0 < rounds[later] < rounds[earlier]:
                earlier, later = later, earlier
            if parents[earlier] == later:
                merges[pair] = earlier
            earlier = parents[earlier]
    return merges


@numba.njit(cache=True, nogil=True)
def join_records(
    edges: np.ndarray, forced_count: int, keys: np.ndarray, masks: np.ndarray, max_size: int
) -> np.ndarray:
    """Run union-find over `edges` in order, skipping those that would break a constraint.

    Parameters
    ----------
    edges : numpy.ndarray
        Shape (edges, 2).
    forced_count : int
        So many of the first edges are never skipped.
    keys : numpy.ndarray
        Shape (vertices, columns). A component may have one non-zero key in each column.
    masks : numpy.ndarray
        Shape (vertices,). No two vertices of a component may share a bit.
    max_size : int
        The most vertices in a component.

    Returns
    -------
    numpy.ndarray
        For each vertex, the lowest index in its component.
    """
    parents, sizes = np.arange(len(masks), dtype=np.int32), np.ones(len(masks), np.int32)
    keys, masks = keys.copy(), masks.copy()
    for edge in range(len(edges)):
        left, right = _find_root(parents, edges[edge, 0]), _find_root(parents, edges[edge, 1])
        if left == right:
            continue
        is_allowed = sizes[left] + sizes[right] <= max_size and not masks[left] & masks[right]
        is_allowed &= are_keys_compatible(keys, left, keys, right)
        if is_allowed or edge < forced_count:
            kept, absorbed = min(left, right), max(left, right)
            parents[absorbed] = kept
            sizes[kept] += sizes[absorbed]
            masks[kept] |= masks[absorbed]
            for column in range(keys.shape[1]):
                keys[kept, column] = max(keys[kept, column], keys[absorbed, column])
    for vertex in range(len(parents)):
        parents[vertex] = parents[parents[vertex]]
    return parents


@numba.njit(cache=True, nogil=True, inline="always")
def are_keys_compatible(
    left_keys: np.ndarray, left: int, right_keys: np.ndarray, right: int
) -> bool:
    """Return whether the rows `left` and `right` are equal wherever neither is 0."""
    is_compatible = True
    for column in range(left_keys.shape[1]):
        first, second = left_keys[left, column], right_keys[right, column]
        is_compatible &= first == second or first == 0 or second == 0
    return is_compatible


def find_components(
    edges: np.ndarray, vertex_count: int, max_size: int, forced_count: int = 0
) -> np.ndarray:
    """Return `join_records` with no other constraint than `max_size`."""
    keys, masks = np.zeros((vertex_count, 0), np.uint64), np.zeros(vertex_count, np.int64)
    return join_records(np.ascontiguousarray(edges, np.int32), forced_count, keys, masks, max_size)


@numba.njit(cache=True, nogil=True, inline="always")
def _find_root(parents: np.ndarray, vertex: int) -> int:
    while parents[vertex] != vertex:
        parents[vertex] = parents[parents[vertex]]
        vertex = parents[vertex]
    return vertex
