"""The tuned constants of `Deduplicator`.

Constants that a saved model's features or predictions depend on are not here. They are named in
the modules that use them, and changing one changes the model file format.
"""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Hyperparameters:
    """The settings of field selection, training, clustering and query selection.

    Attributes
    ----------
    schema_sample_size : int
        How many records column kinds, weights and alignment are inferred from.
    max_field_count, min_relative_field_weight : int, float
        How many columns are compared at most, and the lowest weight of one, relative to the best.
    weak_kind_discount : float
        The factor on the weight of a long text or a number.
    min_alignment_similarity : float
        The TF-IDF cosine above which two lists' columns are taken to be the same column.
    max_working_pair_count : int
        With more candidates than this, the model is trained on a sample of neighbourhoods.
    close_pair_similarity, close_pair_priority : float
        The word cosine above which a pair connects a neighbourhood, and what that adds to the
        neighbourhood's uniform random priority.
    max_neighbourhood_size : int
        The most records in one neighbourhood.
    min_learned_match_similarity : float
        If a pair's word cosine and overall similarity are both below this, a "same" answer only
        constrains the clusters, and is not a training example.
    min_partitioned_record_count : int
        From this length on, a list is searched by sketches and clustered in partitions.
    reference_sample_size : int
        How many records of such a list its term frequencies are counted in.
    sketch_pass_count, sketch_window : int
        How many sort orders are searched, and how many following records each is compared with.
    first_sketch_pass_count : int
        How many of those passes find the neighbourhoods to train on.
    min_sketch_agreement, close_sketch_agreement : int
        On how many of 64 sketch entries a candidate agrees, and a pair of one neighbourhood.
    agreement_scale_record_count : int
        At this length of the list and at each doubling of it, a candidate needs one entry more.
    max_pruned_match_share : float
        The least similar candidates are not scored, up to this share of the matches.
    partition_size : int
        The most records in a connected component, and about as many in a partition.
    max_added_share : float
        Records are added to a checkpoint until they exceed this share of its first length.
    prior_slope, prior_midpoint, linking_prior_midpoint : float
        Before any answer, the log odds of a match are ``slope * (similarity - midpoint)``.
    symbol_penalty, ambiguity_penalty : float
        What a conflict of symbols, and a wholly ambiguous record, subtract from those log odds.
    bias_prior_std, margin_prior_mean, margin_prior_std : float
        The normal priors of the intercept and the margin weights in both supervised fits.
    initial_scale_std, initial_weight_std, final_scale_std, final_weight_std : float
        In the first and the last supervised fit, the prior standard deviation of the factor on the
        previous model's log odds, and of each feature weight's change.
    min_scale : float
        The lower bound of that factor.
    label_noise_odds : float
        The prior odds that an answer is a mistake.
    centring_divisor : int
        Features are centred on the one pair in so many whose similarity is nearest to one half.
    max_pseudo_label_count, pseudo_label_weight, answer_weight : int, float, float
        In self-training, the number of pseudo-labelled pairs, and the sample weight of one of them
        and of an answer.
    self_training_weight_std, self_training_bias_std : float
        The prior standard deviations in self-training.
    merge_threshold : float
        The average linkage above which clusters merge in training, and by default in the result.
    merge_tie_tolerance : float
        How far a merge may score below a cluster's best one and still be made in the same round.
    must_link_bonus, max_must_link_count : float, int
        What a "same" answer adds to the score of a merge, and how many answers count at most.
    cannot_link_override_ratio : int
        A merge goes ahead against "different" answers only if it joins this many pairs for each.
    min_premerged_component_size : int
        So many records that the answers show to match are merged before any others.
    probe_count : int
        How many random pairs estimate the linkage of a merge's pairs that are not candidates.
    linkage_uncertainty_share : float
        The weight of a merge's uncertainty in a query score. The rest is the pair's own.
    uncertainty_exponent, merge_size_exponent : float
        The exponents of that uncertainty and of the merge's number of pairs.
    gumbel_scale : float
        The scale of the Gumbel noise on log query scores.
    exploration_interval, exploration_sample_size : int
        One question in so many covers a new kind of pair, among a sample of so many pairs.
    kernel_width, min_exploration_stake : float
        The kernel's squared width relative to the mean squared distance in that sample, and the
        sampling weight of a matched pair that the prior model matches too.
    max_refit_interval : int
        The most answers between two fits of the model that selects questions.
    diverse_candidate_count, pending_question_count : int
        Among how many of the best pairs a batch avoids repeating a cluster, and how many of the
        latest pending questions count as part of the batch.
    """

    schema_sample_size: int = 20_000
    max_field_count: int = 12
    min_relative_field_weight: float = 0.04
    weak_kind_discount: float = 0.5
    min_alignment_similarity: float = 0.3

    max_working_pair_count: int = 50_000
    close_pair_similarity: float = 0.45
    close_pair_priority: float = 0.9
    max_neighbourhood_size: int = 300
    min_learned_match_similarity: float = 0.1

    min_partitioned_record_count: int = 20_000
    reference_sample_size: int = 60_000
    sketch_pass_count: int = 32
    first_sketch_pass_count: int = 8
    sketch_window: int = 4
    min_sketch_agreement: int = 8
    agreement_scale_record_count: int = 62_500
    close_sketch_agreement: int = 24
    max_pruned_match_share: float = 0.002
    partition_size: int = 60_000
    max_added_share: float = 0.1

    prior_slope: float = 14.0
    prior_midpoint: float = 0.5
    linking_prior_midpoint: float = 0.28
    symbol_penalty: float = 4.0
    ambiguity_penalty: float = 6.0
    bias_prior_std: float = 2.0
    margin_prior_mean: float = 15.0
    margin_prior_std: float = 4.0
    initial_scale_std: float = 0.3
    initial_weight_std: float = 1.5
    final_scale_std: float = 0.35
    final_weight_std: float = 0.6
    min_scale: float = 0.2
    label_noise_odds: float = 0.35
    centring_divisor: int = 5
    max_pseudo_label_count: int = 8_000
    pseudo_label_weight: float = 0.3
    answer_weight: float = 3.0
    self_training_weight_std: float = 2.0
    self_training_bias_std: float = 5.0

    merge_threshold: float = 0.42
    merge_tie_tolerance: float = 0.03
    must_link_bonus: float = 0.35
    max_must_link_count: int = 3
    cannot_link_override_ratio: int = 10
    min_premerged_component_size: int = 8
    probe_count: int = 10

    linkage_uncertainty_share: float = 0.85
    uncertainty_exponent: float = 1.2
    merge_size_exponent: float = 1.0
    gumbel_scale: float = 0.3
    exploration_interval: int = 6
    exploration_sample_size: int = 400
    kernel_width: float = 0.5
    min_exploration_stake: float = 0.05
    max_refit_interval: int = 8
    diverse_candidate_count: int = 2_000
    pending_question_count: int = 64


DEFAULT_HYPERPARAMETERS = Hyperparameters()
