"""Self-training targets that are better than the frozen model's predictions of single items.

With mutually exclusive leaves, the pool corrects two kinds of error: a leaf that takes the items
of another, and an item that disagrees with its neighbours.
"""

import numpy as np

from askless.features.linalg import build_sparse_rows, find_top_k
from askless.tasks.classify.joint_model import JointModel
from askless.tasks.classify.leaf_balance import balance_leaves
from askless.tasks.classify.predictor import TrainedClassifier

_EPSILON = 1e-9


def compute_target_corrections(
    model: JointModel, frozen: TrainedClassifier, answered_count: int
) -> np.ndarray:
    """Return what to add to the scores of the working set, of shape (items, labels).

    It is zero unless the leaves are mutually exclusive.
    """
    pool, config = model.pool, model.pool.hyperparameters.tuning
    scores, leaf_mask = frozen.compute_dense_scores(pool.working_features), pool.taxonomy.leaf_mask
    corrections = np.zeros_like(scores)
    if not pool.taxonomy.has_exclusive_leaves:
        return corrections
    probabilities, _, balanced = balance_leaves(model.distribution, scores, answered_count)
    neighbours, similarities = pool.sample.find_neighbours(pool.working_features.vectors)
    supported_count = len(scores) // (config.leaf_size_per_neighbour * int(leaf_mask.sum()))
    nearest = find_top_k(similarities, min(max(supported_count, 1), config.target_neighbour_count))
    neighbours = np.take_along_axis(neighbours, nearest, axis=1)
    graph = build_sparse_rows(neighbours, np.ones(neighbours.shape, np.float32), len(neighbours))
    graph, smoothed = graph + graph.T, balanced
    neighbour_weights = config.neighbour_share / graph.sum(axis=1)[:, None]
    for _ in range(config.propagation_step_count):
        smoothed = (1 - config.neighbour_share) * balanced + neighbour_weights * (graph @ smoothed)
    targets = smoothed ** (1 / pool.hyperparameters.leaf_softening)
    # The probability of no leaf at all stays as it was.
    targets *= probabilities.sum(axis=1, keepdims=True) / targets.sum(axis=1, keepdims=True)
    corrections[:, leaf_mask] = np.log((targets + _EPSILON) / probabilities)
    return corrections
