"""The time from a file of records to clusters, and to the first question."""

import logging
import time
from pathlib import Path

from benchmarks.datasets import get_records_path, load_dedupe_dataset
from benchmarks.processes import run_isolated
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

CLUSTERED_SET = "historical-50k"
DEDUPE_COLUMNS = {
    "chicago-sites": ["Site name", "Address", "Zip", "Phone"],
    "dblp-acm": ["title", "authors", "venue", "year"],
}
SPLINK_BLOCKING_COLUMNS = [
    ("first_name", "surname"),
    ("surname", "dob"),
    ("first_name", "dob"),
    ("postcode_fake", "first_name"),
    ("postcode_fake", "surname"),
    ("dob", "birth_place"),
]


def compare_speed(settings: Settings) -> Rows:
    """Run each tool in its own process, after one run that fills Numba's compilation cache."""
    directory = settings.data_directory
    run_isolated(time_askless_question, directory, "dblp-acm")
    yield Header(["Workload", "Tool", "Time, s", "Peak memory, GB"])
    for name in settings.select_sets([CLUSTERED_SET]):
        for tool, function in (("askless", time_askless_clusters), ("Splink", _time_splink)):
            yield f"{name}, file to clusters", tool, *run_isolated(function, directory, name)
    for name in settings.select_sets(list(DEDUPE_COLUMNS)):
        for tool, function in (("askless", time_askless_question), ("dedupe", _time_dedupe)):
            yield f"{name}, first question", tool, *run_isolated(function, directory, name)


def time_askless_question(data_directory: Path, name: str) -> float:
    """Return the seconds from reading a set to its first question."""
    start = time.perf_counter()
    load_dedupe_dataset(data_directory, name).create_learner({}, 0).ask()
    return time.perf_counter() - start


def time_askless_clusters(data_directory: Path, name: str) -> float:
    """Return the seconds from reading a set to its clusters, without answers."""
    start = time.perf_counter()
    load_dedupe_dataset(data_directory, name).create_learner({}, 0).clusters()
    return time.perf_counter() - start


def _time_dedupe(data_directory: Path, name: str) -> float:
    start, dataset = time.perf_counter(), load_dedupe_dataset(data_directory, name)
    import dedupe

    logging.disable(logging.WARNING)
    fields = [dedupe.variables.String(column, has_missing=True) for column in DEDUPE_COLUMNS[name]]
    records_by_source: dict[str | None, dict[int, object]] = {}
    for index, row in enumerate(dataset.records.to_dicts()):
        record = {column: cell.strip().lower() or None for column, cell in row.items()}
        records_by_source.setdefault(row.get(dataset.source), {})[index] = record
    matcher = (dedupe.RecordLink if dataset.source else dedupe.Dedupe)(fields, num_cores=0)
    matcher.prepare_training(*records_by_source.values())
    matcher.uncertain_pairs()
    return time.perf_counter() - start


def _time_splink(data_directory: Path, name: str) -> float:
    start = time.perf_counter()
    import pandas as pd
    import splink
    from splink import block_on
    from splink.comparison_library import ExactMatch, LevenshteinAtThresholds, NameComparison

    table = pd.read_csv(get_records_path(data_directory, name), dtype=str).drop(columns="entity")
    comparisons = [
        *(NameComparison(column) for column in ("first_name", "surname")),
        *(LevenshteinAtThresholds(column, [1, 2]) for column in ("dob", "postcode_fake")),
        *(
            ExactMatch(column).configure(term_frequency_adjustments=True)
            for column in ("birth_place", "occupation")
        ),
    ]
    blocking_rules = [block_on(*columns) for columns in SPLINK_BLOCKING_COLUMNS]
    settings = splink.SettingsCreator(
        "dedupe_only", comparisons, blocking_rules, unique_id_column_name="id"
    )
    linker = splink.Linker(splink.DuckDBAPI().register(table), settings, log_level="ERROR")
    linker.training.estimate_probability_two_random_records_match(
        [block_on("first_name", "surname", "dob")], recall=0.6
    )
    linker.training.estimate_u_using_random_sampling(max_pairs=5e6)
    for columns in (("first_name", "surname"), ("dob",)):
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(*columns))
    pairs = linker.inference.predict()
    linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.9).as_record_list()
    return time.perf_counter() - start
