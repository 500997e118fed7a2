"""What the page and the terminal receive for a question about spans.

All offsets count code points, and each end is exclusive.
"""

from pydantic import BaseModel


class SpanCardContent(BaseModel):
    """A text to mark.

    Attributes
    ----------
    text : str
    token_bounds : list of (int, int)
        The start and end of each selectable token, in order. The tokens cover all characters but
        whitespace. Each punctuation mark or symbol is a token, so a span can start or end with one.
    """

    text: str
    token_bounds: list[tuple[int, int]]


class SpanHints(BaseModel):
    """The answer that a card starts from.

    Attributes
    ----------
    spans : list of (int, int, str)
        The start, end and label of each suggested span, in the JSON form of an answer.
    """

    spans: list[tuple[int, int, str]]
