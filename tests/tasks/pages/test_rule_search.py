"""The scores of the rule search against their definition."""

import numpy as np
import pytest

from askless.tasks.pages.examples import NodeTable, collect_examples
from askless.tasks.pages.hyperparameters import Hyperparameters
from askless.tasks.pages.pool import PagePool
from askless.tasks.pages.rule_search import SearchState, search_rules
from askless.tasks.pages.samples import generate_book_pages

SETTINGS = Hyperparameters(max_rule_deficit=np.inf)


def compute_score(rules, index, examples, sample, state):
    is_selected = rules.select_nodes(index, examples.nodes.features)
    covered = set(examples.candidate_targets[is_selected[examples.candidate_rows]])
    wrong_pages = examples.nodes.page_indices[is_selected & state.is_negative].tolist()
    page_count = len(set(wrong_pages))
    errors = page_count and page_count * (1 + np.log(len(wrong_pages) / page_count))
    utilities = {}
    for row in np.flatnonzero(rules.select_nodes(index, sample.features)):
        page, node = sample.get_node(row)
        utilities.setdefault((page, page.get_node_text(node)), []).append(state.utilities[row])
    costs = SETTINGS.condition_costs
    return (
        SETTINGS.coverage_reward * sum(state.target_weights[target] for target in covered)
        - SETTINGS.false_positive_cost * errors
        + SETTINGS.pool_weight * sum(map(max, utilities.values()))
        - sum(costs.get(key, SETTINGS.default_condition_cost) for key in set(rules.columns[index]))
    )


def test_scores_equal_a_direct_evaluation():
    books, random = generate_book_pages(12), np.random.default_rng(0)
    pool = PagePool([book.html for book in books], 0, SETTINGS)
    nodes = NodeTable([pool.get_page(index) for index in range(4)])
    examples = collect_examples(nodes, [book.values["author"] for book in books[:4]], 0.2)
    sample = pool.sample_nodes
    state = SearchState(
        random.random(len(examples.target_pages)),
        examples.is_negative,
        random.uniform(-1, 1, len(sample)),
    )
    rules = search_rules(examples.candidate_rows[0], examples, sample, state, SETTINGS)
    expected = [
        compute_score(rules, index, examples, sample, state) for index in range(len(rules.scores))
    ]
    assert len(expected) > 100
    assert rules.scores == pytest.approx(expected)
