"""The options of a dedupe project."""

from collections.abc import Sequence

from pydantic import InstanceOf, StrictFloat

from askless.core.interfaces import Predictor
from askless.tasks.options import Integer, Options


class DedupeOptions(Options):
    """The keywords of `Deduplicator` that a project stores."""

    source: str | None = None
    seed: Integer = 0
    columns: dict[str, str | None] | list[str] | None = None
    block: Sequence[str] | str = ()
    always_match: Sequence[str | Sequence[str]] | str = ()
    never_match: Sequence[str] | str = ()
    survivorship: dict[str, str] | None = None
    neighbours: Integer | None = None
    threshold: StrictFloat | None = None
    one_to_one: bool = False
    model: str = "auto"
    strategy: str = "auto"
    randomise: bool = False


class CreationOptions(DedupeOptions):
    """The keywords of `Project.create`.

    Attributes
    ----------
    text : str or list of str, optional
        The columns to compare, matched regardless of case and spacing. It excludes `columns`.
    split : dict, optional
        For each column that is split into fields before comparing, a trained segmenter.
    """

    text: list[str] | str | None = None
    split: dict[str, InstanceOf[Predictor]] | None = None
