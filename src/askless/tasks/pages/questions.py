"""The question that asks for a page's values, and the form of its answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, cast

from askless.core.errors import InputError
from askless.core.questions import JsonObject, Question


@dataclass(frozen=True)
class PageValue:
    """A value with its position, as a click on the page gives it.

    Parameters
    ----------
    text : str
    offset : int
        Where `text` starts in `PageExtractor.get_page_text`, in code points.
    """

    text: str
    offset: int

    def __str__(self) -> str:
        return self.text


type Value = str | PageValue
type PageAnswer = dict[str, list[Value]]
"""The values of each field. A field with no values is absent, and one with no key is unknown."""


@dataclass(frozen=True)
class WhichValues(Question):
    """What are this page's values? The answer maps fields to lists of strings or `PageValue`.

    An empty list says that the page lacks the field. A field that is left out stays unknown.

    Parameters
    ----------
    item : int
        The index of the page.
    """

    kind = "WhichValues"
    json_fields: ClassVar = {"item": "item"}

    item: int

    def serialize_answer(self, answer: object) -> JsonObject:
        return {
            name: [
                value if isinstance(value, str) else {"text": value.text, "offset": value.offset}
                for value in values
            ]
            for name, values in cast(PageAnswer, answer).items()
        }

    def parse_answer(self, value: object) -> PageAnswer:
        try:
            return {
                name: [_parse_value(entry) for entry in _require_list(entries)]
                for name, entries in cast(Mapping[str, object], value).items()
            }
        except AttributeError, TypeError:
            raise InputError(f"not a list of values for each field: {str(value)[:200]}") from None


def _require_list(entries: object) -> list[Any]:
    if not isinstance(entries, list):
        raise TypeError
    return entries


def _parse_value(entry: Any) -> Value:
    return entry if isinstance(entry, str) else PageValue(**entry)


def describe_values(answer: Mapping[str, list[Value]]) -> str:
    """Return `answer` as one line.

    >>> describe_values({"title": ["Emma"], "author": []})
    'title: Emma; author: (none)'
    """
    return "; ".join(
        f"{name}: {' | '.join(map(str, values)) or '(none)'}" for name, values in answer.items()
    )
