"""The base class of questions. A question is a value that a learner accepts any answer to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

type JsonObject = dict[str, object]


@dataclass(frozen=True)
class Question:
    """A question about one or more items of a pool.

    Subclasses are frozen dataclasses. They override `serialize_answer` and `parse_answer` unless
    the answer is a bool.
    """

    kind: ClassVar[str]
    """The tag in project files, exports and the HTTP API. It must never change."""
    json_fields: ClassVar[Mapping[str, str]]
    """The attribute name for each JSON key. The keys must never change."""
    item_fields: ClassVar[tuple[str, ...]] = ("item",)
    """The attributes that hold item indices."""

    @property
    def item_indices(self) -> tuple[int, ...]:
        """The indices of the items that the question is about."""
        return tuple([getattr(self, name) for name in self.item_fields])

    @property
    def subject_key(self) -> tuple[int, ...]:
        """Equal for questions about the same thing: their items, or the same part of an item."""
        return self.item_indices

    def with_item_indices(self, indices: Sequence[int]) -> Self:
        """Return the same question about the items at `indices`."""
        return replace(self, **dict(zip(self.item_fields, indices, strict=True)))

    def to_json(self) -> JsonObject:
        """Return `kind` and every field that is not None."""
        values = {key: getattr(self, name) for key, name in self.json_fields.items()}
        return {"kind": self.kind} | {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in values.items()
            if value is not None
        }

    def serialize_answer(self, answer: object) -> object:
        """Return `answer` as a JSON value."""
        return bool(answer)

    def parse_answer(self, value: object) -> object:
        """Return the JSON `value` in a form that `AnnotationStore.add` validates."""
        return value
