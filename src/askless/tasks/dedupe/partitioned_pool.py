"""The pool of a long list, which never holds all of its records encoded."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl

from askless.core.errors import InputError
from askless.core.parallel import map_parallel, split_range
from askless.core.progress import track_progress
from askless.storage.stored_types import stored_type
from askless.tasks.dedupe.clustering import Clustering, ScoredClustering
from askless.tasks.dedupe.column_alignment import combine_columns
from askless.tasks.dedupe.constraints import MergeConstraints
from askless.tasks.dedupe.hyperparameters import Hyperparameters
from askless.tasks.dedupe.model import PairModel
from askless.tasks.dedupe.normalization import NormalizedRecords, ValueFrequencies
from askless.tasks.dedupe.partitions import split_graph
from askless.tasks.dedupe.pool import PairPool
from askless.tasks.dedupe.record_schema import RecordSchema
from askless.tasks.dedupe.records import EncodedRecords
from askless.tasks.dedupe.scoring import ModelScorer
from askless.tasks.dedupe.similarity import compare_records
from askless.tasks.dedupe.sketch_search import (
    INDEX_BITS,
    MAX_RECORD_COUNT,
    SketchSearch,
    list_pairs,
)
from askless.tasks.dedupe.sketches import SKETCH_LENGTH, RecordSketches, compute_term_costs

SKETCH_BATCH_SIZE = 25_000


@stored_type(
    "dedupe.pool_state",
    {"schema": "schema", "source_count": "source_count", "sketches": "sketches"},
)
@dataclass(frozen=True)
class PoolState:
    """What a `PartitionedPool` has computed from its records, whatever the answers."""

    schema: RecordSchema
    source_count: int
    sketches: RecordSketches

    def can_extend_to(self, table: pl.DataFrame, hyperparameters: Hyperparameters) -> bool:
        """Return whether `table`, which starts with these records, adds few rows and no list."""
        added_share = table.height / len(self.sketches.values) - 1
        is_small = 0 <= added_share <= hyperparameters.max_added_share
        return is_small and _count_sources(table, self.schema) == self.source_count


class PartitionedPool(PairPool):
    """Finds candidates by sketches, and scores and clusters them in partitions.

    Each step is a `map_parallel`. Term frequencies are those of a sample, so partitions need
    nothing from each other.

    Parameters
    ----------
    table, schema, neighbour_count, hyperparameters
        See `PairPool`.
    base : PoolState, optional
        That of a pool with the same `schema` and only the first rows of `table`. The sample is then
        drawn from those rows, so that their features stay the same.
    """

    def __init__(
        self,
        table: pl.DataFrame,
        schema: RecordSchema,
        neighbour_count: int | None,
        hyperparameters: Hyperparameters,
        base: PoolState | None = None,
    ) -> None:
        if table.height > MAX_RECORD_COUNT:
            raise InputError(f"at most {MAX_RECORD_COUNT:,} records can be deduplicated at once")
        super().__init__(table, schema, neighbour_count, hyperparameters)
        self._largest_encoding: tuple[np.ndarray, EncodedRecords] | None = None
        self._base = base
        self._base_count = len(base.sketches.values) if base else table.height

    @cached_property
    def records(self) -> EncodedRecords:
        """A random sample of the records, whose frequencies all others are encoded with."""
        size = min(self.hyperparameters.reference_sample_size, self._base_count)
        rows = np.random.default_rng(0).choice(self._base_count, size, replace=False)
        return self.schema.encode_records(self.table[np.sort(rows)])

    @cached_property
    def sketches(self) -> RecordSketches:
        """The sketch of every record."""
        parts = [self._base.sketches] if self._base else []
        table = self.table[self._base_count if parts else 0 :]
        if table.height:
            sample = self.records.normalized
            shared = self.schema, sample.distinct_frequencies, compute_term_costs(sample)
            batches = [table[rows] for rows in split_range(table.height, SKETCH_BATCH_SIZE)]
            results = map_parallel(_sketch_records, shared, batches)
            parts += track_progress("Reading records", results, len(batches))
        return RecordSketches.concatenate(parts)

    @cached_property
    def pairs(self) -> np.ndarray:
        return self._candidates[0]

    @cached_property
    def working_pairs(self) -> np.ndarray:
        """The candidates of a sample. Questions need no others, so they come early."""
        return self._working_candidates[0]

    def get_state(self) -> PoolState:
        """Return the `base` of a later pool."""
        return self._base or self._own_state

    def compute_similarity_features(self, pairs: np.ndarray) -> np.ndarray:
        """Encode only the records of `pairs`, unless the largest encoding so far holds them all."""
        indices, records = self._largest_encoding or (np.zeros(0, int), self.records)
        if not np.isin(pairs, indices).all():
            indices = np.unique(pairs)
            records = self.schema.encode_records(self.table[indices], self.records)
            if self._largest_encoding is None or len(indices) > len(self._largest_encoding[0]):
                self._largest_encoding = indices, records
        return compare_records(records, records, np.searchsorted(indices, pairs))

    def compute_min_agreement(self, model: PairModel) -> int:
        """Return the sketch agreement below which `model` matches almost no working pair.

        It is 0 if there are too few matches to tell.
        """
        agreements = self._working_candidates[1]
        log_odds = model.compute_log_odds(self.working_features)
        groups = self.compute_competition_groups(self.working_pairs)
        probabilities = model.compute_probabilities(log_odds, groups)
        is_match = probabilities > self.hyperparameters.merge_threshold
        totals = np.bincount(agreements[is_match], minlength=SKETCH_LENGTH + 1).cumsum()
        cutoff = np.argmax(totals >= self.hyperparameters.max_pruned_match_share * totals[-1])
        if totals[-1] * self.hyperparameters.max_pruned_match_share < 1:
            return 0
        return min(int(cutoff), self.hyperparameters.close_sketch_agreement)

    def cluster_candidates(
        self, model: PairModel, constraints: MergeConstraints, threshold: float
    ) -> ScoredClustering:
        pairs, agreements = self._candidates
        is_kept = agreements >= self.compute_min_agreement(model)
        return self.cluster_partitions(
            pairs[is_kept], agreements[is_kept], model, constraints, threshold
        )

    def search_pairs(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the candidates of the ascending records `queries`, and their agreements."""
        passes = range(self.hyperparameters.sketch_pass_count)
        return list_pairs(queries, self._search.find_neighbours(queries, passes))

    def cluster_partitions(
        self,
        pairs: np.ndarray,
        agreements: np.ndarray,
        model: PairModel,
        constraints: MergeConstraints,
        threshold: float,
    ) -> ScoredClustering:
        """Score and cluster `pairs`. Those between two partitions are left out of the result."""
        size = self.hyperparameters.partition_size
        partitions = list(split_graph(pairs, agreements, constraints, size))

        def iter_jobs() -> Iterator[_Job]:
            local_indices = np.zeros(self.table.height, np.int32)
            for partition in partitions:
                records = partition.records
                local_indices[records] = np.arange(len(records))
                own_pairs = pairs[partition.pair_rows]
                yield _Job(
                    self.table[records],
                    local_indices[own_pairs],
                    self.compute_competition_groups(own_pairs, local_indices),
                    constraints.select_records(records),
                )

        shared = _SharedState(self.schema, self.records, model, threshold, self.hyperparameters)
        results = map_parallel(_SharedState.cluster_job, shared, iter_jobs())
        clusters = constraints.groups.copy()
        values = np.zeros((3, len(pairs)), np.float32)
        is_scored = np.zeros(len(pairs), bool)
        tracked = track_progress("Comparing records", results, len(partitions))
        for partition, result in zip(partitions, tracked, strict=True):
            local = result.clustering
            clusters[partition.records] = partition.records[local.clusters]
            is_scored[partition.pair_rows] = True
            scores = result.probabilities, local.linkage_scores, local.merge_pair_counts
            values[:, partition.pair_rows] = scores
        probabilities, linkage_scores, pair_counts = values[:, is_scored]
        clustering = Clustering(clusters, linkage_scores, pair_counts)
        return ScoredClustering(pairs[is_scored], probabilities, clustering)

    @cached_property
    def _own_state(self) -> PoolState:
        return PoolState(self.schema, _count_sources(self.table, self.schema), self.sketches)

    @cached_property
    def _search(self) -> SketchSearch:
        settings = self.hyperparameters
        # The longer the list, the more similar its unrelated records are by coincidence.
        doubling_count = (self._base_count // settings.agreement_scale_record_count).bit_length()
        return SketchSearch(
            self.sketches.values,
            self.relations.weights.any(axis=1) & ~self.sketches.is_empty,
            self.source_ids[: None if self.is_linking else 0].astype(np.int8),
            self.relations.exclusion_keys,
            self.neighbour_count,
            settings.min_sketch_agreement + doubling_count,
            settings.sketch_window,
        )

    @cached_property
    def _first_neighbours(self) -> np.ndarray:
        """The table of the first passes, which find most close pairs."""
        passes = range(self.hyperparameters.first_sketch_pass_count)
        return self._search.find_neighbours(np.arange(self.table.height), passes)

    @cached_property
    def _candidates(self) -> tuple[np.ndarray, np.ndarray]:
        settings, queries = self.hyperparameters, np.arange(self.table.height)
        passes = range(settings.first_sketch_pass_count, settings.sketch_pass_count)
        neighbours = self._search.find_neighbours(queries, passes, self._first_neighbours)
        return list_pairs(queries, neighbours)

    @cached_property
    def _working_candidates(self) -> tuple[np.ndarray, np.ndarray]:
        settings = self.hyperparameters
        is_close = self._first_neighbours >> INDEX_BITS >= settings.close_sketch_agreement
        close_pairs = list_pairs(np.arange(self.table.height), self._first_neighbours * is_close)[0]
        sample_size = settings.max_working_pair_count // self.neighbour_count
        return self.search_pairs(self._sample_neighbourhoods(close_pairs, sample_size))

    def _get_copy_keys(self) -> np.ndarray:
        return self.sketches.copy_keys


@dataclass(frozen=True)
class _Job:
    """One partition, with indices into its own `table`."""

    table: pl.DataFrame
    pairs: np.ndarray
    competition_groups: np.ndarray | None
    constraints: MergeConstraints


@dataclass(frozen=True)
class _SharedState:
    """What all partitions share."""

    schema: RecordSchema
    reference: EncodedRecords
    model: PairModel
    threshold: float
    hyperparameters: Hyperparameters

    def cluster_job(self, job: _Job) -> ScoredClustering:
        records = self.schema.encode_records(job.table, self.reference)
        compute_features = partial(compare_records, records, records)
        scorer = ModelScorer(compute_features, self.model, self.hyperparameters)
        log_odds = scorer.compute_log_odds(job.pairs)
        return scorer.cluster_pairs(
            job.pairs, log_odds, job.competition_groups, job.constraints, self.threshold
        )


def _count_sources(table: pl.DataFrame, schema: RecordSchema) -> int:
    return 1 if schema.source_column is None else table[schema.source_column].n_unique()


def _sketch_records(
    shared: tuple[RecordSchema, list[ValueFrequencies], np.ndarray], table: pl.DataFrame
) -> RecordSketches:
    schema, frequencies, term_costs = shared
    columns = combine_columns(table, schema.column_groups)
    records = NormalizedRecords(columns, schema.fields, frequencies)
    return RecordSketches.from_records(records, term_costs)
