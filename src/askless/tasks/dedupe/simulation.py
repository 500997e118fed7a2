"""Labelled records for simulating the dedupe task."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from math import comb

import polars as pl

from askless.evaluation.simulation import Method, call_with_method
from askless.tasks.dedupe.learner import Deduplicator
from askless.tasks.dedupe.questions import SameEntity


@dataclass(frozen=True)
class DedupeDataset:
    """Records with their true entities. A learner is scored on the clusters of all of them.

    Attributes
    ----------
    records : polars.DataFrame
    entities : sequence
        The entity id of each record.
    source : str, optional
        The column that names each record's list. Pairs within one list are not scored.
    """

    records: pl.DataFrame
    entities: Sequence[Hashable]
    source: str | None = None
    metric_name = "pairwise F1 of the clusters"

    def create_learner(self, method: Method, seed: int) -> Deduplicator:
        """Return a learner without answers."""
        return call_with_method(Deduplicator, [self.records, self.source], method, seed)

    def get_answer(self, question: SameEntity) -> bool:
        """Return the true answer to `question`."""
        return self.entities[question.left] == self.entities[question.right]

    def score(self, learner: Deduplicator) -> float:
        """Return the F1 score of the pairs within the learner's clusters."""
        clusters = learner.clusters()
        total_count = self._count_scored_pairs(clusters) + self._count_scored_pairs(self.entities)
        correct_count = self._count_scored_pairs(clusters, self.entities)
        return 2 * correct_count / total_count if total_count else 1.0

    def compute_recall(self, learner: Deduplicator) -> float:
        """Return the share of the true pairs that lie within the learner's clusters."""
        true_count = self._count_scored_pairs(self.entities)
        found_count = self._count_scored_pairs(learner.clusters(), self.entities)
        return found_count / true_count if true_count else 1.0

    def _count_scored_pairs(self, *columns: Iterable[Hashable]) -> int:
        if self.source is None:
            return _count_equal_pairs(*columns)
        return _count_equal_pairs(*columns) - _count_equal_pairs(
            *columns, self.records[self.source]
        )


def _count_equal_pairs(*columns: Iterable[Hashable]) -> int:
    """Return the number of pairs of rows that are equal in all `columns`."""
    return sum(comb(size, 2) for size in Counter(zip(*columns, strict=True)).values())
