"""The field columns of an export, by page or by record."""

import logging
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless.core.errors import format_count, format_names
from askless.core.progress import show_progress
from askless.io.columns import append_columns
from askless.tasks.exchange import ROWS_EXPORT, Exporter
from askless.tasks.items import ItemTable
from askless.tasks.pages.learner import PageExtractor
from askless.tasks.pages.project_pages import ProjectPages
from askless.tasks.pages.questions import WhichValues
from askless.tasks.pages.store import PageStore

RECORDS_EXPORT = "records"
CONFIDENCE_DECIMALS = 3

logger = logging.getLogger(__name__)


class PageExporter(Exporter[PageStore, PageExtractor]):
    """Exports answered values exactly, and predicted values for the other pages and fields."""

    kinds = (ROWS_EXPORT, RECORDS_EXPORT)

    def __init__(self, items: ItemTable, pages: ProjectPages) -> None:
        self._items = items
        self._pages = pages
        self._has_advised_records = False
        self._reported_indices: set[int] = set()

    def build_columns(
        self, store: PageStore, learner: PageExtractor | None, indices: NDArray[np.intp]
    ) -> pl.DataFrame:
        if learner and learner.trained().record_fields and not self._has_advised_records:
            self._has_advised_records = True
            logger.warning("These are list pages: --what records writes a row for each record")
        return self._tabulate_pages(learner, indices.tolist(), by_record=False)

    def build_table(
        self, kind: str, store: PageStore, learner: PageExtractor | None
    ) -> pl.DataFrame:
        """Return a row for each record, after its page's columns other than the HTML."""
        tables, start = [], 0
        with show_progress("Exporting", self._items.count) as advance:
            for batch in self._items.iter_batches():
                records = self._tabulate_pages(learner, range(start, start + batch.height), True)
                rows = records["askless_row"]
                records = records.with_columns(askless_row=rows + start)
                if batch.width > 1:
                    records = append_columns(batch.drop(self._pages.html_column)[rows], records)
                tables.append(records)
                start += batch.height
                advance(batch.height)
        return pl.concat(tables)

    def _tabulate_pages(
        self, learner: PageExtractor | None, indices: Sequence[int], by_record: bool
    ) -> pl.DataFrame:
        assert learner is not None, "a PageExtractor needs no encoder"
        results = learner.extract_items(indices, by_record)
        warned: dict[str, list[int]] = {}
        for index, result in zip(indices, results, strict=True):
            if result.warning and index not in self._reported_indices:
                self._reported_indices.add(index)
                warned.setdefault(result.warning, []).append(index)
        for warning, own in warned.items() if learner.answers else ():
            names = format_names(map(self._pages.name_page, own), max_count=3)
            logger.warning("%s (%s): %s", format_count(len(own), "page"), names, warning)
        table = learner.trained().tabulate_results(results, by_record)
        statuses = pl.Series(
            [_get_status(learner.store, index) for index in indices], dtype=pl.String
        )
        return table.with_columns(
            pl.col("askless_confidence").round(CONFIDENCE_DECIMALS),
            askless_status=statuses[table["askless_row"]] if by_record else statuses,
        )


def _get_status(store: PageStore, index: int) -> str:
    if WhichValues(index) not in store.answers:
        return "predicted"
    return "partly answered" if store.is_open(WhichValues(index)) else "answered"
