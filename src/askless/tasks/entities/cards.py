"""What the page and the terminal receive for a question about a passage."""

from typing import Self

from askless.sequence.passages import Passage
from askless.sequence.tokenizer import find_selectable_bounds
from askless.tasks.spans.cards import SpanCardContent

CONTEXT_CHARACTERS = 150


class PassageCardContent(SpanCardContent):
    """A passage in its context. Hints and answers have offsets in the whole document.

    Attributes
    ----------
    offset : int
        The start of `text` in the document.
    passage : (int, int)
        The range of `text` that is asked about.
    document_length : int
    """

    offset: int
    passage: tuple[int, int]
    document_length: int

    @classmethod
    def from_passage(cls, passage: Passage) -> Self:
        """Return the content that shows `passage`."""
        window = passage.add_context(CONTEXT_CHARACTERS)
        return cls(
            text=window.text,
            token_bounds=find_selectable_bounds(window.text),
            offset=window.start,
            passage=(passage.start - window.start, passage.end - window.start),
            document_length=len(passage.document),
        )
