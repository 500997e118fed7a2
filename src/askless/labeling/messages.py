"""The requests and results of the labelling service. They are also the HTTP API's models."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from askless.core.annotations import MANUAL_STRATEGY, Purpose
from askless.core.errors import AsklessError
from askless.core.label_schema import LabelInfo
from askless.core.questions import JsonObject

MAX_QUERY_LENGTH = 500
MAX_NAME_LENGTH = 80


class Message(BaseModel):
    """The base class of messages, which are immutable."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class Session(Message):
    """Who is acting. A `request_id` that was recorded before makes an action do nothing."""

    person: Annotated[str, Field(max_length=MAX_NAME_LENGTH)] = ""
    mode: str = ""
    request_id: Annotated[str | None, Field(max_length=MAX_NAME_LENGTH)] = None


class AnswerEntry(Message):
    """A question and its answer, in their JSON forms."""

    question: JsonObject
    answer: object


class CardReference(Message):
    """A card's question, and why it was asked."""

    question: JsonObject
    purpose: Purpose = Purpose.QUERY
    strategy: Annotated[str, Field(max_length=MAX_NAME_LENGTH)] = MANUAL_STRATEGY


class Card(CardReference):
    """A question to show.

    Attributes
    ----------
    content : dict
        From `Task.build_card_content`.
    hints : dict, optional
        From `Task.build_hints`. Audits and second opinions have none.
    answers : list of AnswerEntry
        Stored or undone answers to pre-fill, in preference to the hints.
    annotation_ids : list of int
        The stored answers that the card changes. Send them as `Submission.withdraw`.
    """

    content: JsonObject
    hints: JsonObject | None = None
    answers: Sequence[AnswerEntry] = ()
    annotation_ids: Sequence[int] = ()


class PrecisionCheck(Message):
    """The confidence above which predictions are accepted, if any, and a sentence about it."""

    threshold: float | None
    text: str


class Search(Message):
    """Words and quoted phrases that an item must contain."""

    query: Annotated[str, Field(max_length=MAX_QUERY_LENGTH)] = ""


class Selection(Message):
    """The items at `indices`, and all hits of `search`, except the `excluded` ones."""

    indices: Sequence[int] = ()
    search: Search | None = None
    excluded: Sequence[int] = ()


class Submission(Message):
    """Answers that are recorded together, or not at all.

    Attributes
    ----------
    answers : list of AnswerEntry
    card : CardReference, optional
        The card that they answer.
    selection : Selection, optional
        If given, `answers` are templates that apply to each selected item.
    withdraw : list of int
        The stored answers that the person has seen and chose to replace.
    skip_conflicts : bool
        Record the answers that conflict with nothing, and leave out the others.
    schema_version : int, optional
        The version of the labels that the person saw.
    duration_seconds : float, optional
    """

    answers: Annotated[Sequence[AnswerEntry], Field(min_length=1)]
    card: CardReference | None = None
    selection: Selection | None = None
    withdraw: Sequence[int] = ()
    skip_conflicts: bool = False
    schema_version: int | None = None
    duration_seconds: Annotated[float | None, Field(ge=0, lt=1e9)] = None


class ItemView(Message):
    """An item in a list. `name` is its file and row, if they were recorded."""

    index: int
    name: str
    text: str


class AnnotationView(Message):
    """A stored answer in a list. `conflict` is the reason if it is set aside."""

    id: int
    question: JsonObject
    answer: object
    description: str
    items: Sequence[ItemView]
    person: str
    purpose: Purpose
    created_at: float
    conflict: str | None = None


class RefusedAnswer(Message):
    """A submitted answer that contradicts the rules, or the stored answers in `opposing`."""

    items: Sequence[ItemView]
    summary: str
    chain: Sequence[str]
    opposing: Sequence[AnnotationView]


class SubmissionConflict(AsklessError):
    """Some of `submitted_count` answers were refused, so none was recorded."""

    def __init__(self, refused: Sequence[RefusedAnswer], submitted_count: int) -> None:
        super().__init__(refused, submitted_count)
        self.refused = refused
        self.submitted_count = submitted_count

    def __str__(self) -> str:
        return "\n".join("\n  ".join([entry.summary, *entry.chain]) for entry in self.refused)


class Counts(Message):
    """The figures that every view shows."""

    answer_count: int
    conflict_count: int
    schema_version: int


class ActionResult(Message):
    """A sentence that says what an action did, and the counts after it."""

    notice: str
    counts: Counts


class NextCard(Message):
    """The person's card. Without one, training has `failure`, is finished, or is under way."""

    card: Card | None
    is_finished: bool
    failure: str | None
    counts: Counts


class Setup(Message):
    """What a client needs before it shows a card. It changes with the schema version."""

    task_name: str
    project_name: str
    labels: Sequence[LabelInfo]
    advice: str | None
    edit_operations: Sequence[str]
    question_modes: Sequence[str]
    settings: JsonObject | None
    counts: Counts


class EditRequest(Message):
    """An operation of `Setup.edit_operations`, with its arguments."""

    operation: str
    arguments: Sequence[object] = ()


class EditPreview(Message):
    """What an edit would do. `conflicts` lists the first of `conflict_count` answers."""

    conflict_count: int
    conflicts: Sequence[AnnotationView]
    restored_count: int
    side_effects: Sequence[str]
    schema_version: int


class SearchRow(ItemView):
    """An item with all of its answers, and the question that opens it, if the task has one."""

    annotations: Sequence[AnnotationView]
    question: JsonObject | None


class Page[T](Message):
    """Consecutive `rows` of a list of `total_count`."""

    rows: Sequence[T]
    total_count: int


class Disagreement(Message):
    """A standing answer, and another person's different opinion."""

    standing: AnnotationView
    opinion: AnnotationView
