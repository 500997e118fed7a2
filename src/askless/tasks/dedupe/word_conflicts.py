"""Alignment of the words of two values, which tells a typing error from another word or code."""

import numba
import numpy as np

MAX_WORD_COUNT = 24
"""Only so many words of a value are aligned, since the alignment takes quadratic time."""
MIN_MISSPELLED_LENGTH = 4
PARTIAL_CODE_CONFLICT = 0.3
"""The conflict of a code that starts or ends another, such as X30 and X30B."""
_SPACE, _ZERO, _NINE = map(ord, " 09")
_START, _LENGTH, _IS_CODE, _FIRST, _LAST = range(5)


@numba.njit(cache=True, nogil=True)
def compute_word_conflicts(
    left_points: np.ndarray, left_offsets: np.ndarray, left_rows: np.ndarray,
    right_points: np.ndarray, right_offsets: np.ndarray, right_rows: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Measure how far each value of a pair has words that the other lacks.

    A word that only one value adds is no conflict. A code is a word with a digit. Other words are
    also aligned with their abbreviations and with words at an edit distance of 1.

    Parameters
    ----------
    left_points, left_offsets, right_points, right_offsets : numpy.ndarray
        The result of `encode_code_points` for normalised values.
    left_rows, right_rows : numpy.ndarray
        The values of each pair.

    Returns
    -------
    numpy.ndarray
        Shape (2, pairs). First the smaller of the two values' shares of letters in unaligned
        words, and then 1 if both have an unaligned code.
    """
    conflicts = np.zeros((2, len(left_rows)), np.float32)
    left, right = np.empty((MAX_WORD_COUNT, 5), np.int64), np.empty((MAX_WORD_COUNT, 5), np.int64)
    costs = np.empty((2, MAX_WORD_COUNT), np.float32)
    for pair in range(len(left_rows)):
        left_count = _split_words(left_points, left_offsets, left_rows[pair], left)
        right_count = _split_words(right_points, right_offsets, right_rows[pair], right)
        costs[:] = 1
        for i in range(left_count):
            for j in range(right_count):
                if left[i, _FIRST] != right[j, _FIRST] and left[i, _LAST] != right[j, _LAST]:
                    continue
                cost = _compute_alignment_cost(
                    left_points, left[i, _START], left[i, _LENGTH],
                    right_points, right[j, _START], right[j, _LENGTH],
                    left[i, _IS_CODE] + right[j, _IS_CODE] > 0,
                )  # fmt: skip
                costs[0, i], costs[1, j] = min(costs[0, i], cost), min(costs[1, j], cost)
        left_share, left_code = _sum_costs(left, left_count, costs, 0)
        right_share, right_code = _sum_costs(right, right_count, costs, 1)
        conflicts[0, pair] = min(left_share, right_share)
        conflicts[1, pair] = min(left_code, right_code)
    return conflicts


@numba.njit(cache=True, nogil=True, inline="always")
def _split_words(points: np.ndarray, offsets: np.ndarray, row: int, words: np.ndarray) -> int:
    """Write a description of each word of `row` to `words`, and return the count."""
    count, start, has_digit, end = 0, offsets[row], False, offsets[row + 1]
    for position in range(offsets[row], end + 1):
        if position < end and points[position] != _SPACE:
            has_digit |= _ZERO <= points[position] <= _NINE
            continue
        if position > start and count < MAX_WORD_COUNT:
            words[count, _START], words[count, _LENGTH] = start, position - start
            words[count, _IS_CODE] = has_digit
            words[count, _FIRST], words[count, _LAST] = points[start], points[position - 1]
            count += 1
        start, has_digit = position + 1, False
    return count


@numba.njit(cache=True, nogil=True, inline="always")
def _compute_alignment_cost(
    left: np.ndarray, left_start: int, left_length: int,
    right: np.ndarray, right_start: int, right_length: int,
    has_code: bool,
) -> float:  # fmt: skip
    shorter, longer = min(left_length, right_length), max(left_length, right_length)
    left_last, right_last = left_start + left_length - 1, right_start + right_length - 1
    prefix = suffix = 0
    while prefix < shorter and left[left_start + prefix] == right[right_start + prefix]:
        prefix += 1
    if prefix == longer:
        return 0.0
    while suffix < shorter and left[left_last - suffix] == right[right_last - suffix]:
        suffix += 1
    if has_code:
        is_part = max(prefix, suffix) == shorter >= MIN_MISSPELLED_LENGTH - 1
        return PARTIAL_CODE_CONFLICT if is_part else 1.0
    if prefix == shorter:
        return 0.0
    is_transposed = (
        shorter == longer == prefix + suffix + 2
        and left[left_start + prefix] == right[right_last - suffix]
        and left[left_last - suffix] == right[right_start + prefix]
    )
    is_one_edit = longer - shorter <= 1 and prefix + suffix >= longer - 1
    return 0.0 if longer >= MIN_MISSPELLED_LENGTH and (is_one_edit or is_transposed) else 1.0


@numba.njit(cache=True, nogil=True, inline="always")
def _sum_costs(words: np.ndarray, count: int, costs: np.ndarray, side: int) -> tuple[float, float]:
    """Return the mean cost of the letters outside codes, and the highest cost of a code."""
    letter_count, total, code_cost = 0, 0.0, 0.0
    for index in range(count):
        if words[index, _IS_CODE]:
            code_cost = max(code_cost, costs[side, index])
        else:
            letter_count += words[index, _LENGTH]
            total += words[index, _LENGTH] * costs[side, index]
    return total / max(letter_count, 1), code_cost
