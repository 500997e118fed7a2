"""A version of a project's entity labels, and its edits."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Self, cast

from askless.core.label_schema import LabelInfo
from askless.core.questions import JsonObject
from askless.sequence.label_definitions import join_patterns
from askless.sequence.span_schema import SpanSchema
from askless.tasks.entities.labels import EntityLabel, as_labels


class EntitySchema(SpanSchema[EntityLabel]):
    """An immutable version of the labels. A label's keywords are its gazetteer."""

    label_noun = EntityLabel.noun

    @classmethod
    def from_json(cls, value: JsonObject) -> Self:
        return cls(value["labels"], cast(dict[str, list[int]], value["label_ids"]))

    def to_json(self) -> JsonObject:
        labels = [
            asdict(label) | {"values": list(label.values)} for label in self.definitions.values()
        ]
        return {"labels": labels, "label_ids": dict(self.label_ids)}

    def list_labels(self) -> list[LabelInfo]:
        return [
            LabelInfo(name, name, name, description=label.description, keywords=label.values)
            for name, label in self.definitions.items()
        ]

    def get_edit_functions(self) -> Mapping[str, Callable[..., Self]]:
        return {
            "add": self.add_label,
            "describe": self.describe_label,
            "rename": self.rename_label,
            "merge": self.merge_label,
        }

    def add_label(
        self,
        label: str,
        *,
        description: str = "",
        values: Sequence[str] = (),
        pattern: str | None = None,
        type: str | None = None,
    ) -> Self:
        """Return the version with a new last label. The keywords are those of `EntityLabel`."""
        return self._append_definition(EntityLabel(label, description, values, pattern, type))

    def describe_label(
        self, label: str, description: str | None = None, keywords: Sequence[str] | None = None
    ) -> Self:
        """Return the version with another description or gazetteer. None keeps the current one."""
        current = self._get_definition(label)
        edited = replace(
            current,
            description=current.description if description is None else description,
            values=current.values if keywords is None else keywords,
        )
        return type(self)((self.definitions | {label: edited}).values(), self.label_ids)

    def _convert_definitions(self, definitions: object) -> list[EntityLabel]:
        return as_labels(definitions)

    def _merge_definitions(self, source: EntityLabel, target: EntityLabel) -> EntityLabel:
        """The result has the evidence of both."""
        pattern = target.pattern or source.pattern
        if source.pattern and target.pattern:
            pattern = join_patterns(target.pattern, source.pattern)
        return replace(
            target,
            description=target.description or source.description,
            values=tuple(dict.fromkeys([*target.values, *source.values])),
            pattern=pattern,
        )
