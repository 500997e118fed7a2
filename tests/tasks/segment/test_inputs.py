"""The containers that a segmenter accepts as strings."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import askless

STRINGS = ["12 Mill Lane", "7 High Street"]
FIELDS = ["house", "street"]


@pytest.mark.parametrize(
    "strings",
    [
        pd.DataFrame({"address": STRINGS}, index=[5, 9]),
        pd.Series(STRINGS, index=[5, 9]),
        pl.DataFrame({"address": STRINGS}),
        pl.Series([string.split() for string in STRINGS]),
        np.array(STRINGS)[:, None],
        [{"address": string} for string in STRINGS],
    ],
    ids=["pandas frame", "pandas series", "polars frame", "token lists", "array", "dicts"],
)
def test_single_column_is_read_as_strings(strings):
    learner = askless.Segmenter(strings, FIELDS)
    assert learner.pool.texts.to_list() == STRINGS
    spans = [askless.Span(0, 2, "house"), askless.Span(3, 12, "street")]
    learner.teach(askless.WhichFields(0), spans)
    assert learner.predict(strings) == learner.predict(STRINGS)


@pytest.mark.parametrize(
    ("strings", "message"),
    [
        (pd.DataFrame({"id": [1, 2], "address": STRINGS}), "not 2 columns.*address"),
        (pl.DataFrame({"id": [1, 2], "address": STRINGS}), "not 2 columns.*address"),
        ([{"id": 1, "address": STRINGS[0]}], "not 2 columns.*address"),
        (pl.LazyFrame({"address": STRINGS}), "in-memory dataframe"),
        ({"address": STRINGS}, "not one dict"),
        (STRINGS[0], "not one str"),
        (None, "not one NoneType"),
    ],
    ids=["pandas frame", "polars frame", "dicts", "lazy frame", "dict", "string", "None"],
)
def test_other_containers_are_rejected(strings, message):
    with pytest.raises(askless.InputError, match=message):
        askless.Segmenter(strings, FIELDS)
