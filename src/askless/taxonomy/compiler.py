"""Knowledge compilation of label constraints to a decision-DNNF circuit.

The compiler records an exhaustive DPLL search with unit propagation, component decomposition and
component caching. A decision node has one branch for each value of a label, or for each member of
an exclusive group. A branch sets some labels and is a conjunction of decisions over disjoint
components of the other labels. A tree compiles to about two branches for each label.

Sets of labels are integers that are used as bit sets.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

type BooleanLiteral = tuple[int, bool]
"""A label's index and its value."""
type Clause = tuple[BooleanLiteral, ...]
"""A disjunction of literals."""
type _BitClause = tuple[int, int]
"""A clause as two bit sets: the labels of its negative and of its positive literals."""

MAX_BRANCHES = 60_000
MAX_SEARCH_DEPTH = 200
CLAUSES_PER_BRANCH = 16
"""Simplifying this many clauses counts as one more branch towards `MAX_BRANCHES`."""


@dataclass(frozen=True)
class LabelGroup:
    """Label indices of which at most one is true, or exactly one if `required`."""

    members: tuple[int, ...]
    required: bool = False


@dataclass(frozen=True)
class Branch:
    """An AND node. A label of its decision that it neither sets nor delegates is false.

    Attributes
    ----------
    true_labels : tuple of int
    children : tuple of int
        The indices of the decisions to which it delegates labels.
    """

    true_labels: tuple[int, ...]
    children: tuple[int, ...]


@dataclass(frozen=True)
class Decision:
    """An OR node over `labels`, whose `branches` are mutually exclusive."""

    labels: tuple[int, ...]
    branches: tuple[Branch, ...]


class CircuitSizeError(Exception):
    """The circuit exceeds its size limit. The argument lists the labels of the last component."""


def compile_decisions(
    label_count: int, clauses: Sequence[Clause], groups: Sequence[LabelGroup]
) -> list[Decision]:
    """Compile `clauses` and `groups` to a circuit whose models are the valid label sets.

    Returns
    -------
    list of Decision
        In topological order. The last is the root, which has no branch if there is no model.

    Raises
    ------
    CircuitSizeError
        If the search exceeds `MAX_BRANCHES` or `MAX_SEARCH_DEPTH`.
    """
    return _Compiler(label_count, clauses, groups).compile_root()


class _Compiler:
    """Binary clauses and groups are held as an implication graph, and other clauses as bit sets."""

    def __init__(
        self, label_count: int, clauses: Sequence[Clause], groups: Sequence[LabelGroup]
    ) -> None:
        labels = range(label_count)
        self._label_count = label_count
        self._implied = {(label, value): [0, 0] for label in labels for value in (False, True)}
        """For each literal, the labels that it directly makes false and true."""
        self._neighbours = [0] * label_count
        self._label_groups: list[list[int]] = [[] for _ in labels]
        self._clauses: list[_BitClause] = []
        for clause in clauses:
            self._add_clause(clause)
        hyperedges = [
            *(group.members for group in groups),
            *(tuple(_iter_bits(negative | positive)) for negative, positive in self._clauses),
        ]
        self._ranks = _compute_elimination_ranks(self._neighbours, hyperedges)
        for group in groups:
            self._add_group(group)
        # Propagation skips the literals that imply nothing, which keeps wide groups linear.
        self._implying_labels = [
            _pack_bits(label for label in labels if any(self._implied[label, value]))
            for value in (False, True)
        ]
        self._decisions: list[Decision] = []
        self._component_cache: dict[tuple[int, tuple[_BitClause, ...]], int | None] = {}
        self._branch_count = 0

    def compile_root(self) -> list[Decision]:
        """Return all decisions, the root last."""
        labels = range(self._label_count)
        root = self._compile_branch(_pack_bits(labels), tuple(self._clauses), 0, 0, depth=0)
        return [*self._decisions, Decision(tuple(labels), (root,) if root else ())]

    def _add_clause(self, clause: Clause) -> None:
        if len(clause) == 2:
            for (label, value), (other, other_value) in (clause, clause[::-1]):
                self._implied[label, not value][other_value] |= 1 << other
                self._neighbours[label] |= 1 << other
        else:
            negative = _pack_bits(label for label, value in clause if not value)
            positive = _pack_bits(label for label, value in clause if value)
            self._clauses.append((negative, positive))

    def _add_group(self, group: LabelGroup) -> None:
        members = _pack_bits(group.members)
        if group.required:
            self._clauses.append((0, members))
        for label in group.members:
            self._implied[label, True][False] |= members ^ (1 << label)
            self._neighbours[label] |= members
            self._label_groups[label].append(members)

    def _compile_branch(
        self, labels: int, clauses: tuple[_BitClause, ...], false: int, true: int, depth: int
    ) -> Branch | None:
        """Assign the `false` and `true` ones of `labels`. Return None if that has no model."""
        self._branch_count += 1 + len(clauses) // CLAUSES_PER_BRANCH
        if self._branch_count > MAX_BRANCHES or depth > MAX_SEARCH_DEPTH:
            raise CircuitSizeError(list(_iter_bits(labels)))
        assigned = -1
        while assigned != false | true:  # Unit propagation, to a fixed point.
            false, true = self._propagate_implications(labels, false, true)
            assigned = false | true
            unassigned = labels & ~assigned
            clauses = tuple(
                (negative & unassigned, positive & unassigned)
                for negative, positive in clauses
                if not (negative & false or positive & true)
            )
            if false & true or (0, 0) in clauses:
                return None
            for negative, positive in clauses:
                if (negative | positive).bit_count() == 1:
                    false, true = false | negative, true | positive
        children = []
        clause_labels = [negative | positive for negative, positive in clauses]
        for component in self._iter_components(unassigned, clause_labels):
            within = tuple(clause for clause in clauses if (clause[0] | clause[1]) & component)
            if (child := self._compile_decision(component, within, depth + 1)) is None:
                return None
            children.append(child)
        return Branch(tuple(_iter_bits(true)), tuple(children))

    def _propagate_implications(self, labels: int, false: int, true: int) -> tuple[int, int]:
        """Close `false` and `true` under the implication graph, or stop when they overlap."""
        visited = 0, 0
        while not false & true and visited != (false, true):
            frontier, visited = (false & ~visited[0], true & ~visited[1]), (false, true)
            for value in (False, True):
                for label in _iter_bits(frontier[value] & self._implying_labels[value]):
                    implied_false, implied_true = self._implied[label, value]
                    false |= implied_false & labels
                    true |= implied_true & labels
        return false, true

    def _iter_components(self, labels: int, clause_labels: Sequence[int]) -> Iterator[int]:
        """Yield the connected components of `labels` in the constraint graph."""
        while labels:
            component, frontier = 0, labels & -labels
            while frontier:
                component |= frontier
                reached = 0
                for label in _iter_bits(frontier):
                    reached |= self._neighbours[label]
                for members in clause_labels:
                    if members & frontier:
                        reached |= members
                frontier = reached & labels & ~component
            yield component
            labels &= ~component

    def _compile_decision(
        self, labels: int, clauses: tuple[_BitClause, ...], depth: int
    ) -> int | None:
        """Return the index of the decision over a component, or None if it has no model."""
        # What remains of the implication graph depends only on `labels`.
        key = labels, clauses
        if key not in self._component_cache:
            pivot = max(_iter_bits(labels), key=self._ranks.__getitem__)
            groups = (members & labels for members in self._label_groups[pivot])
            group = max(groups, key=int.bit_count, default=1 << pivot)
            branches = []
            for true in [0, *(1 << label for label in _iter_bits(group))]:
                if branch := self._compile_branch(labels, clauses, group & ~true, true, depth):
                    branches.append(branch)
            self._component_cache[key] = len(self._decisions) if branches else None
            if branches:
                self._decisions.append(Decision(tuple(_iter_bits(labels)), tuple(branches)))
        return self._component_cache[key]


def _compute_elimination_ranks(
    neighbours: Sequence[int], hyperedges: Iterable[Sequence[int]]
) -> list[int]:
    """Return each label's position in a minimum-degree elimination order.

    Branching on the highest rank first decomposes the other labels soonest. Each hyperedge is an
    extra vertex that is adjacent to its members.
    """
    graph = [set(_iter_bits(others)) - {label} for label, others in enumerate(neighbours)]
    for members in hyperedges:
        for label in members:
            graph[label].add(len(graph))
        graph.append(set(members))
    ranks = [-1] * len(graph)
    # Ties go to the least recently updated vertex, which eliminates a tree level by level.
    queue = [(len(others), 0, vertex) for vertex, others in enumerate(graph)]
    heapq.heapify(queue)
    step = 0
    while queue:
        degree, _, vertex = heapq.heappop(queue)
        if ranks[vertex] < 0 and degree == len(graph[vertex]):
            ranks[vertex] = step = step + 1
            for other in graph[vertex]:
                graph[other] |= graph[vertex]
                graph[other] -= {other, vertex}
                heapq.heappush(queue, (len(graph[other]), step, other))
    return ranks


def _pack_bits(indices: Iterable[int]) -> int:
    return sum(1 << index for index in indices)


def _iter_bits(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
