"""Reading a command's tables, so that the user learns of every row that was left out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from askless.console.output import print_message

if TYPE_CHECKING:
    from askless.io.readers import Table
    from askless.io.source import FileSource


def read_items(source: FileSource, text_columns: Sequence[str] | None = None) -> Table:
    """Read the items of a new project, and print the row count, the format and any notes.

    Raises
    ------
    InputError
        If the file has no rows, or lacks one of `text_columns`.
    """
    from askless.io.readers import read_table

    table = read_table(source, text_columns or ())
    if table.frame.is_empty():
        raise source.create_error("it has no rows")
    for name in text_columns or ():
        table.require_column(name, "--text")
    print_message(f"Read {table}")
    return table


def read_table_with_notes(source: FileSource, expected_columns: Sequence[str]) -> Table:
    """Read any other table, and print only its notes, on stderr."""
    from askless.io.readers import read_table

    table = read_table(source, expected_columns)
    for note in table.notes:
        print_message(f"{source.path}: {note}", to_stderr=True)
    return table
