"""The state that a project's log adds up to. Replaying the log always gives the same state.

An answer stands unless it was undone or explicitly withdrawn. Answers that contradict the rules or
each other, after an edit of the labels or an undo, are all set aside as conflicts: none is dropped
in favour of another.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypedDict, cast

from askless.core.annotations import (
    MANUAL_STRATEGY,
    Annotation,
    Conflict,
    Purpose,
    Source,
    SourceType,
)
from askless.core.errors import Contradiction, InputError
from askless.core.label_schema import MigratedAnswer, VersionedAnswer
from askless.core.questions import JsonObject, Question
from askless.storage.events import INITIAL_SCHEMA_VERSION, Event, EventKind, StoredTuning
from askless.tasks.interface import GenericTask

MAX_INCREMENTAL_REMOVALS = 20
"""Removing more answers than this one by one can be slower than a replay."""

type TaskFactory = Callable[[JsonObject], GenericTask]
"""From the JSON form of a label schema to the task with that schema."""


class SchemaEventValue(TypedDict):
    """The value of a schema event."""

    edits: list[str]
    schema: JsonObject


class MachineEventValue(TypedDict):
    """The value of a machine labels event: questions with an answer, or with a failure's name."""

    labels: list[tuple[JsonObject, object]]
    failures: list[tuple[JsonObject, str]]


def is_standing_kind(event: Event) -> bool:
    """Return whether `event` is an answer to learn from: a person's, and no second opinion."""
    return (
        event.kind is EventKind.ANSWER
        and event.source.type is SourceType.PERSON
        and event.provenance.purpose is not Purpose.SECOND_OPINION
    )


class ProjectState:
    """The answers, conflicts and labels after a sequence of events.

    Attributes
    ----------
    events : dict
        Every event by id, in order.
    undone_ids : set of int
    request_ids : set of str
    schema_version : int
    task : Task
        The project's task, with the current labels.
    store : AnnotationStore
        The standing answers and their deductions.
    annotations : dict
        For each question in `store`, the annotations that give its answer, oldest first.
    conflicts : dict
        The annotations that are set aside, by id.
    conflicted_items : set of tuple
        The `item_indices` of their questions.
    second_opinions : dict
        For each question, the annotations that only measure agreement.
    suggestions : dict
        For each question, the latest machine answer. It is shown and not learned from.
    machine_events : list of Event
        The machine labels. They can be many, so `MachineLabelReader` parses them outside the lock.
    skipped : dict
        For each question that is not to be asked, the event that says so.
    rejected : list of Annotation
        Answers that were refused because they break a rule.
    review_ids : dict
        For each annotation id, the id of the latest event that reviewed and kept it.
    assigned_counts : Counter
        By name and purpose, how many assigned questions each person has answered.
    """

    def __init__(
        self, create_task: TaskFactory, initial_schema: JsonObject, events: Iterable[Event]
    ) -> None:
        self._create_task = create_task
        self._initial_schema = initial_schema
        self._is_stale = False
        self._tasks: dict[int, GenericTask] = {}
        self.events: dict[int, Event] = {}
        self.undone_ids: set[int] = set()
        self.request_ids: set[str] = set()
        for event in events:
            self._record_event(event)
        self._replay_log()

    @property
    def last_event_id(self) -> int:
        """The id of the latest event, or 0."""
        return next(reversed(self.events), 0)

    def get_task(self, schema_version: int) -> GenericTask:
        """Return the task with the labels of `schema_version`."""
        if schema_version not in self._tasks:
            schema = self._initial_schema
            if schema_version != INITIAL_SCHEMA_VERSION:
                schema = cast(SchemaEventValue, self.events[schema_version].value)["schema"]
            self._tasks[schema_version] = self._create_task(schema)
        return self._tasks[schema_version]

    def get_audit_answers(self) -> dict[Question, object]:
        """Return the standing answers to audit questions."""
        return {question: self.store.answers[question] for question in self._audit_questions}

    def find_annotation(self, annotation_id: int) -> Annotation | None:
        """Return the standing or conflicting annotation with this id, if there is one."""
        if annotation_id in self.conflicts:
            return self.conflicts[annotation_id].annotation
        return self._standing.get(annotation_id)

    def iter_annotations(self) -> Iterator[Annotation]:
        """Yield the latest annotation of each standing answer, and then the set-aside ones."""
        yield from (annotations[-1] for annotations in self.annotations.values())
        yield from (conflict.annotation for conflict in self.conflicts.values())

    def find_annotations(
        self, question: Question, candidates: Iterable[Annotation] | None = None
    ) -> list[Annotation]:
        """Return those of `candidates`, or of all, that a new answer to `question` corrects."""
        indices = question.item_indices
        return [
            entry
            for entry in (self.iter_annotations() if candidates is None else candidates)
            if entry.question.item_indices == indices
            and question in (entry.question, self.task.get_correction_question(entry.question))
        ]

    def find_current_tuning(self, stored: StoredTuning | None) -> object:
        """Return the tuning in `stored` if it fits the current labels and answers, else None."""
        if stored is None:
            return None
        schema = self.get_task(stored.schema_version).schema
        is_current = self.task.is_tuning_current(stored.tuning, schema, self.store)
        return stored.tuning if is_current else None

    def with_events(self, events: Iterable[Event]) -> ProjectState:
        """Return the state that further `events` would give, and leave this one unchanged."""
        all_events = [*self.events.values(), *events]
        return ProjectState(self._create_task, self._initial_schema, all_events)

    def apply_events(self, events: Iterable[Event]) -> None:
        """Apply new events, incrementally where that equals a replay."""
        for event in events:
            self._record_event(event)
            self._is_stale = self._is_stale or not self._apply_incrementally(event)
        if self._is_stale:
            self._replay_log()

    def accept_answer(self, event: Event, question: Question) -> None:
        """Apply an answer event that `store` has already taken, with its replacements.

        Call `apply_events` afterwards, since a replacement may have resolved conflicts.
        """
        self._record_event(event)
        self._is_stale = self._is_stale or self._affects_other_answers(event.targets)
        for annotation_id in event.targets:
            if self.conflicts.pop(annotation_id, None) is None:
                replaced = self._standing.pop(annotation_id).question
                self.annotations.pop(replaced, None)
                self._audit_questions.pop(replaced, None)
        self._count_assignment(event, 1)
        self._attach_annotation(_create_annotation(event, question, self.store.answers[question]))

    def list_schema_versions(self) -> list[int]:
        """Return every version of the labels, including those whose edit has been undone."""
        edits = (event.id for event in self.events.values() if event.kind is EventKind.SCHEMA)
        return [INITIAL_SCHEMA_VERSION, *edits]

    def migrate_events(
        self, events: Sequence[Event], schema_version: int | None = None
    ) -> list[tuple[Annotation, str | None]]:
        """Return each answer in `schema_version`, with the reason if that is not possible.

        By default, `schema_version` is the current one.
        """
        if schema_version is None:
            schema_version = self.schema_version
        migrated: dict[int, MigratedAnswer] = {}
        outdated = {}
        for event in events:
            question = self.task.parse_question(event.question)
            answer = question.parse_answer(event.value)
            migrated[event.id] = MigratedAnswer(question, answer)
            if event.schema_version != schema_version:
                schema = self.get_task(event.schema_version).schema
                outdated[event.id] = VersionedAnswer(question, answer, schema)
        results = self.get_task(schema_version).schema.migrate_answers(list(outdated.values()))
        migrated.update(zip(outdated, results, strict=True))
        return [
            (_create_annotation(event, entry.question, entry.answer), entry.conflict)
            for event, entry in zip(events, migrated.values(), strict=True)
        ]

    def migrate_question(self, event: Event) -> Question | None:
        """Return the question of `event` in the current labels, or None if it no longer exists."""
        question = self.task.parse_question(event.question)
        if event.schema_version == self.schema_version:
            return question
        previous = self.get_task(event.schema_version).schema
        migrated = self.task.schema.migrate_question(question, previous)
        return migrated and self.store.validate_question(migrated)

    def _record_event(self, event: Event) -> None:
        self.events[event.id] = event
        if event.request_id is not None:
            self.request_ids.add(event.request_id)
        if event.kind is EventKind.UNDO:
            self.undone_ids.update(event.targets)
        elif event.kind is EventKind.REDO:
            self.undone_ids.difference_update(event.targets)

    def _replay_log(self) -> None:
        events = [event for event in self.events.values() if event.id not in self.undone_ids]
        schema_ids = (event.id for event in events if event.kind is EventKind.SCHEMA)
        self.schema_version = max(schema_ids, default=INITIAL_SCHEMA_VERSION)
        self.task = self.get_task(self.schema_version)
        self.store = self.task.create_store()
        self.annotations: dict[Question, list[Annotation]] = {}
        self._audit_questions: dict[Question, None] = {}
        self.conflicts: dict[int, Conflict] = {}
        self.conflicted_items: set[tuple[int, ...]] = set()
        self.second_opinions: dict[Question, list[Annotation]] = defaultdict(list)
        self.suggestions: dict[Question, object] = {}
        self.machine_events: list[Event] = []
        self.skipped: dict[Question, Event] = {}
        self.rejected: list[Annotation] = []
        self.review_ids: dict[int, int] = {}
        self.assigned_counts = Counter[tuple[str, Purpose]]()
        self._standing: dict[int, Annotation] = {}
        self._is_stale = False
        withdrawn_ids = set[int]()
        for event in events:
            self._count_assignment(event, 1)
            if event.kind in (EventKind.ANSWER, EventKind.WITHDRAW):
                withdrawn_ids.update(event.targets)
        self._apply_active_events([event for event in events if event.id not in withdrawn_ids])

    def _apply_incrementally(self, event: Event) -> bool:
        """Apply `event` and return True, or return False if that takes a replay."""
        if event.kind in (EventKind.SCHEMA, EventKind.REDO):
            return False
        if event.kind is EventKind.UNDO:
            undone = [self.events[event_id] for event_id in event.targets]
            for target in undone:
                self._count_assignment(target, -1)
            return not any(target.targets for target in undone) and self._remove_answers(
                event.targets
            )
        if event.kind in (EventKind.ANSWER, EventKind.WITHDRAW) and not self._remove_answers(
            event.targets
        ):
            return False
        self._count_assignment(event, 1)
        self._apply_active_events([event])
        return True

    def _remove_answers(self, event_ids: Sequence[int]) -> bool:
        """Remove standing answers and return True, or return False if that takes a replay."""
        if len(event_ids) > MAX_INCREMENTAL_REMOVALS or self._affects_other_answers(event_ids):
            return False
        for event_id in event_ids:
            annotation = self._standing.get(event_id)
            if annotation is None or len(self.annotations[annotation.question]) > 1:
                return False
            self._detach_question(annotation.question)
        return True

    def _affects_other_answers(self, removed_ids: Sequence[int]) -> bool:
        """Return whether a removal may resolve a conflict, or change how others migrate."""
        return any(
            self.conflicts or self.events[event_id].schema_version != self.schema_version
            for event_id in removed_ids
        )

    def _apply_active_events(self, events: Sequence[Event]) -> None:
        standing = []
        others: dict[tuple[EventKind, Source], list[Event]] = defaultdict(list)
        for event in events:
            if is_standing_kind(event):
                standing.append(event)
            elif event.kind in (EventKind.ANSWER, EventKind.REJECTED):
                others[event.kind, event.source].append(event)
            elif event.kind is EventKind.MACHINE_LABELS:
                self.machine_events.append(event)
            elif event.kind is EventKind.REVIEW:
                self.review_ids.update(dict.fromkeys(event.targets, event.id))
            elif event.kind is EventKind.SKIP and (question := self.migrate_question(event)):
                self.skipped[question] = event
        for annotation, reason in self.migrate_events(standing):
            if reason is None:
                self._add_standing(annotation)
            else:
                self._set_aside(annotation, reason)
        # Answers can complete each other in a migration, so each source's migrate separately.
        migrated = [entry for group in others.values() for entry in self.migrate_events(group)]
        for annotation, reason in sorted(migrated, key=lambda entry: entry[0].id):
            if self.events[annotation.id].kind is EventKind.REJECTED:
                self.rejected.append(annotation)
            elif reason is None:
                self._add_advisory(annotation)

    def _add_standing(self, annotation: Annotation) -> None:
        try:
            question = self.store.validate_question(annotation.question)
            self.store.add(question, annotation.answer)
        except (Contradiction, InputError) as error:
            questions = error.conflicts if isinstance(error, Contradiction) else ()
            opponents = [entry for other in questions for entry in self._detach_question(other)]
            for entry in (*opponents, annotation):
                self._set_aside(entry, str(error))
        else:
            answer = self.store.answers[question]
            self._attach_annotation(replace(annotation, question=question, answer=answer))

    def _add_advisory(self, annotation: Annotation) -> None:
        """Add a second opinion or a suggestion, unless it breaks the current rules."""
        try:
            question = self.store.validate_question(annotation.question)
            answer = self.store.normalize_answer(question, annotation.answer)
        except Contradiction, InputError:
            return
        if annotation.source.type is SourceType.MACHINE:
            self.suggestions[question] = answer
        else:
            opinion = replace(annotation, question=question, answer=answer)
            self.second_opinions[question].append(opinion)

    def _set_aside(self, annotation: Annotation, reason: str) -> None:
        self.conflicts[annotation.id] = Conflict(annotation, reason)
        self.conflicted_items.add(annotation.question.item_indices)

    def _attach_annotation(self, annotation: Annotation) -> None:
        self.annotations.setdefault(annotation.question, []).append(annotation)
        self._standing[annotation.id] = annotation
        if annotation.provenance.purpose is Purpose.AUDIT:
            self._audit_questions[annotation.question] = None

    def _detach_question(self, question: Question) -> list[Annotation]:
        self.store.remove(question)
        self._audit_questions.pop(question, None)
        return [self._standing.pop(entry.id) for entry in self.annotations.pop(question)]

    def _count_assignment(self, event: Event, change: int) -> None:
        if event.kind is EventKind.ANSWER and event.provenance.strategy != MANUAL_STRATEGY:
            self.assigned_counts[event.source.name, event.provenance.purpose] += change


def _create_annotation(event: Event, question: Question, answer: object) -> Annotation:
    return Annotation(
        event.id,
        event.transaction_id,
        question,
        answer,
        event.source,
        event.provenance,
        event.created_at,
    )
