"""askless's classifier as a scikit-learn estimator."""

from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from askless.core.errors import InputError
from askless.core.extras import explain_missing_extras
from askless.encoders.interface import MinimalEncoder
from askless.features.items import Items, as_items, as_texts, count_items
from askless.tasks.classify.estimator_targets import compare_targets, parse_targets
from askless.tasks.classify.learner import Classifier
from askless.taxonomy.taxonomy import Taxonomy

with explain_missing_extras():
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import Tags
    from sklearn.utils.validation import check_is_fitted


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier of texts that also learns from unlabelled rows and label names.

    Parameters
    ----------
    taxonomy : Taxonomy, optional
        The labels, with their rules and descriptions. By default, the labels that occur in `y`.
    features : str, path-like or encoder
        As for `Classifier`.
    fine_tune : bool
        Whether `fit` also fine-tunes the encoder, which needs the `train` extra.
    random_state : int

    Attributes
    ----------
    classes_ : numpy.ndarray
        The labels of the columns of `predict_proba`. With one label a row they are sorted: those
        of `y`, or the leaves of `taxonomy`, with or without an example.
    model_ : TrainedClassifier
        Its `save` writes a model file for `askless serve`.

    Examples
    --------
    >>> texts = ["a refund, please", "reset my password", "refund it", "a new password"]
    >>> estimator = TextClassifier(features="words").fit(texts, ["money", "login", None, None])
    >>> estimator.predict(["my password"]).tolist()
    ['login']
    """

    def __init__(
        self,
        taxonomy: Taxonomy | None = None,
        *,
        features: str | PathLike[str] | MinimalEncoder = "auto",
        fine_tune: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.taxonomy = taxonomy
        self.features = features
        self.fine_tune = fine_tune
        self.random_state = random_state

    def fit(self, X: object, y: object) -> Self:
        """Train on the labelled rows and the unlabelled ones, and discard any earlier fit.

        Parameters
        ----------
        X : texts, table or matrix
        y : array-like of shape (rows,) or (rows, labels)
            A label for each row, a collection of labels for each row, or an indicator matrix.
            None, NaN, "" or -1 marks an unlabelled row, or an unknown entry of the matrix.
            If the only values are -1 and 1, both are classes.

        Raises
        ------
        InputError
            If the lengths differ, no row is labelled, or a label is not in `taxonomy`.
        Contradiction
            If a row's labels break a rule.
        """
        if not isinstance(self.taxonomy, Taxonomy | None):
            raise InputError(f"taxonomy must be an askless.Taxonomy or None, not {self.taxonomy!r}")
        items, targets = _convert_items(X), parse_targets(y, self.taxonomy)
        if count_items(items) != targets.row_count:
            raise InputError(f"X has {count_items(items)} rows, but y has {targets.row_count}")
        seed = self.random_state or 0
        learner = Classifier(items, targets.taxonomy, features=self.features, seed=seed)
        for question, labels in targets.answers.items():
            learner.teach(question, labels)
        if self.fine_tune:
            learner.fine_tune()
        self.model_, self.classes_ = learner.trained(), targets.classes
        self._label_indices = [targets.taxonomy.get_label_index(name) for name in targets.names]
        self._is_multilabel = targets.is_multilabel
        return self

    def predict_proba(self, X: object) -> NDArray[np.float64]:
        """Return probabilities of shape (rows, classes). With one label a row, each sums to 1."""
        check_is_fitted(self)
        probabilities = self.model_.predict_proba(_convert_items(X))
        probabilities = probabilities[:, self._label_indices].astype(np.float64)
        if self._is_multilabel:
            return probabilities
        probabilities[~probabilities.any(axis=1)] = 1  # A blank text has no evidence.
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def predict(self, X: object) -> NDArray[Any]:
        """Return one label a row or, after a fit on several labels a row, an indicator matrix."""
        check_is_fitted(self)
        if not self._is_multilabel:
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        label_mask = self.model_.decode_labels(self.model_.predict_proba(_convert_items(X)))
        return label_mask[:, self._label_indices].astype(np.int64)

    def score(self, X: object, y: object, sample_weight: object = None) -> float:
        """Return the accuracy on the labelled rows. With several labels, all must be right."""
        check_is_fitted(self)
        is_labelled, is_correct = compare_targets(y, self.predict(X), self.classes_)
        weights = None if sample_weight is None else np.asarray(sample_weight)[is_labelled]
        return float(np.average(is_correct[is_labelled], weights=weights))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = True
        return tags


def _convert_items(X: object) -> Items:
    """Also accept the column of strings, of shape (rows, 1), that `ColumnTransformer` selects."""
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.shape[1] == 1 and X.dtype.kind in "OU":
        return as_texts(X[:, 0])
    return as_items(X)
