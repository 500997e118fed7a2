"""A* search over spans, for the best path under constraints on a whole text.

`emissions`, `transitions` and `token_offsets` are as in `askless.sequence.lattice`.
"""

import heapq

import numba
import numpy as np

from askless.sequence.lattice import BEGIN, END, INSIDE, SINGLE

CONSTRAINT_PENALTY = 1e4
"""The cost of breaking a constraint. It is finite, so that a text always has a best path."""

MAX_EXPANDED_NODES = 3_000
"""After this many nodes the search continues greedily, and may miss the optimum."""

MAX_RESCORED_TOKENS = 150
MIN_RESCORED_PENALTY = 0.5

_DISALLOWED = -100 * CONSTRAINT_PENALTY
_BOUND_TOLERANCE = 0.01


@numba.njit(cache=True, nogil=True)
def search_constrained_path(
    emissions: np.ndarray,
    transitions: np.ndarray,
    repeat_penalties: np.ndarray,
    required_labels: np.ndarray,
    is_allowed: np.ndarray,
    lower_bound: float,
    label_indices: np.ndarray,
    is_span_start: np.ndarray,
) -> float:
    """Find the path of one text with the highest score after penalties.

    Parameters
    ----------
    emissions, transitions : ndarray
        The scores of the text's tokens, with all four boundary tags.
    repeat_penalties : ndarray of shape (label_count,)
        The cost of each span of a label after its first.
    required_labels : ndarray
        The indices of the labels that must occur.
    is_allowed : ndarray of shape (token_count, max_span_length, label_count)
        At `[start, length - 1, label]`, whether that span may have that label.
    lower_bound : float
        A penalised score that some path reaches, for pruning.
    label_indices, is_span_start : ndarray of shape (token_count,)
        Receive the path. They are unchanged if there is none.

    Returns
    -------
    float
        The path's score without penalties, or `-inf` if there is no path.
    """
    token_count, _, label_count = emissions.shape
    span_scores = _compute_span_scores(emissions, is_allowed)
    heuristics = _compute_heuristics(span_scores, transitions, required_labels)
    # A node is (-estimate, end token, label, bit set of used labels, penalised score, score,
    # index of its parent in `expanded`).
    frontier = [(0.0, 0, label_count, 0, 0.0, 0.0, -1)]
    expanded = frontier[:0]
    while frontier:
        node = heapq.heappop(frontier)
        expanded.append(node)
        _, start, previous_label, used_labels, penalized_score, score, _ = node
        if start == token_count:
            _write_path(expanded, label_indices, is_span_start)
            return float(score + transitions[previous_label, label_count])
        if len(expanded) > MAX_EXPANDED_NODES:
            frontier, lower_bound = frontier[:0], -np.inf
        parent = len(expanded) - 1
        for end in range(start + 1, min(start + is_allowed.shape[1], token_count) + 1):
            for label in range(label_count):
                step = (
                    transitions[previous_label, label] + span_scores[start, end - start - 1, label]
                )
                penalty = repeat_penalties[label] * (used_labels >> label & 1)
                reached, now_used = penalized_score + step - penalty, used_labels | 1 << label
                remaining = heuristics[0, end, label]
                for index in range(len(required_labels)):
                    if not now_used >> required_labels[index] & 1:
                        remaining = min(remaining, heuristics[index + 1, end, label])
                estimate = reached + remaining
                if estimate >= lower_bound - _BOUND_TOLERANCE and step > _DISALLOWED / 2:
                    child = (-estimate, end, label, now_used, reached, score + step, parent)
                    heapq.heappush(frontier, child)
    return -np.inf


@numba.njit(cache=True, nogil=True)
def apply_repeat_penalties(
    emissions: np.ndarray,
    transitions: np.ndarray,
    token_offsets: np.ndarray,
    repeat_penalties: np.ndarray,
    path_scores: np.ndarray,
    label_indices: np.ndarray,
    is_span_start: np.ndarray,
) -> None:
    """Replace each Viterbi path that repeats a label by the best path after `repeat_penalties`.

    The last three arguments are the fields of `Paths`, and are changed in place. A text of more
    than `MAX_RESCORED_TOKENS` tokens keeps its path.
    """
    shape = (MAX_RESCORED_TOKENS, MAX_RESCORED_TOKENS, len(repeat_penalties))
    is_allowed, no_required_labels = np.ones(shape, np.bool_), token_offsets[:0]
    for text_index in range(len(path_scores)):
        start, end = token_offsets[text_index], token_offsets[text_index + 1]
        used_labels, penalty = 0, 0.0
        for token in range(start, end):
            if is_span_start[token]:
                label = label_indices[token]
                penalty += repeat_penalties[label] * (used_labels >> label & 1)
                used_labels |= 1 << label
        if penalty > MIN_RESCORED_PENALTY and end - start <= MAX_RESCORED_TOKENS:
            path_scores[text_index] = search_constrained_path(
                emissions[start:end],
                transitions,
                repeat_penalties,
                no_required_labels,
                is_allowed[:, : end - start],
                path_scores[text_index] - penalty,
                label_indices[start:end],
                is_span_start[start:end],
            )


@numba.njit(cache=True, nogil=True)
def _compute_span_scores(emissions: np.ndarray, is_allowed: np.ndarray) -> np.ndarray:
    """Return the summed emissions of each span, indexed like `is_allowed`."""
    token_count, _, label_count = emissions.shape
    max_length = is_allowed.shape[1]
    span_scores = np.full((token_count, max_length, label_count), _DISALLOWED, np.float32)
    prefix_scores = np.empty(label_count, np.float32)
    for start in range(token_count):
        for offset in range(min(max_length, token_count - start)):
            for label in range(label_count):
                if offset == 0:
                    score = emissions[start, SINGLE, label]
                    prefix_scores[label] = emissions[start, BEGIN, label]
                else:
                    score = prefix_scores[label] + emissions[start + offset, END, label]
                    prefix_scores[label] += emissions[start + offset, INSIDE, label]
                if is_allowed[start, offset, label]:
                    span_scores[start, offset, label] = score
    return span_scores


@numba.njit(cache=True, nogil=True)
def _compute_heuristics(
    span_scores: np.ndarray, transitions: np.ndarray, required_labels: np.ndarray
) -> np.ndarray:
    """Return admissible bounds on the rest of a path, from a backward semi-Markov Viterbi pass.

    `[0, start, label]` is the best score from token `start` on, after a span with `label`.
    `[index + 1, start, label]` is the best such score that includes `required_labels[index]`.
    """
    token_count, max_length, label_count = span_scores.shape
    shape = (len(required_labels) + 1, token_count + 1, label_count + 1)
    heuristics = np.full(shape, _DISALLOWED, np.float32)
    suffix_scores = np.empty(label_count, np.float32)
    for layer in range(len(required_labels) + 1):
        for label in range(label_count + 1):
            penalty = CONSTRAINT_PENALTY * (layer > 0)
            heuristics[layer, token_count, label] = transitions[label, label_count] - penalty
        for start in range(token_count - 1, -1, -1):
            suffix_scores[:] = _DISALLOWED
            for offset in range(min(max_length, token_count - start)):
                for label in range(label_count):
                    is_satisfied = layer == 0 or required_labels[layer - 1] == label
                    remaining = heuristics[0 if is_satisfied else layer, start + offset + 1, label]
                    score = span_scores[start, offset, label] + remaining
                    suffix_scores[label] = max(suffix_scores[label], score)
            for source in range(label_count + 1):
                for label in range(label_count):
                    score = transitions[source, label] + suffix_scores[label]
                    heuristics[layer, start, source] = max(heuristics[layer, start, source], score)
    return heuristics


@numba.njit(cache=True, nogil=True)
def _write_path(
    expanded: list[tuple[float, int, int, int, float, float, int]],
    label_indices: np.ndarray,
    is_span_start: np.ndarray,
) -> None:
    """Follow the parents of the last node in `expanded`."""
    _, end, label, _, _, _, parent = expanded[-1]
    while parent >= 0:
        _, start, previous_label, _, _, _, parent = expanded[parent]
        label_indices[start:end] = label
        is_span_start[start:end] = False
        is_span_start[start] = True
        end, label = start, previous_label
