"""The labels, their tree, and the logical constraints between them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from os import PathLike
from typing import ClassVar, Unpack, cast
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from askless.core.errors import InputError, TaxonomyError, describe_unknown, format_names
from askless.taxonomy.arguments import (
    PATH_SEPARATOR,
    ReadOptions,
    TaxonomyArguments,
    check_labels,
    check_tree,
    parse_group,
    parse_strings,
)
from askless.taxonomy.circuit import Circuit, LabelStates
from askless.taxonomy.compiler import CircuitSizeError, Clause, LabelGroup, compile_decisions
from askless.taxonomy.explanation import explain_conflict
from askless.taxonomy.rule_parser import Relation, parse_rule, quote_label

SELECTION_BRANCHES_PER_LABEL = 4
SELECTION_BASE_BRANCHES = 50
"""With the constant above, the size of the largest circuit that question selection evaluates."""


class Taxonomy:
    """An immutable set of labels, and the constraints between them.

    Parameters
    ----------
    parents : mapping or iterable of str
        Each label's parent, several parents or None. A list of labels gives a flat taxonomy.
    exclusive : iterable of iterable of str
        Groups in which at most one label is true.
    rules : iterable of str
        Propositional formulas over labels, with not, and, or, implies and iff.
    categorical : iterable of iterable of str
        Groups in which exactly one label is true.
    descriptions, keywords : mapping, optional
        What each label means. The model uses them before it has any example.

    Attributes
    ----------
    labels : tuple of str
        In the order of the columns of every array over labels.
    parents : dict
        The first parent of each label. Further parents become rules.
    relations : dict of str to Relation
    clauses : list of tuple
        The tree and the rules in conjunctive normal form, each clause with its reason.
    circuit : Circuit
        All constraints, compiled.

    Raises
    ------
    TaxonomyError
        If an argument is malformed, or if the constraints leave a label that is never true.

    Examples
    --------
    >>> taxonomy = Taxonomy({"animal": None, "mammal": "animal", "food": None},
    ...                     exclusive=[["animal", "food"]])
    >>> taxonomy.consequences("mammal", True)
    {'animal': True, 'mammal': True, 'food': False}
    """

    _allows_empty: ClassVar[bool] = False

    def __init__(
        self,
        parents: Mapping[str, str | Iterable[str] | None] | Iterable[str],
        exclusive: Iterable[Iterable[str]] = (),
        rules: Iterable[str] = (),
        *,
        categorical: Iterable[Iterable[str]] = (),
        descriptions: Mapping[str, str] | None = None,
        keywords: Mapping[str, Iterable[str]] | None = None,
    ) -> None:
        if isinstance(parents, str | PathLike):
            raise TaxonomyError("give a mapping from label to parent, or use Taxonomy.read(path)")
        given = parents if isinstance(parents, Mapping) else dict.fromkeys(parents)
        all_parents = {
            label: [] if value is None else parse_strings(value) for label, value in given.items()
        }
        check_tree(all_parents, self._allows_empty)
        self.parents = {label: next(iter(names), None) for label, names in all_parents.items()}
        self.labels = tuple(self.parents)
        self.label_indices = {label: index for index, label in enumerate(self.labels)}
        self.exclusive = tuple(parse_group(g, given, "an exclusive group") for g in exclusive)
        self.categorical = tuple(parse_group(g, given, "a categorical group") for g in categorical)
        parent_rules = [
            f"{quote_label(label)} implies {quote_label(parent)}"
            for label, names in all_parents.items()
            for parent in names[1:]
        ]
        self.rules = tuple(dict.fromkeys([*parse_strings(rules), *parent_rules]))
        self.descriptions = dict(descriptions or {})
        self.keywords = {
            key: tuple(parse_strings(words)) for key, words in (keywords or {}).items()
        }
        check_labels(self.descriptions, given, "descriptions")
        check_labels(self.keywords, given, "keywords")
        self.relations: dict[str, Relation] = {}
        self.clauses = list(self._iter_clauses())
        self.groups = [
            LabelGroup(tuple(self.label_indices[label] for label in group), is_required)
            for groups, is_required in ((self.exclusive, False), (self.categorical, True))
            for group in groups
        ]
        self.circuit = self._compile_circuit()

    @classmethod
    def read(
        cls, path: str | PathLike[str], *, exclusive: bool = False, **options: Unpack[ReadOptions]
    ) -> Taxonomy:
        """Read YAML, a table, or `A > B > C` lines.

        Parameters
        ----------
        path : path-like
        exclusive : bool
            Make all siblings exclude each other.
        **options
            `encoding`, `delimiter`, `sheet` and `header_row`.
        """
        # Imported here, because loading a model needs no file reader.
        from askless.io.source import FileSource
        from askless.taxonomy.reader import read_taxonomy

        arguments = read_taxonomy(FileSource(path, **options), exclusive)
        try:
            return cls(**arguments)
        except TaxonomyError as error:
            raise TaxonomyError(f"{path}: {error}") from None

    def to_dict(self) -> TaxonomyArguments:
        """Return the arguments that rebuild this taxonomy, as in `Taxonomy(**arguments)`."""
        return {
            "parents": self.parents,
            "exclusive": self.exclusive,
            "rules": self.rules,
            "categorical": self.categorical,
            "descriptions": self.descriptions,
            "keywords": self.keywords,
        }

    def to_json(self) -> TaxonomyArguments:
        """Return a copy of `to_dict` with lists for tuples, so that it equals its parsed JSON."""
        return cast(TaxonomyArguments, json.loads(json.dumps(self.to_dict())))

    def with_changes(self, **changes: object) -> Taxonomy:
        """Return a taxonomy whose constructor arguments differ by `changes`."""
        return Taxonomy(**cast(TaxonomyArguments, {**self.to_dict(), **changes}))

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"<Taxonomy of {format_names(self.labels, max_count=5)}>"

    def get_label_index(self, label: str) -> int:
        """Return the column of `label` in every array over labels, or raise `InputError`."""
        if not isinstance(label, str) or label not in self.label_indices:
            raise InputError(describe_unknown("label", label, self.labels))
        return self.label_indices[label]

    def resolve_label(self, text: str) -> str:
        """Return the label whose key, path or name is `text`, in any case and spacing."""
        if text in self.label_indices:
            return text
        matches = self._labels_by_spelling.get(_normalize_spelling(text), [])
        if len(matches) > 1:
            raise InputError(f"{text!r} could be {format_names(matches)}: give the whole path")
        if not matches:
            raise InputError(describe_unknown("label", text, self.labels))
        return matches[0]

    def get_ancestors(self, label: str) -> list[str]:
        """Return the labels from the parent of `label` up to its root."""
        parent = self.parents[label]
        return [] if parent is None else [parent, *self.get_ancestors(parent)]

    def get_children(self, parent: str | None) -> list[str]:
        """Return the labels directly under `parent`, or the roots if it is None."""
        return [label for label, other in self.parents.items() if other == parent]

    def get_name(self, label: str) -> str:
        """Return the last component of `label`: `Other` for `Billing > Other`."""
        return label.rpartition(PATH_SEPARATOR)[2]

    def get_path(self, label: str) -> str:
        """Return the names from the root down to `label`, as `A > B > C`."""
        lineage = [*reversed(self.get_ancestors(label)), label]
        return PATH_SEPARATOR.join(map(self.get_name, lineage))

    def sort_labels(self, labels: Iterable[str]) -> list[str]:
        """Return the distinct `labels` in column order."""
        return sorted(set(labels), key=self.get_label_index)

    def select_labels(self, mask: NDArray[np.bool_]) -> list[str]:
        """Return the labels at which `mask` is true."""
        return [self.labels[index] for index in np.flatnonzero(mask)]

    def select_deepest(self, labels: Iterable[str]) -> list[str]:
        """Return those of `labels` that are not the parent of another, in column order."""
        labels = set(labels)
        return self.sort_labels(labels - {self.parents[label] for label in labels})

    def build_mask(self, labels: Iterable[str]) -> NDArray[np.bool_]:
        """Return whether each label is among `labels`, or raise `InputError` for an unknown one."""
        mask = np.zeros(len(self), bool)
        mask[[self.get_label_index(label) for label in labels]] = True
        return mask

    def build_ancestor_mask(self, labels: Iterable[str]) -> NDArray[np.bool_]:
        """Return whether each label is one of `labels` or an ancestor of one."""
        return self.build_mask(
            above for label in labels for above in (label, *self.get_ancestors(label))
        )

    def build_states(self, true: Iterable[str] = (), false: Iterable[str] = ()) -> LabelStates:
        """Return 1 for the `true` labels, -1 for the other `false` ones, and 0 elsewhere."""
        states = -self.build_mask(false).astype(np.int8)
        states[self.build_mask(true)] = 1
        return states

    def deduce_states(self, states: LabelStates) -> LabelStates | None:
        """Return one item's `states` with all that they entail, or None if inconsistent."""
        if not self.circuit.is_consistent(states[None])[0]:
            return None
        return states if states.all() else self.circuit.deduce(states[None])[0]

    def find_implied_labels(self, labels: Iterable[str]) -> set[str]:
        """Return `labels`, their ancestors and, if those are consistent, all that they imply."""
        is_true = self.build_ancestor_mask(labels)
        if self.rules or self.categorical:
            deduced = self.deduce_states(is_true.astype(np.int8))
            is_true = is_true if deduced is None else deduced > 0
        return set(self.select_labels(is_true))

    def find_excluded_labels(self, label: str) -> set[str]:
        """Return the labels that can't apply together with `label`."""
        deduced = self.circuit.deduce(self.build_states(true=[label])[None])[0]
        return set(self.select_labels(deduced < 0))

    def are_exclusive(self, labels: Sequence[str]) -> bool:
        """Return whether no two of `labels` can apply together."""
        mask = self.build_mask(labels)
        assignment = self.circuit.find_best_assignment(mask[None].astype(np.float32))[0]
        return bool(assignment[mask].sum() <= 1)

    def consequences(self, label: str, value: bool) -> dict[str, bool]:
        """Return everything that follows from `label` having `value`, itself included."""
        states = self.closure[int(value), self.get_label_index(label)]
        return {self.labels[index]: bool(states[index] > 0) for index in np.flatnonzero(states)}

    @cached_property
    def parent_indices(self) -> NDArray[np.intp]:
        """For each label, the index of its parent, or -1."""
        return np.array([self.label_indices.get(name or "", -1) for name in self.parents.values()])

    @cached_property
    def leaf_mask(self) -> NDArray[np.bool_]:
        """For each label, whether it has no children."""
        return ~self.build_mask(filter(None, self.parents.values()))

    @cached_property
    def has_exclusive_leaves(self) -> bool:
        """Whether the taxonomy is single-label: it has several leaves, and no two go together."""
        leaves = self.select_labels(self.leaf_mask)
        return len(leaves) > 1 and self.are_exclusive(leaves)

    @cached_property
    def closure(self) -> LabelStates:
        """The states that each literal entails, as `closure[value, label_index]`."""
        literals = np.eye(len(self), dtype=np.int8)
        return np.stack([self.circuit.deduce(-literals), self.circuit.deduce(literals)])

    @cached_property
    def selection_circuit(self) -> Circuit:
        """`circuit`, or that of the tree and exclusive groups alone if rules make it large."""
        max_branch_count = SELECTION_BRANCHES_PER_LABEL * len(self) + SELECTION_BASE_BRANCHES
        if self.circuit.branch_count <= max_branch_count:
            return self.circuit
        return Taxonomy(self.parents, self.exclusive).circuit

    @cached_property
    def _labels_by_spelling(self) -> dict[str, list[str]]:
        labels: dict[str, list[str]] = {}
        for label in self.labels:
            spellings = (label, self.get_name(label), self.get_path(label))
            for spelling in set(map(_normalize_spelling, spellings)):
                labels.setdefault(spelling, []).append(label)
        return labels

    def _iter_clauses(self) -> Iterator[tuple[Clause, str]]:
        """Yield each clause with its reason, and fill `relations`."""
        indices = self.label_indices
        for label, parent in self.parents.items():
            if parent is not None:
                clause = (indices[label], False), (indices[parent], True)
                yield clause, f"{label!r} is a kind of {parent!r}"
        for rule in self.rules:
            if not isinstance(parsed := parse_rule(rule, indices), Relation):
                yield from ((clause, f"the rule says: {rule}") for clause in parsed)
            elif self.relations.setdefault(parsed.name, parsed) != parsed:
                raise TaxonomyError(f"the relation {parsed.name!r} has two rules: join them")

    def _compile_circuit(self) -> Circuit:
        clauses = [clause for clause, _ in self.clauses]
        try:
            decisions = compile_decisions(len(self), clauses, self.groups)
        except CircuitSizeError as error:
            names = format_names(self.labels[index] for index in error.args[0])
            raise TaxonomyError(
                f"the rules about {names} exceed the size limit of the circuit: remove some"
            ) from None
        if not decisions[-1].branches:
            constraints = [*self.rules, *(" / ".join(group) for group in self.categorical)]
            raise TaxonomyError(f"no set of labels satisfies all of {format_names(constraints)}")
        circuit = Circuit(decisions)
        if never_true := self.select_labels(circuit.deduce(self.build_states()[None])[0] < 0):
            steps = explain_conflict(self, self.build_states(true=never_true[:1]))
            raise TaxonomyError(f"{format_names(never_true)} can never be true: {'; '.join(steps)}")
        return circuit


def _normalize_spelling(label: str) -> str:
    names = normalize("NFKC", label).casefold().split(">")
    return ">".join(" ".join(name.split()) for name in names)


class EmptyTaxonomy(Taxonomy):
    """The taxonomy of a project whose labels are still to be proposed. No learner takes it."""

    _allows_empty = True

    def __init__(self) -> None:
        super().__init__({})
