"""Splink, which uses no answers. Its comparisons and blocking rules are configured for each set."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from benchmarks.datasets import DEDUPE_SETS, load_dedupe_dataset
from benchmarks.quality.protocol import run_seeds, score_clusters
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

DEFAULT_MATCH_WEIGHT = np.log2(0.9 / 0.1)
MATCH_WEIGHTS = np.arange(-10, 30.5, 0.5)
JACCARD_THRESHOLDS = (0.8, 0.6, 0.4, 0.2)
RANDOM_PAIR_COUNT = 1e6

type BlockingRule = Sequence[str]
"""SQL expressions whose values both records must share."""


@dataclass(frozen=True)
class LinkageConfiguration:
    """Splink's settings for one set.

    Attributes
    ----------
    columns : mapping
        The comparison of each column: "name", "code", "category" or "words".
    blocking_rules : sequence
        They generate the candidate pairs. The first two also select the pairs for EM.
    match_rule : sequence
        A rule with few false matches, from which Splink estimates the prior.
    """

    columns: Mapping[str, str]
    blocking_rules: Sequence[BlockingRule]
    match_rule: BlockingRule


CONFIGURATIONS = {
    "restaurants": LinkageConfiguration(
        {"name": "name", "addr": "name", "phone": "code"},
        [["phone"], ["left(name, 4)"], ["left(addr, 6)"]],
        ["name"],
    ),
    "cora": LinkageConfiguration(
        {
            "author": "words",
            "title": "words",
            "venue": "words",
            "pages": "name",
            "year": "category",
        },
        [["year"], ["left(title, 8)"], ["right(title, 8)"], ["left(author, 8)"]],
        ["title", "year"],
    ),
    "chicago-sites": LinkageConfiguration(
        {"site_name": "words", "address": "name", "zip": "category", "phone": "code"},
        [["phone"], ["left(address, 6)"], ["left(site_name, 8)"]],
        ["address"],
    ),
    "dblp-acm": LinkageConfiguration(
        {"title": "words", "authors": "words", "year": "category"},
        [["year"], ["left(title, 10)"], ["left(authors, 8)"]],
        ["title", "year"],
    ),
    "abt-buy": LinkageConfiguration(
        {"title": "words", "model_number": "category"},
        [["model_number"], ["left(title, 4)"]],
        ["model_number"],
    ),
    "febrl3": LinkageConfiguration(
        dict.fromkeys(["given_name", "surname", "address_1", "suburb"], "name")
        | dict.fromkeys(["street_number", "postcode", "date_of_birth", "soc_sec_id"], "code"),
        [["date_of_birth"], ["postcode"], ["given_name"], ["surname"], ["soc_sec_id"]],
        ["soc_sec_id"],
    ),
    "historical-50k": LinkageConfiguration(
        dict.fromkeys(["first_name", "surname"], "name")
        | dict.fromkeys(["dob", "postcode_fake"], "code")
        | dict.fromkeys(["birth_place", "occupation"], "category"),
        [
            ["first_name", "surname"],
            ["dob"],
            ["postcode_fake"],
            ["surname", "birth_place"],
            ["first_name", "birth_place"],
            ["surname", "occupation"],
        ],
        ["first_name", "surname", "dob"],
    ),
}


def measure_splink(settings: Settings) -> Rows:
    """Measure the clusters at a probability of 0.9, and at the threshold that scores highest."""
    yield Header(["Set", "Threshold 0.9", "Best threshold"])
    for name, scores in run_seeds(_run_splink, DEDUPE_SETS, replace(settings, seed_count=1)):
        yield name, *(f"{score:.3f}" for score in scores[0])


def _run_splink(data_directory: Path, name: str, seed: int) -> list[float]:
    dataset = load_dedupe_dataset(data_directory, name, shuffle=True)
    configuration = CONFIGURATIONS[name]
    table = _normalize_records(dataset.records, configuration)
    left, right, weights = _predict_pairs(table, configuration, seed).to_numpy().T

    def compute_score(min_weight: float) -> float:
        is_match = weights >= min_weight
        edges = left[is_match].astype(int), right[is_match].astype(int)
        graph = coo_array((np.ones(is_match.sum()), edges), shape=(table.height, table.height))
        return score_clusters(dataset, connected_components(graph, directed=False)[1])

    default_score = compute_score(DEFAULT_MATCH_WEIGHT)
    return [default_score, max(default_score, *map(compute_score, MATCH_WEIGHTS))]


def _normalize_records(records: pl.DataFrame, configuration: LinkageConfiguration) -> pl.DataFrame:
    """Lowercase the cells, remove punctuation, and add the columns that the comparisons need."""
    table = records.rename(lambda column: column.lower().replace(" ", "_"))
    table = table.select(pl.all().str.to_lowercase())
    if "model_number" in configuration.columns:
        codes = pl.col("title").str.replace_all("[-/]", "").str.extract_all(r"\w*\d\w{2,}|\w{3,}\d")
        codes_by_length = codes.list.eval(pl.element().sort_by(pl.element().str.len_chars()))
        table = table.with_columns(model_number=codes_by_length.list.last())
    table = table.select(pl.all().str.replace_all(r"\W+", " ").str.strip_chars().replace("", None))
    return table.with_row_index("unique_id").with_columns(
        pl.col(column).str.split(" ").list.unique().alias(f"{column}_words")
        for column, kind in configuration.columns.items()
        if kind == "words"
    )


def _create_comparison(column: str, kind: str) -> Any:
    from splink import comparison_level_library as levels
    from splink import comparison_library as comparisons

    if kind == "name":
        return comparisons.NameComparison(column)
    if kind == "code":
        return comparisons.LevenshteinAtThresholds(column, [1, 2])
    if kind == "category":
        return comparisons.ExactMatch(column).configure(term_frequency_adjustments=True)
    left, right = f"{column}_words_l", f"{column}_words_r"
    shared_count = f"len(list_intersect({left}, {right}))"
    total_count = f"(len({left}) + len({right}))"
    # Jaccard similarity >= threshold, rearranged to compute the intersection only once.
    jaccard_levels = [
        levels.CustomLevel(f"{shared_count} * (1 + {threshold}) >= {threshold} * {total_count}")
        for threshold in JACCARD_THRESHOLDS
    ]
    exact_levels = [levels.NullLevel(column), levels.ExactMatchLevel(column)]
    return comparisons.CustomComparison(
        [*exact_levels, *jaccard_levels, levels.ElseLevel()], column
    )


def _predict_pairs(
    table: pl.DataFrame, configuration: LinkageConfiguration, seed: int
) -> pl.DataFrame:
    """Train by EM, and return each candidate pair's two row indices and its match weight."""
    import duckdb
    import splink

    has_sources = "source" in table.columns
    blocking_rules = [splink.block_on(*rule) for rule in configuration.blocking_rules]
    settings = splink.SettingsCreator(
        "link_only" if has_sources else "dedupe_only",
        [_create_comparison(*entry) for entry in configuration.columns.items()],
        blocking_rules,
    )
    connection = duckdb.connect(config={"threads": 1})
    connection.execute("SET enable_progress_bar = false")
    database = splink.DuckDBAPI(connection)
    parts = table.partition_by("source") if has_sources else [table]
    inputs = [database.register(part.to_arrow()) for part in parts]
    linker = splink.Linker(inputs, settings, log_level=logging.ERROR)
    match_rule = splink.block_on(*configuration.match_rule)
    linker.training.estimate_probability_two_random_records_match([match_rule], recall=0.7)
    linker.training.estimate_u_using_random_sampling(max_pairs=RANDOM_PAIR_COUNT, seed=seed + 1)
    for rule in blocking_rules[:2]:
        linker.training.estimate_parameters_using_expectation_maximisation(rule)
    pairs = linker.inference.predict(threshold_match_weight=float(MATCH_WEIGHTS[0]))
    return pairs.as_duckdbpyrelation().select("unique_id_l, unique_id_r, match_weight").pl()
