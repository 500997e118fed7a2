"""A linear-chain conditional random field with BIOES tags, and a generative model as its prior.

The CRF learns a weight for each template's leave-one-out log likelihood ratio, and adds strongly
regularised weights for single features. Self-training on the pool then refines the ratios.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from askless.models.lbfgs import minimize_lbfgs
from askless.sequence.counts import Counts, FeatureFrequencies, build_feature_matrix
from askless.sequence.examples import Examples
from askless.sequence.generative_model import GenerativeModel, count_examples
from askless.sequence.hyperparameters import CrfHyperparameters
from askless.sequence.lattice import compute_posterior
from askless.sequence.tagger import Tagger
from askless.sequence.token_features import TEMPLATE_COUNT

_MIN_DETERMINED_MARGINAL = 0.9999
_MIN_RESIDUAL = 1e-12
"""Smaller residuals are set to 0, since arithmetic on denormal numbers is very slow."""


def fit_crf(
    examples: Examples,
    background: FeatureFrequencies,
    pseudo_counts: Counts | None,
    hyperparameters: CrfHyperparameters,
) -> tuple[Tagger, Tagger]:
    """Fit the CRF to the answers, and then with self-training on the pool.

    Parameters
    ----------
    examples : Examples
        With all four boundary tags. A partial answer contributes its marginal likelihood.
    background : FeatureFrequencies
        Its tokens are the unlabelled data.
    pseudo_counts : Counts or None
        Prior knowledge, such as a gazetteer.
    hyperparameters : CrfHyperparameters

    Returns
    -------
    tagger : Tagger
    supervised_tagger : Tagger
        The model before self-training.
    """
    answer_counts = count_examples(examples, background, pseudo_counts, hyperparameters.generative)
    if not examples.tokens.token_count:
        prior = GenerativeModel(answer_counts, background, hyperparameters.generative)
        tagger = prior.build_tagger()
        return tagger, tagger
    # Without the penalty, a label that no answer has would take all out-of-distribution text.
    is_unseen = answer_counts.emissions.sum(axis=(0, 1)) < 1
    penalties = np.float32(hyperparameters.unseen_label_penalty) * is_unseen

    def fit_tagger(counts: Counts) -> Tagger:
        prior = GenerativeModel(counts, background, hyperparameters.generative)
        tagger = CrfObjective(examples, prior, hyperparameters).fit_tagger()
        return replace(tagger, bias=tagger.bias - penalties)

    tagger = supervised_tagger = fit_tagger(answer_counts)
    for _ in range(hyperparameters.self_training_rounds):
        pool_counts = _count_pool(tagger, background, hyperparameters.self_training_weight)
        tagger = fit_tagger(answer_counts + pool_counts)
    tagger = _interpolate_taggers(tagger, supervised_tagger, hyperparameters.supervised_weight)
    return tagger, supervised_tagger


class _Parameters(NamedTuple):
    whitened_feature_weights: np.ndarray
    template_weights: np.ndarray
    transitions: np.ndarray


class CrfObjective:
    """The negative log posterior of the CRF's parameters.

    A point is the offset from the prior mean, whitened by the Gaussian prior and then divided by a
    diagonal preconditioner. So the zero point is the generative model.

    Parameters
    ----------
    examples : Examples
    prior : GenerativeModel
        Its counts must include those of `examples`.
    hyperparameters : CrfHyperparameters

    Attributes
    ----------
    parameter_count : int
    """

    def __init__(
        self, examples: Examples, prior: GenerativeModel, hyperparameters: CrfHyperparameters
    ) -> None:
        self._examples = examples
        self._prior = prior
        self._hyperparameters = hyperparameters
        prior_tagger = prior.build_tagger()
        self._prior_transitions = prior_tagger.transitions
        self._length_scores = prior.compute_length_scores()
        self._observed = prior_tagger.compute_posterior(examples.tokens, examples.state_mask)
        marginals = self._observed.marginals
        self._is_fully_observed = (marginals.max(axis=(1, 2)) > _MIN_DETERMINED_MARGINAL).all()
        self._log_ratios = _compute_leave_one_out_ratios(examples, prior, marginals)
        self._feature_hashes, self._indicators = build_feature_matrix(examples.tokens.features)
        tag_count, label_count = prior_tagger.bias.shape
        self._prior_factor = _factor_prior_covariance(tag_count, label_count, hyperparameters)
        self._preconditioner = self._build_preconditioner()
        self.parameter_count = len(self._preconditioner)

    def fit_tagger(self) -> Tagger:
        """Return the tagger with the maximum a posteriori parameters, found by L-BFGS."""
        point = minimize_lbfgs(
            self.compute_loss,
            np.zeros(self.parameter_count, np.float32),
            self._hyperparameters.max_iterations,
            self._hyperparameters.tolerance,
        )
        parameters = self._unpack_parameters(point * self._preconditioner)
        tagger = self._prior.build_tagger(parameters.template_weights)
        feature_weights = parameters.whitened_feature_weights @ self._prior_factor
        rows = np.searchsorted(tagger.feature_hashes, self._feature_hashes)
        tagger.weights[rows] += feature_weights.reshape(-1, *tagger.bias.shape)
        return replace(tagger, transitions=parameters.transitions)

    def compute_loss(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the loss at `point`, and its gradient."""
        whitened = point * self._preconditioner
        feature_weights, template_weights, transitions = self._unpack_parameters(whitened)
        state_mask, token_offsets = self._examples.state_mask, self._examples.tokens.token_offsets
        feature_scores = (self._indicators @ feature_weights) @ self._prior_factor
        emissions = feature_scores.ravel() + template_weights @ self._log_ratios
        emissions = emissions.reshape(state_mask.shape) + self._length_scores
        expected = compute_posterior(emissions, transitions, token_offsets)
        if self._is_fully_observed:
            observed = self._observed
            answer_score = np.vdot(emissions, observed.marginals)
            answer_score = answer_score + np.vdot(transitions, observed.transition_counts)
        else:
            observed = compute_posterior(emissions + state_mask, transitions, token_offsets)
            answer_score = observed.log_partitions.sum()
        loss = expected.log_partitions.sum() - answer_score + whitened @ whitened / 2

        residuals = (expected.marginals - observed.marginals).reshape(len(state_mask), -1)
        residuals[abs(residuals) < _MIN_RESIDUAL] = 0
        transition_residuals = expected.transition_counts - observed.transition_counts
        gradients = [
            self._indicators.T @ (residuals @ self._prior_factor.T),
            self._hyperparameters.template_prior_std * self._log_ratios @ residuals.ravel(),
            self._hyperparameters.transition_prior_std * transition_residuals,
        ]
        gradient = np.concatenate([block.ravel() for block in gradients], dtype=np.float32)
        return float(loss), (gradient + whitened) * self._preconditioner

    def _build_preconditioner(self) -> np.ndarray:
        """Return the inverse square root of an estimate of the Hessian's diagonal."""
        hyperparameters, token_count = self._hyperparameters, self._examples.tokens.token_count
        feature_curvatures = hyperparameters.feature_curvature * self._indicators.sum(axis=0)
        curvatures = [
            np.repeat(feature_curvatures, len(self._prior_factor)),
            np.full(TEMPLATE_COUNT, token_count / hyperparameters.tokens_per_template_curvature),
            np.zeros(self._prior_transitions.size),
        ]
        return (1 + np.concatenate(curvatures, dtype=np.float32)) ** -0.5

    def _unpack_parameters(self, whitened: np.ndarray) -> _Parameters:
        feature_count, hyperparameters = len(self._feature_hashes), self._hyperparameters
        boundaries = np.cumsum([feature_count * len(self._prior_factor), TEMPLATE_COUNT])
        feature_weights, template_offsets, transition_offsets = np.split(whitened, boundaries)
        transition_offsets = transition_offsets.reshape(self._prior_transitions.shape)
        return _Parameters(
            feature_weights.reshape(feature_count, -1),
            self._prior.template_weights + hyperparameters.template_prior_std * template_offsets,
            self._prior_transitions + hyperparameters.transition_prior_std * transition_offsets,
        )


def _factor_prior_covariance(
    tag_count: int, label_count: int, hyperparameters: CrfHyperparameters
) -> np.ndarray:
    """Return the upper Cholesky factor of the covariance of one feature's weights over states."""
    loadings = np.vstack(
        [
            hyperparameters.label_prior_std * np.tile(np.eye(label_count), tag_count),
            hyperparameters.tag_prior_std * np.repeat(np.eye(tag_count), label_count, axis=1),
            hyperparameters.state_prior_std * np.eye(tag_count * label_count),
        ]
    )
    return np.linalg.cholesky(loadings.T @ loadings).T.astype(np.float32)


def _compute_leave_one_out_ratios(
    examples: Examples, prior: GenerativeModel, marginals: np.ndarray
) -> np.ndarray:
    """Return each token's log likelihood ratios without the counts of its own text.

    The shape is (TEMPLATE_COUNT, marginals.size).
    """
    tokens, counts = examples.tokens, prior.counts
    flat_marginals = marginals.reshape(len(marginals), -1)
    log_ratios = np.empty((TEMPLATE_COUNT, *marginals.shape), np.float32)
    for template, feature_hashes in enumerate(tokens.features.T):
        rows = np.searchsorted(counts.feature_hashes, feature_hashes)
        # Tokens share a group if they have the same feature and the same text.
        _, groups = build_feature_matrix((rows * len(tokens) + tokens.text_indices)[:, None])
        own_counts = (groups @ (groups.T @ flat_marginals)).reshape(marginals.shape)
        other_counts = np.maximum(counts.emissions[rows] - own_counts, 0)
        log_ratios[template] = prior.compute_log_ratios(feature_hashes, other_counts)
    return log_ratios.reshape(TEMPLATE_COUNT, -1)


def _count_pool(tagger: Tagger, background: FeatureFrequencies, weight: float) -> Counts:
    """Return the pool's expected counts. A feature that occurs once would only confirm itself."""
    posterior = tagger.compute_posterior(background.tokens)
    counts = Counts.from_posterior(background.tokens, posterior, weight)
    return counts.select_features(background.get_counts(counts.feature_hashes) > 1)


def _interpolate_taggers(tagger: Tagger, other: Tagger, other_weight: float) -> Tagger:
    """Return a weighted average of the parameters. `tagger` must have all features of `other`."""
    weights = (1 - other_weight) * tagger.weights
    rows = np.searchsorted(tagger.feature_hashes, other.feature_hashes)
    weights[rows] += other_weight * other.weights
    return Tagger(
        tagger.feature_hashes,
        weights,
        tagger.bias + other_weight * (other.bias - tagger.bias),
        tagger.transitions + other_weight * (other.transitions - tagger.transitions),
    )
