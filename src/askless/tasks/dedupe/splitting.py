"""Splitting of text columns into fields before records are compared."""

from collections.abc import Mapping

import polars as pl

from askless.core.errors import InputError, describe_unknown
from askless.core.interfaces import Predictor
from askless.io.grid import find_column


def split_columns(table: pl.DataFrame, splitters: Mapping[str, Predictor]) -> pl.DataFrame:
    """Return `table` with a column ``name.field`` for each field of each splitter.

    Parameters
    ----------
    table : polars.DataFrame
    splitters : mapping of str to Predictor
        By the name of the column that each one reads.

    Raises
    ------
    InputError
        If `table` lacks one of those columns.
    """
    for name, splitter in splitters.items():
        if (column := find_column(name, table.columns)) is None:
            raise InputError(describe_unknown("column to split", name, table.columns))
        fields = splitter.predict_table(table[[column]]).drop("askless_confidence")
        table = table.with_columns(field.alias(f"{name}.{field.name}") for field in fields)
    return table


def is_split_field(column: str, splitters: Mapping[str, Predictor]) -> bool:
    """Return whether `column` is named like those that `split_columns` adds."""
    return any(column.startswith(f"{name}.") for name in splitters)
