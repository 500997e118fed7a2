"""The questions of the classify task, and descriptions of their answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, cast

from askless.core.errors import InputError, format_names
from askless.core.questions import Question

MAX_NAMED_LABELS = 5


@dataclass(frozen=True)
class WhichLabels(Question):
    """Which labels apply to this item? The answer is all of them; ancestors are optional.

    Parameters
    ----------
    item : int
        The index of the item.
    among : tuple of str, optional
        The only labels that the question covers. It says nothing about the others.
    """

    kind = "WhichLabels"
    json_fields: ClassVar = {"item": "item", "among": "among"}

    item: int
    among: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.among is not None:
            object.__setattr__(self, "among", tuple(self.among))

    def serialize_answer(self, answer: object) -> list[str]:
        return [answer] if isinstance(answer, str) else sorted(cast(Iterable[str], answer))

    def parse_answer(self, value: object) -> frozenset[str]:
        if not isinstance(value, list) or not all(isinstance(label, str) for label in value):
            raise InputError(f"not a list of labels: {str(value)[:200]}")
        return frozenset(value)


@dataclass(frozen=True)
class HasLabel(Question):
    """Does this label apply to this item? The answer is a bool.

    Parameters
    ----------
    item : int
        The index of the item.
    label : str
    """

    kind = "HasLabel"
    json_fields: ClassVar = {"item": "item", "label": "label"}

    item: int
    label: str


@dataclass(frozen=True)
class HasRelation(Question):
    """Does this relation hold from the left item to the right one? The answer is a bool.

    Parameters
    ----------
    left, right : int
        The indices of the items.
    relation : str
        The name of a relation that a rule of the taxonomy declares.
    """

    kind = "HasRelation"
    json_fields: ClassVar = {"left": "left", "right": "right", "relation": "relation"}
    item_fields = ("left", "right")

    left: int
    right: int
    relation: str


type LabelQuestion = WhichLabels | HasLabel | HasRelation
type LabelAnswer = bool | frozenset[str]


def describe_answer(question: LabelQuestion, answer: LabelAnswer) -> str:
    """Return an answer as a phrase for error messages and explanations."""
    if isinstance(question, HasLabel):
        return f"{question.label!r} " + ("applies" if answer else "doesn't apply")
    if isinstance(question, HasRelation):
        verb = "holds" if answer else "doesn't hold"
        return f"{question.relation!r} {verb} from item {question.left} to item {question.right}"
    labels = question.serialize_answer(answer)
    phrase = f"just {format_names(labels)}" if labels else "no label"
    if question.among is None:
        return phrase
    return f"{phrase} among {format_names(question.among, MAX_NAMED_LABELS)}"


def summarize_answer(question: LabelQuestion, answer: LabelAnswer, labels: Sequence[str]) -> str:
    """Return an answer as a short text for lists. It says which of `labels` it doesn't cover.

    >>> summarize_answer(WhichLabels(0, ("a", "b")), frozenset("a"), ["a", "b", "c"])
    "a (says nothing about 'c')"
    """
    if not isinstance(question, WhichLabels):
        return describe_answer(question, answer)
    chosen = question.serialize_answer(answer)
    summary = ", ".join(chosen) or "no label"
    if question.among is None:
        return summary
    if not (covered := {*question.among, *chosen}):
        return "an answer about labels that no longer exist"
    if not (uncovered := [label for label in labels if label not in covered]):
        return summary
    if len(uncovered) <= len(question.among):
        return f"{summary} (says nothing about {format_names(uncovered, MAX_NAMED_LABELS)})"
    return f"{summary} (only among {format_names(question.among, MAX_NAMED_LABELS)})"
