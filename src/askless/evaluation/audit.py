"""Quality estimates from audits: random questions that the judged model was not trained on."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import TypedDict

from askless.core.learner import Learner
from askless.core.questions import Question

AUDIT_INTERVAL = 10
"""One assigned question in so many is an audit."""
CURVE_DIVISORS = (8, 4, 2, 1)


class QualityEstimate(TypedDict):
    """The share of `audited` answers that a model with `answers` answers gets right.

    `low` and `high` bound its 95% Wilson score interval.
    """

    answers: int
    value: float
    low: float
    high: float
    audited: int


def compute_wilson_interval(success_count: int, total_count: int) -> tuple[float, float]:
    """Return the 95% Wilson score interval of a binomial proportion."""
    from scipy.stats import binomtest  # A slow import, which counting answers doesn't need.

    low, high = binomtest(success_count, total_count).proportion_ci(method="wilson")
    return float(low), float(high)


def estimate_quality(answer_count: int, results: Sequence[bool]) -> QualityEstimate:
    """Return the estimate from `results`, which must not be empty."""
    success_count, audit_count = int(sum(results)), len(results)
    low, high = compute_wilson_interval(success_count, audit_count)
    value = success_count / audit_count
    return QualityEstimate(
        answers=answer_count, value=value, low=low, high=high, audited=audit_count
    )


def compute_learning_curves[Q: Question, A](
    learner: Learner[Q, A],
    audits: Mapping[Q, A],
    majority: Collection[Q],
    score_audits: Callable[[Learner[Q, A], Mapping[Q, A]], Sequence[bool]],
) -> tuple[list[QualityEstimate], list[QualityEstimate]]:
    """Estimate the quality after an eighth, a quarter, half and all of the learner's answers.

    Parameters
    ----------
    learner : Learner
    audits : mapping
        Every point is scored on all of them. `learner` must hold none.
    majority : collection of Question
        The audits that a constant prediction gets right.
    score_audits : callable

    Returns
    -------
    curve, minority_curve : list of QualityEstimate
        The second leaves out those of `majority` that the model gets right. For one rare label
        it is the Jaccard index, TP / (TP + FP + FN).
    """
    assert audits.keys().isdisjoint(learner.answers)
    majority_audits = {q: answer for q, answer in audits.items() if q in majority}
    other_audits = {q: answer for q, answer in audits.items() if q not in majority}
    curve, minority_curve = [], []
    for earlier in _iter_earlier_learners(learner):
        majority_results, other_results = (
            score_audits(earlier, part) if part else [] for part in (majority_audits, other_audits)
        )
        if results := [*other_results, *majority_results]:
            curve.append(estimate_quality(len(earlier.answers), results))
        if results := [*other_results, *(result for result in majority_results if not result)]:
            minority_curve.append(estimate_quality(len(earlier.answers), results))
    return curve, minority_curve


def _iter_earlier_learners[Q: Question, A](learner: Learner[Q, A]) -> Iterator[Learner[Q, A]]:
    total_count = len(learner.answers)
    for count in sorted({total_count // divisor for divisor in CURVE_DIVISORS} - {total_count}):
        yield learner.with_answers(dict(islice(learner.answers.items(), count)))
    yield learner
