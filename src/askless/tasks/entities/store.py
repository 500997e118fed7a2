"""The standing answers about passages of texts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import SupportsIndex

import numpy as np

from askless.core.errors import InputError
from askless.core.questions import Question
from askless.core.spans import Span
from askless.sequence.span_store import BaseSpanStore, Spans
from askless.tasks.entities.questions import WhichEntities

type Range = tuple[int, int]


@dataclass(frozen=True)
class KnownMentions:
    """What is known of one text.

    Attributes
    ----------
    spans : tuple of Span
        Sorted and disjoint.
    complete_ranges : tuple of (int, int)
        The sorted, maximal ranges that have no mention but `spans`.
    """

    spans: Spans = ()
    complete_ranges: tuple[Range, ...] = ()

    def is_complete(self, start: int, end: int) -> bool:
        """Return whether every mention from `start` to `end` is known."""
        return any(first <= start and end <= last for first, last in self.complete_ranges)

    def excludes(self, spans: Iterable[Span]) -> bool:
        """Return whether one of `spans` can't be a mention."""
        bounds = [(span.start, span.end) for span in set(spans).difference(self.spans)]
        return bool(bounds) and bool(self.find_overlaps(np.array(bounds)).any())

    def find_overlaps(self, bounds: np.ndarray) -> np.ndarray:
        """Return whether each row of a start and an end overlaps a span or a complete range."""
        ranges = _merge_ranges([*self.complete_ranges, *((s.start, s.end) for s in self.spans)])
        starts, ends = np.array(ranges, np.int64).reshape(-1, 2).T
        return np.searchsorted(ends, bounds[:, 0], "right") < np.searchsorted(starts, bounds[:, 1])

    def contradicts(self, other: KnownMentions) -> bool:
        """Return whether both can't be true."""
        return self.spans != other.spans and (
            self.excludes(other.spans) or other.excludes(self.spans)
        )

    @classmethod
    def combine(cls, parts: list[KnownMentions]) -> KnownMentions:
        """Return the conjunction of consistent `parts`."""
        spans = tuple(sorted({span for part in parts for span in part.spans}))
        return cls(spans, _merge_ranges(r for part in parts for r in part.complete_ranges))


class EntityStore(BaseSpanStore[WhichEntities]):
    """Any answers about a text's passages, as long as one set of mentions satisfies them all."""

    label_noun = "label"

    def clear(self) -> None:
        super().clear()
        self._known_by_item: dict[int, tuple[list[Spans], list[WhichEntities], KnownMentions]] = {}

    def validate_question(self, question: Question) -> WhichEntities:
        if not isinstance(question, WhichEntities):
            raise InputError(f"expected a WhichEntities question, not {question!r}")
        index, is_partial = self.validate_index(question.item), bool(question.partial)
        if question.start is None and question.end is None:
            return WhichEntities(index, is_partial)
        length = self.get_length(index)
        start, end = question.get_range(length)
        is_integral = isinstance(start, SupportsIndex) and isinstance(end, SupportsIndex)
        if not is_integral or not 0 <= start < end <= length:
            raise InputError(
                f"the passage from {start!r} to {end!r} doesn't lie within the "
                f"{length} characters of item {index}"
            )
        if (start, end) == (0, length):
            return WhichEntities(index, is_partial)
        return WhichEntities(index, is_partial, int(start), int(end))

    def is_open(self, question: WhichEntities) -> bool:
        if self.is_blank[question.item]:
            return False
        if not self._list_answered_questions(question.item):
            return True
        passage = question.get_range(self.get_length(question.item))
        return not self.get_known_mentions(question.item).is_complete(*passage)

    def get_length(self, index: int) -> int:
        """Return the number of characters of the text at `index`."""
        return len(self.texts[index])

    def get_known_mentions(self, index: int) -> KnownMentions:
        """Combine the text's own answers with the consistent ones about its duplicates."""
        questions = self._list_answered_questions(index)
        if not questions:
            return KnownMentions()
        key = [self.answers[question] for question in questions], list(questions)
        if (cached := self._known_by_item.get(index)) is None or cached[:2] != key:
            cached = self._known_by_item[index] = *key, self._combine_answers(index)
        return cached[2]

    def find_known_mentions(self, indices: np.ndarray) -> dict[int, KnownMentions]:
        """Return what is known of the answered texts, keyed by the index into `indices`."""
        is_answered = np.isin(self.canonical_indices[indices], list(self._questions_by_text))
        return {
            row: self.get_known_mentions(int(indices[row]))
            for row in np.flatnonzero(is_answered).tolist()
            if self._list_answered_questions(int(indices[row]))
        }

    def _combine_answers(self, index: int) -> KnownMentions:
        length = self.get_length(index)
        own_parts, other_parts = list[KnownMentions](), list[KnownMentions]()
        for question in self._list_answered_questions(index):
            part = _interpret_answer(question, self.answers[question], length)
            (own_parts if question.item == index else other_parts).append(part)
        known = KnownMentions.combine(own_parts)
        for part in other_parts:
            if not known.contradicts(part):
                known = KnownMentions.combine([known, part])
        return known

    def _find_conflicts(self, question: WhichEntities, spans: Spans) -> list[WhichEntities]:
        length, conflicts = self.get_length(question.item), []
        statement = _interpret_answer(question, spans, length)
        for other in self._list_answered_questions(question.item):
            if other == question:  # A question has one answer, which only a superset refines.
                is_conflict = not (question.partial and set(self.answers[other]) <= set(spans))
            else:
                is_conflict = other.item == question.item and statement.contradicts(
                    _interpret_answer(other, self.answers[other], length)
                )
            if is_conflict:
                conflicts.append(other)
        return sorted(conflicts, key=lambda other: not other.partial)


def _interpret_answer(question: WhichEntities, spans: Spans, text_length: int) -> KnownMentions:
    return KnownMentions(spans, () if question.partial else (question.get_range(text_length),))


def _merge_ranges(ranges: Iterable[Range]) -> tuple[Range, ...]:
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)
