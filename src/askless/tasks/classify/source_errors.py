"""The errors of each source, estimated by EM against a model that has seen only people's answers.

This is Dawid and Skene's model with an item's own prior. Every labelled item counts, so the
estimate is not biased by which of them people were asked about.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from askless.features.linalg import build_indicator_matrix
from askless.tasks.classify.label_distribution import LabelDistribution
from askless.tasks.classify.machine_sources import SourceStatements
from askless.tasks.classify.pool import map_batches

_FREQUENCY_RANGE = 1e-7, 1 - 1e-4
_PRECISION_RANGE = 0.01, 0.99
_MIN_LOG_ODDS_RATIO = 0.02
_EPSILON = 1e-12


@dataclass(frozen=True)
class SourceErrors:
    """The evidence that each statement of a source gives. The last row stands for no statement.

    Attributes
    ----------
    gains : numpy.ndarray of shape (statements + 1,)
        As `VotePosterior` takes them.
    confusions : numpy.ndarray of shape (statements + 1, labels)
        The log-likelihood ratio of each other leaf, given that the statement is wrong. It is 0
        unless the leaves exclude each other.
    """

    gains: np.ndarray
    confusions: np.ndarray


def estimate_all_errors(
    distribution: LabelDistribution,
    sources: Sequence[SourceStatements],
    item_indices: np.ndarray,
    scores: np.ndarray,
    label_states: np.ndarray,
    pool_scores: np.ndarray,
) -> list[SourceErrors]:
    """Run `estimate_source_errors` for each source in turn, with the others' evidence as scores."""
    taxonomy, config = distribution.taxonomy, distribution.hyperparameters.machine
    errors, offsets = dict[int, SourceErrors](), [np.zeros(1, np.float32)] * len(sources)
    for _ in range(config.source_round_count if len(sources) > 1 else 1):
        for index, source in enumerate(sources):
            informed = scores + sum(offsets[:index] + offsets[index + 1 :])
            if errors:
                # The frequencies must be those of the same scores, or the rounds diverge.
                pool_scores = informed[:: max(len(informed) // len(pool_scores), 1)]
            errors[index] = estimate = estimate_source_errors(
                distribution, source, item_indices, informed, label_states, pool_scores
            )
            # This is exact for exclusive leaves, and else for sets that differ in two labels.
            is_stated_leaf = (source.states > 0) & taxonomy.leaf_mask
            shares = is_stated_leaf if taxonomy.has_exclusive_leaves else source.states / 2
            table = estimate.confusions + np.logaddexp(0, estimate.gains)[:, None] * shares
            offsets[index] = table.astype(np.float32)[source.statement_indices[item_indices]]
    return list(errors.values())


def estimate_source_errors(
    distribution: LabelDistribution,
    source: SourceStatements,
    item_indices: np.ndarray,
    scores: np.ndarray,
    label_states: np.ndarray,
    pool_scores: np.ndarray,
) -> SourceErrors:
    """Estimate the precision of each statement, and which leaves it is mistaken for.

    Parameters
    ----------
    distribution : LabelDistribution
    source : SourceStatements
    item_indices : numpy.ndarray of shape (items,)
    scores, label_states : numpy.ndarray of shape (items, labels)
        The model's scores, and people's answers.
    pool_scores : numpy.ndarray of shape (random items, labels)
        The model's scores for a random sample of the pool.

    Returns
    -------
    SourceErrors
    """
    config, taxonomy, states = (
        distribution.hyperparameters.machine,
        distribution.taxonomy,
        source.states,
    )
    is_stated = source.statement_indices[item_indices] >= 0
    indices = source.statement_indices[item_indices[is_stated]]
    priors, marginals = compute_statement_probabilities(
        distribution, states[indices], scores[is_stated], label_states[is_stated]
    )
    frequencies, label_frequencies = _estimate_frequencies(distribution, states, pool_scores)
    is_alternative = (states < 0) & taxonomy.leaf_mask & taxonomy.has_exclusive_leaves
    alternatives = marginals * is_alternative[indices]
    other_masses = np.maximum(1 - priors - alternatives.sum(axis=1), 0) + _EPSILON
    expected_shares = (label_frequencies + _FREQUENCY_RANGE[0]) / (1 - frequencies[:, None])
    incidence = build_indicator_matrix(indices, np.ones(len(indices), bool), len(states)).T
    counts = np.bincount(indices, minlength=len(states))
    precisions, lifts = (
        np.full(len(states), config.prior_precision),
        np.ones(states.shape, np.float32),
    )
    for _ in range(config.em_round_count):
        weighted = alternatives * lifts[indices]
        wrong_masses = weighted.sum(axis=1) + other_masses
        log_ratios = (logit(precisions) - logit(frequencies))[indices]
        is_right = expit(log_ratios + np.log((priors + _EPSILON) / wrong_masses))
        strength = config.precision_strength
        mean = (is_right.sum() + strength * config.prior_precision) / (len(indices) + strength)
        precisions = (incidence @ is_right + strength * mean) / (counts + strength)
        precisions = np.clip(precisions, *_PRECISION_RANGE)
        if taxonomy.has_exclusive_leaves:
            strength, error_counts = config.confusion_strength, incidence @ (1 - is_right)
            confused = incidence @ (weighted * ((1 - is_right) / wrong_masses)[:, None])
            lifts = (confused / expected_shares + strength) / (error_counts[:, None] + strength)
    log_ratios = np.maximum(logit(precisions) - logit(frequencies), _MIN_LOG_ODDS_RATIO)
    confusions = np.where(is_alternative, np.log(lifts), 0).astype(np.float32)
    return SourceErrors(np.log(np.expm1(log_ratios)), confusions)


def compute_statement_probabilities(
    distribution: LabelDistribution,
    statements: np.ndarray,
    scores: np.ndarray,
    label_states: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the probability of each item's statement, and its marginals, given the answers."""
    circuit, linked = distribution.circuit, distribution.apply_link(scores)[0]
    log_partitions, marginals = circuit.infer(linked)
    if len(rows := np.flatnonzero(label_states.any(axis=1))):
        mask = circuit.build_mask(label_states[rows])
        log_partitions[rows], marginals[rows] = circuit.infer(linked[rows], mask)
    merged = np.sign(statements + label_states)
    is_possible = (statements * label_states >= 0).all(axis=1)
    log_weights = (linked * (merged > 0)).sum(axis=1)
    if len(rows := np.flatnonzero(is_possible & ~statements.all(axis=1))):
        is_possible[rows] = circuit.is_consistent(merged[rows])
        log_weights[rows] = circuit.infer(linked[rows], circuit.build_mask(merged[rows]))[0]
    priors = np.exp(np.minimum(log_weights - log_partitions, 0), dtype=np.float64)
    return priors * is_possible, marginals


def bound_probabilities(statements: np.ndarray, marginals: np.ndarray) -> np.ndarray:
    """Return the probability of each statement's least probable literal."""
    return np.select([statements > 0, statements < 0], [marginals, 1 - marginals], 1).min(axis=1)


def _estimate_frequencies(
    distribution: LabelDistribution, statements: np.ndarray, pool_scores: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the model's mean probability of each statement, and of each label.

    For a partial statement it is an upper bound, which is exact if one literal implies the others.
    """
    linked = distribution.apply_link(pool_scores)[0]
    log_partitions, marginals = distribution.circuit.infer(linked)

    def estimate_complete(rows: np.ndarray) -> np.ndarray:
        log_probabilities = (rows > 0).astype(np.float32) @ linked.T - log_partitions
        return np.exp(np.minimum(log_probabilities, 0)).mean(axis=1)

    label_frequencies = marginals.mean(axis=0)
    frequencies = np.where(
        statements.all(axis=1),
        map_batches(estimate_complete, statements),
        bound_probabilities(statements, label_frequencies),
    )
    return np.clip(frequencies.astype(np.float64), *_FREQUENCY_RANGE), label_frequencies
