import numpy as np
import polars as pl
import pytest

from askless.sequence.hyperparameters import VectorCrfHyperparameters
from askless.sequence.lattice import BEGIN, END, IMPOSSIBLE, SINGLE
from askless.sequence.tokenizer import TokenBatch
from askless.sequence.vector_crf import TokenInputs, VectorCrfObjective


def test_gradient_equals_finite_differences():
    rng = np.random.default_rng(0)
    tokens = TokenBatch.from_texts(pl.Series(["a B c", "", "d e."]), keep_punctuation=True)
    vectors = rng.normal(0, 0.3, (6, 4)).astype(np.float32)
    inputs = TokenInputs(
        tokens, vectors, slice(None), np.array([[1, 0, BEGIN, 0], [3, 1, SINGLE, 1]])
    )
    scores = np.full((6, 4, 3), IMPOSSIBLE)
    scores[[0, 1, 2, 3], [SINGLE, BEGIN, END, SINGLE], [2, 0, 0, 1]] = 0
    scores[4:] = -1
    objective = VectorCrfObjective(inputs, scores, vectors[:2], 2, VectorCrfHyperparameters(), 1)
    point = rng.normal(0, 0.05, objective.parameter_count).astype(np.float32)
    _, gradient = objective.compute_loss(point)
    for direction in [*rng.normal(0, 0.1, (5, len(point))), *np.eye(len(point))[-2:]]:
        step = (0.01 * direction).astype(np.float32)
        slope = (
            objective.compute_loss(point + step)[0] - objective.compute_loss(point - step)[0]
        ) / 0.02
        assert gradient @ direction == pytest.approx(slope, rel=0.01, abs=0.005)
