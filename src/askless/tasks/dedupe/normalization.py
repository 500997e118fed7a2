"""Normalised values, their frequencies, and the keys that identify exact copies of records."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from askless.core.parallel import map_threads
from askless.features.characters import encode_code_points
from askless.tasks.dedupe.comparison_fields import ComparisonField
from askless.tasks.dedupe.hashing import (
    EMPTY_HASH,
    combine_hashes,
    factorize_hashes,
    hash_code_points,
    hash_texts,
)

IDF_PSEUDO_COUNT = 2
MIN_POPULATION_SIZE = 1_000
"""A shorter list says little about how common a value is, and is taken to have this length."""
AMBIGUITY_SCALE = 4
MAX_COPY_AMBIGUITY = 0.2


class NormalizedColumn:
    """One field of every record, dictionary-encoded so that each distinct value is processed once.

    Parameters
    ----------
    field : ComparisonField
    cells : polars.Series

    Attributes
    ----------
    values : polars.Series
        The distinct normalised values.
    value_indices : numpy.ndarray
        For each record, the index of its value.
    code_points : tuple of numpy.ndarray
        `encode_code_points` of `values`.
    hashes, is_present : numpy.ndarray
        For each value.
    symbol_hashes : numpy.ndarray
        For each record, the hash of `ComparisonField.extract_symbols`.
    """

    def __init__(self, field: ComparisonField, cells: pl.Series) -> None:
        self.field = field
        distinct_cells, cell_indices = _encode_dictionary(cells)
        self.values, value_indices = _encode_dictionary(field.normalize_cells(distinct_cells))
        self.value_indices = value_indices[cell_indices]
        self.code_points = encode_code_points(self.values)
        self.hashes = hash_code_points(*self.code_points)
        self.is_present = self.hashes != EMPTY_HASH
        symbol_hashes = hash_texts(field.extract_symbols(distinct_cells))
        self.symbol_hashes = (symbol_hashes * self.is_present[value_indices])[cell_indices]


@dataclass(frozen=True)
class ValueFrequencies:
    """The IDF of whole values: 1 for one or two records, falling to 0 for all records.

    Attributes
    ----------
    hashes, idf : numpy.ndarray
        Of the values whose IDF is less than 1, in ascending order of their hashes.
    """

    hashes: np.ndarray
    idf: np.ndarray

    @classmethod
    def fit(cls, record_hashes: np.ndarray, record_count: int) -> Self:
        """Count the hash of each record's value. A value of `record_count` records gets 0."""
        hashes, counts = np.unique(record_hashes, return_counts=True)
        idf = 1 - np.log(counts / 2) / np.log(record_count + IDF_PSEUDO_COUNT)
        return cls(hashes[idf < 1], idf[idf < 1].astype(np.float32))

    def lookup_idf(self, hashes: np.ndarray) -> np.ndarray:
        """Return the IDF of each value."""
        if not len(self.hashes):
            return np.ones(len(hashes), np.float32)
        rows = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        return np.where(self.hashes[rows] == hashes, self.idf[rows], np.float32(1))


class NormalizedRecords:
    """The normalised fields of a table, and what identifies its exact copies.

    Parameters
    ----------
    table : polars.DataFrame
        With a column for each field.
    fields : sequence of ComparisonField
    frequencies : list of ValueFrequencies, optional
        The `distinct_frequencies` to use, if not those of `table`.

    Attributes
    ----------
    columns : list of NormalizedColumn
    is_empty : numpy.ndarray
        Whether each record lacks every field.
    distinct_frequencies : list of ValueFrequencies
        For each field, among the records that are not copies.
    ambiguity : numpy.ndarray
        From 0 to 1: high for a record that lacks most fields, and whose other values are common.
    copy_keys : numpy.ndarray
        Equal for records that are certainly the same. `EMPTY_HASH` for empty and ambiguous ones.
    """

    def __init__(
        self,
        table: pl.DataFrame,
        fields: Sequence[ComparisonField],
        frequencies: list[ValueFrequencies] | None = None,
    ) -> None:
        self.columns = list(map_threads(lambda f: NormalizedColumn(f, table[f.name]), fields))
        hashes = [column.hashes[column.value_indices] for column in self.columns]
        keys = combine_hashes([*hashes, *(column.symbol_hashes for column in self.columns)])
        if frequencies is None:
            rows = np.unique(keys, return_index=True)[1]
            count = max(len(rows), MIN_POPULATION_SIZE)
            frequencies = [ValueFrequencies.fit(column[rows], count) for column in hashes]
        self.distinct_frequencies = frequencies
        is_missing = np.equal(hashes, EMPTY_HASH)
        self.is_empty = is_missing.all(axis=0)
        weights = np.array([field.weight for field in fields], np.float32)
        missing_shares = weights @ is_missing / weights.sum()
        rows = np.flatnonzero(missing_shares > 0)
        idf = np.array([f.lookup_idf(h[rows]) for f, h in zip(frequencies, hashes, strict=True)])
        deficits = 1 - (idf * ~is_missing[:, rows]).sum(axis=0)
        self.ambiguity = np.zeros(table.height, np.float32)
        self.ambiguity[rows] = np.clip(AMBIGUITY_SCALE * missing_shares[rows] * deficits, 0, 1)
        is_identified = ~self.is_empty & (self.ambiguity <= MAX_COPY_AMBIGUITY)
        self.copy_keys = np.where(is_identified, keys, EMPTY_HASH)


def _encode_dictionary(values: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """Return the distinct values in order of appearance, and each value's index among them."""
    first_rows, indices = factorize_hashes(values.hash().to_numpy())
    return values.gather(first_rows), indices
