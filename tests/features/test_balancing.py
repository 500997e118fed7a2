import numpy as np
import polars as pl
import pytest

import askless
from askless.encoders.registry import ENCODERS
from askless.features.balancing import compute_balancing_divisors
from askless.features.blocks import EmbeddingBlock
from askless.features.hyperparameters import DEFAULT_HYPERPARAMETERS
from askless.features.schema import ParsedInput

CLASS_COUNT, ROW_COUNT = 8, 400
CLASSES = np.arange(ROW_COUNT) % CLASS_COUNT


def generate_embedding(width, noise, seed):
    """Return correlated columns of about unit scale, whose latent factors include the class."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(CLASS_COUNT, 20))[CLASSES] + noise * rng.normal(size=(ROW_COUNT, 20))
    return (factors @ rng.normal(size=(20, width)) / np.sqrt(20 + 20 * noise**2)).astype(np.float32)


def test_large_uninformative_embedding_does_not_drown_out_an_informative_one():
    matrix = np.hstack([generate_embedding(64, 0.5, 0), 20 * generate_embedding(96, 30, 1)])
    labels = [f"c{index}" for index in range(CLASS_COUNT)]
    learner = askless.Classifier(matrix, askless.Taxonomy(labels, [labels]))
    for index in range(5 * CLASS_COUNT):
        learner.teach(askless.WhichLabels(index), {labels[CLASSES[index]]})
    assert (learner.predict_proba(matrix).argmax(axis=1) == CLASSES).mean() > 0.9


@pytest.mark.parametrize(
    "matrix",
    [
        generate_embedding(64, 1, 0),
        np.random.default_rng(0).normal(size=(ROW_COUNT, 64)) / np.arange(1, 65),
        abs(generate_embedding(64, 1, 0)) * np.arange(1, 65),
        np.zeros((3, 64)),
    ],
    ids=["balanced", "principal components", "non-negative", "constant"],
)
def test_other_matrices_keep_their_scales(matrix):
    assert (compute_balancing_divisors(matrix, DEFAULT_HYPERPARAMETERS) == 1).all()


@pytest.mark.parametrize(("offset", "expected_norm"), [(0, 1.0), (20, 0.75)])
def test_anisotropic_encoder_is_scaled_up(monkeypatch, offset, expected_norm):
    vectors = generate_embedding(64, 3, 0) + offset

    class LookupEncoder:
        name = fingerprint = f"lookup-{offset}"
        latin_script_only = False

        def encode(self, texts):
            return vectors[list(map(int, texts))]

    monkeypatch.setitem(ENCODERS, LookupEncoder.name, LookupEncoder())
    texts = pl.Series(map(str, range(ROW_COUNT)))
    block = EmbeddingBlock.fit(texts, LookupEncoder.name, DEFAULT_HYPERPARAMETERS)
    features = block.transform(ParsedInput(texts=texts))
    assert np.linalg.norm(features.std(axis=0)) == pytest.approx(expected_norm, abs=0.02)
