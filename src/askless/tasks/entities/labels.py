"""The kinds of entity to extract."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from askless.core.errors import InputError
from askless.sequence.label_definitions import LabelDefinition, convert_definitions
from askless.storage.stored_types import stored_type


@stored_type(
    "entities.label",
    {
        "name": "name",
        "description": "description",
        "values": "values",
        "pattern": "pattern",
        "type": "type",
    },
)
@dataclass(frozen=True)
class EntityLabel(LabelDefinition):
    """A kind of entity, with optional evidence. Answers can overrule the evidence.

    Parameters
    ----------
    name : str
    description : str
        The model starts from the meaning of the name and of the description.
    values : sequence of str
        A gazetteer. It is matched by whole tokens, ignoring case.
    pattern : str, optional
        A regular expression whose matches are likely mentions.
    type : {"date", "date-dmy", "date-mdy", "number", "amount"}, optional
        Tables then have a normalised column after the label's own.

    Raises
    ------
    InputError
        If `name` is blank, `pattern` is malformed, or `type` is unknown.
    """

    noun = "label"

    description: str = ""
    values: Sequence[str] = ()
    pattern: str | None = None
    type: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.description, str):
            raise InputError(
                f"the description of {self.name!r} must be a string, not {self.description!r}"
            )


def as_labels(labels: object) -> list[EntityLabel]:
    """Validate a mapping from names to descriptions, or a list of names or of `EntityLabel`."""
    if isinstance(labels, Mapping):
        labels = [EntityLabel(name, description or "") for name, description in labels.items()]
    return convert_definitions(EntityLabel, labels)
