import numpy as np
import pytest

from askless import Taxonomy, TaxonomyError
from askless.taxonomy.rule_mining import propose_rules

INVALID_ARGUMENTS = {
    "cycle": (({"a": "b", "b": "a"},), "cycle: . > . > ."),
    "cycle-through-second-parent": (({"a": ["b", "c"], "b": None, "c": "a"},), "cycle"),
    "unknown-parent": (({"a": "ghost"},), "'ghost'"),
    "child-excludes-parent": (({"a": None, "b": "a"}, [["a", "b"]]), "'b' can never be true"),
    "unknown-label-in-rule": ((["a", "b"], [], ["a implies c"]), "unknown label 'c'"),
    "incomplete-rule": ((["a", "b"], [], ["a implies"]), "missing"),
    "unsatisfiable": ((["a"], [], ["a", "not a"]), "no set of labels satisfies"),
    "group-is-a-string": ((["a", "b"], ["a", "b"]), "list of labels"),
}


@pytest.mark.parametrize(
    ("arguments", "message"), INVALID_ARGUMENTS.values(), ids=list(INVALID_ARGUMENTS)
)
def test_invalid_arguments_raise_taxonomy_error(arguments, message):
    with pytest.raises(TaxonomyError, match=message):
        Taxonomy(*arguments)


def test_label_implies_all_its_parents():
    taxonomy = Taxonomy({"fruit": None, "veg": None, "tomato": ["fruit", "veg"]})
    assert taxonomy.consequences("tomato", True) == {"fruit": True, "veg": True, "tomato": True}


def test_circuit_size_error_names_labels():
    rng, labels = np.random.default_rng(0), [f"l{index}" for index in range(120)]
    rules = [
        "{} and {} implies {}".format(*rng.choice(labels, 3, replace=False)) for _ in range(300)
    ]
    with pytest.raises(TaxonomyError, match=r"rules about 'l\d+'.* exceed the size limit"):
        Taxonomy(labels, rules=rules)


def test_only_supported_rules_are_proposed():
    truth = np.random.default_rng(0).random((400, 4)) < 0.3
    truth[:, 1] |= truth[:, 0]
    truth[:, 2] &= ~truth[:, 3]
    proposals = propose_rules(Taxonomy(list("abcd")), 2 * truth - 1)
    assert [proposal.rule for proposal in proposals] == ["a implies b", "c implies not d"]
    # Without exceptions, the Clopper-Pearson limit has a closed form. There are 18 tests.
    assert proposals[0].bound == pytest.approx(1 - (0.05 / 18) ** (1 / truth[:, 0].sum()))
