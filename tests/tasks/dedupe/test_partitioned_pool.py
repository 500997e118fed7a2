"""Long lists: sketches, partitions, added rows and Dask workers, with the limits scaled down."""

import os
import signal
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
import pytest
from dask_cluster import start_cluster

from askless import Deduplicator, Project, SameEntity
from askless.core.cluster import on_cluster
from askless.evaluation.samples import firms
from askless.tasks.dedupe import partitioned_pool, task
from askless.tasks.dedupe.hyperparameters import Hyperparameters
from askless.tasks.dedupe.partitioned_pool import PartitionedPool
from askless.tasks.dedupe.simulation import DedupeDataset
from askless.tasks.dedupe.sketch_search import INDEX_BITS

SETTINGS = Hyperparameters(
    min_partitioned_record_count=1, reference_sample_size=800, partition_size=300
)
DATASET = DedupeDataset(*firms(1_500))


def create_learner(records=DATASET.records, **options):
    return Deduplicator(records, **options, hyperparameters=SETTINGS)


def test_partitions_are_as_accurate_as_one_pool():
    assert DATASET.score(create_learner()) > DATASET.score(Deduplicator(DATASET.records)) - 0.02


def test_agreements_equal_brute_force():
    pool = create_learner().pool
    pairs, agreements = pool.search_pairs(np.arange(1_500))
    assert (agreements == np.equal(*pool.sketches.values[pairs.T]).sum(axis=1)).all()


def test_search_for_some_records_equals_that_for_all():
    search, queries = create_learner().pool._search, np.arange(5, 1_500, 37)
    expected = search.find_neighbours(np.arange(1_500), range(8))[queries]
    assert (expected >> INDEX_BITS).any()
    assert (search.find_neighbours(queries, range(8)) == expected).all()


def test_answers_and_rules_hold_across_partitions():
    records = DATASET.records.with_columns(tax=pl.int_range(1_500).mod(1_400).cast(pl.String))
    learner = create_learner(records, columns=["name", "address"], always_match=["tax"])
    learner.teach(SameEntity(200, 900), True)
    clusters = learner.clusters()
    assert clusters[200] == clusters[900]
    assert clusters[:100] == clusters[1_400:]


@pytest.mark.parametrize("source", [None, "list"])
def test_added_rows_are_matched_without_a_full_run(monkeypatch, source):
    records = DATASET.records
    if source:
        records = records.with_columns(list=pl.int_range(1_500).mod(3).cast(pl.String))
    dataset = replace(DATASET, records=records, source=source)
    expected_score = dataset.score(create_learner(records, source=source))
    learner = create_learner(records[:1_400], source=source)
    ids = learner.entity_ids()
    monkeypatch.delattr(PartitionedPool, "_candidates")
    extended = learner.with_records(records[1_400:])
    assert dataset.score(extended) > expected_score - 0.02
    assert np.mean(np.array(extended.entity_ids()[:1_400]) == ids) > 0.98


def test_project_resumes_from_its_export_until_an_answer_is_added(tmp_path, monkeypatch):
    monkeypatch.setattr(task, "Deduplicator", partial(Deduplicator, hyperparameters=SETTINGS))
    with Project.create(tmp_path / "p", "dedupe", DATASET.records[:1_400]) as project:
        project.export(tmp_path / "first.csv")
        project.add_items(DATASET.records[1_400:])
    with Project(tmp_path / "p") as project:
        project.export(tmp_path / "second.csv")
        assert DATASET.score(project.learner()) > 0.93
        assert "_candidates" not in vars(project.learner().pool)
        project.teach(SameEntity(0, 1_499), True)
        assert project.learner().clusters()[1_499] == 0
        assert "_candidates" in vars(project.learner().pool)


def test_damaged_checkpoint_is_ignored(tmp_path, caplog):
    with Project.create(tmp_path / "p", "dedupe", ["Acme", "ACME"]) as project:
        project.task.items.artifacts.write_content("dedupe.pool", b"damaged")
        assert project.learner().clusters() == [0, 0]
    assert "compared again" in caplog.text


@pytest.mark.slow
def test_workers_give_the_local_clusters_although_one_is_killed(monkeypatch):
    expected, killed_ids = create_learner().clusters(), []

    def kill_worker_midway(title, results, count):
        for result in results:
            if title == "Comparing records" and not killed_ids:
                assert count > 3
                killed_ids.append(next(iter(cluster.workers.values())).pid)
                os.kill(killed_ids[0], signal.SIGKILL)
            yield result

    monkeypatch.setattr(partitioned_pool, "track_progress", kill_worker_midway)
    with start_cluster(2) as cluster, on_cluster(cluster.scheduler_address):
        assert create_learner().clusters() == expected
    assert killed_ids
