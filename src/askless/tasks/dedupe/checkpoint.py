"""The saved result of a long list, to which added rows are matched without a full run."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from askless.storage.stored_types import stored_type
from askless.tasks.dedupe.clustering import ScoredClustering
from askless.tasks.dedupe.constraints import MergeConstraints
from askless.tasks.dedupe.model import PairModel
from askless.tasks.dedupe.partitioned_pool import PartitionedPool, PoolState
from askless.tasks.dedupe.questions import SameEntity
from askless.tasks.dedupe.results import append_certain_pairs


@stored_type(
    "dedupe.fitted_result",
    {
        "answer_digest": "answer_digest",
        "model": "model",
        "min_agreement": "min_agreement",
        "result": "result",
    },
)
@dataclass(frozen=True)
class FittedResult:
    """A model and its clusters of the first records of a pool.

    Attributes
    ----------
    answer_digest : str
        `compute_answer_digest` of the answers that the model was trained on.
    model : PairModel
    min_agreement : int
        `PartitionedPool.compute_min_agreement` of the model.
    result : ScoredClustering
    """

    answer_digest: str
    model: PairModel
    min_agreement: int
    result: ScoredClustering

    def extend_result(
        self, pool: PartitionedPool, constraints: MergeConstraints, threshold: float
    ) -> ScoredClustering:
        """Cluster the added records of `pool`. Earlier clusters may merge, but never split."""
        old, relations = self.result, pool.relations
        old_count = len(old.clustering.clusters)
        if old_count == pool.table.height:
            return old
        links = np.concatenate([relations.copy_pairs, relations.rule_pairs])
        links = links[links[:, 1] >= old_count]
        memberships = np.column_stack([old.clustering.clusters, np.arange(old_count)])
        groups = relations.join_records(memberships, links, constraints.one_to_one)
        pairs, agreements = pool.search_pairs(np.arange(old_count, pool.table.height))
        is_kept = agreements >= self.min_agreement
        pairs, agreements = pairs[is_kept], agreements[is_kept]
        if pool.is_linking:  # An added record competes with the earlier matches of its candidates.
            is_contested = np.isin(old.pairs, pairs).any(axis=1)
            rivals = old.pairs[is_contested & np.equal(*groups[old.pairs.T])]
            pairs, agreements = np.r_[pairs, rivals], np.pad(agreements, (0, len(rivals)))
        added = pool.cluster_partitions(
            pairs, agreements, self.model, replace(constraints, groups=groups), threshold
        )
        added = added.select_pairs(added.pairs[:, 1] >= old_count)
        return old.with_pairs(append_certain_pairs(added, links))


@dataclass(frozen=True)
class Checkpoint:
    """The work that a learner with the same options and more records can start from."""

    pool_state: PoolState
    fitted: FittedResult


def compute_answer_digest(answers: Mapping[SameEntity, bool]) -> str:
    """Return a hash of all that the model depends on in `answers`."""
    rows = [(q.left, q.right, q.edit_id, answer) for q, answer in answers.items()]
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()
