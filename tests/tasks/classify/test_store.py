import numpy as np
import pytest
from helpers import build_taxonomy
from numpy.testing import assert_array_equal
from random_taxonomies import (
    deduce_by_enumeration,
    generate_valid_taxonomies,
    select_consistent_sets,
)

from askless import Contradiction, HasLabel, HasRelation, InputError, Taxonomy, WhichLabels
from askless.tasks.classify.store import LabelStore

MALFORMED_ANSWERS = {
    "index-too-large": (HasLabel(5, "refund"), True),
    "negative-index": (HasLabel(-1, "refund"), True),
    "unknown-label": (HasLabel(0, "refunds"), True),
    "string-for-bool": (HasLabel(0, "refund"), "no"),
    "bool-for-set": (WhichLabels(0), True),
    "unknown-label-in-set": (WhichLabels(0), {"unknown"}),
    "not-a-question": ("question", True),
}


@pytest.fixture
def store():
    return LabelStore(build_taxonomy(), np.arange(2))


def build_states(taxonomy, answers):
    states = np.zeros(len(taxonomy), int)
    for question, answer in answers.items():
        states[taxonomy.get_label_index(question.label)] = 1 if answer else -1
    return states


def is_satisfiable(taxonomy, valid_sets, answers):
    return len(select_consistent_sets(valid_sets, build_states(taxonomy, answers))) > 0


def test_add_replace_and_remove_equal_enumeration():
    for taxonomy, valid_sets, rng in generate_valid_taxonomies(40):
        store = LabelStore(taxonomy, np.arange(1))
        for _ in range(12):
            question = HasLabel(0, taxonomy.labels[rng.integers(len(taxonomy))])
            answer = bool(rng.integers(2))
            is_consistent = store.answers.get(question, answer) == answer and is_satisfiable(
                taxonomy, valid_sets, store.answers | {question: answer}
            )
            if not is_consistent:
                with pytest.raises(Contradiction):
                    store.add(question, answer)
            if is_satisfiable(taxonomy, valid_sets, {question: answer}):
                displaced = store.add(question, answer, replace=True)
                assert bool(displaced) != is_consistent
            if store.answers and rng.random() < 0.25:
                store.remove(next(iter(store.answers)))
            expected = deduce_by_enumeration(valid_sets, build_states(taxonomy, store.answers))
            assert_array_equal(store.get_label_states(0), expected)


def test_contradiction_has_chain_and_changes_nothing(store):
    store.add(HasLabel(0, "refund"), True)
    with pytest.raises(Contradiction) as raised:
        store.add(HasLabel(0, "login"), True)
    assert raised.value.chain == (
        "earlier answer: 'refund' applies",
        "so 'billing' applies ('refund' is a kind of 'billing')",
        "so 'login' doesn't apply ('billing' and 'login' exclude each other)",
    )
    assert raised.value.conflicts == (HasLabel(0, "refund"),)
    assert store.answers == {HasLabel(0, "refund"): True}


def test_ancestors_are_optional(store):
    store.add(WhichLabels(0), {"refund"})
    assert store.add(WhichLabels(0), ["refund", "billing"]) == {}
    assert store.get_known_labels(0)["billing"] is True
    assert store.is_equivalent(WhichLabels(0), {"refund"}, {"refund", "billing"})
    assert not store.is_equivalent(WhichLabels(0), {"refund"}, {"billing"})


def test_different_answer_to_same_question_is_not_ignored():
    store, question = LabelStore(Taxonomy(["a", "b"]), np.arange(1)), WhichLabels(0, ("a",))
    store.add(question, {"a"})
    with pytest.raises(Contradiction, match="different answer"):
        store.add(question, {"a", "b"})
    assert store.add(question, {"a", "b"}, replace=True) == {question: {"a"}}


def test_answer_applies_to_copies():
    store = LabelStore(Taxonomy(["a"]), np.array([0, 0, 2]))
    store.add(HasLabel(1, "a"), True)
    assert store.get_state_matrix([0, 1, 2]).tolist() == [[1], [1], [0]]


def test_relation_implies_types_and_types_exclude_relations():
    rule = "mayor(x, y) implies person(x) and city(y)"
    store = LabelStore(Taxonomy(["person", "city"], [["person", "city"]], [rule]), np.arange(3))
    store.add(HasRelation(0, 1, "mayor"), True)
    assert store.get_known_labels(1) == {"person": False, "city": True}
    assert not store.is_open(HasRelation(1, 2, "mayor"))
    with pytest.raises(Contradiction):
        store.add(HasLabel(0, "city"), True)
    store.remove(HasRelation(0, 1, "mayor"))
    assert store.get_known_labels(1) == {}
    assert store.is_open(HasRelation(1, 2, "mayor"))


@pytest.mark.parametrize(
    ("question", "answer"), MALFORMED_ANSWERS.values(), ids=list(MALFORMED_ANSWERS)
)
def test_malformed_answer_raises_input_error(store, question, answer):
    with pytest.raises(InputError):
        store.add(question, answer)
