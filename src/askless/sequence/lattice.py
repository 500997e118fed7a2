"""The forward-backward and Viterbi algorithms for a linear chain with BIOES tags.

A token's state is a label and a boundary tag. The last label is the outside label (O), whose runs
are tagged like spans. With one tag, every token is a span, as in a plain hidden Markov model.

The functions share these parameters. A path's score is the sum of its emissions and transitions.

emissions : ndarray of shape (token_count, tag_count, label_count)
    The score of each state at each token.
transitions : ndarray of shape (label_count + 1, label_count + 1)
    The score of a span with the column's label after one with the row's. The last row is the start
    of a text, and the last column is its end.
token_offsets : ndarray of shape (text_count + 1,)
    The index of each text's first token.
"""

from typing import NamedTuple

import numba
import numpy as np

TAG_COUNT = 4
SINGLE, BEGIN, INSIDE, END = range(TAG_COUNT)

IMPOSSIBLE = np.float32(-1e6)
"""The emission score of a forbidden state. It is finite, since fast math assumes no infinity."""

_UNREACHABLE = 1e3 * IMPOSSIBLE
_MIN_LOG_POTENTIAL = -70
"""Keeps every potential a normal float32, and every normaliser positive."""
_FAST_MATH_FLAGS = {"nsz", "arcp", "contract", "reassoc", "nnan", "ninf"}


class Posterior(NamedTuple):
    """The distribution over the paths of a batch of texts.

    Attributes
    ----------
    log_partitions : ndarray of shape (text_count,)
    marginals : ndarray of shape (token_count, tag_count, label_count)
    transition_counts : ndarray of shape (label_count + 1, label_count + 1)
        The expected number of each transition, summed over the texts.
    """

    log_partitions: np.ndarray
    marginals: np.ndarray
    transition_counts: np.ndarray


class Paths(NamedTuple):
    """One path for each text of a batch.

    Attributes
    ----------
    scores : ndarray of shape (text_count,)
    label_indices : ndarray of shape (token_count,)
    is_span_start : ndarray of shape (token_count,)
    """

    scores: np.ndarray
    label_indices: np.ndarray
    is_span_start: np.ndarray


def list_span_tags(token_count: int) -> list[int]:
    """Return the tags of a span of one or more tokens."""
    return [SINGLE] if token_count == 1 else [BEGIN, *[INSIDE] * (token_count - 2), END]


def compute_posterior(
    emissions: np.ndarray,
    transitions: np.ndarray,
    token_offsets: np.ndarray,
    runs_backward: bool = True,
) -> Posterior:
    """Run the forward-backward algorithm, with per-token scaling.

    Without `runs_backward`, only `log_partitions` is computed, and the marginals have no row.
    """
    maxima = emissions.max(axis=(1, 2))
    potentials = emissions - maxima[:, None, None]
    np.exp(np.maximum(potentials, _MIN_LOG_POTENTIAL, out=potentials), out=potentials)
    log_partitions, marginals, transition_counts = _run_forward_backward(
        potentials, np.exp(transitions, dtype=np.float64), token_offsets, runs_backward
    )
    return Posterior(
        log_partitions + _sum_by_text(maxima, token_offsets), marginals, transition_counts
    )


def find_best_paths(
    emissions: np.ndarray, transitions: np.ndarray, token_offsets: np.ndarray
) -> Paths:
    """Run the Viterbi algorithm."""
    return Paths(*_run_viterbi(emissions, transitions, token_offsets))


def compute_path_nll(
    emissions: np.ndarray, transitions: np.ndarray, token_offsets: np.ndarray, paths: Paths
) -> np.ndarray:
    """Return the negative log-likelihood of each text's path. It is 0 for an empty text."""
    token_count, tag_count, boundary_index = emissions.shape
    _, labels, is_start = paths
    has_tokens = np.diff(token_offsets) > 0
    first_tokens, last_tokens = token_offsets[:-1][has_tokens], token_offsets[1:][has_tokens] - 1
    if tag_count == 1:
        tags, is_start = np.full(token_count, SINGLE), np.ones(token_count, bool)
    else:
        is_end = np.roll(is_start, -1)
        tags = np.where(is_start, np.where(is_end, SINGLE, BEGIN), np.where(is_end, END, INSIDE))
    previous_labels = np.roll(labels, 1)
    previous_labels[first_tokens] = boundary_index
    token_scores = emissions[np.arange(token_count), tags, labels]
    token_scores += transitions[previous_labels, labels] * is_start
    token_scores[last_tokens] += transitions[labels[last_tokens], boundary_index]
    posterior = compute_posterior(emissions, transitions, token_offsets, runs_backward=False)
    return (posterior.log_partitions - _sum_by_text(token_scores, token_offsets)) * has_tokens


def _sum_by_text(token_values: np.ndarray, token_offsets: np.ndarray) -> np.ndarray:
    return np.diff(np.r_[0, np.cumsum(token_values, dtype=np.float64)][token_offsets])


@numba.njit(cache=True, nogil=True)
def _find_max_length(token_offsets: np.ndarray) -> int:
    max_length = 0
    for text_index in range(len(token_offsets) - 1):
        max_length = max(max_length, token_offsets[text_index + 1] - token_offsets[text_index])
    return max_length


@numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH_FLAGS)
def _run_forward_backward(
    potentials: np.ndarray, transitions: np.ndarray, token_offsets: np.ndarray, runs_backward: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both `potentials` and `transitions` are exponentiated scores."""
    token_count, tag_count, label_count = potentials.shape
    boundary, row_count = label_count, _find_max_length(token_offsets) + 1
    log_partitions = np.zeros(len(token_offsets) - 1)
    marginals = np.empty((token_count * runs_backward, tag_count, label_count), np.float32)
    transition_counts = np.zeros((label_count + 1, label_count + 1))
    # The forward variables after `step` tokens: a span with the label has just ended, is still
    # open, or is about to start. The backward variables are kept for the current step only.
    alpha_ended = np.zeros((row_count, label_count + 1))
    alpha_open = np.zeros((row_count, label_count))
    alpha_start = np.zeros((row_count, label_count + 1))
    beta_ended, beta_start = np.zeros(label_count + 1), np.zeros(label_count + 1)
    beta_open, scales = np.zeros(label_count), np.ones(row_count)
    alpha_ended[0, boundary] = 1
    incoming = transitions.T.copy()
    for text_index in range(len(log_partitions)):
        first_token = token_offsets[text_index]
        length = token_offsets[text_index + 1] - first_token
        for step in range(length + 1):
            for target in range(label_count + 1):
                total = 0.0
                for source in range(label_count + 1):
                    total += alpha_ended[step, source] * incoming[target, source]
                alpha_start[step, target] = total
            total = alpha_start[step, boundary]
            if step < length:
                potential, total = potentials[first_token + step], 0.0
                for label in range(label_count):
                    starting, continuing = alpha_start[step, label], alpha_open[step, label]
                    alpha_ended[step + 1, label] = starting * potential[SINGLE, label]
                    if tag_count > 1:
                        alpha_ended[step + 1, label] += continuing * potential[END, label]
                        alpha_open[step + 1, label] = (
                            starting * potential[BEGIN, label]
                            + continuing * potential[INSIDE, label]
                        )
                    total += alpha_ended[step + 1, label] + alpha_open[step + 1, label]
                for label in range(label_count):
                    alpha_ended[step + 1, label] /= total
                    alpha_open[step + 1, label] /= total
            scales[step] = total
            log_partitions[text_index] += np.log(total)
        if not runs_backward:
            continue
        beta_start[:], beta_open[:] = 0, 0
        beta_start[boundary] = 1 / scales[length]
        for step in range(length, -1, -1):
            for source in range(label_count + 1):
                total = 0.0
                for target in range(label_count + 1):
                    total += transitions[source, target] * beta_start[target]
                    transition_counts[source, target] += (
                        alpha_ended[step, source] * beta_start[target]
                    )
                beta_ended[source] = total
            beta_start[boundary] = 0
            if step == 0:
                break
            token = first_token + step - 1
            potential, marginal = potentials[token], marginals[token]
            for label in range(label_count):
                starting, continuing = alpha_start[step - 1, label], alpha_open[step - 1, label]
                if_ended = beta_ended[label] / scales[step - 1]
                if_open = beta_open[label] / scales[step - 1]
                beta_start[label] = potential[SINGLE, label] * if_ended
                marginal[SINGLE, label] = starting * beta_start[label]
                if tag_count > 1:
                    marginal[BEGIN, label] = starting * potential[BEGIN, label] * if_open
                    marginal[INSIDE, label] = continuing * potential[INSIDE, label] * if_open
                    marginal[END, label] = continuing * potential[END, label] * if_ended
                    beta_start[label] += potential[BEGIN, label] * if_open
                    beta_open[label] = (
                        potential[INSIDE, label] * if_open + potential[END, label] * if_ended
                    )
    return log_partitions, marginals, transition_counts * transitions


@numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH_FLAGS)
def _run_viterbi(
    emissions: np.ndarray, transitions: np.ndarray, token_offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    token_count, tag_count, label_count = emissions.shape
    boundary, row_count = label_count, _find_max_length(token_offsets) + 1
    path_scores = np.zeros(len(token_offsets) - 1, np.float32)
    label_indices, is_span_start = np.zeros(token_count, np.int32), np.ones(token_count, np.bool_)
    # The best scores of the three kinds of prefix that `_run_forward_backward` sums over.
    best_ended = np.full((row_count, label_count + 1), _UNREACHABLE, np.float32)
    best_open, best_start = best_ended.copy(), best_ended.copy()
    best_ended[0, boundary] = 0
    for text_index in range(len(path_scores)):
        first_token = token_offsets[text_index]
        length = token_offsets[text_index + 1] - first_token
        for step in range(length + 1):
            starting = best_start[step]
            starting[:] = _UNREACHABLE
            for source in range(label_count + 1):
                prefix_score, outgoing = best_ended[step, source], transitions[source]
                for target in range(label_count + 1):
                    starting[target] = max(starting[target], prefix_score + outgoing[target])
            if step == length:
                break
            emission = emissions[first_token + step]
            for label in range(label_count):
                best_ended[step + 1, label] = starting[label] + emission[SINGLE, label]
                if tag_count > 1:
                    continuing = best_open[step, label]
                    best_ended[step + 1, label] = max(
                        best_ended[step + 1, label], continuing + emission[END, label]
                    )
                    best_open[step + 1, label] = max(
                        starting[label] + emission[BEGIN, label],
                        continuing + emission[INSIDE, label],
                    )
        path_scores[text_index] = best_start[length, boundary]
        # Backtracking recomputes each choice, which is faster than storing back pointers.
        label, is_start = boundary, True
        for step in range(length - 1, -1, -1):
            is_end = is_start
            if is_end:
                next_label, label = label, 0
                for source in range(label_count):
                    if (
                        best_ended[step + 1, source] + transitions[source, next_label]
                        > best_ended[step + 1, label] + transitions[label, next_label]
                    ):
                        label = source
            if tag_count > 1:
                starting_tag, continuing_tag = (SINGLE, END) if is_end else (BEGIN, INSIDE)
                emission = emissions[first_token + step]
                is_start = (
                    best_start[step, label] + emission[starting_tag, label]
                    >= best_open[step, label] + emission[continuing_tag, label]
                )
            label_indices[first_token + step], is_span_start[first_token + step] = label, is_start
    return path_scores, label_indices, is_span_start
