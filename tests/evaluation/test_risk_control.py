import numpy as np
import pytest

from askless.evaluation.risk_control import ACCEPT_ALL, select_threshold


def select_for_errors(audit_count, error_ranks, min_precision=0.95):
    is_correct = np.ones(audit_count, bool)
    is_correct[error_ranks] = False
    return select_threshold(np.linspace(1, 0.9, audit_count), is_correct, min_precision)


def test_59_flawless_audits_are_the_fewest_for_95_percent():
    assert 0.95**59 < 0.05 < 0.95**58
    assert select_for_errors(59, []).threshold == ACCEPT_ALL
    assert select_for_errors(58, []).threshold is None


@pytest.mark.parametrize(("audit_count", "expected"), [(0, 59), (20, 39), (58, 1)])
def test_the_missing_audits_are_counted(audit_count, expected):
    assert select_for_errors(audit_count, []).missing_audit_count == expected


def test_an_early_error_takes_more_audits():
    assert 50 < select_for_errors(93, [0]).missing_audit_count < 200
    assert select_for_errors(200, [0]).threshold == ACCEPT_ALL


def test_no_number_of_audits_helps_an_imprecise_model():
    assert select_for_errors(100, list(range(0, 100, 5))).missing_audit_count is None


def test_the_threshold_is_the_confidence_of_the_first_rejected_audit():
    acceptance = select_for_errors(200, [100, 101])
    assert acceptance.threshold == np.linspace(1, 0.9, 200)[101]


def test_a_threshold_does_not_separate_equal_confidences():
    is_correct = np.arange(200) < 150
    assert select_threshold(np.ones(200), is_correct, 0.95).threshold is None


@pytest.mark.parametrize("audit_count", [200, 1_000])
@pytest.mark.parametrize("top_error_rate", [0.0, 0.051])
def test_the_promise_holds_for_an_overconfident_model(audit_count, top_error_rate):
    rng, run_count, failure_count = np.random.default_rng(0), 300, 0
    for _ in range(run_count):
        ranks = rng.random(audit_count)
        is_correct = rng.random(audit_count) > top_error_rate + 0.2 * ranks
        threshold = select_threshold(1 - ranks / 100, is_correct, 0.95).threshold
        if threshold is not None:
            share = min(100 * (1 - threshold), 1)
            failure_count += top_error_rate + 0.1 * share > 0.05
    assert failure_count / run_count <= 0.05
