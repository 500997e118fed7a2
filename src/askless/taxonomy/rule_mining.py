"""Association rule mining between pairs of labels. A proposal has no effect until it is added."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from askless.taxonomy.circuit import LabelStates
from askless.taxonomy.rule_parser import quote_label
from askless.taxonomy.taxonomy import Taxonomy

FAMILY_WISE_ERROR_RATE = 0.05
MIN_SUPPORT = 20
SUPPORT_PER_EXCEPTION = 100
"""A proposal has at most one exception for this many items that it applies to."""
RULES_PER_LABEL_PAIR = 3
"""Two implications and one exclusion."""


@dataclass(frozen=True)
class RuleProposal:
    """A rule between two labels that the answers support.

    Attributes
    ----------
    rule : str
    kind : str
        "implication" or "exclusion".
    labels : tuple of str
        The antecedent and the consequent.
    support : int
        The number of items on which the antecedent is true and the consequent is known.
    exceptions : int
        How many of those break the rule.
    bound : float
        The upper Clopper-Pearson limit of the rule's failure rate.
    """

    rule: str
    kind: str
    labels: tuple[str, str]
    support: int
    exceptions: int
    bound: float


def propose_rules(taxonomy: Taxonomy, states: LabelStates) -> list[RuleProposal]:
    """Return the rules that hold in `states` and that `taxonomy` does not already entail.

    A rule must fail less often than independent labels would, by a one-sided binomial test. The
    test and the bound are Bonferroni-corrected over all candidate rules.

    Parameters
    ----------
    taxonomy : Taxonomy
    states : ndarray of shape (items, labels)

    Returns
    -------
    list of RuleProposal
        Implications and then exclusions, each by ascending `bound`.
    """
    is_true, is_false = ((states == sign).astype(np.float32) for sign in (1, -1))
    both_counts, only_first_counts = is_true.T @ is_true, is_true.T @ is_false
    supports = both_counts + only_first_counts
    true_counts, false_counts = is_true.sum(axis=0), is_false.sum(axis=0)
    base_rates = (true_counts + 1) / (true_counts + false_counts + 2)  # Laplace smoothing
    test_count = max(RULES_PER_LABEL_PAIR * len(taxonomy) * (len(taxonomy) - 1) / 2, 1)
    alpha = FAMILY_WISE_ERROR_RATE / test_count
    is_testable = (taxonomy.closure[1] == 0) & (supports >= MIN_SUPPORT)
    proposals = []
    for kind, operator, exception_counts, null_failure_rates in (
        ("implication", "implies", only_first_counts, 1 - base_rates),
        ("exclusion", "implies not", both_counts, base_rates),
    ):
        is_candidate = is_testable & (exception_counts <= supports // SUPPORT_PER_EXCEPTION)
        if kind == "exclusion":  # It is symmetric, so it must pass both ways and is listed once.
            is_candidate = np.triu(is_candidate & is_candidate.T)
        for first, second in zip(*np.nonzero(is_candidate), strict=True):
            support, exceptions = int(supports[first, second]), int(exception_counts[first, second])
            if special.bdtr(exceptions, support, float(null_failure_rates[second])) < alpha:
                labels = taxonomy.labels[first], taxonomy.labels[second]
                bound = float(special.betaincinv(exceptions + 1, support - exceptions, 1 - alpha))
                rule = f"{quote_label(labels[0])} {operator} {quote_label(labels[1])}"
                proposals.append(RuleProposal(rule, kind, labels, support, exceptions, bound))
    return sorted(proposals, key=lambda proposal: (proposal.kind == "exclusion", proposal.bound))
