"""The mentions of some texts, and their two table forms."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from askless.core.questions import JsonObject
from askless.core.spans import Span
from askless.features.typed_fields import ValueParser, insert_typed_columns
from askless.sequence.span_array import (
    END,
    LABEL_INDEX,
    START,
    TEXT_INDEX,
    SpanArray,
    convert_to_lists,
    convert_to_table,
)
from askless.tasks.entities.store import KnownMentions

CONFIDENCE_DECIMALS = 3


@dataclass(frozen=True)
class Mentions:
    """Spans of `texts`, with the probability that each is right and that a text has exactly its.

    Attributes
    ----------
    texts : polars.Series
    labels : sequence of str
    spans : SpanArray
    confidences : ndarray of shape (span_count,)
    text_confidences : ndarray of shape (text_count,)
    """

    texts: pl.Series
    labels: Sequence[str]
    spans: SpanArray
    confidences: np.ndarray
    text_confidences: np.ndarray

    @classmethod
    def create_empty(cls, texts: pl.Series, labels: Sequence[str]) -> Self:
        """Return no mention, with confidence 0."""
        return cls(texts, labels, np.zeros((0, 4), np.int64), np.zeros(0), np.zeros(len(texts)))

    def with_answers(self, known_by_row: Mapping[int, KnownMentions]) -> Self:
        """Return the known mentions exactly, and the predicted ones that they don't rule out."""
        offsets, text_confidences = self._get_offsets(), self.text_confidences.copy()
        is_kept, known_rows = np.ones(len(self.spans), bool), []
        for row, known in known_by_row.items():
            rows = slice(offsets[row], offsets[row + 1])
            is_kept[rows] = ~known.find_overlaps(self.spans[rows, START : END + 1])
            known_rows += [(row, s.start, s.end, self.labels.index(s.label)) for s in known.spans]
            if known.is_complete(0, len(self.texts[row])):
                text_confidences[row] = 1
        spans = np.concatenate([self.spans[is_kept], np.array(known_rows, np.int64).reshape(-1, 4)])
        confidences = np.r_[self.confidences[is_kept], np.ones(len(known_rows))]
        order = np.lexsort((spans[:, START], spans[:, TEXT_INDEX]))
        return type(self)(
            self.texts, self.labels, spans[order], confidences[order], text_confidences
        )

    def convert_to_lists(self) -> list[list[Span]]:
        """Return the spans of each text."""
        return convert_to_lists(self.spans, len(self.texts), self.labels)

    def convert_to_json(self) -> list[list[JsonObject]]:
        """Return for each text the `start`, `end`, `label` and `confidence` of its mentions."""
        entries: list[JsonObject] = [
            {"start": start, "end": end, "label": self.labels[label], "confidence": confidence}
            for (_, start, end, label), confidence in zip(
                self.spans.tolist(),
                self.confidences.round(CONFIDENCE_DECIMALS).tolist(),
                strict=True,
            )
        ]
        return [entries[first:last] for first, last in pairwise(self._get_offsets())]

    def build_text_table(self, parsers: Mapping[str, ValueParser]) -> pl.DataFrame:
        """Return a row per text: a column per label, `askless_spans` and `askless_confidence`."""
        table = insert_typed_columns(convert_to_table(self.spans, self.texts, self.labels), parsers)
        cells = [json.dumps(entries, ensure_ascii=False) for entries in self.convert_to_json()]
        return table.with_columns(
            askless_spans=pl.Series(cells, dtype=pl.String),
            askless_confidence=self.text_confidences,
        )

    def build_mention_table(self, parsers: Mapping[str, ValueParser]) -> pl.DataFrame:
        """Return a row per mention, whose `askless_row` is the index of its text."""
        labels = [self.labels[index] for index in self.spans[:, LABEL_INDEX]]
        values = [
            text[span.start : span.end]
            for text, spans in zip(self.texts, self.convert_to_lists(), strict=True)
            for span in spans
        ]
        parts = [
            parsers[label].parse_value(value) if label in parsers else {}
            for label, value in zip(labels, values, strict=True)
        ]
        suffixes = {suffix for parser in parsers.values() for suffix in parser.column_suffixes}
        strings = {"label": labels, "mention": values} | {
            suffix: [part.get(suffix, "") for part in parts]
            for suffix in sorted(suffixes, reverse=True)
        }
        return pl.DataFrame(
            {
                "askless_row": self.spans[:, TEXT_INDEX],
                "start": self.spans[:, START],
                "end": self.spans[:, END],
                **{name: pl.Series(cells, dtype=pl.String) for name, cells in strings.items()},
                "askless_confidence": self.confidences.round(CONFIDENCE_DECIMALS),
            }
        )

    def _get_offsets(self) -> list[int]:
        return np.searchsorted(self.spans[:, TEXT_INDEX], np.arange(len(self.texts) + 1)).tolist()
