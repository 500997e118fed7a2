"""Sarawagi's slides 17 to 21: committees that select pairs of references."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from askless import Deduplicator
from askless.evaluation.simulation import LearningCurves
from askless.models.estimators import fit_estimator
from askless.selection.strategies import Problem, score_pool
from askless.tasks.dedupe.classifier import create_pair_estimator
from benchmarks.datasets import load_dedupe_dataset
from benchmarks.metrics import compute_mask_f1
from benchmarks.reproduce.claims import CLAIM_HEADER, format_claim, format_comparison
from benchmarks.settings import Settings
from benchmarks.tables import Rows, format_mean_and_std

BUDGETS = [2, 10, 20, 40, 70, 100]
RUN_COUNT = 20
REFERENCE_COUNT = 250
MAX_REFERENCES_PER_PAPER = 3
FEATURE_COUNT = 24
BATCH_SIZE = 2
ORACLE_STRATEGY = "oracle"
ORACLE_TRIAL_COUNT = 5


@dataclass(frozen=True)
class Method:
    """A model and the query strategy that it uses."""

    model: str
    strategy: str
    randomise: bool = False


@dataclass(frozen=True)
class Comparison:
    """The claim that `better` exceeds `worse` by more than `margin`, after `budget` pairs."""

    statement: str
    better: str
    worse: str
    published: str = "yes"
    budget: int = 100
    margin: float = 0.0


@dataclass(frozen=True)
class PairDataset:
    """Similarity features of shape (pairs, features), and each pair's class: 1 for duplicates."""

    features: NDArray[np.floating]
    classes: NDArray[np.int64]

    def predict_classes(self, model: str, indices: ArrayLike) -> NDArray[np.int64]:
        """Fit `model` on the pairs at `indices`, and predict all pairs."""
        estimator = create_pair_estimator(model)
        fitted = fit_estimator(estimator, self.features[indices], self.classes[indices])
        return fitted.predict(self.features)

    def compute_f1(self, model: str, indices: ArrayLike) -> float:
        """Return the F1 score of `predict_classes`."""
        return compute_mask_f1(self.predict_classes(model, indices) == 1, self.classes == 1)


TREES = "perturbed trees"
METHODS = {
    TREES: Method("tree", "tree-committee"),
    "perturbed trees, randomised": Method("tree", "tree-committee", randomise=True),
    "data partition": Method("tree", "data-committee"),
    "attribute partition": Method("tree", "attribute-committee"),
    "naive Bayes": Method("naive-bayes", "posterior-committee"),
    "naive Bayes, randomised": Method("naive-bayes", "posterior-committee", randomise=True),
    "SVM": Method("svm", "svm-distance"),
    "random": Method("tree", "random"),
    "oracle": Method("tree", ORACLE_STRATEGY),
}
COMPARISONS = [
    Comparison("17: perturbation beats data partition", TREES, "data partition", budget=10),
    Comparison("17: perturbation beats attribute partition", TREES, "attribute partition"),
    Comparison("18: randomising helps naive Bayes", "naive Bayes, randomised", "naive Bayes"),
    Comparison("19: an SVM starts better than trees", "SVM", TREES, budget=2),
    Comparison("19: trees end better than an SVM", TREES, "SVM"),
    Comparison("20: active beats random", TREES, "random", "0.97 against 0.30", margin=0.1),
    Comparison("20: trees are within 0.03 of the oracle", TREES, "oracle", "close", margin=-0.03),
]


def reproduce_deduplication(settings: Settings) -> Rows:
    """Plot every method's learning curve, and test the claims."""
    dataset = _build_dataset(settings.data_directory)
    selections, curves = {}, {}
    for name, method in METHODS.items():
        runs = selections[name] = [_select_pairs(dataset, method, s) for s in range(RUN_COUNT)]
        curves[name] = np.array(
            [[dataset.compute_f1(method.model, run[:budget]) for budget in BUDGETS] for run in runs]
        )
    plot_path = settings.prepare_output_path("slides-dedupe.png")
    title = f"{REFERENCE_COUNT} cora references"
    LearningCurves("F1 over all pairs", BUDGETS, curves).plot(plot_path, title)
    yield CLAIM_HEADER
    for claim in COMPARISONS:
        budget_index = BUDGETS.index(claim.budget)
        better, worse = curves[claim.better][:, budget_index], curves[claim.worse][:, budget_index]
        yield format_claim(
            f"{claim.statement} ({claim.budget} pairs)",
            claim.published,
            format_comparison(better, worse),
            better.mean() > worse.mean() + claim.margin,
        )
    yield from _test_selected_pairs(dataset, selections[TREES], curves[TREES][:, -1].mean())


def _build_dataset(data_directory: Path) -> PairDataset:
    cora, rng = load_dedupe_dataset(data_directory, "cora"), np.random.default_rng(0)
    papers = np.array(cora.entities)
    samples = [
        rng.permutation(np.flatnonzero(papers == paper))[:MAX_REFERENCES_PER_PAPER]
        for paper in np.unique(papers)
    ]
    rows = rng.permutation(np.concatenate(samples))[:REFERENCE_COUNT]
    pool = Deduplicator(cora.records[rows], columns=["author", "title", "year", "pages"]).pool
    pairs = np.array(list(combinations(range(len(rows)), 2)))
    left_papers, right_papers = papers[rows][pairs.T]
    features = pool.compute_similarity_features(pairs)[:, :FEATURE_COUNT]
    return PairDataset(features, (left_papers == right_papers).astype(np.int64))


def _select_pairs(dataset: PairDataset, method: Method, seed: int) -> NDArray[np.intp]:
    """Return the pair indices of one run in order, starting with one random pair of each class."""
    rng = np.random.default_rng(seed)
    indices = [rng.choice(np.flatnonzero(dataset.classes == value)) for value in (0, 1)]
    select_batch = _select_by_truth if method.strategy == ORACLE_STRATEGY else _select_by_strategy
    while len(indices) < BUDGETS[-1]:
        indices.extend(select_batch(dataset, method, indices, rng))
    return np.array(indices)


def _select_by_strategy(
    dataset: PairDataset, method: Method, indices: list[int], rng: np.random.Generator
) -> NDArray[np.intp]:
    features, estimator = dataset.features, create_pair_estimator(method.model)
    problem = Problem(estimator, features[indices], dataset.classes[indices], features, rng)
    scores = score_pool(method.strategy, problem, method.randomise)
    scores = scores + 1e-12 * rng.random(len(scores))  # breaks ties at random
    scores[indices] = -np.inf
    return np.argpartition(-scores, BATCH_SIZE)[:BATCH_SIZE]


def _select_by_truth(
    dataset: PairDataset, method: Method, indices: list[int], rng: np.random.Generator
) -> NDArray[np.intp]:
    """Return the batch that gives the highest F1, among random batches of misclassified pairs."""
    is_wrong = dataset.predict_classes(method.model, indices) != dataset.classes
    candidates = np.flatnonzero(is_wrong) if is_wrong.any() else np.arange(len(is_wrong))
    batches = [rng.choice(candidates, BATCH_SIZE) for _ in range(ORACLE_TRIAL_COUNT)]
    return max(batches, key=lambda batch: dataset.compute_f1(method.model, [*indices, *batch]))


def _test_selected_pairs(dataset: PairDataset, runs: list[NDArray[np.intp]], f1: float) -> Rows:
    """Yield the claims of slide 21 about the selected pairs of `runs`, whose mean score is `f1`."""
    classes, rng = dataset.classes, np.random.default_rng(0)
    duplicate_fractions = [classes[run].mean() for run in runs]
    yield format_claim(
        "21: selected pairs are rich in duplicates",
        "0.44, from 0.005",
        f"{format_mean_and_std(duplicate_fractions)}, from {classes.mean():.3f}",
        np.mean(duplicate_fractions) > 0.2,
    )
    negatives = np.flatnonzero(classes == 0)
    scores = [
        dataset.compute_f1("tree", np.where(classes[run], run, rng.choice(negatives, len(run))))
        for run in runs
    ]
    statement = "21: random non-duplicates lose the gain"
    yield format_claim(statement, "0.40", format_mean_and_std(scores), np.mean(scores) < f1 - 0.1)
