"""The answers in the askless_answers column of an export."""

import json
from collections.abc import Iterator, Sequence

from askless.io.annotation_formats import (
    ImportedRecord,
)
from askless.io.readers import Table
from askless.io.source import FileSource
from askless.project.imported_answers import (
    ImportedAnswer,
)
from askless.project.repeats import find_original_events
from askless.project.state import ProjectState
from askless.tasks.interface import GenericTask


def read_exported_records(table: Table, include_unanswered: bool) -> list[ImportedRecord]:
    """Read the rows that have answers or that a pair refers to, or else all rows."""
    cells, indices = (
        table.frame["askless_answers"],
        table.frame[table.require_column("askless_row")],
    )
    references = cells.str.extract_all(r'"right": \d+').explode().str.slice(9).drop_nulls()
    is_needed = (cells.str.strip_chars() != "") | indices.is_in(references.implode())
    return [
        ImportedRecord(
            table.row_numbers[index],
            table.frame.row(index, named=True),
            is_required=is_needed[index],
        )
        for index in (range(len(cells)) if include_unanswered else is_needed.arg_true())
    ]


def parse_exported_answers(
    task: GenericTask, table: Table, matches: Sequence[tuple[ImportedRecord, list[int]]]
) -> Iterator[ImportedAnswer]:
    """Parse the askless_answers cells, and renumber their items for this project."""
    index_column = table.require_column("askless_row")
    indices = {record.cells[index_column]: items[0] for record, items in matches}
    for record, items in matches:
        try:
            for fields, value in json.loads(record.cells["askless_answers"].strip() or "[]"):
                question = task.parse_question(fields)
                others = [indices[str(index)] for index in question.item_indices[1:]]
                question = question.with_item_indices([items[0], *others])
                yield ImportedAnswer(record, question, question.parse_answer(value))
        except ValueError, TypeError, KeyError, RecursionError:
            problem = "its askless_answers cell was altered, or names a row that is gone"
            raise table.source.create_error(problem, record.row_number) from None


def migrate_exported_answers(
    state: ProjectState, source: FileSource, answers: list[ImportedAnswer], suggestions: bool
) -> list[ImportedAnswer]:
    """Express the answers that this project recorded in its current labels.

    Those that are set aside are dropped. So are the standing ones, unless `suggestions` is true.
    """
    originals = find_original_events(state, [(entry.question, entry.answer) for entry in answers])
    migrated = {
        annotation.id: (annotation, conflict)
        for annotation, conflict in state.migrate_events(
            list({event.id: event for event in originals if event}.values())
        )
    }
    results = []
    for entry, event in zip(answers, originals, strict=True):
        if event is None:
            results.append(entry)
        elif event.id not in state.conflicts and (
            suggestions or not state.find_annotation(event.id)
        ):
            annotation, conflict = migrated[event.id]
            if conflict is not None:
                problem = f"{conflict}. Nothing was imported"
                raise source.create_error(problem, entry.record.row_number)
            results.append(ImportedAnswer(entry.record, annotation.question, annotation.answer))
    return results
