"""A compared column: its kind, its weight and the normalisation of its values."""

from dataclasses import dataclass, replace

import polars as pl

from askless.features import parsers
from askless.storage.stored_types import stored_type
from askless.tasks.dedupe.phones import normalize_phone_numbers
from askless.tasks.dedupe.placeholders import is_placeholder

FIELD_KINDS = ("text", "name", "address", "long text", "phone", "email", "date", "number", "code")
MAX_VALUE_CHARACTERS = 2_000
STREET_ABBREVIATIONS = {
    "street": "st", "avenue": "ave", "road": "rd", "boulevard": "blvd", "drive": "dr", "lane": "ln",
}  # fmt: skip
_ADDRESS_ABBREVIATIONS = STREET_ABBREVIATIONS | {
    "place": "pl", "north": "n", "south": "s", "east": "e", "west": "w",
}  # fmt: skip
_ADDRESS_REPLACEMENTS = {
    f" {word} ": f" {short} " for word, short in _ADDRESS_ABBREVIATIONS.items()
}
_DELIMITER = "\x00"
_FORMATTED_KINDS = ("long text", "phone", "date", "number")
_SYMBOL_PATTERN = r"[\p{Sm}\p{Sc}\p{So}%*--[|™®©\x{fffd}]]|\pL#|(^|\s)-\d|\d[./]\d"
"""Mathematical, currency and other symbols, a sharp, a minus sign, a decimal point or a slash."""


@stored_type(
    "dedupe.comparison_field",
    {
        "name": "name",
        "kind": "kind",
        "weight": "weight",
        "decimal_separator": "decimal_separator",
        "date_order": "date_order",
        "phone_digit_limit": "phone_digit_limit",
        "is_detailed": "is_detailed",
    },
)
@dataclass(frozen=True)
class ComparisonField:
    """A column that records are compared by.

    Attributes
    ----------
    name : str
    kind : str
        One of `FIELD_KINDS`.
    weight : float
        From 0 to 1: the column's fill rate times its normalised collision entropy.
    decimal_separator, date_order : str or None
        The fitted format of a number or a date column. Format 1 models stored none.
    phone_digit_limit : int or None
        Format 1 models compare only this many trailing digits of a phone number. None is all.
    is_detailed : bool
        Whether placeholders count as missing, and pairs get the detail features of `similarity`.
        It is false in the models that were saved before those features existed.
    """

    name: str
    kind: str
    weight: float
    decimal_separator: parsers.DecimalSeparator | None = None
    date_order: parsers.DateOrder | None = None
    phone_digit_limit: int | None = 9
    is_detailed: bool = False

    @classmethod
    def fit(cls, column: pl.Series, kind: str) -> ComparisonField:
        """Return a field of weight 1, with its number or date format inferred from `column`."""
        field = cls(column.name, kind, 1.0, phone_digit_limit=None, is_detailed=True)
        return field.fit_format(column)

    @property
    def needs_format(self) -> bool:
        """Whether this is a number or date field without a fitted format."""
        return self.kind in ("number", "date") and not (self.decimal_separator or self.date_order)

    def fit_format(self, column: pl.Series) -> ComparisonField:
        """Return this field with its number or date format inferred from `column`."""
        if self.kind == "number":
            return replace(self, decimal_separator=parsers.infer_decimal_separator(column.unique()))
        if self.kind == "date":
            return replace(self, date_order=parsers.infer_date_order(column.unique()))
        return self

    def extract_symbols(self, cells: pl.Series) -> pl.Series:
        """Return the characters that `normalize_cells` erases, although they can change a value.

        Examples
        --------
        >>> cells = pl.Series(["X30+", "C#, -5", "1.5", "Acme, Ltd."])
        >>> ComparisonField("title", "text", 1).extract_symbols(cells).to_list()
        ['+', '#-', '.', '']
        """
        symbols = pl.repeat("", len(cells), eager=True)
        if self.kind in _FORMATTED_KINDS:
            return symbols
        if not len(rows := cells.str.contains(_SYMBOL_PATTERN).arg_true()):
            return symbols
        matches = cells.gather(rows).str.normalize("NFKC").str.extract_all(_SYMBOL_PATTERN)
        return symbols.scatter(rows, matches.list.join("").str.replace_all(r"[\w\s]", ""))

    def normalize_cells(self, cells: pl.Series) -> pl.Series:
        """Return `cells` without case, accents and punctuation. A missing value becomes empty."""
        is_missing = is_placeholder(cells) if self.is_detailed else ~parsers.is_present(cells)
        text = cells.set(is_missing, "").str.slice(0, MAX_VALUE_CHARACTERS)
        if self.kind == "number":
            numbers = parsers.parse_numbers(text, self.decimal_separator or ".")
            return numbers.cast(pl.String).str.strip_suffix(".0").fill_null("")
        if self.kind == "date":
            dates = parsers.parse_dates(text, self.date_order or "day-first").cast(pl.Date)
            text = dates.dt.to_string("%Y%m%d").fill_null(text)
        if text.is_empty():
            return text
        # A pattern runs several times as fast over one long string as over many short ones.
        if text.str.contains(_DELIMITER, literal=True).any():
            text = text.str.replace_all(_DELIMITER, " ", literal=True)
        joined = self._normalize_text(" " + text.str.join(f" {_DELIMITER} ") + " ")
        text = joined.str.split(_DELIMITER).explode().str.strip_chars().alias(cells.name)
        if self.kind != "phone":
            return text
        if self.phone_digit_limit is None:
            return normalize_phone_numbers(text)
        digits = text.str.replace(r"\.0$", "").str.replace_all(r"\D", "")
        return digits.str.tail(self.phone_digit_limit)

    def _normalize_text(self, text: pl.Series) -> pl.Series:
        if text.str.contains(r"[^\x00-\x7f]").any():
            text = text.str.normalize("NFKD")
        text = text.str.to_lowercase().str.replace_all("ß", "ss")
        text = text.str.replace_all(r"[\x{300}-\x{36f}'\x{2019}]", "")
        if self.kind == "phone":
            return text
        if self.kind in ("code", "date"):
            return text.str.replace_all(r"[^\p{L}\p{M}\p{N}\x00]+", "")
        # A model number is written with or without its hyphens.
        text = text.str.replace_all(r"(\w)[-/](\w*\d)|(\d\w*)[-/](\w)", "$1$2$3$4")
        text = text.str.replace_all(r"[^\p{L}\p{M}\p{N}\x00 ]+", " ")
        if self.kind == "address":  # Adjacent words share a space, so one pass may miss some.
            text = text.str.replace_many(_ADDRESS_REPLACEMENTS)
            text = text.str.replace_many(_ADDRESS_REPLACEMENTS)
        return text.str.replace_all("  +", " ")
