from collections import Counter

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from askless.sequence.passages import MAX_PASSAGE_CHARACTERS, iter_random_passages, split_passages

FRAGMENTS = ["word " * 30, "x" * 450, " " * 700, "End. Next", "\n\n", "東京。", "😀"]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
def test_passages_tile_the_document(document):
    texts = [passage.text for passage in split_passages(document)]
    assert "".join(texts) == document
    assert max(len(text.strip()) for text in texts) <= MAX_PASSAGE_CHARACTERS
    assert all(map(str.strip, texts)) or not document.strip()


def test_passage_ends_at_a_sentence_and_not_at_an_abbreviation():
    first = "It " + "rained " * 40 + "today. "
    document = first + "Then Dr. Li of Acme Inc. Holdings " + "spoke " * 90
    assert split_passages(document)[0].text == first


def test_random_order_is_uniform_over_passages():
    documents = pl.Series(["short", "Some words here. " * 100])
    orders = [
        list(iter_random_passages(documents, np.arange(2), np.random.default_rng(seed)))
        for seed in range(400)
    ]
    expected = [(index, p) for index, text in enumerate(documents) for p in split_passages(text)]
    assert sorted(orders[0]) == expected
    assert min(Counter(order[0] for order in orders).values()) > 0.75 * 400 / len(expected)
