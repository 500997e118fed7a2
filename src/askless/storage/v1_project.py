"""Project format 1, frozen, and its conversion to the records of format 2.

In format 1 the log's `strategy` column also holds the purpose, and the events of one action share
their `time`. An answer withdraws those that it contradicts implicitly; `project.migration` finds
them, since that takes the task's logic.
"""

import json
import sqlite3
from collections import defaultdict
from dataclasses import replace
from typing import Any

from askless.core.annotations import MANUAL_STRATEGY, Provenance, Purpose, Source, SourceType
from askless.core.questions import JsonObject
from askless.io.input_files import convert_name_digests
from askless.storage.events import INITIAL_SCHEMA_VERSION, Event, EventKind, ProjectSettings
from askless.storage.v2_project import read_setting_values

VERSION = 1
REPLACED_TABLE_NAMES = ("log", "settings")

_EVENT_KINDS = {
    "answer": EventKind.ANSWER,
    "second": EventKind.ANSWER,
    "suggestion": EventKind.ANSWER,
    "refused": EventKind.REJECTED,
    "skip": EventKind.SKIP,
    "reviewed": EventKind.REVIEW,
    "labels": EventKind.SCHEMA,
    "undo": EventKind.UNDO,
}
_PURPOSES = {"audit": Purpose.AUDIT, "import": Purpose.IMPORT}
_STRATEGIES = {"audit": "", "import": "", "chosen": MANUAL_STRATEGY}
_SCHEMA_KEYS = {
    "labels": "taxonomy",
    "ids": "label_ids",
    "narrower": "absorbed_ids",
    "targets": "targets",
    "rejected": "rejected_rules",
}


def read_project(connection: sqlite3.Connection) -> tuple[ProjectSettings, list[Event]]:
    """Return the settings and the events of a format 1 file. Event ids are unchanged."""
    values: dict[str, Any] = dict(read_setting_values(connection))
    cursor = connection.execute("SELECT * FROM log ORDER BY id")
    cursor.row_factory = sqlite3.Row
    rows = cursor.fetchall()
    options = values["options"]
    initial_schema: JsonObject = {}
    initial_id = INITIAL_SCHEMA_VERSION
    if values["job"] == "classify":  # The first event holds the initial labels.
        first_row = rows.pop(0)
        initial_schema, initial_id = _convert_schema(first_row["value"]), first_row["id"]
    elif values["job"] == "segment":
        fields = options.pop("fields")
        label_ids = {field["name"]: [index] for index, field in enumerate(fields)}
        initial_schema = {"fields": fields, "label_ids": label_ids}
    settings = ProjectSettings(
        task_name=values["job"],
        columns=values["columns"],
        text_columns=values["text"] or [],
        options=options,
        initial_schema=initial_schema,
        input_fingerprints=convert_name_digests(values["inputs"], values["columns"]),
        preprocessors=values.get("splits"),
    )
    return settings, _convert_events(rows, initial_id)


def remove_unenforced_options(settings: ProjectSettings) -> ProjectSettings:
    """Return `settings` without the options that format 1 did not enforce on answers."""
    options = {name: value for name, value in settings.options.items() if name != "one_to_one"}
    return replace(settings, options=options)


def _convert_events(rows: list[sqlite3.Row], initial_schema_id: int) -> list[Event]:
    events = []
    transaction_ids: dict[tuple[float, str], int] = {}
    answer_ids: dict[str, list[int]] = defaultdict(list)
    for row in rows:
        kind, value, targets = _EVENT_KINDS[row["kind"]], json.loads(row["value"]), list[int]()
        question = json.loads(row["question"])
        # A review names the question in the labels of its own time, so the scope is ignored.
        subject = repr([field for key, field in (question or {}).items() if key != "among"])
        if row["kind"] == "answer":
            answer_ids[subject].append(row["id"])
        elif kind is EventKind.REVIEW:
            targets = answer_ids[subject]
        elif kind is EventKind.UNDO:
            targets, value = list(value), None
        elif kind is EventKind.SCHEMA:
            value = {"edits": [], "schema": _convert_schema(row["value"])}
        transaction_id = row["id"]
        if kind in (EventKind.ANSWER, EventKind.SKIP):
            transaction_id = transaction_ids.setdefault((row["time"], row["person"]), row["id"])
        purpose = _PURPOSES.get(row["strategy"], Purpose.QUERY)
        source_type = SourceType.MACHINE if row["kind"] == "suggestion" else SourceType.PERSON
        is_initial = row["scheme"] == initial_schema_id
        events.append(
            Event(
                id=row["id"],
                transaction_id=transaction_id,
                kind=kind,
                question=question,
                value=value,
                targets=tuple(targets),
                source=Source(row["person"], source_type),
                provenance=Provenance(
                    purpose=Purpose.SECOND_OPINION if row["kind"] == "second" else purpose,
                    strategy=_STRATEGIES.get(row["strategy"], row["strategy"]),
                    duration_seconds=row["seconds"],
                ),
                schema_version=INITIAL_SCHEMA_VERSION if is_initial else row["scheme"],
                created_at=row["time"],
                request_id=row["request"],
            )
        )
    return events


def _convert_schema(content: str) -> JsonObject:
    return {_SCHEMA_KEYS[key]: value for key, value in json.loads(content).items()}
