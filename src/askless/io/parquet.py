"""Read Parquet files and Hive-partitioned directories."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

import polars as pl
from natsort import natsorted, ns

from askless.io.grid import BATCH_ROWS, Batch
from askless.io.json_reader import format_cell
from askless.io.source import FileSource

_SCAN_ROWS = 5 * BATCH_ROWS
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_HIDDEN_PREFIXES = ("_", ".")
"""Hive and Spark keep metadata and unfinished output under such names."""


def list_parquet_files(path: Path) -> list[Path]:
    """List the file `path`, or the Parquet files below it, with `part-2` before `part-10`."""
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in path.rglob("*.parquet")
        if file.is_file() and not any(map(_is_hidden, file.relative_to(path).parts))
    ]
    return natsorted(sorted(files), alg=ns.PATH)


def read_parquet(source: FileSource, paths: Iterable[Path]) -> Iterator[Batch]:
    """Stream Parquet files as strings, with a column for each `key=value` directory.

    Parameters
    ----------
    source : FileSource
        The file or the root directory of the dataset.
    paths : iterable of Path
        The files to read. Each yields at least one batch.
    """
    row_count = 0
    for path in paths:
        partition_values = _parse_partition_values(Path(source.path), path)
        try:
            for frame in _read_frames(path):
                strings = pl.DataFrame([_cast_to_string(column) for column in frame])
                strings = strings.with_columns(
                    pl.lit(value).alias(key)
                    for key, value in partition_values.items()
                    if key not in frame.columns
                )
                yield Batch(strings, range(row_count + 1, row_count + frame.height + 1))
                row_count += frame.height
        except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
            raise FileSource(path).create_error(
                "the Parquet file is damaged or cut short"
            ) from None


def _is_hidden(name: str) -> bool:
    return name.startswith(_HIDDEN_PREFIXES) and "=" not in name


def _parse_partition_values(root: Path, path: Path) -> dict[str, str]:
    """Parse the directories between `root` and `path`. Polars would read `zip=007` as 7."""
    if not path.is_relative_to(root):
        root, path = root.resolve(), path.resolve()
    directories = path.relative_to(root, walk_up=True).parts[:-1]
    pairs = (name.split("=", 1) for name in directories if "=" in name)
    return {unquote(key): "" if value == _HIVE_NULL else unquote(value) for key, value in pairs}


def _read_frames(path: Path) -> Iterator[pl.DataFrame]:
    # An absolute path can't be taken for a URL.
    scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
    row_count = scan.select(pl.len()).collect().item()
    if not row_count:
        yield scan.collect()
    for offset in range(0, row_count, _SCAN_ROWS):
        yield from scan.slice(offset, _SCAN_ROWS).collect().iter_slices(BATCH_ROWS)


def _cast_to_string(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Duration, pl.Binary):
        return pl.Series(column.name, map(format_cell, column.to_list()), pl.String)
    return column.cast(pl.String).fill_null("")
