"""A generative model of tokens with Witten-Bell-style back-off, which learns from few answers.

The emission score of a state is a weighted sum, over the templates, of the log likelihood ratio
log(P(feature | state) / P(feature)). P(feature | state) backs off to the product of the ratios of
the state's label and of its boundary tag, and those back off to the pool. As in Witten-Bell
smoothing, the back-off weight grows with the number of distinct features that were observed.
"""

import math

import numpy as np
from scipy import sparse

from askless.sequence.counts import Counts, FeatureFrequencies
from askless.sequence.examples import Examples
from askless.sequence.hyperparameters import GenerativeHyperparameters
from askless.sequence.lattice import BEGIN, END, INSIDE, SINGLE
from askless.sequence.tagger import Tagger
from askless.sequence.token_features import TEMPLATE_COUNT, Template, get_templates


class GenerativeModel:
    """The smoothed estimates from one set of counts.

    Parameters
    ----------
    counts : Counts
        With all four boundary tags.
    background : FeatureFrequencies
    hyperparameters : GenerativeHyperparameters

    Attributes
    ----------
    template_weights : ndarray of shape (TEMPLATE_COUNT,)
    """

    def __init__(
        self,
        counts: Counts,
        background: FeatureFrequencies,
        hyperparameters: GenerativeHyperparameters,
    ) -> None:
        self.counts = counts
        self._background = background
        self._hyperparameters = hyperparameters
        weights, default = hyperparameters.template_weights, hyperparameters.default_template_weight
        self.template_weights = np.array(
            [dict(weights).get(template, default) for template in Template], np.float32
        )
        self._templates = get_templates(counts.feature_hashes)
        feature_count = len(self._templates)
        self._features_by_template = sparse.csr_array(
            (np.ones(feature_count, np.float32), (self._templates, np.arange(feature_count))),
            (TEMPLATE_COUNT, feature_count),
        )
        self._label_backoff = hyperparameters.marginal_backoff * self._count_types(summed_axes=(1,))
        self._tag_backoff = hyperparameters.marginal_backoff * self._count_types(summed_axes=(2,))
        self._state_backoff = hyperparameters.state_backoff * self._count_types(summed_axes=())

    def compute_log_ratios(self, feature_hashes: np.ndarray, emissions: np.ndarray) -> np.ndarray:
        """Compute the log likelihood ratios that features would have with given counts.

        Parameters
        ----------
        feature_hashes : ndarray of shape (feature_count,)
        emissions : ndarray of shape (feature_count, tag_count, label_count)
            The counts to use in place of the model's own.

        Returns
        -------
        ndarray of shape (feature_count, tag_count, label_count)
        """
        templates, states = get_templates(feature_hashes), self.counts.states
        scaled = emissions / self._background.estimate_probabilities(feature_hashes)[:, None, None]
        backoff = self._label_backoff[templates]
        label_ratios = (scaled.sum(axis=1, keepdims=True) + backoff) / (
            states.sum(axis=0) + backoff
        )
        backoff = self._tag_backoff[templates]
        tag_ratios = (scaled.sum(axis=2, keepdims=True) + backoff) / (
            states.sum(axis=1, keepdims=True) + backoff
        )
        backoff = self._state_backoff[templates]
        return np.log((scaled + backoff * label_ratios * tag_ratios) / (states + backoff))

    def compute_length_scores(self) -> np.ndarray:
        """Return, for each state, the log probability that a span ends or continues as it does."""
        states = self.counts.states + self._hyperparameters.tag_pseudo_count
        alternatives = states[[BEGIN, SINGLE, END, INSIDE]]
        return np.log(states / (states + alternatives))

    def build_tagger(self, template_weights: np.ndarray | None = None) -> Tagger:
        """Compile the model, with other `template_weights` if they are given."""
        if template_weights is None:
            template_weights = self.template_weights
        counts, templates = self.counts, self._templates
        # An unseen feature's ratio depends only on its template, so it goes into the bias.
        no_emissions = np.zeros((TEMPLATE_COUNT, *counts.states.shape), np.float32)
        unseen_ratios = self.compute_log_ratios(np.arange(TEMPLATE_COUNT), no_emissions)
        ratios = self.compute_log_ratios(counts.feature_hashes, counts.emissions)
        weights = (ratios - unseen_ratios[templates]) * template_weights[templates, None, None]
        bias = np.tensordot(template_weights, unseen_ratios, 1) + self.compute_length_scores()
        return Tagger(
            counts.feature_hashes,
            weights.astype(np.float32),
            bias.astype(np.float32),
            self._compute_transitions(),
        )

    def _count_types(self, summed_axes: tuple[int, ...]) -> np.ndarray:
        """Return 1 plus the number of distinct features, by template and remaining state axes."""
        is_seen = np.minimum(self.counts.emissions.sum(axis=summed_axes, keepdims=True), 1)
        feature_count, *state_shape = is_seen.shape
        is_seen = is_seen.reshape(feature_count, math.prod(state_shape))
        return (1 + self._features_by_template @ is_seen).reshape(-1, *state_shape)

    def _compute_transitions(self) -> np.ndarray:
        counts, pseudo_count = self.counts.transitions, self._hyperparameters.unigram_pseudo_count
        unigram = (counts.sum(axis=0) + pseudo_count) / (counts.sum() + pseudo_count * len(counts))
        type_counts = 1 + np.minimum(counts, 1).sum(axis=1, keepdims=True)
        backoff = self._hyperparameters.transition_backoff * type_counts
        probabilities = (counts + backoff * unigram) / (counts.sum(axis=1, keepdims=True) + backoff)
        return np.log(probabilities, dtype=np.float32)


def count_examples(
    examples: Examples,
    background: FeatureFrequencies,
    pseudo_counts: Counts | None,
    hyperparameters: GenerativeHyperparameters,
) -> Counts:
    """Return the counts of `examples` plus `pseudo_counts`.

    One step of expectation-maximization fills in the tokens that partial answers leave free.
    """
    counts = Counts.from_examples(examples)
    if not examples.is_complete.all():
        tagger = GenerativeModel(counts, background, hyperparameters).build_tagger()
        posterior = tagger.compute_posterior(examples.tokens, examples.state_mask)
        counts = Counts.from_posterior(examples.tokens, posterior)
    return counts if pseudo_counts is None else counts + pseudo_counts
