"""Learning curves from simulated labelling."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from helpers import build_taxonomy, generate_tickets

from askless import InputError
from askless.encoders.registry import ENCODERS
from askless.evaluation.samples import addresses
from askless.evaluation.simulation import LearningCurves, simulate, split_train_test
from askless.tasks.classify.simulation import ClassifyDataset
from askless.tasks.segment.simulation import SegmentDataset


class AnswerCountDataset(SegmentDataset):
    def score(self, learner):
        return len(learner.answers) + learner.seed / 10


class CountingEncoder:
    name = fingerprint = "counting"
    latin_script_only = False

    def __init__(self):
        self.call_counts = Counter()

    def encode(self, texts):
        self.call_counts.update(texts)
        return np.array([[text.count(letter) + 1 for letter in "aeiourst"] for text in texts])


def test_each_seed_is_scored_at_each_budget_until_the_pool_is_exhausted():
    dataset = AnswerCountDataset.from_spans(*addresses(6))
    curves = simulate(dataset, {"auto": {}}, [0, 2, 9], seeds=2)
    assert curves.scores["auto"].tolist() == [[0, 2, 4], [0.1, 2.1, 4.1]]


def test_test_set_is_encoded_once(monkeypatch):
    encoder = CountingEncoder()
    monkeypatch.setitem(ENCODERS, encoder.name, encoder)
    texts, leaves = generate_tickets(60)
    labels = [{leaf} for leaf in leaves]
    dataset = ClassifyDataset.from_labels(pl.Series(texts), labels, build_taxonomy())
    simulate(dataset, {"auto": {"features": encoder.name}}, [0, 2, 4], seeds=1)
    assert {encoder.call_counts[text] for text in dataset.test} == {1}


@pytest.mark.parametrize(("row_count", "expected_test_count"), [(6, 2), (30_000, 5_000)])
def test_split_partitions_the_rows(row_count, expected_test_count):
    pool_indices, test_indices = split_train_test(row_count)
    assert len(test_indices) == expected_test_count
    assert sorted([*pool_indices, *test_indices]) == list(range(row_count))


def test_split_rejects_too_few_rows():
    with pytest.raises(InputError, match="6 labelled rows, not 5"):
        split_train_test(5)


@pytest.mark.parametrize(
    ("scores", "expected_row"), [([[0.5]], "10 0.500"), ([[0.4], [0.6]], "10 0.500 ± 0.100")]
)
def test_table_shows_deviation_of_several_seeds(scores, expected_row):
    table = str(LearningCurves("accuracy", [10], {"auto": np.array(scores)}))
    assert table.splitlines()[-1].split() == expected_row.split()
