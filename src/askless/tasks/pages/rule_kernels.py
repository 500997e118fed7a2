"""Numba kernels that evaluate rules.

During induction, a rule is a bit mask of the features on which a node must equal a seed node, and
a node is the mask of the features on which it does.
"""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True)
def compare_to_seed(features: np.ndarray, seed: np.ndarray) -> np.ndarray:
    """Return the mask of each row of `features`: bit j tells whether column j equals `seed[j]`."""
    masks = np.zeros(len(features), np.int64)
    for row in range(len(features)):
        mask = 0
        for index in range(len(seed)):
            mask |= int(features[row, index] == seed[index]) << index
        masks[row] = mask
    return masks


@numba.njit(cache=True, nogil=True)
def sum_selected_groups(
    rules: np.ndarray, masks: np.ndarray, groups: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Sum, for each rule, the value of the first node that it selects in each group.

    `masks`, `groups` and `values` describe the nodes. Those of a group must be adjacent.
    """
    sums = np.zeros(len(rules))
    for index, rule in enumerate(rules):
        total, last_group = 0.0, -1
        for row in range(len(masks)):
            if masks[row] & rule == rule and groups[row] != last_group:
                total, last_group = total + values[row], groups[row]
        sums[index] = total
    return sums


@numba.njit(cache=True, nogil=True)
def count_selected(rules: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Return how many of `masks` each rule selects."""
    counts = np.zeros(len(rules), np.int64)
    for index, rule in enumerate(rules):
        count = 0
        for mask in masks:
            count += mask & rule == rule
        counts[index] = count
    return counts


@numba.njit(cache=True, nogil=True, fastmath=True)
def compute_max_similarity(
    features: np.ndarray, references: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return each row's greatest sum of `weights` over the columns that equal one reference's."""
    similarities = np.zeros(len(features))
    for row in range(len(features)):
        for reference in range(len(references)):
            total = 0.0
            for index in range(len(weights)):
                total += weights[index] * (features[row, index] == references[reference, index])
            similarities[row] = max(similarities[row], total)
    return similarities


@numba.njit(cache=True, nogil=True)
def collect_votes(
    features: np.ndarray, rules: np.ndarray, slicer_count: int
) -> list[tuple[int, int, int]]:
    """Return (node, slicer index, members) for each node and slicer that a stored rule selects.

    A row of `rules` holds three columns, their three hashes, the index of its slicer and the bit
    mask of the committee members that it stands for.
    """
    votes = []
    members = np.zeros(slicer_count, np.int64)
    for node in range(len(features)):
        for index in range(len(rules)):
            if (
                features[node, rules[index, 0]] == rules[index, 3]
                and features[node, rules[index, 1]] == rules[index, 4]
                and features[node, rules[index, 2]] == rules[index, 5]
            ):
                members[rules[index, 6]] |= rules[index, 7]
        for slicer_index in range(slicer_count):
            if members[slicer_index]:
                votes.append((node, slicer_index, members[slicer_index]))
                members[slicer_index] = 0
    return votes
