"""Dense feature blocks, one for each part of a parsed input, with row norms of about 1."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from askless.encoders.cache import encode_with_cache
from askless.encoders.registry import get_stored_encoder
from askless.features.balancing import compute_balancing_divisors
from askless.features.hyperparameters import Hyperparameters
from askless.features.linalg import compute_truncated_svd, normalize_rows
from askless.features.schema import ParsedInput
from askless.features.tfidf import (
    MIN_ITEM_COUNT,
    Vocabulary,
    compute_idf,
    count_terms,
    select_frequent_terms,
)
from askless.storage.stored_types import stored_type

# Model files don't store these four, so changing one changes the predictions of saved models.
_NON_LATIN_ATTENUATION = 0.8
_RADIAL_BASIS_COUNT = 7
_RADIAL_BASIS_WEIGHT = 0.5
_MISSING_VALUE_WEIGHT = 0.5

_EPSILON = 1e-12
_MIN_EMBEDDING_STD = 1e-3
"""A smaller total is rounding error, which must not be amplified."""


@stored_type(
    "features.embedding_block", {"encoder_name": "encoder_name", "mean": "mean", "scale": "scale"}
)
@dataclass(frozen=True)
class EmbeddingBlock:
    """Centred unit vectors from a text encoder, times a factor for each dimension (None is 1).

    If the encoder is `latin_script_only`, a vector shrinks linearly with the fraction of the
    text's letters that are not Latin.
    """

    encoder_name: str
    mean: np.ndarray
    scale: np.ndarray | None = None

    @classmethod
    def fit(cls, texts: pl.Series, encoder_name: str, hyperparameters: Hyperparameters) -> Self:
        """Compute the mean unit vector of `texts`, and balance the dimensions.

        An anisotropic encoder's centred vectors are short, so the term features would outweigh
        them. They are scaled up to `min_embedding_norm`.
        """
        encoder = get_stored_encoder(encoder_name)
        vectors = normalize_rows(encode_with_cache(encoder, texts.to_list()))
        stds = vectors.std(axis=0)
        balanced_stds = stds / (divisors := compute_balancing_divisors(vectors, hyperparameters))
        norm = np.clip(np.linalg.norm(stds), hyperparameters.min_embedding_norm, None)
        scale = norm / max(np.linalg.norm(balanced_stds), _MIN_EMBEDDING_STD) / divisors
        return cls(encoder_name, vectors.mean(axis=0), scale.astype(np.float32))

    def transform(self, parsed: ParsedInput) -> np.ndarray:
        """Return features of shape (items, encoder dimensions)."""
        assert parsed.texts is not None
        encoder = get_stored_encoder(self.encoder_name)
        vectors = encode_with_cache(encoder, parsed.texts.to_list(), store=parsed.cache_vectors)
        features = normalize_rows(vectors) - self.mean
        if self.scale is not None:
            features *= self.scale
        if encoder.latin_script_only:
            non_latin_counts = parsed.texts.str.count_matches(r"[\p{L}--\p{Latin}]")
            fractions = non_latin_counts / parsed.texts.str.count_matches(r"\p{L}").clip(1)
            scales = 1 - _NON_LATIN_ATTENUATION * fractions.to_numpy().astype(np.float32)
            features *= scales[:, None]
        return features


@stored_type(
    "features.lsa_block",
    {
        "vocabulary": "vocabulary",
        "column_indices": "column_indices",
        "components": "components",
        "weight": "weight",
        "count_idf": "count_idf",
    },
)
@dataclass(frozen=True)
class LsaBlock:
    """Latent semantic analysis (truncated SVD) of TF-IDF terms or of a sparse matrix."""

    vocabulary: Vocabulary | None
    """None if the input is a sparse matrix."""
    column_indices: np.ndarray
    """The columns that are used from a sparse matrix. Empty for texts."""
    components: np.ndarray
    """The right singular vectors, with shape (terms, components)."""
    weight: float
    count_idf: np.ndarray | None = None
    """If the sparse matrix holds counts, the IDF of each used column. Others are used as given."""

    @classmethod
    def fit(
        cls,
        parsed: ParsedInput,
        component_count: int,
        weight: float,
        rng: np.random.Generator,
        hyperparameters: Hyperparameters,
    ) -> Self:
        """Select the most frequent terms or columns, and decompose their unit rows."""
        max_term_count = hyperparameters.max_term_count
        vocabulary, column_indices, count_idf = None, np.zeros(0, np.int64), None
        if parsed.matrix is None:
            private_hashes = parsed.find_private_terms()
            vocabulary = Vocabulary.fit(*parsed.word_counts, max_term_count, private_hashes)
            terms = vocabulary.transform_tfidf(*parsed.word_counts)
        else:
            matrix = sparse.csr_array(parsed.matrix)
            column_indices = select_frequent_terms(np.bincount(matrix.indices), max_term_count)
            terms = matrix[:, column_indices]
            if _holds_counts(terms):
                frequencies = (terms != 0).sum(axis=0)
                count_idf = compute_idf(frequencies, terms.shape[0], smooth=True)
                count_idf -= hyperparameters.count_idf_reduction
                terms = _weight_counts(terms, count_idf)
        if terms.nnz:
            components = compute_truncated_svd(normalize_rows(terms), component_count, rng)
        else:
            components = np.zeros((terms.shape[1], 1), np.float32)
        return cls(vocabulary, column_indices, components, weight, count_idf)

    def transform(self, parsed: ParsedInput) -> np.ndarray:
        """Return features of shape (items, components)."""
        return self.weight * normalize_rows(self.extract_terms(parsed) @ self.components)

    def extract_terms(self, parsed: ParsedInput) -> sparse.csr_array:
        """Return the matrix before projection, with shape (items, terms)."""
        if self.vocabulary is not None:
            return self.vocabulary.transform_tfidf(*parsed.word_counts)
        assert parsed.matrix is not None
        terms = sparse.csr_array(parsed.matrix[:, self.column_indices])
        return terms if self.count_idf is None else _weight_counts(terms, self.count_idf)


@stored_type("features.category_block", {"vocabulary": "vocabulary", "weight": "weight"})
@dataclass(frozen=True)
class CategoryBlock:
    """One-hot encoding of the most frequent values of the categorical columns."""

    vocabulary: Vocabulary
    weight: float

    @classmethod
    def fit(cls, categories: pl.Series, max_category_count: int, weight: float) -> Self:
        """Select the most frequent of the ``column=value`` strings."""
        return cls(Vocabulary.fit(*_count_categories(categories), max_category_count), weight)

    def transform(self, parsed: ParsedInput) -> np.ndarray:
        """Return features of shape (items, categories)."""
        assert parsed.categories is not None
        counts = self.vocabulary.transform_counts(*_count_categories(parsed.categories))
        return self.weight * counts.toarray()


@stored_type("features.numeric_block", {"quantiles": "quantiles", "weight": "weight"})
@dataclass(frozen=True)
class NumericBlock:
    """A quantile transform, which is invariant to scale and robust to outliers.

    Each column yields its rank, Gaussian radial basis functions of the rank, and a missing-value
    indicator.
    """

    quantiles: np.ndarray
    """Shape (columns, quantiles)."""
    weight: float

    @classmethod
    def fit(cls, numbers: np.ndarray, quantile_count: int, weight: float) -> Self:
        """Compute evenly spaced quantiles of each column, ignoring NaN."""
        columns = [_coarsen_rare_values(column[~np.isnan(column)]) for column in numbers.T]
        levels = np.linspace(0, 1, quantile_count)
        return cls(np.array([np.quantile(column, levels) for column in columns]), weight)

    def transform(self, parsed: ParsedInput) -> np.ndarray:
        """Return features of shape (items, columns * (radial basis functions + 2))."""
        assert parsed.numbers is not None
        basis_centres = np.linspace(0, 1, _RADIAL_BASIS_COUNT)
        features = []
        for column, quantiles in zip(parsed.numbers.T, self.quantiles, strict=True):
            knots, starts, tie_counts = np.unique(quantiles, return_index=True, return_counts=True)
            midranks = (starts + (tie_counts - 1) / 2) / (len(quantiles) - 1)
            ranks = np.interp(column, knots, midranks)
            distances = (ranks[:, None] - basis_centres) * (_RADIAL_BASIS_COUNT - 1)
            activations = _RADIAL_BASIS_WEIGHT * np.exp(-(distances**2) / 2)
            features.append(np.nan_to_num(np.c_[2 * ranks - 1, activations]))
            features.append(_MISSING_VALUE_WEIGHT * np.isnan(column)[:, None])
        return np.asarray(self.weight * np.hstack(features), np.float32)


@stored_type("features.dense_matrix_block", {"mean": "mean", "scale": "scale"})
@dataclass(frozen=True)
class DenseMatrixBlock:
    """A wide dense matrix, centred and scaled to a total variance of 1."""

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, matrix: np.ndarray, hyperparameters: Hyperparameters) -> Self:
        """Balance the columns, and cap each one's standard deviation relative to the median."""
        stds, divisors = matrix.std(axis=0), compute_balancing_divisors(matrix, hyperparameters)
        max_std = hyperparameters.max_std_ratio * np.median(stds / divisors) + _EPSILON
        scale = 1 / np.maximum(stds, max_std * divisors)
        scale /= max(np.linalg.norm(stds * scale), _EPSILON)
        return cls(matrix.mean(axis=0), scale)

    def transform(self, parsed: ParsedInput) -> np.ndarray:
        """Return features with the shape of the input matrix."""
        return (parsed.matrix - self.mean) * self.scale


type Block = EmbeddingBlock | LsaBlock | CategoryBlock | NumericBlock | DenseMatrixBlock


def fit_blocks(
    parsed: ParsedInput,
    encoder_name: str | None,
    rng: np.random.Generator,
    hyperparameters: Hyperparameters,
) -> list[Block]:
    """Fit one block for each part of `parsed`: the text or matrix first, then tabular columns."""
    blocks: list[Block] = []
    component_count, lsa_weight = hyperparameters.lsa_component_count, 1.0
    if parsed.texts is not None and encoder_name is not None:
        blocks.append(EmbeddingBlock.fit(parsed.texts, encoder_name, hyperparameters))
        component_count = hyperparameters.lsa_component_count_with_encoder
        lsa_weight = hyperparameters.lsa_weight_with_encoder
    if parsed.texts is not None or sparse.issparse(parsed.matrix):
        blocks.append(LsaBlock.fit(parsed, component_count, lsa_weight, rng, hyperparameters))
    elif parsed.matrix is not None:
        blocks.append(DenseMatrixBlock.fit(parsed.matrix, hyperparameters))

    weight = _compute_tabular_weight(parsed, hyperparameters) if blocks else 1.0
    if parsed.categories is not None:
        category_count = hyperparameters.max_category_count
        blocks.append(CategoryBlock.fit(parsed.categories, category_count, weight))
    if parsed.numbers is not None:
        blocks.append(NumericBlock.fit(parsed.numbers, hyperparameters.quantile_count, weight))
    return blocks


def _holds_counts(matrix: sparse.csr_array) -> bool:
    """Return whether all values are natural numbers, and not only indicators."""
    values = matrix.data
    return bool(((values >= 0) & (values % 1 == 0)).all() and (values > 1).any())


def _weight_counts(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    """Return sublinear TF-IDF. Unlike a logarithm, arcsinh is defined for any later input."""
    values = np.arcsinh(counts.data) * idf[counts.indices]
    return sparse.csr_array((values, counts.indices, counts.indptr), shape=counts.shape)


def _compute_tabular_weight(parsed: ParsedInput, hyperparameters: Hyperparameters) -> float:
    """Return the weight of each category or numeric column in a table that also has text."""
    column_count = 0 if parsed.numbers is None else parsed.numbers.shape[1]
    column_count += 0 if parsed.categories is None else len(parsed.categories[0])
    weight = hyperparameters.tabular_weight / np.sqrt(max(column_count, 1))
    return float(min(weight, hyperparameters.max_tabular_column_weight))


def _coarsen_rare_values(column: np.ndarray) -> np.ndarray:
    """Sort `column`, and quantize each value that fewer than `MIN_ITEM_COUNT` rows have.

    The grid step is at least the distance to the second nearest row. Ranks therefore change
    little, and quantiles of the result locate a row no more precisely than its neighbours do.
    """
    ordered = np.sort(column.astype(np.float64))
    _, inverse, row_counts = np.unique(ordered, return_inverse=True, return_counts=True)
    is_rare = row_counts[inverse] < MIN_ITEM_COUNT
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(ordered, 2, constant_values=np.inf), 5
    )
    rare_values = ordered[is_rare]
    radii = np.sort(abs(windows[is_rare] - rare_values[:, None]), axis=1)[:, 2]
    radii = np.where(np.isfinite(radii), radii, abs(rare_values) + 1)
    # The irrational factor keeps grid points from coinciding with round values.
    steps = np.sqrt(2) * 2 ** np.ceil(np.log2(radii) - 0.5)
    ordered[is_rare] = (np.floor(rare_values / steps) + 0.5) * steps
    return np.sort(ordered)


def _count_categories(categories: pl.Series) -> tuple[sparse.csr_array, np.ndarray]:
    return count_terms(categories, lambda category: [category])
