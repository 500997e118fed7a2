import numpy as np
import pytest

from askless import Span
from askless.tasks.segment.layouts import LayoutStatistics


def test_features_compare_a_parse_with_the_answers():
    answers = [[Span(0, 1, first), Span(2, 3, second)] for first, second in ("ab", "ab", "ca")]
    statistics = LayoutStatistics.from_parses(answers, ["a", "b", "c"])
    # The texts have the fields ab, ba, cc and none.
    spans = np.array([[row // 2, 0, 1, field] for row, field in enumerate([0, 1, 1, 0, 2, 2])])
    span_counts, repeats, rarest_shares, layout_counts = statistics.compute_features(spans, 4)
    assert span_counts == pytest.approx([0, 0, 0, -np.log(3)])
    assert repeats.tolist() == [0, 0, 1, 0]
    assert np.exp(rarest_shares) == pytest.approx([0.75, 0.75, 0.5, 1])
    assert np.expm1(layout_counts) == pytest.approx([2, 0, 0, 0])
