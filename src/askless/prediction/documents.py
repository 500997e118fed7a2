"""Prediction for models that read whole documents, such as HTML pages."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol, cast, runtime_checkable

import polars as pl

from askless.core.errors import format_count, format_names
from askless.core.interfaces import Predictor
from askless.io.columns import append_columns, select_text_columns
from askless.io.grid import find_column
from askless.io.html_pages import HTML_COLUMN
from askless.prediction.pipeline import CONFIDENCE_DECIMALS, PredictionPipeline

WARNING_COLUMN = "askless_warning"
ROW_COLUMN = "askless_row"
MAX_NAMED_ROWS = 3

logger = logging.getLogger(__name__)


@runtime_checkable
class DocumentPredictor(Predictor, Protocol):
    """A predictor with one input column, too large to copy to the output, and `WARNING_COLUMN`."""

    def predict_record_table(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return a row for each record of each document, whose index is in `ROW_COLUMN`."""


@dataclass
class WarningSummary:
    """How many documents have each warning, and the names of the first few."""

    counts: Counter[str] = field(default_factory=Counter)
    names: dict[str, list[str]] = field(default_factory=dict)

    def merge(self, other: WarningSummary) -> None:
        """Add the documents of `other`."""
        self.counts += other.counts
        for warning, names in other.names.items():
            self.names[warning] = [*self.names.get(warning, ()), *names][:MAX_NAMED_ROWS]

    def log_warnings(self) -> None:
        """Log a line for each warning."""
        for warning, count in self.counts.items():
            names = format_names(self.names[warning]) + ", ..." * (count > MAX_NAMED_ROWS)
            subject = format_count(count, "page")
            logger.warning("%s (%s): %s. See %s", subject, names, warning, WARNING_COLUMN)


def annotate_documents(
    pipeline: PredictionPipeline, table: pl.DataFrame, first_index: int, by_record: bool
) -> tuple[pl.DataFrame, WarningSummary]:
    """Return `table` with predictions in place of its documents, and their warnings.

    Parameters
    ----------
    pipeline : PredictionPipeline
        Its predictor is a `DocumentPredictor`.
    table : polars.DataFrame
    first_index : int
        The index of the first row in its file. Rows with no other column are identified by it.
    by_record : bool
        Return a row for each record.
    """
    predictor = cast(DocumentPredictor, pipeline.predictor)
    [input_column] = predictor.input_columns
    column = _select_document_column(table, [*pipeline.text_columns, input_column])
    rows = table[column].to_frame(input_column)
    if by_record:
        predictions = predictor.predict_record_table(rows)
    else:
        predictions = predictor.predict_table(rows).with_row_index(ROW_COLUMN)
    indices = predictions[ROW_COLUMN].cast(pl.Int64)
    predictions = predictions.drop(ROW_COLUMN).with_columns(
        pl.col("askless_confidence").round(CONFIDENCE_DECIMALS)
    )
    others = table.drop(column)[indices] if table.width > 1 else (indices + first_index).to_frame()
    summary = WarningSummary()
    is_warned = (predictions[WARNING_COLUMN] != "") & indices.is_first_distinct()
    for row in is_warned.arg_true():
        warning = predictions[row, WARNING_COLUMN]
        summary.merge(WarningSummary(Counter([warning]), {warning: [others[row, 0]]}))
    return append_columns(others, predictions), summary


def _select_document_column(table: pl.DataFrame, names: Sequence[str]) -> str:
    """Prefer `names`, then the column that a directory of pages has, and then an only column."""
    found = (find_column(name, table.columns) for name in (*names, HTML_COLUMN))
    column = next(filter(None, found), None)
    return column or select_text_columns(table, names[0] if table.width > 1 else None)[0]
