"""The quality, the constraints and the outputs of `Deduplicator`."""

import random
from collections import Counter
from itertools import combinations

import polars as pl
import pytest

from askless import Contradiction, Deduplicator, InputError, SameEntity
from askless.evaluation.samples import firms
from askless.evaluation.simulation import answer_questions
from askless.tasks.dedupe.hyperparameters import Hyperparameters
from askless.tasks.dedupe.simulation import DedupeDataset

LINKED_ROWS = [
    {"list": "a", "name": "Acme Tools"},
    {"list": "a", "name": "Zenith Foods"},
    {"list": "b", "name": "ACME Tools Ltd"},
    {"list": "b", "name": "Acme Tool"},
]


def compute_f1(answer_count, records, entities, source=None, **options):
    dataset = DedupeDataset(records, entities, source)
    learner = dataset.create_learner(options, 0)
    answer_questions(learner, dataset.get_answer, answer_count)
    return dataset.score(learner)


@pytest.fixture(scope="module")
def two_lists():
    """Two lists with different column names, in which half of the entities have no match."""
    records, entities = firms(900, copies=(1, 1, 2))
    names = {"name": "firm", "address": "street", "city": "town", "phone": "tel"}
    sizes, rows = Counter(entities), []
    for index, (row, entity) in enumerate(zip(records.to_dicts(), entities, strict=True)):
        if entity in entities[:index] or (sizes[entity] == 1 and entity % 2):
            rows.append({"list": "b"} | {new: row[old] for old, new in names.items()})
        else:
            rows.append({"list": "a"} | row)
    return pl.DataFrame(rows).fill_null(""), entities


@pytest.fixture(scope="module")
def answered_learner():
    learner = Deduplicator(
        [
            {"name": "Acme Tools Ltd", "city": "Leeds"},
            {"name": "Acme Tools", "city": ""},
            {"name": "Zenith Foods", "city": "York"},
        ]
    )
    learner.teach(SameEntity(0, 1), True)
    return learner


@pytest.mark.slow
@pytest.mark.parametrize(
    "copies",
    [(1,), (1, 1, 2, 3), (8,), (500,)],
    ids=["no-duplicates", "mixed-sizes", "clusters-of-8", "clusters-of-500"],
)
def test_quality_for_any_share_of_duplicates(copies):
    assert compute_f1(25, *firms(1_500, copies=copies)) > 0.97


@pytest.mark.slow
def test_quality_of_query_by_committee():
    assert compute_f1(40, *firms(600), model="tree", strategy="tree-committee") > 0.9


def test_quality_for_records_in_one_string():
    records, entities = firms(600)
    assert compute_f1(25, records.select(pl.concat_str(pl.all(), separator=" ")), entities) > 0.95


def test_quality_for_lists_with_different_column_names(two_lists):
    assert compute_f1(25, *two_lists, "list") > 0.96


def test_uninformative_columns_are_ignored():
    records = firms(300)[0].with_columns(
        id=pl.int_range(300), constant=pl.lit("x"), rare=pl.Series(["y"] + [None] * 299)
    )
    expected = {"name": "name", "address": "address", "phone": "phone", "city": "name"}
    assert Deduplicator(records).columns == expected


@pytest.mark.slow
def test_rare_duplicates_in_a_large_list_are_asked_early():
    records, entities = firms(20_000, copies=(1,) * 400 + (2,))
    learner = Deduplicator(records)
    answer_questions(learner, DedupeDataset(records, entities).get_answer, 10)
    assert sum(learner.answers.values()) >= 2


def test_clusters_satisfy_any_consistent_answers():
    records, rng = firms(60)[0], random.Random(0)
    learner = Deduplicator(pl.concat([records, records[:10]]))
    entities = [rng.randrange(12) for _ in range(70)]
    for left, right in [*learner.pool.pairs.tolist()[::4], *((i, 60 + i) for i in range(10))]:
        learner.teach(SameEntity(right, left), entities[left] == entities[right])
    clusters = learner.clusters()
    for left, right in combinations(range(70), 2):
        assert learner.store.lookup_match(left, right) in (None, clusters[left] == clusters[right])


def test_one_to_one_clusters_hold_one_record_of_each_list(two_lists):
    records, _ = two_lists
    clusters = Deduplicator(records, "list", one_to_one=True).clusters()
    assert len(set(zip(clusters, records["list"], strict=True))) == records.height


def test_one_to_one_refuses_two_records_of_one_list():
    learner = Deduplicator(LINKED_ROWS, "list", one_to_one=True)
    with pytest.raises(Contradiction, match="one-to-one"):
        learner.teach(SameEntity(0, 1), True, replace=True)


def test_one_to_one_link_can_be_replaced():
    learner = Deduplicator(LINKED_ROWS, "list", one_to_one=True)
    learner.teach(SameEntity(0, 2), True)
    assert learner.teach(SameEntity(0, 3), True, replace=True) == [SameEntity(0, 2)]
    assert learner.clusters() == [0, 1, 2, 0]


def test_one_to_one_link_settles_its_competitors():
    learner = Deduplicator(LINKED_ROWS, "list", one_to_one=True)
    assert SameEntity(0, 3) in learner.ask_batch(10)
    learner.teach(SameEntity(0, 2), True)
    assert SameEntity(0, 3) not in learner.ask_batch(10)
    assert (0, 3, 0.0, False, "deduced") in learner.pairs().rows()
    assert learner.confidence()[0] == 1


def test_identical_rows_match_and_empty_rows_do_not():
    rows = [{"name": "Acme"}, {"name": ""}, {"name": "Acme"}, {"name": None}, {"name": "Zenith"}]
    assert Deduplicator(rows).clusters() == [0, 1, 0, 3, 4]


def test_single_record_is_a_cluster():
    assert Deduplicator([{"name": "Acme"}]).clusters() == [0]


def test_empty_rows_give_no_question():
    assert Deduplicator([{"name": ""}, {"name": None}]).ask() is None


def test_block_columns_separate_records():
    rows = [{"name": "Acme Tools", "country": country} for country in ("UK", "FR", "uk")]
    assert Deduplicator(rows, block=["country"]).clusters() == [0, 1, 0]


def test_hyperparameters_take_effect():
    learner = Deduplicator(firms(100)[0], hyperparameters=Hyperparameters(max_field_count=2))
    assert len(learner.columns) == 2


def test_merged_records_take_the_longest_value(answered_learner):
    expected = [(0, 2, "Acme Tools Ltd", "Leeds"), (2, 1, "Zenith Foods", "York")]
    assert answered_learner.merged().rows() == expected


def test_pairs_start_with_the_answered_match(answered_learner):
    assert answered_learner.pairs().row(0) == (0, 1, 1.0, True, "answered")


def test_missing_value_is_no_evidence(answered_learner):
    fields = {row["field"]: row for row in answered_learner.explain(0, 1)}
    assert fields["name"]["evidence"] > 0
    assert fields["city"]["evidence"] == 0
    assert fields["city"]["likeness"] is None


def test_new_records_get_their_cluster_or_none(answered_learner):
    records = [{"name": "ZENITH foods", "city": "York"}, {"name": "Other"}]
    assert answered_learner.predict(records) == [2, None]


def test_answered_cluster_is_confident(answered_learner):
    assert answered_learner.confidence()[0] > 0.9


@pytest.mark.parametrize("index", [-1, 3])
def test_pair_probability_validates_indices(answered_learner, index):
    with pytest.raises(InputError, match="index"):
        answered_learner.predict_pair_proba([(0, index)])


def test_record_that_is_matched_with_itself_stays_alone():
    learner = Deduplicator([{"name": "a b"}, {"name": "c d"}])
    learner.teach(SameEntity(0, 0), True)
    assert learner.clusters() == [0, 1]
    assert learner.confidence().tolist() == [1, 1]
