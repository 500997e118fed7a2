"""Read CSV, TSV and other delimited text in batches."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import length_hint

import polars as pl

from askless.io.dialect import Dialect, detect_dialect
from askless.io.grid import BATCH_ROWS, Batch, Row, build_batch
from askless.io.header import DELIMITER_ADVICE, align_rows, detect_header
from askless.io.source import FileSource


def read_delimited(source: FileSource, expected_columns: Sequence[str]) -> Iterator[Batch]:
    """Stream the rows below the header.

    Polars parses each block of lines that follows RFC 4180. The `csv` module parses the other
    blocks, because it accepts a quote inside an unquoted cell and locates errors by row.

    Parameters
    ----------
    source : FileSource
        The file and its read options.
    expected_columns : sequence of str
        Column names that help to find the header.
    """
    csv.field_size_limit(source.max_cell_characters)
    dialect = detect_dialect(source, expected_columns)
    lines = islice(source.read_lines(), dialect.skip_lines, None)
    parser = _RowParser(source, dialect, next_row_number=1 + dialect.skip_lines)
    header = detect_header(source, parser.parse_rows(lines), expected_columns)
    width = len(header.names)
    first_batch = build_batch(header.names, list(align_rows(source, header.sampled_rows, width)))
    yield first_batch._replace(notes=header.notes)

    while block := list(islice(lines, BATCH_ROWS)):
        text = "".join(block)
        if dialect.has_quoting and text.count('"') % 2:
            block += _read_to_closing_quote(lines)
            text = "".join(block)
        frame = _parse_with_polars(text, dialect, header.names)
        if frame is None:
            rows = parser.parse_block(block, lines)
            yield build_batch(header.names, list(align_rows(source, rows, width)))
        else:
            yield _drop_blank_rows(frame, parser.next_row_number)
            parser.next_row_number += frame.height


class _RowParser:
    """Parses rows with the `csv` module, and counts them across blocks."""

    def __init__(self, source: FileSource, dialect: Dialect, next_row_number: int) -> None:
        self.source = source
        self.dialect = dialect
        self.next_row_number = next_row_number

    def parse_rows(self, lines: Iterator[str]) -> Iterator[Row]:
        """Parse rows lazily, consuming no line beyond the last row yielded."""
        try:
            for cells in self.dialect.parse(lines):
                self.next_row_number += 1
                yield Row(self.next_row_number - 1, cells)
        except csv.Error as error:
            problem = (
                f"a cell has over {self.source.max_cell_characters:,} characters, or an open quote"
                if "field limit" in str(error)
                else "a quote is never closed, or one inside a quoted cell isn't doubled. "
                + DELIMITER_ADVICE
            )
            raise self.source.create_error(problem, self.next_row_number) from None

    def parse_block(self, block: list[str], following_lines: Iterator[str]) -> Iterator[Row]:
        """Parse the rows that start in `block`. The last may end in `following_lines`."""
        block_lines = iter(block)
        for row in self.parse_rows(chain(block_lines, following_lines)):
            yield row
            if not length_hint(block_lines):
                return


def _read_to_closing_quote(lines: Iterator[str]) -> Iterator[str]:
    for line in islice(lines, BATCH_ROWS):
        yield line
        if line.count('"') % 2:
            return


def _parse_with_polars(text: str, dialect: Dialect, names: list[str]) -> pl.DataFrame | None:
    """Parse `text`, or return None if it deviates from RFC 4180 or has a row that is too wide."""
    if dialect.skip_initial_space or not dialect.delimiter.isascii():
        return None
    if dialect.has_quoting and not _has_standard_quoting(text, dialect.delimiter):
        return None
    # A leading row fixes the width, and keeps Polars from taking data for a compression header.
    leading_row = dialect.delimiter.join("_" * len(names))
    try:
        frame = pl.read_csv(
            f"{leading_row}\n{text.removesuffix('\n')}\n".encode(),
            has_header=False,
            separator=dialect.delimiter,
            quote_char='"' if dialect.has_quoting else None,
            infer_schema=False,
            empty_string_is_null=False,
        )
    except pl.exceptions.PolarsError:
        return None
    if frame.width != len(names):
        return None
    frame.columns = names
    return frame.slice(1).fill_null("")


def _has_standard_quoting(text: str, delimiter: str) -> bool:
    """Return whether every quote is part of a quoted cell. Polars drops other quotes silently."""
    boundary = rf"\n\x{{{ord(delimiter):x}}}"
    quoted_cell = r'"(?:[^"]|"")*"'
    cell = rf'(?:{quoted_cell}|[^"{boundary}]*)'
    return bool(pl.Series([text]).str.contains(rf"\A{cell}(?:[{boundary}]{cell})*\z").item())


def _drop_blank_rows(frame: pl.DataFrame, first_row_number: int) -> Batch:
    is_filled = frame.select(pl.any_horizontal(pl.all().str.strip_chars() != "")).to_series()
    if is_filled.all():
        return Batch(frame, range(first_row_number, first_row_number + frame.height))
    return Batch(frame.filter(is_filled), (is_filled.arg_true() + first_row_number).to_list())
