"""The command-line options and input files that span tasks share. It imports nothing heavy."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from askless.console.parsing import check_unique_keys, split_assignments
from askless.core.errors import lookup_option

if TYPE_CHECKING:
    from askless.core.spans import Span

ValueTypes = Annotated[
    list[str] | None,
    Option(
        "--type",
        help="Add a normalised column: date, date-dmy, date-mdy, number or amount. Repeatable.",
        metavar="NAME=TYPE",
    ),
]


def apply_assignments(
    noun: str,
    definitions: Mapping[str, dict[str, Any]],
    patterns: list[str] | None,
    value_types: list[str] | None,
    value_files: list[str] | None,
) -> list[Path]:
    """Add `--pattern`, `--type` and `--values` to `definitions`, and return the files read."""
    from askless.io.source import FileSource

    for key, assignments in (("pattern", patterns), ("type", value_types)):
        pairs = split_assignments(f"--{key}", assignments)
        check_unique_keys(f"--{key}", [name for name, _ in pairs])
        for name, value in pairs:
            lookup_option(noun, name, definitions)[key] = value
    value_paths = split_assignments("--values", value_files)
    for name, path in value_paths:
        lines = (line.strip() for line in FileSource(path).read_lines())
        lookup_option(noun, name, definitions).setdefault("values", []).extend(filter(None, lines))
    return [Path(path) for _, path in value_paths]


def read_labelled_texts(path: Path, encoding: str | None) -> tuple[list[str], list[list[Span]]]:
    """Return the texts and the spans of a file that `askless import` reads."""
    from askless.io.annotation_formats import read_annotation_file
    from askless.io.source import FileSource

    source = FileSource(path, encoding)
    texts, spans = [], []
    for record in read_annotation_file(source) or ():
        if record.spans is not None and "text" in record.cells:
            texts.append(record.cells["text"])
            spans.append(record.spans)
    if not texts:
        raise source.create_error(
            'it needs rows like {"text": ..., "spans": [{"start": 0, "end": 2, "label": ...}]}'
        )
    return texts, spans
