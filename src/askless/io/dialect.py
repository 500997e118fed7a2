"""Detect the dialect of delimited text."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from askless.io.grid import get_filled_cells, has_columns
from askless.io.source import FileSource

_DELIMITERS = [",", ";", "\t", "|"]
_NO_DELIMITER = "\x1f"
"""The ASCII unit separator: with this delimiter, each record is one cell."""
_TAB_ALIASES = ("tab", "\\t")
_SEP_DIRECTIVE = re.compile(r'"?sep=(.)"?\W*', re.IGNORECASE)
_SAMPLE_LINES = 60
_SAMPLE_CHARACTERS = 30_000
_MAX_SINGLE_CELL_SHARE = 0.25
"""The largest share of single-cell rows, such as footnotes, in a table of several columns."""


@dataclass(frozen=True)
class Dialect:
    """How a file separates and quotes its cells.

    Attributes
    ----------
    delimiter : str
        One character.
    has_quoting : bool
        If False, a double quote is an ordinary character.
    skip_initial_space : bool
        Whether spaces after a delimiter are padding.
    skip_lines : int
        1 if the file starts with Excel's ``sep=`` directive, else 0.
    """

    delimiter: str
    has_quoting: bool = True
    skip_initial_space: bool = False
    skip_lines: int = 0

    def parse(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[list[str]]:
        """Parse `lines` into records with the standard library's reader."""
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.has_quoting else csv.QUOTE_NONE,
            skipinitialspace=self.skip_initial_space,
            strict=strict,
        )


def detect_dialect(source: FileSource, expected_columns: Sequence[str]) -> Dialect:
    """Detect the dialect from the first lines of `source`.

    Parameters
    ----------
    source : FileSource
        Its `delimiter`, if set, overrides detection.
    expected_columns : sequence of str
        Column names that tell the header of a one-column file from a title.

    Raises
    ------
    InputError
        If `source.delimiter` is not a valid delimiter.
    """
    sample = list(islice(source.read_lines(), _SAMPLE_LINES))
    delimiter = "\t" if source.delimiter in _TAB_ALIASES else source.delimiter
    skip_lines = 0
    if sample and (directive := _SEP_DIRECTIVE.fullmatch(sample[0])):
        delimiter, skip_lines, sample = delimiter or directive[1], 1, sample[1:]
    if not delimiter:
        delimiter = _detect_delimiter(source, sample, expected_columns)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise source.create_error(
            f"--delimiter takes one character, or the word tab, not {delimiter!r}"
        )

    dialect = Dialect(delimiter, True, _is_padded(sample, delimiter), skip_lines)
    # Many programs write tab-separated text without quoting.
    if delimiter == "\t" and not _is_parseable(source, dialect):
        return replace(dialect, has_quoting=False)
    return dialect


def _detect_delimiter(
    source: FileSource, sample: list[str], expected_columns: Sequence[str]
) -> str:
    import clevercsv

    text = "".join(sample)[:_SAMPLE_CHARACTERS].replace("\0", "")  # CleverCSV rejects NUL
    delimiters = ["\t"] if source.suffix == ".tsv" and "\t" in text else _DELIMITERS
    detected = clevercsv.Detector().detect(text, delimiters=delimiters)
    delimiter = (detected and detected.delimiter) or ("\t" if source.suffix == ".tsv" else ",")
    is_one_column = _is_one_column(source, text.split("\n"), delimiter, expected_columns)
    return _NO_DELIMITER if is_one_column and delimiter != "\t" else str(delimiter)


def _is_one_column(
    source: FileSource, lines: list[str], delimiter: str, expected_columns: Sequence[str]
) -> bool:
    """Return whether `delimiter` is punctuation in the cells of a one-column file.

    A spreadsheet quotes only the delimiter of its own locale, so such cells are often unquoted.
    A first row of one cell is then the header, and otherwise a title.
    """
    records = list(Dialect(delimiter).parse(lines, strict=False))
    if source.header_row is not None:
        return [len(cells) for cells in records[source.header_row - 1 : source.header_row]] == [1]
    records = [cells for cells in records if get_filled_cells(cells)]
    first_split = next((i for i, cells in enumerate(records) if len(cells) > 1), len(records))
    if first_split == 0:
        return False
    body = records[first_split:]
    if not body:
        return True
    if expected_columns:
        if any(has_columns(cells, expected_columns) for cells in body if len(cells) > 1):
            return False
        if any(has_columns(cells, expected_columns) for cells in records[:first_split]):
            return True
    split_records = [cells for cells in body if len(cells) > 1]
    if len(split_records) == 1 or 1 - len(split_records) / len(body) > _MAX_SINGLE_CELL_SHARE:
        return True
    # `Smith; Jones` is punctuation, whereas `name, city` is a common way to type a header.
    is_punctuation = all(cells[1].startswith(" ") for cells in split_records)
    is_ragged = len({len(cells) for cells in body}) > 1
    return is_punctuation and (is_ragged or delimiter == ";")


def _is_padded(sample: list[str], delimiter: str) -> bool:
    """Return whether a space follows every delimiter in the first lines that have one."""
    lines = [line for line in sample if delimiter in line][:2]
    return bool(lines) and (
        lines[0].count(delimiter) == lines[0].count(f"{delimiter} ")
        and f"{delimiter} " in lines[-1]
    )


def _is_parseable(source: FileSource, dialect: Dialect) -> bool:
    try:
        return all(True for _ in dialect.parse(source.read_lines()))
    except csv.Error:
        return False
