"""Each source's machine labels as label states, and tests of whether they beat chance."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from askless.core.machine_labels import MachineLabels
from askless.models.ridge import RidgeSmoother
from askless.tasks.classify.pool import ItemPool
from askless.tasks.classify.questions import HasLabel, HasRelation, LabelAnswer, LabelQuestion
from askless.tasks.classify.store import LabelStore

_MIN_VARIANCE = 1e-12


@dataclass(frozen=True)
class SourceStatements:
    """What one source states about the items of a pool.

    Attributes
    ----------
    states : numpy.ndarray of shape (statements + 1, labels)
        The label states of each distinct statement. The last row is all 0.
    statement_indices : numpy.ndarray of shape (items,)
        Each item's row of `states`, or -1. Copies of an item share their statement.
    rule_labels : set of str
        If the source only affirms single labels, as keyword rules do, those labels.
    """

    states: np.ndarray
    statement_indices: np.ndarray
    rule_labels: frozenset[str] = frozenset()

    @classmethod
    def from_labels(cls, store: LabelStore, labels: Mapping[LabelQuestion, LabelAnswer]) -> Self:
        """Merge each item's labels. A later one replaces those that it contradicts."""
        stated: dict[int, np.ndarray] = {}
        for question, answer in labels.items():
            if not isinstance(question, HasRelation):
                item = int(store.canonical_indices[question.item])
                statement = store.get_statement(question, answer)
                stated[item] = store.update_states(stated.get(item), statement)
        rows: dict[bytes, int] = {}
        indices = np.full(store.item_count, -1, np.int32)
        for item, states in stated.items():
            if (key := states.tobytes()) != store.initial_states.tobytes():
                indices[item] = rows.setdefault(key, len(rows))
        label_count = len(store.taxonomy)
        matrix = np.frombuffer(b"".join([*rows, bytes(label_count)]), np.int8)
        affirmed = [q.label for q, answer in labels.items() if isinstance(q, HasLabel) and answer]
        rule_labels = frozenset(affirmed if len(affirmed) == len(labels) else ())
        return cls(matrix.reshape(-1, label_count), indices[store.canonical_indices], rule_labels)

    def get_states(self, item_indices: np.ndarray) -> np.ndarray:
        """Return the stated label states, of shape (items, labels)."""
        return self.states[self.statement_indices[item_indices]]

    def build_targets(self, item_indices: np.ndarray) -> np.ndarray:
        """Return 0 or 1 for each label, or the label's mean if a statement is not complete."""
        states = self.get_states(item_indices)
        is_complete, targets = states.all(axis=1), (states > 0).astype(np.float32)
        targets[~is_complete] = targets[is_complete].sum(axis=0) / max(int(is_complete.sum()), 1)
        return targets


class MachineSources:
    """All sources' statements, and the work on them that answers don't change.

    Attributes
    ----------
    statements : list of SourceStatements
    item_indices : numpy.ndarray
        A random sample of the distinct, non-blank items that have a statement.
    """

    def __init__(
        self, pool: ItemPool, store: LabelStore, labels: MachineLabels[LabelQuestion, LabelAnswer]
    ) -> None:
        self._pool, self._config = pool, pool.hyperparameters.machine
        parsed = (SourceStatements.from_labels(store, answers) for answers in labels.values())
        self.statements = [source for source in parsed if len(source.states) > 1]
        order = pool.sample.permutation
        is_labelled = find_labelled(self.statements, order) & ~pool.is_blank[order]
        self.item_indices = order[is_labelled][: self._config.max_item_count]

    def select_sources(
        self, answered: np.ndarray, label_states: np.ndarray, for_questions: bool
    ) -> list[SourceStatements]:
        """Return the sources that may be better than chance, given the answers.

        A doubtful source never steers questions, so it wastes none. It counts in predictions until
        enough answers refute it, since it may know something that the features don't show.
        """
        config, selected = self._config, []
        answered = answered[: config.max_answer_count]
        for source, is_doubtful in zip(self.statements, self._doubts, strict=True):
            stated = source.get_states(answered)
            is_tested = stated.any(axis=1).sum() >= config.min_refuting_answer_count
            if (
                not (is_doubtful and (for_questions or is_tested))
                or compute_agreement(stated, label_states[: len(answered)]) > config.min_z_score
            ):
                selected.append(source)
        return selected if len(self.item_indices) else []

    @cached_property
    def _doubts(self) -> list[bool]:
        """Whether each source has many labels, and the features fail to predict them."""
        config, doubts = self._config, []
        for source in self.statements:
            items = self.item_indices[source.get_states(self.item_indices).all(axis=1)]
            z_score = np.inf
            if len(items) >= config.min_tested_label_count:
                vectors = self._pool.get_features(items).vectors
                smoother = RidgeSmoother(vectors, config.ridge_penalty)
                z_score = compute_predictability(smoother, source.build_targets(items))
            doubts.append(z_score < config.min_z_score)
        return doubts


def find_labelled(sources: list[SourceStatements], item_indices: np.ndarray) -> np.ndarray:
    """Return whether any of `sources` has a statement about each item."""
    is_labelled = np.zeros(len(item_indices), bool)
    for source in sources:
        is_labelled |= source.statement_indices[item_indices] >= 0
    return is_labelled


def compute_predictability(smoother: RidgeSmoother, targets: np.ndarray) -> float:
    """Return the z-score of the covariance of `targets` and their leave-one-out predictions."""
    products = ((targets - targets.mean(axis=0)) * smoother.fit(targets)[1]).sum(axis=1)
    # Each pair of items enters the sum twice, which doubles its variance.
    return float(products.sum() / np.sqrt(2 * (products @ products) + _MIN_VARIANCE))


def compute_agreement(statements: np.ndarray, label_states: np.ndarray) -> float:
    """Return the z-score of the agreement of `statements` with answers, against a shuffle.

    Both have the shape (items, labels). A row of zeros in `statements` is left out.
    """
    rows = np.flatnonzero(statements.any(axis=1))
    stated, known = statements[rows].astype(np.float32), label_states.astype(np.float32)
    is_consistent = stated @ known.T == abs(stated) @ abs(known).T
    chances = is_consistent.sum(axis=1) / max(len(known), 1)
    excess = is_consistent[np.arange(len(rows)), rows].sum() - chances.sum()
    # Adding 1 keeps the normal approximation cautious where chance agreement is rare.
    return float(excess / np.sqrt(chances @ (1 - chances) + 1))
