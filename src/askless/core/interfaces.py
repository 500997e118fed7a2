"""The protocols of trained models, of annotators and of fine-tuning."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from askless.core.annotations import Source
from askless.core.html import HtmlReport
from askless.core.questions import Question

if TYPE_CHECKING:
    import polars as pl


@runtime_checkable
class Predictor(Protocol):
    """A trained model that needs neither its pool nor its answers.

    A row's prediction does not depend on the other rows of its batch.
    """

    @property
    def task_name(self) -> str:
        """The name of the task in the registry."""

    @property
    def input_columns(self) -> Sequence[str]:
        """The columns that `predict_table` reads. Empty if it reads one text column of any name."""

    def predict_table(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the prediction columns, with `askless_confidence`, for a table of strings."""

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file that `askless.load` opens."""


class Annotator[Q: Question, A](Protocol):
    """A program that answers questions, such as the oracle of a simulation."""

    @property
    def source(self) -> Source:
        """The source to record with its answers."""

    def annotate_batch(self, questions: Sequence[Q]) -> Sequence[A | None]:
        """Return an answer for each question, or None to skip it."""


@dataclass(frozen=True)
class TuningReport(HtmlReport):
    """The outcome of fine-tuning.

    Attributes
    ----------
    is_kept : bool
        Whether the tuned encoder is now in use. If not, the model is unchanged.
    answered_count, held_out_count : int
        The number of answered items, and of those that the validation held out.
    frozen_loss, tuned_loss : float
        The mean log loss on the held-out items, without and with the tuned encoder.
    """

    is_kept: bool
    answered_count: int
    held_out_count: int
    frozen_loss: float
    tuned_loss: float


@runtime_checkable
class TunableLearner(Protocol):
    """A learner whose encoder can be fine-tuned. A project stores its `tuning`."""

    @property
    def tuning(self) -> object:
        """The stored type that `fine_tune` has produced, or None."""

    def fine_tune(self) -> TuningReport:
        """Fine-tune on the answers, and use the result if it passes the validation."""

    def set_tuning(self, tuning: Any) -> None:
        """Use an earlier value of `tuning`, or with None the original encoder."""
