"""One version of a project's taxonomy, with the ids that let answers follow labels in edits."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypedDict, cast

from askless.core.errors import InputError, TaxonomyError, describe_unknown
from askless.core.label_schema import LabelInfo, LabelSchema, MigratedAnswer, VersionedAnswer
from askless.core.questions import JsonObject, Question
from askless.tasks.classify.migration import AnnotationMigrator
from askless.tasks.classify.questions import HasLabel, HasRelation, WhichLabels
from askless.taxonomy import editing
from askless.taxonomy.arguments import PATH_SEPARATOR, TaxonomyArguments
from askless.taxonomy.edit_effects import describe_edit_effects
from askless.taxonomy.rule_parser import parse_rule, rename_rule_labels
from askless.taxonomy.taxonomy import EmptyTaxonomy, Taxonomy

_JSON_FIELDS = {
    "taxonomy": "taxonomy_arguments",
    "label_ids": "label_ids",
    "absorbed_ids": "absorbed_ids",
    "targets": "targets",
    "rejected_rules": "rejected_rules",
}
"""The attribute name for each JSON key. The keys must never change."""


class NewLabel(TypedDict):
    """A proposed label that a person has accepted."""

    name: str
    parent: str | None
    keywords: list[str]


@dataclass(frozen=True, eq=False)
class TaxonomyVersion(LabelSchema):
    """The label schema of the classify task. Edits accept labels by key, path or name.

    Attributes
    ----------
    taxonomy_arguments : dict
        The arguments of `taxonomy`, which is compiled on first use.
    label_ids : dict
        For each label, its own id and then those of the labels merged into it.
    absorbed_ids : list of int
        The ids that were merged into an ancestor, whose meaning already included them.
    targets : list of str, optional
        The labels that questions serve. None means all.
    rejected_rules : list of str
        The rules that are not to be proposed.
    """

    taxonomy_arguments: TaxonomyArguments
    label_ids: dict[str, list[int]]
    absorbed_ids: list[int] = field(default_factory=list)
    targets: list[str] | None = None
    rejected_rules: list[str] = field(default_factory=list)

    @classmethod
    def from_taxonomy(cls, taxonomy: Taxonomy) -> Self:
        """Return the first version of a project's labels."""
        label_ids = {label: [index] for index, label in enumerate(taxonomy.labels)}
        return cls(taxonomy.to_json(), label_ids)._with_taxonomy(taxonomy)

    @classmethod
    def from_json(cls, value: JsonObject) -> Self:
        create = cast(Callable[..., Self], cls)
        return create(**{name: value[key] for key, name in _JSON_FIELDS.items()})

    def list_label_signatures(self) -> list[tuple[list[int], int]]:
        """Return each label's ids and its parent's index, which no renaming changes."""
        labels, parent_indices = self.taxonomy.labels, self.taxonomy.parent_indices.tolist()
        return [
            (self.label_ids[label], index)
            for label, index in zip(labels, parent_indices, strict=True)
        ]

    def to_json(self) -> JsonObject:
        return {key: getattr(self, name) for key, name in _JSON_FIELDS.items()}

    @cached_property
    def taxonomy(self) -> Taxonomy:
        """The labels and their constraints."""
        arguments = self.taxonomy_arguments
        return Taxonomy(**arguments) if arguments["parents"] else EmptyTaxonomy()

    def list_labels(self) -> list[LabelInfo]:
        taxonomy, targets = self.taxonomy, set(self.targets or ())
        return [
            LabelInfo(
                key=label,
                name=taxonomy.get_name(label),
                path=taxonomy.get_path(label),
                parent=parent,
                description=taxonomy.descriptions.get(label, ""),
                keywords=taxonomy.keywords.get(label, ()),
                is_target=label in targets,
            )
            for label, parent in taxonomy.parents.items()
        ]

    def migrate_answers(self, answers: Sequence[VersionedAnswer[Self]]) -> list[MigratedAnswer]:
        return AnnotationMigrator(self).migrate_answers(answers)

    def migrate_question(self, question: Question, previous: Self) -> Question | None:
        match question:
            case HasRelation(relation=relation) if relation not in self.taxonomy.relations:
                return None
            case HasLabel(item, label):
                resolved = self.resolve_label(label, previous)
                return None if resolved is None else HasLabel(item, resolved)
            case WhichLabels(item, among) if among is not None:
                labels = filter(None, (self.resolve_label(label, previous) for label in among))
                scope = tuple(self.taxonomy.sort_labels(labels))
                return WhichLabels(item, scope) if scope else None
        return question

    def describe_side_effects(self, previous: Self) -> list[str]:
        resolved = {label: self.resolve_label(label, previous) for label in previous.label_ids}
        successors = {label: successor for label, successor in resolved.items() if successor}
        return describe_edit_effects(previous.taxonomy, self.taxonomy, successors)

    def get_edit_functions(self) -> Mapping[str, Callable[..., Self]]:
        return {
            "add": self.add_label,
            "add_proposed": self.add_proposed_labels,
            "rename": self.rename_label,
            "move": self.move_label,
            "merge": self.merge_labels,
            "describe": self.describe_label,
            "target": self.set_targets,
            "add_rule": self.add_rule,
            "withdraw_rule": self.withdraw_rule,
            "reject_rule": self.reject_rule,
        }

    def add_label(self, label: str, parent: str | None = None, description: str = "") -> Self:
        """Add `label`. If another parent has a label of that name, the new key is its path."""
        taxonomy, label = self.taxonomy, label.strip()
        parent = taxonomy.resolve_label(parent) if parent else None
        if parent and label in taxonomy.parents and taxonomy.parents[label] != parent:
            label = f"{taxonomy.get_path(parent)}{PATH_SEPARATOR}{label}"
        self._check_unused(label)
        label_ids = self.label_ids | {label: [self.create_label_id(label)]}
        edited = editing.add_label(taxonomy, label, parent, description)
        return replace(self, label_ids=label_ids)._with_taxonomy(edited)

    def add_proposed_labels(self, labels: list[NewLabel], is_exclusive: bool = True) -> Self:
        """Add `labels` with their keywords, and any of their parents that is missing.

        `is_exclusive` applies to a project's first labels. Later ones join their siblings' groups.
        """
        if not labels:
            raise InputError("no label is selected")
        version, keywords = self, dict(self.taxonomy.keywords)
        parents = {label["parent"]: None for label in labels if label["parent"]}
        parents = dict.fromkeys(parent for parent in parents if parent not in self.label_ids)
        added: dict[str, str | None] = {**parents}
        for label in labels:
            self._check_unused(name := label["name"].strip())
            if name in added:
                raise InputError(f"two labels are named {name!r}: rename one, or merge the two")
            added[name], keywords[name] = label["parent"] or None, tuple(label["keywords"])
        if self.label_ids:
            for name, parent in added.items():
                version = version.add_label(name, parent)
            return version._with_taxonomy(version.taxonomy.with_changes(keywords=keywords))
        families = [[n for n in added if added[n] == p] for p in dict.fromkeys(added.values())]
        taxonomy = Taxonomy(added, families if is_exclusive else (), keywords=keywords)
        label_ids = {name: [self.create_label_id(name)] for name in added}
        return replace(self, label_ids=label_ids)._with_taxonomy(taxonomy)

    def rename_label(self, label: str, name: str) -> Self:
        """Change the key of `label` to `name`, in the rules too."""
        label, name = self.taxonomy.resolve_label(label), name.strip()
        self._check_unused(name)
        edited = editing.rename_label(self.taxonomy, label, name)
        label_ids = {name if key == label else key: ids for key, ids in self.label_ids.items()}
        renamed = self._replace_references(label, name)
        return replace(renamed, label_ids=label_ids)._with_taxonomy(edited)

    def move_label(self, label: str, parent: str | None) -> Self:
        """Make `label` a child of `parent`, or a root if `parent` is None or empty."""
        taxonomy = self.taxonomy
        parent = taxonomy.resolve_label(parent) if parent else None
        return self._with_taxonomy(
            editing.move_label(taxonomy, taxonomy.resolve_label(label), parent)
        )

    def merge_labels(self, label: str, into: str) -> Self:
        """Make `into` also mean `label`, and take over its children, rules and description."""
        taxonomy = self.taxonomy
        label, into = taxonomy.resolve_label(label), taxonomy.resolve_label(into)
        edited = editing.merge_labels(taxonomy, label, into)
        label_ids = dict(self.label_ids)
        merged_ids = label_ids.pop(label)
        label_ids[into] = label_ids[into] + merged_ids
        is_absorbed = into in taxonomy.get_ancestors(label)
        absorbed_ids = self.absorbed_ids + (merged_ids if is_absorbed else [])
        merged = self._replace_references(label, into)
        merged = replace(merged, label_ids=label_ids, absorbed_ids=absorbed_ids)
        return merged._with_taxonomy(edited)

    def describe_label(
        self, label: str, description: str | None = None, keywords: list[str] | None = None
    ) -> Self:
        """Replace the `description` or the `keywords` of `label`. None keeps the current value."""
        taxonomy = self.taxonomy
        label = taxonomy.resolve_label(label)
        descriptions, all_keywords = dict(taxonomy.descriptions), dict(taxonomy.keywords)
        if description is not None:
            descriptions[label] = description
        if keywords is not None:
            all_keywords[label] = tuple(keywords)
        return self._with_taxonomy(
            taxonomy.with_changes(descriptions=descriptions, keywords=all_keywords)
        )

    def set_targets(self, labels: str | list[str] | None) -> Self:
        """Make questions serve only `labels`, or all labels if there is none."""
        names = [labels] if isinstance(labels, str) else labels or []
        targets = [self.taxonomy.resolve_label(name) for name in names]
        return replace(self, targets=targets or None)._with_taxonomy(self.taxonomy)

    def add_rule(self, rule: str) -> Self:
        """Declare `rule`."""
        return self._with_taxonomy(self.taxonomy.with_changes(rules=[*self.taxonomy.rules, rule]))

    def withdraw_rule(self, rule: str) -> Self:
        """Remove the declared `rule`."""
        if rule not in self.taxonomy.rules:
            raise InputError(describe_unknown("rule", rule, self.taxonomy.rules))
        rules = [other for other in self.taxonomy.rules if other != rule]
        return self._with_taxonomy(self.taxonomy.with_changes(rules=rules))

    def reject_rule(self, rule: str) -> Self:
        """Stop proposing `rule`."""
        parse_rule(rule, self.taxonomy.label_indices)
        return replace(self, rejected_rules=list(dict.fromkeys([*self.rejected_rules, rule])))

    def _with_taxonomy(self, taxonomy: Taxonomy) -> Self:
        version = replace(self, taxonomy_arguments=taxonomy.to_json())
        object.__setattr__(version, "taxonomy", taxonomy)  # Saves compiling it again.
        return version

    def _check_unused(self, label: str) -> None:
        if label in self.label_ids:
            raise InputError(
                f"there is already a label {label!r}: choose another name, or merge the two"
            )

    def _replace_references(self, label: str, successor: str) -> Self:
        """Replace `label` with `successor` in the targets and the rejected rules."""
        targets = (successor if target == label else target for target in self.targets or ())
        rejected_rules = []
        for rule in self.rejected_rules:
            with suppress(TaxonomyError):  # Format 1 stored rejected rules without parsing them.
                rejected_rules.append(rename_rule_labels(rule, {label: successor}))
        return replace(
            self, targets=list(dict.fromkeys(targets)) or None, rejected_rules=rejected_rules
        )
