"""What exports and the status say about machine labels."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import TypedDict

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless.core.machine_labels import are_consistent, group_by_items, iter_votes, list_questions
from askless.core.questions import Question
from askless.project.learners import LearnerProvider
from askless.project.machine_labels import MachineLog
from askless.project.repository import ProjectRepository
from askless.tasks.interface import GenericLearner, GenericTask

CONFIDENCE_DECIMALS = 3


class MachineSourceStatus(TypedDict):
    """One source of machine labels, and how it compares with askless on the same audits.

    Attributes
    ----------
    name : str
    labels, failures : int
        Its labels, and the questions for which it gave no usable reply.
    audited : int
        The audits that it has labelled.
    source_right : int
        On how many of those it agrees with the person.
    askless_right : int or None
        The same for askless, which has not seen the audits. None if no model was trained.
    """

    name: str
    labels: int
    failures: int
    audited: int
    source_right: int
    askless_right: int | None


def compare_machine_sources(
    repository: ProjectRepository, learners: LearnerProvider | None
) -> list[MachineSourceStatus]:
    """Return the status of each source. Without `learners`, no model is trained."""
    with repository.read_state() as state:
        if not state.machine_events:
            return []
        log, audits = MachineLog.from_state(state), state.get_audit_answers()
    machine = repository.machine_label_reader.read_labels(log)
    store, truths = log.task.create_store().with_answers(audits), group_by_items(audits)
    audited = [
        question
        for question in list_questions(machine.labels)
        if question.item_indices in truths and not store.is_open(question)
    ]

    def is_right(question: Question, answer: object) -> bool:
        return are_consistent(store, {question: answer}, truths[question.item_indices])

    askless_results: dict[Question, bool] = {}
    if learners is not None and audited:
        with learners.use_task_and_learner(include_audits=False) as (task, learner):
            if task is not log.task:  # The labels were edited meanwhile.
                return compare_machine_sources(repository, learners)
            questions = list(map(learner.widen_question, audited))
            results = map(is_right, questions, learner.predict_answers(questions), strict=True)
            askless_results = dict(zip(audited, results, strict=True))
    statuses = []
    for name in dict.fromkeys([*machine.labels, *machine.failures]):
        labels = machine.labels.get(name, {})
        shared = [question for question in audited if question in labels]
        statuses.append(
            MachineSourceStatus(
                name=name,
                labels=len(labels),
                failures=len(machine.failures.get(name, ())),
                audited=len(shared),
                source_right=sum(is_right(question, labels[question]) for question in shared),
                askless_right=sum(askless_results[q] for q in shared) if askless_results else None,
            )
        )
    return statuses


class SourceColumns:
    """Adds `askless_source` and `askless_machine_labels` to the batches of an export.

    It adds nothing if the project has no machine label.

    Parameters
    ----------
    task : Task
    labels : mapping
        `ParsedMachineLog.labels`.
    learner : Learner or None
        None if there are no predictions.
    """

    def __init__(
        self,
        task: GenericTask,
        labels: Mapping[str, Mapping[Question, object]],
        learner: GenericLearner | None,
    ) -> None:
        self._task, self._labels, self._learner = task, labels, learner
        self._questions: dict[int, list[Question]] = defaultdict(list)
        for question in list_questions(labels):
            for index in question.item_indices:
                self._questions[index].append(question)
        if learner is not None and 0 < len(self._questions) < task.items.count:
            learner.trained()  # Other rows need this model: fit it before the threads start.

    def extend_columns(self, columns: pl.DataFrame, indices: NDArray[np.intp]) -> pl.DataFrame:
        """Return the task's `columns` for `indices`, with these, and with capped confidences."""
        if not self._labels:
            return columns
        items = indices.tolist()
        supporters, statuses = self._find_supporters(items), columns["askless_status"]
        sources = [
            _describe_source(status, supporters.get(item, {}))
            for item, status in zip(items, statuses, strict=True)
        ]
        if self._learner is not None:
            columns = cap_confidences(columns, self._learner, indices)
        return columns.with_columns(
            askless_source=pl.Series(sources, dtype=pl.String),
            askless_machine_labels=pl.Series(
                list(map(self._format_labels, items)), dtype=pl.String
            ),
        )

    def _find_supporters(self, items: list[int]) -> dict[int, dict[str, None]]:
        """Return, for each item, the sources whose labels the prediction agrees with."""
        supporters: dict[int, dict[str, None]] = defaultdict(dict)
        if (learner := self._learner) is None:
            return supporters
        questions = dict.fromkeys(q for item in items for q in self._questions.get(item, ()))
        open_questions = list(filter(learner.store.is_open, questions))
        for question, _, votes in iter_votes(learner, self._labels, open_questions):
            names = [name for vote in votes if vote.is_predicted for name in vote.sources]
            for item in question.item_indices:
                supporters[item] |= dict.fromkeys(names)
        return supporters

    def _format_labels(self, item: int) -> str:
        descriptions = defaultdict(list)
        for question in self._questions.get(item, ()):
            others = [self._task.name_item(i) for i in question.item_indices if i != item]
            for name, answers in self._labels.items():
                if question in answers:
                    description = self._task.describe_answer(question, answers[question])
                    descriptions[name].append(": ".join([*others, description]))
        cells = {name: " | ".join(entries) for name, entries in descriptions.items()}
        return json.dumps(cells, ensure_ascii=False) if cells else ""


def cap_confidences(
    columns: pl.DataFrame, learner: GenericLearner, indices: NDArray[np.intp]
) -> pl.DataFrame:
    """Limit `askless_confidence` to the accuracy of a machine label that stands in for it."""
    if not (accuracies := learner.get_machine_accuracies()):
        return columns
    limits = pl.Series([accuracies.get(index, 1.0) for index in indices.tolist()])
    capped = pl.col("askless_confidence").clip(upper_bound=limits.round(CONFIDENCE_DECIMALS))
    return columns.with_columns(capped)


def hide_audited_labels(
    learner: GenericLearner, audits: Mapping[Question, object]
) -> GenericLearner:
    """Return `learner` without machine labels about `audits`, which are then like new rows."""
    if not learner.machine_labels:
        return learner
    is_open, other = learner.store.with_answers(audits).is_open, learner.without_machine_labels()
    audited = {question.item_indices for question in audits}
    labels = {
        name: {q: a for q, a in answers.items() if q.item_indices not in audited and is_open(q)}
        for name, answers in learner.machine_labels.items()
    }
    other.set_machine_labels({name: answers for name, answers in labels.items() if answers})
    return other


def _describe_source(status: str, source_names: Mapping[str, None]) -> str:
    if status in ("answered", "deduced"):
        return "person"
    if status == "unanswered":
        return ""
    origins = [f"machine:{name}" for name in source_names] or ["model"]
    return "; ".join(["person"] * (status == "partly answered") + origins)
