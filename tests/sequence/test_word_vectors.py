from pathlib import Path

import numpy as np
import polars as pl
import pytest

from askless.encoders.registry import get_encoder
from askless.sequence.passages import Passage
from askless.sequence.tokenizer import TokenBatch
from askless.sequence.word_vectors import encode_words

MODELS_DIRECTORY = Path(__file__).parents[1] / "encoders/models"


def encode_passage(encoder, passage):
    tokens = TokenBatch.from_texts(pl.Series([passage.text]), keep_punctuation=True)
    return tokens.bounds, encode_words(encoder, [1, 2], [passage], tokens, store=False)


@pytest.fixture(params=["bert", "roberta", "xlm-roberta"])
def encoder(request):
    return get_encoder(str(MODELS_DIRECTORY / request.param))


def test_word_is_the_mean_of_its_pieces_in_context(encoder):
    document = "ab cde, fg"
    bounds, vectors = encode_passage(encoder, Passage(document, 3, 7))
    [pieces] = encoder.encode_tokens([f" {document}"], [1, 2])
    starts, ends = pieces.offsets.T - 4
    expected = [
        pieces.vectors[(starts < end) & (ends > start)].mean(axis=0) for start, end in bounds
    ]
    np.testing.assert_allclose(vectors, expected, atol=5e-3)


def test_every_word_beyond_the_token_limit_has_a_vector(encoder):
    text = "abc de " * 40 + "x" * 90 + " fg"
    _, vectors = encode_passage(encoder, Passage(text, 0, len(text)))
    assert vectors.any(axis=1).tolist() == [True] * 82
