"""A random order of the items, and the unsupervised transform that is fitted to its start.

An item index refers to the user's items, and a row index to `PoolSample.order`.
"""

from functools import cached_property

import numpy as np

from askless.core.prefetch import Prefetcher
from askless.features.items import Items, count_items
from askless.features.linalg import find_nearest
from askless.features.pipeline import FeaturePipeline
from askless.features.pipeline_cache import load_or_fit_pipeline
from askless.features.schema import InputSchema
from askless.tasks.classify.hyperparameters import DEFAULT_HYPERPARAMETERS, Hyperparameters

PIPELINE_SAMPLE_SIZE = DEFAULT_HYPERPARAMETERS.pipeline_sample_size
"""A `sample` of this size gives the same trained model as the whole pool."""


class PoolSample:
    """A seeded permutation of the distinct items, and what is fitted to it without any label.

    Parameters
    ----------
    items : Items
    canonical_indices : numpy.ndarray of shape (items,)
        The index of each item's first duplicate.
    encoder_name : str or None
        A registered encoder, or None for word features only.
    size : int or None
        The maximum length of `order`.
    seed : int
    hyperparameters : Hyperparameters

    Attributes
    ----------
    permutation : numpy.ndarray
        The indices of all distinct items, shuffled.
    order : numpy.ndarray
        The prefix of `permutation` that query strategies select from.
    working_set : numpy.ndarray
        The prefix of `order` that every refit scores.
    is_gradual : bool
        Whether the work on the items is spread over the questions. That is the default for more
        items than the pipeline is fitted to, unless `size` is given.
    """

    def __init__(
        self,
        items: Items,
        canonical_indices: np.ndarray,
        encoder_name: str | None,
        size: int | None,
        seed: int,
        hyperparameters: Hyperparameters,
    ) -> None:
        self.items = items
        self.canonical_indices = canonical_indices
        self.encoder_name = encoder_name
        self.seed = seed
        self.hyperparameters = hyperparameters
        distinct_indices = np.flatnonzero(canonical_indices == np.arange(len(canonical_indices)))
        self.permutation = np.random.default_rng(seed).permutation(distinct_indices)
        self.order = self.permutation[:size]
        self.working_set = self.order[: hyperparameters.working_set_size]
        self.is_gradual = size is None and len(self.order) > hyperparameters.pipeline_sample_size
        self._prefetcher = Prefetcher()
        self._row_indices = np.full(count_items(items), -1)
        self._row_indices[self.order] = np.arange(len(self.order))
        self._neighbours: tuple[np.ndarray, np.ndarray] | None = None

    @cached_property
    def is_blank(self) -> np.ndarray:
        """Shape (items,): whether each item is blank. No question is about a blank item."""
        return InputSchema.fit(self._get_pipeline_sample()).find_blank_items(self.items)

    @cached_property
    def pipeline(self) -> FeaturePipeline:
        """The feature pipeline, fitted to a prefix of `order`."""
        return self._prefetcher.pop_or_compute("pipeline", self._fit_pipeline)

    def prefetch_pipeline(self) -> None:
        """Start fitting `pipeline` in the background, unless it is fitted."""
        if "pipeline" not in vars(self):
            self._prefetcher.submit("pipeline", self._fit_pipeline)

    def take_prefix(self, size: int) -> PoolSample:
        """Return the sample of the first `size` items of `order`."""
        arguments = self.items, self.canonical_indices, self.encoder_name
        return PoolSample(*arguments, size, self.seed, self.hyperparameters)

    def get_row_indices(self, item_indices: np.ndarray) -> np.ndarray:
        """Return the index in `order` of each item or its duplicate, or -1 if there is none."""
        return self._row_indices[self.canonical_indices[item_indices]]

    def find_neighbours(self, working_vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the working set's k-nearest-neighbour graph, as row indices and similarities.

        `working_vectors` is determined by `pipeline`, so every taxonomy shares the first result.
        """
        if self._neighbours is None:
            neighbour_count = self.hyperparameters.neighbour_count
            self._neighbours = find_nearest(working_vectors, working_vectors, neighbour_count)
        return self._neighbours

    def _fit_pipeline(self) -> FeaturePipeline:
        return load_or_fit_pipeline(self._get_pipeline_sample(), self.encoder_name, self.seed)

    def _get_pipeline_sample(self) -> Items:
        return self.items[self.order[: self.hyperparameters.pipeline_sample_size]]
