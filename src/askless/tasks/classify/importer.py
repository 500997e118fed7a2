"""Conversion of imported records to answers about labels."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from askless.core.errors import InputError, format_names
from askless.io.annotation_formats.records import LABEL_COLUMNS, ImportedRecord
from askless.io.readers import Table
from askless.tasks.classify.questions import HasLabel, LabelAnswer, LabelQuestion, WhichLabels
from askless.tasks.classify.store import LabelStore
from askless.tasks.exchange import Importer
from askless.taxonomy.taxonomy import Taxonomy

_PROVENANCE_COLUMNS = ("askless_answered", "askless_deduced", "askless_predicted")


class LabelImporter(Importer[LabelQuestion, LabelAnswer, LabelStore]):
    """Reads label sets, and yes/no answers about single labels."""

    table_advice = "To import labels typed into a column, name it with --column"

    def has_unread_edits(self, export: Table) -> bool:
        frame, column = export.frame, export.find_column(*LABEL_COLUMNS)
        if column and ((frame[column] != "") & (frame["askless_answers"] == "")).any():
            return True
        if {"askless_labels", *_PROVENANCE_COLUMNS} <= set(frame.columns):
            rows = frame["askless_labels", *_PROVENANCE_COLUMNS].unique().iter_rows()
            if any(_split_cells(labels) != _split_cells(*cells) for labels, *cells in rows):
                return True
        return super().has_unread_edits(export)

    def read_table_records(
        self, table: Table, column: str | None, partial: bool
    ) -> Iterator[ImportedRecord]:
        if column:
            column = table.require_column(column, "--column")
        elif (column := table.find_column(*LABEL_COLUMNS)) is None:
            raise table.source.create_error(
                "name the column of labels with --column: "
                f"there are {format_names(table.frame.columns)}"
            )
        skip_reason = f"an empty {column!r} cell"
        rows = table.frame.iter_rows(named=True)
        for row_number, cells in zip(table.row_numbers, rows, strict=True):
            cell = cells[column].strip()
            labels = [cell] if cell else None
            yield ImportedRecord(row_number, cells, labels, skip_reason=skip_reason)

    def accepts_record(self, record: ImportedRecord) -> bool:
        return record.labels is not None or bool(record.label_answers)

    def convert_record(
        self, record: ImportedRecord, indices: Sequence[int], store: LabelStore
    ) -> Iterator[tuple[LabelQuestion, LabelAnswer]]:
        taxonomy, item = store.taxonomy, indices[0]
        if record.labels is not None:
            labels = frozenset(
                label for cell in record.labels for label in parse_labels(cell, taxonomy)
            )
            among = tuple(map(taxonomy.resolve_label, record.among or ()))
            if record.partial:
                yield from ((HasLabel(item, label), True) for label in sorted(labels))
            elif not among or set(taxonomy.select_labels(taxonomy.leaf_mask)) <= set(among):
                yield WhichLabels(item), labels
            else:
                yield WhichLabels(item, among), labels
        for label, applies in record.label_answers.items():
            yield HasLabel(item, taxonomy.resolve_label(label)), applies


def parse_labels(cell: str, taxonomy: Taxonomy) -> list[str]:
    """Return the labels in `cell`: one label, a JSON list, or a list separated by ; | # or commas.

    Raises
    ------
    InputError
        If no way of splitting `cell` gives only labels of `taxonomy`.
    """

    def resolve_labels(names: list[str]) -> list[str]:
        return [taxonomy.resolve_label(name.strip()) for name in names if name.strip()]

    for names in _iter_strict_splits(cell):
        with suppress(InputError):
            return resolve_labels(names)
    return resolve_labels(re.split("[;|,\n]", cell))


def _iter_strict_splits(cell: str) -> Iterator[list[str]]:
    """Yield the splits of `cell` that use one syntax, those that split least first."""
    yield [cell]
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            yield [str(name) for name in json.loads(cell)]
    yield re.split("[;\n]", cell)
    yield cell.split("|")
    # pandas writes the integers of a column with missing values as floats.
    yield [re.sub(r"^(-?\d+)\.0+$", r"\1", cell)]
    # doccano's CSV export joins labels with "#".
    yield re.split(r"(?<=\S)#(?=\S)", cell)


def _split_cells(*cells: str) -> set[str]:
    """Split exported label cells into fragments that don't depend on a cell's list syntax."""
    return {part.strip() for cell in cells for part in re.split(r'[;,\[\]"\\]', cell)} - {""}
