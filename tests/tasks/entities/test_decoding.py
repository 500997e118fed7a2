from itertools import product

import numpy as np
import pytest

from askless.sequence.lattice import list_span_tags
from askless.tasks.entities.decoding import decode_spans

TOKEN_COUNT, LABEL_COUNT = 5, 3


def list_segmentations(start):
    if start == TOKEN_COUNT:
        yield ()
    for end, label in product(range(start + 1, TOKEN_COUNT + 1), range(LABEL_COUNT)):
        yield from (((start, end, label), *rest) for rest in list_segmentations(end))


@pytest.mark.parametrize("seed", range(3))
def test_probabilities_equal_enumeration(seed):
    rng = np.random.default_rng(seed)
    emissions = rng.normal(size=(TOKEN_COUNT, 4, LABEL_COUNT)).astype(np.float32)
    transitions = rng.normal(-1, size=(LABEL_COUNT + 1, LABEL_COUNT + 1)).astype(np.float32)
    weights = {}
    for path in list_segmentations(0):
        labels = [LABEL_COUNT, *(label for *_, label in path), LABEL_COUNT]
        score = transitions[labels[:-1], labels[1:]].sum() + sum(
            emissions[range(start, end), list_span_tags(end - start), label].sum()
            for start, end, label in path
        )
        weights[path] = np.exp(float(score))
    total, best = sum(weights.values()), max(weights, key=weights.get)
    mentions = [span for span in best if span[2] < LABEL_COUNT - 1]
    expected = [sum(w for path, w in weights.items() if span in path) / total for span in mentions]
    bounds = np.arange(TOKEN_COUNT)[:, None] + [0, 1]
    decoding = decode_spans(emissions, transitions, np.array([0, 0, TOKEN_COUNT]), bounds)
    assert decoding.spans.tolist() == [[1, *span] for span in mentions]
    assert decoding.span_probabilities == pytest.approx(expected, abs=1e-5)
    assert decoding.text_nlls == pytest.approx([0, -np.log(weights[best] / total)], abs=1e-4)
