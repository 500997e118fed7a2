"""A project's counts, quality estimate and stopping advice."""

from collections import Counter
from collections.abc import Mapping
from typing import NotRequired, TypedDict, cast

from askless.core.errors import format_count
from askless.core.questions import Question
from askless.evaluation.advice import (
    DEFAULT_GOALS,
    Objective,
    RecallEstimate,
    build_quality_advice,
    build_recall_advice,
)
from askless.evaluation.audit import QualityEstimate, compute_learning_curves
from askless.project.learners import LearnerProvider
from askless.project.machine_report import MachineSourceStatus, compare_machine_sources
from askless.project.repository import ProjectRepository
from askless.project.review import compare_second_opinions
from askless.project.state import ProjectState
from askless.project.tuning import TuningStatus, get_tuning_status
from askless.tasks.interface import GenericLearner, GenericTask

MAX_COUNTED_SECONDS = 300
"""A longer time on one answer is taken to include a break."""
WEAKEST_LABEL_COUNT = 5


class LabelCount(TypedDict):
    """On how many items a label is known to apply, and not to apply."""

    label: str
    yes: int
    no: NotRequired[int]


class Agreement(TypedDict):
    """How many second opinions were compared with a first answer, and how many agreed."""

    compared: int
    agreed: int


class Status(TypedDict):
    """The result of `Project.status`. A task adds its own counts, such as `settled`.

    Attributes
    ----------
    job : str
        The name of the task.
    items, answers, audit_answers, skipped, set_aside : int
        Counts. `set_aside` is that of the conflicts.
    minutes : float
        The time spent on the standing answers.
    people : dict
        Each person's number of standing answers.
    none_answers : int, optional
        How many items are known to have no label.
    measure : str
        What `quality` and `curve` estimate.
    objective : {"quality", "recall"}
    goal : float
        The value of the objective at which the advice is to stop.
    minority_quality : QualityEstimate or None
        If most audits have one answer, the quality without those of them that the model gets
        right. The advice then judges this.
    recall : RecallEstimate or None
        For dedupe, and for the objective "recall".
    machine_sources : list of MachineSourceStatus
    tuning : {"none", "current", "outdated"}
        Whether the project has a fine-tuned encoder, and whether it is in use.
    finished : bool
        Whether it is known that nothing is left to ask.
    advice : str or None
        Whether to keep answering. None if that takes a model, and none was trained.
    """

    job: str
    items: int
    answers: int
    audit_answers: int
    skipped: int
    set_aside: int
    minutes: float
    people: dict[str, int]
    agreement: Agreement
    labels: NotRequired[list[LabelCount]]
    none_answers: NotRequired[int]
    measure: str
    objective: Objective
    goal: float
    quality: QualityEstimate | None
    minority_quality: QualityEstimate | None
    recall: RecallEstimate | None
    curve: list[QualityEstimate]
    weakest: list[str]
    machine_sources: list[MachineSourceStatus]
    tuning: TuningStatus
    finished: bool
    advice: str | None


def compute_status(repository: ProjectRepository, learners: LearnerProvider | None) -> Status:
    """Return the status. Without `learners` no model is trained, and there is no estimate."""
    tuning_status, goal = get_tuning_status(repository), repository.read_settings().goal
    with repository.read_state() as state:
        status, audits = _count_answers(state, tuning_status, goal), state.get_audit_answers()
        if advice := state.task.get_setup_advice():
            status["advice"] = f"{advice}."
            return status
        schema_task = state.task
        annotations = [entries[0] for entries in state.annotations.values()]
        unaskable = {*state.skipped, *(c.annotation.question for c in state.conflicts.values())}
        has_open_questions = state.task.has_open_questions(state.store, unaskable)
    status["machine_sources"] = compare_machine_sources(repository, learners)
    if learners is not None and has_open_questions is None:
        with learners.use_learner() as learner:
            has_open_questions = learner.ask() is not None
    minority_curve, is_screening = None, status["objective"] == "recall"
    if learners is not None and (audits or (is_screening and annotations)):
        with learners.use_task_and_learner(include_audits=False) as (task, learner):
            if task is not schema_task:  # The labels were edited meanwhile.
                return compute_status(repository, learners)
            status["recall"] = task.estimate_recall(learner, annotations)
            if audits := {q: answer for q, answer in audits.items() if q not in learner.answers}:
                minority_curve = _add_quality(status, task, learner, audits)
    if has_open_questions is False:
        status["finished"], status["advice"] = True, "Nothing is left to ask."
        if status["set_aside"]:
            conflicts = format_count(status["set_aside"], "conflicting answer")
            status["advice"] = f"Nothing is left to ask, apart from reviewing {conflicts}."
    elif is_screening:
        advice = build_recall_advice(status["recall"], status["goal"])
        status["advice"] = None if learners is None else advice
    elif learners is not None or (has_open_questions and not audits):
        curve, recall = status["curve"], status["recall"]
        status["advice"] = build_quality_advice(curve, status["goal"], minority_curve, recall)
    return status


def _add_quality(
    status: Status, task: GenericTask, learner: GenericLearner, audits: Mapping[Question, object]
) -> list[QualityEstimate] | None:
    """Set the audits' entries of `status`. Return the minority's curve, if there is a majority."""
    majority = task.find_majority_audits(learner, audits)
    curve, minority_curve = compute_learning_curves(learner, audits, majority, task.score_audits)
    status["curve"], status["quality"] = curve, next(reversed(curve), None)
    status["weakest"] = task.find_weakest_labels(learner, WEAKEST_LABEL_COUNT) or status["weakest"]
    if not majority:
        return None
    # A point is missing if its model gets every audit right, and all are of the majority.
    is_current = minority_curve and minority_curve[-1]["answers"] == len(learner.answers)
    status["minority_quality"] = minority_curve[-1] if is_current else None
    return minority_curve if is_current else []


def _count_answers(state: ProjectState, tuning_status: TuningStatus, goal: float | None) -> Status:
    annotations = [entries[0] for entries in state.annotations.values()]
    durations = (entry.provenance.duration_seconds or 0 for entry in annotations)
    comparisons = compare_second_opinions(state)
    task_counts = state.task.count_answers(state.store)
    label_counts = cast(list[LabelCount], task_counts.get("labels", []))
    rarest = sorted(label_counts, key=lambda count: count["yes"])[:WEAKEST_LABEL_COUNT]
    status = Status(
        job=state.task.name,
        items=state.task.items.count,
        answers=len(state.store.answers),
        audit_answers=len(state.get_audit_answers()),
        skipped=sum(not event.value for event in state.skipped.values()),
        set_aside=len(state.conflicts),
        minutes=round(sum(min(seconds, MAX_COUNTED_SECONDS) for seconds in durations) / 60, 1),
        people=dict(Counter(entry.source.name for entry in annotations if entry.source.name)),
        agreement=Agreement(
            compared=len(comparisons), agreed=sum(entry.is_agreement for entry in comparisons)
        ),
        measure=state.task.quality_measure,
        objective=state.task.get_objective(),
        goal=goal or DEFAULT_GOALS[state.task.get_objective()],
        quality=None,
        minority_quality=None,
        recall=None,
        curve=[],
        weakest=[count["label"] for count in rarest],
        machine_sources=[],
        tuning=tuning_status,
        finished=False,
        advice=None,
    )
    return cast(Status, {**status, **task_counts})
