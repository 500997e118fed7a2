"""Where the values of an answer occur on its page."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

import regex

from askless.features.tfidf import UNSPACED_SCRIPTS
from askless.tasks.pages.document import Page
from askless.tasks.pages.features import END, START
from askless.tasks.pages.questions import PageValue, Value

MAX_OCCURRENCES = 500
_SPACED_LETTER = rf"[\p{{L}}\p{{M}}--[{UNSPACED_SCRIPTS}]]"
_is_inside_token = regex.compile(
    rf"(?<={_SPACED_LETTER}){_SPACED_LETTER}|(?<=\d)[.,]?\d|(?<=\d[.,])\d", regex.VERSION1
).match


@dataclass(frozen=True)
class Occurrence:
    """A span of a page's text, and the first and last node that it overlaps.

    `is_whole` tells whether the span covers those nodes entirely.
    """

    start: int
    end: int
    first_node: int
    last_node: int
    is_whole: bool


def create_occurrence(page: Page, start: int, end: int) -> Occurrence:
    """Return the occurrence that spans `page.text[start:end]`."""
    first, last = page.find_node(start), page.find_node(end - 1)
    is_whole = page.layout[first, START] == start and page.layout[last, END] == end
    return Occurrence(start, end, first, last, bool(is_whole))


def find_occurrences(page: Page, value: Value) -> list[Occurrence]:
    """Return the occurrences that `value` may stand for.

    A `PageValue` stands for the one at its offset. A string stands for all that split no word or
    number. If there is none, case and whitespace are ignored.
    """
    text = str(value)
    if isinstance(value, PageValue) and page.text.startswith(text, value.offset):
        return [create_occurrence(page, value.offset, value.offset + len(text))]
    occurrences = _find_matches(page, re.compile(re.escape(text)))
    if not occurrences:
        loose_pattern = " ?".join(map(re.escape, text.replace(" ", "")))
        occurrences = _find_matches(page, re.compile(loose_pattern, re.IGNORECASE))
    return occurrences


def list_missing_values(page: Page, values: Sequence[Value]) -> list[str]:
    """Return those of `values` that don't occur on `page`."""
    return [str(value) for value in values if not find_occurrences(page, value)]


def locate_values(
    page: Page, values: Sequence[Value], preferred: Collection[tuple[int, int]] = ()
) -> list[tuple[int, int] | None]:
    """Return a different span for each of `values`, or None if there is none left.

    The `preferred` spans come first, and then whole nodes.
    """
    spans: list[tuple[int, int] | None] = []
    for value in values:
        ranked = sorted(
            ((entry.start, entry.end) not in preferred, not entry.is_whole, entry.start, entry.end)
            for entry in find_occurrences(page, value)
        )
        spans.append(next(((a, b) for *_, a, b in ranked if (a, b) not in spans), None))
    return spans


def _find_matches(page: Page, pattern: re.Pattern[str]) -> list[Occurrence]:
    occurrences = (create_occurrence(page, *match.span()) for match in pattern.finditer(page.text))
    separate = (
        occurrence
        for occurrence in occurrences
        if _is_boundary(page, occurrence.start, page.layout[occurrence.first_node, START])
        and _is_boundary(page, occurrence.end, page.layout[occurrence.last_node, END])
    )
    return list(islice(separate, MAX_OCCURRENCES))


def _is_boundary(page: Page, offset: int, node_bound: int) -> bool:
    return offset == node_bound or not _is_inside_token(page.text, offset)
