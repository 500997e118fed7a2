"""The algorithm of Zhang (2010), against plain loops over its equations.

Y. Zhang, "Multi-Task Active Learning with Output Constraints", AAAI 2010.
"""

from collections import Counter
from math import log2

import numpy as np
import pytest
from helpers import build_taxonomy, create_oracle, generate_tickets
from sklearn.naive_bayes import MultinomialNB

from askless import Classifier, HasLabel, Taxonomy
from askless.evaluation.simulation import answer_questions
from askless.tasks.classify.ranking import Ranking

TEXTS, LEAVES = generate_tickets(30)


def create_learner(taxonomy=None, questions="yes-no", **options):
    taxonomy = taxonomy or build_taxonomy()
    return Classifier(TEXTS, taxonomy, questions, model="naive-bayes", strategy="voi", **options)


def build_ranking(learner):
    options = learner._configuration.strategy_options
    return Ranking(learner._model, options, learner._create_context())


def compute_reward(reward, probabilities, outcome):
    """Return eq. 3 or eq. 4 for a binary output with `probabilities` of false and true."""
    if reward == "log":
        return -log2(probabilities[int(outcome)])
    return outcome != (probabilities[1] > probabilities[0])


@pytest.mark.parametrize("reward", ["log", "zero-one"])
@pytest.mark.parametrize("targets", [None, ["refund", "login"]], ids=["all-labels", "two-targets"])
def test_value_of_information_equals_equation_10(reward, targets):
    learner = create_learner(reward=reward, targets=targets)
    answer_questions(learner, create_oracle(LEAVES), 25)
    ranking, labels = build_ranking(learner), learner.taxonomy.labels
    values = ranking.compute_scores()
    for row, item in enumerate(ranking.item_indices):
        probabilities = dict(zip(labels, ranking.probabilities[row].reshape(-1, 2), strict=True))
        unknown_labels = set(labels) - set(learner.known(item))
        rewarded_labels = unknown_labels & set(targets or labels)
        for label in unknown_labels:
            expected = sum(
                probabilities[label][int(outcome)]
                * compute_reward(reward, probabilities[other], implied_outcome)
                for outcome in (False, True)
                for other, implied_outcome in learner.taxonomy.consequences(label, outcome).items()
                if other in rewarded_labels
            )
            assert values[row, labels.index(label)] == pytest.approx(expected, rel=1e-5, abs=1e-9)


def test_incremental_scores_equal_a_refit_after_undo():
    learner = create_learner(smoothing="laplace")
    answer_questions(learner, create_oracle(LEAVES), 30)
    learner.ask()
    learner.undo(next(iter(learner.answers)))
    ranking = build_ranking(learner)
    counts = learner._model.get_matrix(ranking.item_indices)
    states = learner.store.get_state_matrix(ranking.item_indices)
    trained_probabilities = learner.predict_proba(TEXTS)[ranking.item_indices]
    columns = np.flatnonzero((states > 0).any(axis=0) & (states < 0).any(axis=0))
    assert len(columns) >= 3
    for column in columns:
        is_known = states[:, column] != 0
        classes = states[is_known, column] > 0
        reference = MultinomialNB(class_prior=(np.bincount(classes) + 1) / (len(classes) + 2))
        expected = reference.fit(counts[is_known], classes).predict_proba(counts)[:, 1]
        assert ranking.probabilities[:, 2 * column + 1] == pytest.approx(expected, abs=1e-6)
        assert trained_probabilities[:, column] == pytest.approx(expected, abs=1e-4)


def test_output_without_examples_is_uniform():
    assert create_learner().predict_proba(TEXTS) == pytest.approx(0.5)


def test_balance_mode_queries_every_output_in_each_round():
    learner = create_learner()
    answer_questions(learner, create_oracle(LEAVES), 21)
    counts = Counter(question.label for question in learner.answers)
    assert counts == dict.fromkeys(learner.taxonomy.labels, 3)


def test_categorical_group_is_one_output():
    learner = create_learner(Taxonomy(["a", "b", "c"], categorical=[["a", "b", "c"]]), "tasks")
    assert learner.ask().among == ("a", "b", "c")
    assert learner.predict_proba(TEXTS) == pytest.approx(1 / 3)


def test_value_includes_implications_that_depend_on_known_labels():
    def compute_value_of_b(rules):
        learner = create_learner(Taxonomy(["a", "b", "c"], rules=rules))
        learner.teach(HasLabel(0, "a"), True)
        ranking = build_ranking(learner)
        return ranking.compute_scores()[ranking.item_indices.tolist().index(0), 1]

    # With probability 1/2, b is true and determines c, which is worth one bit.
    assert compute_value_of_b(["a and b implies c"]) == pytest.approx(compute_value_of_b([]) + 0.5)
