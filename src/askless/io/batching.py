"""Splitting a table into batches of bounded size."""

import polars as pl


def split_table(table: pl.DataFrame, max_rows: int, max_bytes: int) -> list[pl.DataFrame]:
    """Return slices of at most `max_rows` rows, which hold at most `max_bytes` on average.

    >>> [len(part) for part in split_table(pl.DataFrame({"text": ["abcd"] * 5}), 3, 8)]
    [2, 2, 1]
    """
    row_count = int(max_bytes * table.height / max(table.estimated_size(), 1))
    return list(table.iter_slices(min(max(row_count, 1), max_rows)))
