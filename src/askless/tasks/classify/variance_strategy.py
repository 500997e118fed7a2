"""The default selection of yes/no questions: A-optimal design for the least queried label."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np

from askless.features.linalg import find_top_k
from askless.selection.variance import compute_variance_reductions
from askless.tasks.classify.interfaces import QueryContext
from askless.tasks.classify.joint_model import JointModel
from askless.tasks.classify.questions import HasLabel, LabelQuestion, WhichLabels
from askless.tasks.classify.snapshot import ModelSnapshot
from askless.tasks.classify.store import LabelStore


class VarianceReductionStrategy:
    """The `QueryStrategy` that takes the least queried label and its most informative item.

    That item most reduces the label's predictive variance over the uncertain candidates, under a
    Laplace approximation of the posterior (A-optimal design).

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
            "variance", lambda: _QuestionSelector(snapshot, context), snapshot.answer_count
        )
        return list(islice(selector.generate_questions(context.store, avoid), count))


class _QuestionSelector:
    """The experimental design problem of one snapshot."""

    def __init__(self, snapshot: ModelSnapshot, context: QueryContext) -> None:
        self._snapshot = snapshot
        self._config = snapshot.pool.hyperparameters
        self._information = self._compute_information()
        # An infinite count takes a label out of the rotation.
        self._question_counts = np.where(
            context.target_mask, self._count_questions(context.store), np.inf
        )

    def generate_questions(
        self, store: LabelStore, avoid: list[LabelQuestion]
    ) -> Iterator[HasLabel]:
        """Yield open questions, each about another item."""
        question_counts = self._question_counts.copy()
        pending_items: defaultdict[int, list[int]] = defaultdict(list)
        for question in [*self._snapshot.get_unseen_questions(store), *avoid]:
            if isinstance(question, HasLabel):
                label_index = store.taxonomy.get_label_index(question.label)
                pending_items[label_index].append(question.item)
                question_counts[label_index] += 1
        avoided = {
            store.canonical_indices[item] for question in avoid for item in question.item_indices
        }
        while np.isfinite(question_counts.min()):
            label_index = int(question_counts.argmin())
            matches = self._snapshot.find_keyword_matches(label_index)
            for item in [*matches, *self._rank_items(label_index, pending_items[label_index])]:
                if item not in avoided and store.get_unknown_mask(item)[label_index]:
                    yield HasLabel(item, store.taxonomy.labels[label_index])
                    avoided.add(item)
                    pending_items[label_index].append(item)
                    question_counts[label_index] += 1
                    break
            else:
                question_counts[label_index] = np.inf

    def _compute_information(self) -> np.ndarray:
        """Return the observed Fisher information, of shape (answered items, labels)."""
        snapshot = self._snapshot
        scores = snapshot.model.compute_scores(snapshot.answered_features)
        marginals = snapshot.distribution.compute_probabilities(scores)
        conditioned = snapshot.distribution.compute_probabilities(scores, snapshot.label_states)
        information = marginals * (1 - marginals) - conditioned * (1 - conditioned)
        return np.maximum(information, self._config.min_information)

    def _count_questions(self, store: LabelStore) -> np.ndarray:
        """Return the number of questions about each label, up to the refit."""
        # Replacing the item with 0 merges questions that cover the same labels.
        scopes: Counter[HasLabel | WhichLabels] = Counter()
        for question in islice(store.answers, self._snapshot.answer_count):
            if isinstance(question, HasLabel):
                scopes[HasLabel(0, question.label)] += 1
            elif isinstance(question, WhichLabels):
                scopes[WhichLabels(0, question.among)] += 1
        counts = np.zeros(len(store.taxonomy))
        whole_item_weight = self._config.whole_item_question_weight / len(counts)
        for scope, count in scopes.items():
            weight = 1 if isinstance(scope, HasLabel) else whole_item_weight
            counts += count * weight * store.get_question_mask(scope)
        return counts

    def _rank_items(self, label_index: int, pending_items: list[int]) -> list[int]:
        """Sort the most uncertain items by variance reduction, given `pending_items` too."""
        snapshot, config = self._snapshot, self._config
        probabilities = snapshot.probabilities[:, label_index]
        uncertainty = probabilities * (1 - probabilities)
        shortlist = find_top_k(np.where(snapshot.is_blank, -1, uncertainty), config.shortlist_size)
        shortlist = shortlist[~snapshot.is_blank[shortlist]]
        if not len(shortlist):
            return []
        rows = find_top_k(self._information[:, label_index], config.max_conditioning_count)
        vectors = snapshot.answered_features.vectors[rows]
        information = self._information[rows, label_index]
        if pending := pending_items[-config.max_conditioning_pending_count :]:
            vectors = np.r_[vectors, snapshot.pool.get_features(np.array(pending)).vectors]
            assumed_information = np.full(len(pending), config.pending_information, np.float32)
            information = np.r_[information, assumed_information]
        reductions = compute_variance_reductions(
            snapshot.features.vectors[shortlist],
            uncertainty[shortlist],
            vectors,
            information,
            config.weight_variance,
        )
        return snapshot.item_indices[shortlist[np.argsort(-reductions, kind="stable")]].tolist()
