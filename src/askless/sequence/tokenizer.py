"""Tokenization at every change of character class.

A token is a run of letters, a run of digits, one character of a script without spaces, or a run
of punctuation between spaces. Other punctuation belongs to the gap between two tokens. So a span
can end wherever the class changes, as in `2004;12:33-41`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numba
import numpy as np
import polars as pl
import regex

from askless.core.spans import Span
from askless.features.characters import encode_code_points
from askless.sequence.character_classes import (
    COMBINING,
    LOWERCASE,
    PUNCTUATION,
    SPACE,
    UNSPACED,
    UPPERCASE,
    classify_character,
    classify_code_points,
    lowercase_code_points,
)
from askless.sequence.token_features import compute_token_features

_VISIBLE_GRAPHEME_PATTERN = regex.compile(r"(?!\s)\X")


@dataclass(frozen=True)
class TokenBatch:
    """The concatenated tokens of some texts. Its length is the number of texts.

    Attributes
    ----------
    texts : polars.Series
    token_offsets : ndarray of shape (text_count + 1,)
        The index of each text's first token, and then the number of tokens.
    bounds : ndarray of shape (token_count, 2)
        The start and end of each token within its text, in code points.
    features : ndarray of shape (token_count, TEMPLATE_COUNT)
        The feature hashes of each token.
    """

    texts: pl.Series
    token_offsets: np.ndarray
    bounds: np.ndarray
    features: np.ndarray

    @classmethod
    def from_texts(
        cls, texts: pl.Series, split_on_whitespace: bool = False, keep_punctuation: bool = False
    ) -> Self:
        """Tokenize `texts`.

        With `split_on_whitespace`, only whitespace ends a token. With `keep_punctuation`, each
        punctuation mark and symbol is a token, so that only whitespace lies between tokens.
        """
        code_points, text_offsets = encode_code_points(texts)
        classes = classify_code_points(code_points)
        token_offsets, bounds = _find_token_bounds(
            classes, text_offsets, split_on_whitespace, keep_punctuation
        )
        features = compute_token_features(
            lowercase_code_points(code_points), classes, text_offsets, token_offsets, bounds
        )
        return cls(texts, token_offsets, bounds, features)

    def __len__(self) -> int:
        return len(self.token_offsets) - 1

    @property
    def token_count(self) -> int:
        """The number of tokens in all texts."""
        return len(self.bounds)

    @cached_property
    def lengths(self) -> np.ndarray:
        """The number of tokens in each text."""
        return np.diff(self.token_offsets)

    @cached_property
    def text_indices(self) -> np.ndarray:
        """The index of each token's text."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def get_token_slice(self, text_index: int) -> slice:
        """Return the rows of one text's tokens."""
        return slice(self.token_offsets[text_index], self.token_offsets[text_index + 1])

    def slice_tokens(self) -> pl.Series:
        """Return the text of each token."""
        starts, ends = self.bounds.T
        return self.texts[self.text_indices].str.slice(pl.Series(starts), pl.Series(ends - starts))

    def find_token_ranges(self, text_index: int, spans: Sequence[Span]) -> list[list[int]]:
        """Return each span's first token and exclusive last token, counted within the text.

        A token belongs to the span that holds its middle character, or the left one of two.
        """
        middles = (self.bounds[self.get_token_slice(text_index)].sum(axis=1) - 1) // 2
        return np.searchsorted(middles, [[span.start, span.end] for span in spans]).tolist()

    def sum_by_text(self, token_values: np.ndarray) -> np.ndarray:
        """Return the sum of `token_values` over each text."""
        return np.bincount(self.text_indices, token_values, len(self))

    def select_texts(self, mask: np.ndarray) -> Self:
        """Return the batch of the texts where `mask` is true."""
        rows, token_offsets = mask[self.text_indices], np.r_[0, np.cumsum(self.lengths[mask])]
        return type(self)(
            self.texts.filter(mask), token_offsets, self.bounds[rows], self.features[rows]
        )


def find_selectable_bounds(text: str) -> list[tuple[int, int]]:
    """Return the bounds of the word tokens of `text`, and of each punctuation mark or symbol.

    >>> find_selectable_bounds("-5.5 C++")
    [(0, 1), (1, 2), (2, 3), (3, 4), (5, 6), (6, 7), (7, 8)]
    """
    word_bounds = [
        (start, end)
        for start, end in TokenBatch.from_texts(pl.Series([text])).bounds.tolist()
        if classify_character(text[start]) != PUNCTUATION
    ]
    bounds, gap_start = list(word_bounds), 0
    for start, end in [*word_bounds, (len(text), len(text))]:
        marks = _VISIBLE_GRAPHEME_PATTERN.finditer(text, pos=gap_start, endpos=start)
        bounds += [mark.span() for mark in marks]
        gap_start = end
    return sorted(bounds)


@numba.njit(cache=True, nogil=True)
def _find_token_bounds(
    classes: np.ndarray, text_offsets: np.ndarray, split_on_whitespace: bool, keep_punctuation: bool
) -> tuple[np.ndarray, np.ndarray]:
    token_offsets = np.zeros(len(text_offsets), np.int64)
    bounds = np.empty((len(classes), 2), np.int32)
    token_count = 0
    for text_index in range(len(text_offsets) - 1):
        text_start, text_end = text_offsets[text_index], text_offsets[text_index + 1]
        end = text_start
        while end < text_end:
            start, end = end, end + 1
            if classes[start] == SPACE:
                continue
            while end < text_end and classes[end] != SPACE:
                if not (split_on_whitespace or _continues_token(classes[start], classes[end])):
                    break
                if keep_punctuation and classes[end] == PUNCTUATION:
                    break
                end += 1
            follows_space = start == text_start or classes[start - 1] == SPACE
            precedes_space = end == text_end or classes[end] == SPACE
            if (
                keep_punctuation
                or classes[start] != PUNCTUATION
                or (follows_space and precedes_space)
            ):
                bounds[token_count, 0] = start - text_start
                bounds[token_count, 1] = end - text_start
                token_count += 1
        token_offsets[text_index + 1] = token_count
    return token_offsets, bounds[:token_count]


@numba.njit(cache=True, nogil=True)
def _continues_token(first_class: int, next_class: int) -> bool:
    if next_class == COMBINING:
        return True
    if LOWERCASE <= first_class <= UPPERCASE:
        return LOWERCASE <= next_class <= UPPERCASE
    return next_class == first_class and first_class != UNSPACED
