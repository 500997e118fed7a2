"""The features of a pool's items, computed a batch at a time as they are needed."""

from functools import partial

import numpy as np
from scipy import sparse

from askless.core.parallel import split_range
from askless.core.prefetch import Prefetcher
from askless.core.progress import show_progress
from askless.tasks.classify.feature_index import FeatureIndex
from askless.tasks.classify.featurizers import DenseFeaturizer
from askless.tasks.classify.model import FeatureBatch
from askless.tasks.classify.pool_sample import PoolSample
from askless.tasks.classify.predictor import BATCH_SIZE

_MAX_OTHER_ITEM_COUNT = 30_000


class FeatureStore:
    """Holds a growing prefix of `sample.order`, and the other items that were requested.

    All vectors are rounded to half precision.

    Parameters
    ----------
    sample : PoolSample
    featurizer : DenseFeaturizer
    """

    def __init__(self, sample: PoolSample, featurizer: DenseFeaturizer) -> None:
        self._sample = sample
        self._featurizer = featurizer
        self._prefetcher = Prefetcher()
        shape = len(sample.order), sample.pipeline.components.shape[1]
        self._vectors = np.empty(shape, np.float16)
        self._centroid_indices = np.empty(len(sample.order), np.intp)
        self._keyword_scores = sparse.csr_array((0, featurizer.label_count), dtype=np.float32)
        self._other: tuple[FeatureBatch, dict[int, int]] = (
            FeatureBatch(self._vectors[:0], self._keyword_scores),
            {},
        )
        """The features of items outside the prefix, and each one's row. Threads share the pair."""
        self._index: FeatureIndex | None = None

    def get_features(self, item_indices: np.ndarray) -> FeatureBatch:
        """Return the features of any items, in single precision."""
        self._extend_prefix(self._sample.hyperparameters.pipeline_sample_size)
        rows = self._sample.get_row_indices(item_indices)
        is_stored = (rows >= 0) & (rows < self._keyword_scores.shape[0])
        stored = FeatureBatch(self._vectors, self._keyword_scores)[rows[is_stored]]
        if is_stored.all():
            return stored
        other = self._get_other_features(item_indices[~is_stored].tolist())
        ranks = np.argsort(np.argsort(~is_stored, kind="stable"))
        return FeatureBatch.concatenate([stored, other])[ranks]

    def get_index(self, min_row_count: int) -> FeatureIndex:
        """Return the index of the whole batches that cover the first `min_row_count` rows."""
        size = self._extend_prefix(min_row_count)
        if self._index is None or len(self._index) != size:
            self._index = FeatureIndex(
                FeatureBatch(self._vectors[:size], self._keyword_scores[:size]),
                self._centroid_indices[:size],
                self._sample.pipeline.centroids,
                self._sample.hyperparameters,
            )
        return self._index

    def prefetch_rows(self, min_row_count: int) -> None:
        """Start the work of `get_index(min_row_count)` in the background."""
        for batch in self._list_missing_batches(min_row_count):
            self._prefetcher.submit(batch, partial(self._transform, self._sample.order[batch]))

    def _extend_prefix(self, min_row_count: int) -> int:
        """Store the batches that cover `min_row_count` rows, and return their number of rows."""
        if batches := self._list_missing_batches(min_row_count):
            keyword_scores = [self._keyword_scores]
            with show_progress("Reading the items", batches[-1].stop - batches[0].start) as advance:
                for batch in batches:
                    features, self._centroid_indices[batch] = self._prefetcher.pop_or_compute(
                        batch, partial(self._transform, self._sample.order[batch])
                    )
                    self._vectors[batch] = features.vectors
                    keyword_scores.append(features.keyword_scores)
                    advance(len(features))
            self._keyword_scores = sparse.vstack(keyword_scores, "csr")
        return self._round_up(min_row_count)

    def _list_missing_batches(self, min_row_count: int) -> list[slice]:
        size, stored_count = self._round_up(min_row_count), self._keyword_scores.shape[0]
        if size <= stored_count:
            return []
        return split_range(size, BATCH_SIZE)[stored_count // BATCH_SIZE :]

    def _round_up(self, row_count: int) -> int:
        return min(-(-row_count // BATCH_SIZE) * BATCH_SIZE, len(self._sample.order))

    def _get_other_features(self, item_indices: list[int]) -> FeatureBatch:
        features, rows = self._other
        if len(rows) > _MAX_OTHER_ITEM_COUNT and not all(map(rows.__contains__, item_indices)):
            features, rows = FeatureBatch(features.vectors[:0], features.keyword_scores[:0]), {}
        if missing := [item for item in dict.fromkeys(item_indices) if item not in rows]:
            batches = split_range(len(missing), BATCH_SIZE)
            computed = [self._transform(np.array(missing[batch]))[0] for batch in batches]
            features = FeatureBatch.concatenate([features, *computed])
            rows = rows | dict(zip(missing, range(len(rows), len(features)), strict=True))
            self._other = features, rows
        return features[np.array([rows[item] for item in item_indices])]

    def _transform(self, item_indices: np.ndarray) -> tuple[FeatureBatch, np.ndarray]:
        """Return the features, and each item's nearest centroid."""
        parsed = self._featurizer.schema.parse(self._sample.items[item_indices])
        features, nearest = self._featurizer.transform_parsed(parsed)
        return FeatureBatch(features.vectors.astype(np.float16), features.keyword_scores), nearest
