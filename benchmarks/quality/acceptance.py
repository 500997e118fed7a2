"""How often a stated precision is missed, and how many rows it accepts."""

from pathlib import Path

import numpy as np

from askless.evaluation.risk_control import select_threshold
from askless.evaluation.simulation import answer_questions
from askless.tasks.classify.prediction_table import build_prediction_table
from benchmarks import datasets
from benchmarks.quality.protocol import run_seeds
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

SET_NAMES = ("clinc150", "entities", "rcv1", "reuters21578")
ANSWER_COUNT = 300
RUN_COUNT = 200
CASES = [(0.95, 200), (0.95, 500), (0.9, 200)]
"""The precision and the number of audits."""


def measure_acceptance(settings: Settings) -> Rows:
    """For each seed's model, draw 200 sets of audits, and score the threshold on the other rows."""
    columns = ["Promises broken", "Accepted, mean", "Accepted, median"]
    yield Header(["Set", "Precision", "Audits", *columns])
    for name, results in run_seeds(_run_acceptance, SET_NAMES, settings):
        for index, case in enumerate(CASES):
            is_broken, shares = results[:, index].reshape(-1, 2).T
            figures = is_broken.mean(), shares.mean(), np.median(shares)
            yield name, *case, *(f"{figure:.1%}" for figure in figures)


def _run_acceptance(data_directory: Path, name: str, seed: int) -> list[list[tuple[bool, float]]]:
    dataset = datasets.load_classify_dataset(data_directory, name, shuffle=True)
    learner = dataset.create_learner({}, seed)
    answer_questions(learner, dataset.get_answer, ANSWER_COUNT)
    items = np.setdiff1d(np.arange(len(dataset.truth)), [q.item for q in learner.answers])
    probabilities, label_mask = learner.predict_item_labels(items)
    table = build_prediction_table(dataset.taxonomy, probabilities, label_mask)
    confidences = table["askless_confidence"].to_numpy()
    is_correct, rng = (label_mask == dataset.truth[items]).all(axis=1), np.random.default_rng(seed)

    def run_audits(precision: float, audit_count: int) -> tuple[bool, float]:
        audits, others = np.split(rng.permutation(len(items)), [audit_count])
        threshold = select_threshold(confidences[audits], is_correct[audits], precision).threshold
        if threshold is None:
            return False, 0
        is_accepted = confidences[others] > threshold
        return is_correct[others][is_accepted].mean() < precision, is_accepted.mean()

    return [[run_audits(*case) for _ in range(RUN_COUNT)] for case in CASES]
