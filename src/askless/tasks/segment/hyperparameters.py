"""The hyperparameters of `Segmenter`."""

from dataclasses import dataclass, field

from askless.sequence.hyperparameters import CrfHyperparameters, HmmHyperparameters


@dataclass(frozen=True)
class Hyperparameters:
    """The tuned constants of the segmenter's models and query strategies.

    Attributes
    ----------
    crf : CrfHyperparameters
    hmm : HmmHyperparameters
    known_value_weight : float
        How many occurrences each word of a field's known values counts as.
    untrained_outside_bias : float
        Added to the outside label's score when there is no training data, so nothing is predicted.
    repeat_penalty_weight : float
        Multiplies the negative log probability that a field is repeated in a string.
    repeat_prior : tuple of (float, float)
        The pseudo-counts of repeated spans and of all spans.
    other_field_vote, other_mark_vote : float
        The votes that decide whether a span includes adjacent punctuation when its field has no
        evidence: from the same mark in other fields, and from all marks.
    calibration_prior_mean, calibration_prior_std : tuple of float
        The Gaussian prior of the confidence's logistic regression: the intercept, the weights of
        the log NLL under the final and the supervised model, and those of the layout features. The
        prior is narrow, since the answered strings are the hardest and not a random sample.
    uncalibrated_logit_offset : float
        Added to the intercept while there are too few answers to cross-validate.
    calibration_fold_count : int
    working_set_size, working_set_characters : int
        The limits on the sample of the pool that is used for self-training and for queries.
    committee_sample_factor : int
        Multiplies those limits for the committee's candidates, which must last for more queries.
    neighbour_count : int
        How many similar strings a query covers.
    uncertainty_floor : float
        Added to each string's uncertainty, so that coverage breaks ties.
    max_refit_interval : int
        The most answers between two refits of the query model.
    """

    crf: CrfHyperparameters = field(default_factory=CrfHyperparameters)
    hmm: HmmHyperparameters = field(default_factory=HmmHyperparameters)
    known_value_weight: float = 2
    untrained_outside_bias: float = 20
    repeat_penalty_weight: float = 1.5
    repeat_prior: tuple[float, float] = (0.5, 5)
    other_field_vote: float = 0.5
    other_mark_vote: float = 0.1
    calibration_prior_mean: tuple[float, ...] = (-0.04, -0.46, -0.34, 1.86, -1.73, 0.45, 0.56)
    calibration_prior_std: tuple[float, ...] = (0.12, *[0.01] * 6)
    uncalibrated_logit_offset: float = -1
    calibration_fold_count: int = 4
    working_set_size: int = 2_500
    working_set_characters: int = 200_000
    committee_sample_factor: int = 5
    neighbour_count: int = 32
    uncertainty_floor: float = 1e-6
    max_refit_interval: int = 8
