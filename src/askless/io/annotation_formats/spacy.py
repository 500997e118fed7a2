"""Read and write JSON Lines of spaCy's ``Doc.to_json``, and read its training tuples."""

from collections.abc import Iterator, Sequence

from askless.io.annotation_formats.offsets import OffsetUnit, RawSpan, resolve_spans
from askless.io.annotation_formats.records import (
    ImportedRecord,
    JsonObject,
    JsonRows,
    convert_cells,
    report_row_errors,
)
from askless.io.source import FileSource

_DOCCANO_KEYS = frozenset({"id", "Comments", "relations"})
"""doccano also writes `entities`, but an empty list there means that nobody has annotated."""


def convert_training_tuple(value: object) -> object:
    """Return ``[text, {"entities": [...]}]`` as an object with `ents`, and others unchanged."""
    match value:
        case [str() as text, {"entities": list() as entities}]:
            return {"text": text, "ents": entities}
    return value


def matches_format(rows: JsonRows) -> bool:
    return all(
        "text" in row
        and ("ents" in row or (_has_triples(row.get("entities")) and _DOCCANO_KEYS.isdisjoint(row)))
        for _, row in rows
    )


def read_records(source: FileSource, rows: JsonRows, predictions: bool) -> Iterator[ImportedRecord]:
    """Read a record per row. What askless marked as predicted is read only with `predictions`."""
    for row_number, row in rows:
        with report_row_errors(source, "spaCy", row_number):
            cells = convert_cells({k: v for k, v in row.items() if k not in ("ents", "tokens")})
            record = ImportedRecord(row_number, cells, text=cells["text"])
            entities = row["ents"] if "ents" in row else row["entities"]
            if row.get("askless_status") in ("predicted", "partly answered") and not predictions:
                entities = [entity for entity in entities if entity.get("answered")]
                record.partial, record.skip_reason = True, "only predictions"
            spans = resolve_spans(
                record.text, list(map(_parse_span, entities)), OffsetUnit.CODE_POINT
            )
            record.spans = None if record.partial and not spans else spans
        yield record


def build_document(
    text: str, token_bounds: Sequence[tuple[int, int]], entities: Sequence[JsonObject]
) -> JsonObject:
    """Return an object that ``Doc.from_json`` loads. Every entity must end at token boundaries.

    Parameters
    ----------
    text : str
    token_bounds : sequence of (int, int)
        The tokens without whitespace. As in spaCy, all whitespace but one space after a token
        becomes a token.
    entities : sequence of dict
        Each has `start`, `end` and `label`.
    """
    bounds: list[tuple[int, int]] = []
    offset = 0
    for start, end in [*token_bounds, (len(text), len(text))]:
        offset += bool(bounds) and text[offset:start].startswith(" ")
        bounds += [pair for pair in ((offset, start), (start, end)) if pair[0] < pair[1]]
        offset = end
    tokens = [
        {"id": index, "start": start, "end": end} for index, (start, end) in enumerate(bounds)
    ]
    return {"text": text, "ents": list(entities), "tokens": tokens}


def _has_triples(entities: object) -> bool:
    return isinstance(entities, list) and all(isinstance(entity, list) for entity in entities)


def _parse_span(entity: JsonObject | list[int | str]) -> RawSpan:
    if isinstance(entity, list):
        start, end, label = entity
        return RawSpan.from_json(start, end, label)
    return RawSpan.from_json(entity["start"], entity["end"], entity["label"])
