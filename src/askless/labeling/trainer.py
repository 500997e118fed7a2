"""The background threads that refit the model and refill the scheduler's queues."""

import logging
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice

from askless.core.cancellation import cancel_on
from askless.core.errors import AsklessError
from askless.core.questions import JsonObject, Question
from askless.labeling.background_tuning import BackgroundTuner
from askless.labeling.scheduler import Assignment, QuestionScheduler
from askless.project.audits import filter_askable
from askless.project.learners import LearnerProvider
from askless.project.repository import ProjectRepository
from askless.project.state import ProjectState
from askless.tasks.interface import GenericLearner, GenericTask

BASE_QUEUE_LENGTH = 24
QUEUE_LENGTH_PER_PERSON = 8
AUDIT_QUEUE_LENGTH = 200
"""Audits also fill in while answering outruns the training."""
RETRY_DELAY_SECONDS = 2

logger = logging.getLogger(__name__)


class Trainer:
    """Selects questions, and builds hints, with a model that has seen no audit answer.

    The first questions come from a small sample of a large pool. Larger samples take over as they
    become ready. With `tunes_encoder`, a `BackgroundTuner` runs too.

    Attributes
    ----------
    learners : LearnerProvider
        The provider for the largest sample that is ready.
    failure : str or None
        The error of the latest refill, if it failed.
    """

    def __init__(
        self, repository: ProjectRepository, scheduler: QuestionScheduler, tunes_encoder: bool
    ) -> None:
        self._repository = repository
        self._scheduler = scheduler
        with repository.read_state() as state:
            first_size, *self._later_sample_sizes = [*state.task.list_startup_sample_sizes(), None]
        self.learners = LearnerProvider(repository, first_size)
        self.failure: str | None = None
        self._exhausted_at: tuple[GenericTask, int] | None = None
        self._refill_requested = threading.Event()
        self._first_refill_done = threading.Event()
        self._tuner = BackgroundTuner(repository) if tunes_encoder else None

    @contextmanager
    def run_in_background(self) -> Iterator[None]:
        """Train during the block. At its end the threads are cancelled and joined."""
        stop_event = threading.Event()
        targets = {"refill": self._refill_on_request, "grow": self._grow_sample}
        if self._tuner is not None:
            targets["tune"] = self._tuner.run_until_stopped
        threads = [
            threading.Thread(target=target, args=[stop_event], name=f"askless-{name}")
            for name, target in targets.items()
        ]
        self.request_refill()
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            for event in (stop_event, self._refill_requested, self._first_refill_done):
                event.set()
            for thread in threads:
                thread.join()

    @property
    def is_ready(self) -> bool:
        """Whether a model has been trained, so that hints take little time."""
        return self._first_refill_done.is_set() and self.failure is None

    def request_refill(self) -> None:
        """Wake the background thread."""
        self._refill_requested.set()

    def is_exhausted(self, state: ProjectState) -> bool:
        """Return whether the learner has found nothing to ask in exactly this state."""
        return self._exhausted_at == (state.task, state.last_event_id)

    def build_hints(self, question: Question) -> JsonObject | None:
        """Return the hints for any question."""
        with self.learners.use_task_and_learner(include_audits=False) as (task, learner):
            question = learner.store.validate_question(question)
            return self._create_assignments(task, learner, [question])[0].hints

    def refill_queues(self) -> None:
        """Train on the standing answers, and replace the scheduler's queues."""
        with self._repository.read_state() as state:
            last_event_id = state.last_event_id
            if state.task.get_setup_advice():
                return None
        repository, learners, scheduler = self._repository, self.learners, self._scheduler
        with learners.use_task_and_learner(include_audits=False) as (task, learner):
            with self._repository.read_state() as state:
                if state.task is not task:
                    return self.request_refill()
                leased, modes = scheduler.list_leased_queries(state), sorted(scheduler.modes)
            count = BASE_QUEUE_LENGTH + QUEUE_LENGTH_PER_PERSON * len(leased)
            queues = {}
            for mode in modes:
                asking = task.with_question_mode(learner, mode) if mode else learner
                questions = list(filter_askable(repository, task, asking.ask_batch(count, leased)))
                if not questions:  # Audits or leases cover all that this learner selected.
                    with learners.use_learner() as informed:
                        questions = list(
                            filter_askable(repository, task, informed.ask_batch(count))
                        )
                queues[mode] = self._create_assignments(task, learner, questions)
            with self._repository.read_state() as state:
                if state.task is not task:
                    return self.request_refill()
                scheduler.set_queues(state, queues)
                self._exhausted_at = None if any(queues.values()) else (task, last_event_id)
                self._first_refill_done.set()
                if not scheduler.needs_audits(state):
                    return None
            audits = filter_askable(repository, task, task.sample_audit_questions(learner))
            questions = list(islice(audits, AUDIT_QUEUE_LENGTH))
            with self._repository.read_state() as state:
                if state.task is task:
                    scheduler.set_audits(state, questions)
        return None

    def _create_assignments(
        self, task: GenericTask, learner: GenericLearner, questions: Sequence[Question]
    ) -> list[Assignment]:
        if not questions:
            return []
        with self._repository.read_state() as state:
            suggestions = state.suggestions if state.task is task else {}
        hints = task.build_hints(learner, questions, suggestions)
        return [
            Assignment(
                question,
                strategy=learner.strategy,
                hints=entry.model_dump(mode="json") if entry else None,
            )
            for question, entry in zip(questions, hints, strict=True)
        ]

    def _refill_on_request(self, stop_event: threading.Event) -> None:
        with cancel_on(stop_event):
            while self._refill_requested.wait() and not stop_event.is_set():
                self._refill_requested.clear()
                try:
                    self.refill_queues()
                    self.failure = None
                except CancelledError:
                    raise
                except Exception as error:  # It is shown to the person, whose answers are safe.
                    logger.debug("refill failed", exc_info=True)
                    self.failure = str(error) if isinstance(error, AsklessError) else repr(error)
                    stop_event.wait(RETRY_DELAY_SECONDS)
                if stop_event.is_set():  # The request to stop may have been cleared above.
                    return

    def _grow_sample(self, stop_event: threading.Event) -> None:
        self._first_refill_done.wait()
        with cancel_on(stop_event):
            for sample_size in self._later_sample_sizes:
                if stop_event.is_set():
                    return
                learners = LearnerProvider(self._repository, sample_size)
                try:
                    with learners.use_learner(include_audits=False) as learner:
                        learner.warm_up()
                except AsklessError as error:
                    logger.warning("Questions stay within a sample of the items: %s", error)
                    return
                self.learners = learners
                self.request_refill()
