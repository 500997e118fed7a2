"""Phone numbers, fitted formats, merged values, and the columns of a saved model."""

import numpy as np
import pytest

import askless


def get_similarity(learner, field_name):
    return next(row["likeness"] for row in learner.explain(0, 1) if row["field"] == field_name)


@pytest.mark.parametrize(
    ("left", "right", "is_same"),
    [
        ("212-555-0147", "312-555-0147", False),
        ("+1 212 555 0147", "312-555-0147", False),
        ("+33 6 12 34 56 78", "+34 6 12 34 56 78", False),
        ("020 7946 0958", "030 7946 0958", False),
        ("138 0013 8000", "158 0013 8000", False),
        ("11 91234-5678", "21 91234-5678", False),
        ("+1 (212) 555-0147", "212.555.0147", True),
        ("1-212-555-0147", "2125550147.0", True),
        ("001-212-555-0147", "+12125550147", True),
        ("+44 (0)20 7946 0958", "020 7946 0958", True),
        ("011 44 20 7946 0958", "020 7946 0958", True),
        ("44 20 7946 0958", "020 7946 0958", True),
        ("0033 6 12 34 56 78", "06 12 34 56 78", True),
        ("+39 06 6982 1234", "06 6982 1234", True),
        ("+45 32 12 34 56", "32 12 34 56", True),
        ("+353 1 234 5678", "01 234 5678", True),
        ("+7 916 123-45-67", "8 (916) 123-45-67", True),
        ("+36 1 234 5678", "06 1 234 5678", True),
        ("+86 138 0013 8000", "138 0013 8000", True),
        ("+55 11 91234-5678", "(11) 91234-5678", True),
        ("+55 21 91234-5678", "021 91234-5678", True),
    ],
)
def test_phone_numbers_match_only_across_prefixes(left, right, is_same):
    learner = askless.Deduplicator([{"phone": left}, {"phone": right}], columns={"phone": "phone"})
    assert (get_similarity(learner, "phone") == 1) == is_same


@pytest.mark.parametrize(
    ("kind", "cells", "neighbour"),
    [
        ("date", ["02/11/2024", "2024-02-11", "11/02/2024", "01/30/2024"], "30/01/2024"),
        ("number", ["2.500", "2500", "2,50", "7,25"], "1.5"),
    ],
    ids=["date", "number"],
)
def test_saved_model_uses_the_fitted_format(tmp_path, kind, cells, neighbour):
    learner = askless.Deduplicator([{"value": cell} for cell in cells], columns={"value": kind})
    assert get_similarity(learner, "value") == 1
    learner.save(tmp_path / "model")
    model = askless.load(tmp_path / "model")
    expected_confidence = model.match([{"value": cells[1]}])[1][0]
    for batch in ([cells[0]], [cells[0], neighbour], cells):
        clusters, confidence = model.match([{"value": cell} for cell in batch])
        assert clusters[0] == 0
        assert confidence[0] == pytest.approx(expected_confidence, abs=1e-5)


def test_saved_model_holds_only_compared_block_and_source_columns(tmp_path):
    rows = [
        {"list": "a", "name": "Anna Berg", "city": "York", "passport": "X4821"},
        {"list": "a", "name": "Peter Smith", "city": "Hull", "passport": "X9034"},
        {"list": "b", "name": "Anna Bergh", "city": "York", "passport": "X4821"},
    ]
    learner = askless.Deduplicator(rows, "list", columns=["name"], block=["city"])
    learner.save(tmp_path / "model")
    content, model = (tmp_path / "model").read_bytes(), askless.load(tmp_path / "model")
    assert b"X4821" not in content
    assert b"passport" not in content
    assert model.table.columns == ["list", "name", "city"]
    assert model.predict(rows) == [0, 1, 0]
    np.testing.assert_allclose(model.match(rows)[1], learner.trained().match(rows)[1])


def test_merged_records_keep_values_that_resemble_missing_data():
    rows = [
        {"name": "Anna", "surname": "Null", "country": "NA", "allergy": "None"},
        {"name": "Li", "surname": "Na", "country": "N/A", "allergy": ""},
        {"name": "Li", "surname": "Na", "country": "CN", "allergy": "-"},
        {"name": "Li", "surname": "", "country": "N/A", "allergy": "   "},
    ]
    merged = askless.Deduplicator(rows, columns=["name"]).merged()
    assert merged.select(*rows[0]).rows() == [
        ("Anna", "Null", "NA", "None"),
        ("Li", "Na", "CN", "-"),
    ]


@pytest.mark.parametrize(
    ("kind", "cells"),
    {
        "email": ["ann@example.org", "li@example.com"],
        "date": ["2024-02-11", "2023-12-30"],
        "number": ["$2.50", "$17.25"],
        "phone": ["555-010-2000", "(555) 010 7431"],
        "code": ["X4821", "B77"],
        "long text": ["one word after another " * 8, "some more of those words " * 8],
        "address": ["12 Mill Street", "7 Harbour Road"],
        "name": ["Anna Berg", "Peter Smith"],
        "text": ["a red hand drill with case", "two steel saws for wood"],
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "cells",
)
def test_column_kind_is_inferred(kind, cells):
    assert askless.Deduplicator([{"value": cell} for cell in cells]).columns == {"value": kind}


def test_model_of_strings_predicts_for_strings():
    learner = askless.Deduplicator(["Acme Tools Ltd", "Zenith Foods"])
    assert learner.predict(["ZENITH FOODS"]) == [1]
