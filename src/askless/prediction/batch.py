"""Streaming the rows of a file or of a partitioned directory through a pipeline."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from askless.core import limits
from askless.core.errors import InputError
from askless.core.parallel import limit_blas_threads, map_parallel
from askless.core.progress import show_progress, track_progress
from askless.io.atomic import write_directory_atomically
from askless.io.batching import split_table
from askless.io.html_pages import is_page_source
from askless.io.input_files import check_not_input, check_outside_inputs, fingerprint_inputs
from askless.io.parquet import list_parquet_files
from askless.io.readers import Table, read_batches, read_partition_batches
from askless.io.source import FileSource
from askless.io.writers import get_writer, write_partition, write_table
from askless.prediction.documents import DocumentPredictor, WarningSummary, annotate_documents
from askless.prediction.pipeline import PredictionPipeline

BATCH_SIZE = 5_000
BATCH_BYTES = 8 << 20

type _Result = tuple[pl.DataFrame, WarningSummary]


@dataclass(frozen=True)
class _Annotator:
    """What each worker applies to its batches."""

    pipeline: PredictionPipeline
    by_record: bool

    def annotate_batch(self, batch: tuple[int, pl.DataFrame]) -> _Result:
        first_index, table = batch
        if isinstance(self.pipeline.predictor, DocumentPredictor):
            return annotate_documents(self.pipeline, table, first_index, self.by_record)
        return self.pipeline.annotate_table(table), WarningSummary()


def predict_file(
    pipeline: PredictionPipeline, source: FileSource, output_path: Path, by_record: bool = False
) -> None:
    """Write the rows of `source` with their predictions, atomically, and log their warnings.

    If `source` is a directory of Parquet partitions and `output_path` has no suffix, the output is
    a new directory with the same partitions. `by_record` needs a `DocumentPredictor`.
    """
    if isinstance(pipeline.predictor, DocumentPredictor):
        source = source.with_cell_limit(limits.MAX_LINE_CHARACTERS)
    elif by_record:
        raise InputError(f"--records doesn't apply to a {pipeline.predictor.task_name} model")
    annotator, summary = _Annotator(pipeline, by_record), WarningSummary()
    fingerprints = fingerprint_inputs([source.path], output_path)
    if Path(source.path).is_dir() and not output_path.suffix and not is_page_source(source):
        check_outside_inputs(output_path, fingerprints, output_path)
        with limit_blas_threads():
            _predict_directory(annotator, source, output_path, summary)
    else:
        check_not_input(output_path, fingerprints, output_path)
        get_writer(output_path)  # An unknown format is reported before any work.
        batches = _split_batches(read_batches(source, pipeline.text_columns))
        results = map_parallel(_Annotator.annotate_batch, annotator, batches)
        with limit_blas_threads():
            write_table(output_path, _track_rows(_collect_warnings(results, summary)))
    summary.log_warnings()


def _split_batches(tables: Iterable[Table]) -> Iterator[tuple[int, pl.DataFrame]]:
    """Yield at least one batch, each with the index of its first row."""
    first_index = 0
    for table in tables:
        for batch in split_table(table.frame, BATCH_SIZE, BATCH_BYTES) or [table.frame]:
            yield first_index, batch
            first_index += batch.height


def _collect_warnings(
    results: Iterable[_Result], summary: WarningSummary
) -> Iterator[pl.DataFrame]:
    for table, own in results:
        summary.merge(own)
        yield table


def _predict_directory(
    annotator: _Annotator, source: FileSource, output_directory: Path, summary: WarningSummary
) -> None:
    input_directory = Path(source.path).resolve()
    if not (partitions := list_parquet_files(input_directory)):
        raise source.create_error("the directory holds no .parquet file")
    with write_directory_atomically(output_directory) as temporary:
        jobs = [
            (
                replace(source, path=input_directory),
                path,
                temporary / path.relative_to(input_directory),
            )
            for path in partitions
        ]
        # Workers create no directory, so one that outlives a failure can't leave any behind.
        for *_, output_path in jobs:
            output_path.parent.mkdir(parents=True, exist_ok=True)
        results = map_parallel(_predict_partition, annotator, jobs)
        for own in track_progress("Predicting", results, len(jobs)):
            summary.merge(own)


def _predict_partition(annotator: _Annotator, job: tuple[FileSource, Path, Path]) -> WarningSummary:
    source, partition_path, output_path = job
    batches = _split_batches(read_partition_batches(source, partition_path))
    summary = WarningSummary()
    write_partition(output_path, _collect_warnings(map(annotator.annotate_batch, batches), summary))
    return summary


def _track_rows(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    with show_progress("Predicting") as advance:
        for batch in batches:
            advance(batch.height)
            yield batch
