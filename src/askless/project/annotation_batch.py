"""The selection of the questions that `askless annotate` sends, by the task's active learning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from askless.annotators.chat import Messages
from askless.core.errors import InputError
from askless.core.machine_labels import add_if_consistent
from askless.core.questions import JsonObject, Question
from askless.evaluation.audit import AUDIT_INTERVAL
from askless.project.learners import LearnerProvider
from askless.project.machine_labels import MachineLog
from askless.project.repository import ProjectRepository
from askless.tasks.interface import GenericLearner
from askless.tasks.prompting import GenericPromptFormat, create_prompt_format

MIN_BATCH_SIZE = 20
MAX_BATCH_SIZE = 1_000
BATCH_GROWTH = 0.25
"""A batch has this share of the labels so far, so that refits become rarer."""


@dataclass(frozen=True)
class Request:
    """A prompt. If `is_audit`, a person has answered it, and the reply measures the source."""

    question: Question
    messages: Messages
    is_audit: bool


@dataclass(frozen=True)
class Batch:
    """The requests between two refits.

    Attributes
    ----------
    requests : list of Request
    schema : dict
        The JSON schema of a reply.
    format : PromptFormat
    schema_version : int
        The version of the labels that the prompts show.
    example_row_count : int
        The number of rows that the examples are chosen from.
    max_remaining_count : int or None
        A bound on the requests of this and all later batches, if there is one.
    """

    requests: Sequence[Request]
    schema: JsonObject
    format: GenericPromptFormat
    schema_version: int
    example_row_count: int
    max_remaining_count: int | None


class BatchSelector:
    """Selects each question at most once, as if the source's labels so far were answers.

    One request in ten is an answered audit, so that the source can be compared with askless.
    """

    def __init__(
        self,
        repository: ProjectRepository,
        source_name: str,
        concurrency: int,
        example_count: int,
        retries_failures: bool,
    ) -> None:
        self._repository, self._source_name = repository, source_name
        self._min_size = max(MIN_BATCH_SIZE, 2 * concurrency)
        self._example_count, self._retries_failures = example_count, retries_failures
        self._selected: list[Question] = []
        with repository.read_state() as state:
            if advice := state.task.get_setup_advice():
                raise InputError(advice)
            self._learners = LearnerProvider(repository, state.task.prediction_sample_size)

    def select_batch(self, max_count: int) -> Batch:
        """Return the next requests. There are none if nothing is left to ask."""
        with self._learners.use_task_and_learner(include_audits=False) as (task, informed):
            with self._repository.read_state() as state:
                log, audits = MachineLog.from_state(state), list(state.get_audit_answers())
                schema_version = state.schema_version
            if log.task is not task:  # The labels were edited meanwhile.
                return self.select_batch(max_count)
            machine = self._repository.machine_label_reader.read_labels(log)
            labels = machine.labels.get(self._source_name, {})
            failed = {} if self._retries_failures else machine.failures.get(self._source_name, {})
            learner = informed.without_machine_labels()
            sent = dict.fromkeys(map(learner.widen_question, [*labels, *failed, *self._selected]))
            audited = dict.fromkeys(map(learner.widen_question, audits))
            unchecked = [question for question in audited if question not in sent]
            prompt_format = create_prompt_format(task, learner)
            size = min(
                max(self._min_size, int(BATCH_GROWTH * len(labels))), MAX_BATCH_SIZE, max_count
            )
            checks = unchecked[: size // AUDIT_INTERVAL]
            selector = _create_selector(learner, labels, [*sent, *audited])
            selected = prompt_format.select_questions(selector, size - len(checks))
            queries = [q for q in selected if q not in sent and q not in audited]
            questions = [*queries, *unchecked[: size - len(queries)]]
            prompts = prompt_format.build_prompts(questions, self._example_count)
            examples = prompt_format.list_examples() if self._example_count else {}
        self._selected += questions
        max_remaining_count = None
        if len(selected) < size - len(checks):
            max_remaining_count = len(queries) + len(unchecked)
        elif all(len(question.subject_key) == 1 for question in questions):
            closed = {*sent, *(q for q in learner.answers if q == learner.widen_question(q))}
            max_remaining_count = max(task.items.count - len(closed), len(questions))
        return Batch(
            [Request(q, p, q in audited) for q, p in zip(questions, prompts, strict=True)],
            prompt_format.build_reply_schema(),
            prompt_format,
            schema_version,
            len({index for question in examples for index in question.item_indices}),
            max_remaining_count,
        )


def _create_selector(
    learner: GenericLearner, labels: Mapping[Question, object], excluded: Sequence[Question]
) -> GenericLearner:
    """Return a learner that also holds `labels` as answers, and asks none of `excluded`."""
    selector = learner.with_answers(learner.answers)
    for question, answer in labels.items():
        add_if_consistent(selector.store, question, answer)
    for question in filter(selector.store.is_open, excluded):
        selector.skip(question)
    return selector
