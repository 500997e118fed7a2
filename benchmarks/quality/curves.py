"""askless's scores at fixed budgets. The learners use default options and only public methods."""

from collections.abc import Callable, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from askless import Classifier, Deduplicator, HasLabel, Segmenter
from askless.tasks.classify.simulation import ClassifyDataset
from benchmarks import datasets
from benchmarks.metrics import compute_field_f1, compute_macro_average_precision
from benchmarks.quality import protocol
from benchmarks.settings import Settings
from benchmarks.tables import Rows


def measure_labels(settings: Settings) -> Rows:
    """Measure classification in which an answer gives all labels of an item."""
    protocol.fill_vector_cache(settings)
    budgets = protocol.LABELS_BUDGETS
    return protocol.tabulate_curves(run_labels, datasets.CLASSIFY_SETS, budgets, settings)


def measure_yes_no(settings: Settings) -> Rows:
    """Measure classification in which an answer gives one label of an item."""
    protocol.fill_vector_cache(settings)
    budgets = protocol.YES_NO_BUDGETS
    return protocol.tabulate_curves(run_yes_no, datasets.CLASSIFY_SETS, budgets, settings)


def measure_dedupe(settings: Settings) -> Rows:
    """Measure the clusters of all records."""
    budgets = protocol.DEDUPE_BUDGETS
    return protocol.tabulate_curves(run_dedupe, datasets.DEDUPE_SETS, budgets, settings)


def measure_segment(settings: Settings) -> Rows:
    """Measure the spans of held-out strings."""
    budgets = protocol.SEGMENT_BUDGETS
    return protocol.tabulate_curves(run_segment, datasets.SEGMENT_SETS, budgets, settings)


def run_labels(data_directory: Path, name: str, seed: int) -> list[float]:
    """Return one run's score at each budget."""
    dataset = datasets.load_classify_dataset(data_directory, name, shuffle=True)
    learner = Classifier(dataset.pool, dataset.taxonomy, "labels", seed=seed)

    def compute_score() -> float:
        return protocol.score_labels(dataset, learner.predict_proba(dataset.test))

    return compute_curve(learner, dataset.get_answer, compute_score, protocol.LABELS_BUDGETS)


def run_yes_no(data_directory: Path, name: str, seed: int) -> list[float]:
    """Return one run's score at each budget. The free answers don't count toward a budget."""
    dataset = datasets.load_classify_dataset(data_directory, name, shuffle=True)
    learner = create_yes_no_learner(dataset, seed)

    def compute_score() -> float:
        probabilities = learner.predict_proba(dataset.test)
        return compute_macro_average_precision(probabilities, dataset.test_truth)

    return compute_curve(learner, dataset.get_answer, compute_score, protocol.YES_NO_BUDGETS)


def create_yes_no_learner(dataset: ClassifyDataset, seed: int) -> Classifier:
    """Return a learner of yes/no questions that has the free answers."""
    learner = Classifier(dataset.pool, dataset.taxonomy, "yes-no", seed=seed)
    for item, label_index in np.argwhere(protocol.sample_free_answers(dataset.truth, seed)):
        question = HasLabel(int(item), dataset.taxonomy.labels[label_index])
        learner.teach(question, dataset.get_answer(question))
    return learner


def run_dedupe(data_directory: Path, name: str, seed: int) -> list[float]:
    """Return one run's score at each budget."""
    dataset = datasets.load_dedupe_dataset(data_directory, name, shuffle=True)
    learner = Deduplicator(dataset.records, dataset.source, seed=seed)

    def compute_score() -> float:
        return protocol.score_clusters(dataset, learner.clusters())

    return compute_curve(learner, dataset.get_answer, compute_score, protocol.DEDUPE_BUDGETS)


def run_segment(data_directory: Path, name: str, seed: int) -> list[float]:
    """Return one run's score at each budget."""
    dataset = datasets.load_segment_dataset(data_directory, name)
    field_names = {span.label for spans in dataset.truth for span in spans}
    learner = Segmenter(dataset.pool, sorted(field_names), seed=seed)

    def compute_score() -> float:
        return compute_field_f1(dataset.test, learner.predict(dataset.test), dataset.test_truth)

    return compute_curve(learner, dataset.get_answer, compute_score, protocol.SEGMENT_BUDGETS)


def compute_curve(
    learner: Classifier | Deduplicator | Segmenter,
    get_answer: Callable[[Any], object],
    compute_score: Callable[[], float],
    budgets: Sequence[int],
) -> list[float]:
    """Answer one question at a time while any is left, and return the score at each budget."""
    scores = []
    for previous_budget, budget in pairwise([0, *budgets]):
        for question in islice(iter(learner.ask, None), budget - previous_budget):
            learner.teach(question, get_answer(question))
        scores.append(compute_score())
    return scores
