"""Answers that deserve another look: disputed by a second person, or by a model."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from askless.core.annotations import Annotation
from askless.core.errors import InputError
from askless.core.questions import Question
from askless.project.learners import LearnerProvider
from askless.project.repository import ProjectRepository
from askless.project.state import ProjectState
from askless.tasks.interface import GenericTask

FOLD_COUNT = 4
MIN_ANSWER_COUNT = 20
MIN_DISAGREEMENT = 0.75


@dataclass(frozen=True)
class OpinionComparison:
    """A standing answer, and another person's second opinion on its question.

    Attributes
    ----------
    is_agreement : bool
        Whether the two agreed before anyone changed the answer.
    is_open : bool
        Whether they differ, and nobody has changed or kept the answer since.
    """

    standing: Annotation
    opinion: Annotation
    is_agreement: bool
    is_open: bool


@dataclass(frozen=True)
class LabelIssue:
    """A stored answer that may be wrong.

    Attributes
    ----------
    annotation : Annotation
        The answer, and who gave it.
    score : float
        From 0 to 1, how strongly a model that has not seen the answer disagrees with it.
    predicted : object
        That model's own answer.
    """

    annotation: Annotation
    score: float
    predicted: object

    @property
    def question(self) -> Question:
        """The question of `annotation`."""
        return self.annotation.question

    @property
    def answer(self) -> object:
        """The stored answer."""
        return self.annotation.answer


def compare_second_opinions(state: ProjectState) -> list[OpinionComparison]:
    """Return a comparison for each second opinion on a question that has a standing answer."""
    comparisons = []
    for question, opinions in state.second_opinions.items():
        for opinion in opinions if question in state.annotations else ():
            standing = state.annotations[question][-1]
            is_unchanged = standing.id < opinion.id
            is_equal = state.store.is_equivalent(question, standing.answer, opinion.answer)
            is_kept = state.review_ids.get(standing.id, 0) > opinion.id
            is_open = is_unchanged and not is_equal and not is_kept
            comparisons.append(
                OpinionComparison(standing, opinion, is_unchanged and is_equal, is_open)
            )
    return comparisons


def find_label_issues(
    repository: ProjectRepository, learners: LearnerProvider, min_score: float = MIN_DISAGREEMENT
) -> list[LabelIssue]:
    """Return the unreviewed answers that score at least `min_score`, the worst first.

    Machine labels are left out, since a person may have followed one.
    """
    if not 0 <= min_score <= 1:
        raise InputError(f"the minimum score must be from 0 to 1, not {min_score!r}")
    findings: dict[Question, tuple[float, object]] = {}
    with learners.use_task_and_learner() as (task, informed):
        learner = informed.without_machine_labels()
        answers = list(learner.answers.items())
        for fold in range(FOLD_COUNT if len(answers) >= MIN_ANSWER_COUNT else 0):
            held_out = dict(answers[fold::FOLD_COUNT])
            trained = learner.with_answers({q: a for q, a in answers if q not in held_out})
            scores = zip(held_out, task.score_disagreement(trained, held_out), strict=True)
            if suspects := {question: score for question, score in scores if score >= min_score}:
                predictions = trained.predict_answers(list(suspects))
                for (question, score), predicted in zip(suspects.items(), predictions, strict=True):
                    findings[question] = float(score), predicted
    with repository.read_state() as state:
        issues = [
            LabelIssue(state.annotations[question][-1], *findings[question])
            for question, answer in answers
            if question in findings
            and state.store.answers.get(question) == answer
            and state.annotations[question][-1].id not in state.review_ids
        ]
    return sorted(issues, key=lambda issue: -issue.score)


def find_suspect_answers(
    repository: ProjectRepository, learners: LearnerProvider
) -> list[Annotation]:
    """Return the annotations of `find_label_issues`."""
    return [issue.annotation for issue in find_label_issues(repository, learners)]


def describe_issues(task: GenericTask, issues: Iterable[LabelIssue]) -> dict[int, str]:
    """Return a cell for each item that has an issue: its score, and what the model expects."""
    descriptions = defaultdict(list)
    for issue in issues:
        expected = task.describe_answer(issue.question, issue.predicted)
        for index in issue.question.item_indices:
            others = [
                f" with {task.name_item(i)}" for i in issue.question.item_indices if i != index
            ]
            descriptions[index].append(f"{issue.score:.3f}{''.join(others)}: expected {expected}")
    return {index: " | ".join(entries) for index, entries in descriptions.items()}
