"""The spans of many texts as one integer array, and its conversion to lists and tables."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from askless.core.spans import Span
from askless.features.typed_fields import VALUE_SEPARATOR

type SpanArray = np.ndarray
"""Shape (span_count, 4), with the columns below. Rows are sorted by text and then by start."""

TEXT_INDEX, START, END, LABEL_INDEX = range(4)


def convert_to_lists(spans: SpanArray, text_count: int, labels: Sequence[str]) -> list[list[Span]]:
    """Return the list of `Span` of each of `text_count` texts."""
    # Constructing a Span is slow, so equal ones share an instance.
    keys = spans[:, START] << 32 | spans[:, END] << 8 | spans[:, LABEL_INDEX]
    _, first_rows, inverse = np.unique(keys, return_index=True, return_inverse=True)
    distinct = [
        Span(start, end, labels[label_index])
        for _, start, end, label_index in spans[first_rows].tolist()
    ]
    all_spans = np.array(distinct, object)[inverse].tolist()
    offsets = np.searchsorted(spans[:, TEXT_INDEX], np.arange(text_count + 1)).tolist()
    return [all_spans[start:end] for start, end in pairwise(offsets)]


def convert_to_table(spans: SpanArray, texts: pl.Series, labels: Sequence[str]) -> pl.DataFrame:
    """Return a row per text, with a column per label that holds the substrings of its spans."""
    columns = {}
    for label_index, label in enumerate(labels):
        rows, starts, ends, _ = spans[spans[:, LABEL_INDEX] == label_index].T
        cells = texts[rows].str.slice(pl.Series(starts), pl.Series(ends - starts))
        column = pl.repeat("", len(texts), eager=True).scatter(rows, cells)
        # Grouping is slow, so only the texts with several spans of the label are grouped.
        if (is_repeated := np.bincount(rows)[rows] > 1).any():
            repeated = pl.DataFrame({"row": rows, "cell": cells}).filter(is_repeated)
            joined = repeated.group_by("row").agg(pl.col("cell").str.join(VALUE_SEPARATOR))
            column.scatter(joined["row"], joined["cell"])
        columns[label] = column
    return pl.DataFrame(columns)
