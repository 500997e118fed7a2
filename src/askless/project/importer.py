"""Import the answers in a file, in one transaction."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Mapping
from os import PathLike
from typing import Any

import polars as pl

from askless.core.annotations import Provenance, Purpose, Source, SourceType
from askless.core.errors import Contradiction, InputError, format_count
from askless.core.machine_labels import (
    MachineLabelReport,
    normalize_labels,
    parse_machine_labels,
    validate_source_name,
)
from askless.io.annotation_formats import (
    ImportedRecord,
    ReadOptions,
    label_studio,
    read_annotation_file,
)
from askless.io.columns import match_column_names
from askless.io.readers import Table, TableFormat, read_table
from askless.io.source import FileSource
from askless.io.writers import unescape_formulas
from askless.project.appender import align_columns
from askless.project.export_reader import (
    migrate_exported_answers,
    parse_exported_answers,
    read_exported_records,
)
from askless.project.imported_answers import (
    ImportedAnswer,
    build_error,
    check_answers,
    convert_records,
    drop_repeats,
    reconcile_answers,
)
from askless.project.machine_labels import write_new_labels
from askless.project.record_matcher import RecordMatcher
from askless.project.repository import ProjectRepository
from askless.project.transaction import Transaction
from askless.tasks.interface import GenericTask
from askless.tasks.options import Integer, Options

logger = logging.getLogger(__name__)


class ImportOptions(Options):
    """The options of `Project.import_answers`.

    Attributes
    ----------
    column : str, optional
        The column, or the Label Studio control, that holds the answers.
    replace : bool
        Let the file's answers replace the project's where they conflict.
    add : bool
        Add the rows that the project lacks as items.
    suggestions : bool
        Store the answers as a machine's suggestions, which are shown but not trained on.
    machine : str, optional
        Store the answers as machine labels of this source, which are noisy evidence.
    partial : bool
        Treat labels and fields that a row omits as unknown instead of absent.
    person : str
        The annotator to record.
    encoding, delimiter, sheet, header_row : optional
        As for `FileSource`.
    """

    column: str | None = None
    replace: bool = False
    add: bool = False
    suggestions: bool = False
    machine: str | None = None
    partial: bool = False
    person: str = ""
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header_row: Integer | None = None


def import_answers(
    repository: ProjectRepository, path: str | PathLike[str], options: ImportOptions
) -> int:
    """Import all of a file's answers or none, and return how many were new.

    What is skipped is logged as a warning.

    Raises
    ------
    InputError
        If a row is invalid, matches no item, or contradicts the file or the project.
    """
    with repository.read_state() as state:
        task = state.task
    source = FileSource(
        path, options.encoding, options.delimiter, options.sheet, options.header_row
    ).with_cell_limit(task.max_cell_characters)
    records, export = _read_records(task, source, options)
    if options.machine is not None:
        return _import_machine_labels(repository, source, records, options)
    source_type = SourceType.MACHINE if options.suggestions else SourceType.PERSON
    with repository.begin_transaction(Source(options.person, source_type)) as transaction:
        matches = _match_records(repository, transaction, source, records, options.add)
        task, store = transaction.state.task, transaction.state.store
        if export is None:
            answers = convert_records(task, store, source, matches)
            answers = reconcile_answers(store, source, answers, options.suggestions)
            if not (options.suggestions or options.replace):
                answers = drop_repeats(transaction.state, source, answers)
        else:
            exported = list(parse_exported_answers(task, export, matches))
            answers = migrate_exported_answers(
                transaction.state, source, exported, options.suggestions
            )
        check_answers(store, source, answers, options.suggestions)
        new_count = _write_answers(transaction, source, answers, options.replace)
        repository.record_inputs([path])
    importer = task.create_importer()
    if export is None:
        _report_skipped_records(source, records)
    elif not new_count or importer.has_unread_edits(export):
        logger.warning(
            "%s is an askless export, so only its askless_answers column was read%s. %s",
            *(path, "" if exported else ", which is empty", importer.table_advice),
        )
    return new_count


def add_machine_labels(
    repository: ProjectRepository, labels: Mapping[Any, object], source_name: str
) -> MachineLabelReport:
    """Record `labels`, which are keyed by item index or question, in one transaction."""
    name = validate_source_name(source_name)
    with repository.begin_transaction(Source(name, SourceType.MACHINE)) as transaction:
        state = transaction.state
        valid, skipped = parse_machine_labels(state.store, labels, state.task.get_item_question)
        new_count = write_new_labels(repository.machine_label_reader, transaction, name, valid)
    return MachineLabelReport(new_count, skipped)


def _import_machine_labels(
    repository: ProjectRepository,
    source: FileSource,
    records: list[ImportedRecord],
    options: ImportOptions,
) -> int:
    """Import the valid rows as machine labels. The others are counted in a warning."""
    name = validate_source_name(options.machine)
    if options.suggestions or options.replace or options.person:
        raise InputError("--machine can't be combined with --suggestions, --replace or --person")
    with repository.begin_transaction(Source(name, SourceType.MACHINE)) as transaction:
        matches = _match_records(repository, transaction, source, records, options.add)
        task = transaction.state.task
        store = task.create_store()  # People's answers must not flow into a machine's.
        skipped: dict[object, str] = {}
        answers = convert_records(task, store, source, matches, skipped)
        answers = reconcile_answers(store, source, answers, suggestions=True)
        entries = [(entry.record.row_number, entry.question, entry.answer) for entry in answers]
        labels, invalid = normalize_labels(store, entries)
        new_count = write_new_labels(repository.machine_label_reader, transaction, name, labels)
        repository.record_inputs([source.path])
    _report_skipped_records(source, records)
    for row_number, reason in list((skipped := skipped | invalid).items())[:1]:
        logger.warning(
            "%s: skipped %s with an invalid label, such as row %s: %s",
            *(source.path, format_count(len(skipped), "row"), row_number, reason),
        )
    return new_count


def _match_records(
    repository: ProjectRepository,
    transaction: Transaction,
    source: FileSource,
    records: list[ImportedRecord],
    adds_items: bool,
) -> list[tuple[ImportedRecord, list[int]]]:
    task = transaction.state.task
    matcher = RecordMatcher(task, source, records)
    if adds_items and (new_items := matcher.find_new_items()).height:
        repository.append_items(transaction, align_columns(new_items, task.items))
    return matcher.match_items(transaction.state.task.items)


def _read_records(
    task: GenericTask, source: FileSource, options: ImportOptions
) -> tuple[list[ImportedRecord], Table | None]:
    """Return the file's records, and its table if it is an askless export."""
    is_machine = options.machine is not None
    read_options = ReadOptions(
        options.suggestions or is_machine, options.column, task.items.key_columns
    )
    records = read_annotation_file(source, read_options)
    if records is None:
        table = _read_answer_table(task, source, options.column)
        if options.column is None and not is_machine and "askless_answers" in table.frame.columns:
            return read_exported_records(table, include_unanswered=options.add), table
        if label_studio.matches_flat_format(set(table.frame.columns)):
            records = list(label_studio.read_table_records(table, read_options))
        else:
            records = list(
                task.create_importer().read_table_records(table, options.column, options.partial)
            )
    for record in records:
        record.partial |= options.partial
    return records, None


def _read_answer_table(task: GenericTask, source: FileSource, column: str | None) -> Table:
    expected_columns = [column] if column else task.items.text_columns
    table = read_table(source, expected_columns)
    for note in table.notes:
        logger.warning("%s: %s", source.path, note)
    frame = table.frame
    if table.format is TableFormat.DELIMITED and any(
        name.startswith("askless_") for name in frame.columns
    ):
        # `export` and `predict` escape the cells and headers that look like formulas.
        names = (
            pl.DataFrame({"name": frame.columns}).select(unescape_formulas(pl.all())).to_series()
        )
        frame = frame.select(unescape_formulas(pl.all()))
        if names.is_unique().all():
            frame.columns = names.to_list()
    return dataclasses.replace(table, frame=match_column_names(frame, task.items.columns))


def _write_answers(
    transaction: Transaction, source: FileSource, answers: list[ImportedAnswer], replace: bool
) -> int:
    provenance, errors, new_count = Provenance(Purpose.IMPORT), [], 0
    for entry in answers:
        try:
            result = transaction.add_answer(
                entry.question, entry.answer, provenance, overwrite=replace
            )
            new_count += result is not None
        except Contradiction as error:
            errors.append(f"row {entry.record.row_number}: {error}")
    if errors:
        raise build_error(source, errors, "Fix those rows, or let the file win with --replace")
    return new_count


def _report_skipped_records(source: FileSource, records: list[ImportedRecord]) -> None:
    """Log why a file holds no answers, or which of a tool's annotations were skipped."""
    has_answers = any(record.has_answer for record in records)
    counts = Counter(
        record.skip_reason
        for record in records
        if not record.has_answer and (record.task_id is not None or not has_answers)
    )
    reasons = "; ".join(
        f"{count:,} {'record has' if count == 1 else 'records have'} {reason}"
        for reason, count in counts.items()
    )
    if not has_answers:
        logger.warning("%s holds no answers: %s", source.path, reasons or "it has no records")
    elif reasons:
        logger.warning("%s: skipped some records: %s", source.path, reasons)
