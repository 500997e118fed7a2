"""Simulated annotators. Each returns label masks of shape (pool items, labels)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from askless.tasks.classify.simulation import ClassifyDataset

type LabelMask = NDArray[np.bool_]
type Simulator = Callable[[ClassifyDataset, np.random.Generator], LabelMask]

STRONG_ACCURACY = 0.85
WEAK_ACCURACY = 0.6
MIN_CLASS_SIZE = 3


def simulate_random_errors(dataset: ClassifyDataset, rng: np.random.Generator) -> LabelMask:
    """Give 15% of the items the different labels of a random item."""
    return _apply_errors(
        dataset.truth, draw_other_labels(dataset.truth, rng), rng.random(len(dataset.truth))
    )


def simulate_plausible_errors(dataset: ClassifyDataset, rng: np.random.Generator) -> LabelMask:
    """Give 15% of the items the wrong labels that a word-based model finds most plausible.

    The errors depend on the text: they fall on the items that this model finds hardest.
    """
    wrong_labels, margins = find_plausible_labels(dataset)
    keys = margins + margins.std() * rng.standard_normal(len(margins))
    return _apply_errors(dataset.truth, wrong_labels, keys)


def simulate_old_model(dataset: ClassifyDataset, _: np.random.Generator) -> LabelMask:
    """Predict with TF-IDF and a linear SVM, trained on other labelled items."""
    label_sets, scores = _score_label_sets(dataset)
    return label_sets[scores.argmax(axis=1)]


def simulate_systematic_errors(dataset: ClassifyDataset, rng: np.random.Generator) -> LabelMask:
    """Always mistake some label sets for one other each, and make 15% random errors besides."""
    label_sets, classes = np.unique(dataset.truth, axis=0, return_inverse=True)
    shares, order = np.bincount(classes) / len(classes), rng.permutation(len(label_sets))
    mapping, remaining_share = np.arange(len(label_sets)), 1 - WEAK_ACCURACY / STRONG_ACCURACY
    for index in order:
        if shares[index] <= remaining_share:
            mapping[index] = rng.choice(classes[classes != index])
            remaining_share -= shares[index]
    labels = label_sets[mapping[classes]]
    return _apply_errors(labels, draw_other_labels(labels, rng), rng.random(len(labels)))


def simulate_chance(dataset: ClassifyDataset, rng: np.random.Generator) -> LabelMask:
    """Give each item the labels of a random item."""
    return rng.permutation(dataset.truth)


SIMULATORS: dict[str, Simulator] = {
    "85%, random errors": simulate_random_errors,
    "85%, plausible errors": simulate_plausible_errors,
    "Old model": simulate_old_model,
    "Weak, systematic errors": simulate_systematic_errors,
    "Chance": simulate_chance,
}


def find_plausible_labels(dataset: ClassifyDataset) -> tuple[LabelMask, NDArray[np.floating]]:
    """Return each item's best wrong labels by a word-based model, and the true ones' margin."""
    label_sets, scores = _score_label_sets(dataset)
    is_true = (dataset.truth[:, None] == label_sets).all(axis=2)
    wrong_scores = np.where(is_true, -np.inf, scores)
    margins = np.where(is_true, scores, scores.min()).max(axis=1) - wrong_scores.max(axis=1)
    return label_sets[wrong_scores.argmax(axis=1)], margins


def draw_other_labels(labels: LabelMask, rng: np.random.Generator) -> LabelMask:
    """Return, for each row, a random row of `labels` that differs from it."""
    others = labels.copy()
    while (is_equal := (others == labels).all(axis=1)).any():
        others[is_equal] = rng.choice(labels, is_equal.sum())
    return others


def _apply_errors(
    labels: LabelMask, wrong_labels: LabelMask, keys: NDArray[np.floating]
) -> LabelMask:
    """Replace the rows with the lowest `keys`."""
    return np.where((keys < np.quantile(keys, 1 - STRONG_ACCURACY))[:, None], wrong_labels, labels)


def _score_label_sets(dataset: ClassifyDataset) -> tuple[LabelMask, NDArray[np.floating]]:
    """Train on the items outside the pool. Return their label sets, and the pool's scores."""
    label_sets, classes, counts = np.unique(
        dataset.test_truth, axis=0, return_inverse=True, return_counts=True
    )
    is_used = counts[classes] >= MIN_CLASS_SIZE
    vectorizer = TfidfVectorizer(sublinear_tf=True, min_df=2)
    features = vectorizer.fit_transform(dataset.test)[is_used]
    model = LinearSVC(tol=0.1, random_state=0).fit(features, classes[is_used])
    return label_sets[model.classes_], model.decision_function(vectorizer.transform(dataset.pool))
