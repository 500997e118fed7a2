"""Fine-tuning of the encoder, which is kept only if held-out answers show no loss."""

import math
from dataclasses import replace

import numpy as np

from askless.core.errors import EncoderError, InputError
from askless.core.interfaces import TuningReport
from askless.core.progress import show_progress
from askless.encoders.registry import get_tunable_encoder
from askless.tasks.classify.joint_model import JointModel
from askless.tasks.classify.label_distribution import LabelDistribution
from askless.tasks.classify.leaf_balance import compute_balancing_bias, count_balancing_items
from askless.tasks.classify.predictor import TrainedClassifier
from askless.tasks.classify.tuned_model import TunedModel, Tuning, blend_scores
from askless.tasks.classify.tuning_calibration import calibrate_head
from askless.tasks.classify.tuning_data import TuningData, collect_tuning_data
from askless.tasks.classify.tuning_plan import plan_tuning
from askless.tuning import is_training_installed

_RANDOM_STREAM = 2
_LENGTH_SAMPLE_SIZE = 500


def fine_tune_encoder(
    model: JointModel, item_indices: np.ndarray, label_states: np.ndarray
) -> tuple[Tuning | None, TuningReport]:
    """Train from the original weights, and validate part of the way through.

    Parameters
    ----------
    model : JointModel
        The frozen model, whose pool has an encoder.
    item_indices : numpy.ndarray of shape (answered items,)
    label_states : numpy.ndarray of shape (answered items, labels)

    Returns
    -------
    tuning : Tuning or None
        None if it failed the validation.
    report : TuningReport
    """
    pool, config = model.pool, model.pool.hyperparameters.tuning
    if len(item_indices) < config.min_answered_count:
        raise InputError(
            f"fine-tuning needs answers about at least {config.min_answered_count} items, "
            f"and there are {len(item_indices)}"
        )
    if not is_training_installed():
        raise EncoderError("fine-tuning needs JAX: install askless with its train extra")
    from askless.tasks.classify.tuning_run import TuningRun  # It imports JAX.

    assert pool.sample.encoder_name is not None
    encoder = get_tunable_encoder(pool.sample.encoder_name)
    token_ids = encoder.tokenize_texts(pool.get_texts(pool.order[:_LENGTH_SAMPLE_SIZE]))
    token_counts = np.array([len(ids) for ids in token_ids])
    plan = plan_tuning(encoder.checkpoint, token_counts, len(item_indices), pool.taxonomy, config)
    rng = np.random.default_rng([pool.sample.seed, _RANDOM_STREAM])
    frozen = model.train(item_indices, label_states)
    data = collect_tuning_data(
        model, frozen, item_indices, label_states, plan.unlabelled_count, rng
    )
    run = TuningRun(encoder, model.distribution, data, plan, rng)
    encoder_name, weight = pool.sample.encoder_name, plan.recipe.tuned_weight

    def export_model(frozen_scores: np.ndarray) -> TunedModel:
        tuned = run.export_model(encoder_name)
        rows = slice(-config.calibration_sample_size, None)  # The unlabelled items come last.
        scores = tuned.compute_scores(data.texts[rows], False)
        head = calibrate_head(tuned.head, model.distribution, frozen_scores[rows], scores, weight)
        return replace(tuned, head=head)

    with show_progress("Fine-tuning", plan.step_count) as advance:
        run.train(config.validation_progress, True, advance)
        texts = [data.texts[row] for row in np.flatnonzero(data.is_held_out)]
        scores = export_model(data.blind_scores).compute_scores(texts, False)
        for factor in config.weight_factors:
            report = _validate_scores(model.distribution, data, scores, factor * weight)
            if report.is_kept:
                break
        else:
            return None, report
        run.train(1, False, advance)
    tuning = Tuning(export_model(data.frozen_scores), factor * weight, item_indices, label_states)
    return _balance_tuned_head(model, frozen, tuning), report


def _balance_tuned_head(model: JointModel, frozen: TrainedClassifier, tuning: Tuning) -> Tuning:
    """Add `compute_balancing_bias` of the blend to the tuned head."""
    pool, tuned, answered_count = model.pool, tuning.model, len(tuning.item_indices)
    size = count_balancing_items(model.distribution)
    if not 0 < size <= min(len(pool.order), pool.hyperparameters.tuning.max_balancing_sample_size):
        return tuning
    # Training samples the start of the order, so the end is closer to new items.
    sample = pool.order[: pool.hyperparameters.pipeline_sample_size][-size:]
    weight = tuning.compute_weight(answered_count)
    scores = blend_scores(
        frozen.compute_scores(pool.items[sample]),
        tuned.compute_scores(pool.get_texts(sample), False),
        weight,
    )
    bias = compute_balancing_bias(model.distribution, scores, answered_count)
    head = replace(tuned.head, bias=tuned.head.bias + bias / weight)
    return replace(tuning, model=replace(tuned, head=head))


def _validate_scores(
    distribution: LabelDistribution, data: TuningData, tuned_scores: np.ndarray, tuned_weight: float
) -> TuningReport:
    """Compare the frozen and the blended model on the held-out answers, by a paired z-test."""
    config = distribution.hyperparameters.tuning
    frozen_scores, states = data.blind_scores[data.is_held_out], data.label_states[data.is_held_out]
    frozen_losses, tuned_losses = (
        _compute_log_losses(distribution, scores, states)
        for scores in (
            frozen_scores,
            blend_scores(frozen_scores, tuned_scores, tuned_weight),
        )
    )
    increases = tuned_losses - frozen_losses
    standard_error = increases.std() / math.sqrt(len(increases))
    return TuningReport(
        is_kept=bool(increases.mean() <= config.max_loss_z_score * standard_error),
        answered_count=int(data.is_answered.sum()),
        held_out_count=len(states),
        frozen_loss=float(frozen_losses.mean()),
        tuned_loss=float(tuned_losses.mean()),
    )


def _compute_log_losses(
    distribution: LabelDistribution, scores: np.ndarray, label_states: np.ndarray
) -> np.ndarray:
    """Return each item's negative log marginal likelihood."""
    circuit, linked_scores = distribution.circuit, distribution.apply_link(scores)[0]
    clamped_log_partitions, _ = circuit.infer(linked_scores, circuit.build_mask(label_states))
    return np.asarray(circuit.infer(linked_scores)[0] - clamped_log_partitions)
