"""Sequence packing: several texts share a row, so that all batches have one shape."""

from typing import NamedTuple

import numpy as np

from askless.encoders.checkpoint import Checkpoint, compute_relative_bias

_MASKED_SCORE = -1e9


class PackedBatch(NamedTuple):
    """The input of the upper layers.

    Attributes
    ----------
    hidden_states : numpy.ndarray of shape (rows, row length, hidden size)
    attention_bias : numpy.ndarray of shape (rows, heads or 1, row length, row length)
        Added to the attention scores. It keeps each text from attending to another.
    pooling_indices : numpy.ndarray of shape (rows, row length)
        The text that each token is pooled into, or -1.
    """

    hidden_states: np.ndarray
    attention_bias: np.ndarray
    pooling_indices: np.ndarray


class BatchPacker:
    """Packs texts into batches of `row_count` rows of `row_length` tokens, by best fit.

    Parameters
    ----------
    checkpoint : Checkpoint
    row_count, row_length : int
    max_text_count : int
        The limit on the texts of one batch.
    """

    def __init__(
        self, checkpoint: Checkpoint, row_count: int, row_length: int, max_text_count: int
    ) -> None:
        self.max_text_count = max_text_count
        self._config = config = checkpoint.config
        self._shape = row_count, row_length
        self._relative_bias = None
        if "relative_bias" in checkpoint.weights:
            table = checkpoint.weights["relative_bias"]
            self._relative_bias = compute_relative_bias(table, config.max_token_count)
        self._start_batch()

    def add_text(self, hidden_states: np.ndarray, positions: np.ndarray) -> bool:
        """Add the tokens of one text at `positions`, or return False if they don't fit.

        `positions` is ascending and starts with 0, which is the token that "cls" pooling reads.
        """
        free_counts = self._shape[1] - self._used_counts
        rows = np.flatnonzero(free_counts >= len(positions))
        if not len(rows) or self._text_count == self.max_text_count:
            return False
        row = rows[free_counts[rows].argmin()]
        start = self._used_counts[row]
        span = slice(start, start + len(positions))
        self._batch.hidden_states[row, span] = hidden_states[positions]
        self._batch.attention_bias[row, :, span, span] = (
            0
            if self._relative_bias is None
            else self._relative_bias[:, *np.ix_(positions, positions)]
        )
        pooled = start if self._config.pooling == "cls" else span
        self._batch.pooling_indices[row, pooled] = self._text_count
        self._used_counts[row] += len(positions)
        self._text_count += 1
        return True

    def pop_batch(self) -> PackedBatch:
        """Return the texts that were added, numbered from 0, and start an empty batch."""
        batch = self._batch
        self._start_batch()
        return batch

    def _start_batch(self) -> None:
        row_count, row_length = self._shape
        head_count = 1 if self._relative_bias is None else self._config.head_count
        self._batch = PackedBatch(
            np.zeros((*self._shape, self._config.hidden_size), np.float32),
            np.full((row_count, head_count, row_length, row_length), _MASKED_SCORE, np.float32),
            np.full(self._shape, -1, np.int32),
        )
        self._used_counts = np.zeros(row_count, np.intp)
        self._text_count = 0
