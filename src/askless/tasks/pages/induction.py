"""Wrapper induction for one field, by sequential covering."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from askless.core.cancellation import raise_if_cancelled
from askless.tasks.pages.committee import build_clause
from askless.tasks.pages.examples import FieldExamples, NodeTable
from askless.tasks.pages.features import START
from askless.tasks.pages.hyperparameters import Hyperparameters
from askless.tasks.pages.rule_search import ScoredRules, SearchState, search_rules
from askless.tasks.pages.utility import build_similarity_weights, compute_utilities
from askless.tasks.pages.wrapper import FieldWrapper

MAX_SEED_NODES = 8
MAX_COMPARED_CANDIDATES = 200


def induce_wrapper(
    examples: FieldExamples, sample: NodeTable, hyperparameters: Hyperparameters
) -> FieldWrapper:
    """Add clauses until each answered value is found, or has proved to fit no clause."""
    wrapper = FieldWrapper([], is_optional=bool(examples.is_absent.any()))
    if not (target_count := len(examples.target_pages)):
        return wrapper
    utilities = compute_utilities(examples, sample, hyperparameters)
    value_counts = examples.value_counts
    utilities /= max(len(sample.pages), 1) * value_counts[value_counts > 0].mean()
    is_open, has_output = np.ones(target_count, bool), np.zeros(len(value_counts), bool)
    is_tried = np.zeros(target_count, bool)
    for _ in range(hyperparameters.max_clause_count):
        raise_if_cancelled()
        if not (is_pending := is_open & ~is_tried).any():
            break
        # Pages with some of their values are completed before a clause for other pages is added.
        is_partly_found = is_pending & has_output[examples.target_pages]
        is_fallback = not is_partly_found.any()
        seeds = _rank_targets(
            examples, is_pending if is_fallback else is_partly_found, hyperparameters
        )
        state = SearchState(
            is_open / value_counts[examples.target_pages],
            examples.is_negative & ~(is_fallback & has_output[examples.nodes.page_indices]),
            _discount_utilities(utilities, wrapper, sample, is_fallback),
        )
        seed, rules = _search_from_targets(seeds, examples, sample, state, hyperparameters)
        is_tried[seed] = True
        clause = build_clause(rules, examples, sample, state, is_fallback, hyperparameters)
        extended = replace(wrapper, clauses=[*wrapper.clauses, clause])
        is_found, has_values = _apply_to_answers(extended, examples)
        gain = (is_found & is_open).sum()
        if gain and (
            not wrapper.clauses or gain >= hyperparameters.min_clause_share * target_count
        ):
            wrapper, is_open, has_output = extended, ~is_found, has_values
    return wrapper


def _rank_targets(
    examples: FieldExamples, is_eligible: np.ndarray, hyperparameters: Hyperparameters
) -> list[int]:
    """Return the eligible target that is most like the others, and then the least like them."""
    candidates = np.flatnonzero(is_eligible[examples.candidate_targets])
    candidates = candidates[:: len(candidates) // MAX_COMPARED_CANDIDATES + 1]
    features = examples.nodes.features[examples.candidate_rows[candidates]]
    similarities = (features[:, None] == features) @ build_similarity_weights(hyperparameters)
    targets, starts = np.unique(examples.candidate_targets[candidates], return_index=True)
    scores = np.maximum.reduceat(np.maximum.reduceat(similarities, starts, 1).sum(1), starts)
    return list(dict.fromkeys([int(targets[scores.argmax()]), int(targets[scores.argmin()])]))


def _search_from_targets(
    targets: Sequence[int],
    examples: FieldExamples,
    sample: NodeTable,
    state: SearchState,
    hyperparameters: Hyperparameters,
) -> tuple[int, ScoredRules]:
    """Return the one of `targets` whose rules have the greatest total posterior, and its rules."""
    results = []
    for target in targets:
        parts = []
        for candidate in np.flatnonzero(examples.candidate_targets == target)[:MAX_SEED_NODES]:
            seed_state = _ignore_uncaptioned_nodes(int(candidate), examples, state)
            row = examples.candidate_rows[candidate]
            weights = _weigh_targets(row, examples, hyperparameters)
            seed_state = replace(seed_state, target_weights=weights * state.target_weights)
            rules = search_rules(row, examples, sample, seed_state, hyperparameters)
            cost = 0 if examples.occurrences[candidate].is_whole else hyperparameters.substring_cost
            parts.append(replace(rules, scores=rules.scores - cost))
        conditions = np.concatenate([np.hstack([part.columns, part.hashes]) for part in parts])
        scores = np.concatenate([part.scores for part in parts])
        pool_scores = np.concatenate([part.pool_scores for part in parts])
        order = np.argsort(-scores, kind="stable")
        rows = order[np.sort(np.unique(conditions[order], axis=0, return_index=True)[1])]
        columns, hashes = np.hsplit(conditions[rows], 2)
        rules = ScoredRules(columns, hashes, scores[rows], pool_scores[rows])
        results.append((target, rules))
        is_selected = rules.select_nodes(0, examples.nodes.features[examples.candidate_rows])
        if set(np.flatnonzero(state.target_weights)) <= set(
            examples.candidate_targets[is_selected]
        ):
            break
    return max(results, key=lambda result: logsumexp(result[1].scores))


def _weigh_targets(
    seed_row: int, examples: FieldExamples, hyperparameters: Hyperparameters
) -> np.ndarray:
    """Discount the targets that are unlike the seed, since a later clause can cover them.

    Otherwise a coincidence, such as a shared last word, would beat a rule for each template.
    """
    features = examples.nodes.features
    is_equal = features[examples.candidate_rows] == features[seed_row]
    is_similar = (
        is_equal @ build_similarity_weights(hyperparameters) > hyperparameters.min_similarity
    )
    weights = np.full(len(examples.target_pages), hyperparameters.distant_target_weight)
    weights[examples.candidate_targets[is_similar]] = 1
    return weights


def _ignore_uncaptioned_nodes(
    candidate: int, examples: FieldExamples, state: SearchState
) -> SearchState:
    """Let rules select nodes from which the slicer will take nothing.

    If a value follows a word in its own node, as in `Pages: 90, Year: 2001`, the same node of a
    page without the field is no counterexample, provided that it lacks the word.
    """
    page, node = examples.nodes.get_node(examples.candidate_rows[candidate])
    words = page.text[page.layout[node, START] : examples.occurrences[candidate].start].split()
    if not words or not any(map(str.isalpha, words[-1])):
        return state
    is_negative = state.is_negative.copy()
    for row in np.flatnonzero(is_negative & examples.is_absent[examples.nodes.page_indices]):
        page, node = examples.nodes.get_node(row)
        is_negative[row] = words[-1] in page.get_node_text(node)
    return replace(state, is_negative=is_negative)


def _discount_utilities(
    utilities: np.ndarray, wrapper: FieldWrapper, sample: NodeTable, is_fallback: bool
) -> np.ndarray:
    """Zero the utility of the nodes whose selection would not change `wrapper`'s result."""
    if not wrapper.clauses:
        return utilities
    rows = [
        offset + page.find_node(start)
        for offset, page in zip(sample.offsets, sample.pages, strict=False)
        for start, _ in wrapper.extract_values(page).spans
    ]
    groups = sample.page_indices if is_fallback else sample.value_ids
    return np.where(np.isin(groups, groups[rows]), 0, utilities)


def _apply_to_answers(
    wrapper: FieldWrapper, examples: FieldExamples
) -> tuple[np.ndarray, np.ndarray]:
    """Return whether `wrapper` finds each target, and whether it finds anything on each page."""
    pages = examples.nodes.pages
    values = [{page.text[a:b] for a, b in wrapper.extract_values(page).spans} for page in pages]
    is_found = np.zeros(len(examples.target_pages), bool)
    for target, occurrence in zip(examples.candidate_targets, examples.occurrences, strict=True):
        index = examples.target_pages[target]
        is_found[target] |= pages[index].text[occurrence.start : occurrence.end] in values[index]
    return is_found, np.array([bool(entry) for entry in values])
