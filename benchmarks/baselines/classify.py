"""Linear classifiers on fixed features, with random sampling and with uncertainty sampling."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn import config_context
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from askless.models.estimators import downcast_indices
from askless.tasks.classify.simulation import ClassifyDataset
from benchmarks.datasets import CLASSIFY_SETS, load_classify_dataset
from benchmarks.metrics import compute_macro_average_precision
from benchmarks.quality import protocol
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows, format_mean_and_std

MODELS = ("logistic", "SVM")
STRATEGIES = ("random", "uncertainty")
BATCH_SIZE = 10
LOGISTIC_PENALTY = 0.1
CONSTANT_SCORE = 1e3
"""The magnitude of the decision value of a label whose answers are all equal."""

type Matrix = NDArray[np.floating] | sparse.csr_matrix
type Scores = NDArray[np.floating]


@dataclass(frozen=True)
class Baseline:
    """A model, the features of the pool and of the test set, and a query strategy."""

    model: str
    pool: Matrix
    test: Matrix
    strategy: str
    rng: np.random.Generator

    def fit_estimator(self, items: Sequence[int], classes: NDArray) -> LinearSVC:
        """Fit a new linear classifier with balanced class weights on the pool's `items`."""
        if self.model == "SVM":
            estimator = LinearSVC(class_weight="balanced", random_state=0)
        else:
            estimator = LogisticRegression(alpha=LOGISTIC_PENALTY, class_weight="balanced")
        return estimator.fit(self.pool[items], classes)

    def score_binary(self, items: Sequence[int], truth: NDArray[np.bool_], rows: Matrix) -> Scores:
        """Fit one label on `items`, and return the decision value of each of `rows`."""
        if truth.all() or not truth.any():
            return np.full(rows.shape[0], CONSTANT_SCORE if truth.any() else -CONSTANT_SCORE)
        return self.fit_estimator(items, truth).decision_function(rows)

    def select_items(
        self, answered: Sequence[int], count: int, compute_margins: Callable[[], Scores]
    ) -> list[int]:
        """Return `count` unanswered items: random ones, or those with the smallest margins."""
        candidates = self.rng.permutation(np.setdiff1d(np.arange(self.pool.shape[0]), answered))
        if self.strategy == "uncertainty" and len(answered):
            candidates = candidates[np.argsort(compute_margins()[candidates], kind="stable")]
        return candidates[:count].tolist()


def measure_labels(settings: Settings) -> Rows:
    """Measure the baselines when an answer gives all labels of an item."""
    return _tabulate_best(compute_labels_curve, protocol.LABELS_BUDGETS, settings)


def measure_yes_no(settings: Settings) -> Rows:
    """Measure the baselines when an answer gives one label of an item."""
    return _tabulate_best(compute_yes_no_curve, protocol.YES_NO_BUDGETS, settings)


def compute_labels_curve(dataset: ClassifyDataset, baseline: Baseline, seed: int) -> list[float]:
    """Return the score at each budget. The first answers are random."""
    if protocol.is_multiclass(dataset):
        return _compute_multiclass_curve(dataset, baseline)
    return _compute_multilabel_curve(dataset, baseline)


def compute_yes_no_curve(dataset: ClassifyDataset, baseline: Baseline, seed: int) -> list[float]:
    """Return the score at each budget. An answer gives only the label that asked for it."""
    is_answered = protocol.sample_free_answers(dataset.truth, seed)
    return _compute_binary_curve(dataset, baseline, is_answered, protocol.YES_NO_BUDGETS)


def _compute_multilabel_curve(dataset: ClassifyDataset, baseline: Baseline) -> list[float]:
    """Return the score at each budget. An answer gives all labels, whichever asked for it."""
    is_answered = np.zeros((len(dataset.truth), 1), bool)
    is_answered[baseline.rng.choice(len(is_answered), BATCH_SIZE, replace=False)] = True
    budgets = [budget - BATCH_SIZE for budget in protocol.LABELS_BUDGETS]
    return _compute_binary_curve(dataset, baseline, is_answered, budgets)


def _compute_binary_curve(
    dataset: ClassifyDataset,
    baseline: Baseline,
    is_answered: NDArray[np.bool_],
    budgets: Sequence[int],
) -> list[float]:
    """Let one binary classifier for each label ask in turn, with a refit before each question.

    `is_answered` has shape (items, labels), or (items, 1) if the labels share their answers.
    """
    label_count, column_count = dataset.truth.shape[1], is_answered.shape[1]

    def compute_scores(label_index: int, rows: Matrix) -> Scores:
        items = np.flatnonzero(is_answered[:, label_index % column_count])
        return baseline.score_binary(items, dataset.truth[items, label_index], rows)

    def compute_margins(label_index: int) -> Scores:
        return np.abs(compute_scores(label_index, baseline.pool))

    curve = []
    for step in range(budgets[-1]):
        label_index = step % label_count
        column = is_answered[:, label_index % column_count]
        margins = partial(compute_margins, label_index)
        column[baseline.select_items(np.flatnonzero(column), 1, margins)] = True
        if step + 1 in budgets:
            scores = [compute_scores(index, baseline.test) for index in range(label_count)]
            curve.append(compute_macro_average_precision(np.transpose(scores), dataset.test_truth))
    return curve


def _compute_multiclass_curve(dataset: ClassifyDataset, baseline: Baseline) -> list[float]:
    """Select batches by the margin between the two highest scores, with a refit before each."""
    leaf_truth = dataset.truth & dataset.taxonomy.leaf_mask
    answered: list[int] = []

    def compute_margins() -> Scores:
        scores = _score_classes(baseline, answered, leaf_truth[answered], baseline.pool)
        return np.ptp(np.partition(scores, -2, axis=1)[:, -2:], axis=1)

    curve = []
    for budget in protocol.LABELS_BUDGETS:
        while len(answered) < budget:
            answered += baseline.select_items(answered, BATCH_SIZE, compute_margins)
        scores = _score_classes(baseline, answered, leaf_truth[answered], baseline.test)
        curve.append(protocol.score_labels(dataset, scores))
    return curve


def _score_classes(
    baseline: Baseline, items: Sequence[int], leaf_truth: NDArray[np.bool_], rows: Matrix
) -> Scores:
    """Fit one multiclass model on the items with a leaf, and return scores (rows, labels)."""
    item_indices, classes = np.nonzero(leaf_truth)
    scores = np.full((rows.shape[0], leaf_truth.shape[1]), -CONSTANT_SCORE)
    scores[:, classes] = 0
    if len(set(classes)) > 1:
        estimator = baseline.fit_estimator(np.take(items, item_indices), classes)
        # With two classes, there is one column of decision values, which is the second class's.
        values = estimator.decision_function(rows).reshape(len(scores), -1)
        scores[:, estimator.classes_[-values.shape[1] :]] = values
    return scores


def _build_baselines(dataset: ClassifyDataset, seed: int) -> Iterator[Baseline]:
    """Yield the product of `MODELS` and `STRATEGIES`. A set of vectors is used as it is."""
    for model in MODELS:
        pool, test = dataset.pool, dataset.test
        if isinstance(pool, pl.Series) and model == "logistic":
            pool, test = (normalize(protocol.encode_texts(texts)) for texts in (pool, test))
        elif isinstance(pool, pl.Series):
            vectorizer = TfidfVectorizer(sublinear_tf=True, min_df=2)
            pool, test = vectorizer.fit_transform(pool), vectorizer.transform(test)
        else:
            # A term that no two pool items share can't generalise, and only slows the solvers.
            is_shared = pool.getnnz(axis=0) >= 2
            pool, test = downcast_indices(pool[:, is_shared]), test[:, is_shared]
        for strategy in STRATEGIES:
            yield Baseline(model, pool, test, strategy, np.random.default_rng(seed))


def _run_baselines(
    compute_curve: Callable[..., list[float]], data_directory: Path, name: str, seed: int
) -> list[list[float]]:
    dataset = load_classify_dataset(data_directory, name, shuffle=True)
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(),
    ):
        # With many classes and few answers, most classes have only one example.
        warnings.filterwarnings("ignore", "The number of unique classes")
        return [compute_curve(dataset, entry, seed) for entry in _build_baselines(dataset, seed)]


def _tabulate_best(
    compute_curve: Callable[..., list[float]], budgets: Sequence[int], settings: Settings
) -> Rows:
    """Yield, for each set and budget, the baseline with the highest mean score."""
    protocol.fill_vector_cache(settings)
    baseline_names = [", ".join(pair) for pair in product(MODELS, STRATEGIES)]
    yield Header(["Set", *(cell for n in budgets for cell in (f"{n:,} answers", "Best baseline"))])
    run = partial(_run_baselines, compute_curve)
    for name, scores in protocol.run_seeds(run, CLASSIFY_SETS, settings):
        cells = []
        for budget_scores in scores.T:  # shape (baselines, seeds)
            best_index = budget_scores.mean(axis=1).argmax()
            cells += [format_mean_and_std(budget_scores[best_index]), baseline_names[best_index]]
        yield name, *cells
