"""Protection of the files that the running command reads."""

from collections.abc import Iterable
from pathlib import Path

from askless.core.errors import InputError


def check_output_path(output_path: Path, input_paths: Iterable[Path]) -> None:
    """Raise `InputError` if `output_path` is one of `input_paths`, under any name."""
    from askless.io.input_files import fingerprint_inputs, is_input

    if is_input(output_path, fingerprint_inputs(input_paths, output_path), output_path):
        raise InputError(f"{output_path} is an input: choose another name for the output")
