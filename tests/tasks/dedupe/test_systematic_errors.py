"""Differences that normalising hides, agreement that identifies nothing, and blind spots."""

import random
from itertools import product

import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import OSA

from askless import Deduplicator, SameEntity
from askless.evaluation.samples import firms
from askless.evaluation.simulation import answer_questions
from askless.features.characters import encode_code_points
from askless.tasks.dedupe.constraints import MergeConstraints
from askless.tasks.dedupe.simulation import DedupeDataset
from askless.tasks.dedupe.word_conflicts import PARTIAL_CODE_CONFLICT, compute_word_conflicts


def compute_conflicts(left, right):
    points, row = encode_code_points(pl.Series([left, right])), np.zeros(1, np.int32)
    return compute_word_conflicts(*points, row, *points, row + 1)[:, 0].tolist()


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ("flat 8a elm rd", "flat 8b elm rd", [0, 1]),
        ("flat 8a harbour rd", "flat 8a habrour rd", [0, 0]),
        ("j smith", "smith john", [0, 0]),
        ("acme", "acme tools 12", [0, 0]),
        ("acme food", "acme toys", [0.5, 0]),
        ("x300", "x300b", [0, PARTIAL_CODE_CONFLICT]),
    ],
)
def test_word_conflicts(left, right, expected):
    assert compute_conflicts(left, right) == pytest.approx(expected)


def test_aligned_words_are_those_within_one_edit():
    words = ["".join(letters) for length in (4, 5) for letters in product("ab", repeat=length)]
    for left, right in product(words, repeat=2):
        assert (compute_conflicts(left, right)[0] == 0) == (OSA.distance(left, right) <= 1)


@pytest.mark.parametrize(
    ("left", "right", "is_copy"),
    [
        ("Phone X30", "Phone X30+", False),
        ("Learn C", "Learn C#", False),
        ("Offset 5", "Offset -5", False),
        ("Pipe 12 in", "Pipe 1/2 in", False),
        ("Voucher $5", "Voucher €5", False),
        ("Acme Ltd", "ACME, Ltd.", True),
        ("Zoë's Café™", "Zoes Cafe™", True),
    ],
)
def test_only_harmless_differences_make_an_exact_copy(left, right, is_copy):
    pool = Deduplicator([left, right, "Zenith Foods"], columns={"text": "text"}).pool
    assert pool.relations.copy_pairs.tolist() == ([[0, 1]] if is_copy else [])


def test_common_value_alone_is_no_match_but_a_rare_one_is():
    records = firms(300, copies=(1,))[0]
    city = records.filter(pl.col("city") != "")["city"].mode().min()
    sparse = pl.DataFrame([{"city": city}] * 3 + [{"name": "Quillfeather Optics"}] * 2)
    clusters = Deduplicator(pl.concat([sparse, records], how="diagonal")).clusters()
    assert clusters[:5] == [0, 1, 2, 3, 3]


def test_answers_tell_typing_errors_from_lettered_flats():
    rng, rows = random.Random(0), []
    for building in range(60):
        street, house = "".join(rng.choices("abdeiklmnorst", k=8)), rng.randint(1, 90)
        for flat in (f"{1 + building % 9}{letter}" for letter in "ABC"):
            names = [street, street[:3] + street[4:]] if rng.random() < 0.3 else [street]
            rows += [(f"{building} {flat}", f"Flat {flat}, {house} {name} Road") for name in names]
    entities, addresses = zip(*rows, strict=True)
    dataset = DedupeDataset(pl.DataFrame({"address": addresses}), entities)
    learner = dataset.create_learner({}, 0)
    answer_questions(learner, dataset.get_answer, 30)
    assert dataset.score(learner) > 0.95


def test_large_answered_groups_are_merged_at_once_with_few_edges():
    size = 500
    learner = Deduplicator([{"name": "Acme Ltd"}] * size + [{"name": "Acme Inc"}] * size)
    for index in (*range(size - 1), *range(size, 2 * size - 1)):
        learner.teach(SameEntity(index, index + 1), True)
    learner.teach(SameEntity(0, size), False)
    constraints = MergeConstraints.from_answers(
        learner.pool.relations, learner.store, False, learner.hyperparameters
    )
    assert (constraints.balances < 0).sum() == 64
    assert constraints.balances[constraints.balances < 0].sum() == pytest.approx(-(size**2))
    assert learner.clusters() == constraints.groups.tolist() == [0] * size + [size] * size
