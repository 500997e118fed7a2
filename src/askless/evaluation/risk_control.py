"""A confidence threshold above which predictions have a stated precision.

This is Learn then Test with fixed-sequence testing: thresholds are tested from high to low with
exact binomial tests, until one fails. The model's confidences only decide where the sequence
starts, so the guarantee holds however badly they are calibrated.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, bdtrin

from askless.core.html import HtmlReport

SIGNIFICANCE_LEVEL = 0.05
ACCEPT_ALL = -1.0
"""A threshold under every confidence."""
START_SHARE = 0.5
"""The sequence starts at this share of the audits that the model itself considers acceptable."""
START_RATIO = 4
"""With many audits, further sequences start at error allowances that are smaller by this factor."""
MIN_EXTRA_START_ERROR_COUNT = 2
LATER_LEVEL_SHARE = 0.6
"""The factor on the level for more errors than the start allows. Without it, a long sequence fails
in exactly 5% of runs, which leaves no margin for the finite number of accepted rows."""
MAX_AUDIT_COUNT = 20_000
_SEARCH_STEP_COUNT = 200


@dataclass(frozen=True)
class Acceptance(HtmlReport):
    """The outcome of the tests.

    Attributes
    ----------
    min_precision : float
    threshold : float or None
        A prediction is accepted if its confidence is greater. None if no threshold passed.
    audit_count : int
    missing_audit_count : int or None
        About how many more audits a threshold takes, if they go as the earlier ones did. None if
        the audits are less precise than `min_precision`, so that it takes a better model.
    """

    min_precision: float
    threshold: float | None
    audit_count: int
    missing_audit_count: int | None = 0


def select_threshold(
    confidences: NDArray[np.floating], is_correct: NDArray[np.bool_], min_precision: float
) -> Acceptance:
    """Return the lowest threshold whose precision is at least `min_precision`, at the 95% level.

    Parameters
    ----------
    confidences, is_correct : numpy.ndarray of shape (audits,)
        Of a uniform random sample that the model was not trained on.
    min_precision : float
    """
    order, max_risk = np.argsort(-confidences, kind="stable"), 1 - min_precision
    ranked = np.r_[confidences[order], ACCEPT_ALL]
    sizes = np.flatnonzero(ranked[:-1] > ranked[1:]) + 1  # A threshold can't separate ties.
    error_counts = np.cumsum(~is_correct[order])[sizes - 1]
    p_values = bdtr(error_counts, sizes, max_risk)
    mean_confidences = np.cumsum(ranked[:-1]) / np.arange(1, len(ranked))
    start_size = START_SHARE * np.count_nonzero(mean_confidences >= min_precision)
    level, start_sizes = _plan_sequences(start_size, len(order), max_risk)
    accepted_size = 0
    for start in np.searchsorted(sizes, start_sizes):
        is_first_allowance = bdtr(error_counts[start:], sizes[start], max_risk) <= level
        passes = p_values[start:] <= np.where(is_first_allowance, 1, LATER_LEVEL_SHARE) * level
        if passed_count := int(np.cumprod(passes).sum()):
            accepted_size = max(accepted_size, int(sizes[start + passed_count - 1]))
    if accepted_size:
        return Acceptance(min_precision, float(ranked[accepted_size]), len(order))
    missing_count = _count_missing_audits(~is_correct[order], start_size, max_risk)
    return Acceptance(min_precision, None, len(order), missing_count)


@cache
def _list_critical_sizes(max_size: int, max_risk: float, level: float) -> NDArray[np.intp]:
    """Return, for 0, 1, 2... errors, the fewest audits with which they pass, up to `max_size`."""
    allowances = np.arange(int(max_size * max_risk) + 1)
    sizes = np.ceil(bdtrin(allowances, level, max_risk)).astype(np.intp)
    return sizes[sizes <= max_size]


def _plan_sequences(
    start_size: float, audit_count: int, max_risk: float
) -> tuple[float, NDArray[np.intp]]:
    """Return the Bonferroni level of each sequence, and the number of audits at its start."""
    critical_sizes = _list_critical_sizes(audit_count, max_risk, SIGNIFICANCE_LEVEL)
    if not len(critical_sizes):
        return SIGNIFICANCE_LEVEL, critical_sizes
    allowances = [int(abs(critical_sizes - start_size).argmin())]
    while allowances[-1] // START_RATIO >= MIN_EXTRA_START_ERROR_COUNT:
        allowances.append(allowances[-1] // START_RATIO)
    level = SIGNIFICANCE_LEVEL / len(allowances)
    critical_sizes = _list_critical_sizes(audit_count, max_risk, level)
    return level, critical_sizes[np.minimum(allowances, len(critical_sizes) - 1)]


def _count_missing_audits(
    is_error: NDArray[np.bool_], start_size: float, max_risk: float
) -> int | None:
    """Return how many more audits let the first test pass, if `is_error`, ranked, is typical."""
    audit_count = len(is_error)
    critical_sizes = _list_critical_sizes(MAX_AUDIT_COUNT, max_risk, SIGNIFICANCE_LEVEL)
    if not len(critical_sizes):
        return None
    if not is_error.any() and audit_count < critical_sizes[0]:
        return int(critical_sizes[0]) - audit_count
    error_rates = np.cumsum(is_error) / np.arange(1, audit_count + 1)
    for total in np.geomspace(audit_count + 1, MAX_AUDIT_COUNT, _SEARCH_STEP_COUNT).astype(int):
        allowance = abs(critical_sizes - start_size * total / audit_count).argmin()
        size = critical_sizes[allowance]
        if (
            size <= total
            and round(error_rates[(size * audit_count - 1) // total] * size) <= allowance
        ):
            return int(total) - audit_count
    return None
