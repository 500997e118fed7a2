"""Tokenisation, hashed term counts and TF-IDF, for any script.

Only the CRC-32 hashes of terms are stored. A hash can be reversed by a dictionary search, so a
vocabulary omits the terms that occur in a single item.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import numpy as np
import polars as pl
import regex
from scipy import sparse

from askless.features.linalg import build_indicator_matrix
from askless.storage.stored_types import stored_type

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
"""The scripts that have no spaces between words, as the body of a regex character class."""

MIN_ITEM_COUNT = 2
"""A model stores a term, category or exact number only if this many distinct items have it."""

_TOKEN_PATTERN = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*|[!?]|\p{So}"
_UNSPACED_PATTERN = regex.compile(f"[{UNSPACED_SCRIPTS}]")
_MAX_CHARACTER_COUNT = 20_000
_UNUSED_HASH = -1

# Model files store the hashes of the terms that these lengths produce.
_MIN_PLURAL_LENGTH = 4
_STEM_LENGTH = 5
_MIN_COMPOUND_LENGTH = 13
_COMPOUND_NGRAM_LENGTH = 6
_NON_ASCII_NGRAM_LENGTH = 4

type TermExtractor = Callable[[str], Iterable[str]]
"""A function from a token to its terms."""


def tokenize(texts: pl.Series) -> pl.Series:
    """Return each text's list of NFKC-normalised, lower-case tokens.

    Examples
    --------
    >>> tokenize(pl.Series(["Où est-il?"])).to_list()
    [['où', 'est', 'il', '?']]
    """
    normalized = texts.str.slice(0, _MAX_CHARACTER_COUNT).str.normalize("NFKC").str.to_lowercase()
    return normalized.str.extract_all(_TOKEN_PATTERN)


def extract_subword_terms(token: str) -> list[str]:
    """Return the singular form and prefix stem of an ASCII token, or else character n-grams.

    A long ASCII word is likely to be a compound, and also yields n-grams.

    Examples
    --------
    >>> extract_subword_terms("payments"), extract_subword_terms("退款")
    (['payment', 'payme-'], ['退', '款', '退款'])
    """
    if not token.isascii():
        if _UNSPACED_PATTERN.search(token):
            return [ngram for length in (1, 2, 3) for ngram in _extract_ngrams(token, length)]
        return [token, *_extract_ngrams(f"<{token}>", _NON_ASCII_NGRAM_LENGTH)]
    is_plural = len(token) >= _MIN_PLURAL_LENGTH and token[-1] == "s" and token[-2] != "s"
    word = token[:-1] if is_plural else token
    terms = [word]
    if len(word) >= _STEM_LENGTH:
        terms.append(f"{word[:_STEM_LENGTH]}-")
    if len(word) >= _MIN_COMPOUND_LENGTH and word.isalpha():
        terms += _extract_ngrams(word, _COMPOUND_NGRAM_LENGTH)
    return terms


def extract_word_terms(token: str) -> list[str]:
    """Return the token itself, or its character bigrams if its script has no spaces."""
    if len(token) > 1 and _UNSPACED_PATTERN.search(token):
        return _extract_ngrams(token, 2)
    return [token]


def count_terms(
    token_lists: pl.Series, extract_terms: TermExtractor
) -> tuple[sparse.csr_array, np.ndarray]:
    """Build a document-term matrix.

    Parameters
    ----------
    token_lists : polars.Series
        A list of tokens for each document.
    extract_terms : callable
        Maps a token to its terms. It is called once for each distinct token.

    Returns
    -------
    counts : scipy.sparse.csr_array
        Shape (documents, terms).
    hashes : numpy.ndarray
        The hash of each column's term, in ascending order.
    """
    tokens = token_lists.explode().drop_nulls()
    distinct_tokens = tokens.unique().sort()
    token_indices = np.zeros(0, np.int32)
    if len(tokens):
        token_indices = tokens.cast(pl.Enum(distinct_tokens)).to_physical().to_numpy()
    document_tokens = build_indicator_matrix(
        token_indices, token_lists.list.len().to_numpy(), len(distinct_tokens)
    )
    hash_lists = [
        [crc32(term.encode()) for term in extract_terms(token)]
        for token in distinct_tokens.to_list()
    ]
    all_hashes = np.array([value for values in hash_lists for value in values], np.int64)
    hashes, term_indices = np.unique(all_hashes, return_inverse=True)
    token_terms = build_indicator_matrix(term_indices, list(map(len, hash_lists)), len(hashes))
    return document_tokens @ token_terms, hashes


def select_frequent_terms(document_frequencies: np.ndarray, max_count: int) -> np.ndarray:
    """Return the sorted indices of the most frequent terms that reach `MIN_ITEM_COUNT`."""
    indices = np.sort(np.argsort(-document_frequencies, kind="stable")[:max_count])
    return indices[document_frequencies[indices] >= MIN_ITEM_COUNT]


def compute_idf(
    document_frequencies: np.ndarray, document_count: int | np.ndarray, smooth: bool = False
) -> np.ndarray:
    """Compute the inverse document frequency of each term.

    Parameters
    ----------
    document_frequencies : numpy.ndarray
        df, the number of documents that contain each term.
    document_count : int or numpy.ndarray
        n, including any pseudo-count. ``n + df`` gives the variant ``log(1 + n / df)``.
    smooth : bool, default False
        If true, ``1 + log((1 + n) / (1 + df))``, as in scikit-learn's `TfidfTransformer`.
        Otherwise ``log(n / max(df, 1))``.

    Returns
    -------
    numpy.ndarray
        float32, with the shape of `document_frequencies`.
    """
    if smooth:
        idf = 1 + np.log((1 + document_count) / (1 + document_frequencies))
        return idf.astype(np.float32)
    return np.log(document_count / np.maximum(document_frequencies, 1), dtype=np.float32)


@stored_type("features.vocabulary", {"term_hashes": "term_hashes", "idf": "idf"})
@dataclass(frozen=True)
class Vocabulary:
    """The terms that have a feature column, as ascending hashes, and their smoothed IDF."""

    term_hashes: np.ndarray
    idf: np.ndarray

    @classmethod
    def fit(
        cls,
        counts: sparse.csr_array,
        hashes: np.ndarray,
        max_count: int,
        excluded_hashes: np.ndarray | None = None,
    ) -> Self:
        """Select the most frequent terms among those in at least `MIN_ITEM_COUNT` rows.

        Parameters
        ----------
        counts, hashes
            The result of `count_terms`.
        max_count : int
            The maximum number of terms.
        excluded_hashes : numpy.ndarray, optional
            Terms to omit whatever their frequency.

        Returns
        -------
        Vocabulary
            Never empty, since estimators reject a matrix without columns: if no term qualifies,
            it has one column that no term maps to.
        """
        frequencies = np.bincount(counts.indices, minlength=len(hashes))
        if excluded_hashes is not None:
            frequencies[np.isin(hashes, excluded_hashes)] = 0
        indices = select_frequent_terms(frequencies, max_count)
        if not len(indices):
            return cls(np.array([_UNUSED_HASH], np.int64), np.ones(1, np.float32))
        return cls(hashes[indices], compute_idf(frequencies[indices], counts.shape[0], smooth=True))

    def transform_counts(self, counts: sparse.csr_array, hashes: np.ndarray) -> sparse.csr_array:
        """Map the result of `count_terms` to this vocabulary's columns, dropping other terms."""
        _, source_indices, target_indices = np.intersect1d(
            hashes, self.term_hashes, assume_unique=True, return_indices=True
        )
        ones = np.ones(len(target_indices), np.float32)
        shape = (len(hashes), len(self.term_hashes))
        return counts @ sparse.csr_array((ones, (source_indices, target_indices)), shape=shape)

    def transform_tfidf(self, counts: sparse.csr_array, hashes: np.ndarray) -> sparse.csr_array:
        """Return sublinear TF-IDF, ``(1 + log(count)) * idf``, without row normalisation."""
        matrix = self.transform_counts(counts, hashes)
        matrix.data = (1 + np.log(matrix.data)) * self.idf[matrix.indices]
        return matrix


def _extract_ngrams(token: str, length: int) -> list[str]:
    return [token[start : start + length] for start in range(len(token) - length + 1)]
