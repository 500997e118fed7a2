"""Entity ids that follow their records as the clusters change, and the history of those changes."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from askless.storage.stored_types import stored_type
from askless.tasks.dedupe.column_alignment import combine_columns
from askless.tasks.dedupe.hashing import hash_texts, mix_bits
from askless.tasks.dedupe.record_schema import RecordSchema

ID_PREFIX = "E"
"""It keeps a spreadsheet from reading an id as a number."""
_REVISION, _IS_MERGE, _OLD_ID, _NEW_ID, _RECORD_COUNT = range(5)
_HEX_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)


@stored_type("dedupe.entity_registry", {"record_ids": "record_ids", "changes": "changes"})
@dataclass(frozen=True)
class EntityRegistry:
    """The entity ids that have been handed out.

    Attributes
    ----------
    record_ids : numpy.ndarray
        The uint64 id of each of the first records.
    changes : numpy.ndarray
        uint64, with the columns of `build_change_table`.
    """

    record_ids: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))
    changes: np.ndarray = field(default_factory=lambda: np.zeros((0, 5), np.uint64))

    def assign_ids(
        self, clusters: np.ndarray, hash_records: Callable[[np.ndarray], np.ndarray]
    ) -> EntityRegistry:
        """Return the registry for `clusters`, or this one if nothing has changed.

        An id passes to the cluster with most of its records. A cluster that inherits several
        keeps the one with most records, and one that inherits none gets an id from its contents.

        Parameters
        ----------
        clusters : numpy.ndarray
            For each record, the lowest index in its cluster. Records may have been appended.
        hash_records : callable
            From record indices to the hashes of their contents.
        """
        overlaps = (
            pl.DataFrame({"cluster": clusters[: len(self.record_ids)], "id": self.record_ids})
            .group_by("cluster", "id", maintain_order=True)
            .len()
            .sort("len", descending=True, maintain_order=True)
            .with_columns(is_heir=pl.col("id").is_first_distinct())
        )
        kept = overlaps.filter("is_heir").unique("cluster", keep="first")
        cluster_ids = np.zeros(len(clusters), np.uint64)
        cluster_ids[kept["cluster"].to_numpy()] = kept["id"].to_numpy()
        records = np.flatnonzero(cluster_ids[clusters] == 0)
        if len(records):
            _create_ids(cluster_ids, clusters[records], hash_records(records), overlaps["id"])
        elif len(kept) == len(overlaps) and len(clusters) == len(self.record_ids):
            return self
        changes = (
            overlaps.with_columns(new_id=cluster_ids[overlaps["cluster"].to_numpy()])
            .filter(pl.col("id") != pl.col("new_id"))
            .select(pl.lit(self.revision + 1), "is_heir", "id", "new_id", "len")
        )
        history = np.concatenate([self.changes, changes.cast(pl.UInt64).to_numpy()])
        return EntityRegistry(cluster_ids[clusters], history)

    @property
    def revision(self) -> int:
        """How many assignments have merged or split an entity."""
        return int(self.changes[:, _REVISION].max(initial=0))

    def build_change_table(self) -> pl.DataFrame:
        """Return `revision`, `change`, `old_entity_id`, `new_entity_id` and `records`.

        "merged" retires the old id in favour of the new one. "split" moves some of its records.
        """
        is_merge = self.changes[:, _IS_MERGE].astype(bool)
        return pl.DataFrame(
            {
                "revision": self.changes[:, _REVISION].astype(np.int64),
                "change": pl.Series(["split", "merged"]).gather(is_merge.astype(int)),
                "old_entity_id": format_ids(self.changes[:, _OLD_ID]),
                "new_entity_id": format_ids(self.changes[:, _NEW_ID]),
                "records": self.changes[:, _RECORD_COUNT].astype(np.int64),
            }
        )


def format_ids(ids: np.ndarray) -> pl.Series:
    """Return each uint64 as text.

    Examples
    --------
    >>> format_ids(np.array([255], np.uint64)).to_list()
    ['E00000000000000ff']
    """
    digits = _HEX_DIGITS[ids[:, None] >> np.arange(60, -1, -4).astype(np.uint64) & np.uint64(15)]
    texts = pl.Series("askless_entity_id", digits.view("S16").ravel(), pl.Binary).cast(pl.String)
    return (ID_PREFIX + texts).alias(texts.name)


def hash_record_contents(table: pl.DataFrame, schema: RecordSchema) -> np.ndarray:
    """Return a hash of each row's compared cells, whatever the order of the rows and columns."""
    columns, hashes = (
        combine_columns(table, schema.column_groups),
        np.zeros(table.height, np.uint64),
    )
    for compared in schema.fields:
        hashes += mix_bits(hash_texts(columns[compared.name]))
    return hashes


def _create_ids(
    cluster_ids: np.ndarray, clusters: np.ndarray, hashes: np.ndarray, used_ids: pl.Series
) -> None:
    """Give each of `clusters` an unused id that derives from the lowest of its `hashes`."""
    anchors = pl.DataFrame({"cluster": clusters, "id": hashes})
    pending = anchors.group_by("cluster", maintain_order=True).min()
    used_ids = pl.concat([used_ids, pl.Series("id", [0], pl.UInt64)])
    while pending.height:
        # Identical rows can be in different clusters.
        occurrences = pending.select(pl.int_range(1, pl.len() + 1).over("id")).to_series()
        ids = mix_bits(pending["id"].to_numpy() + occurrences.to_numpy().astype(np.uint64))
        pending = pending.with_columns(id=ids)
        is_unused = ~pending["id"].is_in(used_ids.implode()) & pending["id"].is_first_distinct()
        created, pending = pending.filter(is_unused), pending.filter(~is_unused)
        cluster_ids[created["cluster"].to_numpy()] = created["id"].to_numpy()
        used_ids = pl.concat([used_ids, created["id"]])
