"""The rules of a schema applied between new records and finished clusters."""

import numpy as np
import polars as pl

from askless.tasks.dedupe.hashing import EMPTY_HASH, mix_bits
from askless.tasks.dedupe.record_schema import RecordSchema


class ClusterRules:
    """The rule keys of the clustered records of `table`, indexed for look-up."""

    def __init__(self, schema: RecordSchema, table: pl.DataFrame, clusters: np.ndarray) -> None:
        self._schema = schema
        exclusion_keys = schema.compute_rule_keys(table, is_match=False)
        self._has_key = np.zeros(exclusion_keys.shape, bool)
        np.logical_or.at(self._has_key, clusters, exclusion_keys != EMPTY_HASH)
        self._cluster_keys = [_combine_keys(keys, clusters) for keys in exclusion_keys.T]
        self._matches = [
            pl.DataFrame({"key": keys, "cluster": clusters}).filter(keys != EMPTY_HASH).unique()
            for keys in schema.compute_rule_keys(table, is_match=True).T
        ]

    def can_join(self, exclusion_keys: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        """Return whether the never-match rules let each record join the cluster in its row.

        In each rule, one of the two must have no key, or the cluster must have the record's.
        """
        is_allowed = np.ones(len(clusters), bool)
        for rule, keys in enumerate(exclusion_keys.T):
            is_shared = _combine_keys(keys, clusters).is_in(self._cluster_keys[rule].implode())
            is_allowed &= (keys == 0) | ~self._has_key[clusters, rule] | is_shared.to_numpy()
        return is_allowed

    def find_matches(self, table: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return rows of `table` and their clusters by always-match rules, the first rule last."""
        links = np.zeros((0, 2), np.int64)
        for keys, matches in zip(
            self._schema.compute_rule_keys(table, is_match=True).T, self._matches, strict=True
        ):
            found = pl.DataFrame({"key": keys}).with_row_index("row").join(matches, on="key")
            links = np.r_[
                found.sort("cluster", descending=True)["row", "cluster"].to_numpy(), links
            ]
        if len(links):
            exclusion_keys = self._schema.compute_rule_keys(table, is_match=False)
            links = links[self.can_join(exclusion_keys[links[:, 0]], links[:, 1])]
        return links[:, 0], links[:, 1]


def _combine_keys(keys: np.ndarray, clusters: np.ndarray) -> pl.Series:
    return pl.Series(mix_bits(clusters.astype(np.uint64)) + keys)
