"""The stored options of a classify project."""

from typing import Annotated

from pydantic import Field

from askless.encoders.minilm import MiniLM
from askless.evaluation.advice import Objective
from askless.tasks.options import Integer, Options


class ClassifyOptions(Options):
    """The keyword arguments of `Classifier` that a project file can store, and `pairs`.

    Models, strategies and encoders are given by name. `Classifier` validates the names.

    Attributes
    ----------
    features : str
        An encoder's stored name, or "words". Projects of release 0.1 have "auto".
    pairs : list of dict, optional
        The candidate pairs of `RelationClassifier`, one dict of cells for each row.
    """

    questions: str = "labels"
    objective: Objective = "quality"
    seed: Integer = 0
    features: str = "auto"
    sample: Annotated[Integer, Field(gt=0)] | None = None
    model: str = "joint"
    strategy: str = "auto"
    reward: str = "log"
    mode: str = "balance"
    smoothing: str = "pool"
    randomise: bool = False
    pairs: list[dict[str, str]] | None = None

    @property
    def encoder_name(self) -> str | None:
        """The encoder, or None. A stored "auto" keeps the meaning that it had in release 0.1."""
        if self.features == "auto":
            return MiniLM.name if self.model == "joint" else None
        return None if self.features == "words" else self.features

    def list_pair_indices(self) -> list[tuple[int, int]]:
        """Return the left and the right item index of each candidate pair."""
        return [(int(pair["left"]), int(pair["right"])) for pair in self.pairs or ()]

    def list_pair_evidence(self, left: int, right: int) -> list[str]:
        """Return the other cells of the candidate pairs from item `left` to item `right`."""
        return [
            cell
            for pair, indices in zip(self.pairs or (), self.list_pair_indices(), strict=True)
            if indices == (left, right)
            for name, cell in pair.items()
            if name not in ("left", "right")
        ]


class ProjectOptions(ClassifyOptions):
    """The keyword options of `Project.create`, some of which are stored elsewhere.

    Attributes
    ----------
    text : str or list of str, optional
        The columns that the learner reads.
    taxonomy : Taxonomy
    targets : str or list of str, optional
        The labels that questions serve.
    """

    text: str | list[str] | None = None
    taxonomy: object = None
    targets: str | list[str] | None = None
