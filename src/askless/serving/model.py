"""A loaded model that predicts for validated rows, and its replacement when its file changes."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import replace
from pathlib import Path

import polars as pl

from askless.core.errors import InputError, ProjectError
from askless.encoders.cache import BYPASS_CACHE
from askless.encoders.sources import hash_file
from askless.features.items import as_texts
from askless.io.atomic import is_database
from askless.loading import load_pipeline
from askless.prediction.pipeline import CONFIDENCE_DECIMALS, PredictionPipeline
from askless.serving.rows import TEXT_FIELD, Row, RowSchema

RELOAD_POLL_SECONDS = 0.5
VERSION_LENGTH = 12
WARM_UP_TEXT = "Example 1"

type Prediction = dict[str, object]

logger = logging.getLogger(__name__)


class ServedModel:
    """A pipeline that has already predicted once, so no request waits for loading or compiling.

    Attributes
    ----------
    task_name : str
    version : str
        The first digits of the file's SHA-256 digest.
    row_schema : RowSchema
    output_types : polars.Schema
        The type of each field of a prediction.
    """

    def __init__(self, pipeline: PredictionPipeline, version: str) -> None:
        self._predictor = pipeline.predictor
        self.task_name, self.version = self._predictor.task_name, version
        input_columns = self._predictor.input_columns
        fields = tuple(input_columns or pipeline.text_columns or [TEXT_FIELD])
        self.row_schema = RowSchema(fields, frozenset(fields), is_text=not input_columns)
        example = self._create_example()
        self.output_types = self._predict_table(example).schema
        if len(fields) > 1:
            required = (field for field in fields if not self._can_predict(example.drop(field)))
            self.row_schema = replace(self.row_schema, required_fields=frozenset(required))

    def predict_rows(self, rows: Sequence[Row]) -> list[Prediction]:
        """Return for each of `rows` the columns that `askless predict` appends."""
        columns = zip(self.row_schema.fields, zip(*rows, strict=True), strict=True)
        table = pl.DataFrame({name: as_texts(cells) for name, cells in columns})
        predictions = self._predict_table(table)
        confidences = predictions["askless_confidence"].cast(pl.Float64).round(CONFIDENCE_DECIMALS)
        index = predictions.get_column_index(confidences.name)
        return predictions.replace_column(index, confidences).to_dicts()

    def _predict_table(self, table: pl.DataFrame) -> pl.DataFrame:
        context = copy_context()
        context.run(BYPASS_CACHE.set, True)
        return context.run(self._predictor.predict_table, table)

    def _create_example(self) -> pl.DataFrame:
        return pl.DataFrame({field: [WARM_UP_TEXT] for field in self.row_schema.fields})

    def _can_predict(self, table: pl.DataFrame) -> bool:
        with suppress(InputError):
            self._predict_table(table)
            return True
        return False


class ModelProvider:
    """Holds the latest usable model at `path`. A project is trained once, and is not reloaded.

    Attributes
    ----------
    model : ServedModel
    reload_error : str or None
        Why the file that is now at `path` is not in use.
    reload_count, failed_reload_count : int

    Raises
    ------
    AsklessError
        If the first model is unusable.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._is_project = is_database(path)
        self._file_version = _get_file_version(path)
        self.model = _load_model(path)
        self.reload_error: str | None = None
        self.reload_count = self.failed_reload_count = 0

    def reload_if_changed(self) -> None:
        """Replace `model` if the file has changed. If the new one is unusable, keep the old."""
        if self._is_project or (version := _get_file_version(self._path)) == self._file_version:
            return
        self._file_version = version
        try:
            self.model = _load_model(self._path)
        except Exception as error:  # No fault of the new file may stop the old model's service.
            self.reload_error = str(error) or type(error).__name__
            self.failed_reload_count += 1
            logger.warning("Still serving model %s: %s", self.model.version, self.reload_error)
        else:
            self.reload_error = None
            self.reload_count += 1
            logger.warning("Now serving model %s", self.model.version)

    @contextmanager
    def watch_file(self) -> Iterator[None]:
        """Call `reload_if_changed` from a background thread during the block."""
        stop_event = threading.Event()

        def poll_file() -> None:
            while not stop_event.wait(RELOAD_POLL_SECONDS):
                self.reload_if_changed()

        thread = threading.Thread(target=poll_file, name="askless-reload")
        thread.start()
        try:
            yield
        finally:
            stop_event.set()
            thread.join()


def _load_model(path: Path) -> ServedModel:
    try:
        version = hash_file(path)[:VERSION_LENGTH]
    except OSError as error:
        raise ProjectError(f"can't read {path}: {error.strerror}") from None
    return ServedModel(load_pipeline(path), version)


def _get_file_version(path: Path) -> tuple[int, ...] | None:
    """Return a value that changes when the file is written or replaced, or a link is repointed."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
