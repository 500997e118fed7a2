"""Exact and approximate neighbour search, against a full distance matrix."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from askless.features import neighbours


@pytest.mark.parametrize(
    ("max_exact_row_count", "min_recall"),
    [pytest.param(2_000, 0.999, id="exact"), pytest.param(500, 0.97, id="approximate")],
)
def test_recall_of_nearest_neighbours(monkeypatch, max_exact_row_count, min_recall):
    monkeypatch.setattr(neighbours, "MAX_EXACT_ROW_COUNT", max_exact_row_count)
    points = np.random.default_rng(0).normal(size=(2_000, 4))
    expected = np.argsort(cdist(points, points))[:, :5]
    actual = neighbours.NeighbourIndex(points).find_neighbours(points, 5)
    assert (expected[:, :, None] == actual[:, None, :]).any(axis=2).mean() > min_recall


def test_count_is_limited_to_row_count():
    assert neighbours.NeighbourIndex(np.eye(3)).find_neighbours(np.eye(3), 10).shape == (3, 3)


def test_wide_sparse_rows_are_compared_by_direction():
    rows = sparse.random_array((50, 400), density=0.05, format="csr", rng=np.random.default_rng(0))
    indices = neighbours.NeighbourIndex(rows).find_neighbours(rows * 100, 1)
    assert indices[:, 0].tolist() == list(range(50))
