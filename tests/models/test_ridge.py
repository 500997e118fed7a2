import numpy as np
from sklearn.linear_model import Ridge

from askless.models.ridge import RidgeSmoother


def test_predictions_equal_those_of_separate_fits():
    rng = np.random.default_rng(0)
    vectors, targets = rng.normal(1, 1, (12, 4)).astype(np.float32), rng.random((12, 3))
    smoother = RidgeSmoother(vectors, penalty=2)
    weights, held_out = smoother.fit(targets)
    expected = [
        Ridge(2).fit(np.delete(vectors, row, 0), np.delete(targets, row, 0)).predict(vectors[[row]])
        for row in range(12)
    ]
    mean = targets.mean(axis=0)
    np.testing.assert_allclose(held_out + mean, np.concatenate(expected), atol=1e-5)
    expected = Ridge(2).fit(vectors, targets).predict(vectors + 1)
    np.testing.assert_allclose(smoother.predict(vectors + 1, weights) + mean, expected, atol=1e-5)
