"""A hidden Markov model with one state per label, Baum-Welch, and query by committee.

References
----------
Sunita Sarawagi, "Classifying with limited training data: Active and semi-supervised learning",
presentation slides 24, 26 and 29.
"""

import numpy as np

from askless.selection.committee import COMMITTEE_SIZE, compute_vote_entropy, sample_log_dirichlet
from askless.sequence.counts import Counts, FeatureFrequencies
from askless.sequence.hyperparameters import HmmHyperparameters
from askless.sequence.lattice import find_best_paths
from askless.sequence.tagger import Tagger
from askless.sequence.token_features import Template, get_templates
from askless.sequence.tokenizer import TokenBatch

EMITTED_TEMPLATES = (Template.WORD, Template.SHAPE, Template.SUFFIX, Template.GAP_AFTER)
"""A state emits one feature of each, independently."""


def fit_hmm(
    counts: Counts,
    background: FeatureFrequencies,
    round_count: int,
    hyperparameters: HmmHyperparameters,
) -> Tagger:
    """Fit the model with semi-supervised Baum-Welch.

    Parameters
    ----------
    counts : Counts
        The counts from the answers, with one boundary tag.
    background : FeatureFrequencies
        Its tokens are the unlabelled data.
    round_count : int
        The number of rounds. Each adds the pool's current expected counts to `counts`.
    hyperparameters : HmmHyperparameters

    Returns
    -------
    Tagger
    """
    tagger = _estimate_tagger(counts, background, hyperparameters)
    for _ in range(round_count):
        posterior = tagger.compute_posterior(background.tokens)
        pool_counts = Counts.from_posterior(
            background.tokens, posterior, hyperparameters.unlabelled_weight
        )
        tagger = _estimate_tagger(counts + pool_counts, background, hyperparameters)
    return tagger


def compute_disagreement(
    counts: Counts,
    background: FeatureFrequencies,
    tokens: TokenBatch,
    rng: np.random.Generator,
    hyperparameters: HmmHyperparameters,
) -> np.ndarray:
    """Compute the mean vote entropy per token of a committee that is drawn from the posterior.

    Parameters
    ----------
    counts, background, hyperparameters
        As for `fit_hmm`.
    tokens : TokenBatch
        The candidates.
    rng : numpy.random.Generator

    Returns
    -------
    ndarray of shape (text_count,)
    """
    # Each unseen word gets its own draw, since its parameters have the highest variance.
    words = np.unique(tokens.features[:, Template.WORD])
    no_emissions = np.zeros((len(words), *counts.states.shape), np.float32)
    counts += counts.build_pseudo_counts(words, no_emissions)
    votes = []
    for _ in range(COMMITTEE_SIZE):
        member = _estimate_tagger(counts, background, hyperparameters, rng)
        emissions = member.compute_emissions(tokens)
        paths = find_best_paths(emissions, member.transitions, tokens.token_offsets)
        votes.append(paths.label_indices)
    entropies = tokens.sum_by_text(compute_vote_entropy(votes))
    return entropies / (tokens.lengths + hyperparameters.length_offset)


def _estimate_tagger(
    counts: Counts,
    background: FeatureFrequencies,
    hyperparameters: HmmHyperparameters,
    rng: np.random.Generator | None = None,
) -> Tagger:
    """Return the mean of the Dirichlet posteriors or, with `rng`, a draw from them.

    The prior of the emissions follows the pool, with Witten-Bell concentration. All features
    without a count share one last outcome, whose score goes into the bias.
    """
    counts = counts.select_features(
        np.isin(get_templates(counts.feature_hashes), EMITTED_TEMPLATES)
    )
    weights = np.zeros(counts.emissions.shape, np.float32)
    bias = np.zeros(counts.states.shape, np.float32)
    for template in EMITTED_TEMPLATES:
        rows = get_templates(counts.feature_hashes) == template
        prior = background.estimate_probabilities(counts.feature_hashes[rows])
        prior = np.append(prior, max(1 - prior.sum(), hyperparameters.min_unseen_frequency))
        observed = np.pad(counts.emissions[rows, 0].T, ((0, 0), (0, 1)))
        type_counts = 1 + np.minimum(observed, 1).sum(axis=1, keepdims=True)
        log_probabilities = _estimate_log_probabilities(observed + type_counts * prior, rng)
        scores = np.maximum(log_probabilities - np.log(prior), hyperparameters.min_emission_score)
        weights[rows, 0] = (scores[:, :-1] - scores[:, -1:]).T
        bias += scores[:, -1]
    transitions = _estimate_log_probabilities(
        counts.transitions + hyperparameters.transition_pseudo_count, rng
    )
    transitions = np.maximum(transitions, hyperparameters.min_transition_score)
    return Tagger(counts.feature_hashes, weights, bias, transitions.astype(np.float32))


def _estimate_log_probabilities(
    concentrations: np.ndarray, rng: np.random.Generator | None
) -> np.ndarray:
    if rng is not None:
        return sample_log_dirichlet(concentrations, rng)
    return np.log(concentrations / concentrations.sum(axis=-1, keepdims=True))
