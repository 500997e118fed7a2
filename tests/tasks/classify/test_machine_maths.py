from itertools import product

import numpy as np
import pytest
from helpers import PARENTS
from scipy.special import logsumexp, softmax

from askless import Taxonomy
from askless.tasks.classify.label_distribution import LabelDistribution
from askless.tasks.classify.machine_sources import SourceStatements
from askless.tasks.classify.source_errors import (
    compute_statement_probabilities,
    estimate_source_errors,
)
from askless.tasks.classify.vote_posterior import VotePosterior

TAXONOMY = Taxonomy(PARENTS, [["refund", "invoice"]])
DISTRIBUTION = LabelDistribution(TAXONOMY, has_text=True)
ALL_STATES = np.array(list(product([-1, 1], repeat=len(TAXONOMY))), np.int8)
LEGAL_STATES = ALL_STATES[TAXONOMY.circuit.is_consistent(ALL_STATES)]


def draw_problem(source_count, is_complete):
    rng = np.random.default_rng(source_count)
    statements = rng.choice(LEGAL_STATES[:4], (source_count, 30))
    statements *= rng.random((source_count, 30, 1 if is_complete else len(TAXONOMY))) < 0.7
    answers = rng.choice(LEGAL_STATES, 30) * (rng.random((30, len(TAXONOMY))) < 0.15)
    scores = rng.normal(size=answers.shape).astype(np.float32)
    return statements, answers, scores, rng.normal(1, 2, (source_count, 30))


def enumerate_log_weights(statements, answers, scores, gains):
    """Return the log weight of each item's legal sets, of shape (items, sets)."""
    log_weights = DISTRIBUTION.apply_link(scores)[0] @ (LEGAL_STATES > 0).T.astype(float)
    for states, gain in zip(statements, gains, strict=True):
        is_satisfied = (states[:, None] * LEGAL_STATES >= 0).all(axis=2)
        log_weights += is_satisfied * (states.any(axis=1) * np.log1p(np.exp(gain)))[:, None]
    return np.where((answers[:, None] * LEGAL_STATES >= 0).all(axis=2), log_weights, -np.inf)


@pytest.mark.parametrize(("source_count", "is_complete"), [(1, False), (3, True)])
def test_posterior_and_gradients_equal_enumeration(source_count, is_complete):
    statements, answers, scores, gains = draw_problem(source_count, is_complete)
    result = VotePosterior(DISTRIBUTION, statements, answers).infer(scores, gains)
    log_weights = enumerate_log_weights(statements, answers, scores, gains)
    np.testing.assert_allclose(result.log_partitions, logsumexp(log_weights, 1), atol=1e-4)
    expected = softmax(log_weights, 1) @ (LEGAL_STATES > 0)
    np.testing.assert_allclose(result.marginals, expected, atol=1e-4)
    rng = np.random.default_rng(0)
    score_step, gain_step = rng.normal(size=scores.shape), rng.normal(size=gains.shape)
    above, below = (
        enumerate_log_weights(statements, answers, scores + h * score_step, gains + h * gain_step)
        for h in (1e-4, -1e-4)
    )
    slopes = (result.score_gradient * score_step).sum(1) + (result.gain_gradient * gain_step).sum(0)
    np.testing.assert_allclose(
        slopes, (logsumexp(above, 1) - logsumexp(below, 1)) / 2e-4, atol=1e-3
    )


@pytest.mark.parametrize("is_complete", [False, True])
def test_statement_probabilities_equal_enumeration(is_complete):
    [statements], answers, scores, _ = draw_problem(1, is_complete)
    weights = softmax(enumerate_log_weights([], answers, scores, []), 1)
    expected = (weights * (statements[:, None] * LEGAL_STATES >= 0).all(axis=2)).sum(axis=1)
    probabilities, _ = compute_statement_probabilities(DISTRIBUTION, statements, scores, answers)
    np.testing.assert_allclose(probabilities, expected, atol=1e-4)


def test_em_recovers_a_systematic_confusion_without_answers():
    rng, labels = np.random.default_rng(0), list("abcd")
    distribution = LabelDistribution(Taxonomy(labels, categorical=[labels]), has_text=True)
    scores = rng.normal(0, 2.5, (4_000, 4)).astype(np.float32)
    truth = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    states = np.r_[2 * np.eye(4) - 1, np.zeros((1, 4))].astype(np.int8)
    source = SourceStatements(states, np.where(truth == 0, 1, truth))
    errors = estimate_source_errors(
        distribution, source, np.arange(4_000), scores, np.zeros(scores.shape, np.int8), scores
    )
    likelihoods = np.exp(errors.confusions[:4] + np.diag(np.logaddexp(0, errors.gains[:4])))
    likelihoods /= likelihoods.max(axis=1, keepdims=True)
    np.testing.assert_allclose(
        likelihoods[1:], [[1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], atol=0.1
    )
