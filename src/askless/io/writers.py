"""Write batches of rows as CSV, TSV, XLSX, JSON Lines or Parquet, by the file's suffix."""

import gzip
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import IO, cast

import polars as pl

from askless.core.errors import InputError, format_names
from askless.io.atomic import write_atomically
from askless.io.source import FileSource

# A leading apostrophe is escaped too, so that `unescape_formulas` is an exact inverse.
_FORMULA_PATTERN = r"^'*[\s]*[=@+\-]"
_NUMBER_PATTERN = r"^[+\-]?[\d.,]*$"
_MAX_SHEET_ROWS = 1_048_576
_MAX_SHEET_CELL_CHARACTERS = 32_767

type _Writer = Callable[[IO[bytes], Iterable[pl.DataFrame]], None]


def write_table(path: str | PathLike[str], batches: Iterable[pl.DataFrame]) -> None:
    """Write `batches`, of which there is at least one, atomically and gzipped for `.gz`."""
    write = get_writer(path)
    open_file = gzip.open if str(path).lower().endswith(".gz") else open
    with write_atomically(path) as temporary, open_file(temporary, "wb") as file:
        write(cast(IO[bytes], file), _align_batches(batches))


def write_partition(path: Path, batches: Iterable[pl.DataFrame]) -> None:
    """Write one Parquet file in a directory from `write_directory_atomically`."""
    with open(path, "wb") as file:
        _write_parquet(file, _align_batches(batches))


def get_writer(path: str | PathLike[str]) -> _Writer:
    """Return the writer for the suffix of `path`, or raise `InputError`."""
    if (suffix := FileSource(path).suffix) not in _WRITERS:
        raise InputError(
            f"can't tell how to write {path}: end it with one of {format_names(_WRITERS)}"
        )
    return _WRITERS[suffix]


def escape_formulas(cells: pl.Expr) -> pl.Expr:
    """Prefix an apostrophe to each cell that a spreadsheet would evaluate as a formula."""
    is_formula = cells.str.contains(_FORMULA_PATTERN) & ~cells.str.contains(_NUMBER_PATTERN)
    return pl.when(is_formula).then("'" + cells).otherwise(cells)


def unescape_formulas(cells: pl.Expr) -> pl.Expr:
    """Invert `escape_formulas`."""
    return cells.str.replace(r"^'('*\s*[=@+\-])", "$1")


def _align_batches(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    names = None
    for batch in batches:
        names = names or batch.columns
        if extra := [name for name in batch.columns if name not in names]:
            raise InputError(
                f"{format_names(extra)} is missing from the first rows: give row 1 every key"
            )
        yield batch.select(names)


def _write_delimited(file: IO[bytes], batches: Iterable[pl.DataFrame], delimiter: str) -> None:
    file.write("\ufeff".encode())  # Without it, Excel reads the file as Windows-1252.
    for batch_index, batch in enumerate(batches):
        header = [] if batch_index else [pl.DataFrame({name: [name] for name in batch.columns})]
        for frame in (*header, batch):
            escaped = frame.with_columns(
                escape_formulas(pl.nth(index)).replace("", None).alias(name)
                for index, (name, dtype) in enumerate(frame.schema.items())
                if dtype == pl.String
            )
            file.write(escaped.write_csv(separator=delimiter, include_header=False).encode())


def _write_json_lines(file: IO[bytes], batches: Iterable[pl.DataFrame]) -> None:
    for batch in batches:
        file.write(batch.write_ndjson().encode())


def _write_parquet(file: IO[bytes], batches: Iterable[pl.DataFrame]) -> None:
    with tempfile.TemporaryDirectory(dir=Path(file.name).parent, prefix=".askless-") as directory:
        parts = []
        for batch_index, batch in enumerate(batches):
            parts.append(Path(directory, str(batch_index)))
            with _convert_write_errors():
                batch.write_parquet(parts[-1], compression="lz4")
        with _convert_write_errors():
            pl.scan_parquet(parts, glob=False).sink_parquet(file)


@contextmanager
def _convert_write_errors() -> Iterator[None]:
    """Raise `OSError` for the `ComputeError` with which polars reports a full disk."""
    try:
        yield
    except pl.exceptions.ComputeError as error:
        raise OSError(str(error).splitlines()[0].rpartition("IO error: ")[2]) from error


def _write_workbook(file: IO[bytes], batches: Iterable[pl.DataFrame]) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "use_zip64": True, "tmpdir": Path(file.name).parent}
    try:
        with xlsxwriter.Workbook(file, options) as book:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            for row_index, cells in enumerate(_iter_sheet_rows(batches)):
                for column_index, cell in enumerate(cells):
                    if cell is not None and cell != "":
                        write = sheet.write_string if isinstance(cell, str) else sheet.write
                        write(row_index, column_index, cell)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _iter_sheet_rows(batches: Iterable[pl.DataFrame]) -> Iterator[Sequence[object]]:
    """Yield the header and the rows, or raise `InputError` at one that a worksheet can't hold."""
    row_count = 0
    for batch in batches:
        for cells in chain([] if row_count else [batch.columns], batch.iter_rows()):
            length = max((len(cell) for cell in cells if isinstance(cell, str)), default=0)
            if row_count >= _MAX_SHEET_ROWS or length > _MAX_SHEET_CELL_CHARACTERS:
                raise InputError(
                    f"row {row_count:,} doesn't fit a workbook ({_MAX_SHEET_ROWS:,} rows, "
                    f"{_MAX_SHEET_CELL_CHARACTERS:,} characters a cell): write CSV or Parquet"
                )
            row_count += 1
            yield cells


_WRITERS: dict[str, _Writer] = {
    ".csv": partial(_write_delimited, delimiter=","),
    ".tsv": partial(_write_delimited, delimiter="\t"),
    ".xlsx": _write_workbook,
    ".jsonl": _write_json_lines,
    ".parquet": _write_parquet,
}
