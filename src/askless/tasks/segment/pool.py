"""The unlabelled strings, and the cached computations that don't depend on answers."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from askless.core.spans import Span
from askless.features.linalg import build_indicator_matrix, find_top_k, normalize_rows
from askless.features.tfidf import compute_idf
from askless.selection.coverage import compute_kernel_weights
from askless.sequence.counts import Counts, FeatureFrequencies, build_feature_matrix
from askless.sequence.examples import Examples
from askless.sequence.lattice import TAG_COUNT
from askless.sequence.questions import WhichFields
from askless.sequence.span_store import Parse, Spans, SpanStore
from askless.sequence.token_features import Template, get_templates
from askless.sequence.tokenizer import TokenBatch
from askless.tasks.segment.fields import Field
from askless.tasks.segment.hyperparameters import Hyperparameters

SIMILARITY_TEMPLATES = [
    Template.WORD,
    Template.SHAPE,
    Template.SHAPE_AND_GAP,
    Template.LEFT_SHAPE_BIGRAM,
]


class SequencePool:
    """The strings of a `Segmenter`, which all copies of it share.

    Attributes
    ----------
    texts : polars.Series
    fields : list of Field
    split_on_whitespace : bool
    hyperparameters : Hyperparameters
    random_order : ndarray
        A permutation of the indices of the distinct strings that are not blank.
    working_set : ndarray
        The prefix of `random_order` that is used for self-training and for queries.
    """

    def __init__(
        self,
        store: SpanStore,
        fields: list[Field],
        split_on_whitespace: bool,
        seed: int,
        hyperparameters: Hyperparameters,
    ) -> None:
        self.texts = store.texts
        self.fields = fields
        self.field_names = store.labels
        self.split_on_whitespace = split_on_whitespace
        self.hyperparameters = hyperparameters
        distinct_indices = np.unique(store.canonical_indices)
        distinct_indices = distinct_indices[~store.is_blank[distinct_indices]]
        self.random_order = np.random.default_rng(seed).permutation(distinct_indices)
        self.working_set = self._take_sample(size_factor=1)

    def build_examples(self, texts: pl.Series, parses: Sequence[Parse], tag_count: int) -> Examples:
        """Tokenize any `texts` like the pool, and encode their `parses`."""
        tokens = TokenBatch.from_texts(texts, self.split_on_whitespace)
        return Examples.from_parses(tokens, parses, self.field_names, tag_count)

    def encode_answers(
        self, answers: Iterable[tuple[WhichFields, Spans]], tag_count: int
    ) -> Examples:
        """Return an example per answered item, by index. A complete answer takes precedence."""
        parses: dict[int, Parse] = {}
        for question, spans in answers:
            if not question.partial or question.item not in parses:
                parses[question.item] = Parse(spans, is_complete=not question.partial)
        indices = sorted(parses)
        texts = self.texts[np.array(indices, np.intp)]
        return self.build_examples(texts, [parses[index] for index in indices], tag_count)

    @cached_property
    def background(self) -> FeatureFrequencies:
        """The tokens and the feature frequencies of the working set."""
        return FeatureFrequencies(self._tokenize_items(self.working_set))

    @cached_property
    def committee_candidates(self) -> TokenBatch:
        """The tokens of a longer prefix of `random_order` than the working set."""
        return self._tokenize_items(self._take_sample(self.hyperparameters.committee_sample_factor))

    @cached_property
    def kernel(self) -> np.ndarray:
        """The kernel matrix of the working set, from the cosines of binary TF-IDF vectors."""
        tokens = self.background.tokens
        _, token_features = build_feature_matrix(tokens.features[:, SIMILARITY_TEMPLATES])
        text_tokens = build_indicator_matrix(
            np.arange(tokens.token_count), tokens.lengths, tokens.token_count
        )
        text_features = (text_tokens @ token_features).sign()
        idf = compute_idf(text_features.sum(axis=0), len(tokens) + 1)
        vectors = normalize_rows(sparse.csr_array(text_features * idf))
        return compute_kernel_weights((vectors @ vectors.T).toarray())

    @cached_property
    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """The columns and the values of the largest entries in each row of `kernel`."""
        columns = find_top_k(self.kernel, self.hyperparameters.neighbour_count)
        return columns, np.take_along_axis(self.kernel, columns, axis=1)

    @cached_property
    def gazetteer_counts(self) -> Counts | None:
        """The fields' known values as pseudo-counts of words, which imply no context."""
        entries = [(value, field.name) for field in self.fields for value in field.values if value]
        if not entries:
            return None
        texts = pl.Series([value for value, _ in entries])
        parses = [Parse((Span(0, len(value), name),), is_complete=True) for value, name in entries]
        counts = Counts.from_examples(self.build_examples(texts, parses, TAG_COUNT))
        words = counts.select_features(get_templates(counts.feature_hashes) == Template.WORD)
        emissions = self.hyperparameters.known_value_weight * words.emissions
        return words.build_pseudo_counts(words.feature_hashes, emissions)

    def _tokenize_items(self, indices: np.ndarray) -> TokenBatch:
        return TokenBatch.from_texts(self.texts[indices], self.split_on_whitespace)

    def _take_sample(self, size_factor: int) -> np.ndarray:
        indices = self.random_order[: size_factor * self.hyperparameters.working_set_size]
        character_counts = np.cumsum(self.texts[indices].str.len_chars().to_numpy())
        return indices[
            character_counts <= size_factor * self.hyperparameters.working_set_characters
        ]
