"""The writes of one action, which are recorded, undone and redone together."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from askless.core.annotations import Annotation, Conflict, Provenance, Purpose, Source, SourceType
from askless.core.errors import Contradiction, InputError
from askless.core.html import HtmlReport
from askless.core.label_schema import SchemaEdit
from askless.core.questions import Question
from askless.project import history
from askless.project.state import MachineEventValue, ProjectState, SchemaEventValue
from askless.storage.event_log import EventLog
from askless.storage.events import Event, EventKind


@dataclass(frozen=True)
class EditEffect(HtmlReport):
    """What an edit of the labels or rules does to the answers. It never deletes one.

    Attributes
    ----------
    new_conflicts : list of Conflict
        The answers that it sets aside.
    restored_count : int
        How many set-aside answers stand again.
    side_effects : list of str
        Its indirect changes to the labels and rules.
    """

    new_conflicts: list[Conflict]
    restored_count: int
    side_effects: list[str]


class Transaction:
    """Appends events for one source, and keeps `state` in step. See `Project.begin_transaction`.

    Attributes
    ----------
    state : ProjectState
    events : list of Event
        The events appended so far.
    is_repeat : bool
        Whether `request_id` was recorded before, so that the caller should do nothing.
    """

    def __init__(
        self, event_log: EventLog, state: ProjectState, source: Source, request_id: str | None
    ) -> None:
        self.state = state
        self.events: list[Event] = []
        self.is_repeat = request_id in state.request_ids
        self._event_log = event_log
        self._source = source
        self._request_id = request_id
        self._created_at = time.time()
        self._withdrawn_audits: set[tuple[type[Question], tuple[int, ...]]] = set()

    def add_answer(
        self, question: Question, answer: object, provenance: Provenance, *, overwrite: bool = False
    ) -> list[Question] | None:
        """Record an answer.

        A second opinion or a machine's answer is recorded beside the standing answers.

        Parameters
        ----------
        question : Question
        answer : object
        provenance : Provenance
        overwrite : bool
            Withdraw the answers that this one contradicts, and any set-aside one that it corrects.

        Returns
        -------
        list of Question or None
            The questions whose answers were withdrawn, or None if the answer was not new.

        Raises
        ------
        Contradiction
            If the answer breaks a rule or, without `overwrite`, would withdraw another.
        """
        state, store = self.state, self.state.store
        question = store.validate_question(question)
        if self._source.type is SourceType.MACHINE or provenance.purpose is Purpose.SECOND_OPINION:
            return self._add_advisory(question, answer, provenance)
        superseded = self.find_superseded(question)
        if superseded and not overwrite:
            answer = store.normalize_answer(question, answer)  # Breaking a rule is reported first.
            chain = [
                f"earlier answer, set aside: {self._describe_annotation(entry)}"
                for entry in superseded
            ]
            questions = [entry.question for entry in superseded]
            raise Contradiction("this replaces an answer that is set aside", chain, questions)
        is_new = question not in store.answers
        displaced = store.add(question, answer, replace=overwrite)
        withdrawn = [entry for other in displaced for entry in state.annotations[other]]
        if not (is_new or displaced or superseded):
            return None
        self._note_withdrawn([*withdrawn, *superseded])
        if (type(question), question.item_indices) in self._withdrawn_audits:
            provenance = replace(provenance, purpose=Purpose.AUDIT)  # The item is still random.
        value = question.serialize_answer(store.answers[question])
        targets = [entry.id for entry in (*withdrawn, *superseded)]
        event = self._create_event(EventKind.ANSWER, question, value, targets, provenance)
        state.accept_answer(self._write_event(event), question)
        return list(dict.fromkeys([*displaced, *(entry.question for entry in superseded)]))

    def add_machine_labels(
        self,
        value: MachineEventValue,
        provenance: Provenance,
        schema_version: int,
        transaction_id: int | None = None,
    ) -> Event:
        """Record labels that were given under `schema_version`, and return their event.

        With a `transaction_id`, they extend that earlier action, and are undone together with it.
        """
        event = self._create_event(EventKind.MACHINE_LABELS, None, value, (), provenance)
        event = replace(
            event,
            schema_version=schema_version,
            transaction_id=transaction_id or event.transaction_id,
        )
        self.state.apply_events([self._write_event(event)])
        return event

    def find_superseded(self, question: Question) -> list[Annotation]:
        """Return the set-aside annotations that an answer to `question` corrects."""
        if question.item_indices not in self.state.conflicted_items:
            return []
        conflicts = self.state.conflicts.values()
        return self.state.find_annotations(question, (entry.annotation for entry in conflicts))

    def withdraw_answers(self, annotation_ids: Iterable[int]) -> None:
        """Withdraw standing or set-aside annotations. Those that they replaced don't return."""
        if annotations := self._require_annotations(annotation_ids):
            self._note_withdrawn(annotations)
            transaction_ids = {entry.transaction_id for entry in annotations}
            # A partial answer also skipped its card, which is now to be asked again.
            skips = [e for e in self.state.skipped.values() if e.transaction_id in transaction_ids]
            targets = [*(entry.id for entry in annotations), *(event.id for event in skips)]
            self._apply_event(EventKind.WITHDRAW, annotations[0].question, targets=targets)

    def skip_question(
        self, question: Question, provenance: Provenance, *, is_partly_answered: bool = False
    ) -> None:
        """Record that `question` is not to be asked again."""
        question = self.state.store.validate_question(question)
        self._apply_event(EventKind.SKIP, question, is_partly_answered, provenance=provenance)

    def mark_reviewed(self, annotation_ids: Iterable[int]) -> None:
        """Record that annotations were checked and kept, which takes them off the review list."""
        if annotations := self._require_annotations(annotation_ids):
            targets = [entry.id for entry in annotations]
            self._apply_event(EventKind.REVIEW, annotations[0].question, targets=targets)

    def record_rejection(self, question: Question, answer: object) -> None:
        """Record an answer that breaks a rule by itself, as evidence against that rule."""
        question = self.state.store.validate_question(question)
        self._apply_event(EventKind.REJECTED, question, question.serialize_answer(answer))

    def edit_schema(self, edits: Sequence[SchemaEdit]) -> EditEffect:
        """Apply `edits` in order as one new version of the labels, unless they change nothing."""
        previous_schema, previous_ids = self.state.task.schema, set(self.state.conflicts)
        value = _build_schema_value(self.state, edits)
        if value["schema"] != previous_schema.to_json():
            self._apply_event(EventKind.SCHEMA, None, value)
        side_effects = self.state.task.schema.describe_side_effects(previous_schema)
        return _compare_conflicts(previous_ids, self.state, side_effects)

    def undo_action(self, person: str | None) -> list[Event]:
        """Undo the latest action of `person`, or of anyone, and return its events."""
        events = history.find_undo_events(self.state, person)
        self._apply_event(EventKind.UNDO, None, targets=[event.id for event in events])
        return events

    def redo_action(self, person: str | None) -> list[Event]:
        """Redo the action of `person`, or of anyone, that was undone last; return its events."""
        events = history.find_redo_events(self.state, person)
        self._apply_event(EventKind.REDO, None, targets=[event.id for event in events])
        return events

    def _add_advisory(
        self, question: Question, answer: object, provenance: Provenance
    ) -> list[Question] | None:
        answer = self.state.store.normalize_answer(question, answer)
        is_machine = self._source.type is SourceType.MACHINE
        if is_machine and self.state.suggestions.get(question) == answer:
            return None
        value = question.serialize_answer(answer)
        self._apply_event(EventKind.ANSWER, question, value, provenance=provenance)
        return []

    def _require_annotations(self, annotation_ids: Iterable[int]) -> list[Annotation]:
        """Return the annotations with these ids, and any others that give the same answers."""
        annotations = {}
        for annotation_id in annotation_ids:
            if (annotation := self.state.find_annotation(annotation_id)) is None:
                raise InputError("that answer has just been changed or withdrawn: check it again")
            is_conflict = annotation_id in self.state.conflicts
            group = [annotation] if is_conflict else self.state.annotations[annotation.question]
            annotations.update({entry.id: entry for entry in group})
        return list(annotations.values())

    def _note_withdrawn(self, annotations: Iterable[Annotation]) -> None:
        self._withdrawn_audits.update(
            (type(entry.question), entry.question.item_indices)
            for entry in annotations
            if entry.provenance.purpose is Purpose.AUDIT
        )

    def _describe_annotation(self, annotation: Annotation) -> str:
        return self.state.task.describe_answer(annotation.question, annotation.answer)

    def _apply_event(
        self,
        kind: EventKind,
        question: Question | None,
        value: object = None,
        targets: Sequence[int] = (),
        provenance: Provenance = Provenance(),
    ) -> None:
        event = self._create_event(kind, question, value, targets, provenance)
        self.state.apply_events([self._write_event(event)])

    def _create_event(
        self,
        kind: EventKind,
        question: Question | None,
        value: object,
        targets: Sequence[int],
        provenance: Provenance,
    ) -> Event:
        event_id = self.state.last_event_id + 1
        return Event(
            id=event_id,
            transaction_id=self.events[0].id if self.events else event_id,
            kind=kind,
            schema_version=self.state.schema_version,
            created_at=self._created_at,
            source=self._source,
            provenance=provenance,
            question=question.to_json() if question else None,
            value=value,
            targets=tuple(targets),
            request_id=None if self.events else self._request_id,
        )

    def _write_event(self, event: Event) -> Event:
        self.events.append(event)
        self._event_log.append_event(event)
        return event


def preview_edits(state: ProjectState, edits: Sequence[SchemaEdit]) -> EditEffect:
    """Return the effect that `Transaction.edit_schema` would have, and change nothing."""
    event_id, value = state.last_event_id + 1, _build_schema_value(state, edits)
    event = Event(event_id, event_id, EventKind.SCHEMA, state.schema_version, 0, value=value)
    edited = state.with_events([event])
    side_effects = edited.task.schema.describe_side_effects(state.task.schema)
    return _compare_conflicts(set(state.conflicts), edited, side_effects)


def _build_schema_value(state: ProjectState, edits: Sequence[SchemaEdit]) -> SchemaEventValue:
    schema = state.task.schema
    for edit in edits:
        schema = schema.apply_edit(edit)
    return {"edits": list(map(str, edits)), "schema": schema.to_json()}


def _compare_conflicts(
    previous_ids: set[int], state: ProjectState, side_effects: list[str]
) -> EditEffect:
    new_conflicts = [state.conflicts[key] for key in sorted(state.conflicts.keys() - previous_ids)]
    return EditEffect(new_conflicts, len(previous_ids - state.conflicts.keys()), side_effects)
