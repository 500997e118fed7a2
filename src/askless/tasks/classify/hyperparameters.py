"""The tuned constants of the default model and query strategies."""

from dataclasses import dataclass

from askless.tasks.classify.machine_hyperparameters import (
    DEFAULT_MACHINE_HYPERPARAMETERS,
    MachineHyperparameters,
)
from askless.tasks.classify.tuning_hyperparameters import (
    DEFAULT_TUNING_HYPERPARAMETERS,
    TuningHyperparameters,
)


@dataclass(frozen=True, kw_only=True)
class Hyperparameters:
    """The tuned constants of `Classifier`, which benchmarks vary.

    They affect training and question selection only, so a model file does not store them. The two
    constants that prediction needs are `label_distribution.LOCAL_NORMALIZATION` and
    `keywords.MIN_KEYWORD_SCORE`.

    Examples
    --------
    >>> Hyperparameters(weight_variance=10.0).weight_variance
    10.0
    """

    # The pool
    pipeline_sample_size: int = 16_000
    """The number of items that the feature pipeline is fitted to."""
    working_set_size: int = 8_192
    """The number of random items that every refit scores."""
    startup_size: int = 1_000
    """The number of items that a large pool's first questions are selected from."""
    startup_question_count: int = 8
    """The number of those questions."""
    indexed_items_per_answer: int = 512
    """The number of items that each answer adds to the searched part of a large pool."""

    # The Gaussian prior of the joint model
    weight_variance: float = 25.0
    """The variance of each feature weight."""
    bias_variance: float = 0.5
    """The variance of each label's own bias."""
    name_weight: float = 1.0
    """The mean weight of the standardised similarity to a label's name."""
    keyword_weight: float = 1.5
    """The mean weight of a keyword match."""
    shared_weight_std: float = 0.3
    """The standard deviation of the weights that all labels share, such as the previous two."""
    inner_name_scale: float = 0.5
    """The factor on `name_weight` for labels that have children."""
    sibling_shift_std: float = 0.9
    """The standard deviation of the bias shift that siblings share."""
    level_shift_std: float = 2.0
    """The standard deviation of the bias shifts that all children, and all leaves, share."""
    labelled_probability: float = 0.95
    """The sum of the root labels' prior marginals."""
    inner_label_frequency: float = 0.4
    """How often an inner label applies without a child, relative to a leaf."""
    independent_leaf_penalty: float = 1.0
    """Subtracted from the mean bias of a leaf that competes with no other label."""

    # EM over the working set
    em_round_count: int = 2
    """The number of rounds for the trained model."""
    snapshot_em_round_count: int = 1
    """The number of rounds for the model that selects questions."""
    prototype_share: float = 0.5
    """The weight of the class prototype, against the name, in a label's prior direction."""
    overlapping_prototype_scale: float = 0.1
    """The factor on prototypes if labels overlap and items have no text."""

    # L-BFGS
    tolerance: float = 1e-3
    """The convergence tolerance of a final fit."""
    em_tolerance: float = 1e-2
    """The convergence tolerance of the fits between EM rounds."""
    weight_curvature: float = 0.03
    """The preconditioner's estimate of the likelihood's curvature per item, for feature weights."""
    shared_weight_curvature: float = 0.02
    """The same estimate for shared weights."""
    shift_curvature: float = 0.03
    """The same estimate for bias shifts."""

    # Calibration and decoding
    fold_count: int = 4
    """The number of cross-validation folds."""
    min_fold_size: int = 5
    """With fewer answered items per fold, scores are not calibrated."""
    logit_shrinkage: float = 0.94
    """The factor on calibrated scores, to which the residual model's scores are added."""
    yes_no_slope_factor: float = 1.3
    """The factor on the slope that is fitted to yes/no answers, which understate it."""
    threshold_range: tuple[float, float] = (0.05, 0.5)
    """The bounds of the decision threshold."""
    min_ranked_probability: float = 0.02
    """Lower probabilities are left out of the threshold search."""

    # The balance of exclusive leaves
    leaf_softening: float = 0.5
    """The exponent on the probabilities while they are balanced."""
    leaf_size_variance: float = 0.3
    """The error variance of the logarithm of a leaf's predicted size, without any answer."""
    min_leaf_size: int = 14
    """With fewer sampled items per leaf, the biases are not balanced."""

    # The residual model
    term_weight_variance: float = 40.0
    """The prior variance of each term weight."""
    residual_basis_size: int = 1_000
    """The number of answered items whose term vectors span the weights."""
    max_residual_weight_count: int = 4_000_000
    """The limit on terms times labels."""

    # The refit schedule
    refits_per_doubling: int = 4
    """The minimum number of refits while the number of answers doubles."""
    max_refit_interval: int = 16
    """The maximum number of whole-item answers between refits."""
    max_yes_no_refit_interval: int = 32
    """The maximum number of yes/no answers between refits."""
    refit_interval_per_target: int = 2
    """The maximum number of yes/no answers between refits, per target label."""

    # Candidate retrieval from outside the working set
    class_balance_exponent: float = 1.3
    """A label with n positive examples has the weight ``(1 + n) ** -class_balance_exponent``."""
    retrieval_label_count: int = 16
    """The number of labels, sampled by that weight, that each refit retrieves items for."""
    retrieval_cell_count: int = 4
    """The number of inverted-index cells that are probed per label."""
    retrieval_scan_size: int = 200
    """The number of items that are scored per cell, and among a label's keyword matches."""
    retrieved_item_count: int = 8
    """The number of highest-scoring items that are kept per label."""
    retrieved_match_count: int = 3
    """The number of strongest keyword matches that are also kept per label."""

    # Questions about keyword matches of rare labels
    full_match_score: float = 0.9
    """A keyword score above this is a full match."""
    rare_label_ratio: float = 400.0
    """A label is rare if it has a full match in fewer than one of this many items."""
    max_false_match_count: int = 3
    """After this many negative answers, a label's matches lose their priority."""
    match_question_interval: int = 8
    """One whole-item question in this many goes to a match."""
    match_label_count: int = 8
    """The number of rare labels that are searched for that question."""

    # The coverage strategy
    neighbour_count: int = 32
    """The number of nearest neighbours that an item can cover."""
    uncertainty_exponent: float = 1.25
    """The exponent on an item's uncertainty, which trades it off against density."""
    uncertainty_exponent_without_text: float = 0.7
    """The exponent if items have no text, where early uncertainty is less informative."""
    partly_answered_weight: float = 1e-6
    """The factor on the gain of an item that has a yes/no answer."""
    max_covering_item_count: int = 4_096
    """The number of fully answered items that count as covering."""
    max_covering_pending_count: int = 64
    """The number of skipped or pending questions that count as covering."""

    # The variance reduction strategy
    shortlist_size: int = 192
    """The number of most uncertain items that are ranked per label."""
    max_conditioning_count: int = 96
    """The number of most informative answers that the posterior is conditioned on."""
    max_conditioning_pending_count: int = 32
    """The number of questions since the refit that it is also conditioned on."""
    pending_information: float = 0.2
    """The Fisher information that is assumed for each of those questions."""
    min_information: float = 1e-4
    """The lower bound on the Fisher information of an answer."""
    whole_item_question_weight: float = 2.0
    """The number of yes/no questions, spread over all labels, that a whole item counts as."""

    # The relation model
    pair_interaction_scale: float = 8.0
    """The factor on the product of two items' vectors, for pairs without evidence columns."""
    pair_component_count: int = 96
    """The number of principal components of the pair features."""
    pair_sample_size: int = 4_000
    """The number of pairs that those components are fitted to."""
    relation_weight_std: float = 4.0
    """The prior standard deviation of each feature weight."""
    relation_bias_std: float = 1.0
    """The prior standard deviation of the bias."""

    machine: MachineHyperparameters = DEFAULT_MACHINE_HYPERPARAMETERS
    tuning: TuningHyperparameters = DEFAULT_TUNING_HYPERPARAMETERS


DEFAULT_HYPERPARAMETERS = Hyperparameters()
