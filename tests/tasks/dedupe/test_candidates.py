"""Blocking and the sparse kernels, against brute force."""

import numpy as np
import polars as pl
import pytest

from askless import Deduplicator
from askless.evaluation.samples import firms
from askless.tasks.dedupe import candidates
from askless.tasks.dedupe.margins import MAX_MARGIN, compute_margins
from askless.tasks.dedupe.term_sets import WORDS, build_term_sets, compute_row_products

NEIGHBOUR_COUNT = 5


def search_own_records(pool):
    """Return the cosine of every two indexed records, and each one's neighbours."""
    index = pool.build_index()
    queries = index.record_indices
    block_keys = pool.relations.exclusion_keys[queries]
    vectors = index.vectors[queries]
    pairs = index.find_neighbours(vectors, pool.source_ids[queries], block_keys, NEIGHBOUR_COUNT)
    cosines = (vectors @ vectors.T).toarray()
    np.fill_diagonal(cosines, -1)
    return cosines, pairs[:, 0], np.searchsorted(queries, pairs[:, 1])


def test_neighbours_equal_brute_force_within_the_budget():
    cosines, queries, neighbours = search_own_records(Deduplicator(firms(300)[0]).pool)
    expected = -np.sort(-cosines, axis=1)[:, :NEIGHBOUR_COUNT]
    np.testing.assert_allclose(cosines[queries, neighbours], expected.ravel(), atol=1e-5)


def test_small_budget_recalls_the_similar_nearest_neighbours(monkeypatch):
    monkeypatch.setattr(candidates, "MAX_POSTING_BUDGET", 200)
    cosines, queries, neighbours = search_own_records(Deduplicator(firms(1_500)[0]).pool)
    is_similar = cosines.max(axis=1) > 0.4
    recalled = queries[neighbours == cosines.argmax(axis=1)[queries]]
    assert is_similar[recalled].sum() / is_similar.sum() > 0.98


def test_candidates_recall_the_true_pairs():
    records, entities = firms(1_000)
    expected = np.argwhere(np.triu(np.equal.outer(entities, entities), 1))
    pool = Deduplicator(records).pool
    canonical = np.arange(len(entities))
    canonical[pool.relations.copy_pairs[:, 1]] = pool.relations.copy_pairs[:, 0]
    expected_pairs = {frozenset(p) for p in canonical[expected].tolist() if p[0] != p[1]}
    recalled = expected_pairs & set(map(frozenset, pool.pairs.tolist()))
    assert len(recalled) / len(expected_pairs) > 0.99


def test_a_shared_value_keeps_candidates_linear(monkeypatch):
    """With a slot for every record, a query returns each record whose posting it has read."""
    record_count, budget = 600, 50
    monkeypatch.setattr(candidates, "MAX_POSTING_BUDGET", budget)
    records = firms(record_count, copies=(1,))[0].with_columns(city=pl.lit("Springfield"))
    pool = Deduplicator(records, columns=["city", "name"], neighbours=record_count).pool
    assert len(pool.pairs) <= budget * record_count


def test_row_products_equal_set_intersection():
    texts = ["a b c", "b c d d", "", "e"]
    term_sets = build_term_sets(pl.Series(texts), WORDS, 18)
    left, right = np.indices((4, 4), np.int32).reshape(2, -1)
    expected = [len(set(a.split()) & set(b.split())) for a in texts for b in texts]
    assert compute_row_products(term_sets, term_sets, left, right).tolist() == expected


def test_margins_at_one_end_equal_brute_force():
    rng = np.random.default_rng(0)
    scores, groups = rng.random(40).round(1), rng.integers(15, size=40)
    is_competitor = np.equal.outer(groups, groups) & ~np.eye(40, dtype=bool)
    expected = np.clip(scores - (is_competitor * scores).max(axis=1), -MAX_MARGIN, MAX_MARGIN)
    assert compute_margins(scores, groups[:, None]) == pytest.approx(np.c_[expected, expected])


def test_competitor_with_a_better_match_is_discounted():
    """The vague record 1 resembles record 10 most, but that one clearly belongs to record 0."""
    groups = np.array([[0, 10], [1, 10], [1, 11], *([i, 10 + i] for i in range(2, 8))])
    margins = compute_margins(np.array([0.9, 0.5, 0.4, *[0.9] * 6]), groups)
    assert margins[1, 0] == -MAX_MARGIN
    assert margins[2, 0] == MAX_MARGIN


def test_competitors_stand_if_few_records_have_a_clear_match():
    tied = [[i // 2, 100 + i] for i in range(4, 60)]
    groups = np.array([[0, 100], [1, 100], [1, 101], *tied])
    assert compute_margins(np.array([0.9, 0.5, 0.4, *[0.2] * 56]), groups)[2, 0] < 0
