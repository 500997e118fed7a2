"""Maximum a posteriori logistic regression under a Gaussian prior."""

import numpy as np
from scipy import special

_MAX_ITERATIONS = 30
_RELATIVE_TOLERANCE = 1e-3
_ROUNDING_TOLERANCE = 1e-9


def fit_logistic_map(
    design: np.ndarray,
    targets: np.ndarray,
    prior_mean: np.ndarray,
    prior_std: np.ndarray,
    weights: np.ndarray | float = 1.0,
) -> np.ndarray:
    """Find the posterior mode of the coefficients by Newton's method with step halving.

    The objective is ``sum(weights * log_loss) + sum(((b - prior_mean) / prior_std) ** 2) / 2``.

    Parameters
    ----------
    design : numpy.ndarray
        Shape (examples, coefficients). No intercept column is added.
    targets : numpy.ndarray
        Values in [0, 1], with shape (examples,).
    prior_mean, prior_std : numpy.ndarray
        The independent normal prior of each coefficient. A `prior_std` of 0 fixes it.
    weights : numpy.ndarray or float, default 1
        The weight of each example.

    Returns
    -------
    numpy.ndarray
        Shape (coefficients,).
    """
    # The search is over standardised coefficients, whose prior is N(0, I).
    scaled_design, offsets = (design * prior_std).astype(np.float64), design @ prior_mean

    def compute_loss(point: np.ndarray) -> float:
        logits = offsets + scaled_design @ point
        log_losses = np.logaddexp(0, logits) - targets * logits
        return float((weights * log_losses).sum() + point @ point / 2)

    point = np.zeros(len(prior_mean))
    loss = compute_loss(point)
    for _ in range(_MAX_ITERATIONS):
        probabilities = special.expit(offsets + scaled_design @ point)
        gradient = scaled_design.T @ (weights * (probabilities - targets)) + point
        curvatures = weights * probabilities * (1 - probabilities)
        weighted_design = scaled_design * np.sqrt(curvatures)[:, None]
        step = np.linalg.solve(weighted_design.T @ weighted_design + np.eye(len(point)), gradient)
        while (next_loss := compute_loss(point - step)) > loss + _ROUNDING_TOLERANCE:
            step /= 2
        decrease = loss - next_loss
        point, loss = point - step, next_loss
        if decrease < _RELATIVE_TOLERANCE * max(loss, 1):
            break
    return prior_mean + prior_std * point
