"""The conversion of imported spans, and of tables with a column per field, to answers."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from askless.core.errors import InputError, format_names
from askless.core.spans import Span
from askless.features.typed_fields import VALUE_SEPARATOR
from askless.io.annotation_formats.records import ImportedRecord
from askless.io.grid import find_column
from askless.io.readers import Table
from askless.sequence.questions import SpanQuestion
from askless.sequence.span_import import align_spans, has_overlap, locate_values
from askless.sequence.span_store import BaseSpanStore, Spans
from askless.tasks.exchange import Importer
from askless.tasks.items import ItemTable

logger = logging.getLogger(__name__)


class SpanImporter[Q: SpanQuestion, S: BaseSpanStore[Any]](Importer[Q, Spans, S]):
    """Converts records to answers of `question_type`, with the labels `field_names`."""

    table_advice = (
        "To import edited field columns, keep only the checked rows and delete askless_answers"
    )

    def __init__(
        self, items: ItemTable, question_type: type[Q], field_names: Sequence[str]
    ) -> None:
        super().__init__(items)
        self._question_type = question_type
        self._field_names = list(field_names)

    def normalize_match_keys(self, cells: pl.Series, is_normalized: bool) -> pl.Series:
        """Ignore whitespace, and the punctuation that parserator's tokenizers drop."""
        return cells.str.replace_all(r"[^\p{L}\p{N}]" if is_normalized else r"\s", "")

    def has_unread_edits(self, export: Table) -> bool:
        """Return whether a field's cell differs from the complete answer in its row."""
        text_column = export.find_column(self.items.key_columns[0])
        if text_column is None or "askless_status" not in export.frame.columns:
            return False
        columns = self._find_field_columns(export)
        return any(
            _differs_from_answer(cells, cells[text_column], columns)
            for cells in export.frame.filter(askless_status="answered").iter_rows(named=True)
        )

    def read_table_records(
        self, table: Table, column: str | None, partial: bool
    ) -> Iterator[ImportedRecord]:
        """Read a column per field. A row whose field cells are all empty has no answer."""
        key_column = self.items.key_columns[0]
        text_column = table.find_column(key_column, "text") or table.require_column(key_column)
        columns = self._require_field_columns(table, text_column, partial)
        rows = zip(table.row_numbers, table.frame.iter_rows(named=True), strict=True)
        for row_number, cells in rows:
            values = [
                (value.strip(), field_name)
                for field_name, field_column in columns.items()
                for value in cells[field_column].split(VALUE_SEPARATOR)
                if value.strip()
            ]
            text = cells[text_column]
            try:
                spans = locate_values(text, values) or None
            except InputError as error:
                yield ImportedRecord(row_number, cells, text=text, spans=[], error=str(error))
                continue
            yield ImportedRecord(
                row_number, cells, text=text, spans=spans, skip_reason="only empty fields"
            )

    def accepts_record(self, record: ImportedRecord) -> bool:
        return record.spans is not None

    def convert_record(
        self, record: ImportedRecord, indices: Sequence[int], store: S
    ) -> Iterator[tuple[Q, Spans]]:
        if record.spans is None or (record.partial and not record.spans):
            return
        question = self._question_type(indices[0], record.partial)
        spans = {
            Span(span.start, span.end, find_column(span.label, self._field_names) or span.label)
            for span in _transfer_spans(record.spans, record.text, question, store)
        }
        if record.partial:  # Partial answers accumulate.
            earlier_spans = store.answers.get(question, ())
            spans |= {span for span in earlier_spans if not has_overlap(span, spans)}
        yield question, tuple(sorted(spans))

    def _find_field_columns(self, table: Table) -> dict[str, str]:
        """Map fields to columns. An export prefixes a field that is named like an input column."""
        columns = {name: table.find_column(f"askless_{name}", name) for name in self._field_names}
        return {name: column for name, column in columns.items() if column is not None}

    def _require_field_columns(
        self, table: Table, text_column: str, is_partial: bool
    ) -> dict[str, str]:
        found = self._find_field_columns(table)
        columns = {name: column for name, column in found.items() if column != text_column}
        if not columns:
            raise table.source.create_error(
                f"it needs a column for some of the fields {format_names(self._field_names)}"
            )
        missing = [name for name in self._field_names if name not in columns]
        if missing and not is_partial:
            logger.warning(
                "%s has no column for %s, so its rows are imported as lacking those fields. "
                "If they are unknown instead, import it with --partial",
                table.source.path,
                format_names(missing),
            )
        return columns


def _transfer_spans(
    spans: Sequence[Span], text: str, question: SpanQuestion, store: BaseSpanStore[Any]
) -> list[Span]:
    """Align `spans` to the item, and trim their whitespace unless `store` has their bounds."""
    item_text = store.texts[question.item]
    stored_bounds = {
        (span.start, span.end)
        for is_partial in (False, True)
        for span in store.answers.get(replace(question, partial=is_partial), ())
        if text == item_text
    }
    exact = [span for span in spans if (span.start, span.end) in stored_bounds]
    others = [span for span in spans if span not in exact]
    return exact + align_spans(others, text, item_text)


def _differs_from_answer(cells: Mapping[str, str], text: str, columns: Mapping[str, str]) -> bool:
    for question, spans in json.loads(cells["askless_answers"].strip() or "[]"):
        if question.get("partial") or "start" in question:  # It settles only a part of the text.
            continue
        for field_name, column in columns.items():
            values = [text[start:end] for start, end, label in spans if label == field_name]
            if cells[column].strip() != VALUE_SEPARATOR.join(values).strip():
                return True
    return False
