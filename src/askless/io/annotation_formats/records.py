"""The tool-independent form of an imported annotation."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from askless.core.errors import InputError
from askless.core.spans import Span
from askless.io.json_reader import format_cell
from askless.io.source import FileSource

type JsonObject = dict[str, Any]
"""A parsed JSON object whose schema has not been validated."""
type JsonRows = Sequence[tuple[int, JsonObject]]
"""Parsed JSON objects, each with its row number in the file."""

LABEL_COLUMNS = ("label", "labels", "category", "class")
"""Column names that identify the labels when the caller names no column."""


@dataclass(frozen=True)
class ReadOptions:
    """Options shared by the annotation readers.

    Attributes
    ----------
    predictions : bool
        Read a model's predictions instead of the annotations.
    column : str or None
        The column, or the Label Studio control, that holds the annotations.
    text_columns : sequence of str
        The project's text columns, which are the first candidates for the annotated text.
    """

    predictions: bool = False
    column: str | None = None
    text_columns: Sequence[str] = ()


@dataclass
class ImportedRecord:
    """One annotation of one item, or of a pair of items.

    Attributes
    ----------
    row : int
        The row number in the file.
    data : dict of str to str
        The item's cells, which identify it in the project.
    labels : list of str or None
        All labels that apply. None means unknown.
    among : list of str or None
        The labels that were offered, if `labels` says nothing about the others.
    verdicts : dict of str to bool
        Accepted and rejected single labels.
    text : str
        The string that `spans` index.
    spans : list of Span or None
        Spans with code point offsets. None means unknown.
    partial : bool
        Whether the annotation says nothing beyond its own `labels` or `spans`.
    other : ImportedRecord or None
        The second item of a pair.
    same : bool
        Whether the pair is one entity.
    task_id : str or None
        Shared by all annotations of one item, which are then reconciled by vote.
    annotator : str
        The annotator's id, if the file has it.
    normalized : bool
        Whether the tool may have changed the case, accents or punctuation of `data`.
    is_required : bool
        Whether the record must match an item even if it holds no answer itself.
    skip_reason : str
        Why the record holds no answer, as a noun phrase.
    error : str
        Why its answer is invalid. That refuses the file, or skips the row of a machine.
    """

    row_number: int
    cells: dict[str, str]
    labels: list[str] | None = None
    among: list[str] | None = None
    label_answers: dict[str, bool] = field(default_factory=dict)
    text: str = ""
    spans: list[Span] | None = None
    partial: bool = False
    paired_record: ImportedRecord | None = None
    is_match: bool = False
    task_id: str | None = None
    annotator: str = ""
    normalized: bool = False
    is_required: bool = False
    skip_reason: str = "no annotation"
    error: str = ""

    @property
    def has_answer(self) -> bool:
        return bool(self.label_answers or self.error) or any(
            value is not None for value in (self.labels, self.spans, self.paired_record)
        )


def convert_cells(values: Mapping[str, object]) -> dict[str, str]:
    """Convert JSON values to table cells."""
    return {name: format_cell(value) for name, value in values.items()}


def convert_labels(value: object) -> list[str]:
    """Convert a JSON scalar or list to label names. ``0`` and ``false`` are names too."""
    names = map(format_cell, value if isinstance(value, list) else [value])
    return [name for name in names if name.strip()]


@contextmanager
def report_row_errors(source: FileSource, tool: str, row: int) -> Iterator[None]:
    """Raise the errors of parsing one row as an `InputError` that names the file and row."""
    try:
        yield
    except InputError as error:
        raise source.create_error(str(error), row) from None
    except AttributeError, LookupError, TypeError, ValueError:
        raise source.create_error(f"this doesn't follow the format of {tool}", row) from None
