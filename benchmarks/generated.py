"""Generated pools of any size, for timing."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless import Taxonomy
from askless.tasks.classify.simulation import ClassifyDataset

LABELS_PER_ROOT = 16
DIMENSION = 384
COMMON_WORD_COUNT = 20_000


@dataclass(frozen=True)
class LeafTruth:
    """The rows of a truth matrix, looked up on demand from each item's leaf.

    Attributes
    ----------
    leaf_rows : numpy.ndarray of shape (leaves, labels)
    leaf_indices : numpy.ndarray of shape (items,)
    """

    leaf_rows: NDArray[np.bool_]
    leaf_indices: NDArray[np.int64]

    def __getitem__(self, item: int) -> NDArray[np.bool_]:
        return self.leaf_rows[self.leaf_indices[item]]


def generate_taxonomy(label_count: int) -> Taxonomy:
    """Return a tree with one root for every 15 leaves. Siblings exclude each other."""
    roots = [f"group{index}" for index in range(label_count // LABELS_PER_ROOT)]
    parents = dict.fromkeys(roots) | {
        f"topic{index}": roots[index % len(roots)] for index in range(label_count - len(roots))
    }
    sibling_groups = [
        [label for label in parents if parents[label] == parent] for parent in (None, *roots)
    ]
    return Taxonomy(parents, sibling_groups)


def generate_vectors(item_count: int, label_count: int) -> ClassifyDataset:
    """Return unit vectors from one Gaussian for each leaf, without a test set."""
    rng, taxonomy = np.random.default_rng(0), generate_taxonomy(label_count)
    truth = _sample_truth(taxonomy, item_count, rng)
    vectors = rng.standard_normal((item_count, DIMENSION), np.float32)
    vectors += 0.4 * rng.standard_normal((label_count, DIMENSION), np.float32)[truth.leaf_indices]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return ClassifyDataset(taxonomy, vectors, truth, None, None)


def generate_texts(item_count: int, label_count: int) -> ClassifyDataset:
    """Return texts with four of their leaf's ten words and eight Zipf-distributed words."""
    rng, taxonomy = np.random.default_rng(0), generate_taxonomy(label_count)
    truth, letters = _sample_truth(taxonomy, item_count, rng), list("abcdefghiklmnoprtu")
    words = pl.Series(["".join(rng.choice(letters, 6)) for _ in range(2 * COMMON_WORD_COUNT)])
    leaf_offsets = COMMON_WORD_COUNT + 10 * truth.leaf_indices
    columns = [leaf_offsets + rng.integers(10, size=item_count) for _ in range(4)]
    columns += [rng.zipf(1.2, item_count) % COMMON_WORD_COUNT for _ in range(8)]
    texts = pl.select(text=pl.concat_str([words[column] for column in columns], separator=" "))
    return ClassifyDataset(taxonomy, texts.to_series(), truth, None, None)


def _sample_truth(taxonomy: Taxonomy, item_count: int, rng: np.random.Generator) -> LeafTruth:
    leaf_rows = taxonomy.closure[1][taxonomy.leaf_mask] > 0
    return LeafTruth(leaf_rows, rng.integers(len(leaf_rows), size=item_count))
