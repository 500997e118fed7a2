"""The fitted maps from items to features, which a model file stores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from askless.features.items import Items
from askless.features.linalg import normalize_rows
from askless.features.pipeline import FeaturePipeline
from askless.features.schema import InputSchema, ParsedInput
from askless.features.tfidf import MIN_ITEM_COUNT, Vocabulary, extract_word_terms
from askless.models.estimators import Matrix, downcast_indices
from askless.storage.stored_types import stored_type
from askless.tasks.classify.keywords import KeywordMatcher
from askless.tasks.classify.model import FeatureBatch

_MAX_TERM_COUNT = 100_000


@stored_type(
    "classify.dense_featurizer",
    {"pipeline": "pipeline", "keyword_matcher": "keyword_matcher", "label_count": "label_count"},
)
@dataclass(frozen=True)
class DenseFeaturizer:
    """Maps items to the pipeline's dense vectors and to keyword scores.

    Attributes
    ----------
    pipeline : FeaturePipeline
    keyword_matcher : KeywordMatcher or None
        None if items have no text.
    label_count : int
    """

    pipeline: FeaturePipeline
    keyword_matcher: KeywordMatcher | None
    label_count: int

    @property
    def schema(self) -> InputSchema:
        """The kind of input that the featurizer accepts."""
        return self.pipeline.schema

    def transform(self, items: Items, cache_vectors: bool = True) -> FeatureBatch:
        """Return the features of `items`, and cache new encoder vectors if `cache_vectors`."""
        return self.transform_parsed(self.schema.parse(items, cache_vectors))[0]

    def transform_parsed(self, parsed: ParsedInput) -> tuple[FeatureBatch, np.ndarray]:
        """Return the features, and the index of each item's nearest centroid."""
        vectors, centroid_indices = self.pipeline.transform(parsed)
        if self.keyword_matcher is None:
            keyword_scores = sparse.csr_array((len(vectors), self.label_count), dtype=np.float32)
        else:
            keyword_scores = self.keyword_matcher.compute_scores(parsed)
        return FeatureBatch(vectors, keyword_scores), centroid_indices

    def compute_matrix(self, items: Items, cache_vectors: bool = True) -> Matrix:
        """Return the input of a scikit-learn estimator, of shape (items, dimensions)."""
        return self.pipeline.transform(self.schema.parse(items, cache_vectors))[0]


@stored_type(
    "classify.term_featurizer",
    {
        "schema": "schema",
        "vocabulary": "vocabulary",
        "use_counts": "use_counts",
        "column_mask": "column_mask",
    },
)
@dataclass(frozen=True)
class TermFeaturizer:
    """Maps texts and tables to bags of words, and passes a matrix through.

    Attributes
    ----------
    schema : InputSchema
    vocabulary : Vocabulary or None
        None for a matrix.
    use_counts : bool
        Whether the output is term counts instead of L2-normalised TF-IDF.
    column_mask : numpy.ndarray or None
        For a matrix of counts, False for each column that is zeroed because it is too rare.
    """

    schema: InputSchema
    vocabulary: Vocabulary | None
    use_counts: bool
    column_mask: np.ndarray | None = None

    @classmethod
    def fit(cls, sample: Items, use_counts: bool) -> Self:
        """Fit to the terms or columns that occur in at least `MIN_ITEM_COUNT` items."""
        schema = InputSchema.fit(sample)
        if not isinstance(sample, pl.Series | pl.DataFrame):
            column_mask = (sample != 0).sum(axis=0) >= MIN_ITEM_COUNT if use_counts else None
            return cls(schema, None, use_counts, column_mask)
        parsed = schema.parse(sample)
        private_hashes = parsed.find_private_terms(extract_word_terms)
        counts, hashes = parsed.count_all_terms(extract_word_terms)
        vocabulary = Vocabulary.fit(counts, hashes, _MAX_TERM_COUNT, private_hashes)
        return cls(schema, vocabulary, use_counts)

    def compute_matrix(self, items: Items, cache_vectors: bool = True) -> Matrix:
        """Return the input of a scikit-learn estimator, of shape (items, features)."""
        parsed = self.schema.parse(items, cache_vectors)
        if self.vocabulary is None:
            matrix = parsed.numbers if parsed.matrix is None else parsed.matrix
            assert matrix is not None
            if self.column_mask is not None:
                matrix = matrix * self.column_mask
        elif self.use_counts:
            matrix = self.vocabulary.transform_counts(*parsed.count_all_terms(extract_word_terms))
        else:
            tfidf = self.vocabulary.transform_tfidf(*parsed.count_all_terms(extract_word_terms))
            matrix = normalize_rows(tfidf)
        return downcast_indices(matrix)


type Featurizer = DenseFeaturizer | TermFeaturizer
