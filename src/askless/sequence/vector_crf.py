"""A linear-chain CRF with BIOES tags on token vectors, hashed word features and rule matches.

Each token is projected on a few factors, such as "has label 3" or "ends a span". Fixed loadings
turn the factors of a token and of its two neighbours into the scores of its states. With a standard
normal prior on the projection, they define a prior in which labels share what they learn about
boundaries.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from askless.core.cancellation import raise_if_cancelled
from askless.models.lbfgs import minimize_lbfgs
from askless.sequence.counts import build_feature_matrix
from askless.sequence.hyperparameters import VectorCrfHyperparameters
from askless.sequence.lattice import (
    BEGIN,
    END,
    IMPOSSIBLE,
    INSIDE,
    SINGLE,
    TAG_COUNT,
    compute_posterior,
)
from askless.sequence.tagger import Tagger
from askless.sequence.tokenizer import TokenBatch
from askless.storage.stored_types import stored_type

_PREVIOUS, _OWN, _NEXT = range(3)
_STARTING_TAGS, _ENDING_TAGS = [SINGLE, BEGIN], [SINGLE, END]
_MIN_RESIDUAL = 1e-10
"""Smaller residuals are set to 0, since arithmetic on denormal numbers is very slow."""
_MAX_TRANSITION_SCORE = 30
"""The line search rejects larger ones, whose exponentials could overflow in the lattice."""


class TokenInputs(NamedTuple):
    """What the CRF reads of some texts.

    Attributes
    ----------
    tokens : TokenBatch
    vectors : ndarray of shape (vector_count, dimension_count)
    vector_rows : ndarray of shape (token_count,), or a slice
        The row of `vectors` of each token.
    matches : ndarray of shape (match_count, 4)
        For each token that a rule has matched: its index, the rule's index, its tag and its label.
    """

    tokens: TokenBatch
    vectors: np.ndarray
    vector_rows: np.ndarray | slice
    matches: np.ndarray


@stored_type(
    "sequence.vector_tagger",
    {
        "word_model": "word_model",
        "projection": "projection",
        "loadings": "loadings",
        "state_bias": "state_bias",
        "rule_weights": "rule_weights",
    },
)
@dataclass(frozen=True)
class VectorTagger:
    """A fitted model.

    Attributes
    ----------
    word_model : Tagger
        It has the transitions. Its flattened emissions are the word features' share of the factors.
    projection : ndarray of shape (dimension_count, factor_count)
    loadings : ndarray of shape (3, factor_count, state_count)
        For the factors of the previous token, the token itself and the next token.
    state_bias : ndarray of shape (tag_count, label_count + 1)
    rule_weights : ndarray of shape (rule_count,)
    """

    word_model: Tagger
    projection: np.ndarray
    loadings: np.ndarray
    state_bias: np.ndarray
    rule_weights: np.ndarray

    @classmethod
    def from_tagger(cls, tagger: Tagger, rule_weights: np.ndarray) -> VectorTagger:
        """Return the equivalent of `tagger`, for vectors without dimensions."""
        state_count = tagger.bias.size
        loadings = np.zeros((3, state_count, state_count), np.float32)
        loadings[_OWN] = np.eye(state_count)
        projection = np.zeros((0, state_count), np.float32)
        return cls(tagger, projection, loadings, np.zeros_like(tagger.bias), rule_weights)

    def compute_factors(self, inputs: TokenInputs) -> np.ndarray:
        """Return the factors of each token, with shape (token_count, factor_count)."""
        word_factors = self.word_model.compute_emissions(inputs.tokens)
        vector_factors = (inputs.vectors @ self.projection)[inputs.vector_rows]
        return vector_factors + word_factors.reshape(vector_factors.shape)

    def compute_emissions(
        self, factors: np.ndarray, matches: np.ndarray, token_offsets: np.ndarray
    ) -> np.ndarray:
        """Return scores of shape (token_count, tag_count, label_count + 1) for the lattice."""
        return _compute_emissions(
            factors, matches, token_offsets, self.loadings, self.state_bias, self.rule_weights
        )


class VectorCrfObjective:
    """The negative log posterior under a softmax-margin loss, of whitened parameters.

    Parameters
    ----------
    inputs : TokenInputs
        With one row of `vectors` for each token.
    state_scores : ndarray of shape (token_count, TAG_COUNT, label_count + 1)
        The log likelihood of the answers given each state: 0, `IMPOSSIBLE` or a soft penalty.
    label_vectors : ndarray of shape (label_count, dimension_count)
        The direction in which each label's projection is expected to lie.
    rule_count : int
    hyperparameters : VectorCrfHyperparameters
    pseudo_label_count : int
        How many texts, at the end, a model has labelled.

    Attributes
    ----------
    parameter_count : int
    """

    def __init__(
        self,
        inputs: TokenInputs,
        state_scores: np.ndarray,
        label_vectors: np.ndarray,
        rule_count: int,
        hyperparameters: VectorCrfHyperparameters,
        pseudo_label_count: int = 0,
    ) -> None:
        self._inputs, self._state_scores = inputs, state_scores
        self._hyperparameters = hyperparameters
        label_count, dimension_count = label_vectors.shape
        self._loadings = _build_loadings(label_count, hyperparameters)
        factor_count = self._loadings.shape[1]
        self._state_bias = np.zeros((TAG_COUNT, label_count + 1), np.float32)
        self._state_bias[:, -1] = IMPOSSIBLE  # A token outside all spans is always SINGLE.
        self._state_bias[SINGLE, -1] = hyperparameters.outside_bias
        self._margins = np.float32(hyperparameters.margin) * (state_scores == IMPOSSIBLE)
        self._answered_count = len(inputs.tokens) - pseudo_label_count
        self._margins[inputs.tokens.token_offsets[self._answered_count] :] = 0
        self._prior_projection = np.zeros((dimension_count, factor_count), np.float32)
        self._prior_projection[:, :label_count] = label_vectors.T / hyperparameters.label_prior_std
        features = inputs.tokens.features[:, list(hyperparameters.templates)]
        self._feature_hashes, self._indicators = build_feature_matrix(features)
        self._shapes = [
            (dimension_count, factor_count),
            (len(self._feature_hashes), factor_count),
            (1, factor_count),
            (label_count + 2, label_count + 2),
            (rule_count,),
        ]
        self._offsets = np.cumsum([np.prod(shape) for shape in self._shapes])
        self.parameter_count = int(self._offsets[-1])

    def fit_tagger(self) -> VectorTagger:
        """Return the tagger with the maximum a posteriori parameters, found by L-BFGS."""
        point, hyperparameters = np.zeros(self.parameter_count, np.float32), self._hyperparameters
        if self._inputs.tokens.token_count:
            point = minimize_lbfgs(
                self.compute_loss, point, hyperparameters.max_iterations, hyperparameters.tolerance
            )
        projection, word_weights, bias, transitions, rule_weights = self._unpack_parameters(point)
        word_model = Tagger(self._feature_hashes, word_weights[:, None], bias, transitions)
        return VectorTagger(word_model, projection, self._loadings, self._state_bias, rule_weights)

    def compute_loss(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the loss at `point`, and its gradient."""
        raise_if_cancelled()
        projection, word_weights, bias, transitions, rule_weights = self._unpack_parameters(point)
        if abs(transitions).max() > _MAX_TRANSITION_SCORE:
            return np.inf, point
        tokens, vectors, _, matches = self._inputs
        offsets, hyperparameters = tokens.token_offsets, self._hyperparameters
        factors = vectors @ projection + self._indicators @ word_weights + bias
        emissions = _compute_emissions(
            factors, matches, offsets, self._loadings, self._state_bias, rule_weights
        )
        loss, residuals, transition_residuals = self._compare_posteriors(emissions, transitions)
        residuals[abs(residuals) < _MIN_RESIDUAL] = 0
        previous, own, following = residuals.reshape(len(factors), -1) @ self._loadings.mT
        factor_residuals = (
            own + _shift_rows(previous, offsets, -1) + _shift_rows(following, offsets, 1)
        )
        match_tokens, rules, tags, labels = matches.T
        rule_residuals = np.bincount(
            rules, residuals[match_tokens, tags, labels], len(rule_weights)
        )
        gradients = [
            (factor_residuals.T @ vectors).T,
            hyperparameters.word_prior_std * (self._indicators.T @ factor_residuals),
            hyperparameters.word_prior_std * factor_residuals.sum(axis=0),
            hyperparameters.transition_prior_std * transition_residuals,
            hyperparameters.rule_prior_std * rule_residuals,
        ]
        gradient = np.concatenate([block.ravel() for block in gradients], dtype=np.float32)
        return loss + float(point @ point) / 2, gradient + point

    def _compare_posteriors(
        self, emissions: np.ndarray, transitions: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """Return the data's loss, and its gradients by the emissions and by the transitions."""
        offsets, count = self._inputs.tokens.token_offsets, self._answered_count
        loss, residuals, transition_residuals = (
            0.0,
            np.empty_like(emissions),
            np.zeros(transitions.shape),
        )
        for weight, group in (
            (1, offsets[: count + 1]),
            (self._hyperparameters.pseudo_label_weight, offsets[count:]),
        ):
            rows = slice(group[0], group[-1])
            expected, observed = (
                compute_posterior(emissions[rows] + scores[rows], transitions, group - group[0])
                for scores in (self._margins, self._state_scores)
            )
            loss += weight * float((expected.log_partitions - observed.log_partitions).sum())
            residuals[rows] = weight * (expected.marginals - observed.marginals)
            transition_residuals += weight * (
                expected.transition_counts - observed.transition_counts
            )
        return loss, residuals, transition_residuals

    def _unpack_parameters(self, point: np.ndarray) -> list[np.ndarray]:
        hyperparameters, blocks = self._hyperparameters, np.split(point, self._offsets[:-1])
        projection, word_weights, bias, transitions, rule_weights = (
            block.reshape(shape) for block, shape in zip(blocks, self._shapes, strict=True)
        )
        return [
            self._prior_projection + projection,
            hyperparameters.word_prior_std * word_weights,
            hyperparameters.word_prior_std * bias,
            hyperparameters.transition_prior_std * transitions,
            hyperparameters.rule_prior_mean + hyperparameters.rule_prior_std * rule_weights,
        ]


def _build_loadings(label_count: int, hyperparameters: VectorCrfHyperparameters) -> np.ndarray:
    """Return `VectorTagger.loadings`. The first `label_count` factors are the labels."""
    all_tags, all_labels = list(range(TAG_COUNT)), slice(label_count)
    factors: list[tuple[int, list[int], int | slice, float]] = [
        (_OWN, all_tags, label, hyperparameters.label_prior_std) for label in range(label_count)
    ]
    factors.append((_OWN, all_tags, all_labels, hyperparameters.span_prior_std))
    for tags in (_STARTING_TAGS, _ENDING_TAGS):
        factors.append((_OWN, tags, all_labels, hyperparameters.boundary_prior_std))
        factors += [
            (_OWN, tags, label, hyperparameters.state_prior_std) for label in range(label_count)
        ]
    for position, tags in (
        (_PREVIOUS, _STARTING_TAGS),
        (_PREVIOUS, [INSIDE, END]),
        (_NEXT, _ENDING_TAGS),
        (_NEXT, [BEGIN, INSIDE]),
    ):
        factors.append((position, tags, all_labels, hyperparameters.neighbour_prior_std))
    loadings = np.zeros((3, len(factors), TAG_COUNT, label_count + 1), np.float32)
    for index, (position, tags, labels, scale) in enumerate(factors):
        loadings[position, index, tags, labels] = scale
    return loadings.reshape(3, len(factors), -1)


def _compute_emissions(
    factors: np.ndarray,
    matches: np.ndarray,
    token_offsets: np.ndarray,
    loadings: np.ndarray,
    state_bias: np.ndarray,
    rule_weights: np.ndarray,
) -> np.ndarray:
    scores = factors @ loadings[_OWN]
    for position, distance in ((_PREVIOUS, 1), (_NEXT, -1)):
        is_used = loadings[position].any(axis=1)
        scores += (
            _shift_rows(factors[:, is_used], token_offsets, distance) @ loadings[position, is_used]
        )
    emissions = scores.reshape(len(factors), *state_bias.shape) + state_bias
    tokens, rules, tags, labels = matches.T
    np.add.at(emissions, (tokens, tags.clip(max=len(state_bias) - 1), labels), rule_weights[rules])
    return emissions


def _shift_rows(rows: np.ndarray, token_offsets: np.ndarray, distance: int) -> np.ndarray:
    """Move each row to the next token (1) or the previous one (-1), but never to another text."""
    shifted, has_tokens = np.roll(rows, distance, axis=0), np.diff(token_offsets) > 0
    shifted[(token_offsets[:-1] if distance > 0 else token_offsets[1:] - 1)[has_tokens]] = 0
    return shifted
