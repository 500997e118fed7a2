"""A size-limited disk cache of derived data, with least-recently-used eviction.

The entries of one write form a batch, which is the unit of recency and eviction. Reading a
million entries therefore updates a few thousand timestamps and rewrites no value.
"""

import math
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from askless.core.errors import EncoderError, InputError

DEFAULT_LIMIT_MB = 2_000
"""A million MiniLM vectors take less than half of this."""
_LOCK_TIMEOUT_SECONDS = 60
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS batches (id INTEGER PRIMARY KEY, last_used INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, batch_id INTEGER NOT NULL, value BLOB);
CREATE INDEX IF NOT EXISTS entries_by_batch ON entries (batch_id);
PRAGMA user_version = 1;
COMMIT;
"""
_HEX_DIGIT = "[0-9a-f]"
_LEGACY_PATTERNS = (f"vectors-{_HEX_DIGIT * 12}.sqlite", f"space-{_HEX_DIGIT * 24}.safetensors")
"""The cache files of release 0.1.0, which are keyed by encoder name and can't be reused."""


class DiskCache:
    """A mapping from bytes to bytes. Obtain one from `open_cache`.

    Parameters
    ----------
    connection : sqlite3.Connection
    limit_bytes : int or None
        The maximum size of the database, or None to leave the database unmodified.
    """

    def __init__(self, connection: sqlite3.Connection, limit_bytes: int | None) -> None:
        self._connection = connection
        self._limit_bytes = limit_bytes
        self._read_times: dict[int, int] = {}

    def read_entries(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Return the values of those `keys` that are cached."""
        placeholders = ",".join("?" * len(keys))
        query = f"SELECT key, batch_id, value FROM entries WHERE key IN ({placeholders})"
        rows = self._connection.execute(query, keys).fetchall()
        self._read_times |= dict.fromkeys((batch_id for _, batch_id, _ in rows), time.time_ns())
        return {key: value for key, _, value in rows}

    def write_entries(self, entries: Mapping[bytes, bytes]) -> None:
        """Commit `entries` and the recency of earlier reads, and evict down to the size limit.

        Entries that together exceed the limit are not stored.
        """
        if self._limit_bytes is None:
            return
        with self._connection as connection:
            connection.executemany(
                "UPDATE batches SET last_used = ?2 WHERE id = ?1", self._read_times.items()
            )
            self._read_times.clear()
            if entries and sum(map(len, entries.values())) < self._limit_bytes:
                batch_id = connection.execute(
                    "INSERT INTO batches (last_used) VALUES (?)", [time.time_ns()]
                ).lastrowid
                connection.executemany(
                    "INSERT OR REPLACE INTO entries VALUES (?, ?, ?)",
                    ((key, batch_id, value) for key, value in entries.items()),
                )
            self._evict_batches(self._limit_bytes)

    def _evict_batches(self, limit_bytes: int) -> None:
        execute = self._connection.execute
        while self._get_used_bytes() > limit_bytes and (
            oldest := execute("SELECT id FROM batches ORDER BY last_used, id LIMIT 1").fetchone()
        ):
            execute("DELETE FROM entries WHERE batch_id = ?", oldest)
            execute("DELETE FROM batches WHERE id = ?", oldest)

    def _get_used_bytes(self) -> int:
        page_count, free_page_count, page_size = (
            self._connection.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (page_count - free_page_count) * page_size


@contextmanager
def open_cache(*, writable: bool = True) -> Iterator[DiskCache]:
    """Open the cache in `ASKLESS_CACHE`, or else in the user's cache directory.

    Parameters
    ----------
    writable : bool, default True
        If false, no file is created and writes are discarded.

    Yields
    ------
    DiskCache

    Raises
    ------
    EncoderError
        If the directory or the database is unusable.
    InputError
        If `ASKLESS_CACHE_LIMIT_MB` is not a non-negative number.
    """
    path = Path(os.environ.get("ASKLESS_CACHE") or user_cache_path("askless"), "cache.sqlite")
    limit_bytes = _get_limit_bytes() if writable else None
    if writable and not path.exists():
        _create_cache_file(path)
    database = path if path.exists() else ":memory:"
    try:
        with closing(sqlite3.connect(database, timeout=_LOCK_TIMEOUT_SECONDS)) as connection:
            connection.execute("PRAGMA synchronous = NORMAL")
            if not connection.execute("PRAGMA user_version").fetchone()[0]:
                connection.executescript(_SCHEMA)
            yield (cache := DiskCache(connection, limit_bytes))
            cache.write_entries({})
    except sqlite3.Error as error:
        raise EncoderError(
            f"can't use the cache {path} ({error}): free some disk space, or delete that file"
        ) from None


def _get_limit_bytes() -> int:
    value = os.environ.get("ASKLESS_CACHE_LIMIT_MB") or DEFAULT_LIMIT_MB
    try:
        limit_mb = float(value)
    except ValueError:
        limit_mb = math.nan
    if not 0 <= limit_mb < math.inf:
        raise InputError(f"ASKLESS_CACHE_LIMIT_MB must be a non-negative number, not {value!r}")
    return int(limit_mb * 1_000_000)


def _create_cache_file(path: Path) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)  # SQLite gives its journal the same mode
        for pattern in _LEGACY_PATTERNS:
            for legacy_path in path.parent.glob(pattern):
                legacy_path.unlink(missing_ok=True)
    except OSError as error:
        raise EncoderError(
            f"can't use the cache directory {path.parent} ({error.strerror}): "
            "set ASKLESS_CACHE to another"
        ) from None
