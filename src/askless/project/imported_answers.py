"""The answers of an imported file: their conversion, majority vote and validation."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from askless.core.errors import Contradiction, InputError, format_count, format_names
from askless.core.questions import Question
from askless.io.annotation_formats import (
    ImportedRecord,
)
from askless.io.source import FileSource
from askless.project.repeats import find_original_events
from askless.project.state import ProjectState
from askless.tasks.interface import GenericStore, GenericTask

logger = logging.getLogger(__name__)

_MAX_LISTED_ERRORS = 20


@dataclass(frozen=True)
class ImportedAnswer:
    """An answer, and the record of the file that gives it."""

    record: ImportedRecord
    question: Question
    answer: object


def convert_records(
    task: GenericTask,
    store: GenericStore,
    source: FileSource,
    matches: Sequence[tuple[ImportedRecord, list[int]]],
    skipped: dict[object, str] | None = None,
) -> list[ImportedAnswer]:
    """Convert each record to answers about the items that it matches.

    An invalid record raises `InputError`, unless `skipped` collects the reasons by row number.
    """
    importer, answers = task.create_importer(), []
    for record, items in matches:
        try:
            if record.error:
                raise InputError(record.error)
            answers += [
                ImportedAnswer(record, store.validate_question(question), answer)
                for question, answer in importer.convert_record(record, items, store)
            ]
        except InputError as error:
            if skipped is None:
                problem = f"{error}. Nothing was imported"
                raise source.create_error(problem, record.row_number) from None
            skipped[record.row_number] = str(error)
    annotated = [record for record, _ in matches if record.has_answer]
    if annotated and not any(map(importer.accepts_record, annotated)):
        raise source.create_error(
            f"its answers aren't of the kind that a {task.name} project takes"
        )
    return answers


def reconcile_answers(
    store: GenericStore, source: FileSource, answers: list[ImportedAnswer], suggestions: bool
) -> list[ImportedAnswer]:
    """Keep the answer of a strict majority where annotators answered the same question."""
    ballots: dict[Question, list[ImportedAnswer]] = defaultdict(list)
    accepted, disputed_rows = [], list[int]()
    for entry in answers:
        if suggestions or entry.record.task_id is not None:
            ballots[entry.question].append(entry)
        else:
            accepted.append(entry)
    for votes in ballots.values():
        if (winner := _find_majority(store, votes)) is None:
            disputed_rows.extend(vote.record.row_number for vote in votes)
        else:
            accepted.append(winner)
    if disputed_rows:
        logger.warning(
            "%s: the annotations in rows %s disagree without a majority, and were not imported",
            *(source.path, format_names(sorted(set(disputed_rows)))),
        )
    return sorted(accepted, key=lambda entry: entry.record.row_number)


def _find_majority(store: GenericStore, votes: list[ImportedAnswer]) -> ImportedAnswer | None:
    def are_consistent(first: ImportedAnswer, second: ImportedAnswer) -> bool:
        if first.answer == second.answer:
            return True
        try:
            store.with_answers({first.question: first.answer}).add(second.question, second.answer)
        except Contradiction, InputError:
            return False
        return True

    # An annotator who repeats an answer has one vote.
    voters = [(vote.record.annotator or index, vote.answer) for index, vote in enumerate(votes)]
    votes = list(dict(zip(voters, votes, strict=True)).values())
    for candidate in votes:
        if 2 * sum(are_consistent(candidate, vote) for vote in votes) > len(votes):
            return candidate
    return None


def drop_repeats(
    state: ProjectState, source: FileSource, answers: list[ImportedAnswer]
) -> list[ImportedAnswer]:
    """Drop the repeats of answers that have since been migrated or set aside."""
    originals = find_original_events(state, [(entry.question, entry.answer) for entry in answers])
    results = [
        entry
        for entry, event in zip(answers, originals, strict=True)
        if not (event and state.find_annotation(event.id))
        or state.store.answers.get(entry.question) == entry.answer
    ]
    if repeat_count := len(answers) - len(results):
        logger.warning(
            "%s: skipped %s that the project has set aside, or recorded before an edit of the "
            "labels. To import them under the current labels, pass --replace",
            *(source.path, format_count(repeat_count, "answer")),
        )
    return results


def check_answers(
    store: GenericStore, source: FileSource, answers: list[ImportedAnswer], suggestions: bool
) -> None:
    """Refuse answers that are invalid or contradict each other, which `replace` can't settle."""
    trial, errors = store.with_answers({}), []
    for entry in answers:
        try:
            trial.add(entry.question, entry.answer, replace=suggestions)
        except (Contradiction, InputError) as error:
            errors.append(f"row {entry.record.row_number}: {error}")
    if errors:
        advice = "These rows are invalid or contradict other rows of the file: fix them"
        raise build_error(source, errors, advice)


def build_error(source: FileSource, errors: list[str], advice: str) -> InputError:
    """Return one error that lists the first of `errors`."""
    lines = [f"{len(errors)} answers can't be taken:", *errors[:_MAX_LISTED_ERRORS]]
    if len(errors) > _MAX_LISTED_ERRORS:
        lines.append(f"and {len(errors) - _MAX_LISTED_ERRORS} more")
    return source.create_error("\n".join([*lines, f"Nothing was imported. {advice}"]))
