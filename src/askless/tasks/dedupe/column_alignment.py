"""Instance-based schema matching between lists that name their columns differently."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from askless.features.linalg import normalize_rows
from askless.features.tfidf import compute_idf, count_terms, tokenize
from askless.tasks.dedupe.hyperparameters import Hyperparameters

NGRAM_LENGTH = 4


def align_columns(
    table: pl.DataFrame, source_ids: np.ndarray, hyperparameters: Hyperparameters
) -> dict[str, list[str]]:
    """Group the columns that hold the same field in different lists.

    A column that only some lists fill joins the one with the highest TF-IDF cosine among those
    that these lists leave empty. So ``first`` and ``last`` can both join ``full name``.

    Parameters
    ----------
    table : polars.DataFrame
        The stacked lists.
    source_ids : numpy.ndarray
        Each record's list.
    hyperparameters : Hyperparameters

    Returns
    -------
    dict
        The columns of each group, by the name of its first column.
    """
    rows = np.random.default_rng(0).permutation(table.height)[: hyperparameters.schema_sample_size]
    table, source_ids = table[rows], source_ids[rows]
    sources = {c.name: frozenset(source_ids[(c != "").to_numpy()].tolist()) for c in table}
    source_count = len(np.unique(source_ids))
    partial_names = [name for name, ids in sources.items() if 0 < len(ids) < source_count]
    groups = {name: [name] for name in table.columns}
    if len(partial_names) < 2:
        return groups
    similarities = _compare_column_contents(table[partial_names])
    for row, column in np.ndindex(similarities.shape):
        first, second = partial_names[row], partial_names[column]
        if sources[first] & sources[second]:
            similarities[row, column] = 0
        elif first.casefold().strip() == second.casefold().strip():
            similarities[row, column] += 1
    for name, scores in zip(partial_names, similarities, strict=True):
        keys = {find_group_name(groups, n) for n in (name, partial_names[scores.argmax()])}
        if scores.max() > hyperparameters.min_alignment_similarity and len(keys) == 2:
            kept, merged = sorted(keys, key=table.columns.index)
            groups[kept] = sorted(groups[kept] + groups.pop(merged), key=table.columns.index)
    return groups


def find_group_name(groups: Mapping[str, Sequence[str]], column: str) -> str:
    """Return the name of the group that holds `column`, or `column` if none does."""
    return next((name for name, members in groups.items() if column in members), column)


def combine_columns(table: pl.DataFrame, groups: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """Return each group's cells joined by spaces. A column that `table` lacks counts as empty."""
    combined = {}
    for name, members in groups.items():
        columns = [table[member] for member in members if member in table.columns]
        if len(columns) > 1:
            joined = pl.concat_str(columns, separator=" ").str.strip_chars()
            combined[name] = pl.select(joined).to_series()
        else:
            combined[name] = columns[0] if columns else pl.repeat("", table.height, eager=True)
    return pl.DataFrame(combined)


def _compare_column_contents(table: pl.DataFrame) -> np.ndarray:
    """Return the TF-IDF cosine of every two columns, each taken as one document."""
    documents = [tokenize(column).explode().drop_nulls().implode() for column in table]
    counts = count_terms(pl.concat(documents), _extract_terms)[0]
    counts.sum_duplicates()
    frequencies = np.bincount(counts.indices)
    idf = compute_idf(frequencies, table.width + frequencies)
    vectors = normalize_rows((counts.sqrt() * idf).tocsr())
    return (vectors @ vectors.T).toarray()


def _extract_terms(token: str) -> list[str]:
    starts = range(len(token) - NGRAM_LENGTH + 1)
    return [token, *(token[start : start + NGRAM_LENGTH] for start in starts)]
