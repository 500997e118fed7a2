"""The joint model at its last refit, which selects questions until the next."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from askless.core.learner import round_down_to_refit
from askless.tasks.classify.hyperparameters import Hyperparameters
from askless.tasks.classify.interfaces import QueryContext
from askless.tasks.classify.label_distribution import LabelDistribution
from askless.tasks.classify.model import FeatureBatch, LinearModel
from askless.tasks.classify.pool import ItemPool
from askless.tasks.classify.questions import HasLabel, LabelQuestion
from askless.tasks.classify.store import LabelStore


@dataclass(frozen=True)
class ModelSnapshot:
    """The model fitted to a prefix of the answers, and its predictions for the candidate items.

    Attributes
    ----------
    pool : ItemPool
    distribution : LabelDistribution
    model : LinearModel
    answer_count : int
        The length of that prefix.
    answered_features : FeatureBatch
        The features of the items that those answers are about.
    label_states : numpy.ndarray of shape (answered items, labels)
    label_weights : numpy.ndarray of shape (labels,)
        Decreases with a label's count of positive examples. 0 unless the label is a target.
    rare_label_mask : numpy.ndarray of shape (labels,)
        See `FeatureIndex`.
    item_indices : numpy.ndarray of shape (candidates,)
        The working set, followed by the retrieved items.
    features : FeatureBatch
        The features of the candidates.
    probabilities : numpy.ndarray of shape (candidates, labels)
        Conditioned on the candidates' own answers.
    is_blank : numpy.ndarray of shape (candidates,)
    """

    pool: ItemPool
    distribution: LabelDistribution
    model: LinearModel
    answer_count: int
    answered_features: FeatureBatch
    label_states: np.ndarray
    label_weights: np.ndarray
    rare_label_mask: np.ndarray
    item_indices: np.ndarray
    features: FeatureBatch
    probabilities: np.ndarray
    is_blank: np.ndarray

    def find_keyword_matches(self, label_index: int) -> list[int]:
        """Return the candidates that match a rare label's name or keywords, most probable first.

        The list is empty once the label has a positive example or too many false matches.
        """
        config, states = self.pool.hyperparameters, self.label_states[:, label_index]
        if not self.rare_label_mask[label_index] or (states > 0).any():
            return []

        def find_full_matches(features: FeatureBatch) -> np.ndarray:
            scores = features.keyword_scores[:, [label_index]].toarray()[:, 0]
            return scores > config.full_match_score

        false_match_count = (find_full_matches(self.answered_features) & (states < 0)).sum()
        max_count = max(config.max_false_match_count - false_match_count, 0)
        rows = np.flatnonzero(find_full_matches(self.features))
        rows = rows[np.argsort(-self.probabilities[rows, label_index], kind="stable")]
        return self.item_indices[rows[:max_count]].tolist()

    def get_unseen_questions(self, store: LabelStore) -> list[LabelQuestion]:
        """Return the questions that were answered after the refit."""
        return list(islice(store.answers, self.answer_count, None))


def count_fitted_answers(context: QueryContext, hyperparameters: Hyperparameters) -> int:
    """Return the number of answers at the last scheduled refit."""
    return round_down_to_refit(
        len(context.store.answers),
        _get_max_refit_interval(context, hyperparameters),
        hyperparameters.refits_per_doubling,
    )


def _get_max_refit_interval(context: QueryContext, config: Hyperparameters) -> int:
    """Return the limit on answers between refits, which is low if they concern few labels."""
    if context.asks_whole_items:
        return config.max_refit_interval
    match list(islice(reversed(context.store.answers), 2)):
        case [HasLabel(label=last), HasLabel(label=previous)] if last == previous:
            return 1
    target_count = int(context.target_mask.sum())
    return min(config.max_yes_no_refit_interval, config.refit_interval_per_target * target_count)
