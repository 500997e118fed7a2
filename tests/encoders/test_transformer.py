from pathlib import Path

import numpy as np
import pytest

from askless import EncoderError
from askless.encoders.checkpoint import compute_relative_bias
from askless.encoders.families import FAMILIES
from askless.encoders.graph import build_graph
from askless.encoders.interface import Encoder
from askless.encoders.offsets import align_tokens
from askless.encoders.registry import ENGLISH_MODEL, get_encoder, get_tunable_encoder
from askless.encoders.runtime import create_session

MODELS_DIRECTORY = Path(__file__).parent / "models"


@pytest.fixture(params=FAMILIES)
def family(request):
    return request.param


@pytest.fixture
def encoder(family):
    return get_encoder(str(MODELS_DIRECTORY / family))


@pytest.fixture
def expected(family):
    with np.load(MODELS_DIRECTORY / family / "expected.npz") as arrays:
        return dict(arrays, texts=arrays["texts"].tolist())


def run_float_graph(checkpoint, layers, hidden):
    inputs = {"hidden": hidden[None]}
    if "relative_bias" in checkpoint.weights:
        table = checkpoint.weights["relative_bias"]
        inputs["attention_bias"] = compute_relative_bias(table, len(hidden))[None]
    graph = build_graph(checkpoint, layers, range(layers.start, layers.stop + 1), quantize=False)
    return np.concatenate(create_session(graph, optimize=False).run(None, inputs))


def test_token_ids_equal_the_reference(encoder, expected):
    for index, ids in enumerate(encoder.tokenize_texts(expected["texts"])):
        assert ids.tolist() == expected[f"ids_{index}"].tolist()


def test_float_graph_equals_the_reference_in_every_layer(encoder, expected):
    checkpoint = encoder.checkpoint
    positions = checkpoint.weights["embeddings.position"][checkpoint.config.position_offset :]
    for index in range(len(expected["texts"])):
        ids = expected[f"ids_{index}"]
        hidden = checkpoint.weights["embeddings.word"][ids] + positions[: len(ids)]
        states = run_float_graph(checkpoint, range(2), hidden)
        np.testing.assert_allclose(states, expected[f"states_{index}"], atol=2e-5)


def test_graph_can_start_at_a_later_layer(encoder, expected):
    states = run_float_graph(encoder.checkpoint, range(1, 2), expected["states_0"][1])
    np.testing.assert_allclose(states, expected["states_0"][1:], atol=2e-5)


def test_vectors_have_the_models_pooling_prefix_and_norm(encoder, expected):
    errors = np.linalg.norm(encoder.encode(expected["texts"]) - expected["vectors"], axis=1)
    assert (errors < 0.05 * np.linalg.norm(expected["vectors"], axis=1)).all()


@pytest.mark.parametrize(("layer_count", "tolerance"), [(0, 1e-5), (1, 0.1), (2, 0.1)])
def test_hidden_states_are_close_to_the_reference(encoder, expected, layer_count, tolerance):
    (states,) = encoder.compute_hidden_states([expected["ids_2"]], layer_count)
    np.testing.assert_allclose(states, expected["states_2"][layer_count], atol=tolerance)


def test_vector_is_independent_of_batch(encoder):
    texts = ["the cat", "the dog", "a much longer text", "the owl", ""] * 30
    alone = np.concatenate([encoder.encode([text]) for text in texts[:5]])
    np.testing.assert_array_equal(encoder.encode(texts), np.tile(alone, (30, 1)))


def test_no_texts_give_no_rows(encoder):
    assert isinstance(encoder, Encoder)
    assert encoder.encode([]).shape == (0, 8)


def test_token_offsets_cover_the_text_in_code_points(encoder):
    text = " 😀 The  cafe\u0301,\nthe é!"
    (tokens,) = encoder.encode_tokens([text], layers=(0, -1))
    spans = dict.fromkeys(map(tuple, tokens.offsets))
    assert "".join(text[start:end] for start, end in spans) == "".join(text.split())
    assert tokens.offsets[-1].tolist() == [20, 21]
    assert tokens.vectors.shape == (len(tokens.offsets), 16)


def test_token_vectors_are_those_of_their_tokens(encoder):
    (tokens,) = encoder.encode_tokens(["a the"])
    (states,) = encoder.compute_hidden_states(encoder.tokenize_texts(["a the"]), 2)
    np.testing.assert_array_equal(tokens.vectors, states[-3:-1])


@pytest.mark.parametrize(
    ("text", "tokens", "expected_texts"),
    [
        ("☃a☃ a b", [None, "a", "b"], ["☃a☃", "a", "b"]),
        ("x 你好 y", ["x", None, None, "y"], ["x", "你", "好", "y"]),
        ("x ☃ truncated", ["x", None], ["x", "☃"]),
        ("ﬁn İs Straße", ["fin", "is", "straße"], ["ﬁn", "İs", "Straße"]),
        ("a\u200bb", ["▁", "ab"], ["", "a\u200bb"]),
    ],
)
def test_unknown_and_normalised_tokens_are_aligned(text, tokens, expected_texts):
    offsets = align_tokens(text, tokens, strips_accents=True)
    assert [text[start:end] for start, end in offsets] == expected_texts


def test_layer_out_of_range_is_rejected(encoder):
    with pytest.raises(EncoderError, match="from -3 to 2"):
        encoder.encode_tokens(["a"], layers=(3,))


def test_replaced_weights_have_their_own_vectors_and_fingerprint(encoder):
    name, before = "layers.1.output.weight", encoder.encode(["the cat"])
    replacement = -encoder.checkpoint.weights[name]
    tuned = encoder.with_weights({name: replacement})
    assert tuned.fingerprint != encoder.fingerprint
    assert tuned.fingerprint == encoder.with_weights({name: replacement.copy()}).fingerprint
    assert not np.allclose(tuned.encode(["the cat"]), before)
    np.testing.assert_array_equal(encoder.encode(["the cat"]), before)


@pytest.mark.parametrize(
    ("replacements", "message"),
    [
        ({"layers.9.output.bias": np.zeros(8)}, "no weight named"),
        ({"layers.1.output.bias": np.zeros(7)}, r"expected \(8,\)"),
        ({"layers.1.output.bias": np.full(8, np.nan)}, "not finite"),
    ],
)
def test_invalid_replacements_are_rejected(copy_model, replacements, message):
    with pytest.raises(EncoderError, match=message):
        get_encoder(str(copy_model())).with_weights(replacements).encode(["a"])


@pytest.mark.network
def test_checkpoint_of_minilm_agrees_with_its_onnx_export():
    texts = ["my dog barks at night", "The Fed raised rates by 0.25% on Tuesday."]
    tunable = get_tunable_encoder("minilm")
    exported = get_encoder("Xenova/all-MiniLM-L6-v2").encode(texts)
    cosines = (tunable.encode(texts) * exported).sum(axis=1) / np.linalg.norm(exported, axis=1)
    assert tunable is get_encoder(ENGLISH_MODEL.location)
    assert cosines.min() > 0.98
