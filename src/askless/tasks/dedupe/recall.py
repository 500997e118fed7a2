"""The recall of a clustering, estimated from the audits of `audit_sampling`."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import gammaincinv

from askless.evaluation.advice import RecallEstimate
from askless.evaluation.audit import compute_wilson_interval
from askless.tasks.dedupe.audit_sampling import count_cluster_pairs
from askless.tasks.dedupe.pool import PairPool
from askless.tasks.dedupe.questions import AuditStratum, SameEntity

MIN_UNMATCHED_AUDIT_COUNT = 5
UNSEEN_WEIGHT_QUANTILE = 0.55
"""The upper bound allows for one more missed pair, with this quantile of the weights."""
TAIL_PROBABILITY = 0.025
MAX_DRAWN_MASS = 0.9


def estimate_recall(
    pool: PairPool, clusters: np.ndarray, audits: Mapping[SameEntity, bool]
) -> RecallEstimate | None:
    """Estimate found / (found + missed) pairs, or return None if there are too few audits.

    The found pairs are the matched ones times their precision. The missed pairs are a
    Horvitz-Thompson sum. A weight belongs to its draw, so it stays valid when the clusters change.

    Parameters
    ----------
    pool : PairPool
    clusters : numpy.ndarray
        They must not depend on `audits`.
    audits : mapping
    """
    strata = {s: [q for q in audits if q.audit_stratum == s] for s in AuditStratum}
    weights = {stratum: compute_weights(questions) for stratum, questions in strata.items()}
    unmatched_weights = np.r_[weights[AuditStratum.ADJACENT], weights[AuditStratum.DISTANT]]
    if len(unmatched_weights) < MIN_UNMATCHED_AUDIT_COUNT:
        return None
    matched = {q for q in audits if clusters[q.left] == clusters[q.right]}
    missed_weights = [
        weight
        for stratum, questions in strata.items()
        for question, weight in zip(questions, weights[stratum], strict=True)
        if audits[question] and question not in matched
    ]
    unseen_weight = float(np.quantile(unmatched_weights, UNSEEN_WEIGHT_QUANTILE))
    missed, min_missed, max_missed = compute_gamma_interval(missed_weights, unseen_weight)
    ids = np.unique(clusters).repeat(2).reshape(-1, 2)
    match_count = int(count_cluster_pairs(clusters, pool, ids).sum())
    results = [audits[question] for question in matched if question.is_precision_audit]
    min_precision = compute_wilson_interval(sum(results), len(results))[0] if results else 0
    precision = sum(results) / len(results) if results else 1
    found = match_count * precision
    if not found:
        return RecallEstimate(estimate=0, lower=0, upper=1) if missed else None
    # The two errors are independent, so they add in quadrature in the ratio missed / found.
    excess = np.hypot(max_missed - missed, missed * (precision / max(min_precision, 1 / found) - 1))
    return RecallEstimate(
        estimate=found / (found + missed),
        lower=float(found / (found + missed + excess)),
        upper=found / (found + min_missed),
    )


def compute_weights(questions: Sequence[SameEntity]) -> np.ndarray:
    """Return one over the probability that each audit of a stratum is in the sample.

    No pair is asked twice, so the distinct pairs stand for a greater number of independent draws.
    """
    probabilities = np.array([question.audit_probability for question in questions], float)
    drawn_masses = np.minimum(np.cumsum(probabilities) - probabilities, MAX_DRAWN_MASS)
    draw_count = (1 / (1 - drawn_masses)).sum()
    return np.asarray(1 / (1 - (1 - probabilities) ** draw_count))


def compute_gamma_interval(
    weights: Sequence[float], unseen_weight: float
) -> tuple[float, float, float]:
    """Return a weighted sum of Poisson events, and its 95% gamma interval (Fay and Feuer)."""

    def compute_quantile(events: np.ndarray, probability: float) -> float:
        scale = (events**2).sum() / events.sum()
        return float(scale * gammaincinv(events.sum() / scale, probability))

    lower = compute_quantile(np.array(weights), TAIL_PROBABILITY) if weights else 0.0
    upper = compute_quantile(np.array([*weights, unseen_weight]), 1 - TAIL_PROBABILITY)
    return float(sum(weights)), lower, upper
