"""One pass over serialised HTML that yields its text nodes with their structural features.

The input is the parser's own serialisation, without raw text elements: every tag is balanced,
every attribute is quoted, and every `<` outside a comment or an attribute name starts a tag.
Walking the parser's tree from Python would take several times as long as parsing. The loops that
rely on that form are bounds-checked, since pages are untrusted.
"""

import numba
import numpy as np

from askless.tasks.pages import features as column
from askless.tasks.pages.features import combine_hash, hash_text
from askless.tasks.pages.markup_kernels import (
    GREATER_THAN,
    SLASH,
    SPACE,
    copy_text,
    hash_attributes,
    hash_caption,
    hash_node_text,
)

FORMATTING_TAGS = "b strong i em mark u sub sup wbr"
INLINE_TAGS = (
    "a abbr acronym bdi bdo big cite code data del dfn font img input ins kbd label nobr q s samp "
    "small span strike time tt var"
)
VOID_TAGS = (
    "area base basefont bgsound br col embed frame hr img input keygen link meta param source "
    "track wbr"
)
TOO_DEEP, TOO_MANY_NODES = -1, -2

_LESS_THAN, _EXCLAMATION, _QUESTION, _HYPHEN, _COLON, _WIDE_COLON = map(
    ord, "<!?-:\N{FULLWIDTH COLON}"
)
_MAX_CAPTION_LENGTH = 60
_BODY_DEPTH = 2
_SIBLING_BUCKETS = 53
_MAX_TABLE_COLUMNS = 32
_BR, _TABLE, _TD, _TH, _TITLE = map(hash_text, ("br", "table", "td", "th", "title"))
_FORMATTING, _INLINE, _VOID, _CAPTION_TAGS, _HEADING_TAGS = (
    tuple(map(hash_text, names.split()))
    for names in (
        *(FORMATTING_TAGS, INLINE_TAGS, VOID_TAGS),
        *("th dt label", "h1 h2 h3 h4 h5 h6 caption legend"),
    )
)
# The columns of the stack of open elements, after those of the features that an element passes on.
_INHERITED_COUNT = column.COLUMN_HEADER
_BLOCK_DEPTH, _TEXT_COUNT, _FLAGS, _TABLE_DEPTH, _CELL_INDEX, _CELL_COUNT, _STACK_WIDTH = range(
    _INHERITED_COUNT, _INHERITED_COUNT + 7
)


@numba.njit(cache=True, nogil=True)
def _classify_gap(tag: int) -> int:
    if tag in _FORMATTING:
        return column.FORMATTING_GAP
    if tag in _INLINE:
        return column.INLINE_GAP
    return column.LINE_GAP if tag == _BR else column.BLOCK_GAP


@numba.njit(cache=True, nogil=True)
def _push_element(
    stack: np.ndarray, depth: int, tag: int, sibling_index: int, attributes: tuple[int, ...]
) -> None:
    """Derive `stack[depth]` from its parent's row and the result of `hash_attributes`."""
    _, class_hash, class_prefix, id_hash, other_hash = attributes
    if depth <= _BODY_DEPTH:  # The classes of html and body describe the page's content.
        class_hash = class_prefix = id_hash = 0
    for index in range(_STACK_WIDTH):
        stack[depth, index] = stack[depth - 1, index]
    element, parent = stack[depth], stack[depth - 1]
    signature = combine_hash(combine_hash(tag, class_hash), id_hash)
    step = combine_hash(tag, sibling_index)
    element[column.TAG_PATH] = combine_hash(parent[column.TAG_PATH], tag)
    element[column.CLASS_PATH] = combine_hash(parent[column.CLASS_PATH], signature)
    element[column.INDEXED_PATH] = combine_hash(parent[column.INDEXED_PATH], step)
    element[column.RELATIVE_PATH] = combine_hash(parent[column.RELATIVE_PATH], step)
    element[column.PARENT_TAG] = tag
    element[column.PARENT] = signature
    element[column.TWO_ANCESTORS] = combine_hash(parent[column.PARENT] * 2, signature)
    element[column.THREE_ANCESTORS] = combine_hash(parent[column.TWO_ANCESTORS] * 2, signature)
    element[column.PARENT_ATTRIBUTES] = combine_hash(tag, other_hash)
    element[column.PARENT_INDEX] = step
    if class_hash or id_hash:
        element[column.RELATIVE_PATH] = signature
    if class_hash:
        element[column.NEAREST_CLASS], element[column.CLASS_PREFIX] = class_hash, class_prefix
    if id_hash:
        element[column.NEAREST_ID] = id_hash
    if _classify_gap(tag) == column.BLOCK_GAP:
        element[column.BLOCK_PATH] = combine_hash(parent[column.BLOCK_PATH], tag)
        element[column.BLOCK_INDEX], element[column.ROW_INDEX] = step, parent[column.BLOCK_INDEX]
        element[_BLOCK_DEPTH], element[_TEXT_COUNT], element[_FLAGS] = depth, 0, 0
    element[_CELL_COUNT] = 0
    if tag in _CAPTION_TAGS:
        element[_FLAGS] |= column.IS_CAPTION
    elif tag in _HEADING_TAGS:
        element[_FLAGS] |= column.IS_HEADING
    elif tag == _TITLE:
        element[_FLAGS] |= column.IS_TITLE
    if tag == _TABLE:
        element[_TABLE_DEPTH] = depth
    elif tag in (_TD, _TH):
        element[_CELL_INDEX] = min(parent[_CELL_COUNT], _MAX_TABLE_COLUMNS - 1)
        parent[_CELL_COUNT] += 1


@numba.njit(cache=True, nogil=True)
def _describe_node(
    text: np.ndarray,
    stack: np.ndarray,
    depth: int,
    headers: np.ndarray,
    features: np.ndarray,
    layout: np.ndarray,
) -> None:
    """Write the rows `features` and `layout` of a node with `text`, a child of `stack[depth]`."""
    element = stack[depth]
    for index in range(_INHERITED_COUNT):
        features[index] = element[index]
    block = stack[element[_BLOCK_DEPTH]]
    features[column.INDEX_IN_BLOCK] = block[_TEXT_COUNT]
    block[_TEXT_COUNT] += 1
    text_hash, has_letter = hash_node_text(text, features)
    if element[_TABLE_DEPTH]:
        table_headers = headers[element[_TABLE_DEPTH]]
        features[column.COLUMN_HEADER] = table_headers[element[_CELL_INDEX]]
        if not table_headers[element[_CELL_INDEX]]:
            table_headers[element[_CELL_INDEX]] = text_hash
    flags = element[_FLAGS] | (column.HAS_LETTER if has_letter else 0)
    if len(text) <= _MAX_CAPTION_LENGTH and int(text[-1]) in (_COLON, _WIDE_COLON):
        flags |= column.IS_CAPTION
    layout[column.TEXT_HASH], layout[column.FLAGS] = text_hash, flags
    is_short = len(text) <= _MAX_CAPTION_LENGTH
    layout[column.CAPTION_HASH] = (hash_caption(text) if is_short else 0) or text_hash
    layout[column.BLOCK_DEPTH] = element[_BLOCK_DEPTH]


@numba.njit(cache=True, nogil=True)
def _find_declaration_end(markup: np.ndarray, index: int) -> int:
    """Return the index of the `>` of the comment, doctype or instruction whose `<` is `index`."""
    is_comment = markup[index + 1] == _EXCLAMATION and markup[index + 2] == _HYPHEN
    index += 6 if is_comment else 1
    while index < len(markup) and (
        markup[index] != GREATER_THAN
        or (is_comment and (markup[index - 1] != _HYPHEN or markup[index - 2] != _HYPHEN))
    ):
        index += 1
    return index


@numba.njit(cache=True, nogil=True, boundscheck=True)
def scan_markup(
    markup: np.ndarray, max_depth: int, max_node_count: int
) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """Find the text nodes of `markup` that are not blank.

    Returns
    -------
    node_count : int
        Or `TOO_DEEP` or `TOO_MANY_NODES`.
    text : ndarray of uint32
        The code points of the page's text. Block boundaries and line breaks are spaces.
    features : ndarray of shape (node_count, FEATURE_COUNT)
        The columns from `CAPTION` on are left zero.
    layout : ndarray of shape (node_count, LAYOUT_WIDTH)
    """
    capacity = 0
    for index in range(1, len(markup)):
        capacity += (markup[index] == _LESS_THAN) & (markup[index - 1] != GREATER_THAN)
    capacity = min(capacity, max_node_count)
    text = np.empty(len(markup), np.uint32)
    features = np.zeros((capacity, column.FEATURE_COUNT), np.int64)
    layout = np.empty((capacity, column.LAYOUT_WIDTH), np.int64)
    stack = np.empty((max_depth + 1, _STACK_WIDTH), np.int64)
    sibling_counts = np.empty((max_depth + 1, _SIBLING_BUCKETS), np.int32)
    headers = np.empty((max_depth + 1, _MAX_TABLE_COLUMNS), np.int64)
    stack[0], sibling_counts[0] = 0, 0
    node_count = length = depth = common_depth = index = 0
    gap, needs_space = column.BLOCK_GAP, False
    while index < len(markup):
        start = index
        while index < len(markup) and markup[index] != _LESS_THAN:
            index += 1
        if index == len(markup):
            break
        text_start = length
        if start < index:
            length, needs_space = copy_text(markup, start, index, text, length, needs_space)
        if length > text_start:
            if node_count == capacity:
                return TOO_MANY_NODES, text, features, layout
            text_start += text[text_start] == SPACE
            row = layout[node_count]
            row[column.START], row[column.END] = text_start, length
            row[column.MARKUP_START], row[column.MARKUP_END] = start, index
            row[column.GAP], row[column.COMMON_DEPTH] = gap, common_depth
            node_text = text[text_start:length]
            _describe_node(node_text, stack, depth, headers, features[node_count], row)
            node_count, gap, common_depth = node_count + 1, column.FORMATTING_GAP, depth
        if markup[index + 1] == _EXCLAMATION or markup[index + 1] == _QUESTION:
            index = _find_declaration_end(markup, index) + 1
            continue
        is_end_tag = markup[index + 1] == SLASH
        index += 1 + is_end_tag
        tag = 0
        while markup[index] != SPACE and markup[index] != GREATER_THAN:
            tag = combine_hash(tag, int(markup[index]))
            index += 1
        attributes = hash_attributes(markup, index)
        index = attributes[0] + 1
        gap = max(gap, _classify_gap(tag))
        needs_space |= gap >= column.LINE_GAP
        if tag in _VOID:
            continue
        if is_end_tag:
            depth = max(depth - 1, 0)
            common_depth = min(common_depth, depth)
        elif depth == max_depth:
            return TOO_DEEP, text, features, layout
        else:
            sibling_counts[depth, tag % _SIBLING_BUCKETS] += 1
            sibling_index = int(sibling_counts[depth, tag % _SIBLING_BUCKETS])
            depth += 1
            sibling_counts[depth] = 0
            if tag == _TABLE:
                headers[depth] = 0
            _push_element(stack, depth, tag, sibling_index, attributes)
    return node_count, text[:length], features[:node_count], layout[:node_count]
