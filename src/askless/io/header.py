"""Detect the header row of delimited text or a worksheet, below any title rows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from askless.core import limits
from askless.io.grid import Row, describe_row, get_filled_cells, has_columns
from askless.io.source import FileSource

DELIMITER_ADVICE = (
    "Quote cells that hold the delimiter, or name it with --delimiter; "
    "if each line is one item, give the file the ending .txt"
)
_SAMPLE_ROWS = 50
_MAX_SAMPLE_WIDTH = 10 * limits.MAX_COLUMNS
_MAX_TITLE_ROWS = 15
_MAX_TITLE_CELLS = 2
_MIN_ONE_COLUMN_TITLE_WORDS = 3
_MAX_DESCRIBED_ROWS = 3
_NUMERIC_START = re.compile(r"\s*[-+]?\d")
_DIGIT = re.compile(r"\d")
_TITLE_MARKER = re.compile(r"\b\d{4}\b|\d[-/.]\d|:\s*$|: ")
"""A year, a date or a `key: value` colon."""


@dataclass(frozen=True)
class Header:
    """The result of header detection.

    Attributes
    ----------
    names : list of str
        Unique, non-empty column names.
    sampled_rows : list of Row
        The rows below the header that detection consumed.
    notes : tuple of str
        A message that names the rows above the header, if there are any.
    """

    names: list[str]
    sampled_rows: list[Row]
    notes: tuple[str, ...]


def detect_header(
    source: FileSource, rows: Iterator[Row], expected_columns: Sequence[str]
) -> Header:
    """Consume the first rows of a table and find the header among them.

    Parameters
    ----------
    source : FileSource
        Its `header_row`, if set, overrides detection.
    rows : iterator of Row
        All rows from the start of the file.
    expected_columns : sequence of str
        A row that contains all of these names is preferred.

    Raises
    ------
    InputError
        If there are no rows, or the header candidate looks like data.
    """
    filled_rows = (row for row in rows if get_filled_cells(row.cells))
    sample = list(islice(filled_rows, _SAMPLE_ROWS + max(source.header_row or 0, 0)))
    if not sample:
        raise source.create_error("it is empty")
    if (width := max(len(row.cells) for row in sample)) > _MAX_SAMPLE_WIDTH:
        raise source.create_error(f"it has {width:,} columns; 1 to {limits.MAX_COLUMNS:,} work")
    index = _find_header_index(source, sample, expected_columns)
    names = [cell.strip() for cell in sample[index].cells]
    used_width = max(_get_extent(row) for row in sample[index:])
    notes = (_describe_titles(sample[:index]),) if index and source.header_row is None else ()
    return Header(_make_unique(names[:used_width]), sample[index + 1 :], notes)


def align_rows(source: FileSource, rows: Iterable[Row], width: int) -> Iterator[Row]:
    """Pad or trim each row to `width` cells, and skip blank rows.

    Raises
    ------
    InputError
        If a row has a value beyond `width`.
    """
    for row in rows:
        if not any(map(str.strip, row.cells)):
            continue
        if len(row.cells) == width:
            yield row
        elif get_filled_cells(row.cells[width:]):
            problem = f"it has {len(row.cells)} cells and the header has {width}"
            raise source.create_error(f"{problem}. {DELIMITER_ADVICE}", row.number)
        else:
            yield Row(row.number, [*row.cells[:width], *[""] * (width - len(row.cells))])


def _find_header_index(
    source: FileSource, sample: list[Row], expected_columns: Sequence[str]
) -> int:
    if source.header_row is not None:
        if source.header_row not in (numbers := [row.number for row in sample]):
            raise source.create_error("--header-row names a blank row", source.header_row)
        return numbers.index(source.header_row)

    extents = [_get_extent(row) for row in sample]
    table_width = sorted(extents)[len(extents) * 3 // 4]
    wide = [index for index, extent in enumerate(extents) if extent > table_width / 2]
    if expected_columns:
        named = [i for i, row in enumerate(sample) if has_columns(row.cells, expected_columns)]
        if named:
            return min(set(named) & set(wide) or named)

    index = _skip_titles(sample, wide[0], table_width)
    header = sample[index]
    numeric_starts = [_NUMERIC_START.match(row.cells[0]) for row in sample[index : index + 3]]
    if (len(numeric_starts) == 3 and all(numeric_starts)) or all(
        map(_NUMERIC_START.match, header.cells)
    ):
        raise source.create_error(
            "this looks like data, not column names. Add a header, or confirm it with "
            "--header-row; if each line is one item, give the file the ending .txt",
            header.number,
        )
    return index


def _skip_titles(sample: list[Row], start: int, table_width: int) -> int:
    """Return the index of a better header below `sample[start]`, or else `start`."""
    for index in range(start + 1, min(start + _MAX_TITLE_ROWS, len(sample) - 1)):
        titles, candidate, body = sample[start:index], sample[index], sample[index + 1 :]
        if not _is_name_row(candidate, table_width):
            continue
        name_count = len(get_filled_cells(candidate.cells))
        title_cell_count = max(len(get_filled_cells(row.cells)) for row in titles)
        is_separated = (
            candidate.number > titles[-1].number + 1 and body[0].number == candidate.number + 1
        )
        has_marker = any(_TITLE_MARKER.search(cell) for cell in titles[0].cells)
        is_sparse = title_cell_count < name_count
        is_short = title_cell_count <= _MAX_TITLE_CELLS

        if name_count == 1:
            is_phrase = len(" ".join(titles[0].cells).split()) >= _MIN_ONE_COLUMN_TITLE_WORDS
            is_shorter = len("".join(candidate.cells)) < len("".join(titles[0].cells))
            if len(titles) == 1 and is_separated and is_shorter and (has_marker or is_phrase):
                return index
        elif (
            (is_sparse and _names_numeric_column(candidate, body))
            or (is_sparse and is_short and (is_separated or has_marker))
            or (
                has_marker and is_separated and (is_short or _names_numeric_column(candidate, body))
            )
            # Merged cells that group columns are saved as a half-empty row.
            or (len(titles) == 1 and 2 < 2 * title_cell_count <= name_count)
        ):
            return index
    return start


def _is_name_row(row: Row, table_width: int) -> bool:
    """Return whether `row` has a distinct, non-numeric value in every column."""
    names = get_filled_cells(row.cells)
    return len(set(names)) == len(names) >= table_width and not any(
        _NUMERIC_START.match(name) or _TITLE_MARKER.search(name) for name in names
    )


def _names_numeric_column(row: Row, body: list[Row]) -> bool:
    """Return whether a cell without digits stands above a column whose cells all have some."""
    return len(body) > 1 and any(
        name.strip()
        and not _DIGIT.search(name)
        and all(_DIGIT.search("".join(below.cells[index : index + 1])) for below in body)
        for index, name in enumerate(row.cells)
    )


def _get_extent(row: Row) -> int:
    """Return the 1-based position of the last cell that is not blank."""
    return max(position for position, cell in enumerate(row.cells, 1) if cell.strip())


def _describe_titles(rows: list[Row]) -> str:
    described = ", ".join(map(describe_row, rows[:_MAX_DESCRIBED_ROWS]))
    if (remaining := len(rows) - _MAX_DESCRIBED_ROWS) > 0:
        described += f" and {remaining} more"
    return f"left out {described} above the header"


def _make_unique(names: list[str]) -> list[str]:
    unique: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = name or f"column {position}"
        while name in unique:
            name = f"{name} ({position})"
        unique[name] = None
    return list(unique)
