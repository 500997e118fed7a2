"""Single-precision L-BFGS with a backtracking line search.

It has less overhead per iteration than SciPy's L-BFGS-B: see ``python -m benchmarks numerics``.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

type Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]
"""A function from a parameter vector to the loss and its gradient."""

_HISTORY_SIZE = 6
_STEP_SIZES = 0.3 ** np.arange(12, dtype=np.float32)
_ARMIJO_COEFFICIENT = 1e-4
_MIN_CURVATURE = 1e-10
_CONVERGENCE_WINDOW = 3


class _CorrectionPair(NamedTuple):
    step: np.ndarray
    gradient_change: np.ndarray
    curvature: float
    """The inner product of `step` and `gradient_change`."""


def minimize_lbfgs(
    loss: Loss, start: np.ndarray, max_iterations: int = 60, tolerance: float = 1e-4
) -> np.ndarray:
    """Minimise a smooth function.

    Parameters
    ----------
    loss : callable
        Returns the value and the gradient at a point.
    start : numpy.ndarray
        The initial point, with shape (parameters,). It is not modified.
    max_iterations : int, default 60
    tolerance : float, default 1e-4
        Stop when three iterations together reduce the loss by at most
        ``tolerance * max(abs(loss), 1)``.

    Returns
    -------
    numpy.ndarray
        The last accepted point.
    """
    point = start
    value, gradient = loss(point)
    values = [value]
    history: deque[_CorrectionPair] = deque(maxlen=_HISTORY_SIZE)
    for _ in range(max_iterations):
        direction = _compute_direction(gradient, history)
        slope = float(gradient @ direction)
        for step_size in _STEP_SIZES:
            next_point = point + step_size * direction
            value, next_gradient = loss(next_point)
            if value <= values[-1] + _ARMIJO_COEFFICIENT * step_size * slope:
                break
        else:  # no step size satisfies the Armijo condition
            break
        step, gradient_change = next_point - point, next_gradient - gradient
        if (curvature := float(step @ gradient_change)) > _MIN_CURVATURE:
            history.append(_CorrectionPair(step, gradient_change, curvature))
        point, gradient = next_point, next_gradient
        values.append(value)
        if len(values) > _CONVERGENCE_WINDOW:
            decrease = values[-1 - _CONVERGENCE_WINDOW] - value
            if decrease <= tolerance * max(abs(value), 1):
                break
    return point


def _compute_direction(gradient: np.ndarray, history: deque[_CorrectionPair]) -> np.ndarray:
    """Multiply `-gradient` by the inverse Hessian approximation, by the two-loop recursion."""
    direction = -gradient
    alphas = []
    for step, gradient_change, curvature in reversed(history):
        alphas.append(float(step @ direction) / curvature)
        direction -= alphas[-1] * gradient_change
    if history:
        latest = history[-1]
        direction *= latest.curvature / float(latest.gradient_change @ latest.gradient_change)
    for (step, gradient_change, curvature), alpha in zip(history, reversed(alphas), strict=True):
        direction += (alpha - float(gradient_change @ direction) / curvature) * step
    return direction
