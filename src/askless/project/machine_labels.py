"""The machine labels in a project's log, expressed in its current labels."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self, cast

from askless.core.annotations import Provenance, Purpose
from askless.core.label_schema import LabelSchema, VersionedAnswer
from askless.core.machine_labels import MachineLabels, normalize_labels
from askless.core.questions import Question
from askless.project.state import MachineEventValue, ProjectState
from askless.project.transaction import Transaction
from askless.storage.events import Event
from askless.tasks.interface import GenericTask

type _Answers = dict[Question, object]


@dataclass(frozen=True)
class MachineLog:
    """What is needed of a state to parse its machine labels after the lock is released."""

    task: GenericTask
    events: Sequence[Event]
    schemas: Mapping[int, LabelSchema]
    """The labels of each `schema_version` in `events`."""

    @classmethod
    def from_state(cls, state: ProjectState) -> Self:
        """Return the machine labels of `state` that are not undone."""
        versions = {event.schema_version for event in state.machine_events}
        schemas = {version: state.get_task(version).schema for version in versions}
        return cls(state.task, list(state.machine_events), schemas)


@dataclass(frozen=True)
class ParsedMachineLog:
    """A project's machine labels. Each attribute is keyed by the name of the source.

    Attributes
    ----------
    labels : mapping
        The latest answer to each question, unless the current labels can't express it.
    unbiased_labels : mapping
        `labels` for a model that audits judge. Of those that were requested because their items
        are audits, it keeps only the share that the source has labelled of the whole pool.
    failures : mapping
        For each question, why the latest request for it gave no label.
    """

    labels: MachineLabels[Question, object] = field(default_factory=dict)
    unbiased_labels: MachineLabels[Question, object] = field(default_factory=dict)
    failures: Mapping[str, Mapping[Question, str]] = field(default_factory=dict)


class MachineLabelReader:
    """Parses each event once for a version of the labels. Threads may share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._log: MachineLog | None = None
        self._parsed = ParsedMachineLog()
        self._answers_by_event: dict[int, tuple[Event, _Answers]] = {}

    def read_labels(self, log: MachineLog) -> ParsedMachineLog:
        """Return the labels of `log`, as the same object until `log` changes."""
        with self._lock:
            if self._log is None or self._log.task is not log.task:
                self._answers_by_event = {}
            elif self._log.events == log.events:
                return self._parsed
            self._parsed, self._log = self._merge_events(log), log
            return self._parsed

    def _merge_events(self, log: MachineLog) -> ParsedMachineLog:
        labels: dict[str, _Answers] = defaultdict(dict)
        failures: dict[str, dict[Question, str]] = defaultdict(dict)
        audited: dict[str, list[Question]] = defaultdict(list)
        for event in log.events:
            # An id is reused after a rollback, so the event itself is compared.
            if self._answers_by_event.get(event.id, [None])[0] is not event:
                self._answers_by_event[event.id] = event, _parse_event(log, event)
            name, answers = event.source.name, self._answers_by_event[event.id][1]
            labels[name].update(answers)
            for question in answers if failures[name] else ():
                failures[name].pop(question, None)
            for value, failure in cast(MachineEventValue, event.value)["failures"]:
                failures[name][log.task.parse_question(value)] = failure
            if event.provenance.purpose is Purpose.AUDIT:
                audited[name] += answers
        all_labels = {name: answers for name, answers in labels.items() if answers}
        unbiased = dict(all_labels)
        for name, questions in audited.items():
            coverage = (len(labels[name]) - len(questions)) / log.task.items.count
            dropped = set(questions[round(coverage * len(questions)) :])
            unbiased[name] = {q: answer for q, answer in labels[name].items() if q not in dropped}
        unbiased = {name: answers for name, answers in unbiased.items() if answers}
        return ParsedMachineLog(all_labels, unbiased, dict(failures))


def serialize_labels(
    labels: Mapping[Question, object], failures: Mapping[Question, str]
) -> MachineEventValue:
    """Return the value of the event that records normalised `labels` and `failures`."""
    return {
        "labels": [(q.to_json(), q.serialize_answer(answer)) for q, answer in labels.items()],
        "failures": [(question.to_json(), failure) for question, failure in failures.items()],
    }


def write_new_labels(
    reader: MachineLabelReader,
    transaction: Transaction,
    source_name: str,
    labels: Mapping[Question, object],
) -> int:
    """Record those of the normalised `labels` that are new or changed, and return their number."""
    state = transaction.state
    previous = reader.read_labels(MachineLog.from_state(state)).labels.get(source_name, {})
    if added := {q: answer for q, answer in labels.items() if previous.get(q) != answer}:
        value = serialize_labels(added, {})
        transaction.add_machine_labels(value, Provenance(Purpose.IMPORT), state.schema_version)
    return len(added)


def _parse_event(log: MachineLog, event: Event) -> _Answers:
    task, schema, entries = log.task, log.schemas[event.schema_version], []
    for value, answer in cast(MachineEventValue, event.value)["labels"]:
        question = task.parse_question(value)
        entries.append((None, question, question.parse_answer(answer)))
    if schema is not task.schema:
        versioned = [VersionedAnswer(question, answer, schema) for _, question, answer in entries]
        migrated = task.schema.migrate_answers(versioned)
        entries = [(None, entry.question, entry.answer) for entry in migrated if not entry.conflict]
    return normalize_labels(task.create_store(), entries)[0]
