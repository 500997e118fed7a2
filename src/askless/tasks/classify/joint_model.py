"""The default model: linear scores under one distribution over the legal label sets."""

from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from askless.features.linalg import find_top_k
from askless.models.estimators import Estimator, Matrix, create_estimator
from askless.tasks.classify.feature_index import FeatureIndex
from askless.tasks.classify.interfaces import QueryContext
from askless.tasks.classify.keywords import embed_label_names
from askless.tasks.classify.label_distribution import LabelDistribution
from askless.tasks.classify.leaf_balance import compute_balancing_bias
from askless.tasks.classify.model import FeatureBatch, LinearModel
from askless.tasks.classify.output_groups import OutputGroups
from askless.tasks.classify.pool import ItemPool
from askless.tasks.classify.predictor import TrainedClassifier
from askless.tasks.classify.residual import ResidualModel
from askless.tasks.classify.snapshot import ModelSnapshot, count_fitted_answers
from askless.tasks.classify.store import LabelStore
from askless.tasks.classify.training import LinearTrainer, find_f1_threshold
from askless.tasks.classify.tuned_model import Tuning, blend_scores


class JointModel:
    """The `LabelModel` that learns all labels together, as a conditional log-linear model.

    Parameters
    ----------
    pool : ItemPool
    question_mode : {"labels", "yes-no", "tasks"}
        Defines `output_groups`.

    Attributes
    ----------
    tuning : Tuning or None
        Its scores are blended in, for any answers that include those that it was trained on.
    """

    def __init__(self, pool: ItemPool, question_mode: str) -> None:
        self.pool = pool
        self.tuning: Tuning | None = None
        self._question_mode = question_mode
        self._tuned_working_scores: np.ndarray | None = None

    def with_tuning(self, tuning: Tuning | None) -> JointModel:
        """Return a model with another `tuning`, which shares the work on the frozen features."""
        other = copy(self)
        other.tuning, other._tuned_working_scores = tuning, None
        return other

    def get_active_tuning(self, store: LabelStore) -> Tuning | None:
        """Return `tuning`, unless an answer that it was trained on is not in `store`."""
        if self.tuning is None:
            return None
        answers = store.get_states_after(len(store.answers))
        return self.tuning if self.tuning.is_supported_by(*answers) else None

    @cached_property
    def startup_model(self) -> JointModel:
        """The model of `pool.startup_pool`."""
        return JointModel(self.pool.startup_pool, self._question_mode)

    @cached_property
    def output_groups(self) -> OutputGroups:
        """The outputs that `predict_candidates` refers to."""
        return OutputGroups(self.pool.taxonomy, self._question_mode)

    @property
    def estimator(self) -> Estimator:
        """Logistic regression, the scikit-learn estimator that is closest to this model."""
        return create_estimator("logistic")

    def get_matrix(self, item_indices: np.ndarray) -> Matrix:
        """Return the dense vectors of some items."""
        return self.pool.get_features(item_indices).vectors

    def predict_candidates(self, context: QueryContext) -> tuple[np.ndarray, np.ndarray]:
        """Return the snapshot's item indices, and probabilities of shape (items, outcomes)."""
        snapshot = self.get_snapshot(context)
        probabilities = self.output_groups.to_outcome_probabilities(snapshot.probabilities)
        return snapshot.item_indices, probabilities

    def train(self, item_indices: np.ndarray, label_states: np.ndarray) -> TrainedClassifier:
        """Fit calibrated dense scores, then the decision threshold and the residual model."""
        return self.train_with_folds(item_indices, label_states, needs_folds=False)[0]

    def train_with_folds(
        self, item_indices: np.ndarray, label_states: np.ndarray, needs_folds: bool = True
    ) -> tuple[TrainedClassifier, LinearModel, list[LinearModel]]:
        """Return the result of `train`, and that of `LinearTrainer.fit_calibrated`."""
        pool, distribution = self.pool, self.distribution
        features = pool.get_features(item_indices)
        model, fold_models = self._trainer.fit_calibrated(
            distribution, features, label_states, needs_folds
        )
        residual = self._fit_residual(item_indices, model.compute_scores(features), label_states)
        pool_scores = model.compute_scores(pool.working_features)
        bias = compute_balancing_bias(distribution, pool_scores, len(item_indices))
        model, *fold_models = (replace(m, bias=m.bias + bias) for m in (model, *fold_models))
        probabilities = distribution.compute_probabilities(pool_scores + bias)
        trained = TrainedClassifier(
            pool.taxonomy.to_dict(),
            self._question_mode,
            pool.featurizer,
            model,
            find_f1_threshold(probabilities, pool.hyperparameters),
            residual,
            abstains_on_blank=True,
            compiled_taxonomy=pool.taxonomy,
        )
        if self.tuning is not None and self.tuning.is_supported_by(item_indices, label_states):
            trained.tuned_model = self.tuning.model
            trained.tuned_weight = self.tuning.compute_weight(len(item_indices))
        return trained, model, fold_models

    def get_snapshot(self, context: QueryContext) -> ModelSnapshot:
        """Return the model as of the last scheduled refit."""
        answer_count = count_fitted_answers(context, self.pool.hyperparameters)
        tuning = self.get_active_tuning(context.store)
        return context.get_cached(
            f"{context.question_mode} {'tuned' if tuning else 'frozen'} snapshot",
            lambda: context.adjust_snapshot(self._fit_snapshot(context, answer_count, tuning)),
            answer_count,
        )

    @cached_property
    def distribution(self) -> LabelDistribution:
        """The distribution over the legal label sets."""
        has_text = self.pool.featurizer.keyword_matcher is not None
        return LabelDistribution(self.pool.taxonomy, has_text, self.pool.hyperparameters)

    @cached_property
    def _selection_distribution(self) -> LabelDistribution:
        """`distribution` with the taxonomy's faster, approximate circuit, if it has one."""
        distribution, circuit = self.distribution, self.pool.taxonomy.selection_circuit
        if circuit is distribution.circuit:
            return distribution
        return LabelDistribution(
            distribution.taxonomy, distribution.has_text, distribution.hyperparameters, circuit
        )

    @cached_property
    def _trainer(self) -> LinearTrainer:
        taxonomy, unlabelled = self.pool.taxonomy, self.pool.working_features
        if self.distribution.has_text:
            name_vectors = embed_label_names(taxonomy, self.pool.sample.pipeline)
        else:
            name_vectors = np.zeros((len(taxonomy), unlabelled.vectors.shape[1]), np.float32)
        return LinearTrainer(unlabelled, name_vectors)

    def _fit_residual(
        self, item_indices: np.ndarray, scores: np.ndarray, label_states: np.ndarray
    ) -> ResidualModel | None:
        if not len(item_indices):
            return None
        pipeline = self.pool.sample.pipeline
        parsed = pipeline.schema.parse(self.pool.items[item_indices])
        term_features = pipeline.compute_term_features(parsed)
        if term_features is None or not term_features.nnz:
            return None
        return ResidualModel.fit(self.distribution, term_features, scores, label_states)

    def _fit_snapshot(
        self, context: QueryContext, answer_count: int, tuning: Tuning | None
    ) -> ModelSnapshot:
        pool, distribution, config = (
            self.pool,
            self._selection_distribution,
            self.pool.hyperparameters,
        )
        answered, label_states = context.store.get_states_after(answer_count)
        index = pool.get_index(answer_count)
        answered_features = pool.get_features(answered)
        model, _ = self._trainer.fit(
            distribution, answered_features, label_states, config.snapshot_em_round_count
        )
        positive_counts = (label_states > 0).sum(axis=0, dtype=np.float32)
        label_weights = (1 + positive_counts) ** -config.class_balance_exponent
        label_weights *= context.target_mask
        retrieved = self._retrieve_candidates(index, model, label_weights, answer_count)
        item_indices = np.concatenate([pool.sample.working_set, retrieved])
        features = pool.working_features
        if len(retrieved):
            features = FeatureBatch.concatenate([features, pool.get_features(retrieved)])
        scores = model.compute_scores(features)
        if tuning is not None:
            weight = tuning.compute_weight(len(answered))
            scores = blend_scores(scores, self._compute_tuned_scores(tuning, retrieved), weight)
        probabilities = distribution.compute_probabilities(scores)
        _, rows, answered_rows = np.intersect1d(
            item_indices, pool.sample.canonical_indices[answered], return_indices=True
        )
        probabilities[rows] = distribution.compute_probabilities(
            scores[rows], label_states[answered_rows]
        )
        return ModelSnapshot(
            pool=pool,
            distribution=distribution,
            model=model,
            answer_count=answer_count,
            answered_features=answered_features,
            label_states=label_states,
            label_weights=label_weights,
            rare_label_mask=index.rare_label_mask,
            item_indices=item_indices,
            features=features,
            probabilities=probabilities,
            is_blank=pool.is_blank[item_indices],
        )

    def _compute_tuned_scores(self, tuning: Tuning, retrieved: np.ndarray) -> np.ndarray:
        """Return the tuned scores of the working set, followed by those of `retrieved`."""

        def compute_scores(item_indices: np.ndarray) -> np.ndarray:
            return tuning.model.compute_scores(self.pool.get_texts(item_indices), True)

        if self._tuned_working_scores is None:
            self._tuned_working_scores = compute_scores(self.pool.sample.working_set)
        return np.concatenate([self._tuned_working_scores, compute_scores(retrieved)])

    def _retrieve_candidates(
        self, index: FeatureIndex, model: LinearModel, label_weights: np.ndarray, answer_count: int
    ) -> np.ndarray:
        """Retrieve items for labels that are sampled by `label_weights`, without replacement."""
        order, working_count = self.pool.order, len(self.pool.sample.working_set)
        if len(index) <= working_count or not label_weights.any():
            return order[:0]
        rng = np.random.default_rng([self.pool.sample.seed, answer_count])
        sampling_keys = label_weights / rng.exponential(size=len(label_weights))
        max_count = self.pool.hyperparameters.retrieval_label_count
        labels = find_top_k(sampling_keys, min(max_count, int(np.count_nonzero(label_weights))))
        # A label's own weights only separate it from its siblings, so its ancestors' are added.
        path_weights = self.distribution.path_matrix[labels] @ model.weights.T
        rows = index.search_rows(labels, path_weights, model.keyword_weight)
        return order[rows[rows >= working_count]]
