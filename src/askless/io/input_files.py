"""Fingerprints of input files, which projects and models store so that no output replaces one.

A file matches a fingerprint if any of these is unchanged:

- its absolute path (it was edited, or the project was moved);
- its path relative to the project or model (they were moved together);
- its size and modification time (it was renamed);
- its name and size (it was copied elsewhere).

No digest covers a file's content, since a model's recipient could confirm guesses against it.
"""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import blake2b
from os import PathLike
from pathlib import Path
from typing import NotRequired, TypedDict

from askless.core.errors import InputError
from askless.io.parquet import list_parquet_files
from askless.io.readers import read_batches
from askless.io.source import FileSource

type StrPath = str | PathLike[str]


class InputFingerprint(TypedDict):
    """The JSON record of one input file or directory.

    Attributes
    ----------
    digests : list of str
        A file with any of these digests is the input.
    relative_path : str, optional
        The input's path from the project's directory. Models omit it.
    name_digest : str, optional
        The hash of the input's name, which is all that release 0.1.0 stored. A file with this
        name is the input unless askless wrote it.
    """

    digests: list[str]
    relative_path: NotRequired[str]
    name_digest: NotRequired[str]


def list_input_files(path: StrPath) -> list[Path]:
    """Return the regular files that are read for `path`: itself, or a directory's partitions."""
    return [file for file in list_parquet_files(Path(path)) if file.is_file()]


def fingerprint_inputs(paths: Iterable[StrPath], owner_path: StrPath) -> list[InputFingerprint]:
    """Return a fingerprint for each of `paths`, except pipes and missing files.

    Parameters
    ----------
    paths : iterable of path-like
        Input files, or directories of Parquet partitions.
    owner_path : path-like
        The project or model file that stores the fingerprints.
    """
    fingerprints: list[InputFingerprint] = []
    for path in (Path(path).resolve() for path in paths):
        if files := list_input_files(path):
            digests = _hash_location(path, owner_path).union(*map(_hash_metadata, files))
            relative_path = _get_relative_path(path, owner_path)
            fingerprints.append({"digests": sorted(digests), "relative_path": relative_path})
    return fingerprints


def convert_name_digests(
    name_digests: Iterable[str], column_names: Sequence[str]
) -> list[InputFingerprint]:
    """Convert the name hashes that release 0.1.0 stored, for a project with `column_names`."""
    if _has_output_columns(column_names):
        # The input was itself an export, so its columns can't distinguish it from an output.
        return [{"digests": [digest]} for digest in name_digests]
    return [{"digests": [], "name_digest": digest} for digest in name_digests]


def rebase_fingerprints(
    fingerprints: Iterable[InputFingerprint], project_path: StrPath, model_path: StrPath
) -> list[InputFingerprint]:
    """Return a project's fingerprints for a model at `model_path`, without any readable path."""
    project_directory = Path(project_path).resolve().parent
    rebased: list[InputFingerprint] = []
    for fingerprint in fingerprints:
        copy = fingerprint.copy()
        if (relative_path := copy.pop("relative_path", None)) is not None:
            digests = set(copy["digests"]) - {_hash_values("relative", relative_path)}
            path = (project_directory / relative_path).resolve()
            copy["digests"] = sorted(digests | _hash_location(path, model_path))
        rebased.append(copy)
    return rebased


def is_input(path: StrPath, fingerprints: Sequence[InputFingerprint], owner_path: StrPath) -> bool:
    """Return whether `path` exists and matches one of the `fingerprints` of `owner_path`."""
    if not os.path.exists(path):
        return False
    path = Path(path).resolve()
    name_digest = _hash_name(path)
    digests = _hash_location(path, owner_path) | _hash_metadata(path) | {name_digest}
    if _matches_any(digests, fingerprints):
        return True
    has_input_name = any(name_digest == entry.get("name_digest") for entry in fingerprints)
    return has_input_name and not _is_output_table(path)


def check_not_input(
    output_path: StrPath, fingerprints: Sequence[InputFingerprint], owner_path: StrPath
) -> None:
    """Refuse an output that would replace an input or add partitions to an input directory.

    Parameters
    ----------
    output_path : path-like
        The file or directory to be written.
    fingerprints : sequence of InputFingerprint
        The inputs.
    owner_path : path-like
        The current path of the project or model that stores `fingerprints`.

    Raises
    ------
    InputError
        If writing `output_path` would change an input.
    """
    if is_input(output_path, fingerprints, owner_path):
        raise InputError(
            f"{output_path} is an input that the project or model was made from: "
            "choose another name"
        )
    if Path(output_path).resolve().suffix.lower() == ".parquet":
        check_outside_inputs(output_path, fingerprints, owner_path)


def check_outside_inputs(
    output_path: StrPath, fingerprints: Sequence[InputFingerprint], owner_path: StrPath
) -> None:
    """Raise `InputError` if `output_path` is inside an input directory; see `check_not_input`."""
    for directory in Path(output_path).resolve().parents:
        if _matches_any(_hash_location(directory, owner_path), fingerprints):
            raise InputError(
                f"{output_path} is inside an input directory, {directory}: choose a path outside it"
            )


def _matches_any(digests: set[str], fingerprints: Sequence[InputFingerprint]) -> bool:
    return any(not digests.isdisjoint(entry["digests"]) for entry in fingerprints)


def _get_relative_path(path: Path, owner_path: StrPath) -> str:
    directory = Path(owner_path).resolve().parent
    if path.drive != directory.drive:
        return path.as_posix()
    return path.relative_to(directory, walk_up=True).as_posix()


def _hash_location(path: Path, owner_path: StrPath) -> set[str]:
    return {
        _hash_values("absolute", path.as_posix()),
        _hash_values("relative", _get_relative_path(path, owner_path)),
    }


def _hash_metadata(path: Path) -> set[str]:
    status = path.stat()
    return {
        _hash_values("modified", status.st_size, status.st_mtime_ns),
        _hash_values("name", status.st_size, path.resolve().name),
    }


def _hash_values(*values: str | int) -> str:
    return blake2b(json.dumps(values).encode(), digest_size=8).hexdigest()


def _hash_name(path: Path) -> str:
    """Hash the file name as release 0.1.0 did."""
    return blake2b(path.name.encode(errors="replace"), digest_size=8).hexdigest()


def _has_output_columns(column_names: Iterable[str]) -> bool:
    return not {"askless_confidence", "askless_cluster"}.isdisjoint(column_names)


def _is_output_table(path: Path) -> bool:
    with suppress(InputError):
        return _has_output_columns(next(read_batches(FileSource(path))).frame.columns)
    return False
