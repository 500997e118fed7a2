"""The F1 of exact mentions, and the calibration of their confidence."""

import json
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from askless import EntityExtractor, Span
from askless.evaluation.simulation import answer_questions
from askless.tasks.entities.simulation import EntityDataset
from benchmarks.datasets import ENTITY_SETS, read_span_splits
from benchmarks.metrics import compute_calibration_error
from benchmarks.quality.protocol import run_seeds, tabulate_curves
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

BUDGETS = (50, 200)


def load_entity_dataset(data_directory: Path, name: str) -> tuple[EntityDataset, dict[str, str]]:
    """Load a set of sentences with their mentions, and the description of each label."""
    directory = data_directory / "entities" / name
    descriptions = json.loads((directory / "labels.json").read_text(encoding="utf-8"))
    return EntityDataset(*read_span_splits(directory)), descriptions


def measure_quality(settings: Settings) -> Rows:
    """Measure held-out sentences at each budget."""
    return tabulate_curves(_run_budgets, ENTITY_SETS, BUDGETS, settings)


def measure_confidence(settings: Settings) -> Rows:
    """Compare each predicted mention's confidence with whether it is right, at the first budget."""
    yield Header(["Set", "Mean confidence", "Precision", "Calibration error", "AUC"])
    for name, results in run_seeds(_run_confidence, ENTITY_SETS, settings):
        yield name, *results.mean(axis=0)


def _run_budgets(data_directory: Path, name: str, seed: int) -> list[float]:
    dataset, descriptions = load_entity_dataset(data_directory, name)
    learner, scores = EntityExtractor(dataset.pool, descriptions, seed=seed), []
    for budget in BUDGETS:
        _answer_until(learner, dataset, budget)
        scores.append(dataset.score(learner))
    return scores


def _run_confidence(data_directory: Path, name: str, seed: int) -> list[float]:
    dataset, descriptions = load_entity_dataset(data_directory, name)
    learner = EntityExtractor(dataset.pool, descriptions, seed=seed)
    _answer_until(learner, dataset, BUDGETS[0])
    table = learner.trained().mention_table(dataset.test)
    rows = table.select("askless_row", "start", "end", "label").rows()
    is_right = np.array([Span(*fields) in dataset.test_truth[row] for row, *fields in rows])
    confidences = table["askless_confidence"].to_numpy()
    return [
        confidences.mean(),
        is_right.mean(),
        compute_calibration_error(confidences, is_right),
        roc_auc_score(is_right, confidences),
    ]


def _answer_until(learner: EntityExtractor, dataset: EntityDataset, budget: int) -> None:
    """Give all mentions of each asked sentence, even of one that has two passages."""
    count = budget - len(learner.answers)
    answer_questions(learner, lambda question: dataset.truth[question.item], count)
