"""File modes that keep an output from being more readable than its inputs."""

import logging
import stat
from collections.abc import Iterable
from pathlib import Path

from askless.core.errors import ProjectError

PRIVATE_FILE_MODE = 0o600
PRIVATE_DIRECTORY_MODE = 0o700

_logger = logging.getLogger(__name__)


def restrict_permissions(path: Path, input_paths: Iterable[Path]) -> None:
    """Remove the group's and others' access to `path` unless they can read every input.

    Call it before data is copied into an existing file, which its owner may have shared. On
    Windows every file reports that all can read it, so nothing changes.

    Parameters
    ----------
    path : Path
        The file that receives the data.
    input_paths : iterable of Path
        The files that the data comes from.

    Raises
    ------
    ProjectError
        If the mode must change and can't, as when another user owns `path`.
    """
    try:
        status = path.stat()
        mode = stat.S_IMODE(status.st_mode)
        for input_path in input_paths:
            if restricted_bits := mode & _get_denied_bits(input_path, status.st_gid):
                path.chmod(mode := mode & ~restricted_bits)
                _logger.warning(
                    "%s now has mode %o, to be no more readable than %s", path, mode, input_path
                )
    except OSError as error:
        raise ProjectError(
            f"can't make {path} as private as its input: {error.strerror or error}"
        ) from None


def _get_denied_bits(path: Path, group_id: int) -> int:
    """Return the mode bits of the classes (group `group_id`, others) that can't read `path`."""
    path = path.resolve()
    denied_bits = 0
    for component in (path, *path.parents):
        status = component.stat()
        group_bit, other_bit = (
            (stat.S_IRGRP, stat.S_IROTH) if component == path else (stat.S_IXGRP, stat.S_IXOTH)
        )
        is_public = status.st_mode & group_bit and status.st_mode & other_bit
        if not is_public:
            denied_bits |= stat.S_IRWXO
            if not (status.st_mode & group_bit and status.st_gid == group_id):
                denied_bits |= stat.S_IRWXG
    return denied_bits
