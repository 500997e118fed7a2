"""Soft labels for the unlabelled nodes, from their nearest answered neighbours."""

import numpy as np

from askless.tasks.pages import features as column
from askless.tasks.pages.examples import FieldExamples, NodeTable
from askless.tasks.pages.hyperparameters import Hyperparameters
from askless.tasks.pages.rule_kernels import compute_max_similarity

MAX_POSITIVE_COUNT = 32
MAX_NEGATIVE_COUNT = 200


def build_similarity_weights(hyperparameters: Hyperparameters) -> np.ndarray:
    """Return the weight of each feature. They sum to 1."""
    weights = np.array(
        [hyperparameters.similarity_weights.get(index, 1) for index in range(column.FEATURE_COUNT)]
    )
    return weights / weights.sum()


def compute_utilities(
    examples: FieldExamples, sample: NodeTable, hyperparameters: Hyperparameters
) -> np.ndarray:
    """Return how much each node of `sample` looks like a value of the field, from -1 to 1.

    This is what tells a caption rule from a positional one before any answer does: where a row is
    missing, the positional rule selects a node that resembles an answered page's next row.
    """
    weights = build_similarity_weights(hyperparameters)
    positives = examples.nodes.features[examples.candidate_rows]
    positives = positives[_select_diverse_rows(positives, weights)]
    negatives = examples.nodes.features[examples.is_negative]
    order = np.argsort(-compute_max_similarity(negatives, positives, weights), kind="stable")
    negatives = negatives[order[:MAX_NEGATIVE_COUNT]]

    similarities = compute_max_similarity(sample.features, positives, weights)
    floor = hyperparameters.min_similarity
    margins = similarities - floor
    rows = np.flatnonzero(margins > -hyperparameters.similarity_scale)
    rivals = compute_max_similarity(sample.features[rows], negatives, weights)
    margins[rows] = similarities[rows] - np.maximum(rivals, floor)
    utilities = np.clip(margins / hyperparameters.similarity_scale, -1, 1)
    is_constant = sample.page_shares >= hyperparameters.constant_share
    utilities[is_constant] = np.minimum(utilities[is_constant], hyperparameters.constant_utility)
    is_runner_up = _find_runners_up(sample, np.where(utilities > 0, similarities - is_constant, -2))
    if examples.value_counts.max() > 1:
        # Further values are expected, but only after the captions that values have followed.
        captions = examples.nodes.features[examples.candidate_rows, column.CAPTION]
        is_runner_up &= ~np.isin(sample.features[:, column.CAPTION], captions)
    utilities[is_runner_up] = np.minimum(utilities[is_runner_up], hyperparameters.runner_up_utility)
    return utilities


def _select_diverse_rows(features: np.ndarray, weights: np.ndarray) -> list[int]:
    """Return at most `MAX_POSITIVE_COUNT` rows, by farthest-first traversal."""
    if len(features) <= MAX_POSITIVE_COUNT:
        return list(range(len(features)))
    rows, similarities = [0], np.zeros(len(features))
    while len(rows) < MAX_POSITIVE_COUNT:
        similarities = np.maximum(similarities, (features == features[rows[-1]]) @ weights)
        rows.append(int(similarities.argmin()))
    return rows


def _find_runners_up(sample: NodeTable, scores: np.ndarray) -> np.ndarray:
    """Mark the nodes that neither repeat their page's best node nor continue a list with it."""
    best_rows = np.zeros(len(sample.pages), np.intp)
    for index, (start, end) in enumerate(zip(sample.offsets, sample.offsets[1:], strict=False)):
        if start < end:
            best_rows[index] = start + scores[start:end].argmax()
    best = best_rows[sample.page_indices]
    is_sibling = np.ones(len(sample), bool)
    for index in (column.CLASS_PATH, column.CAPTION):
        is_sibling &= sample.features[:, index] == sample.features[best, index]
    return ~is_sibling & (sample.value_ids != sample.value_ids[best])
