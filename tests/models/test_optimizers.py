"""L-BFGS and Newton's method reach the same minima as SciPy."""

import numpy as np
import pytest
from scipy import optimize, special

from askless.models.lbfgs import minimize_lbfgs
from askless.models.logistic import fit_logistic_map


@pytest.fixture
def training_set():
    rng = np.random.default_rng(0)
    design = (rng.normal(size=(200, 8)) * np.geomspace(0.2, 3, 8)).astype(np.float32)
    return design, (rng.random(200) < special.expit(design.sum(axis=1))).astype(np.float32)


def create_logistic_loss(design, targets, prior_mean=0, prior_std=1, weights=1):
    def compute_loss(coefficients):
        logits, standardized = design @ coefficients, (coefficients - prior_mean) / prior_std
        log_loss = (weights * (np.logaddexp(0, logits) - targets * logits)).sum()
        gradient = design.T @ (weights * (special.expit(logits) - targets))
        return log_loss + standardized @ standardized / 2, gradient + standardized / prior_std

    return compute_loss


def test_lbfgs_reaches_minimum_of_scipy(training_set):
    loss = create_logistic_loss(*training_set)
    expected = optimize.minimize(loss, np.zeros(8), jac=True, method="L-BFGS-B").x
    actual = minimize_lbfgs(loss, np.zeros(8, np.float32), tolerance=1e-7)
    assert actual == pytest.approx(expected, abs=0.005)


def test_lbfgs_keeps_single_precision(training_set):
    point = minimize_lbfgs(create_logistic_loss(*training_set), np.zeros(8, np.float32))
    assert point.dtype == np.float32


def test_lbfgs_returns_start_if_line_search_fails():
    start = np.ones(2, np.float32)
    point = minimize_lbfgs(lambda point: (float(point @ point), -2000 * point), start)
    assert point.tolist() == [1, 1]


def test_logistic_map_reaches_minimum_of_scipy(training_set):
    arguments = (*training_set, np.full(8, 0.5), np.linspace(0.1, 2, 8), np.linspace(0, 2, 200))
    expected = optimize.minimize(create_logistic_loss(*arguments), np.zeros(8), jac=True).x
    assert fit_logistic_map(*arguments) == pytest.approx(expected, abs=0.005)


def test_logistic_map_without_examples_returns_prior_mean():
    coefficients = fit_logistic_map(np.zeros((0, 2)), np.zeros(0), np.array([1.0, -2]), np.ones(2))
    assert coefficients.tolist() == [1, -2]
