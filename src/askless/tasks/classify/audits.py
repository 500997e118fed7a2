"""Audits of the classify task: one question about an item, or a series of yes/no questions."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from askless.tasks.classify.learner import Classifier
from askless.tasks.classify.questions import HasLabel, LabelAnswer, LabelQuestion, WhichLabels
from askless.taxonomy.circuit import LabelStates

MAX_YES_NO_AUDIT_LABELS = 8
"""If more labels can overlap, an audit of one item takes too many yes/no questions."""


def list_yes_no_audit(learner: Classifier, item: int) -> list[HasLabel]:
    """Return the questions that settle the target labels of `item`, the most probable leaf first.

    The list is empty if the learner has an answer about `item`, which spoils it as an audit.
    """
    store, taxonomy = learner.store, learner.taxonomy
    if (store.get_label_states(item) != store.initial_states).any():
        return []
    [probabilities] = learner.predict_item_proba(np.array([item]))
    order = np.lexsort((-probabilities, ~taxonomy.leaf_mask))
    return [HasLabel(item, taxonomy.labels[i]) for i in order if learner.target_mask[i]]


def collect_audited_states(
    learner: Classifier, audits: Mapping[LabelQuestion, LabelAnswer]
) -> tuple[NDArray[np.intp], LabelStates]:
    """Return the items whose audit is complete, and their label states, (items, labels)."""
    items = np.array(list(dict.fromkeys(q.item_indices[0] for q in audits)), np.intp)
    states = learner.store.with_answers(audits).get_state_matrix(items)
    is_complete = np.isin(items, [q.item for q in audits if isinstance(q, WhichLabels)])
    is_complete |= states[:, learner.target_mask].all(axis=1)
    return items[is_complete], states[is_complete]


def score_audited_items(
    learner: Classifier, audits: Mapping[LabelQuestion, LabelAnswer]
) -> list[bool]:
    """Return whether the model gets each completely audited item right."""
    items, states = collect_audited_states(learner, audits)
    if not len(items):
        return []
    _, predicted = learner.predict_item_labels(items, use_answers=False)
    return [bool(row.all()) for row in (states == 0) | (predicted == (states > 0))]


def find_majority_questions(
    learner: Classifier, audits: Mapping[LabelQuestion, LabelAnswer], min_share: float
) -> set[LabelQuestion]:
    """Return the audits of the items with the commonest target labels, if `min_share` have them."""
    items, states = collect_audited_states(learner, audits)
    keys = dict(zip(items.tolist(), map(bytes, states[:, learner.target_mask] > 0), strict=True))
    for commonest, count in Counter(keys.values()).most_common(1):
        if count >= min_share * len(keys):
            return {q for q in audits if keys.get(q.item_indices[0]) == commonest}
    return set()
