"""A predictor that abstains at or under a confidence threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, cast

import polars as pl

from askless.core.interfaces import Predictor
from askless.features.items import as_items
from askless.prediction.pipeline import CONFIDENCE_DECIMALS
from askless.storage.model_file import write_model_file
from askless.storage.stored_types import stored_type

ACCEPTED_COLUMN = "askless_accepted"


def find_accepted_rows(rows: pl.DataFrame, confidences: pl.Series, threshold: float) -> pl.Series:
    """Return whether each row has a confidence above `threshold`. No audit covers blank `rows`."""
    is_filled = pl.any_horizontal(pl.all().cast(pl.String).str.contains(r"\S"))
    is_confident = confidences.round(CONFIDENCE_DECIMALS) > threshold
    is_accepted = is_confident & rows.select(is_filled).to_series()
    return is_accepted.fill_null(False).alias(ACCEPTED_COLUMN)


@stored_type(
    "prediction.abstaining_predictor",
    {"predictor": "predictor", "threshold": "threshold", "min_precision": "min_precision"},
)
@dataclass(frozen=True, eq=False)
class AbstainingPredictor:
    """A model that was saved with `min_precision`. Its other members are those of `predictor`.

    Attributes
    ----------
    predictor : Predictor
        The task's own model, which never abstains.
    threshold : float
        A prediction is accepted if its confidence is greater.
    min_precision : float
    """

    predictor: Predictor
    threshold: float
    min_precision: float

    def __getattr__(self, name: str) -> Any:
        if name == "predictor" or name.startswith("_"):  # Unpickling looks before it has set any.
            raise AttributeError(name)
        return getattr(self.predictor, name)

    @property
    def task_name(self) -> str:
        """The name of the task in the registry."""
        return self.predictor.task_name

    @property
    def input_columns(self) -> Sequence[str]:
        """The columns that `predict_table` reads."""
        return self.predictor.input_columns

    def predict_table(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the prediction columns, null where it abstains, and `askless_accepted`."""
        table = self.predictor.predict_table(rows)
        is_accepted = find_accepted_rows(rows, table["askless_confidence"], self.threshold)
        predictions = pl.when(is_accepted).then(pl.exclude("askless_confidence")).name.keep()
        return table.with_columns(predictions, is_accepted)

    def predict(self, items: object) -> list[object]:
        """Return the predictions of `predictor.predict`, with None where it abstains."""
        predictions = cast(Any, self.predictor).predict(items)
        is_accepted = self.predict_table(pl.DataFrame(as_items(items)))[ACCEPTED_COLUMN]
        return [
            prediction if accepts else None
            for prediction, accepts in zip(predictions, is_accepted, strict=True)
        ]

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file that `askless.load` opens."""
        write_model_file(path, self)
