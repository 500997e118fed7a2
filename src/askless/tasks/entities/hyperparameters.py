"""The hyperparameters of `EntityExtractor`."""

from dataclasses import dataclass, field

from askless.sequence.hyperparameters import HmmHyperparameters, VectorCrfHyperparameters
from askless.sequence.token_features import Template

_DEFAULT_CRF = VectorCrfHyperparameters()
_WORD_CRF = VectorCrfHyperparameters(
    templates=(*_DEFAULT_CRF.templates, Template.PREVIOUS_WORD, Template.NEXT_WORD)
)
_SCREENING_CRF = VectorCrfHyperparameters(max_iterations=25)


@dataclass(frozen=True)
class Hyperparameters:
    """The tuned constants of the extractor's models and query strategies.

    Attributes
    ----------
    crf, word_crf, screening_crf : VectorCrfHyperparameters
        Of the model with contextual vectors, of the one without an encoder, and of the one on
        static vectors that shortlists passages.
    hmm : HmmHyperparameters
    layer_depths : tuple of float
        The encoder's layers to read, as fractions of its depth. Later ones are never run.
    name_weight, description_weight : float
        The prior score of a token whose vector equals that of a label's name or description.
    unmarked_penalty : float
        The negative log likelihood of a mention's token that a partial answer leaves unmarked.
    recall_bias : float
        Subtracted from the outside label's score in prediction, which favours F1 over accuracy.
    untrained_outside_bias : float
        Added to that score in a hidden Markov model without training data.
    max_training_characters : int
        Bounds memory. Beyond it, the latest answers are used, and complete ones first.
    self_training_characters : int
        The size of the sample of the pool that the model labels itself.
    self_training_range : tuple of (int, int)
        The least and the most labelled passages with which self-training is used.
    reference_characters : int
        The size of the sample of the pool that standardises the vectors.
    variance_floor : float
        Added to each dimension's variance, as a fraction of the mean variance.
    sample_characters : int
        The size of the sample of the pool that is screened for questions.
    min_positive_count : int
        Questions follow a prior until this many labelled passages have a mention.
    similarity_weight, rarity_weight, capital_weight, match_weight, novelty_bias : float
        That prior's log-odds that a token is in a mention: per standard deviation of its
        similarity to a label and of its word's rarity, for a capital inside a passage, for a rule's
        match, and the intercept.
    min_shortlist_size, shortlist_growth : int
        A screening shortlists the minimum, and the growth for each answer.
    first_screening, max_screening_interval : int
        The pool is screened when the answers reach the first number and each time that they double,
        but at least at that interval.
    shortlist_count : int
        How many of the latest shortlists make up the candidates.
    target_count, source_count : int
        How many uncertain tokens are to be covered, and how many can cover them.
    max_refit_interval : int
        The most answers between two refits of the query model.
    calibration_fold_count : int
    mention_calibration_mean, text_calibration_mean, calibration_prior_std : tuple of float
        The Gaussian priors of the intercept and the slope of each confidence; see `Calibration`.
    """

    crf: VectorCrfHyperparameters = _DEFAULT_CRF
    word_crf: VectorCrfHyperparameters = _WORD_CRF
    screening_crf: VectorCrfHyperparameters = _SCREENING_CRF
    hmm: HmmHyperparameters = field(default_factory=HmmHyperparameters)
    layer_depths: tuple[float, ...] = (1 / 2, 2 / 3, 5 / 6)
    name_weight: float = 6
    description_weight: float = 6
    unmarked_penalty: float = 1
    recall_bias: float = 0.5
    untrained_outside_bias: float = 3
    max_training_characters: int = 300_000
    self_training_characters: int = 25_000
    self_training_range: tuple[int, int] = (10, 400)
    reference_characters: int = 5_000
    variance_floor: float = 0.01
    sample_characters: int = 600_000
    min_positive_count: int = 5
    similarity_weight: float = 0.5
    rarity_weight: float = 1
    capital_weight: float = 2
    match_weight: float = 8
    novelty_bias: float = -4
    min_shortlist_size: int = 30
    shortlist_growth: int = 2
    first_screening: int = 4
    max_screening_interval: int = 128
    shortlist_count: int = 4
    target_count: int = 1_000
    source_count: int = 4_000
    max_refit_interval: int = 8
    calibration_fold_count: int = 4
    mention_calibration_mean: tuple[float, float] = (-0.9, 0.52)
    text_calibration_mean: tuple[float, float] = (-1.65, -0.8)
    calibration_prior_std: tuple[float, float] = (0.4, 0.15)
