"""The unlabelled items and their features for one taxonomy."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from askless.core.parallel import split_range
from askless.features.linalg import find_top_k
from askless.tasks.classify.feature_index import FeatureIndex
from askless.tasks.classify.feature_store import FeatureStore
from askless.tasks.classify.featurizers import DenseFeaturizer
from askless.tasks.classify.keywords import KeywordMatcher
from askless.tasks.classify.model import FeatureBatch
from askless.tasks.classify.pool_sample import PoolSample
from askless.tasks.classify.predictor import BATCH_SIZE
from askless.taxonomy.taxonomy import Taxonomy


class ItemPool:
    """The features of a `PoolSample` for one taxonomy, with an inverted index over them.

    Features are computed on first use and never change: other features need another pool.

    Parameters
    ----------
    sample : PoolSample
    taxonomy : Taxonomy

    Attributes
    ----------
    items, order, hyperparameters
        Those of `sample`.
    """

    def __init__(self, sample: PoolSample, taxonomy: Taxonomy) -> None:
        self.sample = sample
        self.taxonomy = taxonomy
        self.items = sample.items
        self.order = sample.order
        self.hyperparameters = sample.hyperparameters

    @property
    def is_blank(self) -> np.ndarray:
        """Shape (items,): whether each item is blank."""
        return self.sample.is_blank

    @cached_property
    def featurizer(self) -> DenseFeaturizer:
        """The map from items to features."""
        pipeline = self.sample.pipeline
        parsed = pipeline.schema.parse(self.items[self.sample.working_set])
        matcher = None if parsed.texts is None else KeywordMatcher.fit(self.taxonomy, parsed)
        return DenseFeaturizer(pipeline, matcher, len(self.taxonomy))

    @cached_property
    def working_features(self) -> FeatureBatch:
        """The features of the working set."""
        return self.get_features(self.sample.working_set)

    @cached_property
    def startup_pool(self) -> ItemPool:
        """The small pool that serves the first questions while `sample.is_gradual`."""
        return ItemPool(self.sample.take_prefix(self.hyperparameters.startup_size), self.taxonomy)

    def get_features(self, item_indices: np.ndarray) -> FeatureBatch:
        """Return the features of any items."""
        return self._store.get_features(item_indices)

    def get_index(self, answer_count: int | None = None) -> FeatureIndex:
        """Return the index of the items that are searched after `answer_count` answers, or all.

        While `sample.is_gradual` it grows with the answers, and its next part is prefetched.
        """
        if answer_count is None or not self.sample.is_gradual:
            return self._store.get_index(len(self.order))
        config = self.hyperparameters
        size = config.pipeline_sample_size + config.indexed_items_per_answer * answer_count
        index = self._store.get_index(size)
        self._store.prefetch_rows(
            size + config.indexed_items_per_answer * config.max_refit_interval
        )
        return index

    def get_texts(self, item_indices: np.ndarray) -> list[str]:
        """Return what the encoder reads of each item. The items must have text."""
        texts = self.sample.pipeline.schema.parse(self.items[item_indices]).texts
        assert texts is not None
        return texts.to_list()

    def find_similar(self, item: int, max_count: int) -> np.ndarray:
        """Return the indices of the sampled items that are most similar to `item`, best first."""
        query = self.get_features(np.array([item])).vectors[0]
        similarities = map_batches(
            lambda vectors: vectors.astype(np.float32) @ query, self.get_index().features.vectors
        )
        rows = find_top_k(similarities, max_count + 1)
        item_indices = self.order[rows[np.argsort(-similarities[rows])]]
        return item_indices[item_indices != self.sample.canonical_indices[item]][:max_count]

    @cached_property
    def _store(self) -> FeatureStore:
        return FeatureStore(self.sample, self.featurizer)


def map_batches(function: Callable[[np.ndarray], np.ndarray], array: np.ndarray) -> np.ndarray:
    """Apply `function` to `BATCH_SIZE` rows of `array` at a time, and concatenate the results."""
    return np.concatenate([function(array[batch]) for batch in split_range(len(array), BATCH_SIZE)])
