"""The question that asks for the mentions in a passage."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from askless.core.limits import MAX_CELL_CHARACTERS
from askless.core.spans import Span
from askless.sequence.passages import Passage, split_passages
from askless.sequence.questions import SpanQuestion


@dataclass(frozen=True)
class WhichEntities(SpanQuestion):
    """Which entities does this passage mention? The answer is a list of `Span`.

    All offsets refer to the whole text. An answer may also have spans outside the passage, which
    say nothing about the text around them.

    Parameters
    ----------
    item : int
        The index of the text.
    partial : bool
        Whether the passage may have other mentions than the answer's.
    start, end : int, optional
        The passage, by default the whole text.
    """

    kind = "WhichEntities"
    json_fields: ClassVar = {"item": "item", "partial": "partial", "start": "start", "end": "end"}

    start: int | None = None
    end: int | None = None

    @property
    def subject_key(self) -> tuple[int, ...]:
        return (self.item,) if self.start is None else (self.item, self.start)

    def get_range(self, text_length: int) -> tuple[int, int]:
        """Return the passage's start and end in a text of `text_length` characters."""
        return self.start or 0, text_length if self.end is None else self.end

    def overlaps(self, other: WhichEntities | Passage | Span) -> bool:
        """Return whether the passage shares a character with a passage or span of the same text."""
        start, end = self.get_range(MAX_CELL_CHARACTERS)
        return (other.start or 0) < end and (other.end is None or start < other.end)

    def select_passages(self, text: str) -> list[Passage]:
        """Return those of the text's standard passages that overlap this one."""
        return list(filter(self.overlaps, split_passages(text)))

    def select_spans(self, spans: Iterable[Span]) -> tuple[Span, ...]:
        """Return those of `spans` that overlap the passage."""
        return tuple(filter(self.overlaps, spans))


def create_question(index: int, passage: Passage) -> WhichEntities:
    """Return the canonical question about a passage of the text at `index`."""
    if passage.end - passage.start == len(passage.document):
        return WhichEntities(index)
    return WhichEntities(index, start=passage.start, end=passage.end)
