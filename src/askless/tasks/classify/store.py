"""The standing answers about labels, and everything that they entail."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import cast

import numpy as np
from numpy.typing import NDArray

from askless.core.errors import Contradiction, InputError, lookup_option
from askless.core.questions import Question
from askless.core.store import AnnotationStore, validate_boolean
from askless.tasks.classify.questions import (
    HasLabel,
    HasRelation,
    LabelAnswer,
    LabelQuestion,
    WhichLabels,
    describe_answer,
)
from askless.taxonomy.circuit import LabelStates
from askless.taxonomy.explanation import explain_conflict
from askless.taxonomy.taxonomy import Taxonomy

type _Scope = str | tuple[str, ...] | None
"""The label or labels that a question is about. None means all."""


class LabelStore(AnnotationStore[LabelQuestion, LabelAnswer]):
    """The answered and deduced labels of a pool's items.

    An item's label states have one entry for each label: 1 for true, -1 for false and 0 for
    unknown. An answer's statement is the label states that it gives by itself.

    Parameters
    ----------
    taxonomy : Taxonomy
    canonical_indices : ndarray
        The index of each item's first identical copy. An item without answers has the label
        states of its most fully answered copy.

    Attributes
    ----------
    initial_states : ndarray
        The label states of an item without answers.
    """

    def __init__(self, taxonomy: Taxonomy, canonical_indices: NDArray[np.intp]) -> None:
        self.taxonomy = taxonomy
        self.canonical_indices = canonical_indices
        # Many answers are alike, so each distinct statement and deduction is computed once.
        self._statement_cache: dict[
            tuple[_Scope, LabelAnswer], tuple[LabelAnswer, LabelStates]
        ] = {}
        self._deduction_cache: dict[bytes, LabelStates | None] = {}
        self.initial_states = self._deduce_states([taxonomy.build_states()])
        super().__init__(len(canonical_indices))

    def clear(self) -> None:
        super().clear()
        self._statements: dict[int, dict[LabelQuestion, LabelStates]] = {}
        self._states: dict[int, LabelStates] = {}
        self._answered_copies: dict[int, list[int]] = {}

    def find_answered_copy(self, item: int) -> int:
        """Return the item whose answers give the label states of `item`, or else `item`."""
        if item in self._states:
            return item
        copies = self._answered_copies.get(self.canonical_indices[item], ())
        return max(copies, key=lambda copy: np.count_nonzero(self._states[copy]), default=item)

    def get_label_states(self, item: int) -> LabelStates:
        """Return the label states of `item`. The array must not be modified."""
        return self._states.get(self.find_answered_copy(item), self.initial_states)

    def get_state_matrix(self, items: Sequence[int] | NDArray[np.intp]) -> LabelStates:
        """Return the label states of `items`, of shape (items, labels)."""
        states = np.tile(self.initial_states, (len(items), 1))
        is_answered = np.isin(self.canonical_indices[items], list(self._answered_copies))
        for row in np.flatnonzero(is_answered).tolist():
            states[row] = self.get_label_states(items[row])
        return states

    def get_answered_states(self) -> LabelStates:
        """Return the label states of the items that have an answer, by ascending index."""
        return self.get_states_after(len(self.answers))[1]

    def get_states_after(self, answer_count: int) -> tuple[NDArray[np.intp], LabelStates]:
        """Return the answered items and their label states after the first `answer_count`."""
        later_questions = set(islice(self.answers, answer_count, None))
        later_items = {item for question in later_questions for item in question.item_indices}
        states = dict(self._states)
        for item in later_items & set(states):
            statements = self._statements[item].items()
            if earlier := [row for question, row in statements if question not in later_questions]:
                states[item] = self._deduce_states(earlier)
            else:
                del states[item]
        items = np.array(sorted(states), np.intp)
        matrix = np.array([states[item] for item in items], np.int8)
        return items, matrix.reshape(len(items), len(self.taxonomy))

    def get_unknown_mask(self, item: int) -> NDArray[np.bool_]:
        """Return whether each label is unknown on `item` and on all its copies."""
        copies = self._answered_copies.get(self.canonical_indices[item], ())
        states = [self.initial_states, *(self._states[copy] for copy in copies)]
        return np.asarray(~np.any(states, axis=0))

    def get_question_mask(self, question: WhichLabels | HasLabel) -> NDArray[np.bool_]:
        """Return whether `question` is about each label."""
        if isinstance(question, HasLabel):
            return self.taxonomy.build_mask([question.label])
        if question.among is None:
            return np.ones(len(self.taxonomy), bool)
        return self.taxonomy.build_mask(question.among)

    def get_known_labels(self, item: int) -> dict[str, bool]:
        """Return the value of each label that is answered or deduced for `item`."""
        states = self.get_label_states(self.validate_index(item))
        return {self.taxonomy.labels[i]: bool(states[i] > 0) for i in np.flatnonzero(states)}

    def get_stated_answers(self, item: int) -> Mapping[LabelQuestion, LabelStates]:
        """Return the statement of each of the own answers of `item`."""
        return self._statements.get(item, {})

    def get_statement(self, question: WhichLabels | HasLabel, answer: object) -> LabelStates:
        """Return the statement of `answer`, which need not be in the store."""
        return self._parse_answer(question, answer)[1]

    def update_states(self, states: LabelStates | None, statement: LabelStates) -> LabelStates:
        """Return all that a valid `statement` entails, with `states` unless they contradict it."""
        if states is not None and self._are_consistent([states, statement]):
            return self._deduce_states([states, statement])
        return cast(LabelStates, self._compute_closure(statement))

    def build_answered_mask(self, item: int) -> NDArray[np.bool_]:
        """Return whether each label is one that an own answer of `item` names as true."""
        labels = set[str]()
        for question in self.get_stated_answers(item):
            if isinstance(answer := self.answers[question], frozenset):
                labels |= answer
            elif isinstance(question, HasLabel) and answer:
                labels.add(question.label)
        return self.taxonomy.build_mask(labels)

    def is_open(self, question: LabelQuestion) -> bool:
        if isinstance(question, HasRelation):
            return question not in self.answers and all(
                self._are_consistent([self.get_label_states(item), statement])
                for item, statement in self._build_type_statements(question).items()
            )
        return bool((self.get_unknown_mask(question.item) & self.get_question_mask(question)).any())

    def is_equivalent(
        self, question: LabelQuestion, first: LabelAnswer, second: LabelAnswer
    ) -> bool:
        """Compare label sets by their statements, in which implied labels are optional."""
        if not isinstance(question, WhichLabels):
            return first == second
        statements = self.get_statement(question, first), self.get_statement(question, second)
        return np.array_equal(*statements)

    def normalize_answer(self, question: Question, answer: object) -> LabelAnswer:
        """Skip the trial store for a valid answer, since an import may have a million."""
        question = self.validate_question(question)
        if not isinstance(question, HasRelation):
            normalized, statement = self._parse_answer(question, answer)
            if self._compute_closure(statement) is not None:
                return normalized
        return super().normalize_answer(question, answer)

    def validate_question(self, question: Question) -> LabelQuestion:
        taxonomy = self.taxonomy
        if isinstance(question, HasLabel):
            label = taxonomy.labels[taxonomy.get_label_index(question.label)]
            return HasLabel(self.validate_index(question.item), label)
        if isinstance(question, HasRelation):
            name = lookup_option("relation", question.relation, taxonomy.relations).name
            left, right = map(self.validate_index, question.item_indices)
            return HasRelation(left, right, name)
        if not isinstance(question, WhichLabels):
            raise InputError(f"expected a WhichLabels or HasLabel question, not {question!r}")
        if question.among is None:
            return WhichLabels(self.validate_index(question.item))
        among = tuple(taxonomy.select_labels(taxonomy.build_mask(question.among)))
        return WhichLabels(self.validate_index(question.item), among)

    def add(
        self, question: Question, answer: object, *, replace: bool = False
    ) -> dict[LabelQuestion, LabelAnswer]:
        question = self.validate_question(question)
        normalized: LabelAnswer
        if isinstance(question, HasRelation):
            normalized = validate_boolean(question, answer)
            statements = self._build_type_statements(question) if normalized else {}
        else:
            normalized, statement = self._parse_answer(question, answer)
            statements = {question.item: statement}
        stored = self.answers.get(question)
        if stored is not None and self.is_equivalent(question, stored, normalized):
            return {}
        conflicts = self._check_statements(question, normalized, statements, replace)
        if stored is not None and question not in conflicts:
            if not replace:
                chain = [f"earlier answer: {describe_answer(question, stored)}"]
                raise Contradiction("this question has a different answer", chain, [question])
            conflicts.append(question)
        displaced = {conflict: self.answers[conflict] for conflict in conflicts}
        for conflict in displaced:
            self.remove(conflict)
        self.answers[question] = normalized
        for item, statement in statements.items():
            if item not in self._states:
                self._answered_copies.setdefault(int(self.canonical_indices[item]), []).append(item)
            self._statements.setdefault(item, {})[question] = statement
            states = self._states.get(item, self.initial_states)
            self._states[item] = self._deduce_states([states, statement])
        return displaced

    def remove(self, question: Question) -> None:
        question = self._pop_answer(question)
        for item in question.item_indices:
            if self._statements.get(item, {}).pop(question, None) is None:
                continue
            if remaining := list(self._statements[item].values()):
                self._states[item] = self._deduce_states(remaining)
                continue
            del self._statements[item], self._states[item]
            canonical_index = self.canonical_indices[item]
            self._answered_copies[canonical_index].remove(item)
            if not self._answered_copies[canonical_index]:
                del self._answered_copies[canonical_index]

    def explain_contradiction(self, item: int, against: LabelStates) -> list[str]:
        """Return a minimal set of the answers of `item` that refute `against`, and the proof."""
        causes = dict(self.get_stated_answers(item))
        for cause in reversed(list(causes)):
            others = [statement for question, statement in causes.items() if question != cause]
            if not self._are_consistent([against, *others]):
                del causes[cause]
        if not causes:
            return explain_conflict(self.taxonomy, against)
        premises = _merge_states(list(causes.values()))
        answers = [self.answers[question] for question in causes]
        if len(answers) == 1 and isinstance(answers[0], frozenset):
            # A proof from the named labels alone shows the steps that the statement includes.
            named = self.taxonomy.build_states(true=answers[0])
            premises = premises if self._are_consistent([named, against]) else named
        lines = [f"earlier answer: {describe_answer(q, self.answers[q])}" for q in causes]
        return [*lines, *explain_conflict(self.taxonomy, premises, against)]

    def _check_statements(
        self,
        question: LabelQuestion,
        answer: LabelAnswer,
        statements: Mapping[int, LabelStates],
        replace: bool,
    ) -> list[LabelQuestion]:
        """Return the questions whose answers `statements` displace, or raise `Contradiction`."""
        conflicts: list[LabelQuestion] = []
        for item, statement in statements.items():
            if not self._are_consistent([statement]):
                summary = f"item {item}: {describe_answer(question, answer)} breaks the rules"
                raise Contradiction(summary, explain_conflict(self.taxonomy, statement), ())
            if self._are_consistent([self._states.get(item, self.initial_states), statement]):
                continue
            conflicts += self._find_conflicts(item, statement)
            if not replace:
                description = describe_answer(question, answer)
                summary = f"item {item}: {description} contradicts what is known"
                raise Contradiction(summary, self.explain_contradiction(item, statement), conflicts)
        return conflicts

    def _find_conflicts(self, item: int, statement: LabelStates) -> list[LabelQuestion]:
        """Return the questions of `item` to withdraw for `statement`. Newer ones are kept first."""
        conflicts, kept = [], statement
        for question, earlier in reversed(self._statements[item].items()):
            if self._are_consistent([kept, earlier]):
                kept = _merge_states([kept, earlier])
            else:
                conflicts.append(question)
        return conflicts[::-1]

    def _build_type_statements(self, question: HasRelation) -> dict[int, LabelStates]:
        """Return the labels that the relation of `question` implies for each of its items."""
        relation = self.taxonomy.relations[question.relation]
        types = {question.left: relation.left}
        types[question.right] = types.get(question.right, ()) + relation.right
        return {
            item: self.taxonomy.build_states(true=labels)
            for item, labels in types.items()
            if labels
        }

    def _parse_answer(
        self, question: WhichLabels | HasLabel, answer: object
    ) -> tuple[LabelAnswer, LabelStates]:
        """Return the normalised `answer` and its statement."""
        taxonomy = self.taxonomy
        key: tuple[_Scope, LabelAnswer]
        if isinstance(question, HasLabel):
            key = question.label, validate_boolean(question, answer)
        elif isinstance(answer, Iterable):
            mask = taxonomy.build_mask([answer] if isinstance(answer, str) else answer)
            key = question.among, frozenset(taxonomy.select_labels(mask))
        else:
            raise InputError(f"the answer to {question} is a set of labels, not {answer!r}")
        if key not in self._statement_cache:
            self._statement_cache[key] = key[1], self._build_statement(question, key[1])
        return self._statement_cache[key]

    def _build_statement(
        self, question: WhichLabels | HasLabel, answer: LabelAnswer
    ) -> LabelStates:
        """A label set affirms all that it implies, and denies the question's other labels."""
        asked = self.get_question_mask(question).astype(np.int8)
        if isinstance(answer, bool):
            return asked if answer else -asked
        chosen = self.taxonomy.build_states(true=answer)
        deduced = self._compute_closure(chosen)
        return chosen if deduced is None else np.where(deduced > 0, np.int8(1), -asked)

    def _deduce_states(self, rows: Sequence[LabelStates]) -> LabelStates:
        """Return all that the consistent `rows` entail together."""
        return cast(LabelStates, self._compute_closure(_merge_states(rows)))

    def _compute_closure(self, states: LabelStates) -> LabelStates | None:
        if (key := states.tobytes()) not in self._deduction_cache:
            deduced = self._deduction_cache[key] = self.taxonomy.deduce_states(states)
            if deduced is not None:
                self._deduction_cache[deduced.tobytes()] = deduced
        return self._deduction_cache[key]

    def _are_consistent(self, rows: Sequence[LabelStates]) -> bool:
        stacked = np.array(rows)
        has_opposites = (stacked.max(axis=0) * stacked.min(axis=0) < 0).any()
        return not has_opposites and self._compute_closure(_merge_states(rows)) is not None


def _merge_states(rows: Sequence[LabelStates]) -> LabelStates:
    """Return the union of `rows`, which must not give a label opposite values."""
    return np.asarray(np.sign(np.sum(rows, axis=0)), np.int8)
