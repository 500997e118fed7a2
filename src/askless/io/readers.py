"""Read any supported file as a table of strings, whole or in batches."""

import logging
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import batched, chain, islice
from pathlib import Path

import polars as pl

from askless.core import limits
from askless.core.errors import describe_unknown
from askless.io.delimited import read_delimited
from askless.io.grid import BATCH_ROWS, Batch, find_column, has_columns
from askless.io.html_pages import is_page_source, read_page_batches
from askless.io.json_reader import read_json
from askless.io.parquet import list_parquet_files, read_parquet
from askless.io.ris import is_ris, read_ris
from askless.io.source import FileSource
from askless.io.totals import drop_totals_rows

logger = logging.getLogger(__name__)

_MAGIC_BYTES = 16
_PARQUET_MAGIC = b"PAR1"
_SQLITE_MAGIC = b"SQLite format"
_WORKBOOK_MAGICS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_PLAIN_TEXT_SUFFIXES = (".txt", "")
_TAB_SAMPLE_LINES = 20


class TableFormat(Enum):
    """The file format of a table. Each value is its name in messages."""

    DELIMITED = "delimited text"
    LINES = "one item a line"
    JSON = "JSON"
    RIS = "RIS"
    WORKBOOK = "workbook"
    PARQUET = "Parquet"
    HTML = "HTML pages"


@dataclass(frozen=True)
class Table:
    """The rows of a file, or a batch of them.

    Attributes
    ----------
    source : FileSource
        The file and its read options.
    frame : polars.DataFrame
        String columns. A missing value is the empty string.
    row_numbers : sequence of int
        The 1-based number of each row in the file.
    format : TableFormat
        The detected file format.
    notes : tuple of str
        Messages that name title and totals rows. ``str(table)`` includes them.
    """

    source: FileSource
    frame: pl.DataFrame
    row_numbers: Sequence[int]
    format: TableFormat
    notes: tuple[str, ...] = ()

    @property
    def kind(self) -> str:
        """The format and, for text, the encoding, as shown to the user."""
        if self.format in (TableFormat.WORKBOOK, TableFormat.PARQUET, TableFormat.HTML):
            return self.format.value
        return f"{self.format.value}, {self.source.codec}"

    def require_column(self, name: str, flag: str = "") -> str:
        """Return the column that matches `name`, or raise an `InputError` that cites `flag`."""
        if (column := self.find_column(name)) is None:
            advice = f" ({flag})" if flag else ""
            raise self.source.create_error(
                describe_unknown("column", name, self.frame.columns) + advice
            )
        return column

    def find_column(self, *names: str) -> str | None:
        """Return the column for the first of `names` that `find_column` matches, or None."""
        return next(filter(None, (find_column(name, self.frame.columns) for name in names)), None)

    def __str__(self) -> str:
        summary = f"{self.frame.height:,} rows from {self.source.path} ({self.kind})"
        return "; ".join([summary, *self.notes])


def read_table(source: FileSource, expected_columns: Sequence[str] = ()) -> Table:
    """Read a whole file. The caller shows `Table.notes`, usually through ``str(table)``.

    Parameters
    ----------
    source : FileSource
        The file and its read options.
    expected_columns : sequence of str, optional
        Column names that help to find the header and the worksheet. They need not exist.

    Raises
    ------
    InputError
        If the file is unreadable or malformed, or exceeds a limit.
    """
    table_format = _detect_format(source, expected_columns)
    frames, row_numbers, notes = [], array("q"), list[str]()
    for batch in _read_format(source, table_format, expected_columns):
        _check_limits(source, batch)
        frames.append(batch.frame)
        row_numbers.extend(batch.row_numbers)
        notes.extend(batch.notes)
        if len(row_numbers) > limits.MAX_ROWS:
            raise source.create_error(
                f"it has more than {limits.MAX_ROWS:,} rows, the limit of a project"
            )
    frame = pl.concat(frames, how="diagonal").fill_null("")
    return Table(source, frame, row_numbers, table_format, tuple(notes))


def read_batches(source: FileSource, expected_columns: Sequence[str] = ()) -> Iterator[Table]:
    """Stream a file with no limit on its rows, and log `Table.notes` as warnings.

    The parameters are those of `read_table`.

    Yields
    ------
    Table
        At least one batch, even if the file has only a header.
    """
    table_format = _detect_format(source, expected_columns)
    batches = _read_format(source, table_format, expected_columns)
    yield from _stream_tables(source, table_format, batches)


def read_partition_batches(source: FileSource, partition_path: Path) -> Iterator[Table]:
    """Stream one file of a Parquet directory, with its Hive partition columns.

    Parameters
    ----------
    source : FileSource
        The root directory of the dataset.
    partition_path : Path
        One of the paths from `list_parquet_files`, which may have been resolved.
    """
    return _stream_tables(source, TableFormat.PARQUET, read_parquet(source, [partition_path]))


def _stream_tables(
    source: FileSource, table_format: TableFormat, batches: Iterable[Batch]
) -> Iterator[Table]:
    for batch in batches:
        _check_limits(source, batch)
        for note in batch.notes:
            logger.warning("%s: %s", source.path, note)
        yield Table(source, batch.frame, batch.row_numbers, table_format, batch.notes)


def _check_limits(source: FileSource, batch: Batch) -> None:
    frame = batch.frame
    if not 0 < frame.width <= limits.MAX_COLUMNS:
        raise source.create_error(
            f"it has {frame.width:,} columns; 1 to {limits.MAX_COLUMNS:,} work"
        )
    is_too_long = pl.max_horizontal(pl.all().str.len_chars()) > source.max_cell_characters
    if len(indices := frame.select(is_too_long).to_series().arg_true()):
        problem = f"a cell has over {source.max_cell_characters:,} characters"
        raise source.create_error(problem, batch.row_numbers[indices[0]])


def _detect_format(source: FileSource, expected_columns: Sequence[str]) -> TableFormat:
    if Path(source.path).is_dir() and list_parquet_files(Path(source.path)):
        return TableFormat.PARQUET
    if is_page_source(source):
        return TableFormat.HTML
    with source.open_binary() as file:
        magic = file.read(_MAGIC_BYTES)
    if magic.startswith(_PARQUET_MAGIC) and source.suffix not in (".csv", ".txt"):
        return TableFormat.PARQUET
    if magic.startswith(_SQLITE_MAGIC):
        raise source.create_error("it is a project or another database, not a file of rows")
    if magic.startswith(_WORKBOOK_MAGICS):
        return TableFormat.WORKBOOK
    if source.suffix in _JSON_SUFFIXES:
        return TableFormat.JSON
    if is_ris(source):
        return TableFormat.RIS
    if source.suffix in _PLAIN_TEXT_SUFFIXES and not _is_delimited(source, expected_columns):
        return TableFormat.LINES
    return TableFormat.DELIMITED


def _is_delimited(source: FileSource, expected_columns: Sequence[str]) -> bool:
    """Return whether a `.txt` file is a table. Spreadsheets save tab-separated text as `.txt`."""
    if source.delimiter or source.header_row:
        return True
    lines = islice(source.read_lines(), _TAB_SAMPLE_LINES)
    rows = [line.rstrip("\n").split("\t") for line in lines if line.strip()]
    if expected_columns:
        return any(len(row) > 1 and has_columns(row, expected_columns[:1]) for row in rows)
    return len(rows) > 1 and len({len(row) for row in rows}) == 1 and len(rows[0]) > 1


def _read_format(
    source: FileSource, table_format: TableFormat, expected_columns: Sequence[str]
) -> Iterator[Batch]:
    match table_format:
        case TableFormat.DELIMITED:
            return drop_totals_rows(lambda: read_delimited(source, expected_columns))
        case TableFormat.WORKBOOK:
            from askless.io.workbook import read_worksheet  # openpyxl is slow to import

            batches = read_worksheet(source, expected_columns)
            return drop_totals_rows(lambda: iter(batches))
        case TableFormat.LINES:
            return _read_lines(source)
        case TableFormat.JSON:
            return read_json(source)
        case TableFormat.RIS:
            return read_ris(source)
        case TableFormat.HTML:
            return read_page_batches(source)
        case TableFormat.PARQUET:
            return read_parquet(source, list_parquet_files(Path(source.path)))


def _read_lines(source: FileSource) -> Iterator[Batch]:
    """Stream each line that is not blank as a row of the column `text`."""
    chunks = batched(source.read_lines(), BATCH_ROWS, strict=False)
    for chunk_index, chunk in enumerate(chain([next(chunks, ())], chunks)):
        texts = pl.Series("text", chunk, pl.String).str.strip_chars()
        indices = (texts != "").arg_true()
        yield Batch(texts[indices].to_frame(), (indices + chunk_index * BATCH_ROWS + 1).to_list())
