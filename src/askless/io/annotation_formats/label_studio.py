"""Read Label Studio's JSON, JSON-MIN and CSV exports, and write its JSON."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike

from askless.core.errors import InputError, describe_unknown, format_names
from askless.core.spans import Span
from askless.io.annotation_formats.offsets import OffsetUnit, RawSpan, resolve_spans
from askless.io.annotation_formats.records import (
    LABEL_COLUMNS,
    ImportedRecord,
    JsonObject,
    JsonRows,
    ReadOptions,
    convert_cells,
    convert_labels,
    report_row_errors,
)
from askless.io.atomic import write_atomically
from askless.io.grid import normalize_column_name
from askless.io.json_reader import format_cell
from askless.io.readers import Table
from askless.io.source import FileSource

logger = logging.getLogger(__name__)

_TOOL = "Label Studio"


@dataclass(frozen=True)
class Task:
    """An item to export.

    Attributes
    ----------
    data : dict of str to str
        The item's cells.
    text_key : str
        The key in `data` of the annotated text.
    results : list of dict or None
        From `build_taxonomy_results` or `build_span_results`. None if nothing is known.
    is_annotation : bool
        Whether `results` is a complete answer rather than a prediction.
    """

    data: dict[str, str]
    text_key: str
    results: list[JsonObject] | None
    is_annotation: bool


def build_taxonomy_results(paths: Iterable[list[str]]) -> list[JsonObject]:
    return [{"type": "taxonomy", "value": {"taxonomy": list(paths)}}]


def build_span_results(text: str, spans: Iterable[Span]) -> list[JsonObject]:
    """Build one result per span. Current versions of Label Studio count code points."""
    values = (
        {"start": s.start, "end": s.end, "text": text[s.start : s.end], "labels": [s.label]}
        for s in spans
    )
    return [{"type": "labels", "value": value} for value in values]


def write_tasks(path: str | PathLike[str], tasks: Iterable[Task]) -> None:
    """Write a JSON array of tasks, atomically."""
    with write_atomically(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.write("[")
        for index, task in enumerate(tasks):
            entry: JsonObject = {"data": task.data, "annotations": [], "predictions": []}
            if task.results is not None:
                names = {"from_name": "label", "to_name": task.text_key}
                results = [names | result for result in task.results]
                if task.is_annotation:
                    entry["annotations"].append({"result": results})
                else:
                    entry["predictions"].append({"model_version": "askless", "result": results})
            file.write((",\n" if index else "\n") + json.dumps(entry, ensure_ascii=False))
        file.write("\n]\n")


def matches_format(rows: JsonRows) -> bool:
    return any(
        isinstance(task.get("data"), dict)
        and not {"annotations", "completions", "predictions"}.isdisjoint(task)
        for _, task in rows
    )


def matches_flat_format(keys: Set[str]) -> bool:
    """Whether these are the keys of a JSON-MIN export, or the columns of a CSV export."""
    return {"annotator", "annotation_id"} <= keys


def has_flat_results(rows: JsonRows) -> bool:
    """Whether rows hold JSON-MIN results. Old versions export no `annotation_id`."""
    return any(_is_structured(value) for _, entry in rows for value in entry.values())


def read_records(source: FileSource, rows: JsonRows, options: ReadOptions) -> list[ImportedRecord]:
    """Read one record per annotation. Ground truth supersedes a task's other annotations."""
    records, empty_records, controls = [], [], set[str]()
    for row, task in rows:
        with report_row_errors(source, _TOOL, row):
            blank = ImportedRecord(row, convert_cells(task["data"]), task_id=str(row))
            annotations, blank.skip_reason = _select_annotations(task, options.predictions)
            if not annotations:
                records.append(blank)
            for annotation in annotations:
                results = [result for result in annotation["result"] or () if "value" in result]
                controls.update(format_cell(result.get("from_name")) for result in results)
                selected = [r for r in results if options.column in (None, r.get("from_name"))]
                record = replace(blank, annotator=format_cell(annotation.get("completed_by")))
                _add_results(record, selected, options)
                records.append(record)
                if not results:
                    empty_records.append(record)
    if options.column is not None and options.column not in controls:
        raise source.create_error(
            describe_unknown("control", options.column, sorted(controls)) + " (--column)"
        )
    # In a span project, a submitted annotation without results says that the text has no span.
    if any(record.spans for record in records):
        for record in empty_records:
            record.spans = []
    return records


def read_flat_records(
    source: FileSource, rows: JsonRows, options: ReadOptions
) -> Iterator[ImportedRecord]:
    """Read JSON-MIN, which has one row per annotation and one key per control."""
    controls = _find_controls(source, rows, options)
    for row, entry in rows:
        with report_row_errors(source, _TOOL, row):
            data = convert_cells({key: entry[key] for key in entry if key not in controls})
            record = ImportedRecord(
                row, data, task_id=data.get("id"), annotator=data.get("annotator", "")
            )
            values = [value for key in controls for value in _expand_value(entry.get(key))]
            _add_results(record, [{"value": value} for value in values], options)
        yield record


def read_table_records(table: Table, options: ReadOptions) -> Iterator[ImportedRecord]:
    """Read the CSV export, which is JSON-MIN with its lists and objects serialized."""

    def parse_cell(cell: str) -> object:
        if cell.startswith(("[", "{")):
            with suppress(ValueError, RecursionError):
                if _is_structured(value := json.loads(cell)):
                    return value
        return cell

    entries = (
        {name: parse_cell(cell) for name, cell in cells.items()}
        for cells in table.frame.iter_rows(named=True)
    )
    return read_flat_records(
        table.source, list(zip(table.row_numbers, entries, strict=True)), options
    )


def _select_annotations(task: JsonObject, predictions: bool) -> tuple[list[JsonObject], str]:
    """Return the annotations that count, and the skip reason if there are none."""
    if predictions:
        entries = task.get("predictions") or []
        scores = [float(entry.get("score") or 0) for entry in entries]
        best = [entry for entry, score in zip(entries, scores, strict=True) if score == max(scores)]
        return best, "no prediction"
    entries = task.get("annotations") or task.get("completions") or []
    submitted = [e for e in entries if not (e.get("was_cancelled") or e.get("skipped"))]
    ground_truth = [e for e in submitted if e.get("ground_truth") or e.get("honeypot")]
    if entries:
        return ground_truth or submitted, "only skipped annotations"
    if task.get("predictions"):
        return [], "only predictions (read them with --suggestions)"
    return [], "no annotation"


def _add_results(record: ImportedRecord, results: list[JsonObject], options: ReadOptions) -> None:
    record.skip_reason = "no choice and no labelled span"
    raw_spans, targets = list[RawSpan](), list[str]()
    for result in results:
        value = result["value"]
        paths = [convert_labels(path) for path in value.get("taxonomy") or ()]
        if "start" not in value:
            labels = convert_labels(value.get("choices")) + [" > ".join(path) for path in paths]
            if labels or "taxonomy" in value:  # askless exports "no label" as an empty taxonomy
                record.labels = [*(record.labels or ()), *labels]
        elif "startOffset" in value:
            record.skip_reason = "spans in HTML or paragraphs, which have no plain text offsets"
        else:
            labels = convert_labels(value.get("labels"))
            if paths and not any(other["value"].get("labels") for other in results):
                labels = [path[-1] for path in paths]
            record.partial |= value.get("labels") == []  # a region that was left unlabelled
            for label in labels:
                raw_spans.append(
                    RawSpan.from_json(value["start"], value["end"], label, value.get("text"))
                )
                targets.append(format_cell(result.get("to_name")))
    if raw_spans:
        record.text, record.spans = _locate_spans(record.cells, raw_spans, targets, options)


def _locate_spans(
    data: dict[str, str], raw_spans: list[RawSpan], targets: list[str], options: ReadOptions
) -> tuple[str, list[Span]]:
    """Find the annotated text. `to_name` names a tag, which need not be a key of `data`."""
    has_texts = all(span.text for span in raw_spans)
    first, second = (
        (options.text_columns, targets) if has_texts else (targets, options.text_columns)
    )
    keys = {normalize_column_name(key): key for key in data}
    preferred = [
        keys[name] for name in map(normalize_column_name, [*first, *second, "text"]) if name in keys
    ]
    candidates = [*preferred, *data] if has_texts else preferred[:1] or list(data)
    errors = []
    for key in dict.fromkeys(candidates):
        try:
            return data[key], resolve_spans(data[key], raw_spans, OffsetUnit.CODE_POINT)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _is_structured(value: object) -> bool:
    """Whether a JSON-MIN value holds spans, a taxonomy or several choices."""
    match value:
        case {"choices": list()} | [{"choices": list()} | {"taxonomy": list()}, *_]:
            return True
        case [{"start": _, "labels": list()}, *_]:
            return True
    return False


def _expand_value(value: object) -> list[JsonObject]:
    """Restore result values from JSON-MIN, which abbreviates a single choice to a scalar."""
    entries = value if isinstance(value, list) else [value]
    return [entry if isinstance(entry, dict) else {"choices": entry} for entry in entries]


def _find_controls(source: FileSource, rows: JsonRows, options: ReadOptions) -> Sequence[str]:
    """Find the keys that hold annotations, which JSON-MIN mixes with the task's data."""
    keys = list(dict.fromkeys(key for _, entry in rows for key in entry))
    if options.column is not None:
        if controls := [
            key
            for key in keys
            if normalize_column_name(key) == normalize_column_name(options.column)
        ]:
            return controls
        raise source.create_error(describe_unknown("column", options.column, keys) + " (--column)")
    structured = {key for _, entry in rows for key in entry if _is_structured(entry[key])}
    controls = [
        key for key in keys if key in structured or normalize_column_name(key) in LABEL_COLUMNS
    ]
    # The exporter writes the data, then "id", the controls and "annotator".
    others: dict[str, None] = {}
    for _, entry in rows:
        order = list(entry)
        if "id" in order[1:] and "annotator" in order:
            others |= dict.fromkeys(order[order.index("id") + 1 : order.index("annotator")])
    ignored = [key for key in others if key not in {*controls, *options.text_columns}]
    if not controls and len(ignored) == 1:
        return ignored
    if not controls:
        raise source.create_error(
            f"name the {_TOOL} control that holds the labels with --column: "
            f"there are {format_names(ignored or keys)}"
        )
    if ignored:
        logger.warning(
            "%s: read %s and ignored %s; select another control with --column",
            *(source.path, format_names(controls), format_names(ignored)),
        )
    return controls
