"""Lookup of imported answers in a project's log, under every version of its labels."""

from collections import defaultdict
from collections.abc import Sequence

from askless.core.annotations import Annotation
from askless.core.questions import Question
from askless.project.state import ProjectState, is_standing_kind
from askless.storage.events import Event


def find_original_events(
    state: ProjectState, answers: Sequence[tuple[Question, object]]
) -> list[Event | None]:
    """Return the event that recorded each of `answers`, as any version of the labels writes it.

    A standing or set-aside event is preferred to a withdrawn one, and then the oldest, which
    covers the fewest labels. The result is None for a new answer.
    """
    imported_items = {question.item_indices for question, _ in answers}
    events = [
        event
        for event in state.events.values()
        if is_standing_kind(event)
        and state.task.parse_question(event.question).item_indices in imported_items
    ]
    forms: dict[Question, list[Annotation]] = defaultdict(list)
    for schema_version in state.list_schema_versions() if events else ():
        for annotation, conflict in state.migrate_events(events, schema_version):
            if conflict is None:
                forms[annotation.question].append(annotation)

    def find_event(question: Question, answer: object) -> Event | None:
        event_ids = sorted(form.id for form in forms.get(question, ()) if form.answer == answer)
        active_ids = [event_id for event_id in event_ids if state.find_annotation(event_id)]
        return state.events[(active_ids or event_ids)[0]] if event_ids else None

    return [find_event(question, answer) for question, answer in answers]
