"""Column type inference, and validation of later inputs against the fitted schema."""

import numpy as np
import polars as pl
import pytest

from askless.core.errors import InputError
from askless.features.schema import InputKind, InputSchema


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        pytest.param([f"${index}.50" for index in range(20)], "number", id="number"),
        pytest.param([f"2024-01-{day:02}" for day in range(1, 21)], "date", id="date"),
        pytest.param(["0", "1"] * 10, "category", id="two-numbers"),
        pytest.param(["red", "green", "blue", "n/a"] * 5, "category", id="category"),
        pytest.param(["where is my order", "I want a refund"] * 10, "text", id="repeated-prose"),
        pytest.param([f"AB{index}" for index in range(20)], None, id="identifier"),
        pytest.param(["same"] * 20, None, id="constant"),
    ],
)
def test_column_type_is_inferred(cells, expected):
    table = pl.DataFrame({"value": cells, "other": ["a", "b"] * 10})
    assert InputSchema.fit(table).column_types.get("value") == expected


def test_table_without_informative_column_is_used_as_text():
    assert InputSchema.fit(pl.DataFrame({"id": ["A1"] * 3})).column_types == {"id": "text"}


@pytest.mark.parametrize(
    ("sample", "items", "message"),
    [
        pytest.param(pl.Series(["a"]), np.eye(2), "texts, not a matrix", id="kind"),
        pytest.param(np.eye(2), np.eye(3), "2 columns, not a matrix of 3", id="width"),
        pytest.param(pl.DataFrame({"a": ["x"]}), pl.DataFrame({"b": ["x"]}), "lacks", id="column"),
    ],
)
def test_mismatched_input_is_rejected(sample, items, message):
    with pytest.raises(InputError, match=message):
        InputSchema.fit(sample).parse(items)


@pytest.mark.parametrize(
    ("column_type", "cells", "expected"),
    [
        ("date", ["02/01/1970", "01/31/1970"], [31, 30]),
        ("date", ["02/01/1970", "31/01/1970", "01/31/1970"], [1, 30, np.nan]),
        ("number", ["1.250", "3,25"], [1250, 3.25]),
        ("number", ["1.250", "2.5", "3,25"], [1.25, 2.5, np.nan]),
    ],
)
def test_format1_schema_infers_formats_from_the_batch(column_type, cells, expected):
    schema = InputSchema(InputKind.TABLE, {"value": column_type})
    np.testing.assert_equal(schema.parse(pl.DataFrame({"value": cells})).numbers[:, 0], expected)


@pytest.mark.parametrize(
    ("sample", "cells", "expected"),
    [
        (["01/29/1970", "01/30/1970", "01/31/1970"], ["02/01/1970", "31/01/1970"], [31, 30]),
        (["1970-01-01", "1970-01-02", "1970-01-03"], ["02/01/1970", "01/31/1970"], [1, 30]),
        (["1,5", "2,5", "3,5"], ["1.250", "2.5"], [1250, 2.5]),
        (["1", "2", "3"], ["1.250", "3,25"], [1.25, 3.25]),
    ],
)
def test_fitted_formats_do_not_depend_on_the_batch(sample, cells, expected):
    schema = InputSchema.fit(pl.DataFrame({"value": sample}))
    assert schema.parse(pl.DataFrame({"value": cells})).numbers[:, 0].tolist() == expected
