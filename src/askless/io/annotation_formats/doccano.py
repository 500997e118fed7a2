"""Read doccano's JSON Lines, and plain ``{"text": ..., "label": ...}`` rows."""

from collections.abc import Iterator, Set

from askless.io.annotation_formats.offsets import OffsetUnit, RawSpan, resolve_spans
from askless.io.annotation_formats.records import (
    ImportedRecord,
    JsonObject,
    JsonRows,
    convert_cells,
    convert_labels,
    report_row_errors,
)
from askless.io.source import FileSource

_ANNOTATION_KEYS = ("label", "labels", "cats", "entities")


def matches_format(keys: Set[str]) -> bool:
    return bool(keys & {"text", "data"}) and not keys.isdisjoint(_ANNOTATION_KEYS)


def read_records(source: FileSource, rows: JsonRows) -> Iterator[ImportedRecord]:
    """Read one record per example. doccano exports an unannotated example with an empty list."""
    for row, example in rows:
        with report_row_errors(source, "doccano", row):
            yield _parse_example(row, example)


def _parse_example(row: int, example: JsonObject) -> ImportedRecord:
    data = convert_cells({"text": example.get("data"), **example})
    record = ImportedRecord(row, data, text=data["text"])
    if "id" in example:  # Each annotator's export repeats the example under the same id.
        record.task_id = data["id"]
    for key in _ANNOTATION_KEYS:
        match example.get(key):
            case [dict() | list(), *_] as entities:
                raw_spans = [_parse_span(entity) for entity in entities]
                record.spans = resolve_spans(record.text, raw_spans, OffsetUnit.UTF16)
            case dict() as scores:  # spaCy's `cats`
                record.label_answers = {name: float(score) >= 0.5 for name, score in scores.items()}
            case value if labels := convert_labels(value):
                record.labels = labels
    return record


def _parse_span(entity: JsonObject | list[int | str]) -> RawSpan:
    if isinstance(entity, list):
        start, end, label = entity
        return RawSpan.from_json(start, end, label)
    suffix = "_offset" if "start_offset" in entity else ""
    return RawSpan.from_json(
        entity[f"start{suffix}"], entity[f"end{suffix}"], entity["label"], entity.get("text")
    )
