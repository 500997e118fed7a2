"""The read-only reports of a dedupe project. `cards` documents their results."""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from pydantic import Field, NonNegativeInt

from askless.tasks.dedupe.cards import (
    ChangePage,
    ClusterChange,
    ClusterDetail,
    ClusterPage,
    ClusterView,
    FieldEvidence,
    PairExplanation,
    RecordView,
)
from askless.tasks.dedupe.edits import count_reviewed_answers
from askless.tasks.dedupe.learner import Deduplicator
from askless.tasks.dedupe.store import PairConstraints
from askless.tasks.interface import ProjectAccess
from askless.tasks.items import ItemTable

DEFAULT_PAGE_SIZE = 20
MAX_PAGE_SIZE = 200
PREVIEW_RECORD_COUNT = 8
MIN_RIVAL_LINKAGE = 0.1


class DedupeQueries:
    """Reports on the clusters under the standing answers.

    Parameters
    ----------
    access : ProjectAccess
    items : ItemTable
    name_record : callable
        From a record's index to its name.
    """

    def __init__(
        self,
        access: ProjectAccess[PairConstraints, Deduplicator],
        items: ItemTable,
        name_record: Callable[[int], str],
    ) -> None:
        self._access = access
        self._items = items
        self._name_record = name_record

    def explain_pair(self, left: int, right: int) -> PairExplanation:
        """Return what the model and the answers say about two records."""
        with self._access.use_learner() as learner:
            fields = [
                FieldEvidence(
                    field=row["field"],
                    left=row["left"],
                    right=row["right"],
                    similarity=row["likeness"],
                    evidence=row["evidence"],
                )
                for row in learner.explain(left, right)
            ]
            clusters = learner.get_result().clustering.clusters
            return PairExplanation(
                left_name=self._name_record(left),
                right_name=self._name_record(right),
                probability=float(learner.predict_pair_proba([(left, right)])[0]),
                known_match=learner.store.lookup_match(left, right),
                rule=learner.find_rule(left, right),
                is_same_cluster=bool(clusters[left] == clusters[right]),
                fields=fields,
            )

    def list_clusters(
        self,
        offset: NonNegativeInt = 0,
        limit: Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE)] = DEFAULT_PAGE_SIZE,
    ) -> ClusterPage:
        """Return `limit` clusters from `offset` on, least confident first, with some records."""
        with self._access.use_learner() as learner:
            index = _ClusterIndex(learner)
        cluster_ids = index.rank_clusters()
        rows = [
            self._build_detail(index, cluster_id, PREVIEW_RECORD_COUNT)
            for cluster_id in cluster_ids[offset : offset + limit].tolist()
        ]
        return ClusterPage(rows=rows, total_count=len(cluster_ids))

    def get_cluster(self, item: int) -> ClusterDetail:
        """Return the cluster that holds record `item` and its rival, with all their records."""
        with self._access.use_learner() as learner:
            learner.store.validate_index(item)
            index = _ClusterIndex(learner)
        return self._build_detail(index, int(index.clusters[item]), None)

    def list_changes(
        self,
        offset: NonNegativeInt = 0,
        limit: Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE)] = DEFAULT_PAGE_SIZE,
        since: NonNegativeInt | None = None,
    ) -> ChangePage:
        """Return the clusters that retraining has changed, the largest first.

        The comparison is with the first `since` answers: by default those up to the latest split
        or merge that an answer has followed, or else all but the latest.
        """
        with self._access.use_learner() as learner:
            since = count_reviewed_answers(learner.answers) if since is None else since
            cluster_ids = np.array(learner.find_changed_clusters(since), int)
            index, earlier = _ClusterIndex(learner), learner.get_earlier_clusters(since)
            sizes = learner.get_result().clustering.sizes[cluster_ids]
            answer_count = max(len(learner.answers) - since, 0)
        listed = cluster_ids[np.argsort(-sizes, kind="stable")[offset : offset + limit]]
        rows = [self._build_change(index, earlier, cluster_id) for cluster_id in listed.tolist()]
        return ChangePage(rows=rows, total_count=len(cluster_ids), answer_count=answer_count)

    def _build_change(
        self, index: _ClusterIndex, earlier: np.ndarray, cluster_id: int
    ) -> ClusterChange:
        is_member = index.clusters == cluster_id
        earlier_ids, overlaps = np.unique(earlier[is_member], return_counts=True)
        was_member = earlier == earlier_ids[overlaps.argmax()]
        added, removed = (
            self._list_records(index, np.flatnonzero(mask)[:PREVIEW_RECORD_COUNT])
            for mask in (is_member & ~was_member, was_member & ~is_member)
        )
        return ClusterChange(
            **dict(self._build_view(index, cluster_id, PREVIEW_RECORD_COUNT)),
            added=added,
            removed=removed,
        )

    def _list_records(self, index: _ClusterIndex, members: np.ndarray) -> list[RecordView]:
        return [
            RecordView(
                index=member,
                name=self._name_record(member),
                text=self._items.summarize_item(member),
                confidence=float(index.confidence[member]),
            )
            for member in members.tolist()
        ]

    def _build_detail(
        self, index: _ClusterIndex, cluster_id: int, max_record_count: int | None
    ) -> ClusterDetail:
        rival_id = index.find_rival(cluster_id)
        rival = None if rival_id is None else self._build_view(index, rival_id, max_record_count)
        view = self._build_view(index, cluster_id, max_record_count)
        return ClusterDetail(**dict(view), rival=rival)

    def _build_view(
        self, index: _ClusterIndex, cluster_id: int, max_record_count: int | None
    ) -> ClusterView:
        members = index.list_members(cluster_id)
        records = self._list_records(index, members[:max_record_count])
        return ClusterView(
            id=cluster_id, size=len(members), confidence=records[0].confidence, records=records
        )


class _ClusterIndex:
    """A learner's clusters, with the pairs that link different clusters."""

    def __init__(self, learner: Deduplicator) -> None:
        result = learner.get_result()
        self.clusters = result.clustering.clusters
        self.confidence = learner.confidence()
        edges, scores = self.clusters[result.pairs], result.clustering.linkage_scores
        is_rivalry = (edges[:, 0] != edges[:, 1]) & (scores > MIN_RIVAL_LINKAGE)
        self._rival_edges, self._rival_scores = edges[is_rivalry], scores[is_rivalry]

    def rank_clusters(self) -> np.ndarray:
        """Return every cluster id, in ascending order of its lowest confidence."""
        ranked = self.clusters[np.argsort(self.confidence, kind="stable")]
        return ranked[np.sort(np.unique(ranked, return_index=True)[1])]

    def list_members(self, cluster_id: int) -> np.ndarray:
        """Return the records of a cluster, least confident first."""
        members = np.flatnonzero(self.clusters == cluster_id)
        return members[np.argsort(self.confidence[members], kind="stable")]

    def find_rival(self, cluster_id: int) -> int | None:
        """Return the other cluster with the highest linkage score, if one is high enough."""
        incident = np.flatnonzero((self._rival_edges == cluster_id).any(axis=1))
        if not len(incident):
            return None
        first, second = self._rival_edges[incident[self._rival_scores[incident].argmax()]].tolist()
        return second if first == cluster_id else first
