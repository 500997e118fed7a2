import numpy as np
import pytest
from numpy.testing import assert_array_equal
from random_taxonomies import (
    deduce_by_enumeration,
    generate_random_taxonomy,
    generate_valid_taxonomies,
    select_consistent_sets,
)
from scipy.special import logsumexp, softmax

from askless import Taxonomy, TaxonomyError


def test_taxonomy_is_rejected_exactly_when_a_label_is_never_true():
    rejected_count = 0
    for seed in range(400):
        arguments, valid_sets = generate_random_taxonomy(seed)
        if valid_sets.any(axis=0).all():
            Taxonomy(**arguments)
        else:
            rejected_count += 1
            with pytest.raises(TaxonomyError, match=r"l\d"):
                Taxonomy(**arguments)
    assert 50 < rejected_count < 350


def test_inference_equals_enumeration():
    for taxonomy, valid_sets, rng in generate_valid_taxonomies(200):
        circuit = taxonomy.circuit
        states = rng.choice([-1, 0, 1], (12, len(taxonomy)), p=[0.15, 0.7, 0.15]).astype(np.int8)
        is_consistent = [len(select_consistent_sets(valid_sets, row)) > 0 for row in states]
        assert_array_equal(circuit.is_consistent(states), is_consistent)
        states = states[is_consistent]
        scores = rng.normal(0, 4, states.shape).astype(np.float32)
        log_partitions, _ = circuit.infer(scores, circuit.build_mask(states))
        marginals = circuit.compute_marginals(scores, states)
        best_sets = circuit.find_best_assignment(scores, states)
        for item, deduced in enumerate(circuit.deduce(states)):
            sets = select_consistent_sets(valid_sets, states[item])
            set_scores = sets @ scores[item]
            assert_array_equal(deduced, deduce_by_enumeration(valid_sets, states[item]))
            assert log_partitions[item] == pytest.approx(logsumexp(set_scores), abs=1e-4)
            assert marginals[item] == pytest.approx(softmax(set_scores) @ sets, abs=1e-5)
            assert_array_equal(best_sets[item], sets[set_scores.argmax()])


def test_closure_equals_enumeration():
    for taxonomy, valid_sets, _ in generate_valid_taxonomies(100):
        for index, literal in enumerate(np.eye(len(taxonomy), dtype=int)):
            if_false, if_true = taxonomy.closure[:, index]
            assert_array_equal(if_true, deduce_by_enumeration(valid_sets, literal))
            if not valid_sets[:, index].all():
                assert_array_equal(if_false, deduce_by_enumeration(valid_sets, -literal))


def test_extreme_scores_in_wide_group_stay_finite():
    labels = [f"l{index}" for index in range(2000)]
    scores = np.full((1, 2000), 500, np.float32)
    marginals = Taxonomy(labels, [labels]).circuit.compute_marginals(scores)
    assert marginals == pytest.approx(np.full((1, 2000), 1 / 2000), rel=1e-3)
