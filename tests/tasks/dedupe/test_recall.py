"""Weighted audits, and the estimates of precision and recall."""

from collections import defaultdict

import numpy as np
import pytest
from scipy import stats

from askless import Deduplicator, InputError, Project, SameEntity
from askless.evaluation.samples import firms
from askless.tasks.dedupe.recall import compute_gamma_interval
from askless.tasks.dedupe.simulation import DedupeDataset


def test_equal_weights_give_the_exact_poisson_interval():
    expected = [15, *(3 * stats.chi2.ppf([0.025, 0.975], [10, 12]) / 2)]
    assert compute_gamma_interval([3] * 5, 3) == pytest.approx(expected)


def test_weights_estimate_the_number_of_pairs_in_each_stratum():
    learner = Deduplicator(firms(24)[0], neighbours=2)
    clusters, weights = np.array(learner.clusters()), defaultdict(list)
    for question in learner.get_audit_sampler().iter_questions(np.random.default_rng(0)):
        weights[question.audit_stratum].append(1 / question.audit_probability)
    edges = {frozenset(edge) for edge in clusters[learner.pool.pairs].tolist()}
    ends = [frozenset(clusters[[a, b]].tolist()) for a in range(24) for b in range(a)]
    matched_count = sum(len(end) == 1 for end in ends)
    adjacent_count = sum(len(end) == 2 and end in edges for end in ends)
    assert weights["matched"] == pytest.approx([matched_count] * len(weights["matched"]))
    assert np.mean(weights["adjacent"]) == pytest.approx(adjacent_count, rel=0.2)
    assert np.mean(weights["distant"]) == pytest.approx(
        len(ends) - matched_count - adjacent_count, rel=0.6
    )


def test_status_reveals_missed_matches_and_advises_going_on(tmp_path):
    dataset = DedupeDataset(*firms(600))
    with Project.create(tmp_path / "p", "dedupe", dataset.records, threshold=0.99) as project:
        recall = dataset.compute_recall(project.learner())
        for _ in range(60):
            question = project.ask_audit()
            project.teach(SameEntity(question.right, question.left), dataset.get_answer(question))
    with Project(tmp_path / "p") as project:
        status = project.status()
    assert status["recall"]["lower"] < recall < status["recall"]["upper"] < 0.9
    assert status["quality"]["value"] == 1
    assert status["advice"].startswith("Keep going")


def test_failed_audit_counts_although_its_pair_is_no_longer_matched(tmp_path):
    with Project.create(tmp_path / "p", "dedupe", ["Acme Tools", "Zenith Foods"]) as project:
        project.teach(SameEntity(0, 1), False, purpose="audit")
        quality = project.status()["quality"]
    assert quality["audited"] == 1
    assert quality["value"] == 0


@pytest.mark.parametrize(
    "fields",
    [
        {"audit_stratum": "adjacent"},
        {"audit_stratum": "adjacent", "audit_probability": 0},
        {"audit_stratum": "other", "audit_probability": 0.5},
        {"edit_id": "1"},
    ],
)
def test_invalid_question_fields_are_refused(fields):
    with pytest.raises(InputError, match="invalid edit or audit"):
        Deduplicator(["a", "b"]).teach(SameEntity(0, 1, **fields), True)
