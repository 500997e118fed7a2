"""Rows, batches and column names: the types that all table readers share."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import batched
from typing import NamedTuple

import polars as pl

BATCH_ROWS = 20_000
_EXCERPT_CHARACTERS = 60


class Row(NamedTuple):
    """The cells of a row, with its 1-based number in the file."""

    number: int
    cells: Sequence[str]


class Batch(NamedTuple):
    """Consecutive rows of a table.

    Attributes
    ----------
    frame : polars.DataFrame
        String columns without nulls.
    row_numbers : sequence of int
        The 1-based number of each row in the file.
    notes : tuple of str
        Messages for the user about rows that were left out.
    """

    frame: pl.DataFrame
    row_numbers: Sequence[int]
    notes: tuple[str, ...] = ()


def normalize_column_name(name: str) -> str:
    """Normalize a column name: fold case, and remove whitespace, underscores and hyphens."""
    return "".join(name.casefold().replace("_", " ").replace("-", " ").split())


def find_column(name: str, columns: Collection[str]) -> str | None:
    """Find the column that a user means by `name`.

    Parameters
    ----------
    name : str
        A column name as the user typed it.
    columns : collection of str
        The available column names.

    Returns
    -------
    str or None
        The exact match, else the first match that ignores case, whitespace, underscores and
        hyphens, else None.

    Examples
    --------
    >>> find_column("first_name", ["ID", "First Name"])
    'First Name'
    """
    if name in columns:
        return name
    normalized = normalize_column_name(name)
    return next((column for column in columns if normalize_column_name(column) == normalized), None)


def has_columns(cells: Sequence[str], names: Sequence[str]) -> bool:
    """Return whether `find_column` finds each of `names` in `cells`."""
    return all(find_column(name, cells) is not None for name in names)


def get_filled_cells(cells: Iterable[str]) -> list[str]:
    """Return the cells that are not blank, stripped of whitespace."""
    return list(filter(None, map(str.strip, cells)))


def describe_row(row: Row) -> str:
    """Format the number and the first characters of a row for a message."""
    text = ", ".join(get_filled_cells(row.cells))
    excerpt = text if len(text) <= _EXCERPT_CHARACTERS else f"{text[:_EXCERPT_CHARACTERS]}..."
    return f"row {row.number} ({excerpt!r})"


def build_batch(names: Sequence[str], rows: Sequence[Row]) -> Batch:
    """Build a batch from rows that have one cell for each of `names`."""
    columns = {name: [row.cells[index] for row in rows] for index, name in enumerate(names)}
    frame = pl.DataFrame(columns, dict.fromkeys(names, pl.String))
    return Batch(frame, [row.number for row in rows])


def build_batches(names: Sequence[str], rows: Iterable[Row]) -> Iterator[Batch]:
    """Group `rows` into batches of at most `BATCH_ROWS`. The first batch may be empty."""
    chunks = batched(rows, BATCH_ROWS, strict=False)
    yield build_batch(names, next(chunks, ()))
    for chunk in chunks:
        yield build_batch(names, chunk)
