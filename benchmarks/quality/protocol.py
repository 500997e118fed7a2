"""What askless and the baselines share: budgets, free answers, metrics and seeds."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from askless.encoders.cache import encode_with_cache
from askless.encoders.registry import DEFAULT_ENCODER_NAME, ENCODERS
from askless.tasks.classify.simulation import ClassifyDataset
from askless.tasks.dedupe.simulation import DedupeDataset
from benchmarks.datasets import CLASSIFY_SETS, load_classify_dataset
from benchmarks.metrics import (
    compute_leaf_accuracy,
    compute_macro_average_precision,
    compute_pairwise_f1,
)
from benchmarks.processes import map_processes
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows, format_mean_and_std

LABELS_BUDGETS = (200, 400)
YES_NO_BUDGETS = (500, 1_000)
DEDUPE_BUDGETS = (25, 100)
SEGMENT_BUDGETS = (20, 100)
FREE_RANDOM_ANSWER_COUNT = 9


def run_seeds(
    run: Callable[..., ArrayLike], set_names: Sequence[str], settings: Settings
) -> Iterator[tuple[str, NDArray[np.float64]]]:
    """Call `run(data_directory, set_name, seed)` in parallel.

    Yields each selected set's name, and its results with one row for each seed.
    """
    names, seeds = settings.select_sets(set_names), range(settings.seed_count)
    calls = [(settings.data_directory, name, seed) for name in names for seed in seeds]
    results = map_processes(run, calls, settings.process_count)
    for name in names:
        yield name, np.array(list(islice(results, len(seeds))))


def tabulate_curves(
    run: Callable[..., ArrayLike],
    set_names: Sequence[str],
    budgets: Sequence[int],
    settings: Settings,
) -> Rows:
    """Yield a table of `run`'s scores, with a row for each set and a column for each budget."""
    yield Header(["Set", *(f"{budget:,} answers" for budget in budgets)])
    for name, scores in run_seeds(run, set_names, settings):
        yield name, *map(format_mean_and_std, scores.T)


def sample_free_answers(truth: NDArray[np.bool_], seed: int) -> NDArray[np.bool_]:
    """Return a mask like `truth` (items, labels), of one positive and nine random items a label."""
    rng, is_free = np.random.default_rng(seed), np.zeros_like(truth)
    for label_index in range(truth.shape[1]):
        positives = np.flatnonzero(truth[:, label_index])
        rng.shuffle(positives)
        is_free[positives[:1], label_index] = True
        is_free[rng.integers(len(truth), size=FREE_RANDOM_ANSWER_COUNT), label_index] = True
    return is_free


def is_multiclass(dataset: ClassifyDataset) -> bool:
    """Return whether each pool item has exactly one leaf, or no label at all."""
    labelled_rows = dataset.truth[dataset.truth.any(axis=1)]
    return bool(np.all(labelled_rows[:, dataset.taxonomy.leaf_mask].sum(axis=1) == 1))


def score_labels(dataset: ClassifyDataset, test_scores: NDArray[np.floating]) -> float:
    """Return the leaf accuracy of a multiclass set, and otherwise the macro average precision."""
    if is_multiclass(dataset):
        return compute_leaf_accuracy(test_scores, dataset.test_truth, dataset.taxonomy.leaf_mask)
    return compute_macro_average_precision(test_scores, dataset.test_truth)


def score_clusters(dataset: DedupeDataset, clusters: ArrayLike) -> float:
    """Return the pairwise F1 of `clusters`. With two lists, only pairs across them count."""
    sources = dataset.records[dataset.source].to_list() if dataset.source else None
    return compute_pairwise_f1(clusters, dataset.entities, sources)


def encode_texts(texts: pl.Series) -> NDArray[np.float32]:
    """Return the default encoder's vectors, and store them in askless's vector cache."""
    return encode_with_cache(ENCODERS[DEFAULT_ENCODER_NAME], texts.to_list())


def fill_vector_cache(settings: Settings) -> None:
    """Encode the selected sets once. Otherwise each run would encode its test set again."""
    for name in settings.select_sets(CLASSIFY_SETS):
        dataset = load_classify_dataset(settings.data_directory, name, shuffle=True)
        if isinstance(dataset.pool, pl.Series):
            encode_texts(pl.concat([dataset.pool, dataset.test]))
