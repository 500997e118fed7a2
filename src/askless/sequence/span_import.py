"""The conversion of imported spans and values to spans of a project's texts."""

import unicodedata
from collections.abc import Iterable, Sequence

from askless.core.errors import InputError
from askless.core.spans import Span


def align_spans(spans: Sequence[Span], source: str, target: str) -> list[Span]:
    """Transfer spans to a text that differs in whitespace, punctuation or Unicode normalization.

    Parameters
    ----------
    spans : sequence of Span
        Spans of `source`.
    source, target : str

    Returns
    -------
    list of Span
        Spans of `target`. A span is dropped if `target` has none of its characters.

    Raises
    ------
    InputError
        If there are spans, and the texts differ in a letter or digit.
    """
    alignment = _align_characters(source, target) if spans else {}
    aligned = []
    for span in spans:
        indices = [
            target_index
            for source_index in range(span.start, span.end)
            for target_index in alignment.get(source_index, ())
        ]
        if indices:
            aligned.append(Span(indices[0], indices[-1] + 1, span.label))
    return aligned


def locate_values(text: str, values: Iterable[tuple[str, str]]) -> list[Span]:
    """Find a span for each value: the longest values first, preferring whole words.

    Parameters
    ----------
    text : str
    values : iterable of (str, str)
        Substrings of `text` with their labels.

    Returns
    -------
    list of Span
        Spans that don't overlap.

    Raises
    ------
    InputError
        If a value does not occur outside the spans of the other values.
    """
    spans: list[Span] = []
    for value, label in sorted(values, key=lambda pair: -len(pair[0])):
        occurrences = (
            Span(start, start + len(value), label)
            for start in range(len(text))
            if text.startswith(value, start)
        )
        candidates = [span for span in occurrences if not has_overlap(span, spans)]
        if not candidates:
            raise InputError(f"{value!r} ({label}) isn't in its text")
        spans.append(min(candidates, key=lambda span: _count_adjacent_alphanumerics(text, span)))
    return spans


def has_overlap(span: Span, others: Iterable[Span]) -> bool:
    """Return whether `span` shares a character with one of `others`."""
    return any(span.start < other.end and other.start < span.end for other in others)


def _count_adjacent_alphanumerics(text: str, span: Span) -> int:
    return text[span.start - 1 : span.start].isalnum() + text[span.end : span.end + 1].isalnum()


def _align_characters(source: str, target: str) -> dict[int, list[int]]:
    """Map each index of `source` to its indices in `target`.

    Whitespace, and punctuation that `target` lacks, get no entry.
    """
    left, left_indices = _decompose_text(source)
    right, right_indices = _decompose_text(target)
    if list(filter(str.isalnum, left)) != list(filter(str.isalnum, right)):
        raise InputError(f"its spans annotate {source[:200]!r}, not the item {target[:200]!r}")
    alignment: dict[int, list[int]] = {}
    start = 0
    for source_index, character in zip(left_indices, left, strict=True):
        index = start
        while index < len(right) and right[index] != character and not right[index].isalnum():
            index += 1
        if right[index : index + 1] == character:
            alignment.setdefault(source_index, []).append(right_indices[index])
            start = index + 1
    return alignment


def _decompose_text(text: str) -> tuple[str, list[int]]:
    """Return the text in NFD without whitespace, and each character's original index."""
    parts = [unicodedata.normalize("NFD", character).strip() for character in text]
    return "".join(parts), [index for index, part in enumerate(parts) for _ in part]
