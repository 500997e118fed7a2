import pytest

from askless.evaluation.advice import build_quality_advice
from askless.evaluation.audit import compute_wilson_interval


def test_interval_equals_the_wilson_formula():
    z, success_count, total_count = 1.96, 17, 40
    center = (success_count + z**2 / 2) / (total_count + z**2)
    variance = success_count * (total_count - success_count) / total_count + z**2 / 4
    radius = z * variance**0.5 / (total_count + z**2)
    expected = (center - radius, center + radius)
    assert compute_wilson_interval(success_count, total_count) == pytest.approx(expected, abs=1e-4)


def build_estimate(answer_count, success_count, audit_count):
    low, high = compute_wilson_interval(success_count, audit_count)
    value = success_count / audit_count
    return {
        "answers": answer_count,
        "value": value,
        "low": low,
        "high": high,
        "audited": audit_count,
    }


@pytest.mark.parametrize(
    ("earlier_successes", "latest_successes", "audit_count", "expected"),
    [
        (5, 6, 10, "20 audit"),
        (60, 70, 100, "gained about 10"),
        (70, 70, 100, "help little"),
        (14, 14, 20, "Too early"),
        (97, 98, 100, "can stop"),
    ],
)
def test_advice_follows_the_last_gain(earlier_successes, latest_successes, audit_count, expected):
    curve = [
        build_estimate(50, earlier_successes, audit_count),
        build_estimate(100, latest_successes, audit_count),
    ]
    assert expected in build_quality_advice(curve, 0.9)


@pytest.mark.parametrize(
    ("recall", "expected"),
    [
        ((0.78, 0.7, 0.86), "about 22% of the matches are still missed"),
        ((0.95, 0.6, 1.0), "Too early"),
        ((0.97, 0.93, 1.0), "precision and recall are very likely above 90%"),
    ],
)
def test_high_precision_alone_is_no_reason_to_stop(recall, expected):
    curve = [build_estimate(50, 97, 100), build_estimate(100, 98, 100)]
    recall = dict(zip(["estimate", "lower", "upper"], recall, strict=True))
    assert expected in build_quality_advice(curve, 0.9, recall=recall)
