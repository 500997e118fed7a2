"""Transitivity, contradictions and one-to-one links, against enumeration of partitions."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from askless import Contradiction, SameEntity
from askless.tasks.dedupe.store import PairConstraints

SOURCES = ["a", "a", "b", "b", "c"]
PAIRS = list(combinations(range(len(SOURCES)), 2))
PARTITIONS = list(product(*(range(index + 1) for index in range(len(SOURCES)))))
ANSWER_LISTS = st.lists(st.tuples(st.sampled_from(PAIRS), st.booleans()), max_size=10)
both_modes = pytest.mark.parametrize("sources", [None, SOURCES], ids=["any", "one-to-one"])


def list_valid_partitions(answers, sources):
    def is_valid(ids):
        if sources and len(set(zip(ids, sources, strict=True))) < len(sources):
            return False
        return all((ids[q.left] == ids[q.right]) == answer for q, answer in answers.items())

    return list(filter(is_valid, PARTITIONS))


@pytest.fixture
def chain_store():
    answers = {SameEntity(0, 1): True, SameEntity(1, 2): True, SameEntity(2, 3): False}
    return PairConstraints(5).with_answers(answers)


def test_answers_are_transitive(chain_store):
    assert [chain_store.lookup_match(0, other) for other in (2, 3, 4)] == [True, False, None]


def test_settled_pairs_are_counted(chain_store):
    assert chain_store.count_settled_pairs() == 6


def test_contradiction_lists_the_chain_of_answers(chain_store):
    with pytest.raises(Contradiction) as raised:
        chain_store.add(SameEntity(3, 0), True)
    assert raised.value.chain == (
        "earlier answer: record 0 = record 1",
        "earlier answer: record 1 = record 2",
        "earlier answer: record 2 ≠ record 3",
    )


def test_replacing_displaces_the_oldest_answer(chain_store):
    assert chain_store.add(SameEntity(3, 0), True, replace=True) == {SameEntity(0, 1): True}


def test_removing_an_answer_removes_its_deductions(chain_store):
    chain_store.remove(SameEntity(1, 2))
    assert chain_store.lookup_match(1, 3) is None


def test_record_cannot_differ_from_itself(chain_store):
    with pytest.raises(Contradiction, match="itself"):
        chain_store.add(SameEntity(4, 4), False, replace=True)


@both_modes
@given(answers=ANSWER_LISTS)
def test_contradictions_equal_enumeration(sources, answers):
    store = PairConstraints(len(SOURCES), sources)
    for pair, is_match in answers:
        question = SameEntity(*pair)
        is_satisfiable = any(
            (ids[pair[0]] == ids[pair[1]]) == is_match
            for ids in list_valid_partitions(store.answers, sources)
        )
        if is_satisfiable:
            store.add(question, is_match)
        else:
            with pytest.raises(Contradiction):
                store.add(question, is_match)


@both_modes
@given(answers=ANSWER_LISTS)
def test_withdrawing_the_conflicts_admits_the_answer(sources, answers):
    store = PairConstraints(len(SOURCES), sources)
    for (left, right), is_match in answers:
        if sources and sources[left] == sources[right]:
            continue
        question = SameEntity(left, right)
        try:
            store.add(question, is_match)
        except Contradiction as error:
            for conflict in error.conflicts:
                store.remove(conflict)
            store.add(question, is_match)
        assert store.answers[question] == is_match


def test_batch_lookup_equals_single_lookups(chain_store):
    is_match, is_distinct = chain_store.lookup_matches(np.array(PAIRS))
    expected = [chain_store.lookup_match(*pair) for pair in PAIRS]
    assert is_match.tolist() == [value is True for value in expected]
    assert is_distinct.tolist() == [value is False for value in expected]
