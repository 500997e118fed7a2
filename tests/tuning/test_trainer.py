"""The JAX layers agree with transformers, and a step follows the gradient."""

from pathlib import Path

import numpy as np
import pytest

from askless.encoders.registry import get_encoder
from askless.features.linalg import normalize_rows
from askless.tuning.batches import BatchPacker
from askless.tuning.head import LinearHead
from askless.tuning.trainer import LayerTrainer, OptimizerSettings

MODELS_DIRECTORY = Path(__file__).parent.parent / "encoders" / "models"
TEXTS = ["a late parcel", "money back, please", "locked out"]
TEXT_COUNT = 4


def create_trainer(family):
    """Return the encoder, a trainer of its last layer whose scores are the vectors, and a batch."""
    encoder = get_encoder(str(MODELS_DIRECTORY / family))
    config = encoder.config
    zeros = np.zeros(config.hidden_size, np.float32)
    head = LinearHead(zeros, np.eye(config.hidden_size, dtype=np.float32), zeros)
    settings = OptimizerSettings(1e-2, 0.0, 1.0)
    trainer = LayerTrainer(encoder.checkpoint, config.layer_count - 1, head, settings, TEXT_COUNT)
    packer = BatchPacker(encoder.checkpoint, 2, 64, TEXT_COUNT)
    token_ids = encoder.tokenize_texts(TEXTS)
    for states in encoder.compute_hidden_states(token_ids, config.layer_count - 1):
        assert packer.add_text(states, np.arange(len(states)))
    return encoder, trainer, packer.pop_batch()


def take_step(trainer, batch, gradient):
    """Return the scores before the step."""
    scores = []
    trainer.take_step(batch, lambda value: scores.append(value) or gradient + 0 * value, 1.0)
    return scores[0]


@pytest.mark.slow
@pytest.mark.parametrize("family", ["bert", "distilbert", "mpnet"])
def test_packed_texts_get_the_vectors_of_onnx_runtime_before_and_after_a_step(family):
    encoder, trainer, batch = create_trainer(family)
    gradient = np.zeros((TEXT_COUNT, encoder.config.hidden_size))
    gradient[0, 0] = 1
    before = take_step(trainer, batch, gradient)
    tuned_encoder = encoder.with_weights(trainer.get_layer_weights())
    after = take_step(trainer, batch, gradient)
    # ONNX Runtime's weights and activations are quantised.
    np.testing.assert_allclose(before[:3], normalize_rows(encoder.encode(TEXTS)), atol=0.02)
    np.testing.assert_allclose(after[:3], normalize_rows(tuned_encoder.encode(TEXTS)), atol=0.02)
    assert after[0, 0] < before[0, 0] - 0.05
    assert not before[3].any()


def test_packer_refuses_a_text_that_fits_no_row():
    checkpoint = get_encoder(str(MODELS_DIRECTORY / "roberta")).checkpoint
    packer, states = BatchPacker(checkpoint, 2, 5, 9), np.ones((5, checkpoint.config.hidden_size))
    is_added = [packer.add_text(states, np.arange(length)) for length in (3, 4, 3, 2)]
    assert is_added == [True, True, False, True]
    assert packer.pop_batch().pooling_indices.tolist() == [[0, 0, 0, 2, 2], [1, 1, 1, 1, -1]]


def test_head_recovers_linear_scores():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(200, 6)).astype(np.float32)
    mean = normalize_rows(vectors).mean(axis=0)
    scores = LinearHead(mean, rng.normal(size=(6, 3)), rng.normal(size=3)).compute_scores(vectors)
    fitted = LinearHead.from_scores(vectors, scores, 1e-6)
    np.testing.assert_allclose(fitted.compute_scores(vectors), scores, atol=1e-3)
