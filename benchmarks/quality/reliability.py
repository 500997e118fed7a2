"""Calibration, confidence, audit intervals, and robustness to wrong answers."""

import random
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from askless import WhichLabels
from askless.evaluation.audit import compute_wilson_interval
from askless.evaluation.simulation import answer_questions
from benchmarks import datasets
from benchmarks.metrics import (
    compute_calibration_error,
    compute_macro_average_precision,
    compute_mask_f1,
    normalize_spans,
)
from benchmarks.quality.curves import create_yes_no_learner
from benchmarks.quality.protocol import run_seeds, score_clusters
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

AUDIT_SETS = ("entities", "rcv1", "reuters21578")
AUDITS_PER_SEED = 200
AUDIT_SIZE = 40
NORMAL_QUANTILE = 1.96
CONFIDENCE_SETS = ("cora-refs", "us-addresses", "anystyle-core")
WRONG_ANSWER_SETS = ("cora", "chicago-sites", "dblp-acm", "abt-buy", "historical-50k")


def measure_calibration(settings: Settings) -> Rows:
    """Compare the default decisions with the best global threshold, after 400 answers."""
    yield Header(["Set", "Micro-F1 of `predict`", "At the best threshold", "Calibration error"])
    for name, results in run_seeds(_run_calibration, datasets.CLASSIFY_SETS, settings):
        yield name, *results.mean(axis=0)


def measure_yes_no_calibration(settings: Settings) -> Rows:
    """Measure the calibration after the free answers and 500 yes/no answers."""
    yield Header(["Set", "Macro average precision", "Calibration error"])
    for name, results in run_seeds(_run_yes_no_calibration, datasets.CLASSIFY_SETS, settings):
        yield name, *(f"{value:.3f}" for value in results.mean(axis=0))


def measure_audits(settings: Settings) -> Rows:
    """Measure the 95% intervals of random audits of the unanswered pool, after 360 answers."""
    yield Header(["Set", "True accuracy", "Coverage", "Width relative to the normal interval"])
    for name, results in run_seeds(_run_audits, AUDIT_SETS, settings):
        yield name, *results.mean(axis=0)


def measure_confidence(settings: Settings) -> Rows:
    """Compare the segmenter's confidence with its exact matches, after 100 answers."""
    yield Header(["Set", "Mean confidence", "Exact matches", "AUC"])
    for name, results in run_seeds(_run_confidence, CONFIDENCE_SETS, settings):
        yield name, *results.mean(axis=0)


def measure_wrong_answers(settings: Settings) -> Rows:
    """Measure dedupe after 100 answers, of which none or ten are inverted."""
    yield Header(["Set", "F1 after 100 answers", "With 10% wrong"])
    for name, results in run_seeds(_run_wrong_answers, WRONG_ANSWER_SETS, settings):
        yield name, *(f"{score:.3f}" for score in results.mean(axis=0))


def _run_calibration(data_directory: Path, name: str, seed: int) -> list[float]:
    dataset = datasets.load_classify_dataset(data_directory, name)
    learner = dataset.create_learner({}, seed)
    answer_questions(learner, dataset.get_answer, 400)
    probabilities, truth = dataset.predict_test_proba(learner), dataset.test_truth
    thresholds = np.arange(0.02, 1, 0.02)
    return [
        compute_mask_f1(learner.trained().decode_labels(probabilities), truth),
        max(compute_mask_f1(probabilities > threshold, truth) for threshold in thresholds),
        compute_calibration_error(probabilities, truth),
    ]


def _run_yes_no_calibration(data_directory: Path, name: str, seed: int) -> list[float]:
    dataset = datasets.load_classify_dataset(data_directory, name, shuffle=True)
    learner = create_yes_no_learner(dataset, seed)
    answer_questions(learner, dataset.get_answer, 500)
    probabilities, truth = learner.predict_proba(dataset.test), dataset.test_truth
    return [
        compute_macro_average_precision(probabilities, truth),
        compute_calibration_error(probabilities, truth),
    ]


def _run_audits(data_directory: Path, name: str, seed: int) -> list[float]:
    dataset = datasets.load_classify_dataset(data_directory, name)
    learner = dataset.create_learner({}, seed)
    answer_questions(learner, dataset.get_answer, 360)
    questions = list(filter(learner.store.is_open, map(WhichLabels, range(len(dataset.truth)))))
    predictions = zip(questions, learner.predict_answers(questions), strict=True)
    is_correct = np.array(
        [answer == dataset.get_answer(question) for question, answer in predictions]
    )
    accuracy, rng = is_correct.mean(), np.random.default_rng(seed)
    audits = [rng.choice(is_correct, AUDIT_SIZE, replace=False) for _ in range(AUDITS_PER_SEED)]
    low, high = np.transpose([compute_wilson_interval(audit.sum(), AUDIT_SIZE) for audit in audits])
    normal_width = 2 * NORMAL_QUANTILE * np.sqrt(accuracy * (1 - accuracy) / AUDIT_SIZE)
    coverage = np.mean((low <= accuracy) & (accuracy <= high))
    return [accuracy, coverage, np.mean(high - low) / normal_width]


def _run_confidence(data_directory: Path, name: str, seed: int) -> list[float]:
    dataset = datasets.load_segment_dataset(data_directory, name)
    learner = dataset.create_learner({}, seed)
    answer_questions(learner, dataset.get_answer, 100)
    parses = zip(dataset.test, learner.predict(dataset.test), dataset.test_truth, strict=True)
    is_correct = [
        normalize_spans(text, predicted) == normalize_spans(text, expected)
        for text, predicted, expected in parses
    ]
    confidences = learner.confidence(dataset.test)
    return [confidences.mean(), np.mean(is_correct), roc_auc_score(is_correct, confidences)]


def _run_wrong_answers(data_directory: Path, name: str, seed: int) -> list[float]:
    dataset, scores = datasets.load_dedupe_dataset(data_directory, name), []
    for wrong_count in (0, 10):
        learner = dataset.create_learner({}, seed)
        wrong_steps = random.Random(seed).sample(range(100), wrong_count)
        for step in range(100):
            question = learner.ask()
            learner.teach(question, dataset.get_answer(question) != (step in wrong_steps))
        scores.append(score_clusters(dataset, learner.clusters()))
    return scores
