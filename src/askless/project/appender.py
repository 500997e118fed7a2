"""Appending rows to a project, without duplicating a file that it already holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from askless.core.errors import InputError, format_names
from askless.io.columns import LIST_COLUMN, match_column_names
from askless.io.input_files import is_input
from askless.io.readers import Table, TableFormat, read_table
from askless.io.source import FileSource
from askless.project.repository import ProjectRepository
from askless.storage.events import ItemOrigin
from askless.tasks.items import ItemTable


@dataclass(frozen=True)
class AppendResult:
    """The table that `append_file` read, and how many of its rows were added and skipped."""

    table: Table
    added_count: int
    skipped_count: int


def append_file(
    repository: ProjectRepository,
    source: FileSource,
    text_columns: Sequence[str] = (),
    *,
    allow_duplicates: bool = False,
) -> AppendResult:
    """Append the rows of `source` to a project, in one transaction.

    Of a file that the project has read before, only the rows that it lacks are added. Any other
    file is added whole, unless it is a copy: the project already has every one of its rows.

    Parameters
    ----------
    repository : ProjectRepository
    source : FileSource
    text_columns : sequence of str
        The file's names for the project's text columns, in the project's order.
    allow_duplicates : bool
        Add every row, even of a file that was added before.

    Raises
    ------
    InputError
        If the file can't be read, or its columns don't fit the project.
    """
    with repository.read_state() as state:
        items, source = state.task.items, source.with_cell_limit(state.task.max_cell_characters)
    table, path = read_table(source, text_columns or items.text_columns), Path(source.path)
    rows = align_columns(_rename_columns(table, items, text_columns), items)
    with repository.begin_transaction() as transaction:
        indices = np.arange(rows.height)
        if not allow_duplicates:
            is_known = table.format is TableFormat.HTML or is_input(
                path, repository.read_settings().input_fingerprints, repository.path
            )
            indices = indices[_find_new_rows(rows, transaction.state.task.items, is_known)]
        repository.record_inputs([path])
        origin = ItemOrigin(path.name, np.asarray(table.row_numbers)[indices].tolist())
        repository.append_items(transaction, rows[indices], [origin])
    return AppendResult(table, len(indices), rows.height - len(indices))


def align_columns(rows: pl.DataFrame, items: ItemTable) -> pl.DataFrame:
    """Return `rows` with exactly the columns of `items`, or raise `InputError`."""
    rows = match_column_names(rows, items.columns)
    missing = [name for name in items.key_columns if name not in rows.columns]
    if len(missing) == len(items.key_columns) or (missing and items.text_columns):
        raise InputError(
            f"the new rows lack {format_names(missing)}; they have {format_names(rows.columns)}. "
            "Name the column to read with --text"
        )
    if extra := [name for name in rows.columns if name not in items.columns]:
        raise InputError(
            f"the project has no column {format_names(extra)}: remove it from the new rows"
        )
    empty = pl.DataFrame(schema=dict.fromkeys(items.columns, pl.String))
    return pl.concat([empty, rows], how="diagonal").fill_null("")


def _rename_columns(table: Table, items: ItemTable, text_columns: Sequence[str]) -> pl.DataFrame:
    rows, key_columns = table.frame, items.key_columns
    if text_columns:
        names = [table.require_column(name, "--text") for name in text_columns]
        if not len(names) == len(set(names)) == len(key_columns):
            raise InputError(
                "give --text once for each column that the project reads: "
                + format_names(key_columns)
            )
        other_columns = match_column_names(rows.drop(names), items.columns)
        if clashes := [name for name in key_columns if name in other_columns.columns]:
            raise table.source.create_error(
                f"--text would replace its column {format_names(clashes)}: remove that column"
            )
        renamed = [rows[name].alias(key) for name, key in zip(names, key_columns, strict=True)]
        rows = other_columns.hstack(renamed)
    elif table.format is TableFormat.LINES:
        rows = rows.to_series().to_frame(key_columns[0])
    if LIST_COLUMN in items.columns and LIST_COLUMN not in rows.columns:
        rows = rows.with_columns(pl.lit(Path(table.source.path).name).alias(LIST_COLUMN))
    return rows


def _find_new_rows(rows: pl.DataFrame, items: ItemTable, is_known_input: bool) -> list[int]:
    """Return the indices of the rows to add. A row that the project has n times cancels n."""
    existing, incoming = pl.concat(map(_hash_rows, items.iter_batches())), _hash_rows(rows)
    occurrence = pl.int_range(pl.len()).over("hash").alias("occurrence")
    new_indices = (
        incoming.with_columns(occurrence)
        .with_row_index()
        .join(existing.with_columns(occurrence), on=["hash", "occurrence"], how="anti")["index"]
        .sort()
    )
    if is_known_input:
        return new_indices.to_list()
    is_copy = new_indices.is_empty()
    if is_copy and LIST_COLUMN in items.columns:
        # Linked lists share records by design, so only an identical list is a copy.
        hashes = incoming["hash"].sort()
        is_copy = any(part["hash"].sort().equals(hashes) for part in existing.partition_by("list"))
    return [] if is_copy else list(range(rows.height))


def _hash_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Return each row's `list` name, and the `hash` of its other cells."""
    list_name = rows.get_column(LIST_COLUMN, default=None)
    hashes = rows.drop(LIST_COLUMN, strict=False).hash_rows()
    return hashes.to_frame("hash").with_columns(list=list_name)
