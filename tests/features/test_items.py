"""User input is converted to strings or to a finite float32 matrix."""

from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from askless.core.errors import InputError
from askless.features.items import as_items, as_table, extract_single_column, find_canonical_indices

DATAFRAME_TYPES = pytest.mark.parametrize(
    "dataframe_type", [pl.DataFrame, pd.DataFrame], ids=["polars", "pandas"]
)


@DATAFRAME_TYPES
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        pytest.param([1.0, 2.5, -0.0, float("nan"), None], ["1", "2.5", "-0", "", ""], id="float"),
        pytest.param([1e-5, 1e16, float("inf")], ["1e-05", "1e+16", "inf"], id="exponent"),
        pytest.param([1, -20, None], ["1", "-20", ""], id="integer"),
        pytest.param([True, False], ["True", "False"], id="boolean"),
        pytest.param(["1.0", None], ["1.0", ""], id="string"),
        pytest.param([date(2024, 2, 1)], ["2024-02-01"], id="date"),
        pytest.param([datetime(2024, 2, 1, 9), None], ["2024-02-01 09:00:00", ""], id="datetime"),
        pytest.param([None, None], ["", ""], id="null"),
    ],
)
def test_dataframe_cells_are_formatted_like_python_values(dataframe_type, cells, expected):
    assert as_table(dataframe_type({"value": cells}))["value"].to_list() == expected


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        pytest.param(pd.Series(["a"] * 200 + [1.0, True]), ["a"] * 200 + ["1", "True"], id="mixed"),
        pytest.param(pd.Series([2**60 + 1, None], dtype="Int64"), [str(2**60 + 1), ""], id="Int64"),
        pytest.param(pd.Series([1.0, None], dtype="Float64"), ["1", ""], id="Float64"),
        pytest.param(pd.Series(["a", None], dtype="string"), ["a", ""], id="string"),
        pytest.param(pd.Series(["a", np.nan], dtype=object), ["a", ""], id="object"),
        pytest.param(pd.Series(["a", None], dtype="category"), ["a", ""], id="category"),
    ],
)
def test_pandas_dtypes_are_converted(column, expected):
    assert as_table(column.to_frame("value"))["value"].to_list() == expected


@given(st.lists(st.floats() | st.none(), min_size=1))
def test_float_column_equals_list_of_dicts(cells):
    expected = as_table([{"value": cell} for cell in cells])
    assert as_table(pl.DataFrame({"value": pl.Series(cells, dtype=pl.Float64)})).equals(expected)


def test_missing_keys_become_empty_cells():
    assert as_items([{"a": 1}, {"b": "x"}]).rows() == [("1", ""), ("", "x")]


@pytest.mark.parametrize(
    ("items", "message"),
    [
        pytest.param("text", "not one str", id="single-string"),
        pytest.param([[1, 2], [3]], "all of one length", id="ragged"),
        pytest.param([[1, np.nan]], "NaN or infinity", id="dense-nan"),
        pytest.param(sparse.csr_array([[np.inf]]), "NaN or infinity", id="sparse-infinity"),
        pytest.param([{"a": 1}, "b"], "list of dicts", id="mixed-rows"),
        pytest.param(["\ud800"], "surrogate", id="surrogate"),
        pytest.param(pd.DataFrame({"a": ["\ud800"]}, dtype=object), "surrogate", id="table-cell"),
        pytest.param(pl.LazyFrame({"a": [1]}), "in-memory", id="lazy"),
    ],
)
def test_invalid_items_are_rejected(items, message):
    with pytest.raises(InputError, match=message):
        as_items(items)


@DATAFRAME_TYPES
def test_single_column_is_extracted(dataframe_type):
    assert extract_single_column(dataframe_type({"text": ["a", None]})) == ["a", None]


@pytest.mark.parametrize(
    "convert", [np.array, sparse.csr_array, pl.DataFrame], ids=["dense", "sparse", "table"]
)
def test_duplicate_rows_map_to_first_occurrence(convert):
    items = as_items(convert(np.array([[1, 2], [2, 1], [1, 2], [0, 0], [2, 1]])))
    assert find_canonical_indices(items).tolist() == [0, 1, 0, 3, 1]
