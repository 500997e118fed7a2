"""The task-specific halves of importing answers and of exporting results."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from typing import ClassVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless.core.questions import JsonObject, Question
from askless.io.annotation_formats.records import ImportedRecord
from askless.io.readers import Table
from askless.tasks.items import ItemTable

ROWS_EXPORT = "rows"
LABEL_STUDIO_EXPORT = "label-studio"


class Importer[Q: Question, A, S](ABC):
    """Converts the records of a file to answers about `items`."""

    table_advice: ClassVar[str]
    """How to import answers that were typed into the columns of an export."""

    def __init__(self, items: ItemTable) -> None:
        self.items = items

    def normalize_match_keys(self, cells: pl.Series, is_normalized: bool) -> pl.Series:
        """Reduce cells to keys that are equal for an item and its copy in an imported file.

        Parameters
        ----------
        cells : polars.Series
            One key column of the project or of the file.
        is_normalized : bool
            Whether the source tool may have changed case, accents or punctuation.
        """
        return cells.str.replace_all(r"\s", "")

    def has_unread_edits(self, export: Table) -> bool:
        """Return whether an export seems to hold answers outside its `askless_answers` column."""
        return any(
            not name.startswith("askless_") and (export.frame[name] != "").any()
            for name in export.frame.columns
            if name not in self.items.columns
        )

    @abstractmethod
    def read_table_records(
        self, table: Table, column: str | None, partial: bool
    ) -> Iterable[ImportedRecord]:
        """Read one record per row of a plain table, including the rows without an answer.

        Parameters
        ----------
        table : Table
        column : str or None
            The column of answers, if the user named one.
        partial : bool
            Whether the user declared the answers partial.
        """

    @abstractmethod
    def accepts_record(self, record: ImportedRecord) -> bool:
        """Return whether a record holds the kind of annotation that the task uses."""

    @abstractmethod
    def convert_record(
        self, record: ImportedRecord, indices: Sequence[int], store: S
    ) -> Iterator[tuple[Q, A]]:
        """Convert a record to answers about the items at `indices`."""


class Exporter[S, L](ABC):
    """Builds the task's part of an export. A `learner` is None if the encoder is unavailable."""

    kinds: ClassVar[tuple[str, ...]] = (ROWS_EXPORT,)
    """The valid values of an export's `what`."""
    answer_kinds: ClassVar[tuple[str, ...]] = ()
    """The kinds that hold no prediction, so that no model is trained for them."""
    file_kinds: ClassVar[tuple[str, ...]] = ()
    """Those of `kinds` that are not tables, which `write_file` writes."""

    def resolve_kind(self, kind: str, suffix: str) -> str:
        """Return the kind to write to a file with `suffix`, or raise `InputError`."""
        return kind

    @abstractmethod
    def build_columns(self, store: S, learner: L | None, indices: NDArray[np.intp]) -> pl.DataFrame:
        """Return the columns to append to the items at `indices`, with `askless_status`."""

    def build_table(self, kind: str, store: S, learner: L | None) -> pl.DataFrame:
        """Return the export of one of the task's own `kinds`."""
        raise NotImplementedError

    def write_file(self, kind: str, path: str | PathLike[str], store: S, learner: L | None) -> None:
        """Write the export of one of `file_kinds`, atomically."""
        raise NotImplementedError

    def build_label_studio_results(
        self, store: S, learner: L | None, indices: Sequence[int]
    ) -> Sequence[list[JsonObject] | None]:
        """Return each item's results, or None where nothing is known, if `kinds` offers them."""
        raise NotImplementedError
