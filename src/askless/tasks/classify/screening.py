"""The recall of the target labels, when the objective is "recall"."""

from collections.abc import Iterable, Mapping

import numpy as np

from askless.evaluation.advice import RecallEstimate
from askless.tasks.classify.learner import Classifier
from askless.tasks.classify.questions import HasRelation, LabelAnswer, LabelQuestion


def estimate_target_recall(
    learner: Classifier,
    answers: Mapping[LabelQuestion, LabelAnswer],
    ranked_questions: Iterable[LabelQuestion],
) -> RecallEstimate | None:
    """Return the share of the positives that `answers` have found, or None if they have none.

    With yes/no questions a positive is a distinct item with one target label, and with whole-item
    questions it is a distinct item with any of them.

    Parameters
    ----------
    learner : Classifier
    answers : mapping
    ranked_questions : iterable of Question
        Those of `answers` that the ranking selected, oldest first. Only they are evidence about the
        unread items: a person who rejects search hits in bulk has picked unlikely ones.
    """
    from askless.evaluation.screening import estimate_screening_recall  # SciPy is slow to import.

    store, target_mask = learner.store.with_answers(answers), learner.target_mask
    permutation = learner.pool.sample.permutation
    states = store.get_state_matrix(permutation[~learner.pool.is_blank[permutation]])
    is_found, is_unread = states[:, target_mask] > 0, states[:, target_mask] == 0
    if learner.questions == "labels":
        is_found = is_found.any(axis=1)
        is_unread = is_unread.any(axis=1) & ~is_found
    statements = (
        store.get_statement(question, answers[question])[target_mask]
        for question in ranked_questions
        if not isinstance(question, HasRelation)
    )
    outcomes = np.array([(row > 0).any() for row in statements if row.any()], bool)
    return estimate_screening_recall(outcomes, int(is_found.sum()), int(is_unread.sum()))
