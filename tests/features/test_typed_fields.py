import polars as pl
import pytest

from askless import InputError
from askless.features.typed_fields import ValueParser, insert_typed_columns


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("3 March 2021", "2021-03-03"),
        ("March 5th, 2021", "2021-03-05"),
        ("7. Januar 2020", "2020-01-07"),
        ("2024-03-04", "2024-03-04"),
        ("03/04/2024", "2024-04-03"),
        ("12/31/2024", "2024-12-31"),
        ("May 1999", "1999-05"),
        ("(2004)", "2004"),
        ("3 March", ""),
        ("", ""),
    ],
)
def test_date_has_only_the_stated_components(value, expected):
    assert ValueParser.fit("date", []).parse_value(value) == {"normalized": expected}


def test_date_order_is_inferred_unless_declared():
    assert ValueParser.fit("date", ["12/31/2024"]).date_order == "month-first"
    assert ValueParser.fit("date-dmy", ["12/31/2024"]).date_order == "day-first"
    assert ValueParser.fit("date-mdy", []).parse_value("03/04/2024")["normalized"] == "2024-03-04"


@pytest.mark.parametrize(
    ("value", "number", "currency"),
    [
        ("$1,299.00", "1299", "$"),
        ("10,50 €", "10.5", "€"),
        ("EUR 1 250 000", "1250000", "EUR"),
        ("-$5.5", "-5.5", "$"),
        ("−3", "-3", ""),
        ("Rs.250", "250", "Rs"),
        ("$.99", "0.99", "$"),
        ("$10-20", "", "$"),
        ("$3 million", "", "$"),
        ("12345678901234567891", "", ""),
    ],
)
def test_amount_is_exact_or_empty(value, number, currency):
    parts = ValueParser.fit("amount", []).parse_value(value)
    assert parts == {"normalized": number, "currency": currency}


def test_ambiguous_number_follows_the_examples():
    assert ValueParser.fit("number", ["2,5 kg"]).parse_value("1.250")["normalized"] == "1250"
    assert ValueParser.fit("number", ["2.5 kg"]).parse_value("1.250")["normalized"] == "1.25"


def test_columns_follow_their_field_and_replace_none():
    table = pl.DataFrame({"size": ["1,5 | x | 2", ""], "size_normalized": ["a", "b"]})
    result = insert_typed_columns(table, {"size": ValueParser("number")})
    assert result.columns == ["size", "size_normalized_", "size_normalized"]
    assert result["size_normalized_"].to_list() == ["1.5 |  | 2", ""]


def test_unknown_type_is_refused():
    with pytest.raises(InputError, match="unknown type 'money'"):
        ValueParser.fit("money", [])
