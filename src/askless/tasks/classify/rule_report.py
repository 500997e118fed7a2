"""How often answers contradict a project's rules, and which further rules they support."""

from collections.abc import Collection, Sequence
from dataclasses import asdict

import numpy as np

from askless.tasks.classify.cards import DeclaredGroup, DeclaredRule, ProposedRule, RuleReport
from askless.tasks.classify.questions import WhichLabels
from askless.taxonomy.circuit import LabelStates
from askless.taxonomy.rule_mining import propose_rules
from askless.taxonomy.rule_parser import Relation, parse_rule
from askless.taxonomy.taxonomy import Taxonomy

MIN_FLAGGED_COUNT = 3
"""A rule that this many answers contradict is flagged."""


def build_rule_report(
    taxonomy: Taxonomy,
    states: LabelStates,
    violations: Sequence[tuple[WhichLabels, frozenset[str]]],
    rejected_rules: Collection[str],
) -> RuleReport:
    """Report on the declared rules and groups, and propose rules.

    Parameters
    ----------
    taxonomy : Taxonomy
    states : ndarray of shape (answered items, labels)
    violations : sequence of tuple
        The questions and answers that were refused, or are set aside.
    rejected_rules : collection of str
        The rules not to propose.
    """
    stated = np.zeros((len(violations), len(taxonomy)), np.int8)
    for row, (question, answer) in zip(stated, violations, strict=True):
        row[taxonomy.build_mask(taxonomy.labels if question.among is None else question.among)] = -1
        row[taxonomy.build_ancestor_mask(answer)] = 1
    rules = []
    for rule in taxonomy.rules:
        count = count_rule_exceptions(taxonomy, rule, stated)
        flagged = count >= MIN_FLAGGED_COUNT
        rules.append(DeclaredRule(rule=rule, contradicted=count, flagged=flagged))
    groups = []
    for labels in (*taxonomy.exclusive, *taxonomy.categorical):
        count = int(((stated[:, taxonomy.build_mask(labels)] > 0).sum(axis=1) > 1).sum())
        required, flagged = labels in taxonomy.categorical, count >= MIN_FLAGGED_COUNT
        groups.append(
            DeclaredGroup(labels=labels, required=required, contradicted=count, flagged=flagged)
        )
    proposed = [
        ProposedRule(**asdict(proposal))
        for proposal in propose_rules(taxonomy, states)
        if proposal.rule not in rejected_rules
    ]
    return RuleReport(rules=rules, groups=groups, proposed=proposed)


def count_rule_exceptions(taxonomy: Taxonomy, rule: str, states: LabelStates) -> int:
    """Return how many rows of `states` falsify a clause of `rule`."""
    parsed = parse_rule(rule, taxonomy.label_indices)
    is_exception = np.zeros(len(states), bool)
    for clause in () if isinstance(parsed, Relation) else parsed:
        is_false = [states[:, index] == (-1 if value else 1) for index, value in clause]
        is_exception |= np.all(is_false, axis=0)
    return int(is_exception.sum())
