"""How typical a parse's sequence of fields is, which the likelihood of its tokens misses.

A confident wrong parse usually merges two fields, repeats one, or uses a rare one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from askless.core.spans import Span
from askless.sequence.span_array import LABEL_INDEX, TEXT_INDEX, SpanArray
from askless.storage.stored_types import stored_type

_HASH_BASE = 1_000_003


@stored_type(
    "segment.layout_statistics",
    {"layout_hashes": "layout_hashes", "field_shares": "field_shares", "means": "means"},
)
@dataclass(frozen=True)
class LayoutStatistics:
    """The field sequences of the answers.

    Attributes
    ----------
    layout_hashes : ndarray of shape (answer_count,)
        The hash of each answer's sequence of fields, sorted.
    field_shares : ndarray of shape (field_count,)
        The smoothed share of the answers that have each field.
    means : ndarray of shape (2,)
        The answers' mean of `log(1 + span count)`, and the share of them that repeat a field.
    """

    layout_hashes: np.ndarray
    field_shares: np.ndarray
    means: np.ndarray

    @classmethod
    def from_parses(cls, parses: Sequence[Sequence[Span]], field_names: Sequence[str]) -> Self:
        """Count the spans of complete answers."""
        rows = [
            (index, span.start, span.end, field_names.index(span.label))
            for index, spans in enumerate(parses)
            for span in spans
        ]
        hashes, counts = _summarize_texts(
            np.array(rows, np.int64).reshape(-1, 4), len(parses), len(field_names)
        )
        shares = ((counts > 0).sum(axis=0) + 1) / (len(parses) + 1)
        return cls(
            np.sort(hashes), shares, _describe_counts(counts).sum(axis=1) / max(len(parses), 1)
        )

    def compute_features(self, spans: SpanArray, text_count: int) -> list[np.ndarray]:
        """Return four columns for the calibration.

        They are the log span count and whether a field repeats, both relative to the answers; the
        log share of the rarest field; and the log count of answers with the same sequence.
        """
        hashes, counts = _summarize_texts(spans, text_count, len(self.field_shares))
        first, last = (
            np.searchsorted(self.layout_hashes, hashes, side) for side in ("left", "right")
        )
        return [
            *(_describe_counts(counts) - self.means[:, None]),
            np.log(np.where(counts > 0, self.field_shares, 1).min(axis=1)),
            np.log1p(last - first),
        ]


def _summarize_texts(
    spans: SpanArray, text_count: int, field_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each text's polynomial hash of its fields, and its count of each field."""
    texts, fields = spans[:, TEXT_INDEX], spans[:, LABEL_INDEX]
    positions = np.arange(len(spans)) - np.searchsorted(texts, texts)
    hashes = np.zeros(text_count, np.int64)
    np.add.at(hashes, texts, (fields + 1) * np.int64(_HASH_BASE) ** positions)
    counts = np.bincount(texts * field_count + fields, minlength=text_count * field_count)
    return hashes, counts.reshape(text_count, field_count)


def _describe_counts(counts: np.ndarray) -> np.ndarray:
    return np.array([np.log1p(counts.sum(axis=1)), (counts > 1).any(axis=1)])
