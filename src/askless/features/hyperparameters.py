"""The tuned constants of `FeaturePipeline.fit`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hyperparameters:
    """The hyperparameters of the feature pipeline.

    A fitted pipeline stores all that depends on them. Values that `transform` reads are module
    constants instead, because changing one would change the predictions of saved models.
    """

    max_term_count: int = 30_000
    """The limit on TF-IDF terms, or on the columns used from a sparse matrix."""
    count_idf_reduction: float = 0.9
    """Subtracted from the smoothed IDF of a matrix of counts, so that stop words weigh little."""
    lsa_component_count: int = 384
    lsa_component_count_with_encoder: int = 256
    lsa_weight_with_encoder: float = 0.6
    """The norm of the LSA block, relative to the encoder's unit vector."""
    max_category_count: int = 512
    quantile_count: int = 65
    """The number of quantiles that approximate a numeric column's distribution function."""
    max_std_ratio: float = 3.0
    """A dense column's standard deviation is capped at this multiple of the median one."""
    max_balanced_std_ratio: float = 2.0
    """An embedding is standardised if its columns' 9th and 1st deciles of scale differ by more."""
    min_correlation_ratio: float = 3.0
    """Columns are an embedding if their squared correlations are this many times chance."""
    min_embedding_norm: float = 0.75
    """The least root mean square norm of an encoder's centred vectors."""
    tabular_weight: float = 0.6
    """The joint norm of the category and numeric columns in a table that also has text."""
    max_tabular_column_weight: float = 0.45

    component_count: int = 384
    """The limit on principal components, which is the dimension of the output."""
    unshrunk_component_count: int = 40
    """The number of leading principal components that keep their scale."""
    shrinkage_exponent: float = 0.5
    """A later component is scaled by (its variance / the last unshrunk variance) ** exponent."""
    shrinkage_exponent_with_encoder: float = 0.3

    min_smoothing_row_count: int = 100
    """A smaller sample gets no centroids, and so no smoothing."""
    rows_per_centroid: int = 8
    max_centroid_count: int = 2048
    max_kmeans_run_count: int = 4
    """Centroids of several k-means runs are pooled, which reduces variance on small samples."""
    temperature: float = 0.2
    """The softmax temperature over the cosine similarities to the nearest centroids."""
    temperature_with_encoder: float = 0.1
    smoothing_weight: float = 0.45
    """The weight of the weighted centroid mean that is added to each unit vector."""
    smoothing_weight_with_encoder: float = 0.55

    novelty_quantile: float = 0.1
    """The fraction of the sample that falls below the novelty threshold."""
    novelty_sample_size: int = 2000


DEFAULT_HYPERPARAMETERS = Hyperparameters()
