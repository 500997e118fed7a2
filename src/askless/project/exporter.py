"""Export of a project's rows with their answers and predictions."""

import json
import logging
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from os import PathLike

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless.core.errors import EncoderError, InputError, format_count, lookup_option
from askless.core.machine_labels import MachineLabels
from askless.core.parallel import limit_blas_threads, map_threads
from askless.core.progress import show_progress
from askless.core.questions import Question
from askless.evaluation.risk_control import Acceptance
from askless.io.annotation_formats import label_studio
from askless.io.columns import append_columns
from askless.io.source import FileSource
from askless.io.writers import get_writer, write_table
from askless.prediction.abstention import find_accepted_rows
from askless.project.acceptance import AuditedModel, use_audited_model
from askless.project.learners import LearnerProvider
from askless.project.machine_report import SourceColumns
from askless.project.repository import ProjectRepository
from askless.project.result_cache import ResultCache
from askless.project.review import describe_issues, find_label_issues
from askless.project.state import ProjectState
from askless.tasks.exchange import LABEL_STUDIO_EXPORT, ROWS_EXPORT
from askless.tasks.interface import GenericLearner, GenericStore, GenericTask

BATCH_SIZE = 5_000

type _IndexedBatch = tuple[NDArray[np.intp], pl.DataFrame]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Snapshot:
    """What is exported. `conflicts` describes the set-aside answers of each item index.

    `issues` describes each item's suspect answers, if they were asked for.
    """

    task: GenericTask
    store: GenericStore
    conflicts: Mapping[int, str]
    machine_labels: MachineLabels[Question, object]
    issues: Mapping[int, str] | None = None
    learner: GenericLearner | None = None
    audited: AuditedModel | None = None


def export_project(
    repository: ProjectRepository,
    learners: LearnerProvider,
    path: str | PathLike[str],
    kind: str,
    min_precision: float | None = None,
    has_issues: bool = False,
) -> Acceptance | None:
    """Write an export. If the encoder is unavailable, write it without predictions.

    Parameters
    ----------
    repository : ProjectRepository
    learners : LearnerProvider
    path : path-like
        The output file. Its suffix selects the format; `.json` is Label Studio's.
    kind : str
        One of the `kinds` of the task's exporter.
    min_precision : float, optional
        Add the column `askless_accepted`, and return how its threshold was selected.
    has_issues : bool
        Add the column `askless_issue`, which takes a cross-validation.
    """
    machine_labels = repository.read_machine_labels().labels
    with repository.read_state() as state:
        store = state.store.with_answers(state.store.answers)
        conflicts = _describe_conflicts(state)
        snapshot = _Snapshot(state.task, store, conflicts, machine_labels)
        conflict_count = len(state.conflicts)
    if kind == ROWS_EXPORT and FileSource(path).suffix == ".json":
        kind = LABEL_STUDIO_EXPORT
    exporter = snapshot.task.create_exporter()
    lookup_option("kind of export", kind, dict.fromkeys(exporter.kinds))
    kind = exporter.resolve_kind(kind, FileSource(path).suffix)
    if kind not in (LABEL_STUDIO_EXPORT, *exporter.file_kinds):
        get_writer(path)  # An unknown format is reported before any training.
    if min_precision is not None and kind != ROWS_EXPORT:
        raise InputError(f"min_precision marks the rows of a table, so it doesn't apply to {kind}")
    if has_issues and kind != ROWS_EXPORT:
        raise InputError(f"issues are a column of the rows, so they don't apply to {kind}")
    audited, issues = None, None
    if has_issues:
        issues = describe_issues(snapshot.task, find_label_issues(repository, learners))
    try:
        cache = ResultCache(repository)
        with ExitStack() as stack:
            if min_precision is not None:
                audited = stack.enter_context(
                    use_audited_model(repository, learners, min_precision)
                )
            task, learner = stack.enter_context(learners.use_task_and_learner())
            if audited is not None and audited.task is not task:
                raise InputError("the labels were edited during the export: export again")
            needs_model = kind not in exporter.answer_kinds
            if needs_model and not (learner.machine_labels or task.predictor_holds_rows):
                learner.set_trained(cache.load_or_train(lambda: task.create_predictor(learner)))
            snapshot_with_model = _Snapshot(
                task, learner.store, conflicts, learner.machine_labels, issues, learner, audited
            )
            _write_export(path, kind, snapshot_with_model)
    except EncoderError:
        if min_precision is not None:
            raise
        _write_export(path, kind, snapshot)
        logger.warning(
            "The text encoder is unavailable, so %s has the answers but no predictions. "
            "For predictions, export again online, or set ASKLESS_ENCODER to a local copy",
            path,
        )
    if conflict_count:
        logger.warning(
            "Not used, because of conflicts: %s. Correct them in the page's Review tab",
            format_count(conflict_count, "answer"),
        )
    return audited.acceptance if audited else None


def _describe_conflicts(state: ProjectState) -> dict[int, str]:
    descriptions = defaultdict(list)
    for conflict in state.conflicts.values():
        question, answer = conflict.annotation.question, conflict.annotation.answer
        for index in question.item_indices:
            descriptions[index].append(state.task.describe_answer(question, answer))
    return {index: " | ".join(entries) for index, entries in descriptions.items()}


def _write_export(path: str | PathLike[str], kind: str, snapshot: _Snapshot) -> None:
    if kind == LABEL_STUDIO_EXPORT:
        label_studio.write_tasks(path, _build_label_studio_tasks(snapshot))
    elif kind == ROWS_EXPORT:
        write_table(path, _build_rows(snapshot))
    elif kind in (exporter := snapshot.task.create_exporter()).file_kinds:
        exporter.write_file(kind, path, snapshot.store, snapshot.learner)
    else:
        write_table(path, [exporter.build_table(kind, snapshot.store, snapshot.learner)])


def _iter_batches(task: GenericTask) -> Iterator[_IndexedBatch]:
    start = 0
    for stored_batch in task.items.iter_batches():
        for batch in stored_batch.iter_slices(BATCH_SIZE):
            yield np.arange(start, start := start + batch.height), batch


def _build_rows(snapshot: _Snapshot) -> Iterator[pl.DataFrame]:
    exporter, answers = snapshot.task.create_exporter(), defaultdict(list)
    for question, answer in snapshot.store.answers.items():
        entry = [question.to_json(), question.serialize_answer(answer)]
        answers[question.item_indices[0]].append(entry)
    answer_cells = {index: json.dumps(own, ensure_ascii=False) for index, own in answers.items()}
    predicting = snapshot.audited.learner if snapshot.audited else snapshot.learner
    sources = SourceColumns(snapshot.task, snapshot.machine_labels, predicting)

    def build_columns(indices: NDArray[np.intp]) -> pl.DataFrame:
        task, store, learner = snapshot.task, snapshot.store, snapshot.learner
        if snapshot.audited is None or learner is None:
            return exporter.build_columns(store, learner, indices)
        return task.build_audited_columns(store, learner, snapshot.audited.learner, indices)

    def extend_batch(indexed_batch: _IndexedBatch) -> pl.DataFrame:
        indices, batch = indexed_batch

        def gather_cells(cells: Mapping[int, str]) -> pl.Series:
            return pl.Series([cells.get(index, "") for index in indices.tolist()], dtype=pl.String)

        columns = sources.extend_columns(build_columns(indices), indices)
        if snapshot.issues is not None:
            columns = columns.with_columns(askless_issue=gather_cells(snapshot.issues))
        columns = columns.with_columns(
            askless_row=indices, askless_answers=gather_cells(answer_cells)
        )
        if snapshot.conflicts:
            columns = columns.with_columns(askless_conflicts=gather_cells(snapshot.conflicts))
            is_conflict = pl.col("askless_conflicts") != ""
            status = pl.when(is_conflict).then(pl.lit("conflict")).otherwise("askless_status")
            columns = columns.with_columns(askless_status=status)
        if snapshot.audited is not None:
            rows = batch[snapshot.task.items.key_columns]
            columns = columns.with_columns(
                _mark_accepted(rows, columns, snapshot.audited.acceptance)
            )
        return append_columns(batch.drop(snapshot.task.list_unexported_columns()), columns)

    # The model is trained once, before the threads start.
    exporter.build_columns(snapshot.store, snapshot.learner, np.arange(1))
    with limit_blas_threads(), show_progress("Exporting", snapshot.task.items.count) as advance:
        for batch in map_threads(extend_batch, _iter_batches(snapshot.task)):
            advance(batch.height)
            yield batch


def _mark_accepted(rows: pl.DataFrame, columns: pl.DataFrame, acceptance: Acceptance) -> pl.Series:
    """Return whether each row needs no person: it is answered, or predicted confidently enough."""
    statuses = columns["askless_status"]
    threshold = math.inf if acceptance.threshold is None else acceptance.threshold
    is_confident = find_accepted_rows(rows, columns["askless_confidence"], threshold)
    return (is_confident & (statuses == "predicted")) | statuses.is_in(["answered", "deduced"])


def _build_label_studio_tasks(snapshot: _Snapshot) -> Iterator[label_studio.Task]:
    """Label Studio has no partial annotations, so a partial answer is exported as a prediction."""
    task, store, items = snapshot.task, snapshot.store, snapshot.task.items
    exporter, text_key = task.create_exporter(), "text"
    if "text" in items.columns and items.key_columns != ["text"]:
        text_key = items.key_columns[0] if len(items.key_columns) == 1 else "askless_text"
    for indices, batch in _iter_batches(task):
        results = exporter.build_label_studio_results(store, snapshot.learner, indices.tolist())
        for index, cells, result in zip(
            indices.tolist(), batch.iter_rows(named=True), results, strict=True
        ):
            cells[text_key] = "\n".join(cells[name] for name in items.key_columns)
            if index in snapshot.conflicts:
                cells["askless_conflicts"] = snapshot.conflicts[index]
            question = task.get_item_question(index)
            is_annotation = question is not None and not store.is_open(question)
            yield label_studio.Task(cells, text_key, result, is_annotation)
