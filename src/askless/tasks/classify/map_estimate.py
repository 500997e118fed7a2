"""MAP estimation of linear label scores from partial labels.

An item's label states have the marginal likelihood Z(legal sets that agree with them) /
Z(all legal sets), where Z sums the unnormalised probabilities of `LabelDistribution`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from askless.features.linalg import compute_principal_axes
from askless.models.lbfgs import minimize_lbfgs
from askless.tasks.classify.label_distribution import LabelDistribution


@dataclass(frozen=True)
class MapEstimate:
    """The posterior mode that `fit_map_estimate` finds.

    Attributes
    ----------
    weights : numpy.ndarray of shape (dimensions, labels)
    shared_weights : numpy.ndarray of shape (label features,)
    bias_shift : numpy.ndarray of shape (labels,)
    solution : numpy.ndarray
        The optimiser's parameter vector, to warm-start another fit to the same design matrix.
    """

    weights: np.ndarray
    shared_weights: np.ndarray
    bias_shift: np.ndarray
    solution: np.ndarray


def fit_map_estimate(
    distribution: LabelDistribution,
    label_states: np.ndarray,
    *,
    design: np.ndarray,
    offset: np.ndarray,
    label_features: Sequence[np.ndarray],
    shared_weight_means: Sequence[float],
    start: np.ndarray | None = None,
    tolerance: float | None = None,
) -> MapEstimate:
    """Fit ``design @ weights + shared_weights @ label_features + offset + bias_shift`` by L-BFGS.

    Parameters
    ----------
    distribution : LabelDistribution
        Defines the likelihood, the prior on `bias_shift` and the hyperparameters.
    label_states : numpy.ndarray of shape (items, labels)
        1 if the label applies, -1 if it does not, and 0 if unknown.
    design : numpy.ndarray of shape (items, dimensions)
        Scaled so that `weights` has a standard normal prior.
    offset : numpy.ndarray of shape (labels,) or (items, labels)
    label_features : sequence of numpy.ndarray of shape (items, labels)
        Features that have one weight for all labels.
    shared_weight_means : sequence of float
        The prior mean of each of those weights.
    start : numpy.ndarray, optional
        The `solution` of an earlier estimate. By default, the prior mean.
    tolerance : float, optional
        By default, that of the hyperparameters.

    Returns
    -------
    MapEstimate
    """
    config, circuit, shift_basis = (
        distribution.hyperparameters,
        distribution.circuit,
        distribution.shift_basis,
    )
    item_count, label_count = label_states.shape
    means = np.array(shared_weight_means, np.float32)
    axes, axis_squares = np.zeros((design.shape[1], 0), np.float32), np.zeros(0, np.float32)
    if design.size:
        axes, axis_squares = compute_principal_axes(design, len(design))
    # The search runs along the principal axes, with a diagonal preconditioner.
    curvatures = np.concatenate(
        [
            np.repeat(config.weight_curvature * axis_squares, label_count),
            np.full(len(means), config.shared_weight_curvature * item_count),
            np.full(shift_basis.shape[1], config.shift_curvature * item_count),
        ],
        dtype=np.float32,
    )
    preconditioner = (1 + curvatures) ** -0.5
    split_indices = np.cumsum([len(axis_squares) * label_count, len(means)])
    rotated_design = design @ axes
    flat_features = np.array(label_features).reshape(len(means), item_count * label_count)
    evidence_mask = circuit.build_mask(label_states) if item_count else None

    def unpack_parameters(point: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        weights, deviations, shifts = np.split(point * preconditioner, split_indices)
        shared_weights = means + config.shared_weight_std * deviations
        return weights.reshape(-1, label_count), shared_weights, shift_basis @ shifts

    def compute_loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, shared_weights, bias_shift = unpack_parameters(point)
        shared_scores = (shared_weights @ flat_features).reshape(item_count, -1)
        scores, backpropagate = distribution.apply_link(
            rotated_design @ weights + shared_scores + offset + bias_shift
        )
        log_partitions, marginals = circuit.infer(scores)
        clamped_log_partitions, clamped_marginals = circuit.infer(scores, evidence_mask)
        score_gradient = backpropagate(marginals - clamped_marginals)
        likelihood_gradient = np.concatenate(
            [
                (rotated_design.T @ score_gradient).ravel(),
                config.shared_weight_std * flat_features @ score_gradient.ravel(),
                score_gradient.sum(axis=0) @ shift_basis,
            ]
        )
        parameters = point * preconditioner
        loss = (log_partitions - clamped_log_partitions).sum(dtype=np.float64)
        loss += parameters @ parameters / 2
        return float(loss), (likelihood_gradient + parameters) * preconditioner

    solution = np.zeros(len(preconditioner), np.float32) if start is None else start
    if item_count:
        tolerance = config.tolerance if tolerance is None else tolerance
        solution = minimize_lbfgs(compute_loss_and_gradient, solution, tolerance=tolerance)
    weights, shared_weights, bias_shift = unpack_parameters(solution)
    return MapEstimate(axes @ weights, shared_weights, bias_shift, solution)
