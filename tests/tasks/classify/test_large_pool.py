"""The work on a large pool is spread over the questions."""

import pickle
import threading

import numpy as np
import pytest
from helpers import build_taxonomy, create_oracle, generate_tickets

import askless
from askless.core.prefetch import Prefetcher
from askless.evaluation.simulation import answer_questions
from askless.tasks.classify import feature_store, pool_sample
from askless.tasks.classify.hyperparameters import Hyperparameters

TEXTS, LEAVES = generate_tickets(1_000)
HYPERPARAMETERS = Hyperparameters(
    pipeline_sample_size=200, working_set_size=100, startup_size=60, indexed_items_per_answer=10
)


@pytest.fixture(autouse=True)
def use_small_batches(monkeypatch):
    monkeypatch.setattr(feature_store, "BATCH_SIZE", 50)


def create_learner(**options):
    options |= {"features": "words", "hyperparameters": HYPERPARAMETERS}
    return askless.Classifier(TEXTS, build_taxonomy(), **options)


def answer_items(learner, count):
    answer_questions(learner, create_oracle(LEAVES), count)
    return [question.item for question in learner.answers]


@pytest.mark.parametrize("mode", ["labels", "yes-no"])
def test_first_questions_do_not_wait_for_the_full_pipeline(monkeypatch, mode):
    release, fit_pipeline = threading.Event(), pool_sample.load_or_fit_pipeline

    def fit_when_released(sample, *arguments):
        assert len(sample) == 60 or release.wait(60)
        return fit_pipeline(sample, *arguments)

    monkeypatch.setattr(pool_sample, "load_or_fit_pipeline", fit_when_released)
    learner = create_learner(questions=mode)
    first_items = answer_items(learner, 8)
    release.set()
    assert set(first_items) <= set(learner.pool.order[:60])
    assert len(answer_items(learner, 4)) == 12


def test_index_grows_with_the_answers():
    pool = create_learner().pool
    assert [len(pool.get_index(count)) for count in (0, 5, 6, 500, 5)] == [200, 250, 300, 1000, 250]


def test_explicit_sample_is_indexed_at_once():
    assert len(create_learner(sample=700).pool.get_index(0)) == 700


def test_warm_up_indexes_all_items():
    (learner := create_learner()).warm_up()
    assert len(learner.pool.get_index(0)) == 1_000


def test_questions_do_not_depend_on_prefetching(monkeypatch):
    expected = answer_items(create_learner(), 40)
    monkeypatch.setattr(Prefetcher, "submit", lambda *_: None)
    assert answer_items(learner := create_learner(), 40) == expected
    assert set(expected) - set(learner.pool.order[:200])


def test_features_outside_the_index_equal_those_inside(monkeypatch):
    monkeypatch.setattr(feature_store, "_MAX_OTHER_ITEM_COUNT", 30)
    pool, rng = create_learner().pool, np.random.default_rng(0)
    requests = [rng.integers(1_000, size=25) for _ in range(5)]
    results = [pool.get_features(items) for items in requests]
    index = pool.get_index()
    for items, features in zip(requests, results, strict=True):
        expected = index.features[pool.sample.get_row_indices(items)]
        np.testing.assert_allclose(features.vectors, expected.vectors, atol=1e-3)
        assert (features.keyword_scores != expected.keyword_scores).nnz == 0


def test_learner_with_a_pending_prefetch_can_be_pickled():
    answer_items(learner := create_learner(), 2)
    assert answer_items(pickle.loads(pickle.dumps(learner)), 10) == answer_items(learner, 10)
