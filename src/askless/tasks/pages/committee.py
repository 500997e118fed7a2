"""Sampling a clause's committee from scored rules, and giving each member a slicer."""

from collections import Counter

import numpy as np
from scipy.special import softmax

from askless.tasks.pages import features as column
from askless.tasks.pages.anchors import describe_rule
from askless.tasks.pages.examples import FieldExamples, NodeTable
from askless.tasks.pages.hyperparameters import Hyperparameters
from askless.tasks.pages.rule_search import ScoredRules, SearchState
from askless.tasks.pages.slicer import Slicer
from askless.tasks.pages.slicer_induction import SliceExample, induce_slicers
from askless.tasks.pages.wrapper import COMMITTEE_SIZE, Clause

MAX_RULE_COUNT = 400
MAX_SLICER_SEARCHES = 6
MAX_UNLABELLED_NODES = 60
MAX_EMPTY_EXAMPLES = 10
ANCHOR_COUNT = 3
_CAPTION_COLUMNS = {column.CAPTION, column.CAPTION_DISTANCE, column.PREVIOUS_TEXT}
_GUARD_COLUMNS = (column.IS_TEMPLATE, column.PARENT_TAG, column.BLOCK_INDEX)


def build_clause(
    rules: ScoredRules,
    examples: FieldExamples,
    sample: NodeTable,
    state: SearchState,
    is_fallback: bool,
    hyperparameters: Hyperparameters,
) -> Clause:
    """Return a clause of `rules`.

    Rules that select the same answered nodes share one search for slicers.
    """
    # A minority mostly ignores the sample. It never outvotes the rest, but where it disagrees,
    # the soft labels have decided something that an answer should.
    sceptical_scores = rules.scores - (1 - hyperparameters.minority_pool_factor) * rules.pool_scores
    share = hyperparameters.minority_share
    weights = (1 - share) * softmax(rules.scores) + share * softmax(sceptical_scores)
    order = np.argsort(-weights, kind="stable")[:MAX_RULE_COUNT]
    order = order[weights[order] > 0]
    scores = np.log(weights[order])
    rules = ScoredRules(rules.columns[order], rules.hashes[order], scores, rules.pool_scores[order])
    candidate_features = examples.nodes.features[examples.candidate_rows]
    selections = [rules.select_nodes(index, candidate_features) for index in range(len(scores))]
    groups = np.unique(np.packbits(selections, axis=1), axis=0, return_inverse=True)[1]
    group_weights = np.bincount(groups, softmax(scores))
    slicers: dict[int, list[Slicer]] = {}
    adjusted_scores = np.full(len(scores), -np.inf)
    for group in np.argsort(-group_weights, kind="stable")[:MAX_SLICER_SEARCHES]:
        members = np.flatnonzero(groups == group)
        slice_examples = _collect_slice_examples(rules, members[0], examples, state)
        rows = np.flatnonzero(rules.select_nodes(members[0], sample.features))
        unlabelled = [
            sample.get_node(row) for row in rows[:: len(rows) // MAX_UNLABELLED_NODES + 1]
        ]
        slicers[group], accuracy = induce_slicers(slice_examples, unlabelled)
        penalty = hyperparameters.slicer_error_cost * (1 - accuracy)
        adjusted_scores[members] = scores[members] - penalty
        if not penalty and group_weights[group] > 1 - 1 / COMMITTEE_SIZE:
            break

    # Systematic resampling gives each rule a number of members in proportion to its posterior.
    quantiles = (np.arange(COMMITTEE_SIZE) + 0.5) / COMMITTEE_SIZE
    member_rules = softmax(adjusted_scores).cumsum().searchsorted(quantiles).tolist()
    member_masks = Counter[tuple[int, Slicer]]()
    for member, index in enumerate(member_rules):
        best, *alternatives = slicers[groups[index]]
        turn, remainder = divmod(member + 1, hyperparameters.alternative_slicer_interval)
        slicer = (
            alternatives[(turn - 1) % len(alternatives)] if alternatives and not remainder else best
        )
        member_masks[index, slicer] += 1 << member
    used_slicers = list(dict.fromkeys(slicer for _, slicer in member_masks))
    conditions = {index: _add_guard(rules, index, examples, sample) for index in set(member_rules)}
    matrix = [
        [*conditions[index], used_slicers.index(slicer), mask]
        for (index, slicer), mask in member_masks.items()
    ]
    anchors = [
        describe_rule(
            rules.columns[index],
            *examples.nodes.get_node(examples.candidate_rows[selections[index].argmax()]),
            slicers[groups[index]][0],
        )
        for index, _ in Counter(member_rules).most_common(ANCHOR_COUNT)
    ]
    return Clause(
        np.array(matrix, np.int64), used_slicers, is_fallback, list(dict.fromkeys(anchors))
    )


def _add_guard(
    rules: ScoredRules, index: int, examples: FieldExamples, sample: NodeTable
) -> list[int]:
    """Return the columns and hashes of a rule, with a further condition if it only has a caption.

    After an empty cell, such a rule would select the next caption. The condition is one that all
    selected nodes meet, and the node after the first of them does not.
    """
    columns, hashes = rules.columns[index].tolist(), rules.hashes[index].tolist()
    if columns[-1] == columns[0] and _CAPTION_COLUMNS.issuperset(columns):
        features = examples.nodes.features
        rows = np.flatnonzero(rules.select_nodes(index, features))
        selected = np.vstack(
            [features[rows], sample.features[rules.select_nodes(index, sample.features)]]
        )
        following = features[min(rows[0] + 1, len(features) - 1)]
        for guard in _GUARD_COLUMNS:
            if (selected[:, guard] == selected[0, guard]).all() and selected[0, guard] != following[
                guard
            ]:
                columns[-1], hashes[-1] = guard, selected[0, guard]
                break
    return [*columns, *hashes]


def _collect_slice_examples(
    rules: ScoredRules, index: int, examples: FieldExamples, state: SearchState
) -> list[SliceExample]:
    """Return the answered nodes that the rule at `index` selects, with their values."""
    nodes = examples.nodes
    is_selected = rules.select_nodes(index, nodes.features)
    spans: dict[int, list[tuple[int, int]]] = {}
    for row, occurrence in zip(examples.candidate_rows, examples.occurrences, strict=True):
        if is_selected[row]:
            spans.setdefault(row, []).append((occurrence.start, occurrence.end))
    is_empty = is_selected & state.is_negative & examples.is_absent[nodes.page_indices]
    spans |= {row: [] for row in np.flatnonzero(is_empty)[:MAX_EMPTY_EXAMPLES]}
    return [SliceExample(*nodes.get_node(row), sorted(set(own))) for row, own in spans.items()]
