"""Training examples: answers as constraints on the state of each token."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from askless.sequence.lattice import IMPOSSIBLE, TAG_COUNT, list_span_tags
from askless.sequence.span_store import Parse
from askless.sequence.tokenizer import TokenBatch

_OUTSIDE_LABEL = -1


@dataclass(frozen=True)
class Examples:
    """Tokenized texts with their answers.

    Attributes
    ----------
    tokens : TokenBatch
    state_mask : ndarray of shape (token_count, tag_count, label_count)
        0 where the answer allows a state and `IMPOSSIBLE` elsewhere, to add to emission scores.
    parses : sequence of Parse
        The answer for each text.
    """

    tokens: TokenBatch
    state_mask: np.ndarray
    parses: Sequence[Parse]

    @classmethod
    def from_parses(
        cls, tokens: TokenBatch, parses: Sequence[Parse], labels: Sequence[str], tag_count: int
    ) -> Self:
        """Encode one parse per text. A partial one leaves the tokens outside its spans free.

        Parameters
        ----------
        tokens : TokenBatch
        parses : sequence of Parse
        labels : sequence of str
            The labels of spans. The outside label is appended to them.
        tag_count : int
            `TAG_COUNT`, or 1 for a model without boundary tags.
        """
        is_allowed = np.ones((tokens.token_count, TAG_COUNT, len(labels) + 1), bool)
        for text_index, (spans, is_complete) in enumerate(parses):
            text_rows = is_allowed[tokens.get_token_slice(text_index)]
            token_ranges, previous_end = tokens.find_token_ranges(text_index, spans), 0
            for span, (start, end) in zip(spans, token_ranges, strict=True):
                if is_complete:
                    _restrict_to_span(text_rows[previous_end:start], _OUTSIDE_LABEL)
                _restrict_to_span(text_rows[start:end], labels.index(span.label))
                previous_end = end
            if is_complete:
                _restrict_to_span(text_rows[previous_end:], _OUTSIDE_LABEL)
        if tag_count == 1:
            is_allowed = is_allowed.any(axis=1, keepdims=True)
        return cls(tokens, np.where(is_allowed, np.float32(0), IMPOSSIBLE), parses)

    @property
    def is_complete(self) -> np.ndarray:
        """Whether each text's answer is complete."""
        return np.array([parse.is_complete for parse in self.parses], bool)

    def select_texts(self, mask: np.ndarray) -> Self:
        """Return the examples of the texts where `mask` is true."""
        return type(self)(
            self.tokens.select_texts(mask),
            self.state_mask[mask[self.tokens.text_indices]],
            list(compress(self.parses, mask)),
        )


def _restrict_to_span(is_allowed: np.ndarray, label_index: int) -> None:
    """Allow only the states that make the tokens of `is_allowed` one span."""
    if length := len(is_allowed):
        is_allowed[:] = False
        is_allowed[range(length), list_span_tags(length), label_index] = True
