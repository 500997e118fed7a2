"""The validation and the value constraints of fields."""

import pytest

from askless import Field, InputError
from askless.tasks.segment.fields import as_fields


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        pytest.param("house,street", "list of field names", id="one string"),
        pytest.param(3, "list of field names", id="number"),
        pytest.param([], "1 to 60 fields", id="empty"),
        pytest.param(["house", "house"], "named twice", id="repeated name"),
        pytest.param([" "], "non-empty string", id="blank name"),
        pytest.param([{"name": "zip", "unique": True}], "unique", id="unknown key"),
        pytest.param([{"name": "zip", "pattern": "("}], "malformed", id="malformed pattern"),
        pytest.param([{"name": "zip", "pattern": 5}], "malformed", id="numeric pattern"),
        pytest.param([{"name": "city", "closed": True}], "values", id="closed without values"),
    ],
)
def test_invalid_fields_are_rejected(fields, message):
    with pytest.raises(InputError, match=message):
        as_fields(fields)


def test_closed_field_ignores_case_and_punctuation():
    field = Field("city", values=["St. Ives"], closed=True)
    assert field.accepts_value("ST IVES")
    assert not field.accepts_value("Ives")


def test_pattern_must_match_in_full():
    field = Field("zip", pattern=r"\d{5}")
    assert field.accepts_value("40213")
    assert not field.accepts_value("402131")
