"""A trained page extractor, which needs neither its pool nor its answers."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from os import PathLike

import numpy as np
import polars as pl

from askless.core.errors import format_names
from askless.core.parallel import map_threads, split_range
from askless.features.typed_fields import VALUE_SEPARATOR, ValueParser, insert_typed_columns
from askless.io.html_pages import HTML_COLUMN
from askless.storage.model_file import write_model_file
from askless.storage.stored_types import stored_type
from askless.tasks.pages.document import Page, PageLimitError, parse_page
from askless.tasks.pages.inputs import read_pages
from askless.tasks.pages.profile import TemplateProfile
from askless.tasks.pages.records import PageSpans, align_records
from askless.tasks.pages.template import apply_template
from askless.tasks.pages.wrapper import FieldWrapper

BATCH_SIZE = 32
UNSEEN_TEMPLATE = "unseen template"
MIN_TEMPLATE_FIT = 0.5
FULL_TEMPLATE_FIT = 0.8
UNEXPECTED_ABSENCE_FACTOR = 0.6
"""Multiplies the confidence for each missing field that no answered page lacks."""
PRIOR_ERROR_RATE = 0.2
"""The assumed share of errors that the committee can't foresee, before any answer."""

type Record = dict[str, list[str]]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PageResult:
    """A page's values, the same by record, its confidence, and why to distrust it, if at all."""

    values: Record
    records: list[Record]
    confidence: float
    warning: str = ""


@stored_type(
    "pages.predictor",
    {
        "wrappers": "wrappers",
        "template_texts": "template_texts",
        "profiles": "profiles",
        "answer_count": "answer_count",
        "parsers": "parsers",
        "html_column": "html_column",
    },
)
@dataclass(frozen=True, repr=False, eq=False)
class TrainedPageExtractor:
    """Extracts fields from new pages. `PageExtractor.trained` and `askless.load` return one.

    Attributes
    ----------
    wrappers : dict of str to FieldWrapper
    template_texts : ndarray
        The hashes of the site's recurring texts.
    profiles : list of TemplateProfile
        The templates of the answered pages.
    answer_count : int
    parsers : dict of str to ValueParser
        For the fields with a declared type.
    html_column : str
        The column that `predict_table` reads.
    """

    wrappers: dict[str, FieldWrapper]
    template_texts: np.ndarray
    profiles: list[TemplateProfile]
    answer_count: int
    parsers: dict[str, ValueParser]
    html_column: str = HTML_COLUMN

    @property
    def task_name(self) -> str:
        """The name of the task in the registry."""
        return "pages"

    @property
    def input_columns(self) -> tuple[str, ...]:
        """The column of HTML."""
        return (self.html_column,)

    @property
    def field_names(self) -> list[str]:
        """The names of the fields, in column order."""
        return list(self.wrappers)

    @property
    def record_fields(self) -> list[str]:
        """The fields that repeat together on list pages."""
        return [name for name, wrapper in self.wrappers.items() if wrapper.is_record_field]

    def predict(self, pages: object) -> list[Record]:
        """Extract the fields of pages.

        A page that exceeds a limit has no values. It is named in a logged warning, and so is a
        page that fits no answered template.

        Parameters
        ----------
        pages : sequence or table
            HTML as strings or bytes, or a table with one column of it.

        Returns
        -------
        list of dict
            For each page, the values of each field in document order.
        """
        return [result.values for result in _log_warnings(self.extract_pages(pages))]

    def predict_records(self, pages: object) -> list[list[Record]]:
        """Extract the records of list pages, each with its own values of the repeating fields.

        Parameters
        ----------
        pages : sequence or table
            As for `predict`.

        Returns
        -------
        list of list of dict
            The records of each page. A page without a list is one record.
        """
        return [result.records for result in _log_warnings(self.extract_pages(pages, True))]

    def confidence(self, pages: object) -> np.ndarray:
        """Score from 0 to 1 how likely it is that all of each page's values are right.

        Parameters
        ----------
        pages : sequence or table
            As for `predict`.

        Returns
        -------
        ndarray of shape (page_count,)
        """
        return np.array([result.confidence for result in self.extract_pages(pages)])

    def table(self, pages: object, records: bool = False) -> pl.DataFrame:
        """Extract the fields of pages into columns.

        Parameters
        ----------
        pages : sequence or table
            As for `predict`.
        records : bool
            Return a row for each record, with its page's index in `askless_row` and its number
            in `askless_record`.

        Returns
        -------
        polars.DataFrame
            A column for each field, with several values joined by `" | "`, `askless_confidence`,
            and `askless_warning`: "unseen template", the limit that the page exceeds, or nothing.
        """
        return self.tabulate_results(self.extract_pages(pages, records), records)

    def explain(self) -> dict[str, list[str]]:
        """Describe what anchors each field.

        Returns
        -------
        dict of str to list of str
            The most probable rules of each field. Those of a further clause start with
            "also:" or "otherwise:", and a clause's alternatives with "or:".
        """
        return {name: wrapper.list_anchors() for name, wrapper in self.wrappers.items()}

    def predict_table(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return `table` of the HTML column of `rows`."""
        return self.table(rows[self.html_column])

    def predict_record_table(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return `table` of the HTML column of `rows`, with a row for each record."""
        return self.table(rows[self.html_column], records=True)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file that `askless.load` opens."""
        write_model_file(path, self)

    def extract_pages(self, pages: object, with_records: bool = False) -> list[PageResult]:
        """Return the result of each of `pages`. Only a few are held parsed at a time."""
        html = read_pages(pages)

        def extract_batch(batch: slice) -> list[PageResult]:
            return [self.extract_html(entry, with_records) for entry in html[batch]]

        batches = split_range(len(html), BATCH_SIZE)
        return list(chain.from_iterable(map_threads(extract_batch, batches)))

    def extract_html(self, html: str, with_records: bool) -> PageResult:
        """Return the result of one page. Its `records` are empty without `with_records`."""
        try:
            page = apply_template(parse_page(html), self.template_texts)
        except PageLimitError as error:
            values: Record = {name: [] for name in self.wrappers}
            return PageResult(values, [values], 0.0, f"refused: {error}")
        spans, confidence = {}, 1 - PRIOR_ERROR_RATE / (self.answer_count + 1)
        for name, wrapper in self.wrappers.items():
            extraction = wrapper.extract_values(page)
            spans[name] = extraction.spans
            confidence *= extraction.agreement
            if not (extraction.spans or wrapper.is_optional):
                confidence *= UNEXPECTED_ABSENCE_FACTOR
        fit = self.measure_fit(page)
        confidence *= min(fit / FULL_TEMPLATE_FIT, 1) ** 2
        warning = UNSEEN_TEMPLATE if fit < MIN_TEMPLATE_FIT else ""
        records = self.split_records(page, spans) if with_records else []
        return PageResult(_slice_values(page, spans), records, confidence, warning)

    def measure_fit(self, page: Page) -> float:
        """Return how well `page` fits the nearest answered template, up to `FULL_TEMPLATE_FIT`."""
        fit = 0.0
        for profile in self.profiles:
            if (fit := max(fit, profile.measure_fit(page))) >= FULL_TEMPLATE_FIT:
                return FULL_TEMPLATE_FIT
        return fit

    def split_records(self, page: Page, spans: PageSpans) -> list[Record]:
        """Return the values of each record of `page`."""
        records = align_records(page, spans, self.record_fields)
        return [_slice_values(page, record) for record in records]

    def tabulate_results(self, results: Sequence[PageResult], by_record: bool) -> pl.DataFrame:
        """Return `results` in the form of `table`."""
        rows = [
            (index, number, record, result)
            for index, result in enumerate(results)
            for number, record in enumerate(result.records if by_record else [result.values], 1)
        ]
        cells = {
            name: [VALUE_SEPARATOR.join(row[2][name]) for row in rows] for name in self.wrappers
        }
        table = pl.DataFrame(cells, dict.fromkeys(cells, pl.String))
        table = insert_typed_columns(table, self.parsers).with_columns(
            askless_confidence=pl.Series([row[3].confidence for row in rows], dtype=pl.Float64),
            askless_warning=pl.Series([row[3].warning for row in rows], dtype=pl.String),
        )
        if not by_record:
            return table
        return table.with_columns(
            askless_row=pl.Series([row[0] for row in rows], dtype=pl.Int64),
            askless_record=pl.Series([row[1] for row in rows], dtype=pl.Int64),
        )

    def __repr__(self) -> str:
        return f"<TrainedPageExtractor of {len(self.wrappers)} fields>"


def _slice_values(page: Page, spans: Mapping[str, Iterable[tuple[int, int]]]) -> Record:
    return {name: [page.text[start:end] for start, end in own] for name, own in spans.items()}


def _log_warnings(results: list[PageResult]) -> list[PageResult]:
    indices: dict[str, list[int]] = {}
    for index, result in enumerate(results):
        if result.warning:
            indices.setdefault(result.warning, []).append(index)
    for warning, own in indices.items():
        logger.warning("pages at index %s: %s", format_names(own), warning)
    return results
