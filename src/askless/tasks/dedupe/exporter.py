"""Export of clusters, scored pairs, merged records and the history of entity ids."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askless.io.columns import append_columns
from askless.tasks.dedupe.entities import format_ids
from askless.tasks.dedupe.learner import Deduplicator
from askless.tasks.dedupe.locations import RecordLocator
from askless.tasks.dedupe.persistence import ResultArchive
from askless.tasks.dedupe.store import PairConstraints
from askless.tasks.exchange import ROWS_EXPORT, Exporter

PAIRS_EXPORT = "pairs"
MERGED_EXPORT = "merged"
SOURCES_EXPORT = "merged-sources"
CHANGES_EXPORT = "entity-changes"
STATUSES = ("predicted", "partly answered", "answered")
CONFIDENCE_DECIMALS = 3


class DedupeExporter(Exporter[PairConstraints, Deduplicator]):
    """Builds the exports. The task uses no encoder, so there is always a learner."""

    kinds = (ROWS_EXPORT, PAIRS_EXPORT, MERGED_EXPORT, SOURCES_EXPORT, CHANGES_EXPORT)

    def __init__(self, locator: RecordLocator, archive: ResultArchive) -> None:
        self._archive = archive
        self._locator = locator

    def build_columns(
        self, store: PairConstraints, learner: Deduplicator | None, indices: NDArray[np.intp]
    ) -> pl.DataFrame:
        assert learner is not None
        clusters = learner.get_result().clustering.clusters
        cluster_sizes = learner.get_result().clustering.sizes[indices]
        component_sizes = np.array([len(store.get_component(i)) for i in indices.tolist()], int)
        status_indices = (component_sizes > 1) * (1 + (component_sizes == cluster_sizes))
        columns = pl.DataFrame(
            {
                "askless_cluster": clusters[indices],
                "askless_cluster_size": cluster_sizes,
                "askless_confidence": build_confidences(learner, indices),
                "askless_status": pl.Series(STATUSES).gather(status_indices),
            }
        )
        return columns.with_columns(self._get_entity_ids(learner, indices))

    def build_table(
        self, kind: str, store: PairConstraints, learner: Deduplicator | None
    ) -> pl.DataFrame:
        assert learner is not None
        if kind == MERGED_EXPORT:
            return self._add_entity_ids(learner.merged(), learner)
        if kind == SOURCES_EXPORT:
            return self._add_entity_ids(learner.merged_sources(), learner)
        if kind == CHANGES_EXPORT:
            return self._archive.record_result(learner).build_change_table()
        pairs = learner.pairs()
        return pl.DataFrame(
            [*pairs, *self._locate_records(pairs["left"]), *self._locate_records(pairs["right"])]
        )

    def _get_entity_ids(self, learner: Deduplicator, indices: np.ndarray) -> pl.Series:
        return format_ids(self._archive.record_result(learner).record_ids[indices])

    def _add_entity_ids(self, table: pl.DataFrame, learner: Deduplicator) -> pl.DataFrame:
        first_records = np.unique(learner.get_result().clustering.clusters)
        return append_columns(table, self._get_entity_ids(learner, first_records).to_frame())

    def _locate_records(self, indices: pl.Series) -> tuple[pl.Series, pl.Series]:
        """Return the file and row columns for one side of the pairs."""
        distinct, inverse = np.unique(indices.to_numpy(), return_inverse=True)
        locations = [self._locator.locate_record(index) for index in distinct.tolist()]
        files = pl.Series(f"{indices.name}_file", [e.file_name for e in locations], pl.String)
        rows = pl.Series(f"{indices.name}_row", [e.row_number for e in locations], pl.Int64)
        return files.gather(inverse), rows.gather(inverse)


def build_confidences(learner: Deduplicator, indices: NDArray[np.intp]) -> pl.Series:
    """Return `askless_confidence` of the records at `indices`."""
    return pl.Series("askless_confidence", learner.confidence()[indices].round(CONFIDENCE_DECIMALS))
