"""How a value is cut from the text that starts at a node."""

import re
from dataclasses import dataclass

import regex

from askless.storage.stored_types import stored_type
from askless.tasks.pages import features as column
from askless.tasks.pages.document import Page

EXTENTS = {
    "phrase": "the text with its formatting",
    "node": "the text node",
    "line": "the rest of the line",
    "block": "the rest of the block",
    "caption": "the text up to the next template text",
    "container": "the rest of the enclosing element",
    "outer-container": "the rest of the second enclosing element",
    "third-container": "the rest of the third enclosing element",
}
"""The description of each way to extend a node over the following ones, the default first."""

_NUMBER = r"[-+]?\d+(?:[.,]\d+)*"
PATTERNS = {
    "amount": regex.compile(rf"\p{{Sc}} ?{_NUMBER}|{_NUMBER} ?\p{{Sc}}"),
    "number": regex.compile(rf"(?<![\d\p{{L}}]-?){_NUMBER}|\d+(?:[.,]\d+)*"),
    "code": regex.compile(r"\d+(?:[-./:]\d+)+"),
    "year": regex.compile(r"\b[12]\d{3}\b"),
    "first word": regex.compile(r"[^ ]*[^ ,;]"),
    "last word": regex.compile(r"(?r)[^ ]+"),
}
"""Named, so that a model file holds no regular expression."""

_CONTAINER_LEVELS = {"block": 0, "container": 1, "outer-container": 2, "third-container": 3}
_MAX_GAPS = {"phrase": column.FORMATTING_GAP, "line": column.INLINE_GAP}


def find_last_node(page: Page, node: int, extent: str) -> int:
    """Return the last node of the `extent` that starts at `node`."""
    layout, last = page.layout, node
    while extent != "node" and last + 1 < len(layout):
        if extent in _MAX_GAPS:
            is_continued = layout[last + 1, column.GAP] <= _MAX_GAPS[extent]
            if is_continued and extent == "phrase":
                is_continued = not layout[last + 1, column.FLAGS] & column.IS_CAPTION
        elif extent == "caption":
            is_continued = not (
                page.features[last + 1, column.IS_TEMPLATE]
                and layout[last + 1, column.FLAGS] & column.HAS_LETTER
            )
        else:
            min_depth = layout[node, column.BLOCK_DEPTH] - _CONTAINER_LEVELS[extent]
            is_continued = layout[last + 1, column.COMMON_DEPTH] >= min_depth
        if not is_continued:
            break
        last += 1
    return last


@stored_type(
    "pages.slicer",
    {
        "extent": "extent",
        "prefix": "prefix",
        "prefix_index": "prefix_index",
        "suffix": "suffix",
        "is_last_suffix": "is_last_suffix",
        "pattern": "pattern",
        "separators": "separators",
    },
)
@dataclass(frozen=True)
class Slicer:
    """Left and right delimiters, as in Kushmerick's LR wrappers. They apply in this order.

    Attributes
    ----------
    extent : str
        A key of `EXTENTS`.
    prefix : str
        The text before the value. Without it there is no value.
    prefix_index : int
        Which occurrence of `prefix` counts, from 0. The last is -1.
    suffix : str
        The text after the value. Without it the value runs to the end of the extent.
    is_last_suffix : bool
        Whether the last occurrence of `suffix` counts, instead of the first.
    separators : str
        The texts between several values, one a line.
    pattern : str
        A key of `PATTERNS`, whose first match is the value.
    """

    extent: str = "phrase"
    prefix: str = ""
    prefix_index: int = 0
    suffix: str = ""
    is_last_suffix: bool = False
    separators: str = ""
    pattern: str = ""

    def slice_node(self, page: Page, node: int) -> list[tuple[int, int]]:
        """Return the start and end in `page.text` of each value that starts from `node`."""
        end = page.layout[find_last_node(page, node, self.extent), column.END]
        return self.slice_text(page.text, int(page.layout[node, column.START]), int(end))

    def slice_text(self, text: str, start: int, end: int) -> list[tuple[int, int]]:
        """Return the start and end of each value in `text[start:end]`."""
        if self.prefix:
            find_prefix = text.rfind if self.prefix_index < 0 else text.find
            for _ in range(max(self.prefix_index, 0) + 1):
                if (index := find_prefix(self.prefix, start, end)) < 0:
                    return []
                start = index + len(self.prefix)
        if self.suffix:
            find_suffix = text.rfind if self.is_last_suffix else text.find
            if (index := find_suffix(self.suffix, start + 1, end)) >= 0:
                end = index
        spans = []
        if self.separators:
            separator = re.compile("|".join(map(re.escape, self.separators.split("\n"))))
            for match in separator.finditer(text, start, end):
                spans.append((start, match.start()))
                start = match.end()
        trimmed = (self._trim_span(text, *span) for span in (*spans, (start, end)))
        return [(start, end) for start, end in trimmed if start < end]

    def describe(self) -> str:
        """Return the steps as a phrase."""
        ordinal = {0: "", -1: "the last "}.get(
            self.prefix_index, f"no. {self.prefix_index + 1} of "
        )
        separators = " or ".join(map(repr, self.separators.split("\n")))
        steps = [
            EXTENTS[self.extent],
            self.prefix and f"after {ordinal}{self.prefix!r}",
            self.suffix and f"before {'the last ' * self.is_last_suffix}{self.suffix!r}",
            self.separators and f"split at {separators}",
            self.pattern and f"only the {self.pattern}",
        ]
        return ", ".join(filter(None, steps))

    def _trim_span(self, text: str, start: int, end: int) -> tuple[int, int]:
        if start < end:
            start, end = start + (text[start] == " "), end - (text[end - 1] == " ")
        if self.pattern and start < end:
            match = PATTERNS[self.pattern].search(text[start:end])
            return (start + match.start(), start + match.end()) if match else (start, start)
        return start, end
