"""The questions whose answers are spans of a text."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, cast

from askless.core.errors import InputError
from askless.core.questions import Question
from askless.core.spans import Span


@dataclass(frozen=True)
class SpanQuestion(Question):
    """The base class of questions about the spans of the text at index `item`."""

    item: int
    partial: bool = False

    def serialize_answer(self, answer: object) -> list[list[int | str]]:
        return [[span.start, span.end, span.label] for span in cast(Iterable[Span], answer)]

    def parse_answer(self, value: object) -> tuple[Span, ...]:
        try:
            return tuple(Span(*fields) for fields in cast(Iterable[tuple[int, int, str]], value))
        except TypeError:
            raise InputError(f"not a list of [start, end, label]: {str(value)[:200]}") from None


@dataclass(frozen=True)
class WhichFields(SpanQuestion):
    """Where are this string's fields? The answer is a list of `Span`.

    Parameters
    ----------
    item : int
        The index of the string.
    partial : bool
        Whether the answer says nothing about the text outside its spans.
    """

    kind = "WhichFields"
    json_fields: ClassVar = {"item": "item", "partial": "partial"}
