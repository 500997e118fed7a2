"""A predictor together with the selection of its input from a user's table."""

from dataclasses import dataclass, field
from os import PathLike

import polars as pl

from askless.core.errors import ProjectError
from askless.core.interfaces import Predictor
from askless.io.columns import append_columns, match_column_names, select_text_columns
from askless.io.input_files import InputFingerprint, check_not_input
from askless.prediction.bundle import pack_bundle, unpack_bundle
from askless.storage.model_file import read_model_file, write_model_file
from askless.storage.stored_types import stored_type
from askless.tasks.registry import import_stored_types

CONFIDENCE_DECIMALS = 3


@stored_type(
    "prediction.pipeline",
    {
        "predictor": "predictor",
        "text_columns": "text_columns",
        "input_fingerprints": "input_fingerprints",
    },
)
@dataclass(frozen=True, eq=False)
class PredictionPipeline:
    """What a project saves as its model.

    Attributes
    ----------
    predictor : Predictor
    text_columns : list of str
        The columns that a predictor of texts reads. If empty: the only one, or the one named text.
    input_fingerprints : list of InputFingerprint
        The project's inputs, relative to the model file.
    """

    predictor: Predictor
    text_columns: list[str] = field(default_factory=list)
    input_fingerprints: list[InputFingerprint] = field(default_factory=list)

    def annotate_table(self, table: pl.DataFrame) -> pl.DataFrame:
        """Return `table` with the prediction columns appended."""
        if input_columns := self.predictor.input_columns:
            rows = match_column_names(table, input_columns)
        else:
            rows = table[select_text_columns(table, self.text_columns)]
        predictions = self.predictor.predict_table(rows)
        confidence = pl.col("askless_confidence").round(CONFIDENCE_DECIMALS)
        return append_columns(table, predictions.with_columns(confidence))

    def save(self, path: str | PathLike[str], bundle: bool = False) -> None:
        """Write a model file, with its encoders if `bundle`, unless `path` is a project's input."""
        check_not_input(path, self.input_fingerprints, path)
        write_model_file(path, pack_bundle(self) if bundle else self)


def read_pipeline(path: str | PathLike[str]) -> PredictionPipeline:
    """Read a model file that a project or a predictor has saved, or raise `ProjectError`."""
    model = unpack_bundle(read_model_file(path, import_stored_types))
    if isinstance(model, PredictionPipeline):
        return model
    if isinstance(model, Predictor):
        return PredictionPipeline(model)
    raise ProjectError(f"{path} isn't an askless model")
