"""Read RIS, the citation format of reference managers and literature databases."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import rispy

from askless.core import limits
from askless.io.grid import Batch, Row, build_batches
from askless.io.source import FileSource

_TAG = re.compile(r"([A-Z][A-Z0-9])  -")
_START_TAG = "TY  -"
_END_LINE = "ER  - "
_SAMPLE_LINES = 10
_COLUMN_BY_TAG = rispy.TAG_KEY_MAPPING | {
    "T1": "title",
    "N2": "abstract",
    "A1": "authors",
    "UK": "UK",
}
"""Databases use either `TI` or `T1`, `AB` or `N2`, and `AU` or `A1`."""
_LIST_COLUMNS = {_COLUMN_BY_TAG[tag] for tag in rispy.LIST_TYPE_TAGS}


def is_ris(source: FileSource) -> bool:
    """Return whether `source` has the extension `.ris`, or text that starts like RIS."""
    if source.suffix not in (".txt", ""):
        return source.suffix == ".ris"
    return any(line.startswith(_START_TAG) for line in islice(source.read_lines(), _SAMPLE_LINES))


def read_ris(source: FileSource) -> Iterator[Batch]:
    """Read one row for each reference, numbered by the line of its `TY` tag."""
    records = {number: _parse_record(lines) for number, lines in _split_records(source).items()}
    if not records:
        raise source.create_error(f"it has no RIS record: no line starts with {_START_TAG!r}")
    names = list(dict.fromkeys(chain.from_iterable(records.values())))
    rows = (
        Row(number, [record.get(name, "") for name in names]) for number, record in records.items()
    )
    return build_batches(names, rows)


def _split_records(source: FileSource) -> dict[int, list[str]]:
    """Group the lines by record. rispy would silently drop a record that lacks its `ER` tag."""
    records: dict[int, list[str]] = {}
    record_lines: list[str] = []
    for number, line in enumerate(source.read_lines(limits.MAX_DOCUMENT_BYTES), 1):
        line = line.removeprefix("\ufeff")  # concatenated exports repeat the BOM
        if line.startswith(_START_TAG):
            record_lines = records[number] = []
        if line.strip():
            record_lines.append(line)
    return records


def _parse_record(lines: list[str]) -> dict[str, str]:
    tags = {match[1] for line in lines if (match := _TAG.match(line))}
    # As list tags, repeated tags and continuation lines keep all of their values.
    parser = rispy.RisParser(
        mapping={tag: tag for tag in tags} | _COLUMN_BY_TAG, list_tags=list(tags)
    )
    record = parser.parse_lines(iter([*lines, _END_LINE]))[0]
    return {name: _join_values(name, values) for name, values in record.items()}


def _join_values(name: str, values: str | list[str]) -> str:
    if isinstance(values, str):
        return values
    return "; ".join(values) if name in _LIST_COLUMNS else " ".join(dict.fromkeys(values))
