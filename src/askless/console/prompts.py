"""The interface between the terminal's question loop and a task's cards."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from askless.core.errors import lookup_option
from askless.core.questions import JsonObject, Question

if TYPE_CHECKING:
    from askless.core.label_schema import LabelSchema

YES_NO_ANSWERS = {"y": True, "yes": True, "n": False, "no": False}

type Answers = Sequence[tuple[Question, object]]


@dataclass(frozen=True)
class PromptCard:
    """A question to show in the terminal.

    Attributes
    ----------
    question : Question
    content : dict
        The JSON form of `Task.build_card_content`.
    hints : dict or None
        The JSON form of `Task.build_hints`.
    previous_answers : sequence of (Question, answer)
        The stored answers that the card corrects, or those that were just undone.
    schema : LabelSchema
    run_query : callable, optional
        Returns one of `Task.get_queries`, given its name and arguments. It may wait for training.
    """

    question: Question
    content: JsonObject
    hints: JsonObject | None
    previous_answers: Answers
    schema: LabelSchema
    run_query: Callable[[str, JsonObject], object] | None = None


class Prompt(ABC):
    """The text of one card, and the parser of the lines that answer it.

    Attributes
    ----------
    usage : str
        A summary of the input syntax.
    """

    usage: str

    @abstractmethod
    def format_card(self) -> str:
        """Return the card's items, question and hints."""

    @abstractmethod
    def handle_line(self, line: str) -> Answers | None:
        """Return the answers in `line`, or print a response and return None to read another.

        Raises
        ------
        InputError
            If `line` is invalid.
        """

    def is_label_name(self, line: str) -> bool:
        """Return whether `line` names a label, which makes it ambiguous if it is also a command."""
        return False


class YesNoPrompt(Prompt):
    """A prompt that shows `text`, for a question whose answer is a bool."""

    def __init__(self, card: PromptCard, text: str) -> None:
        self.usage = "y or n; Enter keeps your answer" if card.previous_answers else "y or n"
        self._card = card
        self._text = text

    def format_card(self) -> str:
        return self._text

    def handle_line(self, line: str) -> Answers:
        if not line and self._card.previous_answers:
            return self._card.previous_answers
        return [(self._card.question, lookup_option("answer", line.lower(), YES_NO_ANSWERS))]
