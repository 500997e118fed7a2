"""A project's proposed labels: all topics at the start, and later those that no label covers."""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import BaseModel

from askless.features.items import Items
from askless.tasks.classify.learner import Classifier
from askless.tasks.classify.proposals import SAMPLE_SIZE, TopicModel, list_sample_order
from askless.tasks.classify.store import LabelStore
from askless.tasks.items import ItemTable

FIRST_SAMPLE_SIZE = 4_000
"""The sample of a project without labels, which has yet to be encoded while a person waits."""
EXAMPLE_COUNT = 4
MIN_CLUSTERS_PER_LEAF = 1.1
"""A topic without a label needs a cluster of its own."""
MIN_PREDICTED_NONE_SHARE = 0.5
PREDICTED_SAMPLE_SIZE = 4_096

_topic_models = WeakKeyDictionary[ItemTable, tuple[tuple[object, ...], TopicModel]]()
"""The latest model of each project, with the arguments that it was fitted with."""


class ProposedLabel(BaseModel, frozen=True):
    """A `LabelProposal` as the page and `askless propose` show it.

    Attributes
    ----------
    share : float
        The group's share of the sampled items.
    none_count : int
        How many of its items were answered with no label.
    examples : list of str
        Summaries of typical items.
    """

    name: str
    parent: str | None
    keywords: Sequence[str]
    share: float
    none_count: int
    examples: Sequence[str]
    item_indices: Sequence[int]


class ProposedLabels(BaseModel, frozen=True):
    """The result of the query ``proposals``."""

    labels: Sequence[ProposedLabel]


@dataclass(frozen=True)
class LabelProposer:
    """Proposes labels for `items`, which are what the learner reads of `table`."""

    table: ItemTable
    items: Items
    encoder_name: str | None
    seed: int

    def propose_first_labels(self, store: LabelStore, count: int | None) -> ProposedLabels:
        """Return every topic of a sample, the largest first."""
        topics = self._fit_topics(store, FIRST_SAMPLE_SIZE, count, 2)
        return self._describe_clusters(topics, store, np.ones(len(topics.keywords), bool), {})

    def propose_new_labels(
        self, learner: Classifier, store: LabelStore, count: int | None
    ) -> ProposedLabels:
        """Return the topics whose answers mostly have no label, or else whose predictions do.

        `store` holds all answers, and `learner` may lack some.
        """
        min_count = max(round(MIN_CLUSTERS_PER_LEAF * learner.taxonomy.leaf_mask.sum()), 2)
        sample_size = min(len(learner.pool.order), SAMPLE_SIZE)
        topics = self._fit_topics(store, sample_size, count, min_count)
        assignments, cluster_count = topics.clustering.assignments, len(topics.keywords)
        answered, states = store.get_states_after(len(store.answers))
        clusters, _ = topics.find_clusters(self.items, store.canonical_indices[answered])
        is_none = find_unlabelled_rows(states)
        none_counts = np.bincount(clusters[is_none], minlength=cluster_count)
        labelled_counts = np.bincount(clusters[(states > 0).any(axis=1)], minlength=cluster_count)
        predicted_clusters = assignments[:PREDICTED_SAMPLE_SIZE]
        _, label_mask = learner.predict_item_labels(topics.sample_indices[:PREDICTED_SAMPLE_SIZE])
        margins = ~label_mask.any(axis=1) - MIN_PREDICTED_NONE_SHARE
        is_unpredicted = np.bincount(predicted_clusters, margins, cluster_count) > 0
        is_selected = (none_counts > labelled_counts) | (is_unpredicted & (labelled_counts == 0))
        counts = dict(enumerate(none_counts.tolist()))
        return self._describe_clusters(topics, store, is_selected, counts)

    def _fit_topics(
        self, store: LabelStore, sample_size: int, count: int | None, min_count: int
    ) -> TopicModel:
        key = (self.encoder_name, self.seed, sample_size, count, min_count)
        if self.table not in _topic_models or _topic_models[self.table][0] != key:
            sample = list_sample_order(self.items, store.canonical_indices, self.seed)[:sample_size]
            topics = TopicModel.fit(
                self.items, sample, self.encoder_name, count, self.seed, min_count
            )
            _topic_models[self.table] = key, topics
        return _topic_models[self.table][1]

    def _describe_clusters(
        self,
        topics: TopicModel,
        store: LabelStore,
        is_selected: np.ndarray,
        none_counts: dict[int, int],
    ) -> ProposedLabels:
        assignments, taxonomy = topics.clustering.assignments, store.taxonomy
        clusters = np.where(is_selected[assignments], assignments, -1)
        labels = []
        for proposal in topics.build_proposals(clusters, topics.similarities, taxonomy.labels):
            item_indices = topics.sample_indices[proposal.item_indices].tolist()
            # Evenly spaced among the more typical half, so that they aren't all alike.
            example_indices = item_indices[:: max(len(item_indices) // (2 * EXAMPLE_COUNT), 1)]
            labels.append(
                ProposedLabel(
                    name=proposal.name,
                    parent=None if len(taxonomy) else proposal.parent,
                    keywords=proposal.keywords,
                    share=len(item_indices) / len(assignments),
                    none_count=none_counts.get(int(clusters[proposal.item_indices[0]]), 0),
                    examples=list(map(self.table.summarize_item, example_indices[:EXAMPLE_COUNT])),
                    item_indices=item_indices,
                )
            )
        return ProposedLabels(labels=sorted(labels, key=lambda label: -label.none_count))


def find_unlabelled_rows(label_states: np.ndarray) -> np.ndarray:
    """Return a mask of the rows, of shape (items, labels), in which every label is ruled out."""
    return np.asarray((label_states < 0).all(axis=1))
