"""The consistency of complete and partial span answers."""

import polars as pl
import pytest

from askless import Contradiction, InputError, Span, WhichFields
from askless.sequence.span_store import Parse, SpanStore

COMPLETE, PARTIAL = WhichFields(0), WhichFields(0, partial=True)
DUPLICATE_INDEX, BLANK_INDEX = 1, 2
HOUSE, STREET = Span(0, 2, "house"), Span(3, 12, "street")


@pytest.fixture
def store():
    return SpanStore(pl.Series(["12 Mill Lane", "12 Mill Lane", " "]), ["house", "street"])


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        pytest.param([Span(0, 99, "house")], "within the 12 characters", id="out of range"),
        pytest.param([Span(0.0, 2, "house")], "within the 12 characters", id="float offset"),
        pytest.param([Span(0, 2, "town")], "unknown field 'town'", id="unknown label"),
        pytest.param([HOUSE, Span(1, 5, "street")], "overlaps", id="overlap"),
        pytest.param("house", "list of Span", id="string"),
    ],
)
def test_malformed_answer_is_rejected(store, answer, message):
    with pytest.raises(InputError, match=message):
        store.add(COMPLETE, answer)


def test_replace_displaces_all_conflicting_answers(store):
    store.add(PARTIAL, [HOUSE])
    store.add(COMPLETE, [HOUSE, STREET])
    displaced = store.add(COMPLETE, [STREET], replace=True)
    assert displaced == {COMPLETE: (HOUSE, STREET), PARTIAL: (HOUSE,)}
    assert store.answers == {COMPLETE: (STREET,)}


def test_partial_answer_must_be_subset_of_complete_answer(store):
    store.add(COMPLETE, [HOUSE])
    with pytest.raises(Contradiction):
        store.add(PARTIAL, [STREET])


def test_partial_answer_can_grow(store):
    store.add(PARTIAL, [HOUSE])
    store.add(PARTIAL, [HOUSE, STREET])
    assert store.answers == {PARTIAL: (HOUSE, STREET)}


@pytest.mark.parametrize(
    ("replace", "expected"), [(False, (HOUSE, STREET)), (True, (HOUSE,))], ids=["add", "replace"]
)
def test_partial_answer_shrinks_only_with_replace(store, replace, expected):
    store.add(PARTIAL, [HOUSE, STREET])
    store.add(PARTIAL, [HOUSE], replace=replace)
    assert store.answers == {PARTIAL: expected}


def test_complete_answer_closes_duplicates_until_it_is_removed(store):
    store.add(COMPLETE, [HOUSE])
    assert not store.is_open(WhichFields(DUPLICATE_INDEX))
    store.remove(COMPLETE)
    assert store.is_open(WhichFields(DUPLICATE_INDEX))


def test_partial_answer_leaves_question_open(store):
    store.add(PARTIAL, [HOUSE])
    assert store.is_open(COMPLETE)


def test_blank_text_is_not_open(store):
    assert not store.is_open(WhichFields(BLANK_INDEX))


@pytest.mark.parametrize(
    ("duplicate_spans", "expected"),
    [((HOUSE, STREET), Parse((HOUSE, STREET), True)), ((STREET,), Parse((HOUSE,), False))],
    ids=["consistent", "inconsistent"],
)
def test_duplicate_completes_partial_answer_only_if_consistent(store, duplicate_spans, expected):
    store.add(WhichFields(DUPLICATE_INDEX), duplicate_spans)
    store.add(PARTIAL, [HOUSE])
    assert store.get_parse(0) == expected
