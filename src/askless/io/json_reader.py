"""Read JSON and JSON Lines, with numbers kept as written."""

import json
from collections.abc import Iterator
from itertools import batched, chain, islice

from askless.core import limits
from askless.io.grid import BATCH_ROWS, Batch, Row, build_batch
from askless.io.source import FileSource

type JsonValue = dict[str, JsonValue] | list[JsonValue] | str | int | bool | None
"""A parsed JSON value. A float is the string that the file holds."""


def read_json_records(source: FileSource) -> Iterator[tuple[int, JsonValue]]:
    """Yield each value of a JSON Lines file or JSON array, after its line number or position."""
    lines = ((number, line.strip()) for number, line in enumerate(source.read_lines(), 1))
    filled_lines = ((number, line) for number, line in lines if line)
    head = list(islice(filled_lines, 2))
    if not head:
        raise source.create_error("it is empty")
    brackets = head[0][1][0] + head[0][1][-1]
    if brackets == "{}" or (brackets == "[]" and len(head) > 1 and head[1][1].startswith("[")):
        for number, line in chain(head, filled_lines):
            yield number, _parse_json(source, line, number)
    else:
        document = _parse_json(source, "".join(source.read_lines(limits.MAX_DOCUMENT_BYTES)), 1)
        yield from enumerate(document if isinstance(document, list) else [document], 1)


def read_json(source: FileSource) -> Iterator[Batch]:
    """Stream one row for each record. A value that is not an object goes in the column `text`."""
    names: dict[str, None] = {}
    for chunk in batched(read_json_records(source), BATCH_ROWS, strict=False):
        records = {n: value if isinstance(value, dict) else {"text": value} for n, value in chunk}
        names.update(dict.fromkeys(chain.from_iterable(records.values())))
        if len(names) > limits.MAX_COLUMNS:
            raise source.create_error(f"it has more than {limits.MAX_COLUMNS:,} different keys")
        rows = [
            Row(number, [format_cell(record.get(name)) for name in names])
            for number, record in records.items()
        ]
        yield build_batch(list(names), rows)
    if not names:
        raise source.create_error("it is empty")


def format_cell(value: object) -> str:
    """Convert a JSON or Parquet value to a cell: None is empty, and containers become JSON."""
    if isinstance(value, list | dict | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def _parse_json(source: FileSource, text: str, first_line_number: int) -> JsonValue:
    try:
        value = json.loads(text, parse_float=str, parse_constant=lambda _: None, strict=False)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()  # rejects lone surrogates
        return value
    except json.JSONDecodeError as error:
        line_number = first_line_number + error.lineno - 1
        raise source.create_error(f"it isn't JSON ({error.msg})", line_number) from None
    except RecursionError, ValueError:
        problem = "it is nested too deeply, or holds a broken value"
        raise source.create_error(problem, first_line_number) from None
