"""The reads that it takes to find planted errors, beside cleanlab on the same vectors."""

import math
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import ArrayLike, NDArray

from askless import Project, WhichLabels
from askless.core.annotations import Provenance, Purpose
from benchmarks.machine.annotators import draw_other_labels, find_plausible_labels
from benchmarks.machine.evidence import WORD_FEATURE_SETS, convert_to_answers, load_pool
from benchmarks.quality.protocol import run_seeds
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

SETS = ("20newsgroups", "clinc150", "entities")
ANSWER_COUNT = 1_500
ERROR_COUNT = 75
FOUND_COUNT = math.ceil(0.9 * ERROR_COUNT)
ERROR_KINDS = ("Random", "Plausible")
CLEANLAB_METHODS = ("self_confidence", "normalized_margin")
INVERSE_PENALTY = 10
CLEANLAB_FOLD_COUNT = 5


def compare_reads(settings: Settings) -> Rows:
    """Count the answers to read, worst first, until 68 of 75 errors among 1,500 are found."""
    yield Header(["Set", "Errors", "askless", *(f"cleanlab, `{m}`" for m in CLEANLAB_METHODS)])
    for name, results in run_seeds(_run_rankings, SETS, settings):
        for kind, reads in zip(ERROR_KINDS, results.mean(axis=0), strict=True):
            yield name, kind, *map(round, reads)


def _run_rankings(data_directory: Path, name: str, seed: int) -> list[list[int]]:
    dataset, _ = load_pool(data_directory, name, seed)
    rng, truth, results = np.random.default_rng(seed), dataset.truth[:ANSWER_COUNT], []
    is_wrong = rng.permutation(ANSWER_COUNT) < ERROR_COUNT
    options = {"taxonomy": dataset.taxonomy, "seed": seed}
    options["features"] = "words" if name in WORD_FEATURE_SETS else "auto"
    for errors in (draw_other_labels(truth, rng), find_plausible_labels(dataset)[0]):
        labels = np.where(is_wrong[:, None], errors[:ANSWER_COUNT], truth)
        with (
            TemporaryDirectory() as directory,
            Project.create(Path(directory, "p"), "classify", dataset.pool, **options) as project,
        ):
            with project.repository.begin_transaction() as transaction:
                for index, answer in enumerate(convert_to_answers(dataset, labels)):
                    transaction.add_answer(WhichLabels(index), answer, Provenance(Purpose.IMPORT))
            order = [issue.question.item for issue in project.find_label_issues(min_score=0)]
            vectors = project.learner().pool.get_features(np.arange(ANSWER_COUNT)).vectors
        orders = [order, *_rank_with_cleanlab(vectors, labels)]
        results.append([_count_reads(is_wrong, entry) for entry in orders])
    return results


def _rank_with_cleanlab(
    vectors: NDArray[np.floating], labels: NDArray[np.bool_]
) -> list[ArrayLike]:
    """Follow cleanlab's recipe, with each distinct label set as a class."""
    from cleanlab.rank import get_label_quality_scores
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    classes = np.unique(labels, axis=0, return_inverse=True)[1]
    model, folds = LogisticRegression(C=INVERSE_PENALTY), StratifiedKFold(CLEANLAB_FOLD_COUNT)
    with warnings.catch_warnings(action="ignore"):  # Some classes are missing from some folds.
        probabilities = cross_val_predict(model, vectors, classes, cv=folds, method="predict_proba")
    return [
        np.argsort(get_label_quality_scores(classes, probabilities, method=method), kind="stable")
        for method in CLEANLAB_METHODS
    ]


def _count_reads(is_wrong: NDArray[np.bool_], order: ArrayLike) -> int:
    return int(np.flatnonzero(is_wrong[order])[FOUND_COUNT - 1]) + 1
