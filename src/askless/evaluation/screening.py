"""The recall of a search that reads the likeliest positives first.

The stopping test is hypergeometric, over windows of the latest reads. It assumes only that each
read is at least as likely to be positive as a random unread item.
"""

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from scipy.stats import hypergeom

from askless.evaluation.advice import RecallEstimate

SIGNIFICANCE_LEVEL = 0.025
"""The lower tail of a 95% interval."""
MAX_WINDOW_COUNT = 200
DECAY_PRIOR_MEAN = 2.25
DECAY_PRIOR_STD = 0.7
_INTEGRATION_POINT_COUNT = 256


def compute_p_value(outcomes: NDArray[np.bool_], unread_count: int, missed_count: int) -> float:
    """Test the hypothesis that at least `missed_count` of the unread items are positive.

    Each window of the latest reads is taken as a draw without replacement from the items that
    were unread at its start. The result is the smallest hypergeometric tail probability.

    Parameters
    ----------
    outcomes : numpy.ndarray of shape (reads,)
        Whether each read was positive, oldest first.
    unread_count, missed_count : int
    """
    # For each number of positives, the longest window has the smallest probability.
    lengths = np.flatnonzero(np.r_[outcomes[::-1], True])[:MAX_WINDOW_COUNT]
    hits = np.arange(len(lengths))
    tails = hypergeom.cdf(hits, unread_count + lengths, missed_count + hits, lengths)
    return float(np.nan_to_num(tails, nan=1).min())


def bound_missed_count(outcomes: NDArray[np.bool_], unread_count: int) -> int:
    """Return the largest number of unread positives that the test does not reject."""

    def is_rejected(missed_count: int) -> bool:
        return compute_p_value(outcomes, unread_count, missed_count) < SIGNIFICANCE_LEVEL

    return bisect_left(range(1, unread_count + 1), True, key=is_rejected)


def estimate_missed_count(outcomes: NDArray[np.bool_], unread_count: int) -> float:
    """Extrapolate the yield of the reads over the unread items.

    The log odds of a positive at read t are ``a - b log t``. The fit is to the reads from the
    middle positive on, since the first ones only locate the class. b has a Gaussian prior.
    """
    positions = np.flatnonzero(outcomes)
    start = int(positions[(len(positions) - 1) // 2]) if len(positions) else 0
    read_count = len(outcomes)
    offsets = np.log(np.arange(start + 1, read_count + 1) / read_count)
    signs = np.where(outcomes[start:], 1, -1)

    def compute_loss(parameters: NDArray[np.float64]) -> float:
        intercept, decay = parameters
        penalty = ((decay - DECAY_PRIOR_MEAN) / DECAY_PRIOR_STD) ** 2 + (intercept / 10) ** 2
        return float(penalty / 2 - log_expit(signs * (intercept - decay * offsets)).sum())

    intercept, decay = minimize(compute_loss, [0, DECAY_PRIOR_MEAN]).x
    reads = np.geomspace(read_count, read_count + unread_count, _INTEGRATION_POINT_COUNT)
    return float(np.trapezoid(expit(intercept - decay * np.log(reads / read_count)), reads))


def estimate_screening_recall(
    outcomes: NDArray[np.bool_], found_count: int, unread_count: int
) -> RecallEstimate | None:
    """Return the recall, or None if no positive is known.

    Parameters
    ----------
    outcomes : numpy.ndarray of shape (reads,)
        Whether each read that the ranking selected was positive, oldest first.
    found_count : int
        The number of known positives, including those that were found in other ways.
    unread_count : int

    Returns
    -------
    RecallEstimate or None
        `upper` is 1, since reads in ranked order never prove that a positive remains.
    """
    if not found_count:
        return None
    bound = bound_missed_count(outcomes, unread_count)
    missed = min(estimate_missed_count(outcomes, unread_count), bound) if len(outcomes) else bound
    estimate, lower = (found_count / (found_count + count) for count in (missed, bound))
    return RecallEstimate(estimate=estimate, lower=lower, upper=1.0)
