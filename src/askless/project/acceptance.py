"""The threshold at which a project's predictions have a stated precision, by its audits."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from askless.core.annotations import Purpose
from askless.core.errors import InputError, format_count
from askless.core.questions import Question
from askless.core.validation import validate_share
from askless.evaluation.advice import format_goal
from askless.evaluation.risk_control import Acceptance, select_threshold
from askless.project.learners import LearnerProvider
from askless.project.machine_report import cap_confidences, hide_audited_labels
from askless.project.repository import ProjectRepository
from askless.tasks.interface import GenericLearner, GenericTask


@dataclass(frozen=True)
class AuditedModel:
    """A learner that has seen no audit, and its threshold. The guarantee holds for no other."""

    task: GenericTask
    learner: GenericLearner
    acceptance: Acceptance


@contextmanager
def use_audited_model(
    repository: ProjectRepository,
    learners: LearnerProvider,
    min_precision: float,
    for_new_rows: bool = False,
) -> Iterator[AuditedModel]:
    """Select the threshold, and hold `learners` during the block.

    A skipped audit counts as an error, or people could raise the estimate by skipping hard ones.
    New rows have no machine label, so with `for_new_rows` the audits have none either.
    """
    min_precision = validate_share("min_precision", min_precision)
    while True:
        with learners.use_task_and_learner(include_audits=False) as (task, learner):
            with repository.read_state() as state:
                if state.task is not task:  # The labels were edited meanwhile.
                    continue
                audits = state.get_audit_answers()
                skipped = [
                    question.item_indices
                    for question, event in state.skipped.items()
                    if event.provenance.purpose is Purpose.AUDIT and state.store.is_open(question)
                ]
            if for_new_rows:
                learner = hide_audited_labels(learner, audits)
            if any(question.subject_key != question.item_indices for question in audits):
                raise InputError(
                    "min_precision needs audits of whole rows, and these cover passages of long "
                    "texts: filter on askless_confidence instead"
                )
            groups: dict[tuple[int, ...], dict[Question, object]] = defaultdict(dict)
            for question, answer in audits.items():
                if question not in learner.answers:
                    groups[question.item_indices][question] = answer
            outcomes = {
                indices: all(results)
                for indices, group in groups.items()
                if (results := task.score_audits(learner, group))
            }
            outcomes |= dict.fromkeys(skipped, False)
            confidences = _compute_confidences(task, learner, list(outcomes))
            is_correct = np.array(list(outcomes.values()), bool)
            acceptance = select_threshold(confidences, is_correct, min_precision)
            yield AuditedModel(task, learner, acceptance)
            return


def describe_acceptance(acceptance: Acceptance) -> str:
    """Return what the audits allow, or what it takes to accept any prediction."""
    audits = format_count(acceptance.audit_count, "audit")
    precision = format_goal(acceptance.min_precision)
    if acceptance.threshold is not None:
        subject = f"Predictions with a confidence above {acceptance.threshold:g}"
        if acceptance.threshold < 0:
            subject = "All predictions together"
        return f"{subject} are very likely at least {precision} right, by {audits}."
    if acceptance.missing_audit_count is None:
        return (
            f"No prediction is accepted: by {audits}, the model is too far from a precision of "
            f"{precision}. Answer more questions, or lower the precision."
        )
    return (
        f"No prediction is accepted: {audits} can't show a precision of {precision}. It takes "
        f'about {acceptance.missing_audit_count:,} more: press "Only audits" on the page, '
        "or run askless label --terminal --audits-only"
    )


def _compute_confidences(
    task: GenericTask, learner: GenericLearner, groups: list[tuple[int, ...]]
) -> np.ndarray:
    """Return the lowest exported confidence among the items of each group."""
    if not groups:
        return np.zeros(0)
    indices = np.unique(np.concatenate(groups))
    columns = cap_confidences(task.build_confidence_column(learner, indices), learner, indices)
    confidences = columns["askless_confidence"].fill_null(0).to_numpy()
    return np.array([confidences[np.searchsorted(indices, group)].min() for group in groups])
