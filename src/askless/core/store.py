"""The standing answers and their logical consequences, without any model."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping
from copy import copy
from typing import Any, Self, SupportsIndex

from askless.core.errors import InputError
from askless.core.questions import Question


class AnnotationStore[Q: Question, A](ABC):
    """A consistent set of answers about a pool of `item_count` items.

    Attributes
    ----------
    answers : dict
        The normalised answer to each question, oldest first.
    """

    answers: dict[Q, A]

    def __init__(self, item_count: int) -> None:
        self.item_count = item_count
        self.clear()

    def clear(self) -> None:
        """Drop every answer.

        An override allocates new containers for all state that depends on the answers. Only
        those, and the dicts, lists and sets that are values of such a dict, may change in place.
        """
        self.answers = {}

    def with_answers(self, answers: Mapping[Q, A]) -> Self:
        """Return a store for the same pool that holds `answers` instead.

        If they start with this store's answers, only the rest are validated and added.
        """
        other = copy(self)
        other.clear()
        entries, own_entries = list(answers.items()), self.answers.items()
        if len(entries) >= len(own_entries) and entries[: len(own_entries)] == list(own_entries):
            del entries[: len(own_entries)]
            for name, value in vars(self).items():
                if getattr(other, name) is not value:
                    setattr(other, name, _copy_containers(value))
        for question, answer in entries:
            other.add(question, answer, replace=True)
        return other

    def normalize_answer(self, question: Question, answer: object) -> A:
        """Return `answer` as `answers` would hold it, without adding it."""
        empty = self.with_answers({})
        empty.add(question, answer)
        [normalized] = empty.answers.values()
        return normalized

    def is_equivalent(self, question: Q, first: A, second: A) -> bool:
        """Return whether two normalised answers to `question` state the same."""
        return first == second

    @abstractmethod
    def validate_question(self, question: Question) -> Q:
        """Return the canonical form of `question`, or raise `InputError`."""

    @abstractmethod
    def add(self, question: Question, answer: object, *, replace: bool = False) -> dict[Q, A]:
        """Add an answer, and return the answers that it displaced.

        Raises
        ------
        Contradiction
            If it breaks a rule or, without `replace`, contradicts other answers.
        InputError
            If `question` or `answer` is malformed. Neither error changes the store.
        """

    @abstractmethod
    def remove(self, question: Question) -> None:
        """Remove the answer to `question` and the deductions that depend on it."""

    @abstractmethod
    def is_open(self, question: Q) -> bool:
        """Return whether the answer to `question` is neither given nor deducible."""

    def validate_index(self, item: object) -> int:
        """Return `item` as an index into the pool, or raise `InputError`."""
        # `isinstance` with a protocol is slow, so plain integers skip it.
        index = item if type(item) is int else -1
        if index < 0 and isinstance(item, SupportsIndex):
            index = operator.index(item)
        if not 0 <= index < self.item_count:
            raise InputError(f"item must be an index from 0 to {self.item_count - 1}, not {item!r}")
        return index

    def _pop_answer(self, question: Question) -> Q:
        """Delete the entry of `question` from `answers`, and return its canonical form."""
        if (canonical := self.validate_question(question)) not in self.answers:
            raise InputError(f"{canonical} has no answer to withdraw")
        del self.answers[canonical]
        return canonical


def _copy_containers(value: Any) -> Any:
    """Copy a container, and the containers that are the values of a dict."""
    copied = copy(value)
    if isinstance(value, dict):
        copied.update(
            {key: child.copy() for key, child in value.items() if type(child) in (dict, list, set)}
        )
    return copied


def validate_boolean(question: Question, answer: object) -> bool:
    """Return `answer` as a bool if it is one, 0 or 1, or raise `InputError`."""
    if getattr(answer, "ndim", 0) or isinstance(answer, float) or answer not in (0, 1):
        raise InputError(f"the answer to {question} must be True or False, not {answer!r}")
    return bool(answer)
