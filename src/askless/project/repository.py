"""A project file together with its replayed state, shared by threads and by processes."""

import json
import logging
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from os import PathLike
from typing import cast

import polars as pl

from askless.core.annotations import Source
from askless.core.errors import Contradiction, InputError, ProjectError
from askless.core.interfaces import Predictor
from askless.core.questions import JsonObject
from askless.io.input_files import fingerprint_inputs, list_input_files
from askless.io.permissions import restrict_permissions
from askless.project.machine_labels import MachineLabelReader, MachineLog, ParsedMachineLog
from askless.project.migration import record_replacements
from askless.project.state import ProjectState, TaskFactory
from askless.project.transaction import Transaction
from askless.storage.event_log import EventLog
from askless.storage.events import Event, ItemOrigin, ProjectSettings, StoredTuning
from askless.storage.model_file import deserialize_model, serialize_model
from askless.tasks.interface import GenericTask, get_task_type
from askless.tasks.items import ItemTable
from askless.tasks.registry import TASK_PACKAGES, import_stored_types

logger = logging.getLogger(__name__)


class ProjectRepository:
    """Serialises all access to one project file and to the state that its log adds up to.

    The blocks of `read_state` and `begin_transaction` hold one re-entrant lock, which every answer
    waits for. Never train a model in them.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self._event_log = EventLog(path)
        self.path = self._event_log.path
        self._lock = threading.RLock()
        self._state: ProjectState | None = None
        self._data_version: int | None = None
        self._create_task: TaskFactory | None = None
        self._item_count = 0
        self._options: JsonObject = {}
        self._tuning_lock = threading.Lock()
        self._tuning: StoredTuning | None = None
        self._tuning_id = 0
        self.machine_label_reader = MachineLabelReader()
        try:
            if self._event_log.needs_migration():
                self._event_log.migrate_file(self._convert_events)
            self._refresh()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Close the file, once no transaction is running."""
        with self._lock:
            self._event_log.close()

    def read_settings(self) -> ProjectSettings:
        """Return the stored settings."""
        return self._event_log.read_settings()

    def describe_revision(self) -> str:
        """Return a text that changes with every input of the project's models."""
        return self._event_log.describe_revision()

    @contextmanager
    def read_state(self) -> Iterator[ProjectState]:
        """Yield the state, with all that other processes have written. Don't keep or change it."""
        with self._lock:
            yield self._refresh()

    @contextmanager
    def begin_transaction(
        self, source: Source = Source(), request_id: str | None = None
    ) -> Iterator[Transaction]:
        """Yield a transaction that is on disk when the block ends, or is rolled back."""
        with self._lock:
            transaction, create_task = None, self._create_task
            try:
                with self._event_log.begin_transaction():
                    state = self._refresh()
                    transaction = Transaction(self._event_log, state, source, request_id)
                    yield transaction
                    state.apply_events([])
            except BaseException as error:
                # A store that refuses an answer is unchanged, so that takes no replay.
                is_refusal = isinstance(error, Contradiction | InputError)
                if not is_refusal or (transaction is not None and transaction.events):
                    self._state = None
                if self._create_task is not create_task:  # It may hold items that were rolled back.
                    self._create_task = None
                self._data_version = None
                raise

    def read_machine_labels(self) -> ParsedMachineLog:
        """Return the machine labels. Don't call it while holding the state: parsing can be slow."""
        with self.read_state() as state:
            log = MachineLog.from_state(state)
        return self.machine_label_reader.read_labels(log)

    def check_writable(self) -> None:
        """Raise `ProjectError` unless the file can be written."""
        with self.begin_transaction():
            self._event_log.write_settings(self.read_settings())

    def append_items(
        self, transaction: Transaction, table: pl.DataFrame, origins: Sequence[ItemOrigin] = ()
    ) -> None:
        """Append rows that have the project's columns, and give `transaction` the new state."""
        self._event_log.append_items(table, origins)
        self._data_version = None
        transaction.state = self._refresh()

    def write_options(self, options: JsonObject) -> None:
        """Replace the task's options. Every process then rebuilds its task and its learners."""
        with self.begin_transaction():
            self._event_log.write_settings(replace(self.read_settings(), options=options))
            self._data_version = None

    def write_goal(self, goal: float | None) -> None:
        """Replace `ProjectSettings.goal`."""
        with self.begin_transaction():
            self._event_log.write_settings(replace(self.read_settings(), goal=goal))

    def record_inputs(self, paths: Iterable[str | PathLike[str]]) -> None:
        """Protect `paths` from outputs, and make the project as private as they are.

        Call it within the transaction that stores their content.
        """
        paths = list(paths)
        restrict_permissions(self.path, [file for path in paths for file in list_input_files(path)])
        settings = self.read_settings()
        known = settings.input_fingerprints
        if new := [entry for entry in fingerprint_inputs(paths, self.path) if entry not in known]:
            self._event_log.write_settings(replace(settings, input_fingerprints=known + new))

    def read_tuning(self) -> StoredTuning | None:
        """Return the tuned encoder, which is the same object until it is replaced."""
        with self._tuning_lock:
            if (tuning_id := self._event_log.get_tuning_id()) != self._tuning_id:
                schema_version, answer_count, content = self._event_log.read_tuning()
                try:
                    tuning = deserialize_model(content, str(self.path), import_stored_types)
                    self._tuning = StoredTuning(schema_version, answer_count, tuning)
                except ProjectError as error:  # It can be rebuilt, so it blocks nothing.
                    logger.warning("The tuned encoder is not used: %s", error)
                    self._tuning = None
                self._tuning_id = tuning_id
            return self._tuning

    def write_tuning(self, stored: StoredTuning) -> None:
        """Replace the tuned encoder."""
        content = serialize_model(stored.tuning)
        self._event_log.write_tuning(stored.schema_version, stored.answer_count, content)

    def _refresh(self) -> ProjectState:
        data_version = self._event_log.get_data_version()
        if self._state is not None and data_version == self._data_version:
            return self._state
        state, self._state = self._state, None
        with self._translate_replay_errors():
            # Events are read before items, so that every item that they refer to is included.
            events = self._event_log.read_events(state.last_event_id if state else 0)
            settings, item_count = self.read_settings(), self._event_log.count_items()
            is_changed = (item_count, settings.options) != (self._item_count, self._options)
            if self._create_task is None or is_changed:
                self._create_task = self._build_task_factory(settings)
                self._item_count, self._options = item_count, settings.options
                events, state = [*(state.events.values() if state else ()), *events], None
            if state is None:
                state = ProjectState(self._create_task, settings.initial_schema, events)
            else:
                state.apply_events(events)
        self._state, self._data_version = state, data_version
        return state

    def _convert_events(self, settings: ProjectSettings, events: list[Event]) -> list[Event]:
        with self._translate_replay_errors():
            create_task = self._build_task_factory(settings)
            return record_replacements(create_task, settings.initial_schema, events)

    def _build_task_factory(self, settings: ProjectSettings) -> TaskFactory:
        if settings.task_name not in TASK_PACKAGES:
            raise ProjectError(
                f"{self.path} is of the unknown task {settings.task_name!r}: upgrade to open it"
            )
        task_type, items = get_task_type(settings.task_name), ItemTable(self._event_log, settings)
        preprocessors: dict[str, Predictor] = {}
        if settings.preprocessors is not None:
            models = deserialize_model(settings.preprocessors, str(self.path), import_stored_types)
            preprocessors = cast(dict[str, Predictor], models)

        @cache
        def create_task(serialized_schema: str) -> GenericTask:
            schema: JsonObject = json.loads(serialized_schema)
            return task_type(
                items, settings.options, task_type.schema_type.from_json(schema), preprocessors
            )

        return lambda schema: create_task(json.dumps(schema))

    @contextmanager
    def _translate_replay_errors(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, TypeError, InputError) as error:
            raise ProjectError(f"{self.path} is damaged ({error!r})") from error
