"""A version of a project's fields, its edits, and the migration of answers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Self, cast

from askless.core.errors import InputError, lookup_option
from askless.core.label_schema import LabelInfo, LabelSchema, MigratedAnswer, VersionedAnswer
from askless.core.questions import JsonObject
from askless.tasks.pages.fields import validate_fields
from askless.tasks.pages.questions import PageAnswer


class PageSchema(LabelSchema):
    """An immutable version of the fields.

    Parameters
    ----------
    label_ids : mapping
        The ids of each field, in column order.
    types : mapping
        The declared type of some of the fields.

    Raises
    ------
    InputError
        If a field is invalid; see `validate_fields`.
    """

    def __init__(self, label_ids: Mapping[str, Sequence[int]], types: Mapping[str, str]) -> None:
        self.field_names = validate_fields(label_ids, types)
        self.label_ids = dict(label_ids)
        self.types = dict(types)

    @classmethod
    def from_json(cls, value: JsonObject) -> Self:
        names = cast(list[str], value["fields"])
        label_ids = cast(dict[str, list[int]], value["label_ids"])
        return cls({name: label_ids[name] for name in names}, cast(dict[str, str], value["types"]))

    def to_json(self) -> JsonObject:
        return {"fields": self.field_names, "label_ids": self.label_ids, "types": self.types}

    def list_labels(self) -> list[LabelInfo]:
        return [LabelInfo(key=name, name=name, path=name) for name in self.field_names]

    def get_edit_functions(self) -> Mapping[str, Callable[..., Self]]:
        return {"add": self.add_field, "rename": self.rename_field, "merge": self.merge_field}

    def add_field(self, label: str, *, type: str | None = None) -> Self:
        """Return the version with a new last field, which may have a `type`."""
        name = self._validate_new_name(label)
        types = self.types | ({} if type is None else {name: type})
        return self.__class__({**self.label_ids, name: [self.create_label_id(name)]}, types)

    def rename_field(self, label: str, name: str) -> Self:
        """Return the version in which the field `label` is called `name`."""
        lookup_option("field", label, self.label_ids)
        if name.strip() == label:
            return self
        names = {label: self._validate_new_name(name)}
        return type(self)(
            {names.get(key, key): ids for key, ids in self.label_ids.items()},
            {names.get(key, key): value_type for key, value_type in self.types.items()},
        )

    def merge_field(self, label: str, into: str) -> Self:
        """Return the version in which the field `into` includes the field `label`."""
        ids = [lookup_option("field", name, self.label_ids) for name in (into, label)]
        if label == into:
            raise InputError(f"the field {label!r} can't be merged into itself")
        label_ids = {**self.label_ids, into: [*ids[0], *ids[1]]}
        del label_ids[label]
        return type(self)(label_ids, {key: self.types[key] for key in self.types if key != label})

    def describe_side_effects(self, previous: Self) -> list[str]:
        if self.labels_by_id.keys() - previous.labels_by_id.keys():
            return ["Earlier answers say nothing about the new field, so they become partial."]
        return []

    def migrate_answers(self, answers: Sequence[VersionedAnswer[Self]]) -> list[MigratedAnswer]:
        return [self._migrate_answer(entry) for entry in answers]

    def _migrate_answer(self, entry: VersionedAnswer[Self]) -> MigratedAnswer:
        """A field is known only if all of the fields that it now includes were answered."""
        answer, previous = cast(PageAnswer, entry.answer), entry.schema
        known_ids = {label_id for name in answer for label_id in previous.label_ids[name]}
        migrated: PageAnswer = {
            name: [] for name, ids in self.label_ids.items() if known_ids.issuperset(ids)
        }
        reasons = []
        for name, values in answer.items():
            successor = self.resolve_label(name, previous)
            if successor in migrated:
                migrated[successor] += values
            elif values and successor is None:
                reasons.append(f"the field {name!r} was removed or split")
            elif values:
                reasons.append(f"{name!r} was merged with a field that this answer leaves unknown")
        return MigratedAnswer(entry.question, migrated, "; ".join(reasons) or None)

    def _validate_new_name(self, name: str) -> str:
        if (name := name.strip()) in self.label_ids:
            raise InputError(f"there is already a field {name!r}: merge the two instead")
        return name
