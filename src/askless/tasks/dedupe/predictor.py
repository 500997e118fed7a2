"""The trained model, which matches new records to the clusters."""

from collections.abc import Mapping, Sequence
from dataclasses import InitVar, dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import Self

import numpy as np
import polars as pl

from askless.core.errors import InputError, format_names
from askless.core.interfaces import Predictor
from askless.features.items import as_table
from askless.io.columns import match_column_names
from askless.storage.model_file import write_model_file
from askless.storage.stored_types import stored_type
from askless.tasks.dedupe.candidates import InvertedIndex
from askless.tasks.dedupe.cluster_rules import ClusterRules
from askless.tasks.dedupe.model import PairModel
from askless.tasks.dedupe.pool import PairPool
from askless.tasks.dedupe.record_schema import RecordSchema
from askless.tasks.dedupe.similarity import compare_records
from askless.tasks.dedupe.splitting import is_split_field, split_columns

NO_CLUSTER = -1
MIN_MATCH_PROBABILITY = 0.5
_NEW_SOURCE_ID = -1


@stored_type(
    "dedupe.predictor",
    {
        "table": "table",
        "clusters": "clusters",
        "schema": "schema",
        "model": "model",
        "threshold": "threshold",
        "column_splitters": "column_splitters",
    },
)
@dataclass(repr=False, eq=False)
class TrainedDeduplicator:
    """Matches new records to clusters. Get one from `Deduplicator.trained` or `askless.load`.

    Unlike other saved models it holds records: the columns that it matches against.

    Parameters
    ----------
    table : polars.DataFrame
        The compared, rule and source columns of the clustered records.
    clusters : numpy.ndarray
        Each record's cluster id.
    schema : RecordSchema
    model : PairModel
    threshold : float
        A match needs a probability above this, and above one half.
    column_splitters : mapping of str to Predictor, optional
        The models that split columns of new records into fields first.
    pool : PairPool, optional
        The same records already encoded, which saves encoding them again. It is not stored.
    """

    table: pl.DataFrame
    clusters: np.ndarray
    schema: RecordSchema
    model: PairModel
    threshold: float
    column_splitters: Mapping[str, Predictor] = field(default_factory=dict)
    pool: InitVar[PairPool | None] = None

    def __post_init__(self, pool: PairPool | None) -> None:
        self.schema = self.schema.fit_missing_formats(self.table)
        self._shared_pool = pool

    def __repr__(self) -> str:
        return f"<TrainedDeduplicator of {self.table.height:,} records>"

    @property
    def task_name(self) -> str:
        """The name of the task in the registry."""
        return "dedupe"

    @property
    def input_columns(self) -> list[str]:
        """The columns that are read. Most may be absent, which counts as a missing value."""
        names = [name for group in self.schema.column_groups.values() for name in group]
        unsplit = [name for name in names if not is_split_field(name, self.column_splitters)]
        return list(dict.fromkeys([*unsplit, *self.column_splitters]))

    def predict(self, records: object) -> list[int | None]:
        """Return the id of each new record's cluster, or None if it matches none; see `match`."""
        clusters = self.match(records)[0].tolist()
        return [None if cluster == NO_CLUSTER else cluster for cluster in clusters]

    def predict_table(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return `askless_cluster`, which is null without a match, and `askless_confidence`."""
        clusters, confidence = self.match(rows)
        cluster_ids = pl.Series(clusters).replace(NO_CLUSTER, None)
        return pl.DataFrame({"askless_cluster": cluster_ids, "askless_confidence": confidence})

    def match(self, records: object) -> tuple[np.ndarray, np.ndarray]:
        """Match each new record to the clusters, independently of the others.

        Parameters
        ----------
        records : list of dict, list of str or dataframe

        Returns
        -------
        clusters : numpy.ndarray
            Each record's cluster id, or -1 if it matches none.
        confidence : numpy.ndarray
            The probability of that outcome.

        Raises
        ------
        InputError
            If the records lack the most informative column, or one that is to be split.
        """
        table = convert_records(records)
        clusters, probabilities = np.full(table.height, NO_CLUSTER), np.zeros(table.height)
        if table.height:
            table = self._prepare_columns(table)
            rows, cluster_ids, scores = self._score_clusters(table)
            clusters[rows], probabilities[rows] = cluster_ids, scores  # The last is the best.
            rows, cluster_ids = self._cluster_rules.find_matches(table)
            clusters[rows], probabilities[rows] = cluster_ids, 1
        is_match = probabilities > max(self.threshold, MIN_MATCH_PROBABILITY)
        confidence = np.where(is_match, probabilities, 1 - probabilities)
        return np.where(is_match, clusters, NO_CLUSTER), confidence

    def with_column_splitters(self, splitters: Mapping[str, Predictor]) -> Self:
        """Return a copy that first splits the columns of new records with `splitters`."""
        return replace(self, column_splitters=dict(splitters), pool=self._shared_pool)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file that `askless.load` opens."""
        write_model_file(path, self)

    @cached_property
    def _pool(self) -> PairPool:
        return self._shared_pool or PairPool(self.table, self.schema)

    @cached_property
    def _index(self) -> InvertedIndex:
        return self._pool.build_index()

    @cached_property
    def _cluster_rules(self) -> ClusterRules:
        return ClusterRules(self.schema, self.table, self.clusters)

    def _prepare_columns(self, table: pl.DataFrame) -> pl.DataFrame:
        table = split_columns(match_column_names(table, self.input_columns), self.column_splitters)
        required_columns = self.schema.column_groups[self.schema.fields[0].name]
        if set(required_columns).isdisjoint(table.columns):
            raise InputError(
                f"the records lack {format_names(required_columns)}; "
                f"they have {format_names(table.columns)}"
            )
        return table

    def _score_clusters(self, table: pl.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return rows of `table`, candidate clusters and probabilities, by ascending log odds."""
        pool = self._pool
        exclusion_keys = self.schema.compute_rule_keys(table, is_match=False)
        records = self.schema.encode_records(table, pool.records)
        pairs = self._index.find_neighbours(
            self._index.transform_tfidf(records.build_blocking_terms()),
            np.full(table.height, _NEW_SOURCE_ID),
            exclusion_keys,
            pool.neighbour_count,
        )
        pairs = pairs[
            self._cluster_rules.can_join(exclusion_keys[pairs[:, 0]], self.clusters[pairs[:, 1]])
        ]
        log_odds = self.model.compute_log_odds(compare_records(records, pool.records, pairs))
        # Records of one cluster don't compete, so each cluster keeps only its best pair.
        candidates = pl.DataFrame(
            {"row": pairs[:, 0], "cluster": self.clusters[pairs[:, 1]], "log_odds": log_odds[:, 0]}
        )
        ranked = candidates.with_row_index("pair").sort("log_odds", "pair")
        best = ranked.unique(["row", "cluster"], keep="last", maintain_order=True)
        rows = best["row"].to_numpy()
        groups = rows[:, None] if pool.is_linking else None
        probabilities = self.model.compute_probabilities(log_odds[best["pair"].to_numpy()], groups)
        return rows, best["cluster"].to_numpy(), probabilities


def convert_records(records: object) -> pl.DataFrame:
    """Convert dicts or a dataframe to a table of strings, and strings to a ``text`` column."""
    if isinstance(records, str) or not isinstance(records, Sequence):
        return as_table(records)
    has_texts = bool(records) and isinstance(records[0], str)
    return as_table([{"text": text} for text in records] if has_texts else records)
