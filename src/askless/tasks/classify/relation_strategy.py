"""Value of information across two input spaces: items and pairs (Zhang 2010, section 3.3)."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from askless.selection.value import compute_log_reward
from askless.tasks.classify.interfaces import LabelModel, QueryContext
from askless.tasks.classify.joint_model import JointModel
from askless.tasks.classify.questions import HasLabel, HasRelation, LabelQuestion
from askless.tasks.classify.ranking import Ranking, StrategyOptions
from askless.tasks.classify.relation_model import RelationModel, get_argument_types
from askless.tasks.classify.store import LabelStore
from askless.taxonomy.taxonomy import Taxonomy


class RelationStrategy:
    """The `QueryStrategy` that ranks label and relation questions together, by eq. 10.

    A relation that holds determines labels of its items, and a label can rule out relations.

    Parameters
    ----------
    model : LabelModel
        Scores the label questions.
    joint_model : JointModel
        Gives the label probabilities of the paired items. It can be `model`.
    relation_model : RelationModel
    options : StrategyOptions
    """

    def __init__(
        self,
        model: LabelModel,
        joint_model: JointModel,
        relation_model: RelationModel,
        options: StrategyOptions,
    ) -> None:
        self._model = model
        self._joint_model = joint_model
        self._relation_model = relation_model
        self._options = replace(options, is_balanced=False)

    def select_questions(
        self, context: QueryContext, count: int, avoid: list[LabelQuestion]
    ) -> list[LabelQuestion]:
        """Return at most `count` open questions that are not in `avoid`, best first."""
        store, taxonomy, pairs = context.store, context.store.taxonomy, self._relation_model.pairs
        ranking = Ranking(self._model, self._options, context)
        label_values = ranking.compute_scores()
        row_by_item = np.full(store.item_count, -1)
        row_by_item[ranking.item_indices] = np.arange(len(ranking.item_indices))
        label_probabilities, label_states = self._predict_paired_items(context)
        scored: list[tuple[float, LabelQuestion]] = []
        for relation in taxonomy.relations:
            probabilities = self._relation_model.compute_probabilities(
                self._model.pool, store, relation, label_probabilities
            )
            implied_states = _get_implied_states(taxonomy, relation)
            is_undecided = (probabilities > 0) & (probabilities < 1)
            negative_rewards = _compute_log_loss(1 - probabilities) * is_undecided
            positive_rewards = _compute_log_loss(probabilities) + _sum_implied_rewards(
                implied_states, label_probabilities, label_states
            )
            values = probabilities * positive_rewards + (1 - probabilities) * negative_rewards
            rows = np.flatnonzero(is_undecided)[np.argsort(-values[is_undecided], kind="stable")]
            questions = _generate_pair_questions(store, relation, pairs[rows], values[rows], avoid)
            scored += islice(questions, count)
            for side in range(2):
                gains = negative_rewards[:, None] * _compute_exclusion_probabilities(
                    taxonomy, implied_states[side], label_probabilities[:, side]
                )
                item_rows = row_by_item[store.canonical_indices[pairs[:, side]]]
                np.add.at(label_values, item_rows[item_rows >= 0], gains[item_rows >= 0])
        for question in islice(ranking.generate_questions(label_values, avoid), count):
            assert isinstance(question, HasLabel)
            label_index = taxonomy.get_label_index(question.label)
            scored.append((label_values[row_by_item[question.item], label_index], question))
        scored.sort(key=lambda entry: -entry[0])
        return list(dict.fromkeys(question for _, question in scored))[:count]

    def _predict_paired_items(self, context: QueryContext) -> tuple[np.ndarray, np.ndarray]:
        """Return label probabilities and label states, both of shape (pairs, 2, labels)."""
        snapshot, pairs = self._joint_model.get_snapshot(context), self._relation_model.pairs
        label_states = context.store.get_state_matrix(pairs.ravel())
        scores = snapshot.model.compute_scores(snapshot.pool.get_features(pairs.ravel()))
        probabilities = snapshot.distribution.compute_probabilities(scores, label_states)
        return probabilities.reshape(*pairs.shape, -1), label_states.reshape(*pairs.shape, -1)


def _generate_pair_questions(
    store: LabelStore,
    relation: str,
    pairs: np.ndarray,
    values: np.ndarray,
    avoid: list[LabelQuestion],
) -> Iterator[tuple[float, LabelQuestion]]:
    """Yield the value and the question of each of `pairs` that is open and not in `avoid`."""
    for (left, right), value in zip(pairs, values, strict=True):
        question = HasRelation(int(left), int(right), relation)
        if question not in avoid and store.is_open(question):
            yield value, question


def _get_implied_states(taxonomy: Taxonomy, relation: str) -> np.ndarray:
    """Return the label states, of shape (2, labels), that `relation` implies for its items."""
    sides = get_argument_types(taxonomy, relation)
    return np.array([np.sign(taxonomy.closure[1, labels].sum(axis=0)) for labels in sides])


def _sum_implied_rewards(
    implied_states: np.ndarray, label_probabilities: np.ndarray, label_states: np.ndarray
) -> np.ndarray:
    """Return each pair's reward for the unknown labels that `implied_states` determines."""
    probabilities = np.where(implied_states > 0, label_probabilities, 1 - label_probabilities)
    is_rewarded = (implied_states != 0) & (label_states == 0)
    return (_compute_log_loss(probabilities) * is_rewarded).sum(axis=(1, 2))


def _compute_exclusion_probabilities(
    taxonomy: Taxonomy, implied_states: np.ndarray, label_probabilities: np.ndarray
) -> np.ndarray:
    """Return the probability that each label's answer contradicts one side's `implied_states`."""
    excludes_if_false, excludes_if_true = (taxonomy.closure * implied_states < 0).any(axis=2)
    return label_probabilities * excludes_if_true + (1 - label_probabilities) * excludes_if_false


def _compute_log_loss(probabilities: np.ndarray) -> np.ndarray:
    """Return the log reward (eq. 3), which is elementwise and needs no output offsets."""
    return compute_log_reward(probabilities, np.zeros(0, np.intp))
