"""Weighted MinHash sketches: 128 bytes a record, from which a long list's candidates are found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numba
import numpy as np

from askless.features.tfidf import compute_idf
from askless.storage.stored_types import stored_type
from askless.tasks.dedupe.hashing import mix_bits
from askless.tasks.dedupe.normalization import IDF_PSEUDO_COUNT, NormalizedRecords
from askless.tasks.dedupe.term_sets import TRIGRAMS, WORDS, build_term_sets, hash_terms

SKETCH_LENGTH = 64
TERM_KINDS = (WORDS, TRIGRAMS)
TERM_HASH_BITS = 20
_TABLE_BITS = 13
_ID_BITS = 16
_LOG_SCALE = 512
"""An int32 holds a logarithm in units of 1 / 512 in its upper half, and a term id in its lower."""


@stored_type(
    "dedupe.record_sketches", {"values": "values", "copy_keys": "copy_keys", "is_empty": "is_empty"}
)
@dataclass(frozen=True)
class RecordSketches:
    """All that the search of a long list needs to know about its records.

    Attributes
    ----------
    values : numpy.ndarray
        uint16 term ids, with shape (records, SKETCH_LENGTH). The share of entries on which two
        records agree estimates the weighted Jaccard similarity of their terms.
    copy_keys, is_empty : numpy.ndarray
        See `NormalizedRecords`.
    """

    values: np.ndarray
    copy_keys: np.ndarray
    is_empty: np.ndarray

    @classmethod
    def from_records(cls, records: NormalizedRecords, term_costs: np.ndarray) -> Self:
        """Sketch each record by an exponential race among its terms (P-MinHash).

        A term's rate is its field's weight times its squared IDF, over the value's term count.
        """
        minima = np.full((len(records.is_empty), SKETCH_LENGTH), np.iinfo(np.int32).max, np.int32)
        for column in records.columns:
            for kind in TERM_KINDS:
                offsets, terms = hash_terms(*column.code_points, kind, TERM_HASH_BITS)
                lengths = np.maximum(np.diff(column.code_points[1]), 1)
                value_costs = _quantize_log(lengths / column.field.weight)
                _update_minima(
                    minima, column.value_indices, offsets, terms, value_costs, term_costs,
                    _LOG_EXPONENTIALS,
                )  # fmt: skip
        return cls(minima.astype(np.uint16), records.copy_keys, records.is_empty)

    @classmethod
    def concatenate(cls, parts: Sequence[RecordSketches]) -> Self:
        """Return the sketches of the records of all `parts`."""
        return cls(
            np.concatenate([part.values for part in parts]),
            np.concatenate([part.copy_keys for part in parts]),
            np.concatenate([part.is_empty for part in parts]),
        )


def compute_term_costs(records: NormalizedRecords) -> np.ndarray:
    """Return the quantised logarithm of one over each hashed term's squared IDF in `records`."""
    frequencies = np.zeros(1 << TERM_HASH_BITS)
    for column in records.columns:
        value_counts = np.bincount(column.value_indices, minlength=len(column.values))
        for kind in TERM_KINDS:
            frequencies += value_counts @ build_term_sets(column.values, kind, TERM_HASH_BITS)
    count = len(records.is_empty)
    return _quantize_log(
        compute_idf(np.minimum(frequencies, count), count + IDF_PSEUDO_COUNT) ** -2
    )


def _quantize_log(values: np.ndarray) -> np.ndarray:
    """Three results sum to less than 2 ** 15 in magnitude."""
    return (_LOG_SCALE * np.log(values).clip(-20, 20)).astype(np.int16)


def _draw_log_exponentials() -> np.ndarray:
    counters = np.arange(1, (1 << _TABLE_BITS) + SKETCH_LENGTH + 1, dtype=np.uint64)
    uniforms = mix_bits.py_func(counters) / 2.0**64
    return _quantize_log(-np.log(uniforms)).astype(np.int32) << _ID_BITS


_LOG_EXPONENTIALS = _draw_log_exponentials()
"""A term's random numbers are `SKETCH_LENGTH` consecutive ones, so one vector loop reads them."""


@numba.njit(cache=True, nogil=True)
def _update_minima(
    minima: np.ndarray, value_indices: np.ndarray, offsets: np.ndarray, terms: np.ndarray,
    value_costs: np.ndarray, term_costs: np.ndarray, table: np.ndarray,
) -> None:  # fmt: skip
    for record in range(len(minima)):
        value, row = value_indices[record], minima[record]
        for entry in range(offsets[value], offsets[value + 1]):
            term = terms[entry]
            cost = np.int32((value_costs[value] + term_costs[term]) << _ID_BITS | term & 0xFFFF)
            start = np.uint64(term >> (TERM_HASH_BITS - _TABLE_BITS))
            for lane in range(len(row)):
                row[lane] = min(row[lane], np.int32(table[start + np.uint64(lane)] + cost))
