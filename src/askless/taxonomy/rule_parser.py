"""A recursive descent parser for rules such as `refund and late implies complaint`."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import combinations

from askless.core.errors import TaxonomyError, describe_unknown
from askless.taxonomy.compiler import Clause
from askless.taxonomy.formula import (
    MAX_CLAUSES,
    And,
    ClauseBudget,
    Formula,
    FormulaSizeError,
    Not,
    Or,
    convert_to_cnf,
)

MAX_NESTING_DEPTH = 12
MAX_QUOTED_RULE_CHARACTERS = 200

_KEYWORDS = {"iff", "implies", "or", "and", "not"}
_TOKEN = re.compile(r""""(?:[^"]|"")*"|'(?:[^']|'')*'|[(),]|[^\s(),"'][^\s(),]*|\S""")


@dataclass(frozen=True)
class Relation:
    """A relation that holds only from an item with the `left` labels to one with the `right`."""

    name: str
    left: tuple[str, ...]
    right: tuple[str, ...]


def parse_rule(rule: str, label_indices: Mapping[str, int]) -> list[Clause] | Relation:
    """Return `rule` in conjunctive normal form, or the relation that it declares.

    Raises
    ------
    TaxonomyError
        If `rule` is malformed, is too large, or names a label that is not in `label_indices`.
    """
    parser = _Parser(rule, label_indices)
    parsed = parser.parse_rule()
    return parsed if isinstance(parsed, Relation) else parser.build_clauses(parsed, label_indices)


def is_tautology(rule: str) -> bool:
    """Return whether `rule` holds for every set of labels."""
    parser = _Parser(rule, None)
    if isinstance(parsed := parser.parse_rule(), Relation):
        return False
    label_indices = {label: index for index, label in parser.label_tokens.items()}
    return not parser.build_clauses(parsed, label_indices)


def quote_label(label: str) -> str:
    """Return `label` as it is written in a rule."""
    if re.fullmatch(r"\w[\w.-]*", label) and label.lower() not in {*_KEYWORDS, "exactly", "at"}:
        return label
    return '"' + label.replace('"', '""') + '"'


def rename_rule_labels(rule: str, names: Mapping[str, str]) -> str:
    """Return `rule` with each label that is a key of `names` replaced by its value.

    A label that this repeats within a `one of (...)` list is listed once.
    """
    parser = _Parser(rule, None)
    parser.parse_rule()
    renamed = {index: names.get(label, label) for index, label in parser.label_tokens.items()}
    repeated_indices = set()
    for indices in parser.list_token_indices:
        first_indices = {renamed[index]: index for index in reversed(indices)}
        repeated_indices |= set(indices) - set(first_indices.values())
    spans = [match.span() for match in _TOKEN.finditer(rule)]
    for index, name in reversed(renamed.items()):
        start, end = spans[index]
        if index in repeated_indices:
            comma_start = spans[index - 1][0]
            rule = rule[:comma_start] + rule[end:]
        elif name != parser.label_tokens[index]:
            rule = rule[:start] + quote_label(name) + rule[end:]
    return rule


class _Parser:
    """Parses one rule. From the lowest precedence to the highest: iff, implies, or, and, not.

    Attributes
    ----------
    label_tokens : dict
        The label at each token index that holds one.
    list_token_indices : list of range
        The token indices of the labels of each `one of (...)` list.
    """

    def __init__(self, rule: str, labels: Collection[str] | None) -> None:
        """Accept only `labels`, or any label if that is None."""
        self.label_tokens: dict[int, str] = {}
        self.list_token_indices: list[range] = []
        self._rule = rule
        self._labels = labels
        self._tokens: list[str] = _TOKEN.findall(rule)
        self._index = 0
        self._depth = 0
        self._budget = ClauseBudget()

    def parse_rule(self) -> Formula | Relation:
        """Parse all tokens."""
        tokens = self._tokens
        is_relation = tokens[1:6:2] == ["(", ",", ")"] and tokens[0].lower() not in _KEYWORDS
        try:
            parsed = self._parse_relation() if is_relation else self._parse_iff()
        except FormulaSizeError:
            raise self._create_size_error() from None
        if self._index < len(tokens):
            raise self._create_error(
                f"expected and, or, implies or iff before {tokens[self._index]!r}; "
                "put quotes around a label that has spaces"
            )
        return parsed

    def build_clauses(self, formula: Formula, label_indices: Mapping[str, int]) -> list[Clause]:
        """Convert the parsed `formula` to CNF, within what is left of the clause budget."""
        try:
            return convert_to_cnf(formula, label_indices, self._budget)
        except FormulaSizeError:
            raise self._create_size_error() from None

    def _parse_iff(self) -> Formula:
        left = self._parse_implies()
        if not self._accept_tokens("iff"):
            return left
        right = self._parse_nested(self._parse_iff)
        return And([Or([Not(left), right]), Or([left, Not(right)])])

    def _parse_implies(self) -> Formula:
        left = Or(self._parse_list(self._parse_and, "or"))
        if not self._accept_tokens("implies"):
            return left
        return Or([Not(left), self._parse_nested(self._parse_implies)])

    def _parse_and(self) -> Formula:
        return And(self._parse_list(self._parse_operand, "and"))

    def _parse_operand(self) -> Formula:
        if self._accept_tokens("not"):
            return Not(self._parse_nested(self._parse_operand))
        if self._accept_tokens("("):
            inner = self._parse_nested(self._parse_iff)
            self._expect_token(")")
            return inner
        if self._accept_tokens("exactly", "one", "of", "("):
            return self._parse_one_of(is_required=True)
        if self._accept_tokens("at", "most", "one", "of", "("):
            return self._parse_one_of(is_required=False)
        return self._parse_label()

    def _parse_one_of(self, *, is_required: bool) -> Formula:
        """Parse a list of labels to the pairwise encoding of its cardinality constraint."""
        start = self._index
        labels = self._parse_list(self._parse_label, ",")
        self.list_token_indices.append(range(start, self._index, 2))
        self._expect_token(")")
        self._budget.spend_clauses(len(labels) ** 2 // 2)
        exclusions = [Not(And(pair)) for pair in combinations(labels, 2)]
        return And([*exclusions, Or(labels)] if is_required else exclusions)

    def _parse_relation(self) -> Relation:
        name, (left, right) = self._parse_word(), self._parse_arguments()
        self._expect_token("implies")
        types = self._parse_list(lambda: (self._parse_label(), self._parse_arguments()), "and")
        if left == right or any(arguments not in ([left], [right]) for _, arguments in types):
            raise self._create_error(
                "write it like mayor_of(x, y) implies politician(x) and city(y)"
            )
        return Relation(
            name,
            tuple(label for label, arguments in types if arguments == [left]),
            tuple(label for label, arguments in types if arguments == [right]),
        )

    def _parse_arguments(self) -> list[str]:
        self._expect_token("(")
        names = self._parse_list(self._parse_word, ",")
        self._expect_token(")")
        return names

    def _parse_label(self) -> str:
        label = self._parse_word()
        if self._labels is not None and label not in self._labels:
            problem = describe_unknown("label", label, self._labels)
            raise self._create_error(f"{problem} (a label with spaces needs quotes)")
        self.label_tokens[self._index - 1] = label
        return label

    def _parse_word(self) -> str:
        if self._index == len(self._tokens):
            raise self._create_error("a label is missing at the end")
        token = self._tokens[self._index]
        if token.lower() in {*_KEYWORDS, "(", ")", ","}:
            raise self._create_error(f"a label is missing before {token!r}")
        if token in ("'", '"'):
            raise self._create_error("a quote is never closed")
        self._index += 1
        quote = token[0]
        return token[1:-1].replace(quote * 2, quote) if quote in "\"'" else token

    def _parse_list[T](self, parse_element: Callable[[], T], separator: str) -> list[T]:
        elements = [parse_element()]
        while self._accept_tokens(separator):
            elements.append(parse_element())
        return elements

    def _parse_nested(self, parse_formula: Callable[[], Formula]) -> Formula:
        self._depth += 1
        if self._depth > MAX_NESTING_DEPTH:
            raise self._create_error(f"it nests more than {MAX_NESTING_DEPTH} deep")
        formula = parse_formula()
        self._depth -= 1
        return formula

    def _accept_tokens(self, *expected: str) -> bool:
        """Consume the next tokens and return True if they are `expected`, in any case."""
        end = self._index + len(expected)
        if tuple(token.lower() for token in self._tokens[self._index : end]) != expected:
            return False
        self._index = end
        return True

    def _expect_token(self, expected: str) -> None:
        if not self._accept_tokens(expected):
            raise self._create_error(f"{expected!r} is missing")

    def _create_error(self, problem: str) -> TaxonomyError:
        return TaxonomyError(f"rule {self._rule[:MAX_QUOTED_RULE_CHARACTERS]!r}: {problem}")

    def _create_size_error(self) -> TaxonomyError:
        return self._create_error(
            f"it expands to more than {MAX_CLAUSES:,} CNF clauses: split it into simpler rules"
        )
