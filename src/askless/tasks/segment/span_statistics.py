"""Statistics of whole spans, which a token model can't express: edge punctuation and repeats."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numba
import numpy as np
import polars as pl

from askless.core.spans import Span
from askless.features.characters import encode_code_points
from askless.sequence.character_classes import PUNCTUATION, classify_code_points
from askless.sequence.examples import Examples
from askless.sequence.span_array import END, LABEL_INDEX, START, TEXT_INDEX, SpanArray
from askless.storage.stored_types import stored_type
from askless.tasks.segment.hyperparameters import Hyperparameters

_LEADING, _TRAILING = range(2)
_MAX_CODE_POINT = 255
"""All higher code points share this entry of the punctuation mask."""


@stored_type(
    "segment.span_statistics",
    {"punctuation_mask": "punctuation_mask", "repeat_penalties": "repeat_penalties"},
)
@dataclass(frozen=True)
class SpanStatistics:
    """What the answers show about each field's spans.

    Attributes
    ----------
    punctuation_mask : ndarray of shape (2, field_count, 256)
        Whether a span includes a punctuation mark that precedes its first token, and one that
        follows its last token.
    repeat_penalties : ndarray of shape (field_count + 1,)
        The cost of each further span of a field in one string. The last is the outside label's.
    """

    punctuation_mask: np.ndarray
    repeat_penalties: np.ndarray

    @classmethod
    def from_examples(
        cls, examples: Examples, field_names: Sequence[str], hyperparameters: Hyperparameters
    ) -> Self:
        """Estimate the statistics: the mask by majority vote, and the penalties from counts."""
        return cls(
            _estimate_punctuation_mask(examples, field_names, hyperparameters),
            _estimate_repeat_penalties(examples, field_names, hyperparameters),
        )

    def extend_spans(self, texts: pl.Series, spans: SpanArray) -> SpanArray:
        """Return token-aligned `spans` with the adjacent punctuation that their fields include."""
        code_points, text_offsets = encode_code_points(texts)
        classes = classify_code_points(code_points)
        return _extend_spans(code_points, classes, text_offsets, spans, self.punctuation_mask)


def _estimate_punctuation_mask(
    examples: Examples, field_names: Sequence[str], hyperparameters: Hyperparameters
) -> np.ndarray:
    tokens, votes = examples.tokens, np.zeros((2, len(field_names), _MAX_CODE_POINT + 1))
    for text_index, (spans, _) in enumerate(examples.parses):
        text, bounds = tokens.texts[text_index], tokens.bounds[tokens.get_token_slice(text_index)]
        # Gap i precedes token i, and the last gap follows the last token.
        gap_starts, gap_ends = [0, *bounds[:, 1].tolist()], [*bounds[:, 0].tolist(), len(text)]
        token_ranges = tokens.find_token_ranges(text_index, spans)
        for span, (start, end) in zip(spans, token_ranges, strict=True):
            if start == end:
                continue
            field_index = field_names.index(span.label)
            leading = range(gap_starts[start], gap_ends[start])[::-1]
            trailing = range(gap_starts[end], gap_ends[end])
            for side, offsets in ((_LEADING, leading), (_TRAILING, trailing)):
                for character, vote in _iter_edge_votes(text, span, offsets):
                    votes[side, field_index, min(ord(character), _MAX_CODE_POINT)] += vote
    smoothed_votes = (
        votes
        + hyperparameters.other_field_vote * np.sign(votes.sum(axis=1, keepdims=True))
        + hyperparameters.other_mark_vote * np.sign(votes.sum(axis=(1, 2), keepdims=True))
    )
    return smoothed_votes > 0


def _iter_edge_votes(text: str, span: Span, offsets: range) -> Iterator[tuple[str, int]]:
    """Yield 1 for each mark at `offsets` that `span` includes, then -1 for the next mark."""
    for offset in offsets:
        if text[offset].isspace():
            return
        if not span.start <= offset < span.end:
            yield text[offset], -1
            return
        yield text[offset], 1


def _estimate_repeat_penalties(
    examples: Examples, field_names: Sequence[str], hyperparameters: Hyperparameters
) -> np.ndarray:
    span_counts, repeat_counts = np.zeros((2, len(field_names)))
    for spans, _ in examples.parses:
        for label, count in Counter(span.label for span in spans).items():
            span_counts[field_names.index(label)] += count
            repeat_counts[field_names.index(label)] += count - 1
    prior_repeats, prior_spans = hyperparameters.repeat_prior
    pooled_rate = (repeat_counts.sum() + prior_repeats) / (span_counts.sum() + prior_spans)
    rates = (repeat_counts + pooled_rate) / (span_counts + 1)
    return np.append(-hyperparameters.repeat_penalty_weight * np.log(rates), 0).astype(np.float32)


@numba.njit(cache=True, nogil=True)
def _extend_spans(
    code_points: np.ndarray,
    classes: np.ndarray,
    text_offsets: np.ndarray,
    spans: np.ndarray,
    punctuation_mask: np.ndarray,
) -> np.ndarray:
    extended, previous_end = spans.copy(), 0
    for span in extended:
        text_start, text_end = text_offsets[span[TEXT_INDEX]], text_offsets[span[TEXT_INDEX] + 1]
        start, end, field_index = (
            text_start + span[START],
            text_start + span[END],
            span[LABEL_INDEX],
        )
        while start > max(text_start, previous_end) and classes[start - 1] == PUNCTUATION:
            mark = min(code_points[start - 1], _MAX_CODE_POINT)
            if not punctuation_mask[_LEADING, field_index, mark]:
                break
            start -= 1
        while end < text_end and classes[end] == PUNCTUATION:
            mark = min(code_points[end], _MAX_CODE_POINT)
            if not punctuation_mask[_TRAILING, field_index, mark]:
                break
            end += 1
        span[START], span[END], previous_end = start - text_start, end - text_start, end
    return extended
