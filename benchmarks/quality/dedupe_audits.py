"""The recall intervals of dedupe against the truth, and how much one cluster edit changes."""

from itertools import islice

import numpy as np

from askless import Deduplicator, SameEntity
from askless.evaluation.simulation import answer_questions
from askless.tasks.dedupe.edits import build_split_questions, find_changed_clusters
from askless.tasks.dedupe.recall import estimate_recall
from askless.tasks.dedupe.simulation import DedupeDataset
from benchmarks.datasets import DEDUPE_SETS, load_dedupe_dataset
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

ANSWER_COUNT = 25
AUDIT_COUNT = 100
RUN_COUNT = 30
ONE_LIST_SET = "abt-buy"
MAX_EDIT_COUNT = 10


def measure_recall_intervals(settings: Settings) -> Rows:
    """Audit one model of each set many times, with perfect answers."""
    yield Header(["Set", "True recall", "Mean estimate", "Coverage", "Mean half-width"])
    for name in settings.select_sets(DEDUPE_SETS):
        dataset = load_dedupe_dataset(settings.data_directory, name, shuffle=True)
        yield name, *_measure_intervals(dataset)
        if name == ONE_LIST_SET:
            one_list = DedupeDataset(dataset.records.drop("source"), dataset.entities)
            yield f"{name} as one list", *_measure_intervals(one_list)


def measure_stability(settings: Settings) -> Rows:
    """Split wrongly clustered rows off one at a time, and reverse the order of the rows."""
    header = ["Set", "Splits", "Other clusters changed", "Rows with the same id when reversed"]
    yield Header(header)
    for name in settings.select_sets(["cora", "chicago-sites", "abt-buy", "febrl3"]):
        dataset = load_dedupe_dataset(settings.data_directory, name, shuffle=True)
        learner = _train_learner(dataset)
        last = dataset.records.height - 1
        reversed_learner = Deduplicator(dataset.records.reverse(), dataset.source)
        for pair, answer in learner.answers.items():
            reversed_learner.teach(SameEntity(last - pair.left, last - pair.right), answer)
        same_share = np.mean(np.array(learner.entity_ids()) == reversed_learner.entity_ids()[::-1])
        changed_counts = _split_wrong_rows(learner, np.array(dataset.entities))
        yield name, len(changed_counts), sum(changed_counts), float(same_share)


def _train_learner(dataset: DedupeDataset) -> Deduplicator:
    learner = dataset.create_learner({}, 0)
    answer_questions(learner, dataset.get_answer, ANSWER_COUNT)
    return learner


def _measure_intervals(dataset: DedupeDataset) -> list[float]:
    learner = _train_learner(dataset)
    clusters = learner.get_result().clustering.clusters
    recall, runs = dataset.compute_recall(learner), []
    for seed in range(RUN_COUNT):
        audits: dict[SameEntity, bool] = {}
        informed = learner.store.with_answers(learner.answers)
        questions = learner.get_audit_sampler().iter_questions(np.random.default_rng(seed))
        for question in islice(filter(informed.is_open, questions), AUDIT_COUNT):
            audits[question] = dataset.get_answer(question)
            informed.add(question, audits[question])
        interval = estimate_recall(learner.pool, clusters, audits)
        assert interval is not None
        lower, upper = interval["lower"], interval["upper"]
        runs.append([interval["estimate"], lower <= recall <= upper, (upper - lower) / 2])
    return [recall, *np.mean(runs, axis=0).tolist()]


def _split_wrong_rows(learner: Deduplicator, entities: np.ndarray) -> list[int]:
    """Return for each split how many other clusters it changed."""
    counts: list[int] = []
    for row in range(len(entities)):
        before = np.array(learner.clusters())
        others = np.flatnonzero((before == before[row]) & (np.arange(len(before)) != row))
        if len(others) and entities[row] not in entities[others]:
            for question in build_split_questions(row, others.tolist()):
                learner.teach(question, False)
            counts.append(len(find_changed_clusters(before, np.array(learner.clusters()), [row])))
        if len(counts) == MAX_EDIT_COUNT:
            break
    return counts
