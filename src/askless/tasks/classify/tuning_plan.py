"""The size of a fine-tuning run, which keeps it within a fixed number of operations."""

import math
from dataclasses import dataclass

import numpy as np

from askless.encoders.checkpoint import Checkpoint
from askless.tasks.classify.tuning_hyperparameters import TuningHyperparameters, TuningRecipe
from askless.taxonomy.taxonomy import Taxonomy

_FORWARD_OPERATIONS = 2
_TRAINING_OPERATIONS = 6
"""For each parameter and token: a multiplication and an addition, in each of three products."""


@dataclass(frozen=True)
class TuningPlan:
    """Which layers are trained, for how many steps, on how much text."""

    recipe: TuningRecipe
    answered_share: float
    first_layer_index: int
    row_count: int
    step_count: int
    unlabelled_count: int


def plan_tuning(
    checkpoint: Checkpoint,
    token_counts: np.ndarray,
    answered_count: int,
    taxonomy: Taxonomy,
    config: TuningHyperparameters,
) -> TuningPlan:
    """Return the plan for texts whose lengths are like the sample `token_counts`."""
    recipe = config.exclusive_recipe if taxonomy.has_exclusive_leaves else config.overlapping_recipe
    leaf_count = int(taxonomy.leaf_mask.sum())
    answered_share = answered_count / (answered_count + recipe.unlabelled_per_leaf * leaf_count)
    layer_count, weights = checkpoint.config.layer_count, checkpoint.weights
    layer_size = sum(weights[name].size for name in weights if name.startswith("layers.0."))
    tuned_layer_count = int(np.clip(round(config.parameter_count / layer_size), 1, layer_count))
    first_layer_index = layer_count - tuned_layer_count
    budget = np.interp(
        token_counts.mean(),
        [config.short_text_length, config.long_text_length],
        [config.short_text_budget, config.long_text_budget],
    )
    read_length = np.minimum(token_counts, config.row_length).mean()
    trained_length = (1 - config.token_dropout) * read_length
    row_count = round(recipe.batch_text_count * trained_length / config.row_length)
    row_count = int(np.clip(row_count, 1, config.max_batch_row_count))
    batch_token_count = row_count * config.row_length
    step_cost = _TRAINING_OPERATIONS * tuned_layer_count * layer_size * batch_token_count
    answered_per_step = answered_share * batch_token_count / trained_length
    step_count = math.ceil(
        min(budget / step_cost, config.max_epoch_count * answered_count / answered_per_step)
    )
    unlabelled_count = config.max_unlabelled_count
    if first_layer_index and answered_share < 1:
        text_cost = _FORWARD_OPERATIONS * first_layer_index * layer_size * read_length
        affordable_count = math.ceil(config.lower_layer_budget_ratio * budget / text_cost)
        unlabelled_count = min(unlabelled_count, affordable_count)
    return TuningPlan(
        recipe, answered_share, first_layer_index, row_count, step_count, unlabelled_count
    )
