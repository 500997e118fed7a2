"""Conversion of a project's state to the service's messages."""

from collections.abc import Iterable, Sequence

from askless.core.annotations import Annotation, Purpose
from askless.core.questions import Question
from askless.labeling.messages import AnnotationView, AnswerEntry, Card, Counts, ItemView
from askless.labeling.scheduler import Assignment
from askless.project.state import ProjectState
from askless.tasks.interface import GenericTask


def build_counts(state: ProjectState) -> Counts:
    """Return the figures that every view shows."""
    return Counts(
        answer_count=len(state.store.answers),
        conflict_count=len(state.conflicts),
        schema_version=state.schema_version,
    )


def build_item_views(task: GenericTask, indices: Iterable[int]) -> list[ItemView]:
    """Return the name and the summary of each item."""
    return [
        ItemView(index=index, name=task.name_item(index), text=task.summarize_item(index))
        for index in indices
    ]


def build_annotation_view(state: ProjectState, annotation: Annotation) -> AnnotationView:
    """Return an annotation of `state` as a list shows it."""
    question, conflict = annotation.question, state.conflicts.get(annotation.id)
    return AnnotationView(
        id=annotation.id,
        question=question.to_json(),
        answer=question.serialize_answer(annotation.answer),
        description=state.task.describe_answer(question, annotation.answer),
        items=build_item_views(state.task, question.item_indices),
        person=annotation.source.name,
        purpose=annotation.provenance.purpose,
        created_at=annotation.created_at,
        conflict=conflict.reason if conflict else None,
    )


def build_answer_entry(question: Question, answer: object) -> AnswerEntry:
    """Return the JSON forms of a question and its normalised answer."""
    return AnswerEntry(question=question.to_json(), answer=question.serialize_answer(answer))


def build_card(
    state: ProjectState, assignment: Assignment, annotation_ids: Sequence[int] = ()
) -> Card:
    """Return the card of `assignment`. An audit or a second opinion shows no other answer."""
    is_blind = assignment.purpose in (Purpose.AUDIT, Purpose.SECOND_OPINION)
    content = state.task.build_card_content(assignment.question, None if is_blind else state.store)
    return Card(
        question=assignment.question.to_json(),
        purpose=assignment.purpose,
        strategy=assignment.strategy,
        content=content.model_dump(mode="json"),
        hints=None if is_blind else assignment.hints,
        answers=[build_answer_entry(*entry) for entry in assignment.answers],
        annotation_ids=annotation_ids,
    )
