"""Rules in words."""

import re
from collections.abc import Iterable

import numpy as np

from askless.tasks.pages import features as column
from askless.tasks.pages.document import Page
from askless.tasks.pages.slicer import Slicer

MAX_QUOTED_CHARACTERS = 40
_TEXT_CONDITIONS = {
    column.CAPTION: "after the caption {}",
    column.HEADING: "under the heading {}",
    column.COLUMN_HEADER: "in the column {}",
    column.PREVIOUS_TEXT: "directly after {}",
    column.NEXT_CAPTION: "before the caption {}",
    column.NEXT_TEXT: "directly before {}",
}
_PATH_CONDITIONS = {
    column.TAG_PATH: "at the tag path of {}",
    column.CLASS_PATH: "at the class path of {}",
    column.INDEXED_PATH: "at the absolute position of {}",
    column.BLOCK_PATH: "at the block path of {}",
    column.PARENT_TAG: "in the innermost tag of {}",
    column.PARENT: "in the innermost element of {}",
    column.TWO_ANCESTORS: "in the innermost two elements of {}",
    column.THREE_ANCESTORS: "in {}",
    column.PARENT_ATTRIBUTES: "with the attributes or link directory of {}",
    column.NEAREST_CLASS: "under the nearest class of {}",
    column.CLASS_PREFIX: "under a class that starts like the nearest of {}",
    column.NEAREST_ID: "under the nearest id of {}",
    column.RELATIVE_PATH: "at the position of {} under its nearest class or id",
    column.PARENT_INDEX: "at the sibling index of {}",
    column.BLOCK_INDEX: "in a block at the sibling index of {}",
    column.ROW_INDEX: "in a row at the sibling index of {}",
}
_HASH_COLUMNS = [column.TEXT_HASH, column.CAPTION_HASH]
_DESCRIBED_ANCESTOR_COUNT = 3


def describe_rule(columns: Iterable[int], page: Page, node: int, slicer: Slicer) -> str:
    """Describe the rule that selects nodes whose `columns` equal those of `node`."""
    conditions = [_describe_condition(index, page, node) for index in dict.fromkeys(columns)]
    return ", ".join(conditions) + ("" if slicer == Slicer() else f"; takes {slicer.describe()}")


def _describe_condition(index: int, page: Page, node: int) -> str:
    value, words = page.features[node, index], re.sub(r"\d", "9", page.get_node_text(node)).split()
    if index in _PATH_CONDITIONS:
        return _PATH_CONDITIONS[index].format(_format_selector(page, node))
    if index in _TEXT_CONDITIONS:
        return _TEXT_CONDITIONS[index].format(_quote_hashed_text(page, value))
    match index:
        case column.CAPTION_DISTANCE:
            caption = page.features[node, column.CAPTION]
            earlier = np.flatnonzero(page.layout[:node, column.CAPTION_HASH] == caption)
            distance = node - (earlier[-1] if len(earlier) else -1)
            return f"text no. {distance} after the caption {_quote_hashed_text(page, caption)}"
        case column.INDEX_IN_BLOCK:
            return f"text no. {value + 1} of its block"
        case column.PATH_OCCURRENCE:
            return f"text no. {value + 1} with its class path"
        case column.SHAPE | column.COARSE_SHAPE:
            return f"shaped like {_quote_text(''.join(map(_mask_character, ' '.join(words))))}"
        case column.FIRST_WORD:
            return f"starting like {_quote_text(words[0])}"
        case column.LAST_WORD:
            return f"ending like {_quote_text(words[-1])}"
        case column.PREVIOUS_ELEMENT:
            return f"after a text in {_format_selector(page, node - 1)}"
        case column.NEXT_ELEMENT:
            return f"before a text in {_format_selector(page, node + 1)}"
        case column.IS_TEMPLATE:
            return "a recurring text" if value else "not a recurring text"
    return "part of the title" if value else "not part of the title"


def _mask_character(character: str) -> str:
    return "x" if character.isalpha() else character


def _quote_text(text: str) -> str:
    return repr(text[:MAX_QUOTED_CHARACTERS] + "…" * (len(text) > MAX_QUOTED_CHARACTERS))


def _quote_hashed_text(page: Page, text_hash: int) -> str:
    nodes = np.flatnonzero((page.layout[:, _HASH_COLUMNS] == text_hash).any(axis=1))
    return _quote_text(page.get_node_text(nodes[0])) if len(nodes) else "(none)"


def _format_selector(page: Page, node: int) -> str:
    """Return the innermost ancestors of `node` in CSS syntax."""
    if not 0 <= node < len(page):
        return "(none)"
    return " > ".join(page.list_ancestors(node)[-_DESCRIBED_ANCESTOR_COUNT:])
