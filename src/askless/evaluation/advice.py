"""Whether more answers still help, judged by the measure that the objective implies."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from askless.evaluation.audit import QualityEstimate

type Objective = Literal["quality", "recall"]

DEFAULT_GOALS: dict[Objective, float] = {"quality": 0.9, "recall": 0.95}
MIN_AUDIT_COUNT = 20
MIN_GAIN_POINTS = 3
MAX_INTERVAL_WIDTH = 0.25


class RecallEstimate(TypedDict):
    """The share of all positives that is found, and the bounds of its 95% interval."""

    estimate: float
    lower: float
    upper: float


def format_goal(goal: float) -> str:
    """Return `goal` as a percentage, without rounding it.

    >>> format_goal(0.9), format_goal(0.995)
    ('90%', '99.5%')
    """
    return f"{100 * goal:g}%"


def build_quality_advice(
    curve: Sequence[QualityEstimate],
    goal: float,
    minority_curve: Sequence[QualityEstimate] | None = None,
    recall: RecallEstimate | None = None,
) -> str:
    """Return the advice of the last two points of a learning curve.

    Parameters
    ----------
    curve : sequence of QualityEstimate
    goal : float
        The quality, and the recall if there is one, at which to stop.
    minority_curve : sequence of QualityEstimate, optional
        If one answer dominates the audits, the curve without the audits that the model and a
        constant prediction both get right. It is judged instead of `curve`.
    recall : RecallEstimate, optional
        Given if `curve` measures only precision.
    """
    if len(curve) < 2 or curve[-1]["audited"] < MIN_AUDIT_COUNT:
        return f"Keep going: it takes {MIN_AUDIT_COUNT} audit answers to judge."
    if minority_curve is not None:
        curve, count = minority_curve, minority_curve[-1]["audited"] if minority_curve else 0
        if len(curve) < 2 or count < MIN_AUDIT_COUNT:
            return (
                "Too early to tell: most audits have the same answer, which a constant prediction "
                f"also gets right. It takes {MIN_AUDIT_COUNT} others to judge, not {count}."
            )
    previous, latest = curve[-2:]
    gain_points = round(100 * (latest["value"] - previous["value"]))
    period = f"the last {latest['answers'] - previous['answers']:,} answers"
    if latest["low"] >= goal and (recall is None or recall["lower"] >= goal):
        measures = "quality is" if recall is None else "precision and recall are"
        return f"You can stop: {measures} very likely above {format_goal(goal)}."
    if gain_points >= MIN_GAIN_POINTS:
        return f"Keep going: {period} gained about {gain_points} points."
    if recall is not None and recall["estimate"] < goal:
        return f"Keep going: about {1 - recall['estimate']:.0%} of the matches are still missed."
    widths = [latest["high"] - latest["low"], recall["upper"] - recall["lower"] if recall else 0]
    if max(widths) > MAX_INTERVAL_WIDTH:
        return (
            f"Too early to tell: {period} show no gain, but the audit is too small to rule one out."
        )
    return (
        f"More answers help little: {period} gained under {MIN_GAIN_POINTS} points. "
        "Stop if this is good enough, or refine the labels."
    )


def build_recall_advice(recall: RecallEstimate | None, goal: float) -> str:
    """Return whether a search for nearly all positives can stop at the recall `goal`."""
    if recall is None:
        return "Keep going: no positive has been found yet."
    if recall["lower"] >= goal:
        return f"You can stop: very likely at least {format_goal(goal)} of the positives are found."
    return f"Keep going: a recall under {format_goal(goal)} can't be ruled out yet."
