"""Learners that follow a project's answers, and reuse their work on the pool."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pydantic import BaseModel

from askless.core.errors import InputError, lookup_option
from askless.core.interfaces import TunableLearner
from askless.core.questions import Question
from askless.core.validation import call_with_validation
from askless.project.machine_labels import MachineLog
from askless.project.repository import ProjectRepository
from askless.tasks.interface import GenericLearner, GenericStore, GenericTask


class LearnerProvider:
    """Lends out a learner on a sample of `sample_size` items, or all, to one thread at a time.

    A block of `use_learner` may read the project's state. A block that holds the state must not
    call `use_learner`, which could deadlock.
    """

    def __init__(self, repository: ProjectRepository, sample_size: int | None) -> None:
        self.sample_size = sample_size
        self._repository = repository
        self._lock = threading.RLock()
        self._task: GenericTask | None = None
        self._learners: dict[bool, GenericLearner] = {}
        """By `include_audits`, so that each keeps its fitted models."""

    @contextmanager
    def use_task_and_learner(
        self, *, include_audits: bool = True
    ) -> Iterator[tuple[GenericTask, GenericLearner]]:
        """Yield the current task, and its learner with the standing answers."""
        with self._lock:
            stored_tuning = self._repository.read_tuning()
            with self._repository.read_state() as state:
                tuning = state.find_current_tuning(stored_tuning)
                task, excluded = state.task, {} if include_audits else state.get_audit_answers()
                answers = state.store.answers.copy()
                for question in excluded:
                    del answers[question]
                # Set-aside answers are corrected in the review, and not asked again.
                conflicts = (entry.annotation.question for entry in state.conflicts.values())
                skipped = [*state.skipped, *conflicts]
                machine_log = MachineLog.from_state(state)
            machine = self._repository.machine_label_reader.read_labels(machine_log)
            if task is not self._task:
                self._learners = {include_audits: self._create_learner(task)}
                self._task = task
            previous = self._learners.get(include_audits) or self._learners[not include_audits]
            learner = self._learners[include_audits] = previous.with_answers(answers, skipped)
            learner.set_machine_labels(
                machine.labels if include_audits else machine.unbiased_labels
            )
            if isinstance(learner, TunableLearner):
                learner.set_tuning(tuning)
            yield task, learner

    @contextmanager
    def use_learner(self, *, include_audits: bool = True) -> Iterator[GenericLearner]:
        """Yield a learner with the standing answers. Teaching it does not reach the project."""
        with self.use_task_and_learner(include_audits=include_audits) as (_, learner):
            yield learner

    @contextmanager
    def use_store(self) -> Iterator[GenericStore]:
        """Yield the standing answers. Answering waits meanwhile."""
        with self._repository.read_state() as state:
            yield state.store

    def list_rule_violations(self) -> list[tuple[Question, object]]:
        """Return the answers that were refused, or are set aside."""
        with self._repository.read_state() as state:
            conflicts = (conflict.annotation for conflict in state.conflicts.values())
            return [(entry.question, entry.answer) for entry in (*state.rejected, *conflicts)]

    def run_query(self, name: str, arguments: Mapping[str, object]) -> BaseModel:
        """Return the result of one of the task's own queries; see `Task.get_queries`."""
        with self._repository.read_state() as state:
            query = lookup_option("query", name, state.task.get_queries(self))
        return call_with_validation(query, f"arguments of {name!r}", [], arguments)

    def _create_learner(self, task: GenericTask) -> GenericLearner:
        if advice := task.get_setup_advice():
            raise InputError(advice)
        if self._task is not None and self._task.items is task.items:
            return task.adapt_learner(next(iter(self._learners.values())), self.sample_size)
        return task.create_learner(self.sample_size)
