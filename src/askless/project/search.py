"""Search of items by whole words and quoted phrases."""

import re
import unicodedata
from functools import cached_property

import numpy as np
import polars as pl
import regex
from numpy.typing import NDArray

from askless.features.tfidf import UNSPACED_SCRIPTS
from askless.tasks.items import ItemTable

_TERM = re.compile(r'["“”„«»]([^"“”„«»]*)["“”„«»]?|([^\s"“”„«»]+)')
_SPACED_WORD_CHARACTER = rf"[\p{{L}}\p{{M}}\p{{N}}--[{UNSPACED_SCRIPTS}]]"
_is_spaced_word_character = regex.compile(_SPACED_WORD_CHARACTER, regex.VERSION1).match
_NON_WORD_CHARACTER = f"[^{_SPACED_WORD_CHARACTER}]"


class ItemSearch:
    """Finds the items whose key columns contain every term of a query, ignoring case."""

    def __init__(self, items: ItemTable) -> None:
        self.items = items

    def find_items(self, query: str) -> NDArray[np.intp]:
        """Return the matching indices in order. An empty `query` matches every item.

        A term is a word or a quoted phrase. It matches whole words only, except in scripts that
        are written without spaces.
        """
        texts = self._texts.to_frame("text").with_row_index()
        for phrase, word in _TERM.findall(unicodedata.normalize("NFKC", query).lower()):
            if words := (phrase or word).split():
                # The literal search is far faster than the pattern, and leaves it little to do.
                texts = texts.filter(pl.col("text").str.contains(max(words, key=len), literal=True))
                texts = texts.filter(pl.col("text").str.contains(_build_pattern(words)))
        return texts["index"].to_numpy().astype(np.intp)

    @cached_property
    def _texts(self) -> pl.Series:
        # A phrase can't match across the separator of two columns.
        joined = pl.concat_str(pl.all(), separator="\0").str.normalize("NFKC").str.to_lowercase()
        return self.items.key_table.select(joined).to_series()


def _build_pattern(words: list[str]) -> str:
    start = f"(?:^|{_NON_WORD_CHARACTER})" if _is_spaced_word_character(words[0][0]) else ""
    end = f"(?:$|{_NON_WORD_CHARACTER})" if _is_spaced_word_character(words[-1][-1]) else ""
    return start + r"\s+".join(map(pl.escape_regex, words)) + end
