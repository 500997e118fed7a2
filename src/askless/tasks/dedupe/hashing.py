"""64-bit hashes that, unlike those of Polars, are the same in every release."""

from typing import Any

import numba
import numpy as np
import polars as pl

from askless.features.characters import encode_code_points

EMPTY_HASH = np.uint64(0)


@numba.njit(cache=True, nogil=True)
def mix_bits(value: Any) -> Any:
    """Apply the finaliser of SplitMix64, a bijection that keeps 0, to a uint64 or an array."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


def hash_texts(texts: pl.Series) -> np.ndarray:
    """Return a uint64 for each text, which is `EMPTY_HASH` for an empty one."""
    return hash_code_points(*encode_code_points(texts))


def combine_hashes(columns: list[np.ndarray]) -> np.ndarray:
    """Return a hash of each row of `columns`, which depends on their order."""
    combined = columns[0]
    for column in columns[1:]:
        combined = mix_bits(combined) + column
    return combined


@numba.njit(cache=True, nogil=True)
def hash_code_points(code_points: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return `hash_texts` of the result of `encode_code_points`."""
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        value = EMPTY_HASH
        for position in range(offsets[row], offsets[row + 1]):
            value = mix_bits(value + np.uint64(code_points[position] + 1))
        hashes[row] = value
    return hashes


@numba.njit(cache=True, nogil=True)
def factorize_hashes(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first row of each distinct hash, and each row's index among those."""
    slots = np.full(2 * len(hashes) + 1, -1, np.int32)  # Open addressing with linear probing.
    first_rows, indices, count = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32), 0
    for row in range(len(hashes)):
        slot = np.int64(hashes[row] >> np.uint64(1)) % len(slots)
        while slots[slot] >= 0 and hashes[first_rows[slots[slot]]] != hashes[row]:
            slot = (slot + 1) % len(slots)
        if slots[slot] < 0:
            slots[slot], first_rows[count] = count, row
            count += 1
        indices[row] = slots[slot]
    return first_rows[:count], indices
