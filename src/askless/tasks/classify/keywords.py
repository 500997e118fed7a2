"""Zero-shot evidence from label names, descriptions and keywords."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
import regex
from scipy import sparse

from askless.features.linalg import build_indicator_matrix
from askless.features.pipeline import FeaturePipeline
from askless.features.schema import ParsedInput
from askless.features.tfidf import Vocabulary, compute_idf
from askless.storage.stored_types import stored_type
from askless.taxonomy.taxonomy import Taxonomy

MIN_KEYWORD_SCORE = 0.05
"""Scores up to this are dropped. Changing it changes every saved model's output."""

_WORD_BOUNDARY = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|[\s_./-]+")


def format_label_name(taxonomy: Taxonomy, label: str) -> str:
    """Return a label's name as words: "credit score" for "credit_score"."""
    return _WORD_BOUNDARY.sub(" ", taxonomy.get_name(label)).strip()


def embed_label_names(taxonomy: Taxonomy, pipeline: FeaturePipeline) -> np.ndarray:
    """Embed each label's name, description and keywords. The shape is (labels, dimensions).

    A name that several labels share is prefixed with that of the parent.
    """
    names = [format_label_name(taxonomy, label) for label in taxonomy.labels]
    _, inverse, counts = np.unique(names, return_inverse=True, return_counts=True)
    texts = []
    for label, name, is_shared in zip(taxonomy.labels, names, counts[inverse] > 1, strict=True):
        parents = taxonomy.get_ancestors(label)[:1] if is_shared else []
        phrases = [
            *(format_label_name(taxonomy, parent) for parent in parents),
            name,
            taxonomy.descriptions.get(label, ""),
            *taxonomy.keywords.get(label, ()),
        ]
        texts.append(", ".join(filter(None, phrases)))
    return pipeline.embed_label_texts(pl.Series(texts))


@stored_type(
    "classify.keyword_matcher",
    {
        "vocabulary": "vocabulary",
        "term_indices": "term_indices",
        "phrase_indices": "phrase_indices",
        "term_weights": "term_weights",
        "phrase_label_indices": "phrase_label_indices",
    },
)
@dataclass(frozen=True)
class KeywordMatcher:
    """Scores the IDF-weighted overlap of a text with each label's phrases: name and keywords.

    Attributes
    ----------
    vocabulary : Vocabulary
        The terms of all phrases.
    term_indices, phrase_indices, term_weights : numpy.ndarray
        A (terms, phrases) matrix in coordinate format. The weights of a phrase sum to 1.
    phrase_label_indices : numpy.ndarray of shape (phrases,)
        The label of each phrase.
    """

    vocabulary: Vocabulary
    term_indices: np.ndarray
    phrase_indices: np.ndarray
    term_weights: np.ndarray
    phrase_label_indices: np.ndarray

    @classmethod
    def fit(cls, taxonomy: Taxonomy, sample: ParsedInput) -> Self:
        """Weight the terms of each phrase by their squared TF-IDF, with IDF from `sample`."""
        phrases, label_indices = [], []
        for label_index, label in enumerate(taxonomy.labels):
            for phrase in (format_label_name(taxonomy, label), *taxonomy.keywords.get(label, ())):
                phrases.append(phrase)
                label_indices.append(label_index)
        phrase_counts, hashes = ParsedInput(pl.Series(phrases)).word_counts
        unweighted = Vocabulary(hashes, np.ones(len(hashes), np.float32))
        sample_counts = unweighted.transform_counts(*sample.word_counts)
        document_frequencies = np.bincount(sample_counts.indices, minlength=len(hashes))
        # For privacy, the stored IDF must not distinguish a term in one item from a term in none.
        document_frequencies[np.isin(hashes, sample.find_private_terms())] = 0
        idf = compute_idf(document_frequencies, sample_counts.shape[0], smooth=True)
        vocabulary = Vocabulary(hashes, idf)
        squares = vocabulary.transform_tfidf(phrase_counts, hashes).power(2).tocoo()
        weights = (squares.data / squares.sum(axis=1)[squares.row]).astype(np.float32)
        return cls(vocabulary, squares.col, squares.row, weights, np.array(label_indices))

    def compute_scores(self, parsed: ParsedInput) -> sparse.csr_array:
        """Return scores from 0 to 1, of shape (texts, labels).

        A phrase scores the squared sum of the weights of its terms that occur in the text, and a
        label the sum of its phrases' scores.
        """
        occurrences = self.vocabulary.transform_counts(*parsed.word_counts).sign()
        scores = (occurrences @ self._term_to_phrase).power(2) @ self._phrase_to_label
        scores.data = np.minimum(scores.data, 1) * (scores.data > MIN_KEYWORD_SCORE)
        scores.eliminate_zeros()
        return sparse.csr_array(scores)

    @cached_property
    def _term_to_phrase(self) -> sparse.csr_array:
        shape = len(self.vocabulary.term_hashes), len(self.phrase_label_indices)
        coordinates = self.term_indices, self.phrase_indices
        return sparse.csr_array((self.term_weights, coordinates), shape=shape)

    @cached_property
    def _phrase_to_label(self) -> sparse.csr_array:
        label_indices = self.phrase_label_indices
        row_lengths = np.ones(len(label_indices), np.intp)
        return build_indicator_matrix(label_indices, row_lengths, int(label_indices.max()) + 1)
