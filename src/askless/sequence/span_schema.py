"""The edits of a flat list of labels, and the migration of span answers between its versions."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy, replace
from typing import ClassVar, Self, cast

from askless.core.errors import InputError, format_names, lookup_option
from askless.core.label_schema import LabelSchema, MigratedAnswer, VersionedAnswer
from askless.core.spans import Span
from askless.sequence.label_definitions import LabelDefinition
from askless.sequence.questions import SpanQuestion
from askless.sequence.span_store import Spans


class SpanSchema[D: LabelDefinition](LabelSchema):
    """The base class of schemas whose labels mark spans.

    Spans follow their label through renames and merges. A complete answer that predates a label
    becomes partial, since its unmarked text may have that label, unless that text is only
    punctuation and whitespace.

    Parameters
    ----------
    definitions : iterable
        The labels, in any form that the subclass converts.
    label_ids : mapping, optional
        The ids of each label. By default, its index.

    Raises
    ------
    InputError
        If `definitions` is invalid.
    """

    label_noun: ClassVar[str]
    """What messages call a label."""
    _get_text: Callable[[int], str] | None = None

    def __init__(
        self, definitions: object, label_ids: Mapping[str, Sequence[int]] | None = None
    ) -> None:
        self.definitions = {entry.name: entry for entry in self._convert_definitions(definitions)}
        self.label_ids = {
            name: list(label_ids[name]) if label_ids else [index]
            for index, name in enumerate(self.definitions)
        }

    def rename_label(self, label: str, name: str) -> Self:
        """Return the version in which `label` is called `name`."""
        definition = self._get_definition(label)
        if name.strip() == label:
            return self
        renamed = replace(definition, name=self._validate_new_name(name))
        label_ids = {**self.label_ids, renamed.name: self.label_ids[label]}
        return type(self)((self.definitions | {label: renamed}).values(), label_ids)

    def merge_label(self, label: str, into: str) -> Self:
        """Return the version in which the label `into` includes `label`."""
        source, target = self._get_definition(label), self._get_definition(into)
        if source is target:
            raise InputError(f"the {self.label_noun} {label!r} can't be merged into itself")
        definitions = self.definitions | {into: self._merge_definitions(source, target)}
        del definitions[label]
        label_ids = {**self.label_ids, into: [*self.label_ids[into], *self.label_ids[label]]}
        return type(self)(definitions.values(), label_ids)

    def describe_side_effects(self, previous: Self) -> list[str]:
        if self.labels_by_id.keys() <= previous.labels_by_id.keys():
            return []
        return [
            "Earlier answers that leave a word unmarked become partial, "
            "so their strings may be asked again."
        ]

    def with_texts(self, get_text: Callable[[int], str]) -> Self:
        """Return a copy that looks up each item's text. Without it, all unmarked text counts."""
        schema = copy(self)
        schema._get_text = get_text
        return schema

    def migrate_answers(self, answers: Sequence[VersionedAnswer[Self]]) -> list[MigratedAnswer]:
        return [
            self._migrate_answer(
                cast(SpanQuestion, entry.question), cast(Spans, entry.answer), entry.schema
            )
            for entry in answers
        ]

    @abstractmethod
    def _convert_definitions(self, definitions: object) -> Iterable[D]:
        """Validate the first argument of the constructor."""

    @abstractmethod
    def _merge_definitions(self, source: D, target: D) -> D:
        """Return the definition, with the name of `target`, that includes both."""

    def _get_definition(self, label: str) -> D:
        return lookup_option(self.label_noun, label, self.definitions)

    def _append_definition(self, definition: D) -> Self:
        name = self._validate_new_name(definition.name)
        label_ids = {**self.label_ids, name: [self.create_label_id(name)]}
        return type(self)([*self.definitions.values(), replace(definition, name=name)], label_ids)

    def _validate_new_name(self, name: str) -> str:
        if (name := name.strip()) in self.definitions:
            raise InputError(
                f"there is already a {self.label_noun} {name!r}: merge the two instead"
            )
        return name

    def _migrate_answer(
        self, question: SpanQuestion, spans: Spans, previous: Self
    ) -> MigratedAnswer:
        has_new_label = not self.labels_by_id.keys() <= previous.labels_by_id.keys()
        if has_new_label and not question.partial and self._has_unmarked_word(question.item, spans):
            question = replace(question, partial=True)
        migrated_spans, reasons = [], []
        for span in spans:
            label_ids = previous.label_ids[span.label]
            successors = [self.labels_by_id[key] for key in label_ids if key in self.labels_by_id]
            if successors:
                migrated_spans.append(Span(span.start, span.end, successors[0]))
            if self.resolve_label(span.label, previous) is None:
                reasons.append(_describe_unresolved_label(self.label_noun, span.label, successors))
        conflict = "; ".join(dict.fromkeys(reasons)) or None
        return MigratedAnswer(question, tuple(migrated_spans), conflict)

    def _has_unmarked_word(self, index: int, spans: Spans) -> bool:
        if self._get_text is None:
            return True
        characters = list(self._get_text(index))
        for span in spans:
            characters[span.start : span.end] = " " * (span.end - span.start)
        return any(character.isalnum() for character in characters)


def _describe_unresolved_label(noun: str, label: str, successors: Sequence[str]) -> str:
    if len(distinct := dict.fromkeys(successors)) > 1:
        return f"the {noun} {label!r} is now split into {format_names(distinct)}"
    if successors:
        return f"the {noun} {label!r} included a {noun} that no longer exists"
    return f"the {noun} {label!r} no longer exists"
