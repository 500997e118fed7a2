"""The trained classifier, which needs neither its pool nor its answers."""

from dataclasses import InitVar, dataclass
from functools import cached_property
from os import PathLike

import numpy as np
import polars as pl

from askless.core.errors import InputError
from askless.core.parallel import split_range
from askless.features.items import Items, as_items, count_items
from askless.features.schema import InputKind
from askless.storage.model_file import write_model_file
from askless.storage.stored_types import stored_type
from askless.tasks.classify.featurizers import DenseFeaturizer, Featurizer
from askless.tasks.classify.label_distribution import LabelDistribution
from askless.tasks.classify.model import FeatureBatch, LinearModel
from askless.tasks.classify.output_classifiers import NaiveBayesModel, PerOutputEstimators
from askless.tasks.classify.output_groups import OutputGroups
from askless.tasks.classify.prediction_table import build_prediction_table
from askless.tasks.classify.residual import ResidualModel
from askless.tasks.classify.tuned_model import TunedModel, blend_scores
from askless.taxonomy.arguments import TaxonomyArguments
from askless.taxonomy.taxonomy import Taxonomy

BATCH_SIZE = 4_096
"""The number of items whose features are held in memory at once."""


@stored_type(
    "classify.predictor",
    {
        "taxonomy_arguments": "taxonomy_arguments",
        "question_mode": "question_mode",
        "featurizer": "featurizer",
        "model": "model",
        "threshold": "threshold",
        "residual": "residual",
        "abstains_on_blank": "abstains_on_blank",
        "tuned_model": "tuned_model",
        "tuned_weight": "tuned_weight",
    },
)
@dataclass(repr=False, eq=False)
class TrainedClassifier:
    """Predicts the labels of new items. `Classifier.trained` and `askless.load` return one.

    In a scikit-learn pipeline, `FunctionTransformer(classifier.predict_proba)` is a step that
    passes on the probabilities. The estimator that trains is `estimators.TextClassifier`.

    Attributes
    ----------
    taxonomy : Taxonomy
        Built from `taxonomy_arguments`, unless `compiled_taxonomy` is passed.
    taxonomy_arguments : dict
        The result of `Taxonomy.to_dict`.
    question_mode : str
        The mode that defines the outputs of a per-output model.
    featurizer : DenseFeaturizer or TermFeaturizer
    model : LinearModel, NaiveBayesModel or PerOutputEstimators
    threshold : float
        The probability above which a label is predicted, if the rules allow it.
    residual : ResidualModel or None
        The correction of a `LinearModel`.
    abstains_on_blank : bool
        Whether blank items get no label. False in format 1 models.
    tuned_model : TunedModel or None
        The result of fine-tuning.
    tuned_weight : float
        The weight of its scores against those of `model` and `residual`.
    """

    taxonomy_arguments: TaxonomyArguments
    question_mode: str
    featurizer: Featurizer
    model: LinearModel | NaiveBayesModel | PerOutputEstimators
    threshold: float
    residual: ResidualModel | None = None
    abstains_on_blank: bool = False
    tuned_model: TunedModel | None = None
    tuned_weight: float = 0.0
    compiled_taxonomy: InitVar[Taxonomy | None] = None

    def __post_init__(self, compiled_taxonomy: Taxonomy | None) -> None:
        self.taxonomy = (
            Taxonomy(**self.taxonomy_arguments) if compiled_taxonomy is None else compiled_taxonomy
        )

    def __repr__(self) -> str:
        return f"<TrainedClassifier of {len(self.taxonomy)} labels>"

    @property
    def task_name(self) -> str:
        """The name of the task in the registry."""
        return "classify"

    @property
    def input_columns(self) -> list[str]:
        """The columns that `predict_table` reads. Empty for a model of texts.

        A model of a matrix reads no table, so it raises `InputError`.
        """
        if self.featurizer.schema.kind is InputKind.MATRIX:
            raise InputError("this model was made for a matrix: predict with it from Python")
        return list(self.featurizer.schema.column_types)

    @cached_property
    def label_distribution(self) -> LabelDistribution:
        """The distribution that turns the joint model's scores into probabilities."""
        assert isinstance(self.featurizer, DenseFeaturizer)
        return LabelDistribution(
            self.taxonomy, has_text=self.featurizer.keyword_matcher is not None
        )

    def predict_proba(self, items: object) -> np.ndarray:
        """Return the probability of each label.

        Parameters
        ----------
        items : texts, table or matrix
            Of the same kind as the pool that the model was trained on.

        Returns
        -------
        numpy.ndarray of shape (items, labels)
            Columns follow `taxonomy.labels`. Blank items get zeros.

        Raises
        ------
        InputError
            If `items` is of another kind, or lacks a column.
        """
        rows = as_items(items)
        if not count_items(rows):
            return np.zeros((0, len(self.taxonomy)), np.float32)
        batches = split_range(count_items(rows), BATCH_SIZE)
        return np.concatenate(
            [self.compute_probabilities(rows[batch], cache_vectors=False) for batch in batches]
        )

    def predict(self, items: object) -> list[set[str]]:
        """Return a label set for each item, which includes ancestors and satisfies every rule.

        Parameters
        ----------
        items : texts, table or matrix
            Of the same kind as the pool that the model was trained on.

        Returns
        -------
        list of set of str
            A blank item gets the empty set, even if the rules require a label.

        Raises
        ------
        InputError
            If `items` is of another kind, or lacks a column.
        """
        label_mask = self.decode_labels(self.predict_proba(items))
        return [set(self.taxonomy.select_labels(row)) for row in label_mask]

    def predict_table(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return `askless_labels` and `askless_confidence` for a table of strings."""
        is_text_column = not self.input_columns and rows.width == 1
        probabilities = self.predict_proba(rows.to_series() if is_text_column else rows)
        label_mask = self.decode_labels(probabilities)
        return build_prediction_table(self.taxonomy, probabilities, label_mask)

    def compute_probabilities(
        self, items: Items, label_states: np.ndarray | None = None, cache_vectors: bool = True
    ) -> np.ndarray:
        """Compute label probabilities for one batch.

        Parameters
        ----------
        items : Items
            The result of `as_items`.
        label_states : numpy.ndarray of shape (items, labels), optional
            1 if the label applies, -1 if it does not, and 0 if unknown.
        cache_vectors : bool
            Whether new encoder vectors are written to the vector cache. True suits pool items.

        Returns
        -------
        numpy.ndarray of shape (items, labels)
            A blank item has 1 for labels that follow from its answers, else 0.
        """
        if isinstance(self.model, LinearModel):
            scores = self.compute_scores(items, cache_vectors)
            probabilities = self.label_distribution.compute_probabilities(scores, label_states)
        else:
            matrix = self.featurizer.compute_matrix(items, cache_vectors)
            outcome_probabilities = self.model.predict_outcomes(matrix, self._output_groups)
            probabilities = self._output_groups.to_label_probabilities(outcome_probabilities)
            if label_states is not None:
                probabilities = np.where(label_states == 0, probabilities, label_states > 0)
        if self.abstains_on_blank:
            self._mark_abstentions(items, probabilities, label_states)
        return probabilities

    def compute_scores(self, items: Items, cache_vectors: bool = True) -> np.ndarray:
        """Return the joint model's scores, of shape (items, labels)."""
        assert isinstance(self.featurizer, DenseFeaturizer)
        parsed = self.featurizer.schema.parse(items, cache_vectors)
        scores = self.compute_dense_scores(self.featurizer.transform_parsed(parsed)[0])
        if self.residual is not None:
            term_features = self.featurizer.pipeline.compute_term_features(parsed)
            scores += self.residual.compute_scores(term_features)
        if self.tuned_model is None or parsed.texts is None:
            return scores
        tuned_scores = self.tuned_model.compute_scores(parsed.texts.to_list(), cache_vectors)
        return blend_scores(scores, tuned_scores, self.tuned_weight)

    def compute_dense_scores(self, features: FeatureBatch) -> np.ndarray:
        """Return the joint model's scores without the residual and the tuned model."""
        assert isinstance(self.model, LinearModel)
        return self.model.compute_scores(features)

    def decode_labels(
        self, probabilities: np.ndarray, label_states: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the mask of each item's legal set with the highest sum of ``p - threshold``.

        All arrays have shape (items, labels). The sets agree with `label_states`, and a blank
        item gets only the labels that follow from its answers.
        """
        gains = probabilities - self.threshold
        label_mask = self.taxonomy.circuit.find_best_assignment(gains, label_states)
        if self.abstains_on_blank:
            abstains = _find_abstentions(probabilities, label_states)
            label_mask[abstains] = probabilities[abstains] > 0
        return label_mask

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file to `path`, for `askless.load` and `askless predict`."""
        write_model_file(path, self)

    def transform(self, X: object) -> np.ndarray:
        """Return `predict_proba(X)`."""
        return self.predict_proba(X)

    @cached_property
    def _output_groups(self) -> OutputGroups:
        return OutputGroups(self.taxonomy, self.question_mode)

    @cached_property
    def _initial_states(self) -> np.ndarray:
        """The label states that follow from the rules alone."""
        return self.taxonomy.circuit.deduce(np.zeros((1, len(self.taxonomy)), np.int8))[0]

    def _mark_abstentions(
        self, items: Items, probabilities: np.ndarray, label_states: np.ndarray | None
    ) -> None:
        """Zero the unknown labels of blank items in `probabilities`, and of no other item."""
        # Zero for every unknown label means abstention, so no other row may underflow to that.
        has_underflow = _find_abstentions(probabilities, label_states)
        is_unknown = True if label_states is None else label_states == 0
        smallest = np.finfo(np.float32).tiny
        np.copyto(probabilities, smallest, where=has_underflow[:, None] & is_unknown)
        is_blank = self.featurizer.schema.find_blank_items(items)
        probabilities[is_blank] = 0
        if label_states is not None and is_blank.any():
            is_answered = is_blank & (label_states != self._initial_states).any(axis=1)
            probabilities[is_answered] = label_states[is_answered] > 0


def _find_abstentions(probabilities: np.ndarray, label_states: np.ndarray | None) -> np.ndarray:
    """Return a mask of the rows in which every unknown label has probability 0."""
    is_positive = probabilities > 0
    if label_states is not None:
        is_positive &= label_states == 0
    return np.asarray(~is_positive.any(axis=1))
