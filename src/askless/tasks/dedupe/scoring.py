"""A pair model applied to some records: their probabilities, and the clusters that follow."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from askless.core.parallel import map_threads, split_range
from askless.tasks.dedupe.candidates import encode_pair_keys
from askless.tasks.dedupe.clustering import ScoredClustering, cluster_scored_pairs
from askless.tasks.dedupe.constraints import MergeConstraints
from askless.tasks.dedupe.hyperparameters import Hyperparameters
from askless.tasks.dedupe.margins import MAX_MARGIN
from askless.tasks.dedupe.model import PairModel
from askless.tasks.dedupe.similarity import PAIR_BATCH_SIZE


@dataclass(frozen=True)
class ModelScorer:
    """Scores pairs by `model`, on the similarity features that `compute_features` gives them."""

    compute_features: Callable[[np.ndarray], np.ndarray]
    model: PairModel
    hyperparameters: Hyperparameters

    def compute_log_odds(self, pairs: np.ndarray) -> np.ndarray:
        """Return `model.compute_log_odds`, with only a few batches' features in memory."""

        def score_batch(batch: slice) -> np.ndarray:
            return self.model.compute_log_odds(self.compute_features(pairs[batch]))

        batches = split_range(len(pairs), PAIR_BATCH_SIZE)
        if len(batches) == 1:
            return score_batch(batches[0])
        return np.concatenate(list(map_threads(score_batch, batches)))

    def predict_proba(self, pairs: np.ndarray) -> np.ndarray:
        """Return the probability of a match for each pair by itself, without margins."""
        return self.model.compute_probabilities(self.compute_log_odds(pairs), None)

    def cluster_pairs(
        self,
        pairs: np.ndarray,
        log_odds: np.ndarray,
        competition_groups: np.ndarray | None,
        constraints: MergeConstraints,
        threshold: float,
    ) -> ScoredClustering:
        """Return `cluster_scored_pairs` of `pairs`, given their `compute_log_odds`.

        When linking, a pair that is answered "same" outscores its competitors, and one that is
        answered "different" is no competitor.
        """
        if competition_groups is not None:
            keys, answered_keys = (
                encode_pair_keys(pairs),
                encode_pair_keys(constraints.answer_pairs),
            )
            log_odds = log_odds.copy()
            log_odds[np.isin(keys, answered_keys[constraints.balances < 0]), 1:] = 0
            log_odds[np.isin(keys, answered_keys[constraints.balances > 0]), 1:] += MAX_MARGIN
        # Each round takes time for every vertex, so records without an edge are left out.
        groups = constraints.groups
        has_edge = np.zeros(len(groups), bool)
        has_edge[groups[pairs]] = has_edge[groups[constraints.answer_pairs]] = True
        records = np.flatnonzero(has_edge[groups])
        local_indices = np.zeros(len(groups), np.int32)
        local_indices[records] = np.arange(len(records))
        result = cluster_scored_pairs(
            local_indices[pairs],
            self.model.compute_probabilities(log_odds, competition_groups),
            constraints.select_records(records),
            threshold=threshold,
            score_pairs=lambda local_pairs: self.predict_proba(records[local_pairs]),
            hyperparameters=self.hyperparameters,
        )
        clusters = groups.copy()
        clusters[records] = records[result.clustering.clusters]
        return replace(
            result, pairs=pairs, clustering=replace(result.clustering, clusters=clusters)
        )
