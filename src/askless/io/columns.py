"""Matching, selecting and appending the columns of users' tables."""

from collections.abc import Sequence

import polars as pl

from askless.core.errors import InputError, describe_unknown, format_names
from askless.io.grid import find_column

RESERVED_PREFIX = "askless_"
LIST_COLUMN = "askless_list"
"""The column that names each row's file, in a project that was made from several."""


def select_text_columns(table: pl.DataFrame, names: str | Sequence[str] | None) -> list[str]:
    """Return the columns that `names` refers to: by default the only one, or the one named text."""
    requested = [names] if isinstance(names, str) else list(names or ())
    if not requested and table.width > 1 and find_column("text", table.columns) is None:
        raise InputError(
            f"name the column of texts with --text: there are {format_names(table.columns)}"
        )
    columns = []
    for name in requested or (table.columns if table.width == 1 else ["text"]):
        if (column := find_column(name, table.columns)) is None:
            raise InputError(describe_unknown("column", name, table.columns) + " (--text)")
        columns.append(column)
    return list(dict.fromkeys(columns))


def match_column_names(table: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Rename the columns of `table` that differ from one of `names` only in case or spacing."""
    unmatched = [column for column in table.columns if column not in names]
    matches = {find_column(name, unmatched): name for name in names if name not in table.columns}
    return table.rename({column: name for column, name in matches.items() if column is not None})


def append_columns(table: pl.DataFrame, added: pl.DataFrame) -> pl.DataFrame:
    """Return the columns of both tables. Of two with one name, the user's keeps an ordinary one."""
    for name in set(table.columns) & set(added.columns):
        is_reserved = name.startswith(RESERVED_PREFIX)
        new_name = f"{name} (input)" if is_reserved else f"{RESERVED_PREFIX}{name}"
        while new_name in table.columns:
            new_name += "_"
        if is_reserved:
            table = table.rename({name: new_name})
        else:
            added = added.rename({name: new_name})
    return table.hstack(added)
