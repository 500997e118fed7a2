from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from askless import TaxonomyError
from askless.taxonomy.rule_parser import is_tautology, parse_rule, quote_label, rename_rule_labels

LABEL_INDICES = {"a": 0, "b": 1}
ASSIGNMENTS = list(product((False, True), repeat=2))


def compute_truth_table(rule):
    clauses = parse_rule(rule, LABEL_INDICES)
    return [
        all(any(values[index] == value for index, value in clause) for clause in clauses)
        for values in ASSIGNMENTS
    ]


def is_valid_by_grammar(tokens):
    """Reduce the tokens bottom-up, independently of the recursive descent parser."""
    symbols = {"a": "x", "not": "n", "and": "&", "implies": "&"}
    text, previous = "".join(symbols.get(token, token) for token in tokens), None
    while text != previous:
        previous, text = text, text.replace("nx", "x").replace("(x)", "x").replace("x&x", "x")
    return text == "x"


def test_parser_accepts_exactly_the_grammar():
    for length in range(6):
        for tokens in product(["a", "(", ")", "not", "and", "implies"], repeat=length):
            if is_valid_by_grammar(tokens):
                assert isinstance(parse_rule(" ".join(tokens), LABEL_INDICES), list)
            else:
                with pytest.raises(TaxonomyError):
                    parse_rule(" ".join(tokens), LABEL_INDICES)


@given(
    st.lists(st.sampled_from([*"ab(),'\"", "not", "or", "iff", "exactly one of"]), max_size=14),
    st.sampled_from(["and", "not", "(", ","]),
)
def test_malformed_rule_raises_error_that_quotes_it(tokens, last_token):
    rule = " ".join([*tokens, last_token])
    with pytest.raises(TaxonomyError) as raised:
        parse_rule(rule, LABEL_INDICES)
    assert str(raised.value).startswith(f"rule {rule[:200]!r}: ")


@given(
    st.recursive(
        st.sampled_from(["a", "b"]),
        lambda operand: (
            st.builds("not {}".format, operand)
            | st.builds("({})".format, operand)
            | st.builds("{} {} {}".format, operand, st.sampled_from(["and", "or"]), operand)
        ),
        max_leaves=6,
    )
)
def test_clauses_equal_python_evaluation(rule):
    expected = [eval(rule, {"a": a, "b": b}) for a, b in ASSIGNMENTS]
    assert compute_truth_table(rule) == expected


@pytest.mark.parametrize(
    ("rule", "equivalent"),
    [
        ("a or b implies a and b", "a iff b"),
        ("a implies b implies not a", "not (a and b)"),
        ("a implies b iff b", "a or b"),
        ("exactly one of (a, b)", "not (a iff b)"),
        ("AT MOST ONE OF (a, b)", "a implies not b"),
    ],
)
def test_operator_precedence_and_meaning(rule, equivalent):
    assert compute_truth_table(rule) == compute_truth_table(equivalent)


def test_clause_limit_raises_taxonomy_error():
    label_indices = {f"l{index}": index for index in range(30)}
    rule = " or ".join(f"l{index} and l{index + 15}" for index in range(15))
    with pytest.raises(TaxonomyError, match="more than 5,000 CNF clauses"):
        parse_rule(rule, label_indices)


@given(st.text(min_size=1, max_size=6) | st.sampled_from(["not", "At", "a b", 'a"b']))
def test_quoted_label_parses_to_itself(label):
    assert parse_rule(quote_label(label), {label: 0}) == [((0, True),)]


def test_renaming_changes_only_labels():
    renamed = rename_rule_labels("a(x, y) implies a(x) and 'b c'(y)", {"a": "not", "b c": "d"})
    assert renamed == 'a(x, y) implies "not"(x) and d(y)'


def test_renaming_removes_repeats_from_lists():
    assert rename_rule_labels("exactly one of (a, b, c)", {"a": "b"}) == "exactly one of (b, c)"


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("a implies a or b", True), ("at most one of (a)", True), ("a implies b", False)],
)
def test_is_tautology(rule, expected):
    assert is_tautology(rule) is expected
