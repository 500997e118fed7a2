"""Explanation of a contradiction by the trace of breadth-first unit propagation."""

from collections import defaultdict, deque
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from askless.core.errors import format_names
from askless.taxonomy.circuit import LabelStates
from askless.taxonomy.compiler import BooleanLiteral, Clause, LabelGroup


class Constraints(Protocol):
    """The attributes of `Taxonomy` that an explanation reads."""

    labels: tuple[str, ...]
    clauses: list[tuple[Clause, str]]
    groups: list[LabelGroup]


@dataclass(frozen=True)
class _Inference:
    conclusion: BooleanLiteral
    premises: Sequence[BooleanLiteral]
    reason: str


def explain_conflict(
    constraints: Constraints, premises: LabelStates, against: LabelStates | None = None
) -> list[str]:
    """Return the deduction steps from `premises` to a contradiction of themselves or `against`.

    Unit propagation is incomplete. If it finds no contradiction, the result is one general
    sentence.
    """
    propagator = _Propagator(constraints)
    derived: dict[BooleanLiteral, _Inference | None] = dict.fromkeys(_list_literals(premises))
    goals = set() if against is None else set(_list_literals(-against))

    def iter_steps(literal: BooleanLiteral) -> Iterator[str]:
        if inference := derived.pop(literal, None):  # Each step is listed once.
            for premise in inference.premises:
                yield from iter_steps(premise)
            label_index, value = literal
            verb = "applies" if value else "doesn't apply"
            yield f"so {constraints.labels[label_index]!r} {verb} ({inference.reason})"

    for clause, reason in constraints.clauses:
        if len(clause) == 1:
            derived.setdefault(clause[0], _Inference(clause[0], [], reason))
    queue = deque(derived)
    while queue:
        literal = queue.popleft()
        if literal in goals:
            return list(iter_steps(literal))
        if _negate(literal) in derived:
            return [*iter_steps(literal), *iter_steps(_negate(literal))]
        for inference in propagator.iter_inferences(literal, derived):
            if inference.conclusion not in derived:
                derived[inference.conclusion] = inference
                queue.append(inference.conclusion)
    return ["every assignment of the other labels breaks a rule"]


class _Propagator:
    """Finds the clauses and groups that a new literal makes unit."""

    def __init__(self, constraints: Constraints) -> None:
        self._constraints = constraints
        self._clauses_by_falsifier = defaultdict(list)
        for clause, reason in [*constraints.clauses, *_iter_required_clauses(constraints)]:
            for literal in clause:
                self._clauses_by_falsifier[_negate(literal)].append((clause, reason))

    def iter_inferences(
        self, literal: BooleanLiteral, derived: Container[BooleanLiteral]
    ) -> Iterator[_Inference]:
        """Yield what follows in one step from `literal` and the other `derived` literals."""
        label_index, value = literal
        for clause, reason in self._clauses_by_falsifier[literal]:
            remaining = [other for other in clause if _negate(other) not in derived]
            if len(remaining) <= 1:
                # A falsified clause concludes another of its literals, which exposes the conflict.
                others = [other for other in clause if other[0] != label_index]
                conclusion = (remaining or others or clause)[0]
                premises = [_negate(other) for other in clause if other[0] != conclusion[0]]
                yield _Inference(conclusion, premises, reason)
        labels = self._constraints.labels
        for group in self._constraints.groups:
            if value and label_index in group.members:
                for member in group.members:
                    if member != label_index:
                        pair = f"{labels[label_index]!r} and {labels[member]!r}"
                        yield _Inference((member, False), [literal], f"{pair} exclude each other")


def _iter_required_clauses(constraints: Constraints) -> Iterator[tuple[Clause, str]]:
    for group in constraints.groups:
        if group.required:
            names = format_names(constraints.labels[member] for member in group.members)
            yield tuple((member, True) for member in group.members), f"one of {names} must apply"


def _negate(literal: BooleanLiteral) -> BooleanLiteral:
    return literal[0], not literal[1]


def _list_literals(states: LabelStates) -> list[BooleanLiteral]:
    """Return the known literals, the positive ones first, since they give shorter proofs."""
    return [(int(index), sign > 0) for sign in (1, -1) for index in np.flatnonzero(states == sign)]
