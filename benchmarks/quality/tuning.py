"""The gain from fine-tuning, and the same answers given to SetFit."""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless import Classifier, WhichLabels
from askless.encoders.registry import ENGLISH_MODEL
from askless.tasks.classify.simulation import ClassifyDataset
from benchmarks import datasets
from benchmarks.baselines import setfit_runner
from benchmarks.metrics import compute_calibration_error
from benchmarks.quality import protocol
from benchmarks.quality.curves import compute_curve
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

ANSWER_COUNT = 200
TEXT_SETS = [name for name in datasets.CLASSIFY_SETS if name != "rcv1"]


def measure_tuning(settings: Settings) -> Rows:
    """Score one seed before and after `fine_tune`."""
    protocol.fill_vector_cache(settings)
    yield Header(
        [
            "Set",
            "Frozen",
            "Tuned",
            "Calibration error, frozen",
            "Calibration error, tuned",
            "Training, s",
        ]
    )
    for name in settings.select_sets(TEXT_SETS):
        dataset, learner = _answer_questions(settings.data_directory, name)
        frozen = learner.predict_proba(dataset.test)
        start_time = time.perf_counter()
        learner.fine_tune()
        seconds = time.perf_counter() - start_time
        results = frozen, learner.predict_proba(dataset.test)
        scores = [protocol.score_labels(dataset, result) for result in results]
        errors = [compute_calibration_error(result, dataset.test_truth) for result in results]
        yield name, *(f"{value:.3f}" for value in (*scores, *errors)), round(seconds)


def measure_setfit(settings: Settings) -> Rows:
    """Train SetFit from the same encoder, on the answers to askless's questions."""
    yield Header(["Set", "SetFit", "Training, s"])
    for name in settings.select_sets(TEXT_SETS):
        dataset, learner = _answer_questions(settings.data_directory, name)
        indices = [q.item for q in learner.answers if isinstance(q, WhichLabels)]
        scores, seconds = _run_setfit(dataset, indices, settings)
        yield name, f"{protocol.score_labels(dataset, scores):.3f}", seconds


def _answer_questions(data_directory: Path, name: str) -> tuple[ClassifyDataset, Classifier]:
    dataset = datasets.load_classify_dataset(data_directory, name, shuffle=True)
    learner = Classifier(dataset.pool, dataset.taxonomy)
    compute_curve(learner, dataset.get_answer, lambda: 0.0, [ANSWER_COUNT])
    return dataset, learner


def _run_setfit(
    dataset: ClassifyDataset, indices: list[int], settings: Settings
) -> tuple[NDArray[np.float64], float]:
    """Return the scores of the test set, of shape (items, labels), and the training time."""
    assert isinstance(dataset.pool, pl.Series) and isinstance(dataset.test, pl.Series)
    texts, truth = dataset.pool[indices].to_list(), dataset.truth[indices]
    if protocol.is_multiclass(dataset):
        leaves = truth & dataset.taxonomy.leaf_mask
        # An item without a label gets the class after the last label.
        targets = np.where(leaves.any(axis=1), leaves.argmax(axis=1), truth.shape[1])
        label_indices = np.unique(targets)
    else:
        label_indices = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0))
        targets = truth[:, label_indices].astype(int)
    request = {
        "model": ENGLISH_MODEL.location,
        "texts": texts,
        "targets": targets.tolist(),
        "test_texts": dataset.test.to_list(),
    }
    with NamedTemporaryFile() as result_file:
        command = [settings.setfit_python, "-P", setfit_runner.__file__, result_file.name]
        subprocess.run(command, input=json.dumps(request), text=True, stdout=sys.stderr, check=True)
        result = json.load(result_file)
    scores = np.zeros((len(dataset.test), truth.shape[1] + 1))
    scores[:, label_indices] = result["scores"]
    return scores[:, :-1], result["seconds"]
