"""The two parts of a `Classifier` that vary independently: its model and its query strategy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from askless.models.estimators import Estimator, Matrix
from askless.tasks.classify.output_groups import OutputGroups
from askless.tasks.classify.pool import ItemPool
from askless.tasks.classify.predictor import TrainedClassifier
from askless.tasks.classify.questions import LabelQuestion
from askless.tasks.classify.store import LabelStore


class AnswerCache(Protocol):
    """A learner's cache of values that are derived from its answers."""

    def __call__[T](
        self, name: str, compute: Callable[[], T], answer_count: int | None = None
    ) -> T:
        """Return `compute()`, cached until the first `answer_count` answers or targets change."""


@dataclass(frozen=True)
class QueryContext:
    """The state of one learner. Learners with different answers share a model, so it is passed in.

    Attributes
    ----------
    store : LabelStore
    target_mask : numpy.ndarray of shape (labels,)
        True for the labels that questions serve.
    question_mode : {"labels", "yes-no", "tasks"}
    get_cached : AnswerCache
    adjust_snapshot : callable
        Adds the evidence of machine labels to a new `ModelSnapshot`.
    """

    store: LabelStore
    target_mask: np.ndarray
    question_mode: str
    get_cached: AnswerCache
    adjust_snapshot: Callable[[Any], Any] = lambda snapshot: snapshot

    @property
    def asks_whole_items(self) -> bool:
        """Whether a question covers all labels of an item."""
        return self.question_mode == "labels"


class LabelModel(Protocol):
    """A way to learn labels from the answers about a pool."""

    @property
    def pool(self) -> ItemPool:
        """The items and their features."""

    @property
    def output_groups(self) -> OutputGroups:
        """The outputs that `predict_candidates` refers to."""

    @property
    def estimator(self) -> Estimator:
        """The unfitted estimator for strategies that fit their own models, such as committees."""

    def get_matrix(self, item_indices: np.ndarray) -> Matrix:
        """Return the input of `estimator` for some items."""

    def predict_candidates(self, context: QueryContext) -> tuple[np.ndarray, np.ndarray]:
        """Return the candidates' item indices, and probabilities of shape (items, outcomes)."""

    def train(self, item_indices: np.ndarray, label_states: np.ndarray) -> TrainedClassifier:
        """Return the classifier fitted to `label_states`, of shape (items, labels)."""


class QueryStrategy(Protocol):
    """A way to select questions."""

    def select_questions(
        self, context: QueryContext, count: int, avoid: list[LabelQuestion]
    ) -> list[LabelQuestion]:
        """Return at most `count` open questions that are not in `avoid`, best first."""
