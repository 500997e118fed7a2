"""A parsed page: its text as a browser shows it, and its text nodes."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import turbohtml

from askless.core.errors import InputError
from askless.io.html_pages import MAX_PAGE_CHARACTERS
from askless.tasks.pages.features import END, MARKUP_END, START
from askless.tasks.pages.scanner import TOO_DEEP, TOO_MANY_NODES, scan_markup

MAX_PAGE_DEPTH = 500
MAX_TEXT_NODES = 50_000
_UNRENDERED_SELECTOR = "script, style, template, iframe, noembed, noframes, xmp, plaintext"
_PREFORMATTED_TAGS = ("xmp", "plaintext")
_LAST_TEXT_ANCESTORS = "(//text())[last()]/ancestor::*"
_CODE_POINT_CODEC = "utf-32-le"


class PageLimitError(InputError):
    """A page is too long or too deeply nested. The message has no subject."""


@dataclass(frozen=True, eq=False)
class Page:
    """The text nodes of a page that are not blank, in document order.

    Attributes
    ----------
    text : str
        All text, with whitespace collapsed. Block boundaries and line breaks are spaces.
    features : ndarray of shape (node_count, FEATURE_COUNT)
    layout : ndarray of shape (node_count, LAYOUT_WIDTH)
    markup : str
        The serialisation that `layout` indexes.
    """

    text: str
    features: np.ndarray
    layout: np.ndarray
    markup: str

    def __len__(self) -> int:
        return len(self.layout)

    def get_node_text(self, node: int) -> str:
        """Return the text of the node with index `node`."""
        return self.text[self.layout[node, START] : self.layout[node, END]]

    def find_node(self, offset: int) -> int:
        """Return the index of the last node that starts at or before `offset`."""
        return int(self.layout[:, START].searchsorted(offset, "right")) - 1

    def list_ancestors(self, node: int) -> list[str]:
        """Return the CSS selector of each element around `node`, the outermost first."""
        document = turbohtml.parse(self.markup[: self.layout[node, MARKUP_END]], positions=False)
        ancestors = cast(list[turbohtml.Element], document.xpath(_LAST_TEXT_ANCESTORS))
        return [
            element.tag
            + "".join(f"#{name}" for name in (element.attr("id") or "").split())
            + "".join(f".{name}" for name in (element.attr("class") or "").split())
            for element in ancestors
        ]


def parse_document(html: str) -> turbohtml.Document:
    """Build the tree as a browser without scripting does, or raise `PageLimitError`."""
    if len(html) > MAX_PAGE_CHARACTERS:
        raise PageLimitError(f"it has over {MAX_PAGE_CHARACTERS:,} characters")
    return turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)


def serialize_rendered(document: turbohtml.Document) -> str:
    """Empty the elements of `document` whose content is not shown, and serialise it."""
    for element in document.select(_UNRENDERED_SELECTOR):
        if element.tag in _PREFORMATTED_TAGS:
            element.tag = "pre"  # Its content would be serialised without escapes.
        else:
            element.clear()
    return document.serialize()


def scan_page(markup: str) -> Page:
    """Return the page for the result of `serialize_rendered`, or raise `PageLimitError`."""
    code_points = np.frombuffer(markup.encode(_CODE_POINT_CODEC, "replace"), np.uint32)
    node_count, text, features, layout = scan_markup(code_points, MAX_PAGE_DEPTH, MAX_TEXT_NODES)
    if node_count == TOO_DEEP:
        raise PageLimitError(f"its elements are nested over {MAX_PAGE_DEPTH} deep")
    if node_count == TOO_MANY_NODES:
        raise PageLimitError(f"it has over {MAX_TEXT_NODES:,} text nodes")
    return Page(str(text.data, _CODE_POINT_CODEC), features, layout, markup)


def parse_page(html: str) -> Page:
    """Parse `html`, or raise `PageLimitError`.

    >>> parse_page("<p>Fish&nbsp;&amp; <b>chi</b>ps<br>to go<script>1</script>").text
    'Fish & chips to go'
    """
    return scan_page(serialize_rendered(parse_document(html)))


def try_parse_page(html: str) -> Page | None:
    """Parse `html`, or return None if it exceeds a limit."""
    try:
        return parse_page(html)
    except PageLimitError:
        return None


def normalize_text(text: str) -> str:
    """Collapse whitespace as `Page.text` does."""
    return " ".join(text.split())
