"""An identifier of the installed code, for the keys of cached results."""

from functools import cache
from hashlib import blake2b
from pathlib import Path


@cache
def compute_code_fingerprint() -> str:
    """Hash each source file's path, size and modification time.

    Unlike the version number, this also differs between installs from a git URL.
    """
    digest = blake2b(digest_size=16)
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        status = path.stat()
        digest.update(repr((str(path), status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()
