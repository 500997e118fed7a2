"""The tables of project format 2, and the maps between their rows and Python values."""

import json
import sqlite3
from collections.abc import Iterator

from askless.core.annotations import Provenance, Purpose, Source, SourceType
from askless.storage.events import Event, EventKind, ProjectSettings

VERSION = 2
APPLICATION_ID = int.from_bytes(b"askl")

ITEMS_TABLE = """items (
    id INTEGER PRIMARY KEY, rows INTEGER NOT NULL, crc INTEGER NOT NULL, parquet BLOB NOT NULL
)"""
"""The same as in format 1, so that a migration copies no item."""

METADATA_TABLES = (
    "settings (name TEXT PRIMARY KEY, value NOT NULL)",
    """origins (
    first_index INTEGER PRIMARY KEY, file_name TEXT NOT NULL, row_numbers BLOB NOT NULL
)""",
    """tuning (
    id INTEGER PRIMARY KEY, schema_version INTEGER NOT NULL, answer_count INTEGER NOT NULL,
    content BLOB NOT NULL
)""",
    """log (
    id INTEGER PRIMARY KEY, transaction_id INTEGER NOT NULL, kind TEXT NOT NULL,
    question TEXT NOT NULL, value TEXT NOT NULL, targets TEXT NOT NULL,
    source_type TEXT NOT NULL, source_name TEXT NOT NULL, purpose TEXT NOT NULL,
    strategy TEXT NOT NULL, confidence REAL, duration_seconds REAL,
    schema_version INTEGER NOT NULL, created_at REAL NOT NULL, request_id TEXT UNIQUE
)""",
)
APPEND_ONLY_TRIGGERS = tuple(
    f"CREATE TRIGGER log_no_{operation.lower()} BEFORE {operation} ON log "
    "BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END"
    for operation in ("UPDATE", "DELETE")
)

_SETTING_ATTRIBUTES = {
    "id": "project_id",
    "task": "task_name",
    "columns": "columns",
    "text_columns": "text_columns",
    "options": "options",
    "initial_schema": "initial_schema",
    "input_fingerprints": "input_fingerprints",
    "preprocessors": "preprocessors",
    "goal": "goal",
}
_ADDED_SETTINGS: dict[str, object] = {"goal": None}
"""The defaults of the settings that a file may lack."""


def read_setting_values(connection: sqlite3.Connection) -> Iterator[tuple[str, object]]:
    """Yield the rows of the settings table, whose values are JSON or bytes."""
    for name, value in connection.execute("SELECT name, value FROM settings"):
        yield name, value if isinstance(value, bytes) else json.loads(value)


def read_settings(connection: sqlite3.Connection) -> ProjectSettings:
    """Return the project's settings."""
    values = _ADDED_SETTINGS | dict(read_setting_values(connection))
    fields = {attribute: values[name] for name, attribute in _SETTING_ATTRIBUTES.items()}
    return ProjectSettings(**fields)  # type: ignore[arg-type]


def write_settings(connection: sqlite3.Connection, settings: ProjectSettings) -> None:
    """Insert or replace every setting."""
    for name, attribute in _SETTING_ATTRIBUTES.items():
        value = getattr(settings, attribute)
        stored = value if isinstance(value, bytes) else json.dumps(value)
        connection.execute("REPLACE INTO settings (name, value) VALUES (?, ?)", (name, stored))


def read_events(connection: sqlite3.Connection, after_id: int) -> list[Event]:
    """Return the events whose id is greater than `after_id`, in order."""
    cursor = connection.execute("SELECT * FROM log WHERE id > ? ORDER BY id", (after_id,))
    cursor.row_factory = sqlite3.Row
    return [
        Event(
            id=row["id"],
            transaction_id=row["transaction_id"],
            kind=EventKind(row["kind"]),
            question=json.loads(row["question"]),
            value=json.loads(row["value"]),
            targets=tuple(json.loads(row["targets"])),
            source=Source(row["source_name"], SourceType(row["source_type"])),
            provenance=Provenance(
                Purpose(row["purpose"]), row["strategy"], row["confidence"], row["duration_seconds"]
            ),
            schema_version=row["schema_version"],
            created_at=row["created_at"],
            request_id=row["request_id"],
        )
        for row in cursor
    ]


def insert_event(connection: sqlite3.Connection, event: Event) -> None:
    """Append `event` to the log."""
    row = {
        "id": event.id,
        "transaction_id": event.transaction_id,
        "kind": event.kind.value,
        "question": json.dumps(event.question),
        "value": json.dumps(event.value),
        "targets": json.dumps(event.targets),
        "source_type": event.source.type.value,
        "source_name": event.source.name,
        "purpose": event.provenance.purpose.value,
        "strategy": event.provenance.strategy,
        "confidence": event.provenance.confidence,
        "duration_seconds": event.provenance.duration_seconds,
        "schema_version": event.schema_version,
        "created_at": event.created_at,
        "request_id": event.request_id,
    }
    columns, placeholders = ", ".join(row), ", ".join("?" * len(row))
    connection.execute(f"INSERT INTO log ({columns}) VALUES ({placeholders})", [*row.values()])
