"""How far a link between two lists is ahead of the other links of its records."""

import numba
import numpy as np

MAX_MARGIN = 0.3
CLEAR_MARGIN = 0.1
FULL_DISCOUNT_SHARE = 0.7
"""Competitors are fully discounted if this share of the records has a match by `CLEAR_MARGIN`."""
ROUND_COUNT = 6
DEFICIT_PENALTY = 30
"""A competitor's score is lowered by this multiple of its deficit at its other record."""


def compute_margins(scores: np.ndarray, competition_groups: np.ndarray) -> np.ndarray:
    """Compute how far each pair's score exceeds its best competitor's, at each of its ends.

    A competitor whose other record has a better match is discounted. Repeating that is message
    passing for a bipartite matching, so a vague record gets the candidate that is left over.

    Parameters
    ----------
    scores : numpy.ndarray
        Shape (pairs,).
    competition_groups : numpy.ndarray
        Shape (pairs, 2), or (pairs, 1) if pairs compete at only one end.

    Returns
    -------
    numpy.ndarray
        Shape (pairs, 2): the smaller margin, then the larger, both clipped to `MAX_MARGIN`.
    """
    end_count = competition_groups.shape[1]
    groups, scores = competition_groups.T.ravel(), np.tile(np.maximum(scores, 0), end_count)
    rivals = _find_best_rivals(scores, groups)
    if end_count > 1 and len(scores):
        rivals = _discount_rivals(scores, groups, rivals)
    margins = (scores - rivals).reshape(end_count, -1)
    return np.clip(np.c_[margins.min(axis=0), margins.max(axis=0)], -MAX_MARGIN, MAX_MARGIN)


def _discount_rivals(scores: np.ndarray, groups: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """Discount as far as the records have clear matches. Otherwise, being left over says little."""
    clear_count = ((scores - rivals).reshape(2, -1).min(axis=0) > CLEAR_MARGIN).sum()
    clear_share = 2 * clear_count / np.count_nonzero(np.bincount(groups))
    discounted = rivals
    for _ in range(ROUND_COUNT):
        deficits = np.maximum(np.roll(discounted, len(rivals) // 2) - scores, 0)
        discounted = _find_best_rivals(np.maximum(scores - DEFICIT_PENALTY * deficits, 0), groups)
    return rivals + float(min(clear_share / FULL_DISCOUNT_SHARE, 1)) ** 2 * (discounted - rivals)


@numba.njit(cache=True, nogil=True)
def _find_best_rivals(scores: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the highest other score in each score's group, or 0."""
    tops = np.zeros((groups.max() + 1 if len(groups) else 0, 2), scores.dtype)
    for score, group in zip(scores, groups):  # noqa: B905
        tops[group, 1] = max(tops[group, 1], min(tops[group, 0], score))
        tops[group, 0] = max(tops[group, 0], score)
    rivals = np.empty_like(scores)
    for row, group in enumerate(groups):
        rivals[row] = tops[group, int(scores[row] == tops[group, 0])]
    return rivals
