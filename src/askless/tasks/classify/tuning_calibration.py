"""Calibration of a tuned head without labels, by moment matching to the frozen model."""

import numpy as np
from scipy.optimize import least_squares

from askless.tasks.classify.label_distribution import LabelDistribution
from askless.tasks.classify.tuned_model import blend_scores
from askless.tuning.head import LinearHead

_SLOPE_RANGE = (0.3, 3.0)
_MAX_SHIFT = 5.0
_DIFFERENCE_STEP = 1e-2
"""Large enough for finite differences in single precision."""
_IDENTITY_PENALTY = 0.01
"""Keeps a parameter at its neutral value if the moments don't depend on it."""
_EPSILON = 1e-6


def calibrate_head(
    head: LinearHead,
    distribution: LabelDistribution,
    frozen_scores: np.ndarray,
    tuned_scores: np.ndarray,
    tuned_weight: float,
) -> LinearHead:
    """Scale and shift `head`, so that the blend is as confident as the frozen model.

    The frozen model is calibrated by cross-validation, which would cost several training runs
    here. The two moments are the expected number of labels, and their expected precision.

    Parameters
    ----------
    head : LinearHead
    distribution : LabelDistribution
    frozen_scores, tuned_scores : numpy.ndarray of shape (items, labels)
        The scores of the frozen model and of `head` on a sample of the pool.
    tuned_weight : float

    Returns
    -------
    LinearHead
    """
    mean_scores = tuned_scores.mean(axis=0)
    expected_moments = _compute_moments(distribution, frozen_scores)

    def convert_parameters(parameters: np.ndarray) -> tuple[np.float32, np.ndarray]:
        # The shift is offset by 1, because the difference step is relative to the parameter.
        slope, shift = (parameters - [0, 1]).astype(np.float32)
        return slope, (1 - slope) * mean_scores + shift

    def compute_residuals(parameters: np.ndarray) -> np.ndarray:
        slope, offsets = convert_parameters(parameters)
        blended = blend_scores(frozen_scores, slope * tuned_scores + offsets, tuned_weight)
        errors = _compute_moments(distribution, blended) - expected_moments
        return np.concatenate([errors, _IDENTITY_PENALTY * (parameters - 1)])

    bounds = np.transpose([_SLOPE_RANGE, (1 - _MAX_SHIFT, 1 + _MAX_SHIFT)])
    solution = least_squares(compute_residuals, [1, 1], bounds=bounds, diff_step=_DIFFERENCE_STEP)
    slope, offsets = convert_parameters(solution.x)
    return LinearHead(head.mean, slope * head.weights, slope * head.bias + offsets)


def _compute_moments(distribution: LabelDistribution, scores: np.ndarray) -> np.ndarray:
    """Return the log of the mean marginal, and the log odds of Σp² / Σp."""
    probabilities = distribution.compute_probabilities(scores).astype(np.float64)
    mean, mean_square = probabilities.mean(), np.square(probabilities).mean()
    precision_odds = (mean_square + _EPSILON) / (mean - mean_square + _EPSILON)
    return np.log([mean + _EPSILON, precision_odds])
