"""Record fusion: one record for each cluster, by a survivorship rule for each column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from askless.core.errors import InputError, describe_unknown, lookup_option
from askless.features.parsers import infer_date_order, is_blank, parse_dates
from askless.tasks.dedupe.column_alignment import combine_columns, find_group_name
from askless.tasks.dedupe.placeholders import is_placeholder
from askless.tasks.dedupe.record_schema import RecordSchema

RULE_FORMS = {
    "frequent": "frequent",
    "longest": "longest",
    "newest": "newest:DATE_COLUMN",
    "priority": "priority:LIST,LIST or priority:COLUMN=VALUE,VALUE",
}


@dataclass(frozen=True)
class SurvivorshipRule:
    """Which of a cluster's values in one column survives.

    Attributes
    ----------
    name : str
        A key of `RULE_FORMS`.
    column : str
        The column of dates for "newest", or of sources for "priority".
    priorities : sequence of str
        The sources, the most trusted first. Others come last.
    """

    name: str = "frequent"
    column: str = ""
    priorities: Sequence[str] = ()

    @classmethod
    def parse(cls, text: str, table: pl.DataFrame, schema: RecordSchema) -> Self:
        """Parse one of `RULE_FORMS`, or raise `InputError` if it doesn't fit `table`."""
        name, _, argument = text.partition(":")
        form = lookup_option("survivorship rule", name, RULE_FORMS)
        if bool(argument) != (":" in form):
            raise InputError(f"write the survivorship rule {text!r} as {form}")
        if not argument:
            return cls(name)
        column, priorities = argument, list[str]()
        if name == "priority":
            column, _, values = argument.rpartition("=")
            column, priorities = column or schema.source_column or "", values.split(",")
            if not column:
                raise InputError(f"with one list, write {text!r} as priority:COLUMN=VALUE,VALUE")
        if column not in table.columns:
            raise InputError(describe_unknown("column", column, table.columns))
        rule = cls(name, column, list(dict.fromkeys(value.strip() for value in priorities)))
        cells = rule._get_cells(table, schema).unique()
        if name == "newest" and _parse_real_dates(cells).is_null().all():
            raise InputError(f"the survivorship rule {text!r} needs dates, but {column!r} has none")
        return rule

    def rank_records(self, table: pl.DataFrame, schema: RecordSchema) -> pl.Series:
        """Return a number for each record, which is higher if the rule prefers it, or null."""
        if self.name == "newest":
            return _parse_real_dates(self._get_cells(table, schema)).to_physical()
        if self.name == "priority":
            ranks = {value: -rank for rank, value in enumerate(self.priorities)}
            return self._get_cells(table, schema).replace_strict(ranks, default=None)
        return pl.zeros(table.height, eager=True)

    def list_absent_sources(self, table: pl.DataFrame, schema: RecordSchema) -> list[str]:
        """Return those of `priorities` that no record has."""
        if not self.priorities:
            return []
        sources = set(self._get_cells(table, schema).unique())
        return [value for value in self.priorities if value not in sources]

    def _get_cells(self, table: pl.DataFrame, schema: RecordSchema) -> pl.Series:
        name = find_group_name(schema.column_groups, self.column)
        members = schema.column_groups.get(name, [name])
        return combine_columns(table, {name: members})[name].str.strip_chars()


def parse_survivorship(
    texts: Mapping[str, str], table: pl.DataFrame, schema: RecordSchema
) -> dict[str, SurvivorshipRule]:
    """Return the rule of each aligned column that `texts` names, or raise `InputError`."""
    names = [name for name in table.columns if name != schema.source_column]
    rules = {}
    for name, text in texts.items():
        if name not in names:
            raise InputError(describe_unknown("column to merge", name, names))
        rule = SurvivorshipRule.parse(text, table, schema)
        rules[find_group_name(schema.column_groups, name)] = rule
    return rules


def select_source_records(
    table: pl.DataFrame,
    schema: RecordSchema,
    clusters: np.ndarray,
    rules: Mapping[str, SurvivorshipRule],
) -> pl.DataFrame:
    """Return each cluster's id and size, and for each column the record whose value survives.

    A placeholder survives only if the cluster has no other value. Ties go to the most frequent
    value and then to the longest. The index is null where all of a cluster's cells are blank.
    """
    cluster_ids, sizes = np.unique(clusters, return_counts=True)
    columns = {"askless_cluster": pl.Series(cluster_ids), "askless_records": pl.Series(sizes)}
    for column in combine_columns(table, schema.column_groups):
        rule = rules.get(column.name, SurvivorshipRule())
        cells = pl.DataFrame(
            {
                "cluster": clusters,
                "value": column,
                "is_real": ~is_placeholder(column),
                "rank": rule.rank_records(table, schema),
                "record": np.arange(len(clusters)),
            }
        ).filter(~is_blank(column))
        count, length = pl.len().over("cluster", "value"), pl.col("value").str.len_chars()
        ranked = cells.sort(
            "is_real",
            "rank",
            *((length, count) if rule.name == "longest" else (count, length)),
            "value",
            -pl.col("record"),
        )
        winners = ranked.unique("cluster", keep="last")
        columns[column.name] = pl.Series(cluster_ids).replace_strict(
            winners["cluster"], winners["record"], default=None, return_dtype=pl.Int64
        )
    return pl.DataFrame(columns)


def merge_records(table: pl.DataFrame, schema: RecordSchema, sources: pl.DataFrame) -> pl.DataFrame:
    """Replace each index in the result of `select_source_records` by that record's value."""
    columns = combine_columns(table, schema.column_groups)
    return sources.with_columns(
        cells.gather(sources[cells.name]).fill_null("") for cells in columns
    )


def _parse_real_dates(cells: pl.Series) -> pl.Series:
    cells = cells.set(is_placeholder(cells), "")
    return parse_dates(cells, infer_date_order(cells.unique()))
