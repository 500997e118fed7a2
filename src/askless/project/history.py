"""Each person's undo and redo stacks, which are derived from the log."""

from collections.abc import Sequence
from itertools import groupby
from typing import cast

from askless.core.annotations import Purpose, SourceType
from askless.core.errors import InputError, format_count
from askless.project.state import MachineEventValue, ProjectState, SchemaEventValue
from askless.storage.events import Event, EventKind

_BOOKKEEPING_KINDS = (EventKind.UNDO, EventKind.REDO, EventKind.REJECTED)


def find_undo_events(state: ProjectState, person: str | None) -> list[Event]:
    """Return the events of the latest action of `person`, or of anyone, that is not undone.

    Raises
    ------
    InputError
        If there is none, or if it edited labels that someone has edited again since.
    """
    candidates = (
        event
        for event in reversed(state.events.values())
        if event.kind not in _BOOKKEEPING_KINDS
        and event.id not in state.undone_ids
        and _is_action_of(event, person)
    )
    for _, group in groupby(candidates, key=lambda event: event.transaction_id):
        events = list(group)[::-1]
        if events[-1].kind is EventKind.SCHEMA:
            _require_schema_version(state, events[-1].id, "undone")
        return events
    raise InputError("there is nothing to undo")


def find_redo_events(state: ProjectState, person: str | None) -> list[Event]:
    """Return the events that were undone last, unless `person` has done something else since.

    Raises
    ------
    InputError
        If there are none, or if they edit labels that someone has edited again since.
    """
    for event in reversed(state.events.values()):
        if event.kind is EventKind.UNDO and event.targets[0] in state.undone_ids:
            events = [state.events[event_id] for event_id in event.targets]
            if _is_action_of(events[0], person):
                if events[0].kind is EventKind.SCHEMA:
                    _require_schema_version(state, events[0].schema_version, "redone")
                return events
        elif event.kind not in _BOOKKEEPING_KINDS and _is_action_of(event, person):
            break
    raise InputError("there is nothing to redo")


def describe_action(state: ProjectState, events: Sequence[Event]) -> str:
    """Return a noun phrase for the events of one transaction, such as "the import of 3 answers"."""
    first = events[0]
    if first.kind is EventKind.SCHEMA:
        edits = cast(SchemaEventValue, first.value)["edits"]
        return f"the edit: {'; '.join(edits)}" if edits else "an edit of the labels"
    if first.kind is EventKind.MACHINE_LABELS:
        count = sum(len(cast(MachineEventValue, event.value)["labels"]) for event in events)
        return f"{format_count(count, 'machine label')} of {first.source.name!r}"
    if answers := [event for event in events if event.kind is EventKind.ANSWER]:
        if answers[0].provenance.purpose is Purpose.IMPORT:
            noun = "suggestion" if answers[0].source.type is SourceType.MACHINE else "answer"
            return f"the import of {format_count(len(answers), noun)}"
        is_correction = any(event.targets for event in events)
        return "the change to " * is_correction + _describe_answers(state, answers)
    targets = [state.events[event_id] for event_id in first.targets]
    answers = [event for event in targets if event.kind is EventKind.ANSWER]
    if first.kind is EventKind.SKIP:
        return f"the skip of {_describe_items(state, first)}"
    action = "withdrawal" if first.kind is EventKind.WITHDRAW else "review"
    return f"the {action} of {_describe_answers(state, answers)}"


def _is_action_of(event: Event, person: str | None) -> bool:
    """A source of machine labels may have a person's name, but its actions are not theirs."""
    is_own = event.source.name == person and event.kind is not EventKind.MACHINE_LABELS
    return person is None or is_own


def _describe_answers(state: ProjectState, events: Sequence[Event]) -> str:
    if len(events) != 1:
        return format_count(len(events), "answer")
    [event] = events
    task = state.get_task(event.schema_version)
    question = task.parse_question(event.question)
    description = task.describe_answer(question, question.parse_answer(event.value))
    return f"“{description}” for {_describe_items(state, event)}"


def _describe_items(state: ProjectState, event: Event) -> str:
    indices = state.task.parse_question(event.question).item_indices
    return " and ".join(map(state.task.name_item, indices))


def _require_schema_version(state: ProjectState, expected_version: int, verb: str) -> None:
    if state.schema_version != expected_version:
        raise InputError(
            f"that edit can't be {verb}, because someone else has edited the labels since: "
            "edit them again instead"
        )
