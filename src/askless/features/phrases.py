"""The words and pairs of words that set each group of texts apart."""

import numpy as np
import polars as pl
import regex

from askless.features.tfidf import MIN_ITEM_COUNT, UNSPACED_SCRIPTS, tokenize

MAX_CHARACTER_COUNT = 1_000
PAIR_WEIGHT = 1.3
"""Prefers "credit score" to "score", if it is nearly as typical."""
MIN_RELATIVE_SCORE = 0.1
CANDIDATE_COUNT = 30
STEM_LENGTH = 5

_UNSPACED_GAP = regex.compile(rf"(?<=[{UNSPACED_SCRIPTS}]\p{{M}}*) (?=[{UNSPACED_SCRIPTS}])")


def list_phrases(texts: pl.Series) -> pl.DataFrame:
    """Return each text's distinct phrases, as the columns `row` and `phrase`.

    In a script without spaces, each character counts as a word.
    """
    spaced = texts.str.slice(0, MAX_CHARACTER_COUNT).str.replace_all(
        rf"([{UNSPACED_SCRIPTS}]\p{{M}}*)", " $1 "
    )
    words = tokenize(spaced).to_frame("phrase").with_row_index("row").explode("phrase")
    words = words.with_columns(phrase=pl.when(pl.col("phrase").str.contains(r"\pL")).then("phrase"))
    is_same_text = pl.col("row") == pl.col("row").shift(-1)
    pair = pl.col("phrase") + " " + pl.col("phrase").shift(-1)
    pairs = words.with_columns(phrase=pl.when(is_same_text).then(pair))
    return pl.concat([words, pairs]).drop_nulls().unique()


def find_keywords(phrases: pl.DataFrame, groups: np.ndarray, max_count: int) -> list[list[str]]:
    """Return each group's most distinctive phrases, best first. No two share a word's stem.

    A phrase scores the share of the group's texts that have it, times the gain in precision that
    it gives over chance. So function words score nothing, in any language.

    Parameters
    ----------
    phrases : polars.DataFrame
        From `list_phrases`.
    groups : numpy.ndarray of shape (texts,)
        The index of each text's group.
    max_count : int
    """
    sizes = np.bincount(groups)
    table = phrases.with_columns(group=groups[phrases["row"].to_numpy()])
    table = table.group_by("group", "phrase").len()
    table = table.with_columns(
        size=sizes[table["group"].to_numpy()], total=pl.col("len").sum().over("phrase")
    )
    gain = pl.col("len") / pl.col("total") - pl.col("size") / (len(groups) + 1)
    weight = pl.when(pl.col("phrase").str.contains(" ")).then(PAIR_WEIGHT).otherwise(1)
    ranked = (
        table.filter(pl.col("len") >= MIN_ITEM_COUNT)
        .with_columns(score=weight * gain * pl.col("len") / pl.col("size"))
        .filter(pl.col("score") > MIN_RELATIVE_SCORE * pl.col("score").max().over("group"))
        .sort("score", "phrase", descending=[True, False])
        .group_by("group")
        .agg(pl.col("phrase").head(CANDIDATE_COUNT))
    )
    keywords: list[list[str]] = [[] for _ in sizes]
    for group, candidates in ranked.iter_rows():
        used_stems = set[str]()
        for phrase in candidates:
            stems = {word.removesuffix("s")[:STEM_LENGTH] for word in phrase.split()}
            if len(keywords[group]) < max_count and used_stems.isdisjoint(stems):
                used_stems |= stems
                keywords[group].append(_UNSPACED_GAP.sub("", phrase))
    return keywords
