"""The conversion of a table of known values, without positions, to answers."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from askless.core.errors import format_count, format_names
from askless.features.typed_fields import VALUE_SEPARATOR
from askless.io.annotation_formats.records import ImportedRecord
from askless.io.readers import Table
from askless.tasks.exchange import Importer
from askless.tasks.items import ItemTable
from askless.tasks.pages.document import try_parse_page
from askless.tasks.pages.occurrences import list_missing_values
from askless.tasks.pages.project_pages import ProjectPages
from askless.tasks.pages.questions import PageAnswer, WhichValues
from askless.tasks.pages.store import PageStore

MAX_CHECKED_PAGES = 100
MAX_WARNING_COUNT = 5

logger = logging.getLogger(__name__)


@dataclass
class ValuesRecord(ImportedRecord):
    """The known values of one page."""

    values: PageAnswer = field(default_factory=dict)

    @property
    def has_answer(self) -> bool:
        return any(self.values.values())


class PageImporter(Importer[WhichValues, PageAnswer, PageStore]):
    """Converts rows to answers about the fields named `field_names`."""

    table_advice = (
        "To import edited field columns, keep only the checked rows and delete askless_answers"
    )

    def __init__(self, items: ItemTable, pages: ProjectPages, field_names: Sequence[str]) -> None:
        super().__init__(items)
        self._pages = pages
        self._field_names = list(field_names)
        self._checked_count = self._warning_count = 0

    def has_unread_edits(self, export: Table) -> bool:
        """Return whether a field's cell differs from the answer in its row."""
        columns = self._find_field_columns(export)
        return any(
            cells[columns[name]].strip() != VALUE_SEPARATOR.join(map(str, values))
            for cells in export.frame.iter_rows(named=True)
            for _, answer in json.loads(cells["askless_answers"].strip() or "[]")
            for name, values in WhichValues(0).parse_answer(answer).items()
            if name in columns
        )

    def read_table_records(
        self, table: Table, column: str | None, partial: bool
    ) -> list[ImportedRecord]:
        """Read a column per field. Rows about one page, as for a list page, form one answer.

        A field without a column stays unknown, and with `partial` so does one with empty cells.
        """
        if not (columns := self._find_field_columns(table)):
            raise table.source.create_error(
                f"it needs a column for some of the fields {format_names(self._field_names)}"
            )
        key_names = filter(None, (self._pages.name_column, self._pages.html_column))
        key_column = table.find_column(*key_names)
        groups: dict[object, list[tuple[int, dict[str, str]]]] = {}
        for row in zip(table.row_numbers, table.frame.iter_rows(named=True), strict=True):
            groups.setdefault(row[1][key_column] if key_column else row[0], []).append(row)
        return [
            ValuesRecord(
                *rows[0],
                skip_reason="only empty fields",
                values=_merge_rows([cells for _, cells in rows], columns, partial),
            )
            for rows in groups.values()
        ]

    def accepts_record(self, record: ImportedRecord) -> bool:
        return isinstance(record, ValuesRecord)

    def convert_record(
        self, record: ImportedRecord, indices: Sequence[int], store: PageStore
    ) -> Iterator[tuple[WhichValues, PageAnswer]]:
        if not (isinstance(record, ValuesRecord) and record.has_answer):
            return
        question = WhichValues(indices[0])
        values = store.normalize_answer(question, record.values)
        self._report_missing_values(question.item, values)
        # The page's other fields keep their answers, even if the file replaces these.
        yield question, {**store.answers.get(question, {}), **values}

    def _find_field_columns(self, table: Table) -> dict[str, str]:
        """Map fields to columns. An export prefixes a field that is named like an input column."""
        keys = (self._pages.name_column, self._pages.html_column)
        columns = {name: table.find_column(f"askless_{name}", name) for name in self._field_names}
        return {name: column for name, column in columns.items() if column and column not in keys}

    def _report_missing_values(self, index: int, answer: PageAnswer) -> None:
        self._checked_count += 1
        if self._checked_count > MAX_CHECKED_PAGES or self._warning_count == MAX_WARNING_COUNT:
            return
        page = try_parse_page(self._pages[index])
        values = [value for own in answer.values() for value in own]
        if page is not None and (missing := list_missing_values(page, values)):
            self._warning_count += 1
            logger.warning(
                "%s lacks %s: %s. Only values that are spelled as on the page are learned from",
                self._pages.name_page(index),
                format_count(len(missing), "imported value"),
                format_names(missing),
            )


def _merge_rows(
    rows: Sequence[Mapping[str, str]], columns: Mapping[str, str], is_partial: bool
) -> PageAnswer:
    answer: PageAnswer = {}
    for name, column in columns.items():
        cells = [row[column] for row in rows]
        if len(set(cells)) == 1:  # A field of the whole page is repeated in each record.
            cells = cells[:1]
        values = [value for cell in cells for value in split_cell(cell)]
        if values or not is_partial:
            answer[name] = list(values)
    return answer


def split_cell(cell: str) -> list[str]:
    """Read a JSON list of strings, as JSON Lines and Parquet give, or else split at `" | "`."""
    try:
        values = json.loads(cell) if cell.startswith("[") else None
    except ValueError, RecursionError:
        values = None
    if not (isinstance(values, list) and all(isinstance(value, str) for value in values)):
        values = cell.split(VALUE_SEPARATOR)
    return [value for value in values if value.strip()]
