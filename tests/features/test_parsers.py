"""Number and date formats are fitted once, and each cell is parsed independently."""

from datetime import date

import polars as pl
import pytest

from askless.features import parsers


@pytest.mark.parametrize(
    ("cell", "with_point", "with_comma"),
    [
        ("2.500", 2.5, 2500),
        ("2,500", 2500, 2.5),
        ("2.5", 2.5, 2.5),
        ("2,5", 2.5, 2.5),
        ("0.500", 0.5, 0.5),
        ("$1,250.50", 1250.5, 1250.5),
        ("1.250,50 €", 1250.5, 1250.5),
        ("1,250,000", 1_250_000, 1_250_000),
        ("1.250.000", 1_250_000, 1_250_000),
        ("1.5e3", 1500, 1500),
        ("10.0.0.1", None, None),
        ("inf", None, None),
        ("", None, None),
    ],
)
def test_decimal_separator_affects_only_ambiguous_numbers(cell, with_point, with_comma):
    column = pl.Series([cell, "1,5", "2,5", "3,5"])
    parsed = [parsers.parse_numbers(column, separator)[0] for separator in (".", ",")]
    assert parsed == [with_point, with_comma]


@pytest.mark.parametrize(
    ("cell", "day_first", "month_first"),
    [
        ("02/11/2024", date(2024, 11, 2), date(2024, 2, 11)),
        ("02.11.24", date(2024, 11, 2), date(2024, 2, 11)),
        ("30/01/2024", date(2024, 1, 30), date(2024, 1, 30)),
        ("01/30/2024", date(2024, 1, 30), date(2024, 1, 30)),
        ("2024-02-11", date(2024, 2, 11), date(2024, 2, 11)),
        ("30/30/2024", None, None),
    ],
)
def test_date_order_affects_only_ambiguous_dates(cell, day_first, month_first):
    column = pl.Series([cell, "12/25/2024", "12/26/2024"])
    parsed = [
        parsers.parse_dates(column, order).cast(pl.Date)[0]
        for order in ("day-first", "month-first")
    ]
    assert parsed == [day_first, month_first]


def test_formats_are_inferred_from_unambiguous_cells():
    assert parsers.infer_decimal_separator(pl.Series(["2.500", "3,25"])) == ","
    assert parsers.infer_decimal_separator(pl.Series(["2,500"])) == "."
    assert parsers.infer_date_order(pl.Series(["02/11/2024", "01/30/2024"])) == "month-first"
    assert parsers.infer_date_order(pl.Series(["02/11/2024"])) == "day-first"
