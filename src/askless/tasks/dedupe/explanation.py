"""Attribution of a pair's log odds to its fields, by leave-one-out ablation."""

from typing import TypedDict

import numpy as np
import polars as pl

from askless.tasks.dedupe.column_alignment import combine_columns
from askless.tasks.dedupe.model import PairModel
from askless.tasks.dedupe.pool import PairPool
from askless.tasks.dedupe.records import EncodedRecords
from askless.tasks.dedupe.similarity import (
    FIELD_FEATURE_COUNT,
    PRESENT,
    STRING_SIMILARITIES,
    compare_records,
)


class FieldAttribution(TypedDict):
    """One field's contribution to a match.

    Attributes
    ----------
    field, left, right : str
        The field's name and both values.
    likeness : float or None
        The mean of its string similarities, or None if a value is missing.
    evidence : float
        The log odds that would be lost if both records lacked the field.
    """

    field: str
    left: str
    right: str
    likeness: float | None
    evidence: float


def attribute_log_odds(
    pool: PairPool, model: PairModel, left: int, right: int
) -> list[FieldAttribution]:
    """Return the contribution of each compared field to the match of two records of `pool`."""
    fields = pool.schema.fields
    cells = combine_columns(pool.table[[left, right]], pool.schema.column_groups)
    ablations = [cells.with_columns(pl.lit("").alias(field.name)) for field in fields]
    records = EncodedRecords(pl.concat([cells, *ablations]), fields, pool.records)
    features = compare_records(records, records, np.arange(records.count).reshape(-1, 2))
    log_odds, *ablated_log_odds = model.compute_log_odds(features)[:, 0]
    by_field = features[0, : len(fields) * FIELD_FEATURE_COUNT].reshape(len(fields), -1)
    return [
        FieldAttribution(
            field=field.name,
            left=cells[field.name][0],
            right=cells[field.name][1],
            likeness=float(values[STRING_SIMILARITIES].mean()) if values[PRESENT] else None,
            evidence=float(log_odds - ablated) if values[PRESENT] else 0.0,
        )
        for field, values, ablated in zip(fields, by_field, ablated_log_odds, strict=True)
    ]
