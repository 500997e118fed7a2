"""The tokens of the models, and the selectable tokens of cards."""

import polars as pl
import pytest

from askless.sequence.tokenizer import TokenBatch, find_selectable_bounds


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("2004;12:33-41", ["2004", "12", "33", "41"], id="attached punctuation"),
        pytest.param("a -- b", ["a", "--", "b"], id="punctuation between spaces"),
        pytest.param("McKay12b", ["McKay", "12", "b"], id="letters and digits"),
        pytest.param("東京 Tower", ["東", "京", "Tower"], id="unspaced script"),
        pytest.param("cafe\u0301s", ["cafe\u0301s"], id="combining mark"),
        pytest.param(" \t", [], id="blank"),
    ],
)
def test_tokens_end_where_character_class_changes(text, expected):
    bounds = TokenBatch.from_texts(pl.Series([text])).bounds
    assert [text[start:end] for start, end in bounds] == expected


def test_features_do_not_depend_on_other_texts_of_batch():
    texts = pl.Series(['Dr. A (of "Long Lane). Flat 3', "", "12 Mill Lane, 1999."])
    batch = TokenBatch.from_texts(texts)
    expected = TokenBatch.from_texts(texts[2:]).features
    assert batch.features[batch.get_token_slice(2)].tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param("$120,000", ["$", "120", ",", "000"], id="currency"),
        pytest.param(".NET, C++", [".", "NET", ",", "C", "+", "+"], id="attached runs"),
        pytest.param("a -- b", ["a", "-", "-", "b"], id="run between spaces"),
        pytest.param("😀❤\ufe0f x", ["😀", "❤\ufe0f", "x"], id="emoji"),
        pytest.param("", [], id="empty"),
    ],
)
def test_each_punctuation_mark_is_selectable(text, expected):
    assert [text[start:end] for start, end in find_selectable_bounds(text)] == expected
