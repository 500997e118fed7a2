"""The step of the format 1 migration that needs the task: making replacements explicit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from askless.core.errors import Contradiction, InputError
from askless.core.label_schema import VersionedAnswer
from askless.core.questions import JsonObject, Question
from askless.project.state import ProjectState, TaskFactory, is_standing_kind
from askless.storage.events import Event


def record_replacements(
    create_task: TaskFactory, initial_schema: JsonObject, events: Sequence[Event]
) -> list[Event]:
    """Return `events`, with each answer's `targets` set to the answers that it replaced.

    In format 1 a later answer implicitly displaced those that it contradicted. Where only a later
    edit of the labels made them contradict each other, nobody chose between them. Those are not
    recorded as replaced, so they become conflicts.
    """
    state = ProjectState(create_task, initial_schema, events)
    store = state.task.create_store()
    answers = [e for e in events if is_standing_kind(e) and e.id not in state.undone_ids]
    standing_events: dict[Question, list[Event]] = {}
    # By item indices, the answers that only a later edit made invalid or displaced.
    dropped_events: dict[tuple[int, ...], list[Event]] = defaultdict(list)
    targets: dict[int, list[int]] = defaultdict(list)
    for event, (annotation, _) in zip(answers, state.migrate_events(answers), strict=True):
        dropped = dropped_events[annotation.question.item_indices]
        for earlier in [entry for entry in dropped if _was_replaced(state, entry, event)]:
            dropped.remove(earlier)
            targets[event.id].append(earlier.id)
        try:
            question = store.validate_question(annotation.question)
            displaced = store.add(question, annotation.answer, replace=True)
        except Contradiction, InputError:
            dropped.append(event)
            continue
        is_current = event.schema_version == state.schema_version
        for other in displaced:
            for earlier in standing_events.pop(other):
                if is_current or _was_replaced(state, earlier, event):
                    targets[event.id].append(earlier.id)
                else:
                    dropped_events[other.item_indices].append(earlier)
        standing_events.setdefault(question, []).append(event)
    return [replace(event, targets=tuple(targets.get(event.id, event.targets))) for event in events]


def _was_replaced(state: ProjectState, earlier: Event, later: Event) -> bool:
    """Return whether `later` answered the same question, or displaced `earlier` in its time."""
    if earlier.question == later.question:
        return True
    task, previous = (state.get_task(event.schema_version) for event in (later, earlier))
    first, second = (task.parse_question(event.question) for event in (earlier, later))
    versioned = VersionedAnswer(first, first.parse_answer(earlier.value), previous.schema)
    [migrated] = task.schema.migrate_answers([versioned])
    try:
        store = task.create_store().with_answers({migrated.question: migrated.answer})
        return bool(store.add(second, second.parse_answer(later.value), replace=True))
    except Contradiction, InputError:  # `earlier` broke a rule then, so it was not standing.
        return False
