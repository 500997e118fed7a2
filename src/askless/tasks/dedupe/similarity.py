"""The similarity features of pairs of records. A saved model has a weight for each, in order."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from askless.core.parallel import map_threads, split_range
from askless.tasks.dedupe.comparison_fields import ComparisonField
from askless.tasks.dedupe.phones import is_same_phone_number
from askless.tasks.dedupe.records import EncodedColumn, EncodedRecords, TfidfVectors
from askless.tasks.dedupe.term_sets import compute_row_products
from askless.tasks.dedupe.word_conflicts import compute_word_conflicts

FIELD_FEATURE_COUNT = 6
PRESENT, TRIGRAM_COSINE, CONTAINMENT, EDIT_SIMILARITY, EQUAL, IDF_SIMILARITY = range(6)
"""The features of one field: both records have it; the TF-IDF cosine of its trigrams; the overlap
coefficient of its words; its squared optimal string alignment similarity; equality; and similarity
times the values' IDF. All are 0 if a value is missing."""
STRING_SIMILARITIES = slice(TRIGRAM_COSINE, EDIT_SIMILARITY + 1)

RECORD_FEATURE_COUNT = 6
WORD_COSINE, OVERALL_SIMILARITY = -RECORD_FEATURE_COUNT, -1
"""The first and the last feature of the whole records; see `_compare_whole_records`."""

FIELD_DETAIL_COUNT = RECORD_DETAIL_COUNT = 2
SYMBOL_CONFLICT, AMBIGUITY = WORD_COSINE - 2, WORD_COSINE - 1
"""The detail features lie between those of the fields and those of the whole records: each
field's `compute_word_conflicts`, whether symbols differ, and the greater ambiguity."""

PRESENT_FIELD_SHARE = 0.7
ALL_FIELD_SHARE = 0.3
"""The overall similarity's denominator mixes the weights of the present fields and of all."""
NUMBER_SIMILARITY_EXPONENT = 4
PAIR_BATCH_SIZE = 16_384
_MIN_NORM = 1e-9
_MIN_MAGNITUDE = 1e-12


def compare_records(left: EncodedRecords, right: EncodedRecords, pairs: np.ndarray) -> np.ndarray:
    """Compute the similarity features of pairs.

    Parameters
    ----------
    left, right : EncodedRecords
    pairs : numpy.ndarray
        Shape (pairs, 2): an index into `left` and one into `right`.

    Returns
    -------
    numpy.ndarray
        Values from 0 to 1, with shape (pairs, features).
    """

    def compare_batch(batch: slice) -> np.ndarray:
        left_rows, right_rows = np.ascontiguousarray(pairs[batch].T, np.int32)
        by_field = np.array(
            [
                _compare_field(a, b, a.value_indices[left_rows], b.value_indices[right_rows])
                for a, b in zip(left.columns, right.columns, strict=True)
            ]
        )
        overall = _compare_whole_records(left, right, left_rows, right_rows, by_field)
        parts = [by_field.reshape(-1, len(left_rows)), np.array(overall, np.float32)]
        if left.columns[0].field.is_detailed:
            parts.insert(1, _compare_details(left, right, left_rows, right_rows, by_field))
        return np.concatenate(parts).T

    if not len(pairs):
        feature_count = len(list_feature_weights([column.field for column in left.columns]))
        return np.zeros((0, feature_count), np.float32)
    batches = split_range(len(pairs), PAIR_BATCH_SIZE)
    if len(batches) == 1:
        return compare_batch(batches[0])
    return np.concatenate(list(map_threads(compare_batch, batches)))


def list_feature_weights(fields: Sequence[ComparisonField]) -> np.ndarray:
    """Return for each feature the weight of its field relative to the best, or else 1."""
    weights = np.array([field.weight for field in fields]) / max(field.weight for field in fields)
    details = [np.repeat(weights, FIELD_DETAIL_COUNT), np.ones(RECORD_DETAIL_COUNT)]
    return np.concatenate(
        [
            np.repeat(weights, FIELD_FEATURE_COUNT),
            *(details if fields[0].is_detailed else []),
            np.ones(RECORD_FEATURE_COUNT),
        ]
    )


def compare_vectors(
    left: TfidfVectors, right: TfidfVectors, left_rows: np.ndarray, right_rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the TF-IDF cosine and the weighted overlap coefficient of each pair of rows."""
    products = compute_row_products(left.matrix, right.matrix, left_rows, right_rows)
    left_squares, right_squares = left.squared_norms[left_rows], right.squared_norms[right_rows]
    cosines = products / np.maximum(np.sqrt(left_squares * right_squares), _MIN_NORM)
    return cosines, products / np.maximum(np.minimum(left_squares, right_squares), _MIN_NORM)


def _compare_whole_records(
    left: EncodedRecords,
    right: EncodedRecords,
    left_rows: np.ndarray,
    right_rows: np.ndarray,
    by_field: np.ndarray,
) -> list[np.ndarray]:
    """Return the record features. `by_field` has shape (fields, FIELD_FEATURE_COUNT, pairs)."""
    weights = np.array([column.field.weight for column in left.columns], np.float32) ** 2
    sums = by_field[:, TRIGRAM_COSINE] + by_field[:, CONTAINMENT] + by_field[:, IDF_SIMILARITY]
    present_weights = PRESENT_FIELD_SHARE * weights @ by_field[:, PRESENT]
    overall = weights @ sums / 3 / (present_weights + ALL_FIELD_SHARE * weights.sum())
    left_has_codes = left.code_grams.squared_norms[left_rows] > 0
    right_has_codes = right.code_grams.squared_norms[right_rows] > 0
    return [
        *compare_vectors(left.words, right.words, left_rows, right_rows),
        left_has_codes & right_has_codes,
        *compare_vectors(left.code_grams, right.code_grams, left_rows, right_rows),
        overall,
    ]


def _compare_details(
    left: EncodedRecords,
    right: EncodedRecords,
    left_rows: np.ndarray,
    right_rows: np.ndarray,
    by_field: np.ndarray,
) -> np.ndarray:
    """Return the detail features, with shape (features, pairs)."""
    field_details = np.zeros((len(by_field), FIELD_DETAIL_COUNT, len(left_rows)), np.float32)
    symbol_conflicts = np.zeros(len(left_rows), np.float32)
    for a, b, features, details in zip(
        left.columns, right.columns, by_field, field_details, strict=True
    ):
        # A difference in symbols matters as far as the values are otherwise the same.
        is_different = a.symbol_hashes[left_rows] != b.symbol_hashes[right_rows]
        symbol_conflicts = np.maximum(symbol_conflicts, is_different * features[CONTAINMENT] ** 2)
        if a.field.kind not in ("long text", "number"):
            rows = np.flatnonzero(features[PRESENT] > features[EQUAL])
            details[:, rows] = compute_word_conflicts(
                *a.code_points, a.value_indices[left_rows[rows]],
                *b.code_points, b.value_indices[right_rows[rows]],
            )  # fmt: skip
    ambiguity = np.maximum(
        left.normalized.ambiguity[left_rows], right.normalized.ambiguity[right_rows]
    )
    return np.vstack([*field_details, symbol_conflicts, ambiguity])


def _compare_field(
    left: EncodedColumn, right: EncodedColumn, left_values: np.ndarray, right_values: np.ndarray
) -> np.ndarray:
    """Return the features of pairs of value indices, with shape (FIELD_FEATURE_COUNT, pairs)."""
    is_present = left.is_present[left_values] & right.is_present[right_values]
    is_equal = is_present & (left.hashes[left_values] == right.hashes[right_values])
    if left.field.kind == "phone":
        has_same_suffix = left.suffix_hashes[left_values] == right.suffix_hashes[right_values]
        is_close = is_present & ~is_equal & has_same_suffix
        numbers = left.strings[left_values[is_close]], right.strings[right_values[is_close]]
        is_equal[is_close] = list(map(is_same_phone_number, *numbers, strict=True))
    features = np.empty((FIELD_FEATURE_COUNT, len(left_values)), np.float32)
    features[PRESENT], features[PRESENT + 1 :] = is_present, is_equal
    if len(unequal := np.flatnonzero(is_present & ~is_equal)):
        compare = _compare_numbers if left.field.kind == "number" else _compare_strings
        similarities = compare(left, right, left_values[unequal], right_values[unequal])
        features[STRING_SIMILARITIES, unequal] = similarities
    idf = np.minimum(left.value_idf[left_values], right.value_idf[right_values])
    best = np.maximum(features[TRIGRAM_COSINE], features[EDIT_SIMILARITY])
    features[IDF_SIMILARITY] = best**2 * idf
    return features


def _compare_numbers(
    left: EncodedColumn, right: EncodedColumn, left_values: np.ndarray, right_values: np.ndarray
) -> np.ndarray:
    """Return a power of one minus the Canberra distance, for all of `STRING_SIMILARITIES`."""
    first, second = left.numbers[left_values], right.numbers[right_values]
    distances = abs(first - second) / (abs(first) + abs(second) + _MIN_MAGNITUDE)
    return (1 - distances) ** NUMBER_SIMILARITY_EXPONENT


def _compare_strings(
    left: EncodedColumn, right: EncodedColumn, left_values: np.ndarray, right_values: np.ndarray
) -> np.ndarray:
    """Return the `STRING_SIMILARITIES`, with shape (3, pairs)."""
    cosines, containment = compare_vectors(left.trigrams, right.trigrams, left_values, right_values)
    if left.words and right.words:
        containment = compare_vectors(left.words, right.words, left_values, right_values)[1]
    if left.field.kind == "long text":  # Edit distance takes quadratic time.
        return np.array([cosines, containment, cosines])
    strings = left.strings[left_values], right.strings[right_values]
    return np.array([cosines, containment, cpdist(*strings, scorer=OSA.normalized_similarity) ** 2])
