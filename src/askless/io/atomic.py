"""Write a file or a directory atomically, and accessible to its owner only.

An output is built in a hidden staging directory beside its target and then renamed. The writer
holds a lock on a sibling file meanwhile, so a later writer can tell the staging directory of a
killed process from that of a running one.
"""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from askless.core.errors import ProjectError
from askless.io.permissions import PRIVATE_DIRECTORY_MODE, PRIVATE_FILE_MODE

SQLITE = b"SQLite format 3\0"
_LOCK_SUFFIX = ".askless-lock"
_STAGING_SUFFIX = ".askless-part"
# At 4 bytes a character, the staging names stay within the usual limit of 255 bytes.
_MAX_PREFIX_LENGTH = 50


def is_database(path: str | PathLike[str]) -> bool:
    """Return whether `path` is a regular file with the SQLite header."""
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            return file.read(len(SQLITE)) == SQLITE
    except OSError as error:
        raise ProjectError(f"can't read {path}: {error.strerror or error}") from None


@contextmanager
def write_atomically(path: str | PathLike[str], *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a temporary file that is renamed to `path` if the block raises no exception.

    Parameters
    ----------
    path : path-like
        The output file. A symbolic link is followed. The file gets mode 600, even if it existed.
    overwrite : bool
        Whether an existing regular file may be replaced. A database is never replaced.

    Yields
    ------
    Path
        An empty file. Its parent directory is private and is deleted afterwards, so the block
        can put other temporary files there.

    Raises
    ------
    ProjectError
        If `path` must not be replaced, or on any `OSError`.
    """
    with _stage_output(path) as (temporary, target):
        if is_database(target):
            raise ProjectError(f"{path} is a project or another database: choose another name")
        if target.exists() and not (overwrite and target.is_file()):
            raise ProjectError(f"{path} already exists: choose another name")
        temporary.touch(PRIVATE_FILE_MODE)
        yield temporary
        _sync_file(temporary)
        if not overwrite:
            target.touch(PRIVATE_FILE_MODE, exist_ok=False)  # fails if created in the meantime
        temporary.replace(target)


@contextmanager
def write_directory_atomically(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a temporary directory that is renamed to `path` if the block raises no exception.

    Parameters
    ----------
    path : path-like
        The output directory, which must not exist. It gets mode 700.

    Raises
    ------
    ProjectError
        If `path` exists, or on any `OSError`.
    """
    with _stage_output(path) as (temporary, target):
        if target.exists():
            raise ProjectError(f"{path} already exists: choose another name")
        temporary.mkdir(PRIVATE_DIRECTORY_MODE)
        yield temporary
        for directory, _, file_names in temporary.walk():
            directory.chmod(PRIVATE_DIRECTORY_MODE)
            for name in file_names:
                (directory / name).chmod(PRIVATE_FILE_MODE)
                _sync_file(directory / name)
        temporary.rename(target)


@contextmanager
def _stage_output(path: str | PathLike[str]) -> Iterator[tuple[Path, Path]]:
    """Yield an unused path in a new staging directory, and `path` with its links resolved."""
    from filelock import FileLock

    try:
        target = Path(path).resolve()
        if not target.parent.is_dir():
            raise ProjectError(f"can't write {path}: there is no directory {target.parent}")
        _remove_stale_staging(target.parent)
        stem = f".{target.name[:_MAX_PREFIX_LENGTH]}.{secrets.token_hex(4)}"
        lock_path = target.parent / f"{stem}{_LOCK_SUFFIX}"
        try:
            with FileLock(lock_path, mode=PRIVATE_FILE_MODE):
                staging_directory = lock_path.with_suffix(_STAGING_SUFFIX)
                staging_directory.mkdir(PRIVATE_DIRECTORY_MODE)
                yield staging_directory / "output", target
        finally:
            _remove_staging(lock_path)
    except OSError as error:
        raise ProjectError(f"can't write {path}: {error.strerror or error}") from None


def _remove_stale_staging(directory: Path) -> None:
    """Delete the staging directories in `directory` whose lock no process holds."""
    from filelock import FileLock

    for lock_path in directory.glob(f".*{_LOCK_SUFFIX}"):
        # filelock.Timeout, raised for a held lock, is an OSError.
        with suppress(OSError), FileLock(lock_path, mode=PRIVATE_FILE_MODE, blocking=False):
            _remove_staging(lock_path)


def _remove_staging(lock_path: Path) -> None:
    """Delete a staging directory, then its lock file. After a failure, the next writer retries."""
    with suppress(OSError):
        with suppress(FileNotFoundError):
            shutil.rmtree(lock_path.with_suffix(_STAGING_SUFFIX))
        lock_path.unlink()


def _sync_file(path: Path) -> None:
    with open(path, "rb+") as file:
        os.fsync(file.fileno())
