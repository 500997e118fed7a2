"""The records of a project file: its settings and the events of its log."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from uuid import uuid4

from askless.core.annotations import Provenance, Source
from askless.core.questions import JsonObject
from askless.io.input_files import InputFingerprint

INITIAL_SCHEMA_VERSION = 0


class EventKind(StrEnum):
    """What an event records. The values are stored in project files."""

    ANSWER = "answer"
    """`value` answers `question`, and the events in `targets` are withdrawn."""
    WITHDRAW = "withdraw"
    """The events in `targets` are withdrawn."""
    SKIP = "skip"
    """`question` is not to be asked again. `value` is true if it was answered in part."""
    REVIEW = "review"
    """The answers in `targets` were checked and kept."""
    SCHEMA = "schema"
    """`value` holds a new `schema`, and descriptions of the `edits` that led to it."""
    REJECTED = "rejected"
    """`value` was refused as the answer to `question`, since it breaks a rule by itself."""
    MACHINE_LABELS = "machine_labels"
    """`value` has a program's `labels`, and the `failures` for which it gave none."""
    UNDO = "undo"
    """The events in `targets` have no effect."""
    REDO = "redo"
    """The events in `targets` have their effect again."""


@dataclass(frozen=True)
class Event:
    """One row of the log.

    Attributes
    ----------
    id : int
        Ascending in the order of the log.
    transaction_id : int
        The id of the first event that the same action recorded.
    schema_version : int
        The id of the schema event that was current, or `INITIAL_SCHEMA_VERSION`.
    created_at : float
        Seconds since the Unix epoch.
    request_id : str, optional
        Set by a client, so that a repeated request is recorded once.
    """

    id: int
    transaction_id: int
    kind: EventKind
    schema_version: int
    created_at: float
    source: Source = Source()
    provenance: Provenance = Provenance()
    question: JsonObject | None = None
    value: object = None
    targets: tuple[int, ...] = ()
    request_id: str | None = None


@dataclass(frozen=True)
class ProjectSettings:
    """What a project is created with.

    Attributes
    ----------
    task_name : str
    columns : list of str
        The columns of the items.
    text_columns : list of str
        The columns that the learner reads. Empty if it reads all.
    options : dict
        The task's options.
    initial_schema : dict
        The labels before any edit.
    input_fingerprints : list of InputFingerprint
        The files that were read into the project.
    preprocessors : bytes, optional
        A model file with a predictor for each column that is split before learning.
    project_id : str
        A random identifier, which tells this project from an earlier one at the same path.
    goal : float, optional
        The quality or recall at which the advice is to stop. By default, the objective's.
    """

    task_name: str
    columns: list[str]
    text_columns: list[str]
    options: JsonObject
    initial_schema: JsonObject
    input_fingerprints: list[InputFingerprint]
    preprocessors: bytes | None = None
    project_id: str = field(default_factory=lambda: uuid4().hex)
    goal: float | None = None


@dataclass(frozen=True)
class StoredTuning:
    """A fine-tuned encoder, with the version of the labels and the number of answers it saw.

    `tuning` is the value of `TunableLearner.tuning`.
    """

    schema_version: int
    answer_count: int
    tuning: object


@dataclass(frozen=True)
class ItemOrigin:
    """The file that consecutive items came from, and the row number of each in that file."""

    file_name: str
    row_numbers: Sequence[int]
