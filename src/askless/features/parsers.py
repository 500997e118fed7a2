"""Parse numbers and dates from string columns, and infer their formats."""

from typing import Literal

import polars as pl

type DecimalSeparator = Literal[".", ","]
type DateOrder = Literal["day-first", "month-first"]

_DAY_FIRST_FORMATS = ("%d-%m-%Y", "%d-%m-%y")
_MONTH_FIRST_FORMATS = ("%m-%d-%Y", "%m-%d-%y")
_UNAMBIGUOUS_FORMATS = ("%Y-%m-%d", "%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y", "%d-%b-%y")
_MISSING_VALUE_MARKERS = ["", "-", "?", "n/a", "na", "nan", "none", "null", "#n/a"]
_DECIMAL_COMMA = r"^[-+]?([\d.]*,(\d{1,2}|\d{4,})|(0|\d{4,}|\d+\.\d{3}),\d+)$"
_DECIMAL_POINT = r"^[-+]?([\d,]*\.(\d{1,2}|\d{4,})|(0|\d{4,}|\d+,\d{3})\.\d+)$"
_VALID_WITH_DECIMAL_COMMA = r"^[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][-+]?\d+)?$"


def is_blank(column: pl.Series) -> pl.Series:
    """Return whether each cell contains only whitespace and invisible format characters."""
    return ~column.str.contains(r"[^\s\p{Cf}]")


def is_present(column: pl.Series) -> pl.Series:
    """Return whether each cell is neither empty nor a missing-value marker such as N/A."""
    return ~column.str.strip_chars().str.to_lowercase().is_in(_MISSING_VALUE_MARKERS)


def infer_decimal_separator(column: pl.Series) -> DecimalSeparator:
    """Return the separator that most of the unambiguous numbers use, or a point on a tie."""
    cells = _strip_number_symbols(column)
    comma_count = cells.str.contains(_DECIMAL_COMMA).sum()
    return "," if comma_count > cells.str.contains(_DECIMAL_POINT).sum() else "."


def parse_numbers(column: pl.Series, decimal_separator: DecimalSeparator = ".") -> pl.Series:
    """Parse each cell as a number, independently of the other cells.

    Parameters
    ----------
    column : polars.Series
        Strings.
    decimal_separator : {".", ","}
        Resolves ambiguous cells such as ``1,250``.

    Returns
    -------
    polars.Series
        Floats, null where a cell is not a finite number.

    Examples
    --------
    >>> parse_numbers(pl.Series(["1.250", "3,25 €", "2.5", "x"]), ",").to_list()
    [1250.0, 3.25, 2.5, None]
    """
    cells = _strip_number_symbols(column)
    with_point = cells.str.replace_all(r",(\d{3})\b", "$1").cast(pl.Float64, strict=False)
    with_comma = cells.str.replace_all(".", "", literal=True).str.replace(",", ".")
    uses_comma = cells.str.contains(_DECIMAL_COMMA)
    if decimal_separator == ",":
        uses_comma |= cells.str.contains(_VALID_WITH_DECIMAL_COMMA)
    else:
        uses_comma |= cells.str.contains(_VALID_WITH_DECIMAL_COMMA) & with_point.is_null()
    parsed = with_comma.cast(pl.Float64, strict=False).zip_with(uses_comma, with_point)
    return parsed.set(~parsed.is_finite().fill_null(False), None)


def infer_date_order(column: pl.Series) -> DateOrder:
    """Return the order under which most cells are valid dates, or day-first on a tie."""
    cells = _normalize_dates(column)
    day_first_failures = _parse_dates(cells, _DAY_FIRST_FORMATS).null_count()
    month_first_failures = _parse_dates(cells, _MONTH_FIRST_FORMATS).null_count()
    return "month-first" if month_first_failures < day_first_failures else "day-first"


def parse_dates(column: pl.Series, date_order: DateOrder = "day-first") -> pl.Series:
    """Parse each cell as a date, independently of the other cells.

    Parameters
    ----------
    column : polars.Series
        Strings.
    date_order : {"day-first", "month-first"}
        Resolves ambiguous cells such as ``03/04/2024``. A cell that is valid only in the other
        order is parsed in that order.

    Returns
    -------
    polars.Series
        Days since 1970-01-01, null where a cell is not a date.

    Examples
    --------
    >>> column = pl.Series(["02/01/1970", "01.31.1970", "1970-01-03 12:00", "4 Jan 1970"])
    >>> parse_dates(column).to_list()
    [1, 30, 2, 3]
    """
    if date_order == "day-first":
        ambiguous_formats = _DAY_FIRST_FORMATS + _MONTH_FIRST_FORMATS
    else:
        ambiguous_formats = _MONTH_FIRST_FORMATS + _DAY_FIRST_FORMATS
    return _parse_dates(_normalize_dates(column), _UNAMBIGUOUS_FORMATS + ambiguous_formats)


def parse_format1_numbers(column: pl.Series) -> pl.Series:
    """Parse numbers as release 0.1.0 did: all with the separator inferred from `column`."""
    cells = _strip_number_symbols(column)
    if infer_decimal_separator(column) == ",":
        cells = cells.str.replace_all(".", "", literal=True).str.replace(",", ".")
    parsed = cells.str.replace_all(r",(\d{3})\b", "$1").cast(pl.Float64, strict=False)
    return parsed.set(~parsed.is_finite().fill_null(False), None)


def parse_format1_dates(column: pl.Series) -> pl.Series:
    """Parse dates as release 0.1.0 did: all in the order inferred from `column`."""
    is_day_first = infer_date_order(column) == "day-first"
    ambiguous_formats = _DAY_FIRST_FORMATS if is_day_first else _MONTH_FIRST_FORMATS
    return _parse_dates(_normalize_dates(column), _UNAMBIGUOUS_FORMATS + ambiguous_formats)


def compute_parse_rate(parsed: pl.Series, column: pl.Series) -> float:
    """Return the fraction of the non-missing cells of `column` that are not null in `parsed`."""
    return (len(parsed) - parsed.null_count()) / max(int(is_present(column).sum()), 1)


def _strip_number_symbols(column: pl.Series) -> pl.Series:
    cells = column.str.normalize("NFKC")
    return cells.str.replace_all(r"[\p{Sc}%\s'’]", "").str.replace("−", "-")  # noqa: RUF001


def _normalize_dates(column: pl.Series) -> pl.Series:
    cells = column.str.normalize("NFKC").str.strip_chars().str.replace(r"[T ]\d\d?:\d\d.*$", "")
    return cells.str.replace_all(r"[\s,./-]+", "-")


def _parse_dates(cells: pl.Series, formats: tuple[str, ...]) -> pl.Series:
    """Return days since 1970-01-01 under the first of `formats` that matches each cell."""
    candidates = []
    for date_format in formats:
        # A year must have the number of digits that the format specifies.
        year = r"\d{4}" if "%Y" in date_format else r"\d{2}"
        has_year = cells.str.contains(f"^{year}-" if date_format.startswith("%Y") else f"-{year}$")
        candidates.append(cells.set(~has_year, None).str.to_date(date_format, strict=False))
    return pl.select(pl.coalesce(candidates)).to_series().cast(pl.Int64)
