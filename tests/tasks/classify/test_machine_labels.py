import numpy as np
import pytest
from helpers import build_taxonomy, compute_accuracy, create_oracle, generate_tickets

from askless import Classifier, HasLabel, InputError, Taxonomy, WhichLabels
from askless.evaluation.simulation import answer_questions

CLASS_COUNT, ITEM_COUNT = 5, 600
LABELS = list("abcde")
TRUTH = np.arange(ITEM_COUNT) % CLASS_COUNT
VECTORS = 2 * np.eye(CLASS_COUNT, 10)[TRUTH] + np.random.default_rng(0).normal(
    size=(ITEM_COUNT, 10)
)
TEXTS, LEAVES = generate_tickets()


def get_true_answer(question):
    return {LABELS[TRUTH[question.item]]}


def simulate_classes(accuracy, seed):
    rng = np.random.default_rng(seed)
    shifts = rng.integers(1, CLASS_COUNT, ITEM_COUNT) * (rng.random(ITEM_COUNT) > accuracy)
    return (TRUTH + shifts) % CLASS_COUNT


def compute_pool_accuracy(learner):
    return (learner.predict_pool_proba().argmax(axis=1) == TRUTH).mean()


@pytest.fixture(scope="module")
def alone():
    learner = Classifier(VECTORS, Taxonomy(LABELS, categorical=[LABELS]))
    answer_questions(learner, get_true_answer, 50)
    return learner


def add_sources(learner, **sources):
    for name, classes in sources.items():
        learner.add_machine_labels({i: LABELS[c] for i, c in enumerate(classes)}, source=name)
    return learner


def test_questions_find_the_errors_of_a_good_source_and_half_are_removed(alone):
    classes = simulate_classes(0.85, seed=1)
    learner = add_sources(alone.with_answers({}), llm=classes)
    answer_questions(learner, get_true_answer, 50)
    asked = [question.item for question in learner.answers]
    assert (classes != TRUTH)[asked].mean() > 0.3
    assert compute_pool_accuracy(alone) < 0.8
    assert compute_pool_accuracy(learner) > 0.92


def test_source_at_chance_changes_no_question_and_no_probability(alone):
    learner = add_sources(alone.with_answers({}), dice=simulate_classes(1 / CLASS_COUNT, seed=2))
    answer_questions(learner, get_true_answer, 50)
    assert list(learner.answers) == list(alone.answers)
    np.testing.assert_array_equal(learner.predict_pool_proba(), alone.predict_pool_proba())


def test_reliability_is_learned_for_each_label(alone):
    classes = np.where(TRUTH == 0, 1, TRUTH)
    predicted = add_sources(alone.with_answers(alone.answers), llm=classes).predict_pool_proba()
    is_right = predicted.argmax(axis=1) == TRUTH
    assert is_right[TRUTH == 0].mean() > 0.7
    assert is_right[TRUTH > 1].mean() > 0.97


@pytest.mark.parametrize("answer_count", [0, 50])
def test_two_weak_sources_do_not_outvote_a_good_one(alone, answer_count):
    sources = {f"weak {seed}": simulate_classes(0.45, seed) for seed in (3, 4)}
    learner = alone.with_answers(dict(list(alone.answers.items())[:answer_count]))
    add_sources(learner, good=(good := simulate_classes(0.9, 5)), **sources)
    first, second = sources.values()
    majority_accuracy = (np.where(first == second, first, good) == TRUTH).mean()
    assert compute_pool_accuracy(learner) > majority_accuracy + 0.025


@pytest.mark.parametrize("options", [{}, {"questions": "yes-no"}, {"model": "logistic"}])
def test_saved_model_learns_from_machine_labels_alone(options):
    renamed = {"refund": "x", "invoice": "y", "password": "z", "signup": "v", "delivery": "w"}
    labels = list(renamed.values())
    learner = Classifier(TEXTS, Taxonomy(labels, [labels]), features="words", **options)
    learner.add_machine_labels({index: renamed[leaf] for index, leaf in enumerate(LEAVES[:80])})
    texts, leaves = generate_tickets(100, seed=1)
    pairs = zip(learner.predict(texts), leaves, strict=True)
    assert sum(predicted == {renamed[leaf]} for predicted, leaf in pairs) > 90
    assert learner.store.is_open(learner.ask())


def test_keyword_rule_is_evidence_for_its_label_only():
    learner = Classifier(TEXTS, Taxonomy(["x", "y"]), features="words")
    matches = [index for index, text in enumerate(TEXTS) if "parcel" in text]
    learner.add_machine_labels({HasLabel(index, "x"): True for index in matches}, "rules")
    x_probabilities, y_probabilities = learner.predict_pool_proba()[matches].T
    assert x_probabilities.min() > 0.7
    assert y_probabilities.max() < 0.5


@pytest.mark.parametrize("exclusive", [[], [["x", "y", "z"]]])
def test_keyword_rule_does_not_spread_its_label_over_the_pool(exclusive):
    learner = Classifier(TEXTS, Taxonomy(["x", "y", "z"], exclusive), features="words")
    matches = [index for index, text in enumerate(TEXTS) if "parcel" in text or "late" in text]
    learner.add_machine_labels({HasLabel(index, "x"): True for index in matches}, "rules")
    texts, leaves = generate_tickets(100, seed=1)
    has_label = np.array(["x" in labels for labels in learner.predict(texts)])
    is_delivery = np.array(leaves) == "delivery"
    assert has_label[is_delivery].mean() > 0.5
    assert not has_label[~is_delivery].any()


def test_copies_share_a_label_and_blank_items_get_none():
    learner = Classifier([*TEXTS, "unclear", "unclear", ""], build_taxonomy(), features="words")
    learner.add_machine_labels({241: "signup", 242: "signup"})
    assert learner.predict()[240:] == [{"login", "signup"}, {"login", "signup"}, set()]


def test_yes_no_questions_go_to_disagreements():
    learner = Classifier(TEXTS, build_taxonomy(), "yes-no", features="words")
    oracle = create_oracle(LEAVES)
    for index in range(20):
        learner.teach(WhichLabels(index), oracle(WhichLabels(index)))
    learner.add_machine_labels({**dict(enumerate(LEAVES)), 100: "delivery"})
    assert 100 in [question.item for question in learner.ask_batch(4)]
    assert compute_accuracy(learner) > 0.95


def test_invalid_labels_are_skipped_and_invalid_arguments_change_nothing(caplog):
    learner = Classifier(TEXTS, build_taxonomy(), features="words")
    report = learner.add_machine_labels(
        {0: {"refund"}, 7: set(), 8: {"spam"}, 9: LEAVES[:2]}, "llm"
    )
    assert (report.added_count, list(report.skipped)) == (2, [8, 9])
    assert "skipped 2 machine labels, such as that of 8: unknown label 'spam'" in caplog.text
    for labels, source in [({1: "refund", 240: "refund"}, "llm"), ({1: "refund"}, " "), ([], "a")]:
        with pytest.raises(InputError):
            learner.add_machine_labels(labels, source)
    assert learner.machine_labels == {"llm": {WhichLabels(0): {"refund"}, WhichLabels(7): set()}}
