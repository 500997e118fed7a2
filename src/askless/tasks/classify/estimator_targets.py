"""Conversion of scikit-learn's forms of `y` to a taxonomy and answers."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from askless.core.errors import InputError, format_names
from askless.tasks.classify.questions import WhichLabels
from askless.taxonomy.taxonomy import Taxonomy

UNLABELLED_MARKERS = (-1, "-1", "")
"""NumPy converts -1 to a string in an array of strings. None and NaN are markers too."""


@dataclass(frozen=True)
class Targets:
    """The content of `y`. `names` holds the taxonomy's label for each of `classes`."""

    row_count: int
    taxonomy: Taxonomy
    classes: NDArray[Any]
    names: Sequence[str]
    answers: dict[WhichLabels, set[str]]
    is_multilabel: bool


def parse_targets(y: object, taxonomy: Taxonomy | None) -> Targets:
    """Return the targets in `y`, or raise `InputError`. See `TextClassifier.fit` for the forms."""
    rows = _read_rows(y, None if taxonomy is None else taxonomy.labels)
    if isinstance(rows, np.ndarray):
        return _parse_indicators(rows, taxonomy)
    if any(map(_is_collection, rows)):
        return _parse_label_sets(rows, taxonomy)
    return _parse_labels(rows, taxonomy)


def compare_targets(
    y: object, predictions: NDArray[Any], classes: NDArray[Any]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return whether each row of `y` is labelled, and whether its prediction agrees with it."""
    rows = _read_rows(y, classes.tolist())
    if len(rows) != len(predictions):
        raise InputError(f"X has {len(predictions)} rows, but y has {len(rows)}")
    if isinstance(rows, np.ndarray):
        return (rows >= 0).any(axis=1), ((rows == predictions) | (rows < 0)).all(axis=1)
    predicted = (classes[row > 0] if predictions.ndim == 2 else [row] for row in predictions)
    is_correct = [
        row is not None and _as_set(row) == set(labels)
        for row, labels in zip(rows, predicted, strict=True)
    ]
    return np.array([row is not None for row in rows]), np.array(is_correct)


def _read_rows(y: Any, classes: Sequence[object] | None) -> list[Any] | NDArray[np.int8]:
    """Return an indicator matrix with -1 where unknown, or else rows with None where unlabelled."""
    if not isinstance(y, Iterable) or isinstance(y, str):
        raise InputError(f"y must have an entry for each row, not {y!r}")
    if hasattr(y, "shape"):
        array = sparse.coo_array(y).toarray() if sparse.issparse(y) else np.asarray(y)
        y = (array[:, 0] if array.shape[1:] == (1,) else array).tolist()
    values = list(y)
    if classes is None and all(np.isscalar(value) and value in (-1, 1) for value in values):
        classes = values  # The usual coding of two classes.
    minus_one_is_class = classes is not None and -1 in classes
    rows: list[Any] = [
        None if _is_unlabelled(value) and not (minus_one_is_class and value == -1) else value
        for value in values
    ]
    if all(row is None for row in rows):
        raise InputError("y has no labelled row")
    if not all(isinstance(row, list | tuple) and len(row) == len(rows[0]) > 1 for row in rows):
        return rows
    entries = [[-1 if _is_unlabelled(entry) else entry for entry in row] for row in rows]
    is_indicator = all(entry in (-1, 0, 1) for row in entries for entry in row)
    return np.array(entries, np.int8) if is_indicator else rows


def _parse_labels(rows: list[Any], taxonomy: Taxonomy | None) -> Targets:
    classes = _sort_classes(row for row in rows if row is not None)
    names = [str(label) for label in classes.tolist()]
    names_by_class = dict(zip(classes.tolist(), names, strict=True))
    if taxonomy is None:
        if len(names) < 2:
            raise InputError(f"y has only one class, {names[0]!r}: add another, or a taxonomy")
        taxonomy = Taxonomy(names, categorical=[names])
    elif classes.dtype.kind == "U":
        classes = np.unique(taxonomy.select_labels(taxonomy.leaf_mask))
        names = classes.tolist()
    answers = {
        _create_question(index, names_by_class[row], taxonomy): {names_by_class[row]}
        for index, row in enumerate(rows)
        if row is not None
    }
    return Targets(len(rows), taxonomy, classes, names, answers, is_multilabel=False)


def _create_question(index: int, label: str, taxonomy: Taxonomy) -> WhichLabels:
    """Return a question that leaves the descendants of `label` open, if it has any."""
    if taxonomy.leaf_mask[taxonomy.get_label_index(label)]:
        return WhichLabels(index)
    among = [name for name in taxonomy.labels if label not in taxonomy.get_ancestors(name)]
    return WhichLabels(index, tuple(dict.fromkeys([label, *among])))


def _parse_label_sets(rows: list[Any], taxonomy: Taxonomy | None) -> Targets:
    label_sets = {index: _as_set(row) for index, row in enumerate(rows) if row is not None}
    if taxonomy is None:
        classes = _sort_classes(label for labels in label_sets.values() for label in labels)
        taxonomy = Taxonomy(map(str, classes.tolist()))
    else:
        classes = np.array(taxonomy.labels)
    answers = {WhichLabels(index): set(map(str, labels)) for index, labels in label_sets.items()}
    return Targets(len(rows), taxonomy, classes, taxonomy.labels, answers, is_multilabel=True)


def _parse_indicators(matrix: NDArray[np.int8], taxonomy: Taxonomy | None) -> Targets:
    classes = np.arange(matrix.shape[1]) if taxonomy is None else np.array(taxonomy.labels)
    if len(classes) != matrix.shape[1]:
        raise InputError(f"y has {matrix.shape[1]} columns, but taxonomy has {len(classes)} labels")
    if taxonomy is None:
        taxonomy = Taxonomy(map(str, classes.tolist()))
    answers = {}
    for index in np.flatnonzero((matrix >= 0).any(axis=1)).tolist():
        is_known = matrix[index] >= 0
        among = None if is_known.all() else tuple(taxonomy.select_labels(is_known))
        answers[WhichLabels(index, among)] = set(taxonomy.select_labels(matrix[index] > 0))
    return Targets(len(matrix), taxonomy, classes, taxonomy.labels, answers, is_multilabel=True)


def _sort_classes(labels: Iterable[Any]) -> NDArray[Any]:
    distinct = set(labels)
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise InputError(f"y mixes strings and numbers: {format_names(sorted(distinct, key=str))}")
    if any(isinstance(label, float) and not label.is_integer() for label in distinct):
        raise InputError("y is continuous: a classifier needs discrete labels")
    return np.array(sorted(distinct))


def _is_collection(value: object) -> bool:
    return isinstance(value, list | tuple | Set | np.ndarray)


def _as_set(row: Any) -> set[Any]:
    return set(row) if _is_collection(row) else {row}


def _is_unlabelled(value: object) -> bool:
    if value is None or type(value).__name__ == "NAType":
        return True
    return not _is_collection(value) and (value != value or value in UNLABELLED_MARKERS)
