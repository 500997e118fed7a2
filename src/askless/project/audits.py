"""Which questions can be asked, and when an audit is due."""

from collections.abc import Iterable, Iterator

from askless.core.annotations import Provenance, Purpose
from askless.core.questions import Question
from askless.evaluation.audit import AUDIT_INTERVAL
from askless.project.learners import LearnerProvider
from askless.project.repository import ProjectRepository
from askless.project.state import ProjectState
from askless.tasks.interface import GenericTask

QUERY_BATCH_SIZES = (1, 16)
"""The learner knows no audit answer, so its best questions may be closed."""


def is_askable(state: ProjectState, question: Question) -> bool:
    """Return whether `question` is open, is not skipped, and has no conflict on its items."""
    return (
        question not in state.skipped
        and state.store.is_open(question)
        and question.item_indices not in state.conflicted_items
    )


def filter_askable(
    repository: ProjectRepository, task: GenericTask, questions: Iterable[Question]
) -> Iterator[Question]:
    """Yield the askable ones of `questions`, until the labels of `task` are edited."""
    for question in questions:
        with repository.read_state() as state:
            if state.task is not task:
                return
            is_selected = is_askable(state, question)
        if is_selected:
            yield question


def is_audit_due(state: ProjectState, person: str | None) -> bool:
    """Return whether the next question of `person`, or with None of anyone, is to be an audit."""
    if state.task.get_objective() == "recall":
        return False
    audit_count, query_count = (
        sum(
            count
            for (name, purpose), count in state.assigned_counts.items()
            if purpose is counted_purpose and person in (None, name)
        )
        for counted_purpose in (Purpose.AUDIT, Purpose.QUERY)
    )
    return audit_count + query_count + 1 >= AUDIT_INTERVAL * (audit_count + 1)


def select_audit(
    repository: ProjectRepository, learners: LearnerProvider, allows_any_type: bool
) -> Question | None:
    """Return the next open audit question, of the type that the learner asks if there is one.

    If there is none, `allows_any_type` decides between a question of another type and None.
    """
    with learners.use_task_and_learner(include_audits=False) as (task, learner):
        if not (allows_any_type or task.can_narrow_audits()):
            return None
        for question in filter_askable(repository, task, task.sample_audit_questions(learner)):
            parts = task.narrow_audit_question(learner, question)
            with repository.read_state() as state:
                if state.task is not task:
                    break
                part = next(filter(state.store.is_open, parts), None)
                if part is not None and is_askable(state, part):
                    return part
    return None


def select_question(
    repository: ProjectRepository, learners: LearnerProvider
) -> tuple[Question, Provenance] | None:
    """Return an audit if one is due, or else the most informative question, with its purpose."""
    with repository.read_state() as state:
        is_due = is_audit_due(state, None)
        audited_subjects = {question.subject_key for question in state.get_audit_answers()}
    if is_due and (audit := select_audit(repository, learners, allows_any_type=False)):
        return audit, Provenance(Purpose.AUDIT)
    with learners.use_task_and_learner(include_audits=False) as (task, learner):
        provenance = Provenance(strategy=learner.strategy)
        for count in QUERY_BATCH_SIZES:
            for question in filter_askable(repository, task, learner.ask_batch(count)):
                if question.subject_key not in audited_subjects:
                    return question, provenance
    with learners.use_learner() as informed:
        remaining = informed.ask()
    return None if remaining is None else (remaining, provenance)
