"""The unsupervised transform from items to the dense vectors that classifiers are fitted on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from askless.features.blocks import Block, EmbeddingBlock, LsaBlock, fit_blocks
from askless.features.hyperparameters import DEFAULT_HYPERPARAMETERS, Hyperparameters
from askless.features.items import Items
from askless.features.linalg import (
    build_sparse_rows,
    compute_principal_axes,
    find_nearest,
    fit_spherical_kmeans,
    normalize_rows,
)
from askless.features.schema import InputSchema, ParsedInput
from askless.storage.stored_types import stored_type

# Model files don't store these, so changing one changes the predictions of saved models.
_NEAREST_CENTROID_COUNT = 24
_MIN_SIMILARITY_RATIO = 0.5
_NOVELTY_EXPONENT = 4


@stored_type(
    "features.pipeline",
    {
        "schema": "schema",
        "blocks": "blocks",
        "mean": "mean",
        "components": "components",
        "centroids": "centroids",
        "smoothing_vectors": "smoothing_vectors",
        "temperature": "temperature",
        "novelty_threshold": "novelty_threshold",
    },
)
@dataclass(frozen=True)
class FeaturePipeline:
    """Concatenated feature blocks, followed by PCA and smoothing toward k-means centroids.

    Smoothing maps a unit vector x to ``normalize(x + sum_k w_k s_k)``, where w is the softmax of
    the cosine similarities to the 24 nearest centroids and s_k is centroid k's smoothing vector.
    It reduces item-specific variance, so that an annotation generalises to neighbouring items.
    """

    schema: InputSchema
    blocks: list[Block]
    mean: np.ndarray
    """The mean of the concatenated blocks."""
    components: np.ndarray
    """Scaled principal axes, with shape (block features, dimensions)."""
    centroids: np.ndarray
    """Unit vectors, with shape (centroids, dimensions). A small sample has none."""
    smoothing_vectors: np.ndarray
    """Each centroid's weighted contribution, with shape (centroids, dimensions)."""
    temperature: float
    """The softmax temperature over the cosine similarities to the nearest centroids."""
    novelty_threshold: float
    """The mean centroid similarity below which a vector is shortened. 0 disables that."""

    @classmethod
    def fit(
        cls,
        sample: Items,
        encoder_name: str | None,
        rng: np.random.Generator,
        hyperparameters: Hyperparameters = DEFAULT_HYPERPARAMETERS,
    ) -> Self:
        """Fit the pipeline to unlabelled items.

        Parameters
        ----------
        sample : Items
        encoder_name : str or None
            A registered encoder, or None for term features only. Unused without text.
        rng : numpy.random.Generator
        hyperparameters : Hyperparameters, optional

        Returns
        -------
        FeaturePipeline

        Raises
        ------
        InputError
            If `encoder_name` is not registered.
        EncoderError
            If the encoder fails.
        """
        schema = InputSchema.fit(sample)
        parsed = schema.parse(sample)
        blocks = fit_blocks(parsed, encoder_name, rng, hyperparameters)
        # An encoder's minor components and neighbourhoods carry more signal than those of LSA.
        if has_encoder := isinstance(blocks[0], EmbeddingBlock):
            shrinkage_exponent = hyperparameters.shrinkage_exponent_with_encoder
            temperature = hyperparameters.temperature_with_encoder
            smoothing_weight = hyperparameters.smoothing_weight_with_encoder
        else:
            shrinkage_exponent = hyperparameters.shrinkage_exponent
            temperature = hyperparameters.temperature
            smoothing_weight = hyperparameters.smoothing_weight

        features = np.hstack([block.transform(parsed) for block in blocks])
        mean = features.mean(axis=0)
        features -= mean
        components, eigenvalues = compute_principal_axes(features, hyperparameters.component_count)
        # Low-variance components are mostly noise, so they are shrunk instead of whitened.
        reference_eigenvalue = eigenvalues[: hyperparameters.unshrunk_component_count][-1]
        components *= np.minimum(eigenvalues / reference_eigenvalue, 1) ** shrinkage_exponent
        vectors = normalize_rows(features @ components)

        means = _fit_cluster_means(vectors, rng, hyperparameters)
        centroids = normalize_rows(means)
        neighbourhood_means, _, _ = _interpolate_centroids(centroids, centroids, means, temperature)
        means = (means + neighbourhood_means) / 2

        novelty_threshold = 0.0
        if has_encoder:
            _, _, similarities = _interpolate_centroids(
                vectors[: hyperparameters.novelty_sample_size], centroids, means, temperature
            )
            novelty_threshold = float(np.quantile(similarities, hyperparameters.novelty_quantile))
        return cls(
            schema=schema,
            blocks=blocks,
            mean=mean,
            components=components,
            centroids=centroids,
            smoothing_vectors=smoothing_weight * means,
            temperature=temperature,
            novelty_threshold=novelty_threshold,
        )

    def transform(self, parsed: ParsedInput) -> tuple[np.ndarray, np.ndarray]:
        """Compute each item's vector, independently of the other items.

        Parameters
        ----------
        parsed : ParsedInput
            The result of ``schema.parse``.

        Returns
        -------
        vectors : numpy.ndarray
            Shape (items, dimensions). The norm is 1, or less for an item below
            `novelty_threshold`, which lowers a linear model's confidence.
        centroid_indices : numpy.ndarray
            Each item's nearest centroid, or 0 if there are none.
        """
        features = np.hstack([block.transform(parsed) for block in self.blocks])
        vectors = normalize_rows((features - self.mean) @ self.components)
        offsets, centroid_indices, similarities = _interpolate_centroids(
            vectors, self.centroids, self.smoothing_vectors, self.temperature
        )
        vectors = normalize_rows(vectors + offsets)
        if self.novelty_threshold:
            ratios = 1 + (similarities - self.novelty_threshold) / self.novelty_threshold
            vectors *= np.clip(ratios, _MIN_SIMILARITY_RATIO, 1)[:, None] ** _NOVELTY_EXPONENT
        return vectors, centroid_indices

    def compute_term_features(self, parsed: ParsedInput) -> sparse.csr_array | None:
        """Return unit rows of TF-IDF terms or of a sparse matrix, with shape (items, terms).

        The result is None for a dense matrix, and for a table with numeric or categorical
        columns, which additional term features would outweigh.
        """
        last_block = self.blocks[-1]
        if not isinstance(last_block, LsaBlock):
            return None
        return normalize_rows(last_block.extract_terms(parsed)).astype(np.float32)

    def embed_label_texts(self, texts: pl.Series) -> np.ndarray:
        """Return unit vectors of shape (texts, dimensions), centred on the mean of `texts`.

        The pipeline must have been fitted to items that contain text.
        """
        parsed = ParsedInput(texts=texts)
        blocks = [block for block in self.blocks if isinstance(block, EmbeddingBlock | LsaBlock)]
        features = np.hstack([block.transform(parsed) for block in blocks])
        # The component that all label names share (short noun phrases) doesn't discriminate.
        shrunk_mean = features.sum(axis=0) / (len(features) + 1)
        return normalize_rows((features - shrunk_mean) @ self.components[: features.shape[1]])


def _fit_cluster_means(
    vectors: np.ndarray, rng: np.random.Generator, hyperparameters: Hyperparameters
) -> np.ndarray:
    """Return the pooled cluster means of one or more k-means runs."""
    if len(vectors) < hyperparameters.min_smoothing_row_count:
        return vectors[:0]
    max_count = hyperparameters.max_centroid_count
    cluster_count = min(max(len(vectors) // hyperparameters.rows_per_centroid, 1), max_count)
    run_count = min(max_count // cluster_count, hyperparameters.max_kmeans_run_count)
    runs = [fit_spherical_kmeans(vectors, cluster_count, rng) for _ in range(run_count)]
    return np.concatenate(runs)


def _interpolate_centroids(
    vectors: np.ndarray, centroids: np.ndarray, values: np.ndarray, temperature: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Average the `values` of each vector's nearest centroids, weighted by softmax similarity.

    Returns the averages, each vector's nearest centroid, and its mean similarity to those used.
    """
    count = len(vectors)
    if not len(centroids):
        return np.zeros_like(vectors), np.zeros(count, np.intp), np.ones(count, np.float32)
    indices, similarities = find_nearest(vectors, centroids, _NEAREST_CENTROID_COUNT)
    weights = np.exp(similarities / temperature)
    weights /= weights.sum(axis=1, keepdims=True)
    averages = build_sparse_rows(indices, weights, len(centroids)) @ values
    nearest_indices = indices[np.arange(count), similarities.argmax(axis=1)]
    return averages, nearest_indices, similarities.mean(axis=1)
