"""The dynamic programs and the A* search, against enumeration of all paths."""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import pytest
from scipy.special import logsumexp

from askless.sequence.lattice import (
    BEGIN,
    END,
    INSIDE,
    SINGLE,
    TAG_COUNT,
    compute_path_nll,
    compute_posterior,
    find_best_paths,
)
from askless.sequence.search import (
    CONSTRAINT_PENALTY,
    apply_repeat_penalties,
    search_constrained_path,
)

LABEL_COUNT = 3
BOUNDARY = -1
REPEAT_PENALTIES = np.float32([CONSTRAINT_PENALTY, 1.5, 0])

pytestmark = pytest.mark.parametrize("seed", [0, 1, 2], ids="seed {}".format)
for_each_length = pytest.mark.parametrize("length", [1, 2, 3, 5], ids="{} tokens".format)


class Path(NamedTuple):
    score: float
    spans: list[tuple[int, int, int]]
    tags: list[int]
    label_indices: list[int]
    transitions: list[tuple[int, int]]


def sample_scores(seed, length, tag_count=TAG_COUNT):
    rng = np.random.default_rng([seed, length])
    emissions = 2 * rng.normal(size=(length, tag_count, LABEL_COUNT))
    transitions = rng.normal(size=(LABEL_COUNT + 1, LABEL_COUNT + 1))
    return emissions.astype(np.float32), transitions.astype(np.float32)


def enumerate_paths(emissions, transitions):
    length = len(emissions)
    for is_cut in product((False, True), repeat=length - 1):
        bounds = list(pairwise([0, *np.flatnonzero(is_cut) + 1, length]))
        sizes, tags = [end - start for start, end in bounds], []
        for size in sizes:
            tags += [SINGLE] if size == 1 else [BEGIN, *[INSIDE] * (size - 2), END]
        for labels in product(range(LABEL_COUNT), repeat=len(bounds)):
            label_indices = np.repeat(labels, sizes).tolist()
            steps = list(pairwise([BOUNDARY, *labels, BOUNDARY]))
            score = emissions[range(length), tags, label_indices].sum()
            score += sum(transitions[step] for step in steps)
            spans = [(*bound, label) for bound, label in zip(bounds, labels, strict=True)]
            yield Path(score, spans, tags, label_indices, steps)


def compute_penalized_score(path):
    span_counts = np.bincount([label for *_, label in path.spans], minlength=LABEL_COUNT)
    return path.score - REPEAT_PENALTIES @ np.maximum(span_counts - 1, 0)


@for_each_length
def test_forward_backward_equals_enumeration(seed, length):
    emissions, transitions = sample_scores(seed, length)
    paths = list(enumerate_paths(emissions, transitions))
    log_partition = logsumexp([path.score for path in paths])
    marginals, transition_counts = np.zeros(emissions.shape), np.zeros(transitions.shape)
    for path in paths:
        probability = np.exp(path.score - log_partition)
        marginals[range(length), path.tags, path.label_indices] += probability
        for step in path.transitions:
            transition_counts[step] += probability
    posterior = compute_posterior(np.r_[emissions, emissions], transitions, np.arange(3) * length)
    assert posterior.log_partitions == pytest.approx([log_partition] * 2, abs=1e-4)
    assert posterior.marginals == pytest.approx(np.r_[marginals, marginals], abs=1e-4)
    assert posterior.transition_counts == pytest.approx(2 * transition_counts, abs=1e-4)


@for_each_length
def test_viterbi_equals_enumeration(seed, length):
    emissions, transitions = sample_scores(seed, length)
    expected = max(enumerate_paths(emissions, transitions), key=lambda path: path.score)
    paths = find_best_paths(np.r_[emissions, emissions], transitions, np.arange(3) * length)
    assert paths.scores == pytest.approx([expected.score] * 2, abs=1e-4)
    assert paths.label_indices.tolist() == 2 * expected.label_indices
    assert paths.is_span_start.tolist() == 2 * [tag in (SINGLE, BEGIN) for tag in expected.tags]


@pytest.mark.parametrize("tag_count", [1, TAG_COUNT], ids=["one tag", "BIOES"])
def test_nll_of_best_path_follows_from_its_score(seed, tag_count):
    arguments = (*sample_scores(seed, 9, tag_count), np.array([0, 3, 3, 4, 9]))
    paths = find_best_paths(*arguments)
    expected = compute_posterior(*arguments).log_partitions - paths.scores
    assert compute_path_nll(*arguments, paths) == pytest.approx(expected, abs=1e-3)


@for_each_length
def test_constrained_search_equals_enumeration(seed, length):
    emissions, transitions = sample_scores(seed, length)
    is_allowed, required_label = np.ones((length, length, LABEL_COUNT), bool), 1
    is_allowed[:, :, 0] = np.random.default_rng(seed).random((length, length)) < 0.5
    feasible_paths = [
        path
        for path in enumerate_paths(emissions, transitions)
        if required_label in path.label_indices
        and all(is_allowed[start, end - start - 1, label] for start, end, label in path.spans)
    ]
    expected = max(feasible_paths, key=compute_penalized_score)
    label_indices, is_span_start = np.zeros(length, np.int32), np.zeros(length, bool)
    score = search_constrained_path(
        emissions,
        transitions,
        REPEAT_PENALTIES,
        np.array([required_label]),
        is_allowed,
        -np.inf,
        label_indices,
        is_span_start,
    )
    assert score == pytest.approx(expected.score, abs=1e-3)
    assert label_indices.tolist() == expected.label_indices
    assert np.flatnonzero(is_span_start).tolist() == [start for start, *_ in expected.spans]


def test_repeat_penalties_equal_enumeration(seed):
    emissions, transitions = sample_scores(seed, 5)
    emissions[:, SINGLE, 0] += 10
    token_offsets = np.array([0, 5])
    expected = max(enumerate_paths(emissions, transitions), key=compute_penalized_score)
    paths = find_best_paths(emissions, transitions, token_offsets)
    assert paths.label_indices.tolist() != expected.label_indices
    apply_repeat_penalties(emissions, transitions, token_offsets, REPEAT_PENALTIES, *paths)
    assert paths.label_indices.tolist() == expected.label_indices


def test_one_tag_equals_textbook_hmm_recursions(seed):
    rng, state_count, length = np.random.default_rng(seed), 6, 60
    initial = rng.dirichlet(np.ones(state_count))
    transitions = rng.dirichlet(np.ones(state_count), state_count)
    emissions = rng.dirichlet(np.ones(20), state_count).T[rng.integers(20, size=length)]
    alphas, betas = [initial * emissions[0]], [np.ones(state_count)]
    deltas, best_paths = alphas[0], [[state] for state in range(state_count)]
    for emission, reverse_emission in zip(emissions[1:], emissions[:0:-1], strict=True):
        alphas.append(alphas[-1] @ transitions * emission)
        betas.insert(0, transitions @ (reverse_emission * betas[0]))
        extended = deltas[:, None] * transitions * emission
        deltas, sources = extended.max(axis=0), extended.argmax(axis=0)
        best_paths = [[*best_paths[source], state] for state, source in enumerate(sources)]
    likelihood = alphas[-1].sum()
    arguments = (
        np.log(emissions[:, None]).astype(np.float32),
        np.pad(np.log(np.r_[transitions, [initial]]), ((0, 0), (0, 1))).astype(np.float32),
        np.array([0, length]),
    )
    log_partitions, marginals, _ = compute_posterior(*arguments)
    assert log_partitions[0] == pytest.approx(np.log(likelihood))
    assert marginals[:, 0] == pytest.approx(np.multiply(alphas, betas) / likelihood, abs=1e-4)
    assert find_best_paths(*arguments).label_indices.tolist() == best_paths[deltas.argmax()]
