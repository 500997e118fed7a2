"""Accuracy on real text: customs descriptions of goods, classified into 96 chapters.

After 150 answers the default scores 0.68 to 0.69 over three seeds. Random questions score 0.59 to
0.63, and a model without label names 0.64, so either regression fails.
"""

import numpy as np
import pytest

from askless import Classifier, HasLabel
from askless.evaluation.simulation import answer_questions
from askless.tasks.classify.simulation import load_customs

POOL_SIZE = 1_500
TEST_SIZE = 1_000


@pytest.mark.slow
@pytest.mark.parametrize(
    ("questions", "answer_count", "min_accuracy"),
    [
        pytest.param("labels", 0, 0.37, id="zero-shot"),
        pytest.param("labels", 150, 0.66, id="whole-items"),
        pytest.param("yes-no", 300, 0.54, id="yes-no"),
    ],
)
def test_held_out_accuracy_on_customs_descriptions(questions, answer_count, min_accuracy):
    texts, label_sets, taxonomy = load_customs()
    order = np.random.default_rng(0).permutation(len(texts))
    pool_indices, test_indices = order[:POOL_SIZE], order[POOL_SIZE : POOL_SIZE + TEST_SIZE]

    def get_answer(question):
        [chapter] = label_sets[pool_indices[question.item]]
        labels = {chapter, *taxonomy.get_ancestors(chapter)}
        return question.label in labels if isinstance(question, HasLabel) else labels

    pool = [texts[index] for index in pool_indices]
    learner = Classifier(pool, taxonomy, questions, features="words")
    answer_questions(learner, get_answer, answer_count)
    probabilities = learner.predict_proba([texts[index] for index in test_indices])
    best_leaves = (probabilities * taxonomy.leaf_mask).argmax(axis=1)
    is_correct = [
        taxonomy.labels[leaf] in label_sets[index]
        for leaf, index in zip(best_leaves, test_indices, strict=True)
    ]
    assert np.mean(is_correct) >= min_accuracy
