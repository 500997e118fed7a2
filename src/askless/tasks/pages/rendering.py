"""A page as inert HTML for its card."""

import html
import re
from itertools import groupby

import nh3
import numpy as np

from askless.tasks.pages import features as column
from askless.tasks.pages.cards import PageCardContent, TextNode
from askless.tasks.pages.document import (
    Page,
    PageLimitError,
    parse_document,
    scan_page,
    serialize_rendered,
)

TEXT_TAG = "askless-text"
MAX_STYLE_CHARACTERS = 300_000
MIN_PHRASE_NODES = 3
"""Two nodes are more often a bold caption and its value."""

_ALLOWED_TAGS = nh3.ALLOWED_TAGS - {"area", "map", "details", "summary"} | {
    *(TEXT_TAG, "address", "big", "font", "label", "main", "section", "tfoot"),
}
_ALLOWED_ATTRIBUTES = {
    "*": {"class", "id", "dir", "lang", "style", "align", "valign", "bgcolor"},
    "font": {"color", "size"},
    "img": {"alt"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
    TEXT_TAG: {"data-index"},
}
# Elements whose text would be hidden or unclickable become blocks, as does a forged marker.
_REPLACED_TAG = re.compile(
    r"(</?)(?:askless-text|button|details|dialog|fieldset|form|legend|math|noscript|optgroup"
    r"|option|select|summary|svg|textarea|title)(?=[ >])"
)
_GROUP_COLUMNS = (
    [column.CLASS_PATH, column.INDEX_IN_BLOCK, column.PARENT_INDEX, column.BLOCK_INDEX],
    [column.CLASS_PATH, column.INDEX_IN_BLOCK, column.COLUMN_HEADER],
    [column.CLASS_PATH, column.COLUMN_HEADER],
)


def render_card_content(name: str, source: str) -> PageCardContent:
    """Return the card of the page `source`. Its HTML has no script, URL, form or frame."""
    try:
        document = parse_document(source)
        style_sheet = "\n".join(element.text for element in document.select("style"))
        page = scan_page(serialize_rendered(document))
    except PageLimitError as error:
        return PageCardContent(name=name, problem=str(error))
    sanitized = nh3.clean(
        _mark_nodes(page),
        tags=_ALLOWED_TAGS,
        attributes=_ALLOWED_ATTRIBUTES,
        link_rel=None,
        url_schemes=set(),
    )
    return PageCardContent(
        name=name,
        # The card's policy blocks style attributes, so it copies from them what is harmless.
        html=sanitized.replace(' style="', ' data-style="'),
        style_sheet=style_sheet[:MAX_STYLE_CHARACTERS].encode(errors="replace").decode(),
        text=page.text,
        nodes=_describe_nodes(page),
    )


def _mark_nodes(page: Page) -> str:
    """Return the markup of `page` with each node's normalised text in a `TEXT_TAG` element."""
    parts, offset = [], 0
    bounds = page.layout[:, [column.MARKUP_START, column.MARKUP_END]].tolist()
    for index, (start, end) in enumerate(bounds):
        raw_text = html.unescape(page.markup[start:end])
        text = html.escape(page.get_node_text(index))
        parts += [
            _REPLACED_TAG.sub(r"\1div", page.markup[offset:start]),
            " " * raw_text[0].isspace(),
            f'<{TEXT_TAG} data-index="{index}">{text}</{TEXT_TAG}>',
            " " * raw_text[-1].isspace(),
        ]
        offset = end
    return "".join(parts)


def _describe_nodes(page: Page) -> list[TextNode]:
    groups = np.column_stack(
        [
            np.unique(page.features[:, columns], axis=0, return_inverse=True)[1]
            for columns in _GROUP_COLUMNS
        ]
    )
    is_caption = page.layout[:, column.FLAGS] & column.IS_CAPTION > 0
    is_first = (page.layout[:, column.GAP] > column.FORMATTING_GAP) | is_caption
    is_first[1:] |= is_caption[:-1]
    runs, phrases = is_first.cumsum(), list[int]()
    for _, run in groupby(range(len(page)), key=lambda node: runs[node]):
        nodes = list(run)
        phrases += [nodes[0]] * len(nodes) if len(nodes) >= MIN_PHRASE_NODES else nodes
    bounds = page.layout[:, [column.START, column.END]].tolist()
    return [
        TextNode(start=start, end=end, phrase=phrase, groups=own)
        for (start, end), phrase, own in zip(bounds, phrases, groups.tolist(), strict=True)
    ]
