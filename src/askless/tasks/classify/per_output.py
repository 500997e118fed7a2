"""An independent model for each output: naive Bayes as in Zhang (2010), or any estimator."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from askless.core.errors import InputError, lookup_option
from askless.models.estimators import (
    ESTIMATORS,
    Estimator,
    Matrix,
    accepts_sparse,
    create_estimator,
    fit_estimator,
)
from askless.models.word_counts import (
    IncrementalNaiveBayes,
    compute_pseudo_counts,
    compute_word_log_probabilities,
)
from askless.tasks.classify.featurizers import Featurizer, TermFeaturizer
from askless.tasks.classify.interfaces import QueryContext
from askless.tasks.classify.output_classifiers import (
    NaiveBayesModel,
    OutputClassifier,
    PerOutputEstimators,
    compute_grouped_softmax,
    predict_output,
)
from askless.tasks.classify.output_groups import OutputGroups
from askless.tasks.classify.pool import ItemPool
from askless.tasks.classify.predictor import TrainedClassifier

SEMISUPERVISED_CLASS_NAMES = {
    "em": "NaiveBayesEM",
    "min-cut": "MinCut",
    "co-training": "CoTraining",
}
MODELS = dict.fromkeys(["joint", *ESTIMATORS, *SEMISUPERVISED_CLASS_NAMES])
"""The names that the `model` option accepts."""

_DECISION_THRESHOLD = 0.5
_VOCABULARY_SAMPLE_SIZE = 64_000
_UNLABELLED_CLASS = -1


@dataclass(frozen=True)
class _OutputFit:
    """One output's classifier, with its training examples as a key and its pool probabilities."""

    key: bytes
    classifier: OutputClassifier
    probabilities: np.ndarray


class PerOutputModel:
    """The `LabelModel` that fits a copy of an estimator to each output.

    An output is refitted only if its examples have changed.

    Parameters
    ----------
    pool : ItemPool
    question_mode : {"labels", "yes-no", "tasks"}
        Defines `output_groups`.
    model : str or Estimator
        A name in `MODELS`, or a scikit-learn classifier.

    Raises
    ------
    InputError
        If `model` is neither.
    """

    def __init__(self, pool: ItemPool, question_mode: str, model: str | Estimator) -> None:
        self.pool = pool
        self.output_groups = OutputGroups(pool.taxonomy, question_mode)
        self._question_mode = question_mode
        self._model = model
        self._fits: dict[int, _OutputFit] = {}
        if isinstance(model, str):
            lookup_option("model", model, MODELS)
        else:
            create_estimator(model)

    @cached_property
    def estimator(self) -> Estimator:
        """The unfitted estimator."""
        if isinstance(self._model, str) and self._model in SEMISUPERVISED_CLASS_NAMES:
            from askless import semisupervised  # Imports scikit-learn, which is slow.

            return getattr(semisupervised, SEMISUPERVISED_CLASS_NAMES[self._model])()
        return create_estimator(self._model)

    def get_matrix(self, item_indices: np.ndarray) -> Matrix:
        """Return the input of `estimator` for some items."""
        row_indices = self.pool.sample.get_row_indices(item_indices)
        if (row_indices >= 0).all():
            return self._sample_matrix[row_indices]
        return self._featurizer.compute_matrix(self.pool.items[item_indices])

    def predict_candidates(self, context: QueryContext) -> tuple[np.ndarray, np.ndarray]:
        """Return all sampled items, and probabilities of shape (items, outcomes)."""
        item_indices, label_states = context.store.get_states_after(len(context.store.answers))
        outcomes = self.output_groups.find_outcomes(label_states)
        return self.pool.order, self._predict_sample(item_indices, outcomes)

    def train(self, item_indices: np.ndarray, label_states: np.ndarray) -> TrainedClassifier:
        """Return the classifier fitted to `label_states`, of shape (items, labels)."""
        model = self._fit_outputs(item_indices, self.output_groups.find_outcomes(label_states))
        return TrainedClassifier(
            self.pool.taxonomy.to_dict(),
            self._question_mode,
            self._featurizer,
            model,
            _DECISION_THRESHOLD,
            abstains_on_blank=True,
            compiled_taxonomy=self.pool.taxonomy,
        )

    @property
    def _accepts_sparse(self) -> bool:
        return accepts_sparse(self.estimator)

    @property
    def _needs_counts(self) -> bool:
        return hasattr(self.estimator, "joint_log_likelihood")

    @cached_property
    def _featurizer(self) -> Featurizer:
        sample = self.pool.sample
        needs_vectors = sample.encoder_name is not None or not self._accepts_sparse
        if needs_vectors and not isinstance(sample.items, np.ndarray):
            return self.pool.featurizer
        items = sample.items[sample.order[:_VOCABULARY_SAMPLE_SIZE]]
        return TermFeaturizer.fit(items, use_counts=self._needs_counts)

    @cached_property
    def _sample_matrix(self) -> Matrix:
        return self._featurizer.compute_matrix(self.pool.items[self.pool.order])

    def _predict_sample(self, item_indices: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        """Return the sampled items' probabilities after training on the mask `outcomes`."""
        return np.hstack([fit.probabilities for fit in self._update_fits(item_indices, outcomes)])

    def _fit_outputs(
        self, item_indices: np.ndarray, outcomes: np.ndarray
    ) -> NaiveBayesModel | PerOutputEstimators:
        """Return the classifiers that are fitted to the mask `outcomes`."""
        fits = self._update_fits(item_indices, outcomes)
        return PerOutputEstimators([fit.classifier for fit in fits])

    def _update_fits(self, item_indices: np.ndarray, outcomes: np.ndarray) -> list[_OutputFit]:
        fits = []
        for output in range(len(self.output_groups)):
            output_outcomes = outcomes[:, self.output_groups.get_outcome_slice(output)]
            rows, classes = np.nonzero(output_outcomes)
            key = item_indices[rows].tobytes() + classes.tobytes()
            fit = self._fits.get(output)
            if fit is None or fit.key != key:
                class_counts = output_outcomes.sum(axis=0)
                classifier: OutputClassifier = class_counts
                if np.count_nonzero(class_counts) > 1:
                    classifier = self._fit_estimator(item_indices[rows], classes)
                probabilities = predict_output(classifier, self._sample_matrix, len(class_counts))
                fit = self._fits[output] = _OutputFit(key, classifier, probabilities)
            fits.append(fit)
        return fits

    def _fit_estimator(self, item_indices: np.ndarray, classes: np.ndarray) -> Estimator:
        """Fit a copy of `estimator`. A semi-supervised one also gets unlabelled items."""
        estimator, sample = self.estimator, self.pool.sample
        if "unlabelled" in estimator.get_params():
            parameters = estimator.get_params(deep=False) | {"unlabelled": _UNLABELLED_CLASS}
            estimator = type(estimator)(**parameters)
        elif not type(estimator).__module__.startswith("sklearn.semi_supervised"):
            return fit_estimator(estimator, self.get_matrix(item_indices), classes)
        unlabelled = np.setdiff1d(
            sample.order[: sample.hyperparameters.pipeline_sample_size],
            sample.canonical_indices[item_indices],
        )
        return fit_estimator(
            estimator,
            self.get_matrix(np.r_[item_indices, unlabelled]),
            np.r_[classes, np.full(len(unlabelled), _UNLABELLED_CLASS)],
        )


class PerOutputNaiveBayes(PerOutputModel):
    """Multinomial naive Bayes for each output, with incremental updates of the pool's scores.

    Parameters
    ----------
    pool : ItemPool
    question_mode : {"labels", "yes-no", "tasks"}
    smoothing : {"pool", "laplace"}
        The source of the pseudo-counts.
    """

    def __init__(self, pool: ItemPool, question_mode: str, smoothing: str) -> None:
        super().__init__(pool, question_mode, "naive-bayes")
        self._smoothing = smoothing
        no_outcomes = np.zeros((0, self.output_groups.outcome_count), bool)
        self._counted_examples: tuple[np.ndarray, np.ndarray] = np.zeros(0, np.intp), no_outcomes

    @cached_property
    def estimator(self) -> Estimator:
        """The equivalent scikit-learn estimator."""
        return create_estimator("naive-bayes").set_params(smoothing=self._smoothing)

    @property
    def _accepts_sparse(self) -> bool:
        return True

    @property
    def _needs_counts(self) -> bool:
        return True

    @cached_property
    def _pseudo_counts(self) -> np.ndarray:
        if self._sample_matrix.min() < 0:
            raise InputError('naive Bayes needs counts of 0 or more: try model="logistic"')
        return compute_pseudo_counts(self._sample_matrix, self._smoothing)

    @cached_property
    def _scorer(self) -> IncrementalNaiveBayes:
        outcome_count = self.output_groups.outcome_count
        return IncrementalNaiveBayes(self._sample_matrix, outcome_count, self._pseudo_counts)

    def _predict_sample(self, item_indices: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
        """Add the examples that are new since the last call, and subtract the withdrawn ones."""
        previous_indices, previous_outcomes = self._counted_examples
        items = np.union1d(item_indices, previous_indices)
        changes = np.zeros((len(items), outcomes.shape[1]))
        changes[np.searchsorted(items, item_indices)] += outcomes
        changes[np.searchsorted(items, previous_indices)] -= previous_outcomes
        if (is_changed := changes.any(axis=1)).any():
            self._scorer.update(self.get_matrix(items[is_changed]), changes[is_changed])
        self._counted_examples = item_indices, outcomes
        return compute_grouped_softmax(self._scorer.compute_scores(), self.output_groups)

    def _fit_outputs(self, item_indices: np.ndarray, outcomes: np.ndarray) -> NaiveBayesModel:
        counts = outcomes.T.astype(np.float64) @ self.get_matrix(item_indices) + self._pseudo_counts
        return NaiveBayesModel(
            compute_word_log_probabilities(counts).astype(np.float32),
            np.log(outcomes.sum(axis=0) + 1),
        )
