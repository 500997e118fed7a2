"""The division of documents into passages that a person, or an encoder, reads at once.

Projects store passages as offsets, so a change here only changes which questions are asked.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl
import regex

MAX_PASSAGE_CHARACTERS = 600
_MIN_PASSAGE_CHARACTERS = 150
_BOUNDARY_PATTERNS = [
    regex.compile(pattern, regex.REVERSE)
    for pattern in (
        r"\n\s*\n",
        # A full stop after a short capitalised word may end an abbreviation, as in "Acme Inc."
        r"(?<!\b\p{Lu}\p{L}{0,3})[.!?][\p{Pe}\p{Pf}\"']*\s+(?!\p{Ll}|\s)|[\u3002\uff01\uff1f]",
        r"\n|\p{Sentence_Terminal}\s",
        r"[,;:]\s",
        r"\s",
        r"\p{P}",
    )
]
"""In order of preference. Each finds its last match."""
_WHITESPACE = regex.compile(r"\s")
_VISIBLE = regex.compile(r"\S")
_CACHED_DOCUMENT_COUNT = 256
_LAST_WHITESPACE = regex.compile(r"\s", regex.REVERSE)


class Passage(NamedTuple):
    """The range from `start` to `end` of `document`."""

    document: str
    start: int
    end: int

    @property
    def text(self) -> str:
        """The passage's own characters."""
        return self.document[self.start : self.end]

    def add_context(self, max_characters: int) -> Passage:
        """Return the passage with up to `max_characters` on each side, cut at whitespace."""
        start = max(self.start - max_characters, 0)
        end = min(self.end + max_characters, len(self.document))
        if start > 0 and (match := _WHITESPACE.search(self.document, start, self.start)):
            start = match.end()
        if end < len(self.document) and (
            match := _LAST_WHITESPACE.search(self.document, self.end, end)
        ):
            end = match.start()
        return Passage(self.document, start, end)


def split_passages(document: str) -> list[Passage]:
    """Return one or more passages that tile `document`, ending at paragraphs or sentences.

    Whitespace at a passage's edges doesn't count towards its length, so none is blank unless the
    document is.

    >>> [passage[1:] for passage in split_passages("It rained all day. " * 40)]
    [(0, 589), (589, 760)]
    """
    passages, start, visible_end = [], 0, len(document.rstrip())
    while (visible := _VISIBLE.search(document, start)) and (
        (last := visible.start() + MAX_PASSAGE_CHARACTERS) < visible_end
    ):
        first = visible.start() + _MIN_PASSAGE_CHARACTERS
        matches = (pattern.search(document, first, last) for pattern in _BOUNDARY_PATTERNS)
        end = next((match.end() for match in matches if match), last)
        passages.append(Passage(document, start, end))
        start = end
    return [*passages, Passage(document, start, len(document))]


def iter_random_passages(
    documents: pl.Series, indices: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[int, Passage]]:
    """Yield each passage of the documents at `indices` with its index, in uniformly random order.

    A document is split only once it is drawn: it has a slot for each passage that it could have.
    """
    lengths = documents[indices].str.len_chars().to_numpy().astype(np.int64)
    slot_counts = np.where(
        lengths > MAX_PASSAGE_CHARACTERS, lengths // _MIN_PASSAGE_CHARACTERS + 1, 1
    )
    slot_offsets = np.r_[0, np.cumsum(slot_counts)]
    get_passages = lru_cache(_CACHED_DOCUMENT_COUNT)(lambda index: split_passages(documents[index]))
    for slot in rng.permutation(slot_offsets[-1]):
        row = np.searchsorted(slot_offsets, slot, side="right") - 1
        passages = get_passages(index := int(indices[row]))
        if slot - slot_offsets[row] < len(passages):
            yield index, passages[slot - slot_offsets[row]]
