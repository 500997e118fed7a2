"""The quality metrics. They are independent of askless's own, and also score the baselines."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import average_precision_score
from sklearn.metrics.cluster import pair_confusion_matrix

from askless import Span

MIN_POSITIVE_COUNT = 5
_WORD_CHARACTER = re.compile(r"\w")


def compute_f1(correct_count: int, predicted_count: int, expected_count: int) -> float:
    """Return the F1 score, which is 1 if nothing is predicted or expected."""
    total_count = predicted_count + expected_count
    return float(2 * correct_count / total_count) if total_count else 1.0


def compute_mask_f1(predicted: NDArray[np.bool_], expected: NDArray[np.bool_]) -> float:
    """Return the micro-averaged F1 score of two masks of equal shape."""
    return compute_f1((predicted & expected).sum(), predicted.sum(), expected.sum())


def compute_leaf_accuracy(
    scores: NDArray[np.floating], truth: NDArray[np.bool_], leaf_mask: NDArray[np.bool_]
) -> float:
    """Return how often the highest-scoring leaf is true, among the items that have a leaf.

    `scores` and `truth` have shape (items, labels).
    """
    leaf_truth = truth[:, leaf_mask]
    is_correct = leaf_truth[np.arange(len(truth)), scores[:, leaf_mask].argmax(axis=1)]
    return float(is_correct.sum() / leaf_truth.any(axis=1).sum())


def compute_macro_average_precision(
    scores: NDArray[np.floating],
    truth: NDArray[np.bool_],
    min_positive_count: int = MIN_POSITIVE_COUNT,
) -> float:
    """Return the mean average precision of the labels with at least `min_positive_count` items."""
    label_indices = np.flatnonzero(truth.sum(axis=0) >= min_positive_count)
    precisions = [average_precision_score(truth[:, i], scores[:, i]) for i in label_indices]
    return float(np.mean(precisions))


def compute_pairwise_f1(
    clusters: ArrayLike, entities: ArrayLike, sources: ArrayLike | None = None
) -> float:
    """Return the F1 score of the record pairs that share a cluster.

    Each argument has one id for each record. Pairs with the same id in `sources` are not scored.
    """
    clusters, entities = np.asarray(clusters), np.asarray(entities)
    counts = pair_confusion_matrix(entities, clusters)
    for source in () if sources is None else np.unique(sources):
        is_in_source = np.asarray(sources) == source
        counts -= pair_confusion_matrix(entities[is_in_source], clusters[is_in_source])
    return compute_f1(counts[1, 1], counts[:, 1].sum(), counts[1].sum())


def compute_field_f1(
    texts: Sequence[str], predicted: Iterable[Iterable[Span]], expected: Iterable[Iterable[Span]]
) -> float:
    """Return the micro-averaged F1 score of whole spans, after `normalize_spans`."""
    counts = np.zeros(3, int)
    for text, *parses in zip(texts, predicted, expected, strict=True):
        predicted_spans, expected_spans = (normalize_spans(text, spans) for spans in parses)
        counts += len(predicted_spans & expected_spans), len(predicted_spans), len(expected_spans)
    return compute_f1(*counts)


def normalize_spans(text: str, spans: Iterable[Span]) -> set[Span]:
    """Shrink each span to its first and last word character, and drop the spans that have none."""
    normalized = set()
    for span in spans:
        if matches := list(_WORD_CHARACTER.finditer(text, span.start, span.end)):
            normalized.add(Span(matches[0].start(), matches[-1].end(), span.label))
    return normalized


def compute_calibration_error(
    probabilities: NDArray[np.floating], truth: NDArray[np.bool_], min_probability: float = 0.1
) -> float:
    """Return the expected calibration error in ten bins, of the values above `min_probability`."""
    is_scored = probabilities > min_probability
    bin_indices = (9.999 * probabilities[is_scored]).astype(int)
    bin_errors = np.bincount(bin_indices, probabilities[is_scored] - truth[is_scored])
    return float(np.abs(bin_errors).sum() / is_scored.sum())
