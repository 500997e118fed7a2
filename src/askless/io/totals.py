"""Detect a totals row at the end of a table."""

import math
import re
from collections.abc import Callable, Iterator
from functools import cache

import polars as pl

from askless.io.grid import Batch, Row, describe_row, get_filled_cells

_TAIL_ROWS = 5
"""How many final rows are examined. Footnotes may follow the totals row."""
_TOTAL_LABEL = re.compile(
    r"\W*((grand|sub|overall)[ -]?)?"
    r"(totals?|totale|totaal|totalt|sum|summe|somme|suma|gesamt(summe)?|razem|итого|合計|合计)\b",
    re.IGNORECASE,
)
_LABEL_SUFFIX = re.compile(r"( rows| records| count)?( \(.*\))?[\W\d]*", re.IGNORECASE)
_NUMBER = re.compile(r"[^\w]*\d[\d\s.,']*\W*([A-Z]{3})?")
_DECIMAL_SEPARATORS = (".", ",")
_RELATIVE_TOLERANCE = 1e-3
"""Displayed values are rounded, so their sum may differ from the displayed total."""


def drop_totals_rows(read_batches: Callable[[], Iterator[Batch]]) -> Iterator[Batch]:
    """Stream a table without its totals rows, and name each of them in `Batch.notes`.

    A row is dropped only if it has a label such as ``Total``, or an empty first cell, and its
    numbers match the rows above. A labelled row whose numbers don't match is kept and named,
    since it may be a record.

    Parameters
    ----------
    read_batches : callable
        Returns a new iterator of at least one batch. It is called a second time only if there is
        a candidate row to verify.
    """
    batches = read_batches()
    last = next(batches)
    for batch in batches:
        if batch.frame.height < _TAIL_ROWS:
            last = Batch(
                pl.concat([last.frame, batch.frame]),
                [*last.row_numbers, *batch.row_numbers],
                last.notes + batch.notes,
            )
        else:
            yield last
            last = batch

    notes, dropped_numbers = list(last.notes), set[int]()
    tail = map(
        Row, last.row_numbers[-_TAIL_ROWS:], last.frame.tail(_TAIL_ROWS).iter_rows(), strict=True
    )
    if candidates := [row for row in tail if _is_candidate(row)]:
        # A grand total below another totals row sums the same records.
        summarize = cache(lambda end: _summarize_rows(read_batches(), end))
        for row in candidates:
            if _matches_summary(row, *summarize(min(dropped_numbers, default=row.number))):
                dropped_numbers.add(row.number)
                notes.append(f"left out the totals in {describe_row(row)}")
            elif _has_total_label(row):
                notes.append(f"kept {describe_row(row)}, which may be a totals row")
    if dropped_numbers:
        is_kept = [number not in dropped_numbers for number in last.row_numbers]
        kept_numbers = [number for number in last.row_numbers if number not in dropped_numbers]
        last = Batch(last.frame.filter(pl.Series(is_kept)), kept_numbers)
    yield last._replace(notes=tuple(notes))


def _has_total_label(row: Row) -> bool:
    """Return whether the first value is a whole label: `Total:`, but not `Total Wine`."""
    label = get_filled_cells(row.cells)[0]
    match = _TOTAL_LABEL.match(label)
    return bool(match and _LABEL_SUFFIX.fullmatch(label, match.end()))


def _is_candidate(row: Row) -> bool:
    """Return whether `row` has only numbers after a total label or an empty first cell."""
    cells = get_filled_cells(row.cells)
    if len(row.cells) < 2 or not cells:
        return False
    if _TOTAL_LABEL.match(cells[0]):
        return all(_NUMBER.fullmatch(cell) for cell in cells[1:])
    return not row.cells[0].strip() and all(map(_NUMBER.fullmatch, cells))


def _summarize_rows(batches: Iterator[Batch], end: int) -> tuple[int, pl.DataFrame]:
    """Count the rows numbered below `end`, and sum their columns for each decimal separator."""
    row_count, sums = 0, []
    for batch in batches:
        frame = batch.frame.filter(pl.Series(batch.row_numbers, dtype=pl.Int64) < end)
        row_count += frame.height
        sums.append([_parse_numbers(frame, separator).sum() for separator in _DECIMAL_SEPARATORS])
    return row_count, pl.concat([pl.concat(frames).sum() for frames in zip(*sums, strict=True)])


def _matches_summary(row: Row, row_count: int, sums: pl.DataFrame) -> bool:
    """Return whether a number in `row` is its column's sum or, with a label, the row count."""
    if row_count < 2:
        return False
    frame = pl.DataFrame([row.cells], dict.fromkeys(sums.columns, pl.String), orient="row")
    is_labelled = _has_total_label(row)
    for separator, column_sums in zip(_DECIMAL_SEPARATORS, sums.iter_rows(), strict=True):
        values = _parse_numbers(frame, separator).row(0)
        for value, total in zip(values, column_sums, strict=True):
            if value and math.isclose(value, total, rel_tol=_RELATIVE_TOLERANCE):
                return True
            if is_labelled and value == row_count:
                return True
    return False


def _parse_numbers(frame: pl.DataFrame, decimal_separator: str) -> pl.DataFrame:
    signed = pl.all().str.replace(r"^\s*\((.*)\)\s*$", "-$1")  # accounting negatives
    digits = signed.str.replace_all(rf"[^-\d{decimal_separator}]", "").str.replace(",", ".")
    return frame.select(digits.cast(pl.Float64, strict=False))
