"""The standing answers about the spans of texts."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import ClassVar, NamedTuple

import numpy as np
import polars as pl

from askless.core.errors import Contradiction, InputError, describe_unknown
from askless.core.questions import JsonObject, Question
from askless.core.spans import Span
from askless.core.store import AnnotationStore
from askless.features.items import find_canonical_indices
from askless.sequence.questions import SpanQuestion, WhichFields

type Spans = tuple[Span, ...]
"""A normalised answer: sorted spans that don't overlap."""


class Parse(NamedTuple):
    """The known spans of a text, and whether the text has no others."""

    spans: Spans
    is_complete: bool


class BaseSpanStore[Q: SpanQuestion](AnnotationStore[Q, Spans]):
    """Validated spans of texts. A subclass defines which answers contradict each other.

    Parameters
    ----------
    texts : polars.Series
    labels : sequence of str
        The valid labels of spans.

    Attributes
    ----------
    canonical_indices : ndarray of shape (text_count,)
        For each text, the index of the first text that equals it.
    is_blank : ndarray of shape (text_count,)
        Whether a text has only whitespace.
    """

    label_noun: ClassVar[str] = "field"
    """What messages call a label."""

    def __init__(self, texts: pl.Series, labels: Sequence[str]) -> None:
        self.texts = texts
        self.labels = list(labels)
        self.canonical_indices = find_canonical_indices(texts)
        self.is_blank = ~texts.str.contains(r"\S").to_numpy()
        super().__init__(len(texts))

    def clear(self) -> None:
        super().clear()
        self._questions_by_text: dict[int, list[Q]] = {}

    def add(self, question: Question, answer: object, *, replace: bool = False) -> dict[Q, Spans]:
        question = self.validate_question(question)
        spans = self._validate_spans(question.item, answer)
        previous = self.answers.get(question)
        is_implied = question.partial and previous is not None and set(spans) <= set(previous)
        if previous == spans or (is_implied and not replace):
            return {}
        conflicts = self._find_conflicts(question, spans)
        if conflicts and not replace:
            raise self._create_contradiction(question, spans, conflicts)
        displaced = {
            other: self.answers[other] for other in (*conflicts, question) if other in self.answers
        }
        for other in displaced:
            self.remove(other)
        self.answers[question] = spans
        canonical_index = int(self.canonical_indices[question.item])
        self._questions_by_text.setdefault(canonical_index, []).append(question)
        return displaced

    def remove(self, question: Question) -> None:
        question = self._pop_answer(question)
        self._list_answered_questions(question.item).remove(question)

    def count_spans(self) -> JsonObject:
        """Return the result of `Task.count_answers`."""
        # Several answers about one item can repeat a span.
        item_spans = {
            (question.item, span) for question, spans in self.answers.items() for span in spans
        }
        span_counts = Counter(span.label for _, span in item_spans)
        return {
            "settled": span_counts.total(),
            "labels": [{"label": name, "yes": span_counts[name]} for name in self.labels],
        }

    def _list_answered_questions(self, index: int) -> list[Q]:
        """Return the answered questions about the text at `index` and about its duplicates."""
        return self._questions_by_text.get(self.canonical_indices[index], [])

    @abstractmethod
    def _find_conflicts(self, question: Q, spans: Spans) -> list[Q]:
        """Return every answered question of the item whose answer can't stand beside `spans`."""

    def _create_contradiction(
        self, question: Q, spans: Spans, conflicts: Sequence[Q]
    ) -> Contradiction:
        describe = partial(describe_spans, self.texts[question.item], noun=self.label_noun)
        chain = [
            f"earlier answer: {describe(self.answers[other], other.partial)}" for other in conflicts
        ]
        summary = f"item {question.item}: {describe(spans)} contradicts what is known"
        return Contradiction(summary, chain, conflicts)

    def _validate_spans(self, index: int, answer: object) -> Spans:
        if isinstance(answer, str) or not isinstance(answer, Iterable):
            answer = [answer]
        length = len(self.texts[index])
        spans = sorted({self._validate_span(index, length, entry) for entry in answer})
        for left, right in pairwise(spans):
            if left.end > right.start:
                raise InputError(f"item {index}: {left} overlaps {right}")
        return tuple(spans)

    def _validate_span(self, index: int, length: int, span: object) -> Span:
        if not isinstance(span, Span):
            raise InputError(f"the answer for item {index} must be a list of Span, not {span!r}")
        if span.label not in self.labels:
            raise InputError(describe_unknown(self.label_noun, span.label, self.labels))
        is_integral = all(isinstance(bound, int | np.integer) for bound in (span.start, span.end))
        if not is_integral or not 0 <= span.start < span.end <= length:
            raise InputError(f"{span} doesn't lie within the {length} characters of item {index}")
        return Span(int(span.start), int(span.end), str(span.label))


class SpanStore(BaseSpanStore[WhichFields]):
    """At most one complete answer per text, and one partial answer that is a subset of it."""

    def validate_question(self, question: Question) -> WhichFields:
        if not isinstance(question, WhichFields):
            raise InputError(f"expected a WhichFields question, not {question!r}")
        return WhichFields(self.validate_index(question.item), bool(question.partial))

    def is_open(self, question: WhichFields) -> bool:
        answered = self._list_answered_questions(question.item)
        return not self.is_blank[question.item] and all(other.partial for other in answered)

    def get_parse(self, index: int) -> Parse | None:
        """Return what is known of the text at `index`, or None if nothing is.

        Answers about duplicates of the text apply too, unless they lack one of its own spans.
        """
        own_spans = set(self.answers.get(WhichFields(index, partial=True), ()))
        candidates = [
            question
            for question in self._list_answered_questions(index)
            if own_spans.issubset(self.answers[question])
        ]
        if not candidates:
            return None
        best = min(candidates, key=lambda question: (question.partial, question.item != index))
        return Parse(self.answers[best], is_complete=not best.partial)

    def find_parses(self, indices: np.ndarray) -> dict[int, Parse]:
        """Return the known parses of the texts at `indices`, keyed by the index into `indices`."""
        is_answered = np.isin(self.canonical_indices[indices], list(self._questions_by_text))
        return {
            row: parse
            for row in np.flatnonzero(is_answered).tolist()
            if (parse := self.get_parse(int(indices[row])))
        }

    def _find_conflicts(self, question: WhichFields, spans: Spans) -> list[WhichFields]:
        """The partial one is first, since a project withdraws it together with the complete one."""
        conflicts = []
        for other in (WhichFields(question.item, partial=True), WhichFields(question.item)):
            if other not in self.answers:
                continue
            if other.partial:
                is_consistent = set(self.answers[other]) <= set(spans)
            else:
                is_consistent = question.partial and set(spans) <= set(self.answers[other])
            if not is_consistent:
                conflicts.append(other)
        return conflicts


def describe_spans(
    text: str, spans: Sequence[Span], is_partial: bool = False, noun: str = "field"
) -> str:
    """Return the labels and substrings of `spans` as one line.

    >>> describe_spans("12 Mill Lane", [Span(0, 2, "house")], is_partial=True)
    "house='12' (partial)"
    """
    description = ", ".join(f"{span.label}={text[span.start : span.end]!r}" for span in spans)
    if is_partial:
        return f"{description or 'nothing marked'} (partial)"
    return description or f"no {noun}"


def trim_spans(text: str, spans: Sequence[Span]) -> set[Span]:
    """Return `spans` without punctuation and whitespace at their edges, for lenient scoring.

    A span without a letter or digit is dropped.
    """
    trimmed = set()
    for span in spans:
        if indices := [index for index in range(span.start, span.end) if text[index].isalnum()]:
            trimmed.add(Span(indices[0], indices[-1] + 1, span.label))
    return trimmed
