"""The exhaustive search for conjunctions of up to three features that select a field's nodes."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from askless.tasks.pages.examples import FieldExamples, NodeTable
from askless.tasks.pages.features import FEATURE_COUNT
from askless.tasks.pages.hyperparameters import Hyperparameters
from askless.tasks.pages.rule_kernels import compare_to_seed, count_selected, sum_selected_groups

MAX_CONDITIONS = 3


@dataclass(frozen=True)
class SearchState:
    """What earlier clauses have left for the next one.

    Attributes
    ----------
    target_weights : ndarray of shape (target_count,)
        The reward for covering each target, as a share of a page. Zero once it is covered.
    is_negative : ndarray of shape (node_count,)
        The answered nodes that the clause must not select.
    utilities : ndarray of shape (sample_node_count,)
        The reward for selecting each node of the sample, as a share of the sample.
    """

    target_weights: np.ndarray
    is_negative: np.ndarray
    utilities: np.ndarray


@dataclass(frozen=True)
class ScoredRules:
    """Rules with their log posteriors, up to a constant.

    Attributes
    ----------
    columns, hashes : ndarray of shape (rule_count, MAX_CONDITIONS)
        A shorter rule repeats its first condition.
    scores : ndarray of shape (rule_count,)
    pool_scores : ndarray of shape (rule_count,)
        The part of `scores` that comes from the unlabelled sample.
    """

    columns: np.ndarray
    hashes: np.ndarray
    scores: np.ndarray
    pool_scores: np.ndarray

    def select_nodes(self, index: int, features: np.ndarray) -> np.ndarray:
        """Return whether the rule at `index` selects each row of `features`."""
        return (features[:, self.columns[index]] == self.hashes[index]).all(axis=1)


@cache
def _enumerate_rules() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each rule's mask, its columns, and the indices of its rules with one less condition.

    The first rule is the empty one.
    """
    subsets = [
        subset
        for size in range(MAX_CONDITIONS + 1)
        for subset in combinations(range(FEATURE_COUNT), size)
    ]
    masks = np.array([sum(1 << index for index in subset) for subset in subsets])
    columns = np.array(
        [(*subset, *(subset[:1] or (0,)) * 3)[:MAX_CONDITIONS] for subset in subsets]
    )
    order = masks.argsort()
    parents = order[masks[order].searchsorted(masks[:, None] & ~(1 << columns))]
    return masks, columns, parents


def search_rules(
    seed_row: int,
    examples: FieldExamples,
    sample: NodeTable,
    state: SearchState,
    hyperparameters: Hyperparameters,
) -> ScoredRules:
    """Score the rules that select the answered node at `seed_row`.

    A rule is left out if one of its conditions excludes no node of the answers or the sample.
    """
    seed = examples.nodes.features[seed_row]
    answered_masks = compare_to_seed(examples.nodes.features, seed)
    sample_masks = compare_to_seed(sample.features, seed)
    distinct_masks = np.unique(np.concatenate([answered_masks, sample_masks]))
    rules, columns, parents = _enumerate_rules()
    counts = count_selected(rules, distinct_masks)
    is_minimal = (counts[parents] > counts[:, None]).all(axis=1)
    is_minimal[1] = True  # A page may consist of one node.
    rules, columns = rules[is_minimal], columns[is_minimal]

    scores = _score_answers(rules, answered_masks, examples, state, hyperparameters)
    is_promising = scores >= scores.max() - hyperparameters.max_rule_deficit
    rules, columns, scores = rules[is_promising], columns[is_promising], scores[is_promising]
    pool_scores = hyperparameters.pool_weight * _score_sample(
        rules, sample_masks, distinct_masks, sample, state.utilities
    )
    for index in range(FEATURE_COUNT):
        cost = hyperparameters.condition_costs.get(index, hyperparameters.default_condition_cost)
        scores -= cost * (rules >> index & 1)
    return ScoredRules(columns, seed[columns], scores + pool_scores, pool_scores)


def _score_answers(
    rules: np.ndarray,
    masks: np.ndarray,
    examples: FieldExamples,
    state: SearchState,
    hyperparameters: Hyperparameters,
) -> np.ndarray:
    """Reward covered targets, and charge for false positives.

    The charge is logarithmic within a page, since one rule errs there in the same way repeatedly.
    """
    targets = examples.candidate_targets
    coverage = sum_selected_groups(
        rules, masks[examples.candidate_rows], targets, state.target_weights[targets]
    )
    rows = np.flatnonzero(state.is_negative)
    keys = examples.nodes.page_indices[rows] << FEATURE_COUNT | masks[rows]
    keys, counts = np.unique(keys, return_counts=True)
    page_counts = sum_selected_groups(rules, keys, keys >> FEATURE_COUNT, np.ones(len(keys)))
    node_counts = sum_selected_groups(rules, keys, np.arange(len(keys)), counts.astype(float))
    errors = page_counts * (1 + np.log(np.maximum(node_counts, 1) / np.maximum(page_counts, 1)))
    return hyperparameters.coverage_reward * coverage - hyperparameters.false_positive_cost * errors


def _score_sample(
    rules: np.ndarray,
    masks: np.ndarray,
    distinct_masks: np.ndarray,
    sample: NodeTable,
    utilities: np.ndarray,
) -> np.ndarray:
    """Sum the utilities of the selected nodes, counting each text of a page once."""
    # A rule selects a mask exactly if the mask's complement selects the rule's.
    selected_masks = distinct_masks[count_selected(~distinct_masks, ~rules) > 0]
    rows = np.flatnonzero(np.isin(masks, selected_masks) & (utilities != 0))
    rows = rows[np.lexsort((-utilities[rows], sample.value_ids[rows]))]
    return sum_selected_groups(rules, masks[rows], sample.value_ids[rows], utilities[rows])
