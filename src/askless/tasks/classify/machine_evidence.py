"""Predictions for machine-labelled items, and the model that is trained on them."""

from functools import cached_property

import numpy as np

from askless.models.ridge import RidgeSmoother
from askless.tasks.classify.joint_model import JointModel
from askless.tasks.classify.machine_sources import SourceStatements, find_labelled
from askless.tasks.classify.model import FeatureBatch
from askless.tasks.classify.predictor import TrainedClassifier
from askless.tasks.classify.vote_model import VoteModel, VoteSample, match_indices
from askless.tasks.classify.vote_posterior import VotePosterior

_DECISION_THRESHOLD = 0.5


class MachineEvidence:
    """The posterior of pool items under some answers and the statements of `sources`.

    Parameters
    ----------
    model : JointModel
    labelled : numpy.ndarray
        `MachineSources.item_indices`.
    sources : list of SourceStatements
    answered : numpy.ndarray of shape (items,)
    label_states : numpy.ndarray of shape (items, labels)

    Attributes
    ----------
    base : TrainedClassifier
        Fitted to the answers alone.
    """

    def __init__(
        self,
        model: JointModel,
        labelled: np.ndarray,
        sources: list[SourceStatements],
        answered: np.ndarray,
        label_states: np.ndarray,
    ) -> None:
        self._model, self._pool, self._sources = model, model.pool, sources
        self._answered, self._label_states = answered, label_states
        self._config = self._pool.hyperparameters.machine
        self.base, dense_model, fold_models = model.train_with_folds(answered, label_states)
        sample = self._build_sample(labelled, len(fold_models))
        self._votes = VoteModel(
            self._pool, model.distribution, sources, sample, dense_model, fold_models
        )

    def find_labelled(self, item_indices: np.ndarray) -> np.ndarray:
        """Return whether each item has a statement, and is not blank."""
        return find_labelled(self._sources, item_indices) & ~self._pool.is_blank[item_indices]

    def estimate_probabilities(
        self, item_indices: np.ndarray, features: FeatureBatch, label_states: np.ndarray | None
    ) -> np.ndarray:
        """Return marginals (items, labels) from stored `features`, without the term weights."""
        scores = self.base.compute_dense_scores(features)
        return self._infer_marginals(item_indices, features, scores, label_states)[0]

    def predict_labels(
        self, item_indices: np.ndarray, label_states: np.ndarray | None, decodes: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the marginals and, if `decodes`, the label sets, both of shape (items, labels)."""
        items = self._pool.items[item_indices]
        features, scores = self._pool.featurizer.transform(items), self.base.compute_scores(items)
        if decodes:
            return self._decode_labels(item_indices, features, scores, label_states)[:2]
        marginals = self._infer_marginals(item_indices, features, scores, label_states)[0]
        return marginals, np.zeros(marginals.shape, bool)

    def train(self) -> TrainedClassifier:
        """Fit the joint model to the answers, and to the probable label sets of other items."""
        sample, pool = self._votes.sample, self._pool
        items = sample.item_indices[self.find_labelled(sample.item_indices)]
        items = np.setdiff1d(items, pool.sample.canonical_indices[self._answered])
        if not len(items):
            return self.base
        scores = self.base.compute_scores(pool.items[items])
        _, label_mask, probabilities = self._decode_labels(
            items, pool.get_features(items), scores, None
        )
        # Labels that no source has stated would only repeat the model's own prediction.
        is_stated = self._votes.get_statements(items).any(axis=0)
        states = (np.where(label_mask, 1, -1) * is_stated).astype(np.int8)
        is_kept = probabilities > self._config.min_pseudo_label_probability
        is_kept |= ~is_stated.all(axis=1)
        unmatched, denials = self._build_rule_negatives()
        indices = np.r_[self._answered, items[is_kept], unmatched]
        order = np.argsort(indices)
        all_states = np.r_[self._label_states, states[is_kept], denials]
        return self._model.train(indices[order], all_states[order])

    @cached_property
    def disputes(self) -> tuple[np.ndarray, np.ndarray]:
        """The items on which a source contradicts the model, and the variances of their labels."""
        sample, circuit = self._votes.sample, self._model.distribution.circuit
        scores = self.base.compute_dense_scores(sample.features)
        priors = self._model.distribution.compute_probabilities(scores)
        predicted = np.where(circuit.find_best_assignment(priors - self.base.threshold), 1, -1)
        statements = self._votes.get_statements(sample.item_indices)
        is_disputed = (statements * predicted < 0).any(axis=(0, 2))
        items, features = sample.item_indices[is_disputed], sample.features[is_disputed]
        if not len(items):
            return items, priors[:0]
        marginals = self.estimate_probabilities(items, features, None)
        return items, marginals * (1 - marginals)

    def _build_rule_negatives(self) -> tuple[np.ndarray, np.ndarray]:
        """Return items that no source labels, with states that deny the labels of keyword rules.

        With positives alone, those labels would be predicted everywhere. A label that the answers'
        model predicts is not denied, since a rule finds only some of its items.
        """
        pool, sample = self._pool, self._votes.sample
        is_rule_label = pool.taxonomy.build_mask({k for s in self._sources for k in s.rule_labels})
        items = np.setdiff1d(pool.sample.working_set, sample.item_indices)
        items = items[~(self.find_labelled(items) | pool.is_blank[items])]
        if not (is_rule_label.any() and len(items)):
            return items[:0], self._label_states[:0]
        scores = self.base.compute_dense_scores(pool.get_features(items))
        preferences = self._model.distribution.compute_probabilities(scores) - _DECISION_THRESHOLD
        is_predicted = self._model.distribution.circuit.find_best_assignment(preferences)
        return items, -(is_rule_label & ~is_predicted).astype(np.int8)

    def _build_sample(self, labelled: np.ndarray, fold_count: int) -> VoteSample:
        pool, config = self._pool, self._config
        rng = np.random.default_rng(pool.sample.seed)
        rows = rng.permutation(len(self._answered))[: config.max_answer_count]
        answered = pool.sample.canonical_indices[self._answered[rows]]
        items = np.union1d(labelled, answered)
        _, sample_rows = match_indices(answered, items)
        label_states = np.zeros((len(items), len(pool.taxonomy)), np.int8)
        label_states[sample_rows] = self._label_states[rows]
        folds = np.full(len(items), -1)
        folds[sample_rows] = rows % max(fold_count, 1)
        features = pool.get_features(items)
        smoother = RidgeSmoother(features.vectors, config.ridge_penalty)
        return VoteSample(items, features, smoother, label_states, folds)

    def _infer_marginals(
        self,
        item_indices: np.ndarray,
        features: FeatureBatch,
        model_scores: np.ndarray,
        label_states: np.ndarray | None,
    ) -> tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray]]:
        """Return the marginals, the log partitions, and the scores and gains that gave them."""
        items = self._pool.sample.canonical_indices[item_indices]
        arguments = self._votes.compute_scores(items, features.vectors, model_scores)
        statements = self._votes.get_statements(items)
        result = VotePosterior(self._model.distribution, statements, label_states).infer(*arguments)
        marginals = result.marginals
        if label_states is not None:
            marginals = np.where(label_states == 0, marginals, label_states > 0)
        return marginals, result.log_partitions, arguments

    def _decode_labels(
        self,
        item_indices: np.ndarray,
        features: FeatureBatch,
        model_scores: np.ndarray,
        label_states: np.ndarray | None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the marginals, each item's label set, and the probability of that set.

        The set is the most probable of the thresholded marginals and the sources' statements.
        Thresholding alone would turn a doubted statement into an improbable empty set.
        """
        distribution, circuit = self._model.distribution, self._model.distribution.circuit
        marginals, log_partitions, arguments = self._infer_marginals(
            item_indices, features, model_scores, label_states
        )
        statements = self._votes.get_statements(item_indices)
        preferences = marginals - _DECISION_THRESHOLD
        candidates = np.array(
            [
                circuit.find_best_assignment(preferences + states, label_states)
                for states in (0, *statements)
            ]
        )
        log_weights = np.array(
            [
                VotePosterior(distribution, statements, np.where(mask, np.int8(1), np.int8(-1)))
                .infer(*arguments)
                .log_partitions
                for mask in candidates
            ]
        )
        label_mask = candidates[log_weights.argmax(axis=0), np.arange(len(item_indices))]
        return marginals, label_mask, np.exp(log_weights.max(axis=0) - log_partitions)
