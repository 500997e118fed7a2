"""Assignment of queued questions to people. It never waits for a model."""

import random
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from askless.core.annotations import Purpose
from askless.core.errors import InputError
from askless.core.questions import JsonObject, Question
from askless.project.audits import is_askable, is_audit_due
from askless.project.state import ProjectState
from askless.tasks.interface import GenericTask

AUDIT_MODE = "audit"
"""The question mode, offered by every task, in which a person answers only audits."""
LEASE_SECONDS = 600
MAX_SECOND_OPINION_CANDIDATES = 500
MAX_REMEMBERED_HINTS = 1_000


@dataclass(frozen=True)
class Assignment:
    """A question to show, why it is asked, the model's hints, and undone answers to pre-fill."""

    question: Question
    purpose: Purpose = Purpose.QUERY
    strategy: str = ""
    hints: JsonObject | None = None
    answers: Sequence[tuple[Question, object]] = ()


@dataclass(frozen=True)
class _Lease:
    assignment: Assignment
    mode: str
    start_time: float


class QuestionScheduler:
    """Holds the queues and the leases. Call it only while holding the project's state.

    Parameters
    ----------
    overlap : float
        The share of assignments that are second opinions.
    """

    def __init__(self, overlap: float) -> None:
        if not 0 <= overlap < 1:
            raise InputError(f"--overlap must be at least 0 and less than 1, not {overlap}")
        self.modes = {""}
        """The question modes that people have asked for. The empty one is the task's default."""
        self._overlap = overlap
        self._task: GenericTask | None = None
        self._queues: Mapping[str, Sequence[Assignment]] = {}
        self._audits: Sequence[Assignment] | None = None
        self._leases: dict[str, _Lease] = {}
        self._served_hints: dict[Question, JsonObject | None] = {}

    def assign_question(self, state: ProjectState, person: str, mode: str) -> Assignment | None:
        """Return the person's question, which stays the same until it is answered or skipped."""
        self._discard_outdated(state)
        if mode != AUDIT_MODE:
            self.modes.add(mode)
        candidates = self._iter_candidates(state, person, mode, self._leases.pop(person, None))
        available = (entry for entry in candidates if self._is_available(state, entry, person))
        if (assignment := next(available, None)) is not None:
            self._leases[person] = _Lease(assignment, mode, time.monotonic())
            self._served_hints[assignment.question] = assignment.hints
            if len(self._served_hints) > MAX_REMEMBERED_HINTS:
                del self._served_hints[next(iter(self._served_hints))]
        return assignment

    def reassign_question(
        self, state: ProjectState, person: str, mode: str, assignment: Assignment
    ) -> None:
        """Make `assignment` the person's next one, with the hints that its question had."""
        self._discard_outdated(state)
        assignment = replace(assignment, hints=self._served_hints.get(assignment.question))
        self._leases[person] = _Lease(assignment, mode, time.monotonic())

    def list_leased_queries(self, state: ProjectState) -> list[Question]:
        """Return the questions that people are looking at, except audits."""
        self._discard_outdated(state)
        assignments = (lease.assignment for lease in self._leases.values())
        return [entry.question for entry in assignments if entry.purpose is not Purpose.AUDIT]

    def set_queues(self, state: ProjectState, queues: Mapping[str, Sequence[Assignment]]) -> None:
        """Replace the queue of each mode."""
        self._discard_outdated(state)
        self._queues = queues

    def set_audits(self, state: ProjectState, questions: Sequence[Question]) -> None:
        """Replace the queue of audit questions."""
        self._discard_outdated(state)
        self._audits = [Assignment(question, Purpose.AUDIT) for question in questions]

    def needs_audits(self, state: ProjectState) -> bool:
        """Return whether the audit queue is empty or holds a question that is no longer open."""
        return not self._audits or not all(is_askable(state, a.question) for a in self._audits)

    def has_no_audits(self) -> bool:
        """Return whether the latest search for open audit questions found none."""
        return self._audits == []

    def _discard_outdated(self, state: ProjectState) -> None:
        """Drop all that may name labels which no longer exist."""
        if state.task is not self._task:
            self._task, self._queues, self._audits = state.task, {}, None
            self._leases, self._served_hints = {}, {}

    def _iter_candidates(
        self, state: ProjectState, person: str, mode: str, lease: _Lease | None
    ) -> Iterator[Assignment]:
        if lease is not None and lease.mode == mode:
            yield lease.assignment
        if mode == AUDIT_MODE or is_audit_due(state, person):
            yield from self._audits or ()
        if mode == AUDIT_MODE:
            return
        if random.Random(f"{person} {state.last_event_id}").random() < self._overlap:
            answered = (
                Assignment(question, Purpose.SECOND_OPINION)
                for question, annotations in reversed(state.annotations.items())
                if annotations[0].provenance.purpose is not Purpose.IMPORT
            )
            yield from islice(answered, MAX_SECOND_OPINION_CANDIDATES)
        if mode in self._queues:
            yield from self._queues[mode]
            yield from self._audits or ()  # Answering has outrun the training.

    def _is_available(self, state: ProjectState, assignment: Assignment, person: str) -> bool:
        question, now = assignment.question, time.monotonic()
        for lease in self._leases.values():
            is_same_subject = lease.assignment.question.subject_key == question.subject_key
            if is_same_subject and now - lease.start_time < LEASE_SECONDS:
                return False
        if assignment.purpose is not Purpose.SECOND_OPINION:
            return is_askable(state, question)
        annotations = state.annotations.get(question, ())
        return (
            len(annotations) == 1
            and annotations[0].source.name != person
            and not state.second_opinions.get(question)
            and question not in state.skipped
        )
