"""Printing text that may hold users' data."""

import re

import typer

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_REPLACEMENT_CHARACTER = "\ufffd"


def print_message(message: object = "", *, to_stderr: bool = False) -> None:
    """Print `message` with its control characters replaced, so that it has no escape sequence."""
    typer.echo(_CONTROL_CHARACTER.sub(_REPLACEMENT_CHARACTER, str(message)), err=to_stderr)
