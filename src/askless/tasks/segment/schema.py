"""A version of a project's fields, and its edits."""

from collections.abc import Callable, Mapping, Sequence
from typing import Self, cast

from askless.core.label_schema import LabelInfo
from askless.core.questions import JsonObject
from askless.sequence.label_definitions import join_patterns
from askless.sequence.span_schema import SpanSchema
from askless.tasks.segment.fields import Field, as_fields


class FieldSchema(SpanSchema[Field]):
    """An immutable version of the fields."""

    label_noun = Field.noun

    @property
    def fields(self) -> dict[str, Field]:
        """The fields by name."""
        return self.definitions

    @classmethod
    def from_json(cls, value: JsonObject) -> Self:
        return cls(value["fields"], cast(dict[str, list[int]], value["label_ids"]))

    def to_json(self) -> JsonObject:
        fields = [
            {
                "name": field.name,
                "once": field.once,
                "required": field.required,
                "pattern": field.pattern,
                "values": list(field.values),
                "closed": field.closed,
            }
            | ({"type": field.type} if field.type else {})
            for field in self.fields.values()
        ]
        return {"fields": fields, "label_ids": dict(self.label_ids)}

    def list_labels(self) -> list[LabelInfo]:
        return [LabelInfo(key=name, name=name, path=name) for name in self.fields]

    def get_edit_functions(self) -> Mapping[str, Callable[..., Self]]:
        return {"add": self.add_field, "rename": self.rename_label, "merge": self.merge_label}

    def add_field(
        self,
        label: str,
        *,
        once: bool = False,
        required: bool = False,
        pattern: str | None = None,
        values: Sequence[str] = (),
        closed: bool = False,
        type: str | None = None,
    ) -> Self:
        """Return the version with a new last field. The keywords are those of `Field`."""
        return self._append_definition(Field(label, once, required, pattern, values, closed, type))

    def describe_side_effects(self, previous: Self) -> list[str]:
        sentences = super().describe_side_effects(previous)
        for name, field in self.fields.items():
            sources = [
                source
                for source in previous.fields.values()
                if self.resolve_label(source.name, previous) == name
            ]
            if len(sources) > 1:
                sentences += _describe_merged_constraints(field, sources)
        return sentences

    def _convert_definitions(self, definitions: object) -> list[Field]:
        return as_fields(definitions)

    def _merge_definitions(self, source: Field, target: Field) -> Field:
        """The result accepts the values of both, and is required if either is."""
        pattern = None
        if source.pattern is not None and target.pattern is not None:
            pattern = join_patterns(target.pattern, source.pattern)
        return Field(
            target.name,
            once=False,
            required=source.required or target.required,
            pattern=pattern,
            values=tuple(dict.fromkeys([*target.values, *source.values])),
            closed=source.closed and target.closed,
            type=target.type,
        )


def _describe_merged_constraints(merged: Field, sources: Sequence[Field]) -> list[str]:
    changes = []
    if any(source.once for source in sources):
        changes.append("may occur more than once")
    if merged.required and not all(source.required for source in sources):
        changes.append("is required, as one of the merged fields was")
    if any(source.pattern != merged.pattern for source in sources):
        changes.append(
            "has no pattern, since one of the merged fields had none"
            if merged.pattern is None
            else "matches the pattern of any of the merged fields"
        )
    if any(source.values != merged.values for source in sources):
        changes.append("has the known values of all merged fields")
    if not merged.closed and any(source.closed for source in sources):
        changes.append("is not limited to its known values, since one of the merged fields was not")
    return [f"The field {merged.name!r} {change}." for change in changes]
