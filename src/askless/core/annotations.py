"""An answer with its provenance."""

from dataclasses import dataclass
from enum import StrEnum

from askless.core.questions import Question

MANUAL_STRATEGY = "manual"
"""The strategy of an answer to a question that the annotator chose."""


class SourceType(StrEnum):
    """Who gave an answer. The values are stored in project files."""

    PERSON = "person"
    MACHINE = "machine"


class Purpose(StrEnum):
    """Why an answer was given. The values are stored in project files."""

    QUERY = "query"
    AUDIT = "audit"
    SECOND_OPINION = "second_opinion"
    IMPORT = "import"


@dataclass(frozen=True)
class Source:
    """An annotator's type and name. The name may be empty."""

    name: str = ""
    type: SourceType = SourceType.PERSON


@dataclass(frozen=True)
class Provenance:
    """How an answer came about.

    Attributes
    ----------
    purpose : Purpose
    strategy : str
        The query strategy that selected the question, or `MANUAL_STRATEGY`.
    confidence : float, optional
        The annotator's own confidence, from 0 to 1.
    duration_seconds : float, optional
        How long the annotator took.
    """

    purpose: Purpose = Purpose.QUERY
    strategy: str = ""
    confidence: float | None = None
    duration_seconds: float | None = None


@dataclass(frozen=True)
class Annotation:
    """One recorded answer, expressed in the current labels.

    Attributes
    ----------
    id : int
        The id of its event in the project's log.
    transaction_id : int
        Shared by all that one action recorded.
    question : Question
    answer : object
    source : Source
    provenance : Provenance
    created_at : float
        Seconds since the Unix epoch.
    """

    id: int
    transaction_id: int
    question: Question
    answer: object
    source: Source
    provenance: Provenance
    created_at: float


@dataclass(frozen=True)
class Conflict:
    """An annotation that is set aside because it contradicts the rules or other annotations.

    It is not trained on, and it stands again as soon as the contradiction is gone.
    """

    annotation: Annotation
    reason: str
