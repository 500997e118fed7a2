"""Named binary values that a task keeps in its project file, beside the log."""

import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

_TABLE = "artifacts (name TEXT PRIMARY KEY, content BLOB NOT NULL)"
"""It is created by the first write, so a project file may lack it."""


@dataclass(frozen=True)
class ArtifactStore:
    """The artifacts of one project file. Get it from `EventLog.artifacts`.

    Attributes
    ----------
    connect : callable
        Lends the project's connection, and translates its errors to `ProjectError`.
    begin_transaction : callable
        Makes the reads and writes of a block atomic.
    """

    connect: Callable[[], AbstractContextManager[sqlite3.Connection]]
    begin_transaction: Callable[[], AbstractContextManager[None]]

    def read_content(self, name: str) -> bytes | None:
        """Return the artifact `name`, or None if it was never written."""
        with self.connect() as connection:
            if not connection.execute("PRAGMA table_info(artifacts)").fetchall():
                return None
            query = "SELECT CAST(content AS BLOB) FROM artifacts WHERE name = ?"
            row = connection.execute(query, [name]).fetchone()
        return None if row is None else bytes(row[0])

    def write_content(self, name: str, content: bytes) -> None:
        """Create or replace the artifact `name`. Call it within `begin_transaction`."""
        with self.connect() as connection:
            connection.execute(f"CREATE TABLE IF NOT EXISTS {_TABLE}")
            connection.execute("INSERT OR REPLACE INTO artifacts VALUES (?, ?)", [name, content])
