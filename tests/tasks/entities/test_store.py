from itertools import combinations, pairwise

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from askless import Contradiction, InputError, Span, WhichEntities
from askless.tasks.entities.store import EntityStore

TEXT = "abcdef"
CANDIDATE_SPANS = [
    Span(0, 2, "x"),
    Span(1, 2, "x"),
    Span(2, 4, "x"),
    Span(2, 4, "y"),
    Span(5, 6, "y"),
]
PARSES = [
    spans
    for count in range(4)
    for spans in combinations(CANDIDATE_SPANS, count)
    if all(left.end <= right.start for left, right in pairwise(spans))
]
QUESTIONS = [
    WhichEntities(0, is_partial, *bounds)
    for is_partial in (False, True)
    for bounds in ((None, None), (0, 3), (3, 6), (2, 5))
]


def create_store():
    return EntityStore(pl.Series([TEXT, TEXT]), ["x", "y"])


def satisfies_answer(parse, question, answer):
    has_no_other = question.partial or set(question.select_spans(parse)) <= set(answer)
    return set(answer) <= set(parse) and has_no_other


@given(st.lists(st.sampled_from(QUESTIONS), unique=True, max_size=4), st.data())
def test_answer_is_refused_exactly_if_no_parse_satisfies_all(questions, data):
    store = create_store()
    for question in questions:
        answers = {**store.answers, question: data.draw(st.sampled_from(PARSES))}
        if any(all(satisfies_answer(parse, *pair) for pair in answers.items()) for parse in PARSES):
            store.add(question, answers[question])
        else:
            with pytest.raises(Contradiction):
                store.add(question, answers[question])
            del answers[question]
        assert store.answers == answers


def test_passages_together_settle_a_text_and_its_duplicate():
    store = create_store()
    store.add(WhichEntities(0, start=0, end=3), [])
    assert store.is_open(WhichEntities(1))
    store.add(WhichEntities(0, start=3, end=6), [])
    assert not store.is_open(WhichEntities(1))
    store.remove(WhichEntities(0, start=0, end=3))
    assert store.is_open(WhichEntities(1))


def test_duplicate_keeps_its_own_different_answer():
    store = create_store()
    store.add(WhichEntities(0), [Span(0, 2, "x")])
    store.add(WhichEntities(1), [Span(0, 3, "y")])
    assert store.get_known_mentions(0).spans == (Span(0, 2, "x"),)
    assert store.get_known_mentions(1).spans == (Span(0, 3, "y"),)


@pytest.mark.parametrize(
    ("question", "spans", "message"),
    [
        (WhichEntities(0), [Span(0, 3, "x"), Span(2, 4, "y")], "overlaps"),
        (WhichEntities(0), [Span(4, 7, "x")], "doesn't lie within the 6 characters"),
        (WhichEntities(0), [Span(0, 1, "z")], "unknown label 'z'"),
        (WhichEntities(0, start=4, end=9), [], "passage from 4 to 9"),
        (WhichEntities(0, start="a"), [], "passage from 'a'"),
    ],
)
def test_invalid_answer_changes_nothing(question, spans, message):
    store = create_store()
    store.add(WhichEntities(0), [Span(0, 2, "x")])
    with pytest.raises(InputError, match=message):
        store.add(question, spans, replace=True)
    assert store.answers == {WhichEntities(0): (Span(0, 2, "x"),)}
