"""The normalised columns of extracted fields that are declared as dates, numbers or amounts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any, Self

import polars as pl
import regex

from askless.core.errors import lookup_option
from askless.features.parsers import (
    DateOrder,
    DecimalSeparator,
    infer_date_order,
    infer_decimal_separator,
    parse_numbers,
)
from askless.storage.stored_types import stored_type

VALUE_SEPARATOR = " | "
"""Joins the values of a field that occurs several times in an item."""

VALUE_TYPES: dict[str, tuple[str, DateOrder | None]] = {
    "date": ("date", None),
    "date-dmy": ("date", "day-first"),
    "date-mdy": ("date", "month-first"),
    "number": ("number", None),
    "amount": ("amount", None),
}
"""The kind of each type that a user can declare, and its date order unless that is inferred."""

_MAX_VALUE_LENGTH = 100
_CACHE_SIZE = 50_000
_NUMERAL = regex.compile(
    r"(?:(?<![\p{L}\d])[-+\N{MINUS SIGN}]\p{Sc}?)?"
    r"(?:\d{1,3}(?:[\p{Zs}'\u2019]\d{3}\b)+|\d+|(?<!\p{L})(?=\.\d))(?:[.,]\d+)*(?:[eE][-+]?\d+)?"
)
_MAGNITUDE = regex.compile(
    r"\s*(k|m|mn|bn|mio|mrd|hundred|thousand|lakh|crore|[mb]illi\w+|trillion)\b", regex.IGNORECASE
)
_YEAR = regex.compile(r"\W*([12]\d{3})\W*")
_LEADING_YEAR = regex.compile(r"\W*\d{4}\D")
_REFERENCE_DATES = (datetime(2000, 1, 1), datetime(2004, 3, 3))
"""They differ in every component, so a component that a text lacks differs between its parses."""


@stored_type(
    "features.value_parser",
    {"kind": "kind", "decimal_separator": "decimal_separator", "date_order": "date_order"},
)
@dataclass(frozen=True)
class ValueParser:
    """Normalises the values of one field, each independently of the others.

    Attributes
    ----------
    kind : {"date", "number", "amount"}
    decimal_separator : {".", ","}
        Resolves ambiguous numbers such as ``1,250``.
    date_order : {"day-first", "month-first"}
        Resolves ambiguous dates such as ``03/04/2024``.

    Examples
    --------
    >>> ValueParser.fit("amount", ["10,50 €"]).parse_value("1.250 €")
    {'normalized': '1250', 'currency': '€'}
    >>> ValueParser.fit("date", []).parse_value("März 2021")
    {'normalized': '2021-03'}
    """

    kind: str
    decimal_separator: DecimalSeparator = "."
    date_order: DateOrder = "day-first"

    @classmethod
    def fit(cls, value_type: str, examples: Iterable[str]) -> Self:
        """Return the parser for a key of `VALUE_TYPES`, with the conventions of `examples`."""
        kind, date_order = lookup_option("type", value_type, VALUE_TYPES)
        values = [value[:_MAX_VALUE_LENGTH] for value in examples]
        numerals = [numeral for value in values for numeral in _NUMERAL.findall(value)]
        return cls(
            kind,
            infer_decimal_separator(pl.Series(numerals, dtype=pl.String)),
            date_order or infer_date_order(pl.Series(values, dtype=pl.String)),
        )

    @property
    def column_suffixes(self) -> tuple[str, ...]:
        """The keys of the result of `parse_value`."""
        return ("normalized", "currency") if self.kind == "amount" else ("normalized",)

    def parse_value(self, value: str) -> dict[str, str]:
        """Return an ISO 8601 date or a decimal numeral, and any currency. Unknown parts are ""."""
        if not value.strip() or len(value) > _MAX_VALUE_LENGTH:
            return dict.fromkeys(self.column_suffixes, "")
        if self.kind == "date":
            return {"normalized": _parse_date(value, self.date_order)}
        parts = {"normalized": _parse_number(value, self.decimal_separator)}
        if self.kind == "amount":
            from price_parser import Price

            parts["currency"] = Price.fromstring(value).currency or ""
        return parts


def validate_value_type(value_type: str | None) -> None:
    """Raise `InputError` unless `value_type` is None or a key of `VALUE_TYPES`."""
    if value_type is not None:
        lookup_option("type", value_type, VALUE_TYPES)


def insert_typed_columns(table: pl.DataFrame, parsers: Mapping[str, ValueParser]) -> pl.DataFrame:
    """Return `table` with `NAME_normalized`, and `NAME_currency` for amounts, after each field.

    Parameters
    ----------
    table : polars.DataFrame
        A string column for each field. Several values are joined by `VALUE_SEPARATOR`, and so
        are their results.
    parsers : mapping of str to ValueParser
        By the name of the field.
    """
    columns, names = [], set(table.columns)
    for column in table.iter_columns():
        columns.append(column)
        if (parser := parsers.get(column.name)) is None:
            continue
        parts = {
            cell: [parser.parse_value(value) for value in (cell or "").split(VALUE_SEPARATOR)]
            for cell in column.unique()
        }
        for suffix in parser.column_suffixes:
            name = f"{column.name}_{suffix}"
            while name in names:
                name += "_"
            names.add(name)
            cells = {
                cell: VALUE_SEPARATOR.join(part[suffix] for part in cell_parts)
                for cell, cell_parts in parts.items()
            }
            columns.append(pl.Series(name, [cells[cell] for cell in column], pl.String))
    return pl.DataFrame(columns)


@lru_cache(_CACHE_SIZE)
def _parse_number(value: str, decimal_separator: DecimalSeparator) -> str:
    """Return "" for a range, or for a numeral that a word such as "million" multiplies."""
    matches = list(_NUMERAL.finditer(value))
    if len(matches) != 1 or _MAGNITUDE.match(value, matches[0].end()):
        return ""
    number = parse_numbers(pl.Series([matches[0][0]]), decimal_separator)[0]
    # Integers that a float can't hold would be altered.
    if number is None or abs(number) >= 2**53:
        return ""
    return format(Decimal(repr(number)).normalize(), "f")


@lru_cache(_CACHE_SIZE)
def _parse_date(value: str, date_order: DateOrder) -> str:
    """Return only the components that `value` states, so the result never depends on today."""
    if year := _YEAR.fullmatch(value):
        return year[1]
    orders = ["DMY", "MDY"] if date_order == "day-first" else ["MDY", "DMY"]
    for order in ["YMD"] if _LEADING_YEAR.match(value) else orders:
        first, second = (
            _get_date_parser(order, reference).get_date_data(value).date_obj
            for reference in _REFERENCE_DATES
        )
        if first and second:
            pairs = list(zip(*(f"{date:%F}".split("-") for date in (first, second)), strict=True))
            count = next((index for index, (a, b) in enumerate(pairs) if a != b), len(pairs))
            return "-".join(component for component, _ in pairs[:count])
    return ""


@cache
def _get_date_parser(order: str, reference: datetime) -> Any:
    from dateparser.date import DateDataParser

    settings = {"DATE_ORDER": order, "RELATIVE_BASE": reference, "PARSERS": ["absolute-time"]}
    return DateDataParser(settings=settings, try_previous_locales=False)
