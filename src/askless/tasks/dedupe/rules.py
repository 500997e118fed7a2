"""Business rules: columns whose values decide whether two records match."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from askless.storage.stored_types import stored_type
from askless.tasks.dedupe.comparison_fields import ComparisonField
from askless.tasks.dedupe.hashing import EMPTY_HASH, combine_hashes, factorize_hashes
from askless.tasks.dedupe.normalization import NormalizedColumn


@stored_type("dedupe.match_rule", {"fields": "fields", "is_match": "is_match"})
@dataclass(frozen=True)
class MatchRule:
    """A rule about the records that have a value in all of `fields`.

    Attributes
    ----------
    fields : sequence of ComparisonField
    is_match : bool
        If true, records with equal values always match. If false, records with different values
        never match, which takes precedence.
    """

    fields: Sequence[ComparisonField]
    is_match: bool

    def __str__(self) -> str:
        names = " and ".join(field.name for field in self.fields)
        return f"always match: same {names}" if self.is_match else f"never match: different {names}"

    def compute_keys(self, table: pl.DataFrame) -> np.ndarray:
        """Return the hash of each record's normalised values, or `EMPTY_HASH` if it lacks one."""
        columns = [NormalizedColumn(field, table[field.name]) for field in self.fields]
        hashes = [column.hashes[column.value_indices] for column in columns]
        is_complete = np.not_equal(hashes, EMPTY_HASH).all(axis=0)
        if self.is_match:  # X30 is not X30+. Either rule applies only where it certainly holds.
            hashes += [column.symbol_hashes for column in columns]
        return np.where(is_complete, combine_hashes(hashes), EMPTY_HASH)

    def applies_to(self, pair: pl.DataFrame) -> bool:
        """Return whether the rule decides about the two rows of `pair`."""
        left, right = self.compute_keys(pair).tolist()
        return bool(left and right) and (left == right) == self.is_match


def link_equal_keys(keys: np.ndarray) -> np.ndarray:
    """Pair the first record of each non-empty key with each later one; shape (links, 2)."""
    first_rows, indices = factorize_hashes(keys)
    originals = first_rows[indices]
    rows = np.flatnonzero((originals != np.arange(len(keys))) & (keys != EMPTY_HASH))
    return np.column_stack([originals[rows], rows]).astype(np.int32)


def link_rule_matches(keys: np.ndarray, exclusion_keys: np.ndarray) -> np.ndarray:
    """Return the links of one always-match rule, those with equal `exclusion_keys` first.

    A never-match rule can then refuse a later link without separating the records that agree.
    """
    if not exclusion_keys.shape[1]:
        return link_equal_keys(keys)
    refined = combine_hashes([keys, *exclusion_keys.T]) * (keys != EMPTY_HASH)
    return np.concatenate([link_equal_keys(refined), link_equal_keys(keys)])
