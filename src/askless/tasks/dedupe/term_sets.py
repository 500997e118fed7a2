"""Feature hashing of words and character n-grams, and dot products of sparse rows."""

import numba
import numpy as np
import polars as pl
from scipy import sparse

from askless.features.characters import encode_code_points

TRIGRAMS, WORDS, CODE_GRAMS, FIVE_GRAMS = range(4)
"""The kinds of term. Trigrams and 5-grams ignore spaces; code grams are the 4-grams of the words
that contain a digit. The values seed the hash."""

_SPACE, _ZERO, _NINE = map(ord, " 09")
_HASH_MULTIPLIER = 0x1E3779B97F4A7C15
_HASH_FINALIZER = 0x3F58476D1CE4E5B9


def build_term_sets(texts: pl.Series, kind: int, hash_bits: int) -> sparse.csr_array:
    """Return the indicator matrix of the hashed terms of normalised texts.

    Parameters
    ----------
    texts : polars.Series
    kind : int
        `TRIGRAMS`, `WORDS`, `CODE_GRAMS` or `FIVE_GRAMS`.
    hash_bits : int

    Returns
    -------
    scipy.sparse.csr_array
        Shape (texts, 2 ** hash_bits), with sorted indices.
    """
    offsets, terms = hash_terms(*encode_code_points(texts), kind, hash_bits)
    # One vectorised sort orders the terms of every row.
    keys = np.repeat(np.arange(len(texts)) << hash_bits, np.diff(offsets)) | terms
    keys.sort()
    terms = _drop_repeated_terms(keys, offsets, hash_bits)
    shape = len(texts), 1 << hash_bits
    return sparse.csr_array((np.ones(len(terms), np.float32), terms, offsets), shape)


def compute_row_products(
    left: sparse.csr_array, right: sparse.csr_array, left_rows: np.ndarray, right_rows: np.ndarray
) -> np.ndarray:
    """Return the dot product of ``left[left_rows[i]]`` and ``right[right_rows[i]]`` for each i.

    Both matrices must have sorted indices.
    """
    return _multiply_sorted_rows(
        left.indptr, left.indices, left.data, left_rows,
        right.indptr, right.indices, right.data, right_rows,
    )  # fmt: skip


@numba.njit(cache=True, nogil=True)
def hash_terms(
    code_points: np.ndarray, text_offsets: np.ndarray, kind: int, hash_bits: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the CSR row offsets and column indices of each text's terms, with repeats."""
    term_offsets = np.zeros(len(text_offsets), np.int32)
    terms = np.empty(len(code_points) + 2 * len(text_offsets), np.int32)
    buffer = np.empty(len(code_points), np.int32)
    term_count, mask = 0, (1 << hash_bits) - 1
    for row in range(len(text_offsets) - 1):
        length, has_digit = 0, False
        for position in range(text_offsets[row], text_offsets[row + 1] + 1):
            is_end = position == text_offsets[row + 1]
            if not is_end and code_points[position] != _SPACE:
                buffer[length] = code_points[position]
                length += 1
                has_digit |= _ZERO <= code_points[position] <= _NINE
            elif length and (is_end or kind in (WORDS, CODE_GRAMS)):
                width = min(length, (3, length, 4, 5)[kind])
                for start in range(length - width + 1 if has_digit or kind != CODE_GRAMS else 0):
                    value = kind + 1
                    for index in range(start, start + width):
                        value = (value ^ buffer[index]) * _HASH_MULTIPLIER
                    terms[term_count] = ((value ^ (value >> 31)) * _HASH_FINALIZER >> 33) & mask
                    term_count += 1
                length, has_digit = 0, False
        term_offsets[row + 1] = term_count
    return term_offsets, terms[:term_count]


@numba.njit(cache=True, nogil=True)
def _drop_repeated_terms(keys: np.ndarray, offsets: np.ndarray, hash_bits: int) -> np.ndarray:
    """Return the terms of the distinct sorted `keys`, and update `offsets` in place."""
    terms = np.empty(len(keys) + 1, np.int32)
    count, start, previous = 0, 0, -1
    for row in range(1, len(offsets)):
        for key in keys[start : offsets[row]]:
            terms[count] = key & (1 << hash_bits) - 1
            count += key != previous
            previous = key
        start, offsets[row] = offsets[row], count
    return terms[:count]


@numba.njit(cache=True, nogil=True)
def _multiply_sorted_rows(
    left_offsets: np.ndarray, left_terms: np.ndarray, left_weights: np.ndarray,
    left_rows: np.ndarray,
    right_offsets: np.ndarray, right_terms: np.ndarray, right_weights: np.ndarray,
    right_rows: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Intersect each pair of rows with a branchless merge."""
    products = np.zeros(len(left_rows), np.float32)
    for pair in range(len(left_rows)):
        i, i_end = left_offsets[left_rows[pair]], left_offsets[left_rows[pair] + 1]
        j, j_end = right_offsets[right_rows[pair]], right_offsets[right_rows[pair] + 1]
        total = np.float32(0)
        while i < i_end and j < j_end:
            left_term, right_term = left_terms[i], right_terms[j]
            total += left_weights[i] * right_weights[j] * np.float32(left_term == right_term)
            i += left_term <= right_term
            j += right_term <= left_term
        products[pair] = total
    return products
