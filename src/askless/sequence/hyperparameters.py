"""The hyperparameters of the sequence models."""

from dataclasses import dataclass

from askless.sequence.token_features import Template


@dataclass(frozen=True)
class GenerativeHyperparameters:
    """The hyperparameters of `GenerativeModel`.

    Attributes
    ----------
    template_weights : tuple of (Template, float)
        The exponent of a template's likelihood ratio. Templates are correlated, so each is below 1.
    default_template_weight : float
        The exponent for the templates that `template_weights` leaves out.
    marginal_backoff : float
        The pseudo-count per distinct feature with which a label or a tag backs off to the pool.
    state_backoff : float
        The pseudo-count per distinct feature with which a state backs off to its label and tag.
    transition_backoff : float
        The pseudo-count per distinct successor with which a label backs off to the unigram
        distribution of labels.
    unigram_pseudo_count : float
        The additive smoothing of that unigram distribution.
    tag_pseudo_count : float
        The additive smoothing of the probability that a span continues.
    """

    template_weights: tuple[tuple[Template, float], ...] = (
        (Template.WORD, 0.6),
        (Template.SHAPE, 0.35),
        (Template.GAP_AFTER, 0.4),
        (Template.GAP_BEFORE, 0.2),
        (Template.RELATIVE_POSITION, 0.2),
        (Template.ENCLOSURE, 0.3),
    )
    default_template_weight: float = 0.1
    marginal_backoff: float = 1.5
    state_backoff: float = 2.5
    transition_backoff: float = 1.5
    unigram_pseudo_count: float = 0.1
    tag_pseudo_count: float = 0.5


@dataclass(frozen=True)
class CrfHyperparameters:
    """The hyperparameters of `fit_crf`.

    Attributes
    ----------
    generative : GenerativeHyperparameters
        Those of the model that gives the prior mean.
    self_training_rounds : int
    self_training_weight : float
        The weight of the pool's expected counts, relative to the counts from answers.
    supervised_weight : float
        The share of the supervised model in the final average of parameters.
    unseen_label_penalty : float
        Subtracted from the emission scores of each label that no answer has.
    template_prior_std, transition_prior_std : float
        The prior standard deviations of the template weights and of the transition scores.
    label_prior_std, tag_prior_std, state_prior_std : float
        Those of the three terms of a feature's weight: one shared by all states of a label, one
        shared by all states of a boundary tag, and one for the state alone.
    feature_curvature : float
        The estimated curvature of the loss per occurrence of a feature, for preconditioning.
    tokens_per_template_curvature : float
        The number of tokens that add 1 to the estimated curvature along a template weight.
    max_iterations : int
        Of L-BFGS.
    tolerance : float
        The relative decrease of the loss below which L-BFGS stops.
    """

    generative: GenerativeHyperparameters = GenerativeHyperparameters()
    self_training_rounds: int = 2
    self_training_weight: float = 0.3
    supervised_weight: float = 0.3
    unseen_label_penalty: float = 1.5
    template_prior_std: float = 0.08
    transition_prior_std: float = 0.5
    label_prior_std: float = 0.3
    tag_prior_std: float = 0.5
    state_prior_std: float = 0.15
    feature_curvature: float = 0.004
    tokens_per_template_curvature: float = 300
    max_iterations: int = 50
    tolerance: float = 5e-3


@dataclass(frozen=True)
class HmmHyperparameters:
    """The hyperparameters of the hidden Markov model and of its committee.

    Attributes
    ----------
    transition_pseudo_count : float
        The concentration of the symmetric Dirichlet prior on each row of transitions.
    min_unseen_frequency : float
        The least pool frequency of the value that stands for all unseen features of a template.
    min_emission_score, min_transition_score : float
        Lower bounds of the log likelihood ratios and of the log transition probabilities.
    unlabelled_weight : float
        The weight of the pool's expected counts in Baum-Welch.
    length_offset : int
        Added to a text's token count when averaging vote entropy, which demotes short texts.
    """

    transition_pseudo_count: float = 0.3
    min_unseen_frequency: float = 0.01
    min_emission_score: float = -12
    min_transition_score: float = -30
    unlabelled_weight: float = 0.1
    length_offset: int = 10


@dataclass(frozen=True)
class VectorCrfHyperparameters:
    """The hyperparameters of `VectorCrfObjective`, for token vectors of unit length.

    Attributes
    ----------
    templates : tuple of Template
        The word features.
    label_prior_std, span_prior_std : float
        The loadings of the factors for being in a span with one label, and with any label.
    state_prior_std, boundary_prior_std : float
        Those for starting or ending a span with one label, and with any label.
    neighbour_prior_std : float
        Those for a span that starts, continues or ends beside the token.
    word_prior_std : float
        The prior standard deviation of a word feature's weights, relative to the projection's.
    transition_prior_std : float
    rule_prior_mean, rule_prior_std : float
        The prior of the score that a rule adds to each token that it matches.
    outside_bias : float
        Added to the score of the outside label.
    margin : float
        Added in training to the score of each state that the answers exclude.
    pseudo_label_weight : float
        The weight in the loss of a text that a model has labelled. It gets no margin.
    max_iterations : int
        Of L-BFGS.
    tolerance : float
        The relative decrease of the loss below which L-BFGS stops.
    """

    templates: tuple[Template, ...] = (
        Template.WORD,
        Template.SHAPE,
        Template.SUFFIX,
        Template.PREFIX,
        Template.BOTH_GAPS,
    )
    label_prior_std: float = 15
    span_prior_std: float = 8
    boundary_prior_std: float = 12
    state_prior_std: float = 5
    neighbour_prior_std: float = 7
    word_prior_std: float = 0.15
    transition_prior_std: float = 0.5
    rule_prior_mean: float = 7
    rule_prior_std: float = 2
    outside_bias: float = 3
    margin: float = 1
    pseudo_label_weight: float = 0.2
    max_iterations: int = 50
    tolerance: float = 5e-3
