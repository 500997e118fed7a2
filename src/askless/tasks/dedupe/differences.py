"""The rows of a pair card, with a token-level diff of each column."""

from difflib import SequenceMatcher

import polars as pl
import regex

from askless.tasks.dedupe.cards import FieldRow, TextSegment
from askless.tasks.dedupe.column_alignment import combine_columns
from askless.tasks.dedupe.record_schema import RecordSchema

MAX_CELL_CHARACTERS = 3_000


def build_field_rows(pair: pl.DataFrame, schema: RecordSchema) -> list[FieldRow]:
    """Return a row for each column that either of two records fills, compared columns first."""
    cells = combine_columns(pair, schema.column_groups)
    if schema.source_column:
        cells = cells.with_columns(pair[schema.source_column])
    names = dict.fromkeys([*(field.name for field in schema.fields), *cells.columns])
    return [diff_cells(name, *cells[name]) for name in names if any(cells[name])]


def diff_cells(name: str, left: str, right: str) -> FieldRow:
    """Mark the tokens that only one cell has, ignoring case. An empty cell marks nothing."""
    left_tokens, right_tokens = _tokenize_cell(left), _tokenize_cell(right)
    matcher = SequenceMatcher(
        a=[token.casefold() for token in left_tokens],
        b=[token.casefold() for token in right_tokens],
        autojunk=False,
    )
    left_segments, right_segments = [], []
    for operation, left_start, left_end, right_start, right_end in matcher.get_opcodes():
        is_different = operation != "equal" and bool(left and right)
        if text := "".join(left_tokens[left_start:left_end]):
            left_segments.append(TextSegment(text=text, is_different=is_different))
        if text := "".join(right_tokens[right_start:right_end]):
            right_segments.append(TextSegment(text=text, is_different=is_different))
    return FieldRow(name=name, left=left_segments, right=right_segments)


def _tokenize_cell(cell: str) -> list[str]:
    return regex.findall(r"\w+|\W", cell[:MAX_CELL_CHARACTERS])
