"""Read a worksheet of an XLSX, XLS, XLSB or ODS workbook, with cells as they are displayed."""

import datetime
import io
import logging
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from itertools import chain

import openpyxl
import xlfmt
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from askless.core.errors import describe_unknown, format_names
from askless.io.grid import Batch, Row, build_batches, has_columns
from askless.io.header import align_rows, detect_header
from askless.io.source import FileSource

logger = logging.getLogger(__name__)

type _Number = int | float | datetime.date | datetime.time | datetime.timedelta
type _CellValue = _Number | str | CellError

_HEADER_SEARCH_ROWS = 30
_MAX_SHEET_CELLS = 100_000_000
_XML_HEAD_BYTES = 4096
_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"')
_STYLES_MEMBER = "xl/styles.xml"
_NUMBER_FORMAT_STYLE = re.compile(rb'xf [^>]*numFmtId="(?!0"|49")')
"""A cell style whose number format is neither General (0) nor text (49)."""
_DEFAULT_FORMATS = {"General", "@", BUILTIN_FORMATS[14], BUILTIN_FORMATS[22]}
"""Formats 14 and 22 follow the viewer's locale, so such dates are written in ISO 8601."""
_FORMAT_CORRECTIONS = {
    # openpyxl's copy of the built-in accounting format lacks its section separators.
    BUILTIN_FORMATS[44]: r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)'
}
_FORMAT_CACHE_SIZE = 1 << 17
_ONE_DAY = datetime.timedelta(days=1)


def read_worksheet(source: FileSource, expected_columns: Sequence[str]) -> list[Batch]:
    """Read the rows below the header of one worksheet.

    Parameters
    ----------
    source : FileSource
        The workbook. Its `sheet`, if set, names the worksheet.
    expected_columns : sequence of str
        Column names that help to select the worksheet and to find the header.

    Raises
    ------
    InputError
        If the workbook is damaged, or several worksheets qualify.
    """
    content = source.read_bytes()
    try:
        has_number_formats = _inspect_archive(source, content)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            sheet_name, cells = _select_sheet(source, book, expected_columns)
    except CalamineError, zipfile.BadZipFile, zlib.error:
        raise source.create_error("it isn't a workbook, or is damaged or has a password") from None
    if has_number_formats:
        _apply_number_formats(source, content, sheet_name, cells)

    rows: Iterator[Row] = (Row(number, row) for number, row in enumerate(cells, 1))
    header = detect_header(source, rows, expected_columns)
    body = align_rows(source, chain(header.sampled_rows, rows), len(header.names))
    first, *others = build_batches(header.names, body)
    return [first._replace(notes=header.notes), *others]


def _inspect_archive(source: FileSource, content: bytes) -> bool:
    """Enforce the size limits of a zipped workbook, and return whether it has number formats."""
    if not content.startswith(b"PK"):
        return False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        source.check_size(sum(member.file_size for member in archive.infolist()), len(content))
        for name in archive.namelist():
            with archive.open(name) as member:
                dimension = _DIMENSION.search(member.read(_XML_HEAD_BYTES))
            if dimension:
                # calamine allocates each worksheet as a dense rectangle.
                cell_count = column_index_from_string(dimension[1].decode()) * int(dimension[2])
                if cell_count > _MAX_SHEET_CELLS:
                    raise source.create_error(
                        "a sheet spans over 100 million cells: delete the stray ones"
                    )
        return _STYLES_MEMBER in archive.namelist() and bool(
            _NUMBER_FORMAT_STYLE.search(archive.read(_STYLES_MEMBER))
        )


def _select_sheet(
    source: FileSource, book: CalamineWorkbook, expected_columns: Sequence[str]
) -> tuple[str, list[list[str]]]:
    """Return the name of the worksheet to read, and its cells from A1 on."""
    if source.sheet is not None and source.sheet not in book.sheet_names:
        raise source.create_error(describe_unknown("sheet", source.sheet, book.sheet_names))
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = {
        name: sheet
        for name in ([source.sheet] if source.sheet else visible)
        if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height
    }

    def read_cells(name: str, row_count: int | None = None) -> list[list[str]]:
        rows = sheets[name].to_python(skip_empty_area=False, nrows=row_count, preserve_errors=True)
        return [[_format_default(value) for value in row] for row in rows]

    names = [
        name
        for name in sheets
        if any(has_columns(row, expected_columns) for row in read_cells(name, _HEADER_SEARCH_ROWS))
    ] or list(sheets)
    if not names:
        raise source.create_error("it is empty")
    if len(names) > 1:
        raise source.create_error(
            f"it has the sheets {format_names(names)}: choose one with --sheet"
        )
    return names[0], read_cells(names[0])


def _format_default(value: _CellValue) -> str:
    """Format a value that has no number format: numbers as General, dates in ISO 8601."""
    match value:
        case str():
            return value
        case bool():
            return str(value).upper()
        case float():
            # Spreadsheets display 15 significant digits, but a long integer may be an id.
            return str(int(value)) if value.is_integer() and abs(value) < 1e21 else f"{value:.15g}"
        case CellError():
            return value.value
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case datetime.timedelta():
            return _format_number(value, "[h]:mm:ss")
    return str(value)


@lru_cache(_FORMAT_CACHE_SIZE)
def _format_number(value: _Number, number_format: str) -> str:
    serial = value / _ONE_DAY if isinstance(value, datetime.timedelta) else value
    return xlfmt.format_value(serial, _FORMAT_CORRECTIONS.get(number_format, number_format)).strip()


def _apply_number_formats(
    source: FileSource, content: bytes, sheet_name: str, cells: list[list[str]]
) -> None:
    """Overwrite the formatted numbers in `cells`. calamine does not expose number formats."""
    try:
        with (
            # openpyxl warns about features that it would not preserve on saving.
            warnings.catch_warnings(action="ignore", category=UserWarning),
            closing(
                openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            ) as book,
        ):
            sheet = book[sheet_name]
            sheet.reset_dimensions()  # some writers declare a wrong dimension
            for cell in chain.from_iterable(sheet.iter_rows()):
                is_number = cell.data_type in ("n", "d") and cell.value is not None
                # A format that hides its value, such as `;;;`, must not erase the cell.
                if (
                    is_number
                    and (number_format := cell.number_format) not in _DEFAULT_FORMATS
                    and (text := _format_number(cell.value, number_format))
                ):
                    cells[cell.row - 1][cell.column - 1] = text
    except (ArithmeticError, LookupError, OSError, SyntaxError, TypeError, ValueError) as error:
        logger.warning("%s: can't apply all of its number formats (%s)", source.path, error)
