"""Read the JSON Lines of ``prodigy db-out``."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from askless.core.spans import Span
from askless.io.annotation_formats.offsets import OffsetUnit, RawSpan, resolve_spans
from askless.io.annotation_formats.records import (
    ImportedRecord,
    JsonObject,
    JsonRows,
    convert_labels,
    report_row_errors,
)
from askless.io.json_reader import format_cell
from askless.io.source import FileSource

_VOTES = {"accept": 1, "reject": -1, "ignore": 0}
_MANUAL_VIEWS = ("ner_manual", "spans_manual")
_CLASSIFICATION_VIEWS = ("classification", "choice")


def matches_format(rows: JsonRows) -> bool:
    """Check the values too: doccano copies metadata, of any name, into its rows."""
    return any(
        "_task_hash" in task
        or format_cell(task.get("answer")) in _VOTES
        or isinstance(task.get("spans"), list)
        for _, task in rows
        if "Comments" not in task
    )


def read_records(source: FileSource, rows: JsonRows) -> Iterator[ImportedRecord]:
    """Read one record per task, except that a text's binary span decisions make one record."""
    single_span_counts = Counter(
        format_cell(task.get("text")) for _, task in rows if _has_single_untokenized_span(task)
    )
    binary_records: dict[str, ImportedRecord] = {}
    margins: dict[str, Counter[Span]] = defaultdict(Counter)
    for row, task in rows:
        with report_row_errors(source, "Prodigy", row):
            record, answer = _create_record(row, task), task.get("answer", "accept")
            if answer not in _VOTES:
                raise ValueError(answer)
            if answer == "ignore":
                record.skip_reason = "an ignored task"
            elif _is_binary_span_task(task, is_repeated=single_span_counts[record.text] > 1):
                binary_records.setdefault(record.text, record)
                for entry, span in _parse_spans(record.text, task):
                    decision = entry.get("answer", answer) if answer == "accept" else answer
                    margins[record.text][span] += _VOTES[format_cell(decision)]
                continue
            else:
                _add_annotations(record, task, is_accepted=answer == "accept")
        yield record
    for text, record in binary_records.items():
        record.spans = sorted(+margins[text]) or None
        record.partial, record.skip_reason = True, "no accepted span (rejected spans aren't stored)"
        yield record


def _create_record(row: int, task: JsonObject) -> ImportedRecord:
    text = format_cell(task.get("text"))
    return ImportedRecord(
        row,
        {key: value for key, value in task.items() if isinstance(value, str)} | {"text": text},
        text=text,
        task_id=format_cell(task.get("_input_hash", text)) if "answer" in task else None,
        annotator=format_cell(task.get("_annotator_id") or task.get("_session_id")),
    )


def _has_single_untokenized_span(task: JsonObject) -> bool:
    spans = task.get("spans")
    return "answer" in task and "tokens" not in task and isinstance(spans, list) and len(spans) == 1


def _is_binary_span_task(task: JsonObject, is_repeated: bool) -> bool:
    """Whether the task judged only its own spans, as ``ner.teach`` and ``ner.match`` do."""
    if "label" in task or "accept" in task:
        return False
    spans = task.get("spans") or []
    if any("answer" in span for span in spans):
        return True
    if "_view_id" in task:
        return bool(task["_view_id"] == "ner")
    # Old versions record no view.
    return _has_single_untokenized_span(task) and (
        is_repeated or not {"score", "pattern"}.isdisjoint([*spans[0], *(task.get("meta") or ())])
    )


def _parse_spans(text: str, task: JsonObject) -> list[tuple[JsonObject, Span]]:
    """Pair each labelled entry of `spans` with its span. Unlabelled ones are highlights."""
    entries = [entry for entry in task.get("spans") or () if entry.get("label") is not None]
    raw_spans = [
        RawSpan.from_json(e["start"], e["end"], e["label"], e.get("text")) for e in entries
    ]
    return list(zip(entries, resolve_spans(text, raw_spans, OffsetUnit.CODE_POINT), strict=True))


def _add_annotations(record: ImportedRecord, task: JsonObject, is_accepted: bool) -> None:
    if "accept" not in task and isinstance(task.get("label"), str | int):
        record.label_answers[format_cell(task["label"])] = is_accepted
    if not is_accepted:
        record.skip_reason = "a rejected task"
        return
    if "accept" in task:
        _add_choices(record, task)
    view = task.get("_view_id")
    if view not in _CLASSIFICATION_VIEWS:
        spans = [span for _, span in _parse_spans(record.text, task)]
        if spans or view in _MANUAL_VIEWS or task.get("spans") == []:
            record.spans = spans


def _add_choices(record: ImportedRecord, task: JsonObject) -> None:
    # An option with a numeric id is named by its text.
    names = {
        format_cell(option["id"]): format_cell(
            option.get("text", option["id"]) if isinstance(option["id"], int) else option["id"]
        )
        for option in task.get("options") or ()
    }
    labels = [names.get(option_id, option_id) for option_id in convert_labels(task["accept"])]
    if labels or (task.get("config") or {}).get("choice_style") == "multiple":
        record.labels, record.among = labels, list(names.values()) or None
    else:
        record.skip_reason = "no selected option"
