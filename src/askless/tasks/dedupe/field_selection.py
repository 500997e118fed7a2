"""Inference of which columns are worth comparing, and of what kind of value each holds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from askless.core.errors import InputError, describe_unknown, format_names, lookup_option
from askless.features import parsers
from askless.tasks.dedupe.comparison_fields import (
    FIELD_KINDS,
    STREET_ABBREVIATIONS,
    ComparisonField,
)
from askless.tasks.dedupe.hyperparameters import Hyperparameters

MIN_FIELD_WEIGHT = 1e-3
MIN_ROW_ID_COUNT = 4
KIND_SAMPLE_SIZE = 2_000

# The shares of a column's values, and their mean word counts, that identify its kind.
MIN_PATTERN_SHARE = 0.7
MIN_NUMBER_SHARE = 0.9
MIN_DECIMAL_SHARE = 0.3
MIN_GROUPED_DIGIT_SHARE = 0.2
MIN_ADDRESS_SHARE = 0.5
MAX_CODE_WORD_SHARE = 0.2
MAX_NAME_DIGIT_SHARE = 0.1
MAX_NAME_WORD_COUNT = 4
MAX_CODE_WORD_COUNT = 5
MAX_ADDRESS_WORD_COUNT = 9
MIN_LONG_TEXT_WORD_COUNT = 25

_ADDRESS_PATTERN = rf"(?i)^\d+\w?,? .*\p{{L}}|\b({'|'.join(STREET_ABBREVIATIONS)})\b"
_PHONE_PATTERN = r"^[+(]*(\d[\s()./-]*){7,15}$"


def select_fields(
    table: pl.DataFrame,
    requested_kinds: Mapping[str, str | None],
    usable_names: Sequence[str],
    hyperparameters: Hyperparameters,
) -> list[ComparisonField]:
    """Return the fields to compare, in descending order of weight.

    Parameters
    ----------
    table : polars.DataFrame
    requested_kinds : mapping
        The columns that the user named, each with its kind, or None to infer that.
    usable_names : sequence of str
        The columns to select from if the user named none.
    hyperparameters : Hyperparameters

    Raises
    ------
    InputError
        If a column or a kind is unknown, or no column is usable.
    """
    sample = table.sample(min(table.height, hyperparameters.schema_sample_size), seed=0)
    fields = []
    for name in requested_kinds or usable_names:
        if name not in table.columns:
            raise InputError(describe_unknown("column", name, table.columns))
        cells = sample[name].filter(parsers.is_present(sample[name]))
        kind = requested_kinds.get(name) or infer_field_kind(cells)
        lookup_option("kind of column", kind, dict.fromkeys(FIELD_KINDS))
        field = ComparisonField.fit(table[name], kind)
        values = field.normalize_cells(cells)
        value_counts = values.filter(values != "").unique_counts().to_numpy().astype(float)
        weight = _compute_field_weight(value_counts, sample.height)
        if kind in ("long text", "number"):
            weight *= hyperparameters.weak_kind_discount
        if requested_kinds or (len(value_counts) > 1 and not _is_row_id(table[name])):
            fields.append(replace(field, weight=max(weight, MIN_FIELD_WEIGHT)))
    fields = fields or [ComparisonField.fit(table[name], "text") for name in usable_names]
    if not fields:
        raise InputError(
            "the lists share nothing to compare: give a column one name in all of them, "
            f"among {format_names(table.columns)}"
        )
    fields.sort(key=lambda field: -field.weight)
    if requested_kinds:
        return fields
    min_weight = hyperparameters.min_relative_field_weight * fields[0].weight
    return [f for f in fields[: hyperparameters.max_field_count] if f.weight > min_weight]


def fit_rule_field(column: pl.Series, fields: Sequence[ComparisonField]) -> ComparisonField:
    """Return the one of `fields` for `column`, or else a field of its inferred kind."""
    for field in fields:
        if field.name == column.name:
            return field
    return ComparisonField.fit(column, infer_field_kind(column.filter(parsers.is_present(column))))


def infer_field_kind(cells: pl.Series) -> str:
    """Return the one of `FIELD_KINDS` that fits a column's non-missing cells."""
    cells = cells.head(KIND_SAMPLE_SIZE).str.strip_chars()
    word_count = cells.str.count_matches(r"\S+").sum() / max(len(cells), 1)
    digit_share = _compute_match_share(cells, r"\d")
    if _compute_match_share(cells, r"^\S+@\S+$") > MIN_PATTERN_SHARE:
        return "email"
    is_numeric = digit_share > MIN_PATTERN_SHARE and word_count < MAX_CODE_WORD_COUNT
    if is_numeric and (kind := _infer_numeric_kind(cells)):
        return kind
    if word_count > MIN_LONG_TEXT_WORD_COUNT:
        return "long text"
    address_share = _compute_match_share(cells, _ADDRESS_PATTERN)
    if word_count < MAX_ADDRESS_WORD_COUNT and address_share > MIN_ADDRESS_SHARE:
        return "address"
    if word_count < MAX_NAME_WORD_COUNT and digit_share < MAX_NAME_DIGIT_SHARE:
        return "name"
    return "text"


def _infer_numeric_kind(cells: pl.Series) -> str | None:
    if parsers.compute_parse_rate(parsers.parse_dates(cells), cells) > MIN_PATTERN_SHARE:
        return "date"
    if (
        _compute_match_share(cells, r"[.,]\d|\p{Sc}") > MIN_DECIMAL_SHARE
        and parsers.compute_parse_rate(parsers.parse_numbers(cells, "."), cells) > MIN_NUMBER_SHARE
    ):
        return "number"
    if (
        _compute_match_share(cells, _PHONE_PATTERN) > MIN_PATTERN_SHARE
        and _compute_match_share(cells, r"\d[\s()./-]+\d") > MIN_GROUPED_DIGIT_SHARE
    ):
        return "phone"
    return "code" if _compute_match_share(cells, r"\p{L}{4}") < MAX_CODE_WORD_SHARE else None


def _compute_match_share(cells: pl.Series, pattern: str) -> float:
    return float(cells.str.contains(pattern).sum() / max(len(cells), 1))


def _compute_field_weight(value_counts: np.ndarray, record_count: int) -> float:
    """Return the fill rate times the collision (Rényi) entropy, as a share of its maximum."""
    if not len(value_counts):
        return 0.0
    collision_probability = (value_counts**2).sum() / value_counts.sum() ** 2
    entropy = -np.log(collision_probability) / np.log(record_count + 1)
    return float(value_counts.sum() / record_count * entropy)


def _is_row_id(column: pl.Series) -> bool:
    """Return whether each cell is a unique code, so that similar values are no evidence."""
    return (
        len(column) >= MIN_ROW_ID_COUNT
        and column.str.contains(r"^[\w-]*\d[\w-]*$").all()
        and column.n_unique() == len(column)
    )
