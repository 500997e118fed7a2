"""A version of a project's labels, its edits, and the migration of answers between versions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b
from typing import Self

from askless.core.errors import InputError, lookup_option
from askless.core.questions import JsonObject, Question
from askless.core.validation import call_with_validation


@dataclass(frozen=True)
class SchemaEdit:
    """An operation, such as "rename", with its positional and keyword arguments."""

    operation: str
    arguments: Sequence[object] = ()
    keywords: Mapping[str, object] = field(default_factory=dict)

    def __str__(self) -> str:
        values = [repr(value) for value in (*self.arguments, *self.keywords.values()) if value]
        return f"{self.operation.replace('_', ' ')} {', '.join(values)}".strip()


@dataclass(frozen=True)
class LabelInfo:
    """A label as lists show it. Answers refer to it by `key`, and `parent` is another key."""

    key: str
    name: str
    path: str
    parent: str | None = None
    description: str = ""
    keywords: Sequence[str] = ()
    is_target: bool = False


@dataclass(frozen=True)
class VersionedAnswer[S]:
    """An answer with the schema that its annotator saw."""

    question: Question
    answer: object
    schema: S


@dataclass(frozen=True)
class MigratedAnswer:
    """An answer in terms of the current labels.

    If those can't express what was said, `conflict` gives the reason, and `question` and `answer`
    are the closest valid form, for display and correction.
    """

    question: Question
    answer: object
    conflict: str | None = None


class LabelSchema(ABC):
    """An immutable version of a task's labels. Every edit returns a new version."""

    label_ids: Mapping[str, Sequence[int]]
    """For each label, its own stable id and then those of the labels merged into it."""

    @classmethod
    @abstractmethod
    def from_json(cls, value: JsonObject) -> Self:
        """Invert `to_json`."""

    @abstractmethod
    def to_json(self) -> JsonObject:
        """Return the form that project files store. Its keys must never change."""

    @abstractmethod
    def list_labels(self) -> list[LabelInfo]:
        """Return every label, in column order."""

    @abstractmethod
    def get_edit_functions(self) -> Mapping[str, Callable[..., Self]]:
        """Return the method for each operation: at least "add", "rename" and "merge".

        Each method raises `InputError` unless the schema that it returns is valid.
        """

    @abstractmethod
    def migrate_answers(self, answers: Sequence[VersionedAnswer[Self]]) -> list[MigratedAnswer]:
        """Express each answer in this version, without adding to or changing what it states.

        An answer's version may also be a later one, whose edit has been undone.
        """

    def migrate_question(self, question: Question, previous: Self) -> Question | None:
        """Express a skipped question in this version. Return None if it no longer exists."""
        return question

    def describe_side_effects(self, previous: Self) -> list[str]:
        """Return a sentence for each indirect change since `previous`, such as a rewritten rule."""
        return []

    def apply_edit(self, edit: SchemaEdit) -> Self:
        """Return the version after `edit`, or raise `InputError`."""
        function = lookup_option("edit", edit.operation, self.get_edit_functions())
        subject = f"arguments of {edit.operation!r}"
        return call_with_validation(function, subject, edit.arguments, edit.keywords)

    @cached_property
    def labels_by_id(self) -> dict[int, str]:
        """The label that each id now belongs to."""
        return {label_id: label for label, ids in self.label_ids.items() for label_id in ids}

    def resolve_label(self, label: str, previous: Self) -> str | None:
        """Return the label that includes `label` of `previous`, or None if no single one does."""
        labels = {self.labels_by_id.get(label_id) for label_id in previous.label_ids[label]}
        return labels.pop() if len(labels) == 1 else None

    def create_label_id(self, label: str) -> int:
        """Return the id for a new `label`.

        A counter would reuse the id of a label whose addition was undone, and with it its answers.
        """
        content = repr((label, sorted(self.labels_by_id))).encode()
        return int.from_bytes(blake2b(content, digest_size=6).digest())


class EmptySchema(LabelSchema):
    """The schema of a task whose answers name no labels."""

    def __init__(self) -> None:
        self.label_ids = {}

    @classmethod
    def from_json(cls, value: JsonObject) -> Self:
        return cls()

    def to_json(self) -> JsonObject:
        return {}

    def list_labels(self) -> list[LabelInfo]:
        return []

    def get_edit_functions(self) -> Mapping[str, Callable[..., Self]]:
        return {}

    def migrate_answers(self, answers: Sequence[VersionedAnswer[Self]]) -> list[MigratedAnswer]:
        return [MigratedAnswer(entry.question, entry.answer) for entry in answers]

    def apply_edit(self, edit: SchemaEdit) -> Self:
        raise InputError("this project's task has no labels or rules to edit")
