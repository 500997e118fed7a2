"""Propositional formulas over labels, and their conversion to conjunctive normal form (CNF)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from askless.taxonomy.compiler import Clause

MAX_CLAUSES = 5_000
MAX_TOTAL_CLAUSES = 40 * MAX_CLAUSES
"""The limit on all intermediate clauses of one formula, which bounds the conversion time."""


@dataclass(frozen=True)
class Not:
    """The negation of `operand`."""

    operand: Formula


@dataclass(frozen=True)
class And:
    """The conjunction of `operands`."""

    operands: Sequence[Formula]


@dataclass(frozen=True)
class Or:
    """The disjunction of `operands`."""

    operands: Sequence[Formula]


type Formula = str | Not | And | Or
"""A string is a label."""


class FormulaSizeError(Exception):
    """A formula whose CNF exceeds `MAX_CLAUSES` or `MAX_TOTAL_CLAUSES`."""


class ClauseBudget:
    """Counts the clauses that one formula generates."""

    def __init__(self) -> None:
        self._total_count = 0

    def spend_clauses(self, count: int) -> None:
        """Count `count` more clauses, and raise `FormulaSizeError` if that exceeds a limit."""
        self._total_count += count
        if count > MAX_CLAUSES or self._total_count > MAX_TOTAL_CLAUSES:
            raise FormulaSizeError


def convert_to_cnf(
    formula: Formula, label_indices: Mapping[str, int], budget: ClauseBudget, value: bool = True
) -> list[Clause]:
    """Return the clauses of `formula`, or of its negation if `value` is false.

    The conversion applies De Morgan's laws and distributes, so it adds no variable. Tautological
    clauses are dropped.
    """
    budget.spend_clauses(1)
    if isinstance(formula, str):
        return [((label_indices[formula], value),)]
    if isinstance(formula, Not):
        return convert_to_cnf(formula.operand, label_indices, budget, not value)
    parts = [convert_to_cnf(operand, label_indices, budget, value) for operand in formula.operands]
    if isinstance(formula, And) == value:
        return list(dict.fromkeys(clause for part in parts for clause in part))
    product_size = 1
    for part in parts:
        product_size *= len(part)
        budget.spend_clauses(product_size if len(part) > 1 else 0)
    clauses = []
    for combination in product(*parts):
        literals = {literal for clause in combination for literal in clause}
        if len({index for index, _ in literals}) == len(literals):
            clauses.append(tuple(sorted(literals)))
    return clauses
