"""The fitted mapping from a table's columns to compared fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from askless.core.errors import InputError, describe_unknown
from askless.storage.stored_types import stored_type
from askless.tasks.dedupe.column_alignment import align_columns, combine_columns, find_group_name
from askless.tasks.dedupe.comparison_fields import ComparisonField
from askless.tasks.dedupe.field_selection import fit_rule_field, select_fields
from askless.tasks.dedupe.hyperparameters import Hyperparameters
from askless.tasks.dedupe.records import EncodedRecords
from askless.tasks.dedupe.rules import MatchRule

MAX_SOURCE_COUNT = 32


@stored_type(
    "dedupe.record_schema",
    {
        "source_column": "source_column",
        "column_groups": "column_groups",
        "fields": "fields",
        "block_columns": "block_columns",
        "rules": "rules",
    },
)
@dataclass(frozen=True)
class RecordSchema:
    """How a table becomes fields to compare.

    Attributes
    ----------
    source_column : str or None
        The column that names each record's list.
    column_groups : dict
        For each aligned column, the table's columns that it combines.
    fields : list of ComparisonField
        The aligned columns that are compared, in descending order of weight.
    block_columns : list of str
        The aligned columns that matching records must agree on, unless one of them is blank.
    rules : sequence of MatchRule
    """

    source_column: str | None
    column_groups: dict[str, list[str]]
    fields: list[ComparisonField]
    block_columns: list[str]
    rules: Sequence[MatchRule] = ()

    def encode_records(
        self, table: pl.DataFrame, reference: EncodedRecords | None = None
    ) -> EncodedRecords:
        """Encode the fields of `table`, with the term frequencies of `reference` if it is given."""
        return EncodedRecords(combine_columns(table, self.column_groups), self.fields, reference)

    def fit_missing_formats(self, table: pl.DataFrame) -> RecordSchema:
        """Return this schema with the formats that format 1 lacks inferred from `table`."""
        if not any(field.needs_format for field in self.fields):
            return self
        columns = combine_columns(table, self.column_groups)
        fields = [field.fit_format(columns[field.name]) for field in self.fields]
        return replace(self, fields=fields)

    def list_rules(self) -> list[MatchRule]:
        """Return the never-match rules, of which each block column is one, and then the others."""
        template = ComparisonField("", "text", 1, is_detailed=self.fields[0].is_detailed)
        blocks = [replace(template, name=name) for name in self.block_columns]
        rules = [*(MatchRule([field], is_match=False) for field in blocks), *self.rules]
        return sorted(rules, key=lambda rule: rule.is_match)

    def compute_rule_keys(self, table: pl.DataFrame, is_match: bool) -> np.ndarray:
        """Return `MatchRule.compute_keys` of one kind of rule, with shape (records, rules)."""
        rules = [rule for rule in self.list_rules() if rule.is_match == is_match]
        keys = np.zeros((table.height, len(rules)), np.uint64)
        for index, rule in enumerate(rules):
            keys[:, index] = rule.compute_keys(combine_columns(table, self.column_groups))
        if not self.fields[0].is_detailed:  # In such a model, a blank is a block of its own.
            keys[keys == 0] = 1
        return keys

    def find_rule(self, pair: pl.DataFrame) -> MatchRule | None:
        """Return the rule that decides about the two rows of `pair`, if there is one."""
        columns = combine_columns(pair, self.column_groups)
        return next((rule for rule in self.list_rules() if rule.applies_to(columns)), None)

    def drop_unused_columns(self, table: pl.DataFrame) -> tuple[pl.DataFrame, RecordSchema]:
        """Return `table` and this schema with only the compared, rule and source columns."""
        fields = [*self.fields, *(field for rule in self.list_rules() for field in rule.fields)]
        used_names = {field.name for field in fields}
        groups = {name: group for name, group in self.column_groups.items() if name in used_names}
        used_columns = {self.source_column, *(name for group in groups.values() for name in group)}
        column_names = [name for name in table.columns if name in used_columns]
        return table[column_names], replace(self, column_groups=groups)


def fit_record_schema(
    table: pl.DataFrame,
    source_column: str | None,
    columns: Mapping[str, str | None] | Sequence[str] | None,
    block_columns: Sequence[str],
    rule_columns: Sequence[tuple[Sequence[str], bool]],
    hyperparameters: Hyperparameters,
) -> RecordSchema:
    """Align the columns of linked lists, and select the fields to compare.

    `rule_columns` has the columns and `is_match` of each `MatchRule`. The other parameters are
    those of `Deduplicator`.

    Raises
    ------
    InputError
        If a column or a kind is unknown, there are too many lists, or nothing can be compared.
    """
    source_columns = [] if source_column is None else [source_column]
    rule_names = [*block_columns, *(name for names, _ in rule_columns for name in names)]
    if source_column in rule_names:
        raise InputError(f"{source_column!r} names each record's list, so no rule can use it")
    if not all(names for names, _ in rule_columns):
        raise InputError("an always-match rule needs at least one column")
    for name in [*source_columns, *rule_names, *(columns or ())]:
        if name not in table.columns:
            raise InputError(describe_unknown("column", name, table.columns))
    source_ids = encode_source_ids(table, source_column)
    data = table.drop(source_columns)
    if source_ids is None:
        groups = {name: [name] for name in data.columns}
    else:
        groups = align_columns(data, source_ids, hyperparameters)
    aligned = combine_columns(data, groups)
    usable_names = [
        column.name
        for column in aligned
        if source_ids is None or len(np.unique(source_ids[(column != "").to_numpy()])) > 1
    ]
    kinds = columns if isinstance(columns, Mapping) else dict.fromkeys(columns or ())
    requested_kinds = {find_group_name(groups, name): kind for name, kind in kinds.items()}
    fields = select_fields(aligned, requested_kinds, usable_names, hyperparameters)
    block_names = [find_group_name(groups, name) for name in block_columns]
    rules = [
        MatchRule(
            [fit_rule_field(aligned[find_group_name(groups, n)], fields) for n in names], is_match
        )
        for names, is_match in rule_columns
    ]
    return RecordSchema(source_column, groups, fields, block_names, rules)


def encode_source_ids(table: pl.DataFrame, source_column: str | None) -> np.ndarray | None:
    """Return each record's list as a number from 0, or None if there is only one list.

    Raises
    ------
    InputError
        If there are more than `MAX_SOURCE_COUNT` lists.
    """
    if source_column is None or table[source_column].n_unique() <= 1:
        return None
    source_ids = (table[source_column].rank("dense") - 1).to_numpy().astype(np.int64)
    if source_ids.max() >= MAX_SOURCE_COUNT:
        raise InputError(
            f"{source_column!r} names over {MAX_SOURCE_COUNT} lists: "
            "leave it out to dedupe them as one"
        )
    return source_ids
