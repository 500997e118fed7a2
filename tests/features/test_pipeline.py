"""The feature pipeline on every kind of input, and its disk cache."""

from types import SimpleNamespace
from unittest import mock

import numpy as np
import polars as pl
import pytest
from helpers import generate_tickets
from scipy import sparse

from askless.encoders.adapter import adapt_encoder
from askless.encoders.registry import ENCODERS
from askless.features import pipeline_cache
from askless.features.blocks import EmbeddingBlock
from askless.features.hyperparameters import Hyperparameters
from askless.features.items import as_items
from askless.features.pipeline import FeaturePipeline
from askless.features.schema import ParsedInput
from askless.storage.model_file import deserialize_model, serialize_model

ITEM_COUNT = 120
TEXTS = pl.Series(generate_tickets(ITEM_COUNT)[0])


def generate_items(kind):
    rng = np.random.default_rng(0)
    match kind:
        case "texts":
            return TEXTS
        case "table":
            colours, prices = rng.choice(["red", "blue"], ITEM_COUNT), rng.random(ITEM_COUNT)
            return pl.DataFrame({"text": TEXTS, "colour": colours, "price": prices})
        case "sparse":
            return sparse.random_array((ITEM_COUNT, 200), density=0.1, rng=rng)
        case "counts":
            return sparse.csr_array(rng.poisson(0.3, (ITEM_COUNT, 200)))
    return rng.normal(size=(ITEM_COUNT, {"narrow": 4, "dense": 60}[kind]))


def fit_pipeline(items, **hyperparameters):
    rng = np.random.default_rng(0)
    return FeaturePipeline.fit(items, None, rng, Hyperparameters(**hyperparameters))


def compute_vectors(pipeline, items):
    return pipeline.transform(pipeline.schema.parse(items))[0]


@pytest.fixture(scope="module", params=["texts", "table", "narrow", "dense", "sparse", "counts"])
def items(request):
    return as_items(generate_items(request.param))


@pytest.fixture(scope="module")
def pipeline(items):
    return fit_pipeline(items)


@pytest.fixture
def register_length_encoder(monkeypatch, tmp_path):
    monkeypatch.setenv("ASKLESS_CACHE", str(tmp_path))

    def register(weight=1, **attributes):
        encoder = SimpleNamespace(
            name="lengths",
            encode=lambda texts: [[len(text), weight] for text in texts],
            **attributes,
        )
        monkeypatch.setitem(ENCODERS, "lengths", adapt_encoder(encoder))

    return register


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (3, [0.1 * np.arcsinh(3), (0.1 + np.log(5 / 3)) * np.arcsinh(1)]),
        (1, [1, 1]),
        (2.5, [2.5, 1]),
    ],
    ids=["counts", "indicators", "weights"],
)
def test_only_a_matrix_of_counts_gets_tfidf_weights(value, expected):
    matrix = as_items(sparse.csr_array([[value, 1], [1, 1], [1, 0], [1, 0]]))
    [block] = (pipeline := fit_pipeline(matrix)).blocks
    terms = block.extract_terms(pipeline.schema.parse(matrix))
    assert terms.toarray()[0] == pytest.approx(expected, abs=1e-5)


def test_vectors_have_unit_norm(pipeline, items):
    assert np.linalg.norm(compute_vectors(pipeline, items), axis=1) == pytest.approx(1, abs=1e-5)


def test_vector_is_independent_of_batch(pipeline, items):
    expected = compute_vectors(pipeline, items)[5:6]
    np.testing.assert_allclose(compute_vectors(pipeline, items[5:6]), expected, atol=1e-4)


def test_seed_reproduces_vectors(pipeline, items):
    expected = compute_vectors(pipeline, items)
    np.testing.assert_array_equal(compute_vectors(fit_pipeline(items), items), expected)


def test_stored_pipeline_gives_same_vectors(pipeline, items):
    restored = deserialize_model(serialize_model(pipeline), "pipeline")
    expected = compute_vectors(pipeline, items)
    np.testing.assert_allclose(compute_vectors(restored, items), expected, atol=1e-5)


def test_component_count_sets_dimension():
    assert compute_vectors(fit_pipeline(TEXTS, component_count=5), TEXTS).shape == (ITEM_COUNT, 5)


def test_smoothing_increases_similarity_within_topic():
    topics = np.array(generate_tickets(ITEM_COUNT)[1])

    def compute_topic_similarity(**hyperparameters):
        vectors = compute_vectors(fit_pipeline(TEXTS, **hyperparameters), TEXTS)
        return (vectors @ vectors.T)[topics[:, None] == topics].mean()

    assert compute_topic_similarity() > compute_topic_similarity(smoothing_weight=0)


@pytest.mark.parametrize(
    ("latin_script_only", "expected"),
    [pytest.param(True, [1, 0.6, 0.2], id="latin-only"), pytest.param(False, [1, 1, 1], id="any")],
)
def test_non_latin_text_is_attenuated_if_encoder_declares_it(
    register_length_encoder, latin_script_only, expected
):
    register_length_encoder(latin_script_only=latin_script_only)
    parsed = ParsedInput(pl.Series(["abcd", "abжз", "жзий"]))
    features = EmbeddingBlock("lengths", np.zeros(2, np.float32)).transform(parsed)
    assert np.linalg.norm(features, axis=1) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("weight", "arguments", "expected_fit_count"),
    [
        pytest.param(1, {}, 0, id="unchanged"),
        pytest.param(50, {}, 1, id="encoder-weights"),
        pytest.param(1, {"seed": 1}, 1, id="seed"),
        pytest.param(1, {"sample": TEXTS[1:]}, 1, id="sample"),
        pytest.param(1, {"hyperparameters": Hyperparameters(temperature=1)}, 1, id="parameters"),
    ],
)
def test_cached_pipeline_is_refitted_only_if_an_input_changes(
    register_length_encoder, monkeypatch, weight, arguments, expected_fit_count
):
    monkeypatch.setattr(pipeline_cache, "_MIN_CACHED_ROW_COUNT", 0)
    defaults = {"sample": TEXTS, "encoder_name": "lengths", "seed": 0}
    register_length_encoder()
    pipeline_cache.load_or_fit_pipeline(**defaults)
    register_length_encoder(weight)
    with mock.patch.object(FeaturePipeline, "fit", wraps=FeaturePipeline.fit) as fit:
        pipeline_cache.load_or_fit_pipeline(**defaults | arguments)
    assert fit.call_count == expected_fit_count
