"""A real Dask scheduler on loopback, with worker processes."""

import os
import signal

import polars as pl
import pytest
from dask_cluster import start_cluster
from helpers import build_taxonomy, generate_tickets

import askless
from askless.core.cluster import on_cluster
from askless.evaluation.samples import addresses, firms
from askless.evaluation.simulation import simulate
from askless.io.source import FileSource
from askless.prediction import batch
from askless.tasks.segment.simulation import SegmentDataset

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster():
    with start_cluster(2) as local_cluster:
        yield local_cluster


def test_dedupe_gives_the_local_clusters(cluster):
    records = firms(3_000)[0]
    with on_cluster(cluster.scheduler_address):
        remote_clusters = askless.Deduplicator(records).clusters()
    assert remote_clusters == askless.Deduplicator(records).clusters()


def test_simulate_gives_the_local_curves(cluster):
    arguments = SegmentDataset.from_spans(*addresses(90)), {"auto": {}}, [3], 2
    with on_cluster(cluster.scheduler_address):
        remote_curves = simulate(*arguments)
    assert str(remote_curves) == str(simulate(*arguments))


@pytest.mark.parametrize("task_name", ["classify", "dedupe", "segment"])
def test_predict_over_partitions_gives_the_local_results(cluster, cli, tmp_path, task_name):
    table = (
        firms(200)[0] if task_name == "dedupe" else pl.DataFrame({"text": generate_tickets()[0]})
    )
    options = {
        "classify": {"taxonomy": build_taxonomy(), "features": "words"},
        "segment": {"fields": ["a"]},
    }
    with askless.Project.create("p", task_name, table, **options.get(task_name, {})) as project:
        if task_name == "segment":
            project.teach(askless.WhichFields(0), [askless.Span(0, 4, "a")])
    (tmp_path / "in").mkdir()
    for index, partition in enumerate(table.iter_slices(60)):
        partition.write_parquet(f"in/{index}.parquet")
    cli("predict", "p", "in", "local")
    cli("predict", "p", "in", "remote", "--scheduler", cluster.scheduler_address)
    assert pl.read_parquet("remote/*").equals(pl.read_parquet("local/*"))
    assert pl.read_parquet("remote/*").height == table.height


def test_killed_worker_loses_no_row(cluster, project, tmp_path, monkeypatch):
    pl.DataFrame({"text": generate_tickets()[0] * 250}).write_parquet(tmp_path / "in.parquet")
    pipeline, source = (
        project.build_pipeline(tmp_path / "model"),
        FileSource(tmp_path / "in.parquet"),
    )
    batch.predict_file(pipeline, source, tmp_path / "local.csv")

    def kill_worker_after_first_batch(batches):
        yield next(batches)
        os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
        yield from batches

    monkeypatch.setattr(batch, "_track_rows", kill_worker_after_first_batch)
    with on_cluster(cluster.scheduler_address):
        batch.predict_file(pipeline, source, tmp_path / "remote.csv")
    assert (tmp_path / "remote.csv").read_bytes() == (tmp_path / "local.csv").read_bytes()
