"""The CRF's objective."""

import numpy as np
import polars as pl
import pytest

from askless.core.spans import Span
from askless.sequence.counts import FeatureFrequencies
from askless.sequence.crf import CrfObjective
from askless.sequence.examples import Examples
from askless.sequence.generative_model import GenerativeModel, count_examples
from askless.sequence.hyperparameters import CrfHyperparameters
from askless.sequence.lattice import TAG_COUNT
from askless.sequence.span_store import Parse
from askless.sequence.token_features import TEMPLATE_COUNT
from askless.sequence.tokenizer import TokenBatch

LABELS = ["house", "street"]
ANSWERS = {
    "12 Mill Lane": (Span(0, 2, "house"), Span(3, 12, "street")),
    "at 7 Old Mill Road": (Span(3, 4, "house"), Span(5, 18, "street")),
    "Kiln Lane, rear": (Span(0, 9, "street"),),
}
TRANSITION_COUNT = (len(LABELS) + 2) ** 2
STEP_SIZE = 0.05


def build_objective(is_complete):
    hyperparameters, tokens = CrfHyperparameters(), TokenBatch.from_texts(pl.Series(list(ANSWERS)))
    parses = [Parse(spans, is_complete) for spans in ANSWERS.values()]
    examples = Examples.from_parses(tokens, parses, LABELS, TAG_COUNT)
    background = FeatureFrequencies(tokens)
    counts = count_examples(examples, background, None, hyperparameters.generative)
    prior = GenerativeModel(counts, background, hyperparameters.generative)
    return CrfObjective(examples, prior, hyperparameters)


@pytest.mark.parametrize("is_complete", [True, False], ids=["complete", "partial"])
@pytest.mark.parametrize(
    "block",
    [
        slice(0, -TRANSITION_COUNT - TEMPLATE_COUNT, 23),
        slice(-TRANSITION_COUNT - TEMPLATE_COUNT, -TRANSITION_COUNT),
        slice(-TRANSITION_COUNT, None),
    ],
    ids=["feature weights", "template weights", "transitions"],
)
def test_gradient_equals_finite_differences(is_complete, block):
    objective = build_objective(is_complete)
    point = np.random.default_rng(0).normal(0, 0.1, objective.parameter_count).astype(np.float32)
    differences = []
    for index in np.arange(len(point))[block]:
        step = np.zeros_like(point)
        step[index] = STEP_SIZE
        change = objective.compute_loss(point + step)[0] - objective.compute_loss(point - step)[0]
        differences.append(change / (2 * STEP_SIZE))
    assert objective.compute_loss(point)[1][block] == pytest.approx(differences, abs=1e-3)
