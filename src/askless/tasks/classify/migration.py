"""Migration of answers from the version of the labels that their annotator saw to the current one.

A yes to any part of a merged label is a yes to it, and a no takes a no to every part. An answer
follows its deepest labels: it neither affirms nor denies what the tree or a rule implied.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self, cast

import numpy as np

from askless.core.errors import format_names
from askless.core.label_schema import MigratedAnswer, VersionedAnswer
from askless.tasks.classify.questions import HasLabel, HasRelation, WhichLabels, describe_answer
from askless.taxonomy.circuit import LabelStates
from askless.taxonomy.explanation import explain_conflict
from askless.taxonomy.taxonomy import Taxonomy


class Version(Protocol):
    """The members of `TaxonomyVersion` that migration reads."""

    @property
    def taxonomy(self) -> Taxonomy: ...
    @property
    def label_ids(self) -> Mapping[str, Sequence[int]]: ...
    @property
    def labels_by_id(self) -> Mapping[int, str]: ...
    @property
    def absorbed_ids(self) -> Sequence[int]: ...
    def resolve_label(self, label: str, previous: Self) -> str | None: ...


@dataclass(frozen=True)
class _Statement:
    """A `WhichLabels` answer in the current labels, apart from its item."""

    among: tuple[str, ...] | None
    chosen: frozenset[str]
    denied_ids: frozenset[int]
    states: LabelStates
    conflict: str | None


class AnnotationMigrator[V: Version]:
    """Expresses answers in the labels of `current`. The order of the answers doesn't matter."""

    def __init__(self, current: V) -> None:
        self._current = current
        self._statements: dict[tuple[V, tuple[str, ...] | None, frozenset[str]], _Statement] = {}
        absorbed_ids = set(current.absorbed_ids)
        self._part_ids = {
            label: set(ids) - absorbed_ids for label, ids in current.label_ids.items()
        }

    def migrate_answers(self, answers: Sequence[VersionedAnswer[V]]) -> list[MigratedAnswer]:
        """Return each answer in the current labels, or as a conflict."""
        item_answers = defaultdict(list)
        for entry in answers:
            item_answers[entry.question.item_indices].append(entry)
        return [
            self._migrate_answer(entry, item_answers[entry.question.item_indices])
            for entry in answers
        ]

    def _migrate_answer(
        self, entry: VersionedAnswer[V], item_answers: Sequence[VersionedAnswer[V]]
    ) -> MigratedAnswer:
        question = entry.question
        if isinstance(question, WhichLabels):
            statement = self._get_statement(entry)
            question = WhichLabels(question.item, statement.among)
            return MigratedAnswer(question, statement.chosen, statement.conflict)
        if isinstance(question, HasLabel):
            return self._migrate_boolean(question, bool(entry.answer), entry.schema, item_answers)
        relation = cast(HasRelation, question).relation
        if relation not in self._current.taxonomy.relations:
            reason = f"no rule declares the relation {relation!r} any more"
            return MigratedAnswer(question, entry.answer, reason)
        return MigratedAnswer(question, entry.answer)

    def _migrate_boolean(
        self,
        question: HasLabel,
        answer: bool,
        previous: V,
        item_answers: Sequence[VersionedAnswer[V]],
    ) -> MigratedAnswer:
        label = self._current.resolve_label(question.label, previous)
        if label is None:
            cause = self._describe_missing(question.label, previous)
            reason = f"the answer says that {describe_answer(question, answer)}, but {cause}"
            return MigratedAnswer(WhichLabels(question.item, ()), frozenset(), reason)
        migrated = HasLabel(question.item, label)
        is_whole = self._part_ids[label] <= set(previous.label_ids[question.label])
        if answer or is_whole or self._is_denied(label, item_answers):
            return MigratedAnswer(migrated, answer)
        reason = (
            f"the answer says no to {question.label!r}, which is only one part of the merged "
            f"label {label!r}, and no answer denies the rest of it"
        )
        return MigratedAnswer(migrated, answer, reason)

    def _is_denied(self, label: str, item_answers: Sequence[VersionedAnswer[V]]) -> bool:
        """Return whether an item's answers deny each part of `label`, or imply that it is false."""
        taxonomy = self._current.taxonomy
        denied_ids, is_true = set[int](), np.zeros(len(taxonomy), bool)
        for entry in item_answers:
            if isinstance(entry.question, WhichLabels):
                statement = self._get_statement(entry)
                if statement.conflict is None:
                    denied_ids |= statement.denied_ids
                    is_true |= statement.states > 0
            elif isinstance(entry.question, HasLabel):
                if not entry.answer:
                    denied_ids.update(entry.schema.label_ids[entry.question.label])
                elif affirmed := self._current.resolve_label(entry.question.label, entry.schema):
                    is_true[taxonomy.get_label_index(affirmed)] = True
        denied = self._select_covered(denied_ids)
        if label in denied:
            return True
        states = np.where(is_true, np.int8(1), -taxonomy.build_mask(denied).astype(np.int8))
        deduced = taxonomy.deduce_states(states)
        return deduced is not None and bool(deduced[taxonomy.get_label_index(label)] < 0)

    def _get_statement(self, entry: VersionedAnswer[V]) -> _Statement:
        among = cast(WhichLabels, entry.question).among
        key = entry.schema, among, frozenset(cast(Iterable[str], entry.answer))
        if key not in self._statements:
            self._statements[key] = self._migrate_statement(*key)
        return self._statements[key]

    def _migrate_statement(
        self, previous: V, among: tuple[str, ...] | None, answer: frozenset[str]
    ) -> _Statement:
        taxonomy = self._current.taxonomy
        chosen, conflict = self._migrate_chosen(previous, answer)
        asked = set(previous.label_ids if among is None else among)
        denied_ids = _collect_ids(previous, asked - previous.taxonomy.find_implied_labels(answer))
        ancestors = set(taxonomy.select_labels(taxonomy.build_ancestor_mask(chosen)))
        denied = self._select_covered(denied_ids) - ancestors
        implied = taxonomy.find_implied_labels(chosen)
        if left_out := denied & implied:
            conflict = conflict or self._describe_left_out(chosen, left_out)
        states = taxonomy.build_states(true=implied, false=denied)
        covered = self._select_covered(_collect_ids(previous, asked))
        scope = denied | chosen | (covered & implied)
        # A label that is no longer implied stays in the question only if it is now ruled out.
        if covered - scope and (deduced := taxonomy.deduce_states(states)) is not None:
            scope |= covered & set(taxonomy.select_labels(deduced < 0))
        if not scope:
            reason = f"the labels {format_names(sorted(asked))} were merged or no longer exist"
            conflict = conflict or (reason if asked else None)
        is_whole = len(scope) == len(taxonomy)
        among = None if is_whole else tuple(taxonomy.sort_labels(scope))
        return _Statement(among, chosen, denied_ids, states, conflict)

    def _migrate_chosen(
        self, previous: V, answer: frozenset[str]
    ) -> tuple[frozenset[str], str | None]:
        """Return the current labels of `answer`, and the reason if one of them is missing."""
        resolved = {label: self._current.resolve_label(label, previous) for label in answer}
        ancestors = {above for label in answer for above in previous.taxonomy.get_ancestors(label)}
        deepest = sorted(answer - ancestors)
        chosen = {successor for label in deepest if (successor := resolved[label])}
        # An ancestor was optional in the answer, so it is kept only while it is still an ancestor.
        chosen.update(
            above
            for label in list(chosen)
            for above in self._current.taxonomy.get_ancestors(label)
            if above in resolved.values()
        )
        for label in deepest:
            if resolved[label] is None:
                cause = self._describe_missing(label, previous)
                return frozenset(chosen), f"the answer includes {label!r}, but {cause}"
        return frozenset(chosen), None

    def _select_covered(self, ids: set[int] | frozenset[int]) -> set[str]:
        """Return the current labels whose every part is among `ids`."""
        return {label for label, part_ids in self._part_ids.items() if part_ids <= ids}

    def _describe_missing(self, label: str, previous: V) -> str:
        labels_by_id = self._current.labels_by_id
        parts = {labels_by_id[key] for key in previous.label_ids[label] if key in labels_by_id}
        if not parts:
            return "that label no longer exists"
        return f"that label was split again, into {format_names(sorted(parts))}"

    def _describe_left_out(self, chosen: frozenset[str], left_out: set[str]) -> str:
        taxonomy = self._current.taxonomy
        steps = explain_conflict(
            taxonomy, taxonomy.build_states(true=chosen), taxonomy.build_states(false=left_out)
        )
        names = format_names(taxonomy.sort_labels(left_out))
        return f"the answer leaves out {names}, which the rules now require: {'; '.join(steps)}"


def _collect_ids(version: Version, labels: Iterable[str]) -> frozenset[int]:
    return frozenset(label_id for label in labels for label_id in version.label_ids[label])
