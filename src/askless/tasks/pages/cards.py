"""What the page and the terminal receive for a question about a page.

All offsets count code points in the page's text, and each end is exclusive.
"""

from pydantic import BaseModel


class TextNode(BaseModel):
    """A text of the page that can be clicked.

    Attributes
    ----------
    start, end : int
    phrase : int
        Shared by the nodes that only formatting separates, which one click selects together.
    groups : list of int
        Shared by the nodes that resemble each other, by ever wider criteria.
    """

    start: int
    end: int
    phrase: int
    groups: list[int]


class PageCardContent(BaseModel):
    """A page to extract from.

    Attributes
    ----------
    name : str
    html : str
        The sanitised body, in which an `askless-text` element with a `data-index` holds each node.
    style_sheet : str
        The page's own CSS. It is not sanitised, so the card copies only harmless properties.
    text : str
    nodes : list of TextNode
    problem : str
        The limit that the page exceeds, if any.
    """

    name: str
    html: str = ""
    style_sheet: str = ""
    text: str = ""
    nodes: list[TextNode] = []
    problem: str = ""


class PageHints(BaseModel):
    """What a card starts from.

    Attributes
    ----------
    values : dict
        An answer in JSON form.
    anchors : dict
        The main rule of each field that has one.
    suggested_fields : list of str
        The fields whose values are an imported suggestion instead of a prediction.
    """

    values: dict[str, object]
    anchors: dict[str, str]
    suggested_fields: list[str]


class WrapperExplanation(BaseModel):
    """The result of `TrainedPageExtractor.explain`, and the fields that form records."""

    anchors: dict[str, list[str]]
    record_fields: list[str]
