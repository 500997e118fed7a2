"""Cheap scores for every sampled passage, which decide the few that the encoder reads."""

from collections.abc import Iterator

import numpy as np
from scipy.special import entr, expit

from askless.features.linalg import normalize_rows
from askless.sequence.lattice import compute_posterior
from askless.sequence.vector_crf import TokenInputs, VectorTagger
from askless.tasks.entities.model import TrainingSet, fit_vector_crf
from askless.tasks.entities.pool import PassagePool

_MIN_STD = 1e-6


def has_enough_mentions(pool: PassagePool, examples: TrainingSet) -> bool:
    """Return whether a model's uncertainty is a better guide than the prior.

    With few mentions, a model is unsure of every common word that it hasn't seen.
    """
    return (
        sum(bool(parse.spans) for _, parse in examples) >= pool.hyperparameters.min_positive_count
    )


def score_sample_tokens(pool: PassagePool, examples: TrainingSet) -> np.ndarray:
    """Return how informative each token of the pool's sample is.

    That is its entropy under a CRF on static vectors or, until enough mentions are known, a prior
    probability that it is in one.
    """
    if not has_enough_mentions(pool, examples):
        return _estimate_mention_priors(pool)
    inputs = pool.build_static_inputs([passage for passage, _ in examples])
    hyperparameters = pool.hyperparameters.screening_crf
    tagger = fit_vector_crf(pool, examples, inputs, pool.static_label_vectors, hyperparameters)
    return compute_token_entropies(tagger, pool.sample)


def compute_token_entropies(tagger: VectorTagger, inputs: TokenInputs) -> np.ndarray:
    """Return the entropy of each token's marginal distribution over states."""
    offsets = inputs.tokens.token_offsets
    emissions = tagger.compute_emissions(tagger.compute_factors(inputs), inputs.matches, offsets)
    marginals = compute_posterior(emissions, tagger.word_model.transitions, offsets).marginals
    return entr(marginals).sum(axis=(1, 2))


def rank_by_new_words(pool: PassagePool, scores: np.ndarray, is_seen: np.ndarray) -> Iterator[int]:
    """Yield the unseen rows greedily. A token's score is divided among its word's occurrences.

    Parameters
    ----------
    pool : PassagePool
    scores : ndarray of shape (token_count,)
    is_seen : ndarray of shape (row_count,)
        The answered and the pending rows, whose words count like those of the yielded rows.
    """
    tokens, vectors, words, _ = pool.sample
    assert isinstance(words, np.ndarray), "the sample has a vector for each distinct word"
    counts, is_seen = (
        np.bincount(words[is_seen[tokens.text_indices]], None, len(vectors)),
        is_seen.copy(),
    )
    while not is_seen.all():
        row = int(np.where(is_seen, -1, tokens.sum_by_text(scores / (1 + counts)[words])).argmax())
        yield row
        is_seen[row] = True
        np.add.at(counts, words[tokens.get_token_slice(row)], 1)


def _estimate_mention_priors(pool: PassagePool) -> np.ndarray:
    """Names are rare words, often capitalised, and near their label in the embedding space."""
    (tokens, vectors, words, matches), hyperparameters = pool.sample, pool.hyperparameters
    if not tokens.token_count:
        return np.zeros(0)
    assert isinstance(words, np.ndarray), "the sample has a vector for each distinct word"
    similarities = (vectors @ normalize_rows(pool.static_label_vectors).T).max(axis=1)[words]
    is_capitalized = tokens.slice_tokens().str.contains(r"^\p{Lu}").to_numpy() & (
        tokens.bounds[:, 0] > 0
    )
    # A passage in title case or in capitals doesn't mark its names.
    capital_shares = tokens.sum_by_text(is_capitalized) / np.maximum(tokens.lengths, 1)
    logits = (
        hyperparameters.novelty_bias
        + hyperparameters.similarity_weight * _standardize(similarities)
        + hyperparameters.rarity_weight * _standardize(-np.log(np.bincount(words)[words]))
        + hyperparameters.capital_weight
        * is_capitalized
        * (1 - capital_shares[tokens.text_indices])
    )
    logits[matches[:, 0]] += hyperparameters.match_weight
    return expit(logits)


def _standardize(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / max(values.std(), _MIN_STD)
