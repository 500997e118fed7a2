"""The best spans of a lattice, with their posterior probabilities."""

from typing import NamedTuple

import numpy as np

from askless.sequence.lattice import (
    BEGIN,
    END,
    INSIDE,
    SINGLE,
    compute_posterior,
    find_best_paths,
)
from askless.sequence.span_array import SpanArray

_MIN_PROBABILITY = 1e-30


class Decoding(NamedTuple):
    """The most probable mentions of some texts.

    Attributes
    ----------
    spans : SpanArray
    span_probabilities : ndarray of shape (span_count,)
        The probability of a mention with exactly those boundaries and that label.
    text_nlls : ndarray of shape (text_count,)
        The negative log probability that a text has exactly those mentions.
    """

    spans: SpanArray
    span_probabilities: np.ndarray
    text_nlls: np.ndarray


def decode_spans(
    emissions: np.ndarray, transitions: np.ndarray, token_offsets: np.ndarray, bounds: np.ndarray
) -> Decoding:
    """Run the Viterbi and forward-backward algorithms; see `askless.sequence.lattice`.

    `bounds` has each token's start and end. Without boundary tags, adjacent tokens with one label
    form a span, whose probability is approximated by that of its least probable token.
    """
    token_count, tag_count, label_count = emissions.shape
    if not token_count:
        return Decoding(np.zeros((0, 4), np.int64), np.zeros(0), np.zeros(len(token_offsets) - 1))
    scores, labels, is_start = find_best_paths(emissions, transitions, token_offsets)
    posterior = compute_posterior(emissions, transitions, token_offsets)
    marginals = np.maximum(posterior.marginals[np.arange(token_count), :, labels], _MIN_PROBABILITY)
    if tag_count == 1:
        is_start = labels != np.roll(labels, 1)
        is_start[token_offsets[token_offsets < token_count]] = True
    starts = np.flatnonzero(is_start)
    if tag_count == 1:
        probabilities = np.minimum.reduceat(marginals[:, SINGLE], starts)
    else:
        probabilities = np.multiply.reduceat(_compute_conditionals(marginals, is_start), starts)
    last_tokens = np.r_[starts[1:], token_count] - 1
    text_indices = np.searchsorted(token_offsets, starts, side="right") - 1
    spans = np.column_stack(
        [text_indices, bounds[starts, 0], bounds[last_tokens, 1], labels[starts]]
    )
    is_mention = labels[starts] < label_count - 1
    nlls = (posterior.log_partitions - scores) * (np.diff(token_offsets) > 0)
    return Decoding(spans[is_mention], probabilities[is_mention].astype(float), nlls)


def _compute_conditionals(marginals: np.ndarray, is_start: np.ndarray) -> np.ndarray:
    """Return the probability of each token's tag, given the earlier tags of its span.

    A span is open after a token exactly if the next one is INSIDE or END, and the chain is Markov.
    """
    is_end = np.roll(is_start, -1)
    starting = np.where(is_end, marginals[:, SINGLE], marginals[:, BEGIN])
    continuing = np.where(is_end, marginals[:, END], marginals[:, INSIDE])
    return np.where(is_start, starting, continuing / (marginals[:, INSIDE] + marginals[:, END]))
