"""Match imported records to a project's items by their content."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import islice

import polars as pl
from anyascii import anyascii
from rapidfuzz import fuzz

from askless.core.errors import format_names
from askless.io.annotation_formats import ImportedRecord
from askless.io.columns import match_column_names
from askless.io.grid import normalize_column_name
from askless.io.source import FileSource
from askless.tasks.interface import GenericTask
from askless.tasks.items import ItemTable

_MAX_COMPARED_CANDIDATES = 50


class RecordMatcher:
    """Assigns each task of a file to an item. Equal tasks take equal items in order.

    Parameters
    ----------
    task : Task
        The project's task, which defines the match keys.
    source : FileSource
        The file, for error messages.
    records : sequence of ImportedRecord
        The file's records.
    """

    def __init__(
        self, task: GenericTask, source: FileSource, records: Sequence[ImportedRecord]
    ) -> None:
        file_columns = list(records[0].cells) if records else []
        self._items = task.items.with_key_columns(task.select_match_columns(file_columns))
        self._importer = task.create_importer()
        self._source, self._records = source, records
        tasks: dict[Hashable, ImportedRecord] = {}
        for record in records:
            for side in _get_sides(record):
                tasks.setdefault(_get_task_key(side), side)
        self._tasks = tasks
        self._is_normalized = any(record.normalized for record in records)
        rows = [task.cells for task in tasks.values()]
        self._table = (
            self._rename_columns(pl.DataFrame(rows, infer_schema_length=None).fill_null(""))
            if rows
            else self._items.key_table.clear()
        )
        self._columns = [name for name in self._items.key_columns if name in self._table.columns]
        self._keys = self._compute_keys(self._table)

    def find_new_items(self) -> pl.DataFrame:
        """Return the tasks that match no item, in the project's columns."""
        is_known = self._keys.is_in(self._compute_keys(self._items.key_table).implode())
        columns = [name for name in self._items.columns if name in self._table.columns]
        return self._table.filter(~is_known)[columns]

    def match_items(self, items: ItemTable) -> list[tuple[ImportedRecord, list[int]]]:
        """Pair each record with its item indices in `items`, which may have gained items.

        Raises
        ------
        InputError
            If a record that holds an answer matches no item.
        """
        items = items.with_key_columns(self._items.key_columns)
        assignments = self._assign_tasks(items.key_table[self._columns])
        matches, missing_rows = [], []
        for record in self._records:
            keys = [_get_task_key(side) for side in _get_sides(record)]
            if all(key in assignments for key in keys):
                matches.append((record, [assignments[key] for key in keys]))
            elif record.has_answer or record.is_required:
                missing_rows.append(record.row_number)
        if rows := dict.fromkeys(missing_rows):
            subject = "rows {} aren't" if len(rows) > 1 else "row {} isn't"
            raise self._source.create_error(
                f"{subject.format(format_names(rows))} among the project's items. "
                "Nothing was imported; --add adds missing rows"
            )
        return matches

    def _assign_tasks(self, items: pl.DataFrame) -> dict[Hashable, int]:
        item_keys = self._compute_keys(items)
        indices = item_keys.is_in(self._keys.implode()).arg_true()
        item_cells = dict(zip(indices, items[indices].iter_rows(), strict=True))
        by_key: dict[str, list[int]] = defaultdict(list)
        by_cells: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for (index, cells), key in zip(item_cells.items(), item_keys[indices], strict=True):
            by_key[key].append(index)
            by_cells[cells].append(index)
        assignments, used, use_counts = dict[Hashable, int](), set[int](), Counter[Hashable]()
        rows = zip(self._tasks.items(), self._keys, self._table[self._columns].rows(), strict=True)
        for (task_key, task), key, cells in rows:
            if not (candidates := by_key.get(key)):
                continue
            exported_index = task.cells.get("askless_row", "")
            if exported_index.isdecimal() and item_cells.get(int(exported_index)) == cells:
                index = int(exported_index)
            elif self._is_normalized and len(candidates) > 1:
                unused = (index for index in candidates if index not in used)
                options = list(islice(unused, _MAX_COMPARED_CANDIDATES)) or candidates
                scores = [_compute_similarity(cells, item_cells[index]) for index in options]
                index = options[scores.index(max(scores))]
            else:
                group = cells if cells in by_cells else key
                options = by_cells.get(cells, candidates)
                index = options[use_counts[group] % len(options)]
                use_counts[group] += 1
            assignments[task_key] = index
            used.add(index)
        return assignments

    def _compute_keys(self, table: pl.DataFrame) -> pl.Series:
        cells = [
            self._importer.normalize_match_keys(
                table[name].str.normalize("NFC"), self._is_normalized
            )
            for name in self._columns
        ]
        return pl.DataFrame(cells).select(pl.concat_str(pl.all(), separator=" ")).to_series()

    def _rename_columns(self, table: pl.DataFrame) -> pl.DataFrame:
        """Spell the columns as the project does. A single text column may have any name."""
        items = self._items
        table = match_column_names(table, items.columns)
        if len(items.key_columns) == 1 and items.key_columns[0] not in table.columns:
            texts = items.key_table.to_series().implode()
            names = [
                name
                for name in table.columns
                if normalize_column_name(name) == "text" or table.width == 1
            ]
            names = names or [name for name in table.columns if table[name].is_in(texts).any()]
            if len(names) == 1:
                table = table.rename({names[0]: items.key_columns[0]})
        missing = [name for name in items.key_columns if name not in table.columns]
        if missing and (items.text_columns or len(missing) == len(items.key_columns)):
            raise self._source.create_error(
                f"it lacks {format_names(missing)}, which tells the items apart; "
                f"it has {format_names(table.columns)}"
            )
        return table


def _get_sides(record: ImportedRecord) -> list[ImportedRecord]:
    return [record] if record.paired_record is None else [record, record.paired_record]


def _get_task_key(record: ImportedRecord) -> Hashable:
    """Identify a task. Concatenated files can reuse an id for another text."""
    if record.task_id is None:
        return id(record)
    return record.task_id, record.cells.get("text")


def _compute_similarity(first: Sequence[str], second: Sequence[str]) -> float:
    left, right = ("".join(anyascii("".join(cells)).lower().split()) for cells in (first, second))
    return fuzz.ratio(left, right)
