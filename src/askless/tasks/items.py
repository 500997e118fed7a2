"""The items of a project, as its task reads them."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Self

import polars as pl

from askless.storage.event_log import EventLog
from askless.storage.events import ItemOrigin, ProjectSettings

MAX_SUMMARY_CHARACTERS = 400
CACHED_BATCH_COUNT = 16


@dataclass(frozen=True)
class ItemLocation:
    """A file's name, and a row number from 1 as an editor or a spreadsheet shows it."""

    file_name: str
    row_number: int

    def __str__(self) -> str:
        return f"{self.file_name}, row {self.row_number}"


class ItemTable:
    """An immutable view of the first `count` items of a project. They are loaded on first use.

    Attributes
    ----------
    count : int
    columns : list of str
    text_columns : list of str
        The columns that were named as text. Empty if the learner reads all.
    key_columns : list of str
        The columns that the learner reads, which also identify a row in another file.
    artifacts : ArtifactStore
        What the task has stored about the items, such as their entity ids.
    """

    def __init__(self, event_log: EventLog, settings: ProjectSettings) -> None:
        self._event_log = event_log
        self._read_batch = lru_cache(CACHED_BATCH_COUNT)(event_log.read_item_batch)
        self.artifacts = event_log.artifacts
        self.count = event_log.count_items()
        self.columns = settings.columns
        self.text_columns = settings.text_columns
        self.key_columns = settings.text_columns or settings.columns

    def iter_batches(self) -> Iterator[pl.DataFrame]:
        """Yield all columns of all items, in order."""
        return self._event_log.iter_item_batches(self.count)

    @cached_property
    def key_table(self) -> pl.DataFrame:
        """The key columns of all items."""
        return pl.concat(batch[self.key_columns] for batch in self.iter_batches())

    def with_key_columns(self, names: Sequence[str]) -> Self:
        """Return a view of the same items that `names` identify."""
        if list(names) == self.key_columns:
            return self
        other = copy(self)
        other.key_columns = list(names)
        vars(other).pop("key_table", None)
        return other

    def read_cell(self, index: int, column: str) -> str:
        """Return one cell without loading all items. The latest few batches stay in memory."""
        batch_ids, starts = self._batch_starts
        batch_index = bisect_right(starts, index) - 1
        return self._read_batch(batch_ids[batch_index])[index - starts[batch_index], column]

    def get_cells(self, index: int) -> dict[str, str]:
        """Return the non-empty key cells of an item."""
        return {name: cell for name, cell in self.key_table.row(index, named=True).items() if cell}

    def summarize_item(self, index: int) -> str:
        """Return the start of an item's key cells, as one line for lists."""
        return " · ".join(self.get_cells(index).values())[:MAX_SUMMARY_CHARACTERS]

    def locate_item(self, index: int) -> ItemLocation | None:
        """Return the file and row that an item came from, or None if that was not recorded."""
        first_indices = list(self._origins)
        if preceding_count := bisect_right(first_indices, index):
            first_index = first_indices[preceding_count - 1]
            origin = self._origins[first_index]
            if index - first_index < len(origin.row_numbers):
                return ItemLocation(origin.file_name, origin.row_numbers[index - first_index])
        return None

    @cached_property
    def _batch_starts(self) -> tuple[Sequence[int], list[int]]:
        batch_ids, row_counts = zip(*self._event_log.list_item_batches(), strict=True)
        return batch_ids, list(accumulate(row_counts, initial=0))

    @cached_property
    def _origins(self) -> dict[int, ItemOrigin]:
        return self._event_log.read_origins()
