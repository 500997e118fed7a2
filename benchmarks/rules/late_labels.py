"""Labels that are added after labelling has started, and questions aimed at target labels."""

import random
from collections.abc import Sequence
from itertools import islice

from askless import Classifier, Taxonomy
from askless.evaluation.simulation import answer_questions
from askless.tasks.classify.simulation import ClassifyDataset
from benchmarks.datasets import load_classify_dataset
from benchmarks.metrics import compute_macro_average_precision
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows, format_mean_and_std

RUN_COUNT = 5
TARGET_COUNT = 3
MIN_TEST_POSITIVE_COUNT = 30
EARLY_ANSWER_COUNT = 500
LATE_ANSWER_COUNT = 50
SCORING_INTERVAL = 25


def measure_late_labels(settings: Settings) -> Rows:
    """Ask yes/no questions. Each run samples three target leaves, and adds the first one late."""
    yield Header(["Set", "Present from the start", "Added late", "Answers with three targets"])
    for name in settings.select_sets(["entities", "reuters21578"]):
        dataset = load_classify_dataset(settings.data_directory, name)
        empty = dataset.create_learner({"questions": "yes-no"}, 0)
        empty.ask()  # computes the features, which the derived learners share
        reference = empty.with_answers({})
        answer_questions(reference, dataset.get_answer, EARLY_ANSWER_COUNT + LATE_ANSWER_COUNT)
        untargeted = empty.with_answers(dict(islice(reference.answers.items(), EARLY_ANSWER_COUNT)))
        reference_scores, late_scores, answer_counts = [], [], []
        for seed in range(RUN_COUNT):
            targets = _sample_frequent_leaves(dataset, seed)
            late_learner = _train_with_late_label(dataset, empty, targets[0])
            reference_scores.append(_score_labels(dataset, reference, targets[:1]))
            late_scores.append(_score_labels(dataset, late_learner, targets[:1]))
            min_score = _score_labels(dataset, untargeted, targets)
            answer_counts.append(_count_targeted_answers(dataset, empty, targets, min_score))
        scores = map(format_mean_and_std, (reference_scores, late_scores))
        yield name, *scores, ", ".join(map(str, answer_counts))


def _sample_frequent_leaves(dataset: ClassifyDataset, seed: int) -> list[str]:
    is_frequent = dataset.test_truth.sum(axis=0) >= MIN_TEST_POSITIVE_COUNT
    leaves = dataset.taxonomy.select_labels(dataset.taxonomy.leaf_mask & is_frequent)
    return random.Random(seed).sample(leaves, TARGET_COUNT)


def _train_with_late_label(
    dataset: ClassifyDataset, empty: Classifier, late_label: str
) -> Classifier:
    tree = dataset.taxonomy
    parents = {label: parent for label, parent in tree.parents.items() if label != late_label}
    groups = [[label for label in group if label != late_label] for group in tree.exclusive]
    early_learner = empty.with_taxonomy(Taxonomy(parents, groups))
    answer_questions(early_learner, dataset.get_answer, EARLY_ANSWER_COUNT)
    late_learner = empty.with_answers(early_learner.answers)
    answer_questions(late_learner, dataset.get_answer, LATE_ANSWER_COUNT)
    return late_learner


def _count_targeted_answers(
    dataset: ClassifyDataset, empty: Classifier, targets: Sequence[str], min_score: float
) -> int:
    """Return how many answers reach `min_score` on `targets`, at most `EARLY_ANSWER_COUNT`."""
    learner = empty.with_answers({})
    learner.targets = targets
    for answer_count in range(0, EARLY_ANSWER_COUNT, SCORING_INTERVAL):
        if _score_labels(dataset, learner, targets) >= min_score:
            return answer_count
        answer_questions(learner, dataset.get_answer, SCORING_INTERVAL)
    return EARLY_ANSWER_COUNT


def _score_labels(dataset: ClassifyDataset, learner: Classifier, labels: Sequence[str]) -> float:
    label_mask = dataset.taxonomy.build_mask(labels)
    probabilities = dataset.predict_test_proba(learner)[:, label_mask]
    return compute_macro_average_precision(probabilities, dataset.test_truth[:, label_mask])
