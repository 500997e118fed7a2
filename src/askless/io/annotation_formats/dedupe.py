"""Read the training JSON of the dedupe library."""

from collections.abc import Iterator, Set

from askless.io.annotation_formats.records import (
    ImportedRecord,
    JsonRows,
    convert_cells,
    report_row_errors,
)
from askless.io.source import FileSource


def matches_format(keys: Set[str]) -> bool:
    return {"match", "distinct"} <= keys


def read_records(source: FileSource, rows: JsonRows) -> Iterator[ImportedRecord]:
    """Read one record per pair. Row numbers count the pairs, matches first."""
    pair_count = 0
    for row, training in rows:
        with report_row_errors(source, "dedupe", row):
            for kind in ("match", "distinct"):
                for pair in training[kind]:
                    pair_count += 1
                    match _unwrap_value(pair):
                        case [left, right]:
                            record = _parse_record(pair_count, left)
                            record.paired_record = _parse_record(pair_count, right)
                        case _:
                            raise ValueError(pair)
                    if record.paired_record.task_id == record.task_id:  # two rows with equal cells
                        record.paired_record.task_id = f"{record.task_id} copy"
                    record.is_match = kind == "match"
                    yield record


def _parse_record(row: int, value: object) -> ImportedRecord:
    if not isinstance(fields := _unwrap_value(value), dict):
        raise ValueError(value)
    data = convert_cells({name: _unwrap_value(cell) for name, cell in fields.items()})
    return ImportedRecord(row, data, task_id=repr(sorted(data.items())), normalized=True)


def _unwrap_value(value: object) -> object:
    """Remove the wrapper in which dedupe serializes tuples and frozen collections."""
    return value["__value__"] if isinstance(value, dict) and "__class__" in value else value
