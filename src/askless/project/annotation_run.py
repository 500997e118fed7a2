"""A run of `askless annotate`: select questions, ask a language model, and record each reply."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from statistics import fmean

from askless.annotators.chat import (
    ChatClient,
    ChatReply,
    EndpointError,
    Failure,
    estimate_token_count,
)
from askless.core.annotations import Provenance, Purpose, Source, SourceType
from askless.core.cancellation import bind_stop_event
from askless.core.errors import Contradiction, InputError
from askless.core.machine_labels import validate_source_name
from askless.core.progress import show_progress
from askless.core.questions import Question
from askless.project.annotation_batch import Batch, BatchSelector, Request
from askless.project.machine_labels import serialize_labels
from askless.project.repository import ProjectRepository

MAX_CONSECUTIVE_HTTP_ERRORS = 8

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class AnnotationPlan:
    """What a run will send, at most.

    Attributes
    ----------
    call_count, row_count : int
        The requests, and the rows that they ask about.
    example_row_count : int
        The answered rows that may be sent as examples.
    token_count : int
        An estimate of all input tokens.
    first_batch : Batch
    """

    call_count: int
    row_count: int
    example_row_count: int
    token_count: int
    first_batch: Batch


@dataclass
class AnnotationReport:
    """The outcome of the calls so far. `details` has the first message of each kind of failure."""

    labelled_count: int = 0
    token_count: int = 0
    failure_counts: Counter[Failure] = field(default_factory=Counter)
    details: dict[Failure, str] = field(default_factory=dict)


class AnnotationRun:
    """Sends at most `max_call_count` questions, and stores each reply as soon as it arrives.

    A question that a source has replied to is never sent to it again, so a new run resumes an
    interrupted one. The whole run is one action for undo.

    Parameters
    ----------
    repository : ProjectRepository
    client : ChatClient
    source_name : str
    max_call_count : int
        Retries of a request that the server has rejected don't count.
    concurrency : int
    example_count : int
        The number of similar answers in each prompt.
    retries_failures : bool
        Whether to send the questions again whose replies were unusable in earlier runs.
    """

    def __init__(
        self,
        repository: ProjectRepository,
        client: ChatClient,
        source_name: str,
        max_call_count: int,
        *,
        concurrency: int,
        example_count: int,
        retries_failures: bool,
    ) -> None:
        self.report = AnnotationReport()
        self._repository, self._client = repository, client
        self._source = Source(validate_source_name(source_name), SourceType.MACHINE)
        self._max_call_count, self._concurrency = max_call_count, concurrency
        self._selector = BatchSelector(
            repository, self._source.name, concurrency, example_count, retries_failures
        )
        self._lock = threading.Lock()
        self._transaction_id: int | None = None
        self._http_error_count = 0

    def create_plan(self) -> AnnotationPlan:
        """Select the first questions, and estimate the whole run. Nothing is sent."""
        batch = self._selector.select_batch(self._max_call_count)
        if not batch.requests:
            return AnnotationPlan(0, 0, 0, 0, batch)
        call_count = min(self._max_call_count, batch.max_remaining_count or self._max_call_count)
        width = len(batch.requests[0].question.item_indices)
        sizes = [estimate_token_count(entry.messages, batch.schema) for entry in batch.requests]
        token_count = round(call_count * fmean(sizes))
        return AnnotationPlan(
            call_count, width * call_count, batch.example_row_count, token_count, batch
        )

    def send_requests(self, plan: AnnotationPlan) -> None:
        """Carry out `plan`. After an interruption, the replies in flight are still recorded.

        Raises
        ------
        EndpointError
            If no request can succeed. `report` counts the replies before that.
        """
        self._repository.check_writable()
        batch, remaining_count = plan.first_batch, plan.call_count
        with show_progress("Annotating", plan.call_count) as advance:
            while batch.requests:
                self._send_batch(batch, advance)
                if not (remaining_count := remaining_count - len(batch.requests)):
                    return
                batch = self._selector.select_batch(remaining_count)

    def _send_batch(self, batch: Batch, advance: Callable[[int], None]) -> None:
        stop_event = threading.Event()

        def send_request(request: Request) -> None:
            try:
                reply = self._client.request_json(request.messages, batch.schema)
                self._record_reply(batch, request, reply)
            except BaseException:
                stop_event.set()
                raise

        send = bind_stop_event(send_request, stop_event)
        with ThreadPoolExecutor(self._concurrency, "askless-annotate") as executor:
            try:
                futures = [executor.submit(send, request) for request in batch.requests]
                for _ in as_completed(futures):
                    advance(1)
            except BaseException:
                stop_event.set()
                logger.warning("Stopping after the calls in flight, whose replies are kept")
                raise
        _raise_first_error([future.exception() for future in futures])

    def _record_reply(self, batch: Batch, request: Request, reply: ChatReply) -> None:
        labels: dict[Question, object] = {}
        failure, detail = reply.failure, reply.detail
        with self._lock:
            if failure is None:
                try:
                    question, answer = batch.format.parse_reply(request.question, reply.value)
                    labels[question] = batch.format.learner.store.normalize_answer(question, answer)
                except (Contradiction, InputError) as error:
                    failure, detail = Failure.INVALID, self._client.redact_text(str(error))
            if failure is not Failure.HTTP_ERROR:  # A rejected request costs nothing to repeat.
                failures = {request.question: failure.value} if failure else {}
                purpose = Purpose.AUDIT if request.is_audit else Purpose.QUERY
                with self._repository.begin_transaction(self._source) as transaction:
                    self._transaction_id = transaction.add_machine_labels(
                        serialize_labels(labels, failures),
                        Provenance(purpose, batch.format.learner.strategy),
                        batch.schema_version,
                        self._transaction_id,
                    ).transaction_id
            self._count_reply(failure, detail, reply.token_count)

    def _count_reply(self, failure: Failure | None, detail: str, token_count: int) -> None:
        self.report.token_count += token_count
        self.report.labelled_count += failure is None
        if failure is not None:
            self.report.failure_counts[failure] += 1
            self.report.details.setdefault(failure, detail)
        self._http_error_count = self._http_error_count + 1 if failure is Failure.HTTP_ERROR else 0
        if self._http_error_count >= MAX_CONSECUTIVE_HTTP_ERRORS:
            raise EndpointError(f"{self._client.host} rejects every request: {detail}")


def _raise_first_error(errors: Sequence[BaseException | None]) -> None:
    """Raise the error that has stopped a batch, rather than the cancellations that followed."""
    for error in errors:
        if error is not None and not isinstance(error, CancelledError):
            raise error
