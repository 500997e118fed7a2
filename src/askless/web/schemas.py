"""The bodies of HTTP requests and responses that are not messages of the labelling service."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, StringConstraints
from starlette.responses import JSONResponse

from askless.core.questions import JsonObject
from askless.labeling.messages import (
    MAX_NAME_LENGTH,
    CardReference,
    EditRequest,
    Message,
    RefusedAnswer,
    Search,
    Session,
    Submission,
)

type Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH)
]


class JoinRequest(Message):
    """A browser's random id, and the name that it asks for, if any.

    `allow_shared` confirms that another browser with that name belongs to the same person.
    """

    browser_id: Name
    name: Name | None = None
    allow_shared: bool = False


class JoinResponse(Message):
    """The browser's name, which is empty if it has none, and whether the requested one is taken."""

    person: str
    is_name_taken: bool = False


class SessionRequest(Message):
    """A request on behalf of one person."""

    session: Session


class SubmitRequest(SessionRequest):
    """Answers to store."""

    submission: Submission


class SkipRequest(SessionRequest):
    """The card to skip."""

    card: CardReference


class AnnotationRequest(Message):
    """The id of a stored answer or second opinion."""

    annotation_id: int


class AnnotationActionRequest(SessionRequest, AnnotationRequest):
    """An action on a stored answer."""


class PreviewRequest(Message):
    """Edits of the labels or rules."""

    edits: Annotated[Sequence[EditRequest], Field(min_length=1)]


class ApplyEditsRequest(SessionRequest, PreviewRequest):
    """Edits to apply, and the version of the labels that they were previewed on."""

    schema_version: int


class QuestionRequest(Message):
    """A question in its JSON form."""

    question: JsonObject


class PageRequest(Message):
    """The index of the first row to return."""

    offset: Annotated[int, Field(ge=0)] = 0


class SearchRequest(PageRequest):
    """A page of search hits."""

    search: Search


class ItemsRequest(Message):
    """The indices of the items to list."""

    indices: Sequence[int]


class GoalRequest(Message):
    """The quality or recall, between 0 and 1, at which the advice is to stop."""

    goal: float


class PrecisionRequest(Message):
    """The precision, between 0 and 1, that accepted predictions must have."""

    min_precision: float


class QueryRequest(Message):
    """One of `Task.get_queries`, with its keyword arguments."""

    name: str
    arguments: JsonObject


class ConflictReport(Message):
    """The refused ones of `submitted_count` answers."""

    refused: Sequence[RefusedAnswer]
    submitted_count: int


class ErrorResponse(Message):
    """The body of every error. `conflict` is set with status 409."""

    error: str
    conflict: ConflictReport | None = None


def build_error_response(
    status_code: int, message: str, conflict: ConflictReport | None = None
) -> JSONResponse:
    """Return an `ErrorResponse`. Lone surrogates in `message` are escaped."""
    message = message.encode(errors="backslashreplace").decode()
    body = ErrorResponse(error=message, conflict=conflict)
    return JSONResponse(body.model_dump(mode="json"), status_code)
