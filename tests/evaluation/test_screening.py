from math import comb

import numpy as np
import pytest

from askless.evaluation.screening import (
    bound_missed_count,
    compute_p_value,
    estimate_screening_recall,
)


def compute_reference_p_value(outcomes, unread_count, missed_count):
    tails = []
    for length in range(len(outcomes) + 1):
        hits = int(sum(outcomes[len(outcomes) - length :]))
        total, positives = unread_count + length, missed_count + hits
        ways = sum(
            comb(positives, k) * comb(total - positives, length - k) for k in range(hits + 1)
        )
        tails.append(ways / comb(total, length))
    return min(tails)


@pytest.mark.parametrize("seed", range(5))
def test_the_p_value_equals_the_minimum_over_all_windows(seed):
    outcomes = np.random.default_rng(seed).random(60) < np.linspace(0.7, 0, 60)
    expected = compute_reference_p_value(outcomes, 100, 7)
    assert compute_p_value(outcomes, 100, 7) == pytest.approx(expected)


def test_the_bound_is_the_last_count_that_is_not_rejected():
    outcomes = np.arange(80) < 20
    bound = bound_missed_count(outcomes, 100)
    assert compute_reference_p_value(outcomes, 100, bound) >= 0.025
    assert compute_reference_p_value(outcomes, 100, bound + 1) < 0.025


def test_recall_is_certain_once_everything_is_read():
    recall = estimate_screening_recall(np.arange(50) < 5, 5, 0)
    assert recall == {"estimate": 1, "lower": 1, "upper": 1}


def test_known_positives_alone_prove_nothing():
    assert estimate_screening_recall(np.zeros(0, bool), 10, 90)["lower"] == 0.1
    assert estimate_screening_recall(np.zeros(30, bool), 0, 90) is None


def test_the_test_rarely_stops_early_even_in_random_order():
    rng, run_count, early_count = np.random.default_rng(0), 100, 0
    for _ in range(run_count):
        outcomes = rng.permutation(400) < 45
        ends = np.flatnonzero(outcomes)
        early_count += any(
            compute_p_value(
                outcomes[: ends[found]], 400 - ends[found], int(found / 0.95) + 1 - found
            )
            < 0.025
            for found in range(36, 43)
        )
    assert early_count / run_count <= 0.05
