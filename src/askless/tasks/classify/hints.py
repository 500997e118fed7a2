"""What the model suggests on a card."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from askless.features.linalg import find_top_k
from askless.tasks.classify.attribution import find_influential_words
from askless.tasks.classify.cards import LabelHints, LabelProbability
from askless.tasks.classify.learner import Classifier
from askless.tasks.classify.questions import (
    HasLabel,
    HasRelation,
    LabelAnswer,
    LabelQuestion,
    WhichLabels,
)
from askless.tasks.items import ItemTable

MAX_LIKELY_LABELS = 9
"""One for each digit key."""


def build_label_hints(
    items: ItemTable,
    learner: Classifier,
    questions: Sequence[LabelQuestion],
    suggestions: Mapping[LabelQuestion, LabelAnswer],
) -> list[LabelHints | None]:
    """Return the hints for each question, or None if it is about a relation or about no label."""
    labels, hints = learner.taxonomy.labels, dict[LabelQuestion, LabelHints]()
    item_questions = [question for question in questions if not isinstance(question, HasRelation)]
    indices = np.array([question.item for question in item_questions], np.intp)
    probabilities, model = learner.predict_hint_proba(indices)
    for question, row in zip(item_questions, probabilities, strict=True):
        if isinstance(question, HasLabel):
            ranked = [learner.taxonomy.get_label_index(question.label)]
        else:
            ranked = _rank_labels(learner, question, row, suggestions)
        if ranked:
            likely = [LabelProbability(label=labels[i], probability=float(row[i])) for i in ranked]
            cells = items.get_cells(question.item)
            words = find_influential_words(model, cells, ranked[0])
            hints[question] = LabelHints(likely=likely, words=words)
    return [hints.get(question) for question in questions]


def _rank_labels(
    learner: Classifier,
    question: WhichLabels,
    probabilities: NDArray[np.floating],
    suggestions: Mapping[LabelQuestion, LabelAnswer],
) -> list[int]:
    """Return the indices of the labels to suggest, imported suggestions first."""
    taxonomy = learner.taxonomy
    children = np.flatnonzero(taxonomy.parent_indices >= 0)
    # A parent is scored by the probability that it applies and none of its children does.
    scores = probabilities - np.bincount(
        taxonomy.parent_indices[children], probabilities[children], len(taxonomy)
    )
    if isinstance(suggested := suggestions.get(WhichLabels(question.item)), frozenset):
        scores = scores + np.isin(taxonomy.labels, list(suggested))
    is_asked = learner.store.get_question_mask(question)
    best = find_top_k(np.where(is_asked, scores, -np.inf), MAX_LIKELY_LABELS).tolist()
    return sorted((index for index in best if is_asked[index]), key=lambda index: -scores[index])
