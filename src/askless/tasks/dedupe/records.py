"""Records encoded as hashed TF-IDF vectors, for comparison and for blocking."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from askless.core.parallel import map_threads
from askless.features.linalg import normalize_rows
from askless.features.tfidf import compute_idf
from askless.tasks.dedupe.comparison_fields import ComparisonField
from askless.tasks.dedupe.normalization import (
    IDF_PSEUDO_COUNT,
    NormalizedColumn,
    NormalizedRecords,
    ValueFrequencies,
)
from askless.tasks.dedupe.term_sets import (
    CODE_GRAMS,
    FIVE_GRAMS,
    TRIGRAMS,
    WORDS,
    build_term_sets,
    compute_row_products,
)

MIN_HASH_BITS = 18
MAX_VECTOR_HASH_BITS = 23
MAX_BLOCKING_HASH_BITS = 25
VECTOR_SPARE_BITS = 6
BLOCKING_SPARE_BITS = 7
"""How many more bits a term hash has than the number of rows."""
MIN_FIVE_GRAM_HASH_BITS = 21
"""In a list that needs this many bits, trigrams are too common to block by."""
MIN_MULTIWORD_SHARE = 0.2
"""A column has word vectors if a greater share of its distinct values contain a space."""
MIN_MAIN_FIELD_WEIGHT = 0.2
"""Relative to the first field, the weight above which one is part of the whole-record text."""
MAX_CONJUNCTION_FIELD_COUNT = 7
CONJUNCTION_WEIGHT = 0.25
PHONE_SUFFIX_LENGTH = 6


@dataclass(frozen=True)
class TfidfVectors:
    """Binary term frequencies, weighted by inverse document frequency.

    Attributes
    ----------
    matrix : scipy.sparse.csr_array
        Shape (texts, hashed terms).
    squared_norms : numpy.ndarray
        Of each row.
    document_frequencies, document_count : numpy.ndarray, int
        The statistics that the IDF was computed from.
    """

    matrix: sparse.csr_array
    squared_norms: np.ndarray
    document_frequencies: np.ndarray
    document_count: int

    @classmethod
    def from_texts(cls, texts: pl.Series, kind: int, reference: TfidfVectors | None) -> Self:
        """Encode terms of one `kind`, with the IDF of `reference`, or else of `texts`."""
        if reference is None:
            count = len(texts)
            hash_bits = _choose_hash_bits(count, VECTOR_SPARE_BITS, MAX_VECTOR_HASH_BITS)
            matrix = build_term_sets(texts, kind, hash_bits)
            frequencies = np.bincount(matrix.indices, minlength=1 << hash_bits).astype(np.int32)
        else:
            frequencies, count = reference.document_frequencies, reference.document_count
            matrix = build_term_sets(texts, kind, (len(frequencies) - 1).bit_length())
        matrix.data = compute_idf(frequencies[matrix.indices], count + IDF_PSEUDO_COUNT)
        rows = np.arange(len(texts), dtype=np.int32)
        return cls(matrix, compute_row_products(matrix, matrix, rows, rows), frequencies, count)


class EncodedColumn:
    """A normalised column with the TF-IDF vectors of its values.

    Parameters
    ----------
    column : NormalizedColumn
        Its attributes become those of this object.
    reference : EncodedColumn or None
        The column whose value and term frequencies to use, if not those of `column`.
    """

    def __init__(self, column: NormalizedColumn, reference: EncodedColumn | None) -> None:
        self.field, self.values = column.field, column.values
        self.value_indices, self.hashes = column.value_indices, column.hashes
        self.is_present, self.code_points = column.is_present, column.code_points
        self.symbol_hashes = column.symbol_hashes
        self.strings = self.values.to_numpy()
        self.frequencies: ValueFrequencies = (
            reference.frequencies
            if reference
            else ValueFrequencies.fit(self.hashes[self.value_indices], len(self.value_indices))
        )
        self.value_idf = self.frequencies.lookup_idf(self.hashes)
        self.trigrams: TfidfVectors = TfidfVectors.from_texts(
            self.values, TRIGRAMS, reference.trigrams if reference else None
        )
        self.words: TfidfVectors | None = self._encode_words(reference)

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each value as a float, or NaN."""
        return self.values.cast(pl.Float64, strict=False).to_numpy()

    @cached_property
    def suffix_hashes(self) -> np.ndarray:
        """The hash of each value's last characters, which equal phone numbers share."""
        return self.values.str.tail(PHONE_SUFFIX_LENGTH).hash().to_numpy()

    def _encode_words(self, reference: EncodedColumn | None) -> TfidfVectors | None:
        if reference is not None:
            return reference.words and TfidfVectors.from_texts(self.values, WORDS, reference.words)
        multiword_share = self.values.str.contains(" ").to_numpy().mean()
        if self.field.kind == "phone" or multiword_share <= MIN_MULTIWORD_SHARE:
            return None
        return TfidfVectors.from_texts(self.values, WORDS, None)


class EncodedRecords:
    """The compared fields of a table.

    Parameters
    ----------
    table : polars.DataFrame
        With a column for each field.
    fields : sequence of ComparisonField
    reference : EncodedRecords, optional
        The records that these will be compared with, whose frequencies they then use.

    Attributes
    ----------
    count : int
    columns : list of EncodedColumn
    normalized : NormalizedRecords
    words, code_grams : TfidfVectors
        Of the main fields as one text, so that a value in the wrong column still counts.
    """

    def __init__(
        self,
        table: pl.DataFrame,
        fields: Sequence[ComparisonField],
        reference: EncodedRecords | None = None,
    ) -> None:
        def encode_column(index: int) -> EncodedColumn:
            reference_column = reference.columns[index] if reference else None
            return EncodedColumn(self.normalized.columns[index], reference_column)

        frequencies = reference.normalized.distinct_frequencies if reference else None
        self.normalized: NormalizedRecords = NormalizedRecords(table, fields, frequencies)
        self.count = table.height
        self.columns: list[EncodedColumn] = list(map_threads(encode_column, range(len(fields))))
        main_values = [
            column.values.gather(column.value_indices)
            for column in self.columns
            if column.field.weight > MIN_MAIN_FIELD_WEIGHT * fields[0].weight
        ]
        texts = pl.select(pl.concat_str(main_values, separator=" ")).to_series()
        self.words: TfidfVectors = TfidfVectors.from_texts(
            texts, WORDS, reference.words if reference else None
        )
        self.code_grams: TfidfVectors = TfidfVectors.from_texts(
            texts, CODE_GRAMS, reference.code_grams if reference else None
        )
        hash_bits = _choose_hash_bits(self.count, BLOCKING_SPARE_BITS, MAX_BLOCKING_HASH_BITS)
        self._hash_bits: int = reference._hash_bits if reference else hash_bits

    def build_blocking_terms(self) -> sparse.csr_array:
        """Return each record's weighted words, n-grams and conjunctions of two fields' values."""
        matrices = list(map_threads(self._build_field_terms, self.columns))
        for index, first in enumerate(self.columns[:MAX_CONJUNCTION_FIELD_COUNT]):
            matrices += [self._build_conjunctions(first, other) for other in self.columns[:index]]
        while len(matrices) > 1:  # A tree reduction, whose additions run in parallel.
            matrices = list(map_threads(_sum_matrices, batched(matrices, 2, strict=False)))
        return matrices[0]

    def _build_field_terms(self, column: EncodedColumn) -> sparse.csr_array:
        ngram_kind = TRIGRAMS if self._hash_bits < MIN_FIVE_GRAM_HASH_BITS else FIVE_GRAMS
        ngrams = build_term_sets(column.values, ngram_kind, self._hash_bits)
        terms = normalize_rows(ngrams + build_term_sets(column.values, WORDS, self._hash_bits))
        return sparse.csr_array(terms[column.value_indices] * np.float32(column.field.weight**0.5))

    def _build_conjunctions(self, first: EncodedColumn, second: EncodedColumn) -> sparse.csr_array:
        """Return one term for each record: the hash of both values, of weight 0 if one is empty."""
        first_rows, second_rows = first.value_indices, second.value_indices
        hashes = first.hashes[first_rows] * np.uint64(31) + second.hashes[second_rows]
        terms = (hashes >> np.uint64(64 - self._hash_bits)).astype(np.int32)
        weight = CONJUNCTION_WEIGHT * (first.field.weight * second.field.weight) ** 0.25
        weights = np.float32(weight) * (
            first.is_present[first_rows] & second.is_present[second_rows]
        )
        offsets = np.arange(self.count + 1, dtype=np.int32)
        return sparse.csr_array((weights, terms, offsets), (self.count, 1 << self._hash_bits))


def _choose_hash_bits(row_count: int, spare_bits: int, max_bits: int) -> int:
    return min(max(row_count.bit_length() + spare_bits, MIN_HASH_BITS), max_bits)


def _sum_matrices(matrices: Sequence[sparse.csr_array]) -> sparse.csr_array:
    return sum(matrices[1:], matrices[0])
