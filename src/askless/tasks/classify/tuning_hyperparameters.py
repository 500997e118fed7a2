"""The tuned constants of fine-tuning."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class TuningRecipe:
    """The constants that depend on whether the leaves are mutually exclusive."""

    layer_learning_rate: float
    head_learning_rate: float
    batch_text_count: int
    unlabelled_per_leaf: float
    """A batch mixes unlabelled items and answered ones in the ratio of this to answers per leaf.

    So self-training dominates while most labels have few answers.
    """
    sharpening: float
    """The factor on the scores that give the targets, which is an inverse temperature."""
    centroid_scale: float | None
    """The norm of a head that starts at label centroids. With None, it copies the frozen model."""
    tuned_weight: float
    """The weight of the tuned scores against the frozen ones, in predictions."""


@dataclass(frozen=True, kw_only=True)
class TuningHyperparameters:
    """The constants of `Classifier.fine_tune`.

    The budgets count floating-point operations and not seconds, so that a run is repeatable.
    """

    exclusive_recipe: TuningRecipe = TuningRecipe(
        layer_learning_rate=1.3e-4,
        head_learning_rate=1e-2,
        batch_text_count=32,
        unlabelled_per_leaf=4.0,
        sharpening=2.0,
        centroid_scale=None,
        tuned_weight=0.7,
    )
    overlapping_recipe: TuningRecipe = TuningRecipe(
        layer_learning_rate=2e-4,
        head_learning_rate=3e-3,
        batch_text_count=24,
        unlabelled_per_leaf=0.0,
        sharpening=1.0,
        centroid_scale=8.0,
        tuned_weight=0.5,
    )

    # The amount of work
    parameter_count: int = 11_000_000
    """The upper layers are trained whose total size is closest to this; at least one."""
    short_text_budget: float = 3.6e12
    """The operations for training on texts of at most `short_text_length` tokens."""
    long_text_budget: float = 9e12
    """The operations for texts of `long_text_length` tokens or more. Others are interpolated."""
    short_text_length: int = 32
    long_text_length: int = 96
    lower_layer_budget_ratio: float = 0.3
    """The limit on operations for the frozen layers on unlabelled texts, relative to the budget."""
    max_unlabelled_count: int = 4_000
    max_epoch_count: int = 40
    """The limit on passes over the answered items."""

    # Batches
    max_character_count: int = 600
    """The tuned model reads only this much of a text. The frozen model reads the rest."""
    row_length: int = 96
    """Training reads only this many tokens of a text."""
    max_batch_row_count: int = 12
    token_dropout: float = 0.1

    # Optimisation
    max_gradient_norm: float = 1.0
    warmup_share: float = 0.1
    head_penalty: float = 1.0
    """The L2 penalty of the regression that copies the frozen model into the head."""
    target_weight: float = 0.5
    """The weight of the tuned scores against the frozen ones, in targets."""

    # The correction of targets by the pool
    target_neighbour_count: int = 10
    leaf_size_per_neighbour: int = 5
    """Small leaves get fewer neighbours, or larger ones would absorb them."""
    neighbour_share: float = 0.7
    propagation_step_count: int = 3

    # Calibration and validation
    calibration_sample_size: int = 300
    max_balancing_sample_size: int = 3_000
    """The limit on the pool items that are encoded to balance the leaves."""
    min_answered_count: int = 20
    held_out_interval: int = 5
    """One answered item in this many is held out until the validation."""
    validation_progress: float = 0.4
    """The share of the steps that precede the validation."""
    max_loss_z_score: float = 1.0
    """The tuned model is rejected if its held-out loss is higher by more standard errors."""
    weight_factors: tuple[float, ...] = (1.0, 0.5, 0.25)
    """The factors on a recipe's `tuned_weight` that are validated in turn, until one passes."""


DEFAULT_TUNING_HYPERPARAMETERS = TuningHyperparameters()
