"""The reads that it takes to find 95% of a rare label, beside ASReview, and when the test stops."""

import json
import math
import subprocess
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from askless import Classifier, HasLabel, Taxonomy
from askless.evaluation.screening import SIGNIFICANCE_LEVEL, compute_p_value
from benchmarks import datasets
from benchmarks.baselines import asreview_runner
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

SET_NAMES = ("reuters21578", "clinc150")
POOL_SIZE = 3_000
POSITIVE_COUNT_RANGE = (20, 90)
MAX_LABEL_COUNT = 12
TARGET_RECALL = 0.95
STOP_CHECK_INTERVAL = 10


def compare_reads(settings: Settings) -> Rows:
    """Start both tools from the same positive and negative item, and count the negative reads."""
    columns = ["Labels", "Positives", "Wasted reads, askless", "Wasted reads, ASReview"]
    yield Header(["Set", *columns, "Labels with fewer", "Reads at the stop", "Early stops"])
    for name in settings.select_sets(SET_NAMES):
        dataset = datasets.load_classify_dataset(settings.data_directory, name, shuffle=True)
        pool = dataset.pool.to_frame("text").with_row_index().head(POOL_SIZE)
        pool = pool.unique("text", keep="first", maintain_order=True)
        texts, truth = pool["text"].to_list(), dataset.truth[pool["index"].to_numpy()]
        low, high = POSITIVE_COUNT_RANGE
        columns = np.flatnonzero((truth.sum(axis=0) >= low) & (truth.sum(axis=0) <= high))
        rng = np.random.default_rng(0)
        columns = rng.permutation(columns)[:MAX_LABEL_COUNT]
        runs = [_plan_run(truth[:, column], rng) for column in columns]
        peer_orders = _run_asreview(texts, runs, settings)
        results = []
        for column, run, peer_order in zip(columns, runs, peer_orders, strict=True):
            is_positive, target_count = truth[:, column], run["target_count"]
            outcomes = _screen_items(texts, dataset.taxonomy.labels[column], is_positive, run)
            wasted, peer_wasted = (
                np.searchsorted(reads.cumsum(), target_count) + 1 - target_count
                for reads in (outcomes, is_positive[peer_order])
            )
            is_early = outcomes.sum() < target_count
            results.append([is_positive.sum(), wasted, peer_wasted, len(outcomes), is_early])
        table = np.array(results, float)
        positives, wasted, peer_wasted, read_count, _ = table.mean(axis=0)
        fewer_count, early_count = int((table[:, 1] < table[:, 2]).sum()), int(table[:, 4].sum())
        yield name, len(runs), positives, wasted, peer_wasted, fewer_count, read_count, early_count


def _plan_run(is_positive: NDArray[np.bool_], rng: np.random.Generator) -> dict:
    return {
        "labels": is_positive.tolist(),
        "seed_indices": [int(rng.choice(np.flatnonzero(m))) for m in (is_positive, ~is_positive)],
        "target_count": math.ceil(TARGET_RECALL * is_positive.sum()),
    }


def _screen_items(
    texts: list[str], label: str, is_positive: NDArray[np.bool_], run: dict
) -> NDArray[np.bool_]:
    """Return the outcome of each read, until the stopping test passes."""
    learner, outcomes = Classifier(texts, Taxonomy([label]), "yes-no", objective="recall"), []
    questions = [HasLabel(index, label) for index in run["seed_indices"]]
    while questions:
        for question in questions:
            outcomes.append(bool(is_positive[question.item]))
            learner.teach(question, outcomes[-1])
        found_count, unread_count = sum(outcomes), len(texts) - len(outcomes)
        missed_count = int(found_count / TARGET_RECALL) + 1 - found_count
        if len(outcomes) % STOP_CHECK_INTERVAL == 0 and missed_count <= unread_count:
            p_value = compute_p_value(np.array(outcomes[2:]), unread_count, missed_count)
            if p_value < SIGNIFICANCE_LEVEL:
                break
        questions = learner.ask_batch(1)
    return np.array(outcomes)


def _run_asreview(texts: list[str], runs: list[dict], settings: Settings) -> list[list[int]]:
    command = [settings.asreview_python, "-P", asreview_runner.__file__]
    request = json.dumps({"texts": texts, "runs": runs})
    with TemporaryDirectory() as directory:  # Importing ASReview writes a cache file there.
        result = subprocess.run(
            command, input=request, text=True, stdout=subprocess.PIPE, check=True, cwd=directory
        )
    return json.loads(result.stdout)
