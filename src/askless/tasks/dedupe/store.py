"""Must-link and cannot-link constraints between records, and their transitive closure."""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from askless.core.errors import Contradiction, InputError
from askless.core.questions import Question
from askless.core.store import AnnotationStore, validate_boolean
from askless.tasks.dedupe.questions import SameEntity


def name_record_by_index(index: int) -> str:
    """Return the name of a record whose file and row are unknown."""
    return f"record {index}"


class PairConstraints(AnnotationStore[SameEntity, bool]):
    """Union-find with cannot-link constraints between its components.

    a = b and b = c imply a = c. a = b and b ≠ c imply a ≠ c.

    Parameters
    ----------
    item_count : int
    one_to_one_sources : sequence of str, optional
        The name of each record's list. If given, no component may hold two records of one list.
    name_record : callable, optional
        From a record's index to its name in the messages of `Contradiction`.
    """

    def __init__(
        self,
        item_count: int,
        one_to_one_sources: Sequence[str] | None = None,
        name_record: Callable[[int], str] = name_record_by_index,
    ) -> None:
        self._one_to_one_sources = one_to_one_sources
        self._name_record = name_record
        super().__init__(item_count)

    def clear(self) -> None:
        super().clear()
        self._roots: dict[int, int] = {}
        self._components: dict[int, list[int]] = {}
        self._distinct_roots: dict[int, set[int]] = defaultdict(set)

    def validate_question(self, question: Question) -> SameEntity:
        if not isinstance(question, SameEntity):
            raise InputError(f"expected a SameEntity question, not {question!r}")
        if not question.has_valid_options():
            raise InputError(f"invalid edit or audit fields in the question {question.to_json()}")
        left, right = sorted(map(self.validate_index, (question.left, question.right)))
        if left is question.left and right is question.right:
            return question
        return replace(question, left=left, right=right)

    def add(
        self, question: Question, answer: object, *, replace: bool = False
    ) -> dict[SameEntity, bool]:
        pair = self.validate_question(question)
        is_match = validate_boolean(pair, answer)
        if self._is_consistent(pair, is_match):
            self._insert_answer(pair, is_match)
            return {}
        if pair.left == pair.right:
            raise Contradiction(f"{self._name_record(pair.left)} can't differ from itself", [], [])
        trial = self.with_answers({})
        if not trial._is_consistent(pair, is_match):
            raise trial._create_contradiction(pair, is_match, [])
        # The newest answers are kept in preference to older ones.
        trial._insert_answer(pair, is_match)
        displaced = {}
        for earlier, was_match in reversed(self._select_answers_within(pair).items()):
            if trial._is_consistent(earlier, was_match):
                trial._insert_answer(earlier, was_match)
            else:
                displaced[earlier] = was_match
        if not replace:
            raise self._create_contradiction(pair, is_match, list(displaced))
        self._rebuild_closure({q: a for q, a in self.answers.items() if q not in displaced})
        self._insert_answer(pair, is_match)
        return displaced

    def remove(self, question: Question) -> None:
        self._pop_answer(question)
        self._rebuild_closure(self.answers)

    def is_open(self, question: SameEntity) -> bool:
        return self.lookup_match(question.left, question.right) is None

    def lookup_match(self, left: int, right: int) -> bool | None:
        """Return whether two records are known to match, or None if that is open."""
        if self.get_root(left) == self.get_root(right):
            return True
        if self._has_cannot_link(left, right) or self._find_source_collision(left, right):
            return False
        return None

    def lookup_matches(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return masks of the `pairs` that the answers show to match, and to differ."""
        is_match, is_distinct = np.zeros((2, len(pairs)), bool)
        is_answered = np.zeros(self.item_count, bool)
        is_answered[self.get_answered_pairs()] = True
        combine = np.logical_and if self._one_to_one_sources is None else np.logical_or
        rows = np.flatnonzero(combine(is_answered[pairs[:, 0]], is_answered[pairs[:, 1]]))
        known = [self.lookup_match(left, right) for left, right in pairs[rows].tolist()]
        is_match[rows] = [value is True for value in known]
        is_distinct[rows] = [value is False for value in known]
        return is_match, is_distinct

    def get_root(self, record: int) -> int:
        """Return the record that represents the component of `record`."""
        return self._roots.get(record, record)

    def get_component(self, record: int) -> list[int]:
        """Return the records that are known to match `record`, including itself."""
        return self._components.get(self.get_root(record), [record])

    def get_components(self) -> list[list[int]]:
        """Return the components of two or more records."""
        return list(self._components.values())

    def get_answered_pairs(self, answer: bool | None = None) -> np.ndarray:
        """Return the pairs with `answer`, or with any, oldest first; shape (answers, 2)."""
        pairs = [(q.left, q.right) for q, a in self.answers.items() if answer in (None, a)]
        return np.array(pairs, np.int32).reshape(-1, 2)

    def list_distinct_components(self) -> list[tuple[list[int], list[int]]]:
        """Return every two components that a "different" answer separates."""
        return [
            (self.get_component(root), self.get_component(other))
            for root, others in self._distinct_roots.items()
            for other in others
            if root < other
        ]

    def count_settled_pairs(self) -> int:
        """Return how many pairs are answered or follow from the answers by transitivity."""
        sizes = map(len, self._components.values())
        match_count = sum(size * (size - 1) // 2 for size in sizes)
        return match_count + sum(len(a) * len(b) for a, b in self.list_distinct_components())

    def _has_cannot_link(self, left: int, right: int) -> bool:
        return self.get_root(right) in self._distinct_roots.get(self.get_root(left), ())

    def _is_consistent(self, pair: SameEntity, is_match: bool) -> bool:
        return self.lookup_match(pair.left, pair.right) in (None, is_match)

    def _find_source_collision(self, left: int, right: int) -> tuple[int, int] | None:
        """Return a record of each component such that both are in one list, if links are 1:1."""
        if (sources := self._one_to_one_sources) is None:
            return None
        pairs = product(self.get_component(left), self.get_component(right))
        return next(((a, b) for a, b in pairs if sources[a] == sources[b]), None)

    def _rebuild_closure(self, answers: Mapping[SameEntity, bool]) -> None:
        self.clear()
        for pair, is_match in answers.items():
            self._insert_answer(pair, is_match)

    def _insert_answer(self, pair: SameEntity, is_match: bool) -> None:
        """Add a consistent answer. A match is a union by size."""
        self.answers.setdefault(pair, is_match)
        smaller, larger = self.get_root(pair.left), self.get_root(pair.right)
        if len(self.get_component(smaller)) > len(self.get_component(larger)):
            smaller, larger = larger, smaller
        if not is_match:
            self._distinct_roots[smaller].add(larger)
            self._distinct_roots[larger].add(smaller)
        elif smaller != larger:
            moved = self._components.pop(smaller, [smaller])
            self._components.setdefault(larger, [larger]).extend(moved)
            self._roots.update(dict.fromkeys(moved, larger))
            for other in self._distinct_roots.pop(smaller, ()):
                self._distinct_roots[other].remove(smaller)
                self._distinct_roots[other].add(larger)
                self._distinct_roots[larger].add(other)

    def _select_answers_within(self, pair: SameEntity) -> dict[SameEntity, bool]:
        """Return the answers inside and between the components of `pair`: all that can conflict."""
        records = {*self.get_component(pair.left), *self.get_component(pair.right)}
        return {q: a for q, a in self.answers.items() if q.left in records and q.right in records}

    def _create_contradiction(
        self, pair: SameEntity, is_match: bool, conflicts: Sequence[SameEntity]
    ) -> Contradiction:
        statement = self._describe_answer(pair, is_match)
        collision = self._find_source_collision(pair.left, pair.right) if is_match else None
        if collision is None:
            summary = f"{statement} contradicts what is known"
            path = self._find_answer_path(pair.left, pair.right)
        else:
            first, second = collision
            summary = (
                f"{statement} would join two records of one list ({self._name_record(first)} and "
                f"{self._name_record(second)}), but links are one-to-one"
            )
            path = self._find_answer_path(first, pair.left)
            path += self._find_answer_path(pair.right, second)
        chain = [f"earlier answer: {self._describe_answer(q, self.answers[q])}" for q in path]
        return Contradiction(summary, chain, conflicts)

    def _find_answer_path(self, start: int, end: int) -> list[SameEntity]:
        """Search breadth-first for a path of answers with at most one "different"."""
        neighbours = defaultdict(list)
        for pair in self._select_answers_within(SameEntity(start, end)):
            neighbours[pair.left].append(pair.right)
            neighbours[pair.right].append(pair.left)
        predecessors, queue = {start: start}, deque([start])
        while end not in predecessors:
            current = queue.popleft()
            # A path that has entered the component of `end` stays in it.
            allowed_roots = self.get_root(current), self.get_root(end)
            for record in neighbours[current]:
                if record not in predecessors and self.get_root(record) in allowed_roots:
                    predecessors[record] = current
                    queue.append(record)
        path = []
        while end != start:
            path.append(SameEntity(*sorted((predecessors[end], end))))
            end = predecessors[end]
        return path[::-1]

    def _describe_answer(self, pair: SameEntity, is_match: bool) -> str:
        relation = "=" if is_match else "≠"
        return f"{self._name_record(pair.left)} {relation} {self._name_record(pair.right)}"
