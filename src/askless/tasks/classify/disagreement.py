"""How strongly a model that has not seen an answer disagrees with it."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from askless.tasks.classify.learner import Classifier
from askless.tasks.classify.model import LinearModel
from askless.tasks.classify.questions import HasRelation, LabelAnswer, LabelQuestion
from askless.tasks.classify.source_errors import (
    bound_probabilities,
    compute_statement_probabilities,
)

FREQUENCY_EXPONENT = 0.75
"""1 if mistakes are drawn from the frequencies of answers, and 0 if from all answers alike."""
_MIN_FREQUENCY = 1e-9


def score_label_answers(
    learner: Classifier, answers: Mapping[LabelQuestion, LabelAnswer]
) -> list[float]:
    """Return ``q / (q + p)`` for each answer, or 0 for one about a relation.

    `p` is the model's probability of the answer, and `q` grows with the answer's frequency. So a
    rare answer is not suspect merely because the model knows little about its labels.
    """
    store, model = learner.store, learner.trained()
    stated = {
        question: store.get_statement(question, answer)
        for question, answer in answers.items()
        if not isinstance(question, HasRelation)
    }
    if not stated:
        return [0.0] * len(answers)
    statements = np.array([store.update_states(None, states) for states in stated.values()])
    items = learner.pool.items[np.array([question.item for question in stated])]
    if isinstance(model.model, LinearModel):
        probabilities, marginals = compute_statement_probabilities(
            model.label_distribution, statements, model.compute_scores(items), 0 * statements
        )
    else:
        marginals = model.compute_probabilities(items)
        probabilities = bound_probabilities(statements, marginals)
    known = store.get_answered_states()
    counts = Counter(row.tobytes() for row in known if row.all())
    frequencies = np.where(
        statements.all(axis=1),
        [(counts[row.tobytes()] + 1) / (counts.total() + 1) for row in statements],
        bound_probabilities(statements, marginals.mean(axis=0)),
    )
    weights = np.maximum(frequencies, _MIN_FREQUENCY) ** FREQUENCY_EXPONENT
    scores: dict[LabelQuestion, float] = dict(
        zip(stated, (weights / (weights + probabilities)).tolist(), strict=True)
    )
    return [scores.get(question, 0.0) for question in answers]
