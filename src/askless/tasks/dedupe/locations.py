"""The file and row by which a person knows a record."""

from functools import cached_property

import polars as pl

from askless.tasks.dedupe.store import name_record_by_index
from askless.tasks.items import ItemLocation, ItemTable


class RecordLocator:
    """Locates records by their recorded file and row, or else by their list and their position.

    Parameters
    ----------
    items : ItemTable
    source_column : str or None
        The column that names each record's list.
    """

    def __init__(self, items: ItemTable, source_column: str | None) -> None:
        self._items = items
        self._source_column = source_column

    def locate_record(self, index: int) -> ItemLocation:
        """Return the file and row, or else the list's name (if any) and the position from 1."""
        if (location := self._items.locate_item(index)) is not None:
            return location
        if self._source_column is None:
            return ItemLocation("", index + 1)
        source = self._items.key_table[self._source_column][index]
        return ItemLocation(source, self._positions[index])

    def name_record(self, index: int) -> str:
        """Return a name such as "firms.csv, row 7", "suppliers, record 6" or "record 5"."""
        if (location := self._items.locate_item(index)) is not None:
            return str(location)
        if self._source_column is None:
            return name_record_by_index(index)
        location = self.locate_record(index)
        return f"{location.file_name}, record {location.row_number}"

    @cached_property
    def _positions(self) -> pl.Series:
        assert self._source_column is not None
        sources = self._items.key_table[self._source_column].to_frame("source")
        return sources.select(pl.int_range(1, pl.len() + 1).over("source")).to_series()
