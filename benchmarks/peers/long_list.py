"""A long list of generated firms: askless beside Splink, and the cost of adding 1% more rows."""

import time

import numpy as np
import polars as pl

from askless import Deduplicator, Project
from askless.evaluation.samples import firms
from askless.tasks.dedupe.simulation import DedupeDataset
from benchmarks.processes import enter_temporary_directory, measure_command, run_isolated
from benchmarks.quality.protocol import score_clusters
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

RECORDS_PATH = "records.parquet"
PROJECT_PATH = "project.askless"
ADDED_SHARE = 0.01
SPLINK_BLOCKING_COLUMNS = [("name",), ("phone",), ("address",), ("city", "substr(name, 1, 4)")]

type TimedClusters = tuple[float, np.ndarray]


def compare_long_list(settings: Settings) -> Rows:
    """Run each step in its own process, without answers. Numba's cache must be filled."""
    yield Header(["Step", "Time, s", "Peak memory, GB", "F1"])
    records, entities = firms(max(settings.row_counts))
    dataset = DedupeDataset(records, entities)
    with enter_temporary_directory():
        records.write_parquet(RECORDS_PATH)
        yield "askless, file to first question", *run_isolated(time_first_question), ""
        for tool, function in (("askless", time_clusters), ("Splink", time_splink)):
            (seconds, clusters), peak_gb = run_isolated(function)
            yield f"{tool}, file to clusters", seconds, peak_gb, score_clusters(dataset, clusters)
        yield from measure_exports(dataset)


def measure_exports(dataset: DedupeDataset) -> Rows:
    """Export all but 1% of the records, add the others, and export again."""
    count = round(dataset.records.height / (1 + ADDED_SHARE))
    Project.create(PROJECT_PATH, "dedupe", dataset.records[:count]).close()
    yield "`export`, before the last 1%", *measure_command("export", PROJECT_PATH, "a.parquet"), ""
    with Project(PROJECT_PATH) as project:
        project.add_items(dataset.records[count:])
    (seconds, clusters), peak_gb = run_isolated(time_project_clusters)
    yield "Project to clusters, with it", seconds, peak_gb, score_clusters(dataset, clusters)
    yield "`export`, with it", *measure_command("export", PROJECT_PATH, "b.parquet"), ""


def time_first_question() -> float:
    """Return the seconds from reading the records to the first question."""
    start = time.perf_counter()
    Deduplicator(pl.read_parquet(RECORDS_PATH)).ask()
    return time.perf_counter() - start


def time_clusters() -> TimedClusters:
    """Return the seconds from reading the records to their clusters, and those."""
    start = time.perf_counter()
    clusters = Deduplicator(pl.read_parquet(RECORDS_PATH)).clusters()
    return time.perf_counter() - start, np.array(clusters)


def time_project_clusters() -> TimedClusters:
    """Return the seconds from opening the project to its clusters, and those."""
    start = time.perf_counter()
    with Project(PROJECT_PATH) as project:
        learner = project.learner()
        assert isinstance(learner, Deduplicator)
        clusters = learner.clusters()
    return time.perf_counter() - start, np.array(clusters)


def time_splink() -> TimedClusters:
    """Return the seconds that Splink takes to train, predict and cluster, and its clusters."""
    import splink
    from splink import block_on
    from splink import comparison_library as comparisons

    start = time.perf_counter()
    table = pl.read_parquet(RECORDS_PATH).select(pl.all().str.to_lowercase().replace("", None))
    settings = splink.SettingsCreator(
        "dedupe_only",
        [
            *(
                comparisons.JaroWinklerAtThresholds(name, [0.9, 0.8])
                for name in ("name", "address")
            ),
            *(comparisons.LevenshteinAtThresholds(name, [1, 2]) for name in ("city", "phone")),
        ],
        [block_on(*columns) for columns in SPLINK_BLOCKING_COLUMNS],
    )
    source = splink.DuckDBAPI().register(table.with_row_index("unique_id").to_arrow())
    linker = splink.Linker(source, settings, log_level="ERROR")
    linker.training.estimate_probability_two_random_records_match([block_on("phone")], recall=0.5)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6)
    for name in ("phone", "name"):
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(name))
    pairs = linker.inference.predict(threshold_match_probability=0.5)
    result = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.9)
    clusters = result.as_duckdbpyrelation().select("unique_id, cluster_id").pl().sort("unique_id")
    return time.perf_counter() - start, clusters["cluster_id"].to_numpy()
