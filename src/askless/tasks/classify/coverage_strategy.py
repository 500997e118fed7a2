"""The default selection of whole-item questions: uncertainty-weighted facility location."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from askless.features.linalg import find_nearest
from askless.selection.coverage import compute_coverage_gains, compute_kernel_weights
from askless.tasks.classify.interfaces import QueryContext
from askless.tasks.classify.joint_model import JointModel
from askless.tasks.classify.questions import HasLabel, LabelQuestion, WhichLabels
from askless.tasks.classify.snapshot import ModelSnapshot
from askless.tasks.classify.store import LabelStore

_MIN_UNCERTAINTY = 1e-9
_MIN_GAIN = 1e-30
"""Keeps a fully covered item selectable."""
_PADDING_SIMILARITY = -9
"""So far below any cosine similarity that its kernel weight is negligible."""


class CoverageStrategy:
    """The `QueryStrategy` that greedily maximises a facility location objective.

    The objective sums each candidate's uncertainty times its kernel similarity to the nearest
    answered item. Uncertainty is ``p * (1 - p)``, weighted toward labels with few positives.

    Parameters
    ----------
    model : JointModel
    """

    def __init__(self, model: JointModel) -> None:
        self._model = model

    def select_questions(
        self, context: QueryContext, count: int, avoid: list[LabelQuestion]
    ) -> list[LabelQuestion]:
        """Return at most `count` open questions that are not in `avoid`, best first."""
        snapshot = self._model.get_snapshot(context)
        selector = context.get_cached(
            "coverage", lambda: _ItemSelector(snapshot, context.target_mask), snapshot.answer_count
        )
        items = islice(selector.generate_items(context.store, avoid), count)
        return [WhichLabels(item) for item in items]


class _ItemSelector:
    """The facility location problem of one snapshot."""

    def __init__(self, snapshot: ModelSnapshot, target_mask: np.ndarray) -> None:
        self._snapshot = snapshot
        self._target_mask = target_mask
        self._config = snapshot.pool.hyperparameters
        self._uncertainty = self._compute_uncertainty()
        self._neighbour_rows, similarities = self._build_neighbour_graph()
        self._neighbour_weights = compute_kernel_weights(similarities)
        self._initial_coverage = self._compute_initial_coverage()
        self._coverage_by_item: dict[int, np.ndarray] = {}

    def generate_items(self, store: LabelStore, avoid: list[LabelQuestion]) -> Iterator[int]:
        """Yield items with an open target label, each with the best gain given the earlier ones."""
        snapshot, config, candidates = self._snapshot, self._config, self._snapshot.item_indices
        canonical_indices = store.canonical_indices
        avoided = {canonical_indices[item] for question in avoid for item in question.item_indices}
        coverage = self._initial_coverage
        pending = avoid[-config.max_covering_pending_count :]
        for question in [*snapshot.get_unseen_questions(store), *pending]:
            coverage = np.maximum(coverage, self._get_coverage(question.item_indices[0]))
        # An annotator who answered only in part probably can't say more, so those items come last.
        partly_answered = [
            canonical_indices[question.item]
            for question in store.answers
            if isinstance(question, HasLabel)
        ]
        weights = np.where(np.isin(candidates, partly_answered), config.partly_answered_weight, 1)
        weights[np.isin(candidates, list(avoided)) | snapshot.is_blank] = 0
        if (match := self._find_keyword_match(store, avoided)) is not None:
            weights[candidates == match] = 0
            yield match
        while weights.any():
            gains = compute_coverage_gains(
                self._neighbour_rows, self._neighbour_weights, coverage, self._uncertainty
            )
            for row in _generate_descending_rows((gains + _MIN_GAIN) * weights):
                weights[row] = 0
                item = int(candidates[row])
                if (store.get_unknown_mask(item) & self._target_mask).any():
                    yield item
                    coverage = np.maximum(coverage, self._get_coverage(item))
                    break

    def _compute_uncertainty(self) -> np.ndarray:
        snapshot, config = self._snapshot, self._config
        label_weights = snapshot.label_weights
        if self._target_mask.all():
            label_weights = label_weights * snapshot.pool.taxonomy.leaf_mask
        variances = snapshot.probabilities * (1 - snapshot.probabilities)
        exponent = config.uncertainty_exponent
        if not snapshot.distribution.has_text:
            exponent = config.uncertainty_exponent_without_text
        uncertainty = np.maximum(variances @ label_weights, _MIN_UNCERTAINTY) ** exponent
        uncertainty[snapshot.is_blank] = 0
        return uncertainty

    def _build_neighbour_graph(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each candidate's neighbours and similarities, of shape (candidates, k).

        Retrieved items are neighbours only of each other.
        """
        pool = self._snapshot.pool
        rows, similarities = pool.sample.find_neighbours(pool.working_features.vectors)
        working_count, neighbour_count = rows.shape
        retrieved = self._snapshot.features.vectors[working_count:]
        if not len(retrieved):
            return rows, similarities
        new_rows, new_similarities = find_nearest(retrieved, retrieved, neighbour_count)
        padding = (0, 0), (0, neighbour_count - new_rows.shape[1])
        new_rows = np.pad(new_rows + working_count, padding)
        new_similarities = np.pad(new_similarities, padding, constant_values=_PADDING_SIMILARITY)
        return np.r_[rows, new_rows], np.r_[similarities, new_similarities]

    def _compute_initial_coverage(self) -> np.ndarray:
        """Return each candidate's kernel weight to the nearest item whose targets are all known."""
        snapshot = self._snapshot
        is_complete = snapshot.label_states[:, self._target_mask].all(axis=1)
        covering = snapshot.answered_features.vectors[is_complete]
        if not len(covering):
            return np.zeros(len(snapshot.item_indices), np.float32)
        covering = covering[-self._config.max_covering_item_count :]
        _, similarities = find_nearest(snapshot.features.vectors, covering, 1)
        return compute_kernel_weights(similarities[:, 0])

    def _get_coverage(self, item: int) -> np.ndarray:
        """Return each candidate's kernel weight to `item`."""
        if item not in self._coverage_by_item:
            vector = self._snapshot.pool.get_features(np.array([item])).vectors[0]
            similarities = self._snapshot.features.vectors @ vector
            self._coverage_by_item[item] = compute_kernel_weights(similarities)
        return self._coverage_by_item[item]

    def _find_keyword_match(self, store: LabelStore, avoided: set[int]) -> int | None:
        """Return a keyword match of a rare label without positives, if such a question is due."""
        snapshot, interval = self._snapshot, self._config.match_question_interval
        round_index, step = divmod(len(store.answers), interval)
        if step != interval - 1:
            return None
        has_positive = (snapshot.label_states > 0).any(axis=0)
        labels = np.flatnonzero(self._target_mask & snapshot.rare_label_mask & ~has_positive)
        for label_index in np.roll(labels, -round_index)[: self._config.match_label_count]:
            for item in snapshot.find_keyword_matches(label_index):
                if item not in avoided and store.get_unknown_mask(item)[label_index]:
                    return item
        return None


def _generate_descending_rows(gains: np.ndarray) -> Iterator[int]:
    """Yield the indices of positive gains, best first. The first usually suffices: sort lazily."""
    best_row = int(gains.argmax())
    yield best_row
    for row in np.argsort(-gains, kind="stable").tolist():
        if gains[row] > 0 and row != best_row:
            yield row
