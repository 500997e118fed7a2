"""The project file: one SQLite database with the settings, the items and an append-only log."""

import io
import logging
import os
import sqlite3
import stat
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from askless.core import limits
from askless.core.errors import AsklessError, InputError, ProjectError
from askless.io.atomic import is_database, write_atomically
from askless.io.batching import split_table
from askless.storage import v1_project, v2_project
from askless.storage.artifacts import ArtifactStore
from askless.storage.events import Event, ItemOrigin, ProjectSettings

ITEM_BATCH_SIZE = 20_000
ITEM_BATCH_BYTES = 4 << 20
"""Large items get smaller batches, so that reading one item stays quick."""
LOCK_TIMEOUT_SECONDS = 60
_ROW_NUMBER_TYPE = "<i8"

type EventConverter = Callable[[ProjectSettings, list[Event]], list[Event]]

logger = logging.getLogger(__name__)


class EventLog:
    """A connection to a project file, which threads may share.

    The file uses a rollback journal, so between transactions it is the whole project.

    Raises
    ------
    ProjectError
        If `path` is missing, damaged, foreign or of a newer format. The file is left untouched.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        self._lock = threading.RLock()
        with _translate_errors(self.path):
            _validate_header(self.path)
            is_writable = self.path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
            self._connection = sqlite3.connect(
                f"{self.path.resolve().as_uri()}?mode={'rw' if is_writable else 'ro'}",
                uri=True,
                timeout=LOCK_TIMEOUT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
        try:
            with self._connect() as connection:
                # Views and triggers that were added to the file are never executed.
                connection.setconfig(sqlite3.SQLITE_DBCONFIG_ENABLE_VIEW, False)
                connection.setconfig(sqlite3.SQLITE_DBCONFIG_ENABLE_TRIGGER, False)
                connection.executescript(
                    "PRAGMA trusted_schema = OFF; PRAGMA synchronous = EXTRA; "
                    "PRAGMA temp_store = MEMORY"
                )
                if connection.execute("PRAGMA quick_check(log)").fetchone() != ("ok",):
                    raise sqlite3.DatabaseError("its log is corrupt")
        except BaseException:
            self.close()
            raise

    @staticmethod
    def create(
        path: str | PathLike[str],
        settings: ProjectSettings,
        table: pl.DataFrame,
        origins: Sequence[ItemOrigin],
    ) -> None:
        """Write a new project file atomically. An existing file is never replaced."""
        with (
            write_atomically(path, overwrite=False) as temporary,
            _translate_errors(Path(path)),
            closing(sqlite3.connect(temporary, isolation_level=None)) as connection,
        ):
            connection.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; "
                f"PRAGMA application_id = {v2_project.APPLICATION_ID}; "
                f"CREATE TABLE {v2_project.ITEMS_TABLE}"
            )
            _create_metadata(connection, settings, is_temporary=False)
            _insert_items(connection, table, origins)

    @property
    def artifacts(self) -> ArtifactStore:
        """The values that the task keeps beside the log."""
        return ArtifactStore(self._connect, self.begin_transaction)

    def close(self) -> None:
        """Close the connection, once no other thread is using it."""
        with self._lock:
            self._connection.close()

    def needs_migration(self) -> bool:
        """Return whether the file is of format 1, so that `migrate_file` must be called first."""
        return self._query_integer("PRAGMA user_version") == v1_project.VERSION

    def migrate_file(self, convert_events: EventConverter) -> None:
        """Upgrade a format 1 file in one transaction, so that an interruption changes nothing.

        If the file can't be written, it is upgraded in memory and is read-only.
        """

        def create_tables(is_temporary: bool) -> None:
            settings, events = v1_project.read_project(connection)
            for name in () if is_temporary else v1_project.REPLACED_TABLE_NAMES:
                connection.execute(f"DROP TABLE {name}")
            _create_metadata(connection, settings, is_temporary)
            # The conversion runs the task's code, which may read any table of format 2.
            for event in convert_events(v1_project.remove_unenforced_options(settings), events):
                v2_project.insert_event(connection, event)

        with self._connect() as connection:
            try:
                with _begin_transaction(connection):
                    if self.needs_migration():  # Another process may have been first.
                        create_tables(is_temporary=False)
                        logger.info("upgraded %s to format %d", self.path, v2_project.VERSION)
            except sqlite3.OperationalError as error:
                logger.info("opening %s read-only: %s", self.path, error)
                create_tables(is_temporary=True)
                connection.execute("PRAGMA query_only = ON")

    @contextmanager
    def begin_transaction(self) -> Iterator[None]:
        """Make the writes in the block durable together, or not at all. Other writers wait."""
        with self._lock:
            with _translate_errors(self.path):
                self._connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                with _translate_errors(self.path):
                    self._connection.execute("COMMIT")
            finally:
                self._connection.rollback()

    def get_data_version(self) -> int:
        """Return a number that changes whenever another connection has written to the file."""
        return self._query_integer("PRAGMA data_version")

    def describe_revision(self) -> str:
        """Return a text that changes with the settings, the items, the log or the tuned encoder.

        It includes the last event's time, so that two copies of a project differ once they diverge.
        """
        queries = (
            "SELECT name, value FROM settings ORDER BY name",
            "SELECT rows, crc FROM items ORDER BY id",
            "SELECT id, created_at, question, value FROM log ORDER BY id DESC LIMIT 1",
            "SELECT id, schema_version, answer_count FROM tuning",
        )
        with self._connect() as connection:
            return repr([connection.execute(query).fetchall() for query in queries])

    def read_settings(self) -> ProjectSettings:
        """Return the settings."""
        with self._connect() as connection:
            return v2_project.read_settings(connection)

    def write_settings(self, settings: ProjectSettings) -> None:
        """Replace the settings."""
        with self._connect() as connection:
            v2_project.write_settings(connection, settings)

    def read_events(self, after_id: int = 0) -> list[Event]:
        """Return the events whose id is greater than `after_id`, in order."""
        with self._connect() as connection:
            return v2_project.read_events(connection, after_id)

    def append_event(self, event: Event) -> None:
        """Append `event`, whose id must be greater than all others."""
        with self._connect() as connection:
            v2_project.insert_event(connection, event)

    def get_tuning_id(self) -> int:
        """Return a number that changes with each `write_tuning`, or 0 if there was none."""
        return self._query_integer("SELECT coalesce(max(id), 0) FROM tuning")

    def read_tuning(self) -> tuple[int, int, bytes]:
        """Return the arguments of the latest `write_tuning`."""
        query = "SELECT schema_version, answer_count, content FROM tuning ORDER BY id DESC"
        with self._connect() as connection:
            return connection.execute(query).fetchone()

    def write_tuning(self, schema_version: int, answer_count: int, content: bytes) -> None:
        """Replace the tuned encoder by the model file `content`, in one transaction."""
        with self.begin_transaction(), self._connect() as connection:
            row = self.get_tuning_id() + 1, schema_version, answer_count, content
            connection.execute("DELETE FROM tuning")
            connection.execute("INSERT INTO tuning VALUES (?, ?, ?, ?)", row)

    def count_items(self) -> int:
        """Return the number of items."""
        with self._connect() as connection:
            return _count_items(connection)

    def append_items(self, table: pl.DataFrame, origins: Sequence[ItemOrigin]) -> None:
        """Append the rows of `table`. `origins`, if any, cover them in order."""
        with self._connect() as connection:
            _insert_items(connection, table, origins)

    def iter_item_batches(self, item_count: int) -> Iterator[pl.DataFrame]:
        """Yield the stored batches that hold the first `item_count` items."""
        for batch_id, row_count in self.list_item_batches():
            if item_count <= 0:
                return
            item_count -= row_count
            yield self.read_item_batch(batch_id)

    def list_item_batches(self) -> list[tuple[int, int]]:
        """Return the id and the row count of each stored batch, in order."""
        with self._connect() as connection:
            return connection.execute("SELECT id, rows FROM items ORDER BY id").fetchall()

    def read_item_batch(self, batch_id: int) -> pl.DataFrame:
        """Return the items of one stored batch."""
        with self._connect() as connection:
            query = "SELECT crc, parquet FROM items WHERE id = ?"
            checksum, content = connection.execute(query, (batch_id,)).fetchone()
            if not isinstance(content, bytes) or zlib.crc32(content) != checksum:
                raise sqlite3.DatabaseError("a batch of items fails its checksum")
        return pl.read_parquet(content)

    def read_origins(self) -> dict[int, ItemOrigin]:
        """Return each origin by the index of its first item, in order."""
        query = "SELECT first_index, file_name, row_numbers FROM origins ORDER BY first_index"
        with self._connect() as connection:
            return {
                first_index: ItemOrigin(file_name, _decompress_row_numbers(content))
                for first_index, file_name, content in connection.execute(query)
            }

    def _query_integer(self, query: str) -> int:
        with self._connect() as connection:
            return int(connection.execute(query).fetchone()[0])

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        with self._lock, _translate_errors(self.path):
            yield self._connection


def _validate_header(path: Path) -> None:
    """Read the header directly, since SQLite may write to a file that it opens."""
    if not os.path.exists(path):
        raise ProjectError(f"{path} doesn't exist: create a project with askless new")
    with open(path, "rb") as file:
        header = file.read(100)
    version, application_id = int.from_bytes(header[60:64]), int.from_bytes(header[68:72])
    if not is_database(path) or application_id != v2_project.APPLICATION_ID:
        raise ProjectError(f"{path} isn't an askless project")
    if version > v2_project.VERSION:
        raise ProjectError(f"{path} was made by a newer askless: upgrade to open it")


def _create_metadata(
    connection: sqlite3.Connection, settings: ProjectSettings, is_temporary: bool
) -> None:
    """Create all tables but `items`, and write `settings`. Temporary tables shadow the file's."""
    for definition in v2_project.METADATA_TABLES:
        connection.execute(f"CREATE {'TEMP' if is_temporary else ''} TABLE {definition}")
    v2_project.write_settings(connection, settings)
    if not is_temporary:
        for trigger in v2_project.APPEND_ONLY_TRIGGERS:
            connection.execute(trigger)
        connection.execute(f"PRAGMA user_version = {v2_project.VERSION}")


def _count_items(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT total(rows) FROM items").fetchone()[0])


def _insert_items(
    connection: sqlite3.Connection, table: pl.DataFrame, origins: Sequence[ItemOrigin]
) -> None:
    first_index = _count_items(connection)
    if first_index + table.height > limits.MAX_ROWS:
        raise InputError(f"a project holds at most {limits.MAX_ROWS:,} rows")
    for batch in split_table(table, ITEM_BATCH_SIZE, ITEM_BATCH_BYTES):
        batch.write_parquet(buffer := io.BytesIO(), compression_level=1, statistics=False)
        content = buffer.getvalue()
        connection.execute(
            "INSERT INTO items (rows, crc, parquet) VALUES (?, ?, ?)",
            (batch.height, zlib.crc32(content), content),
        )
    for origin in origins:
        if len(origin.row_numbers):
            deltas = np.diff(origin.row_numbers, prepend=0).astype(_ROW_NUMBER_TYPE)
            connection.execute(
                "INSERT INTO origins (first_index, file_name, row_numbers) VALUES (?, ?, ?)",
                (first_index, origin.file_name, zlib.compress(deltas.tobytes())),
            )
        first_index += len(origin.row_numbers)


def _decompress_row_numbers(content: bytes) -> Sequence[int]:
    return np.frombuffer(zlib.decompress(content), _ROW_NUMBER_TYPE).cumsum().data


@contextmanager
def _begin_transaction(connection: sqlite3.Connection) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except AsklessError:
        raise
    except sqlite3.ProgrammingError as error:
        raise ProjectError(f"can't use {path}: {error}") from None
    except (sqlite3.Error, OSError, LookupError, ValueError, zlib.error) as error:
        # SQLITE_ERROR is the code of a missing table or column.
        is_missing_table = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR
        if isinstance(error, sqlite3.OperationalError | OSError) and not is_missing_table:
            reason = getattr(error, "strerror", None) or error
            raise ProjectError(f"can't use {path}: {reason}. Nothing was changed") from None
        raise ProjectError(f"{path} is damaged ({error}). Nothing was changed") from None
