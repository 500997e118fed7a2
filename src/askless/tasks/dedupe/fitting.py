"""Training of the pair model, and the clusters that it gives, for one set of answers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from askless.models.estimators import Estimator
from askless.tasks.dedupe.checkpoint import FittedResult, compute_answer_digest
from askless.tasks.dedupe.classifier import fit_pair_classifier
from askless.tasks.dedupe.clustering import ScoredClustering
from askless.tasks.dedupe.constraints import MergeConstraints
from askless.tasks.dedupe.model import PairModel, PairTrainingSet, fit_match_model
from askless.tasks.dedupe.partitioned_pool import PartitionedPool
from askless.tasks.dedupe.pool import PairPool
from askless.tasks.dedupe.results import append_certain_pairs, apply_answers
from askless.tasks.dedupe.store import PairConstraints

MIN_ESTIMATOR_PAIR_COUNT = 2
"""With fewer pairs, an estimator can't have an example of each class, and the defaults apply."""


@dataclass(frozen=True)
class ModelFit:
    """The model of the answers in `store`, and its results. Each is computed on first use.

    Attributes
    ----------
    pool : PairPool
    store : PairConstraints
        It must not change.
    estimator : str, estimator or None
        The classifier to use in place of the default model.
    threshold, one_to_one : float, bool
        The options of the final clusters.
    saved : FittedResult or None
        An earlier result for the pool's first records. It is used if its answers are the same.
    """

    pool: PairPool
    store: PairConstraints
    estimator: str | Estimator | None
    threshold: float
    one_to_one: bool
    saved: FittedResult | None

    @cached_property
    def training_set(self) -> PairTrainingSet:
        """The working pairs and the answered pairs."""
        return self.pool.build_training_set(self.store)

    @cached_property
    def model(self) -> PairModel:
        """The fitted model."""
        if self._reusable is not None:
            return self._reusable.model
        training_set = self.training_set
        if self.estimator is not None and len(training_set.pairs) >= MIN_ESTIMATOR_PAIR_COUNT:
            return fit_pair_classifier(training_set, self.estimator)
        return fit_match_model(
            training_set,
            lambda model: self.cluster_training_pairs(model).clustering.linkage_scores,
            self.pool.hyperparameters,
        )

    @cached_property
    def result(self) -> ScoredClustering:
        """All candidates, followed by the links of copies and rules, and their clusters."""
        pool, relations = self.pool, self.pool.relations
        constraints = self._build_constraints(self.one_to_one)
        if self._reusable is not None and isinstance(pool, PartitionedPool):
            result = self._reusable.extend_result(pool, constraints, self.threshold)
        else:
            result = pool.cluster_candidates(self.model, constraints, self.threshold)
            links = np.concatenate([relations.copy_pairs, relations.rule_pairs])
            result = append_certain_pairs(result, links)
        return self.apply_answers(result, self.store)

    def apply_answers(self, result: ScoredClustering, store: PairConstraints) -> ScoredClustering:
        """Return `result` with only the changes that the answers in `store` require."""
        return apply_answers(result, self.pool, self.model, store, self.threshold, self.one_to_one)

    def cluster_training_pairs(self, model: PairModel) -> ScoredClustering:
        """Cluster the pairs of `training_set` by `model`, at the default threshold."""
        data, threshold = self.training_set, self.pool.hyperparameters.merge_threshold
        log_odds = model.compute_log_odds(data.similarity_features)
        return self.pool.create_scorer(model).cluster_pairs(
            data.pairs, log_odds, data.competition_groups, self._training_constraints, threshold
        )

    def save_result(self, pool: PartitionedPool) -> FittedResult:
        """Return the value for `saved` of a later fit. `pool` is the attribute of that name."""
        reused = self._reusable
        if reused and len(reused.result.clustering.clusters) == pool.table.height:
            return reused
        min_agreement = reused.min_agreement if reused else pool.compute_min_agreement(self.model)
        digest = compute_answer_digest(self.store.answers)
        return FittedResult(digest, self.model, min_agreement, self.result)

    @cached_property
    def _reusable(self) -> FittedResult | None:
        if self.saved and self.saved.answer_digest == compute_answer_digest(self.store.answers):
            return self.saved
        return None

    @cached_property
    def _training_constraints(self) -> MergeConstraints:
        return self._build_constraints(one_to_one=False)

    def _build_constraints(self, one_to_one: bool) -> MergeConstraints:
        pool = self.pool
        return MergeConstraints.from_answers(
            pool.relations, self.store, one_to_one, pool.hyperparameters
        )
