"""Learning and question selection with the default model."""

import numpy as np
import pandas as pd
import pytest
from helpers import TOPICS, build_taxonomy, compute_accuracy, create_oracle, generate_tickets
from scipy import sparse

from askless import Classifier, HasLabel, HasRelation, InputError, Taxonomy, WhichLabels
from askless.evaluation.simulation import answer_questions
from askless.tasks.classify.hyperparameters import Hyperparameters

TEXTS, LEAVES = generate_tickets()


def create_learner(items=TEXTS, taxonomy=None, **options):
    return Classifier(items, taxonomy or build_taxonomy(), **{"features": "words"} | options)


@pytest.mark.parametrize("questions", ["labels", "yes-no"])
def test_separable_topics_are_learned_from_twenty_answers(questions):
    learner = create_learner(questions=questions)
    answer_questions(learner, create_oracle(LEAVES), 20)
    assert compute_accuracy(learner) > 0.95


def test_predictions_obey_a_rule_that_the_text_contradicts():
    taxonomy = Taxonomy(["refund", "delivery", "escalate"], rules=["refund implies escalate"])
    learner = create_learner(taxonomy=taxonomy)
    assert learner.predict(["refund my money"]) == [{"refund", "escalate"}]


def test_label_names_classify_before_any_answer():
    assert compute_accuracy(create_learner()) > 0.8


def test_keywords_classify_before_any_answer():
    keywords = {f"k{index}": words.split() for index, words in enumerate(TOPICS.values())}
    learner = create_learner(taxonomy=Taxonomy(list(keywords), [list(keywords)], keywords=keywords))
    assert learner.predict(["parcel tracking"]) == [{"k4"}]


def test_labels_without_examples_keep_their_columns():
    learner = create_learner()
    learner.teach(WhichLabels(4), {"delivery"})
    probabilities = learner.predict_proba(["forgot password", "late parcel"])
    assert probabilities.shape == (2, 7)
    assert probabilities.min() > 0
    assert probabilities.max() < 1
    assert probabilities[1].argmax() == learner.taxonomy.get_label_index("delivery")


def test_partial_answer_raises_the_probability_of_its_label():
    learner = create_learner([*TEXTS, "zebra quartz", "zebra quartz again"])
    initial_probability = learner.predict_proba(["zebra quartz"])[0, 0]
    learner.teach(HasLabel(len(TEXTS), "billing"), True)
    assert learner.predict_proba(["zebra quartz"])[0, 0] > initial_probability + 0.15
    assert "refund" not in learner.known(len(TEXTS))


def test_item_probabilities_can_ignore_the_items_own_answers():
    learner = create_learner()
    learner.teach(WhichLabels(0), {"delivery"})
    items, column = np.array([0]), learner.taxonomy.get_label_index("delivery")
    assert learner.predict_item_proba(items)[0, column] == pytest.approx(1)
    np.testing.assert_array_equal(
        learner.predict_item_proba(items, use_answers=False), learner.predict_proba(TEXTS[:1])
    )


@pytest.mark.parametrize("questions", ["labels", "yes-no"])
def test_rare_label_is_retrieved_from_outside_the_working_set(questions):
    texts, leaves = generate_tickets(3_000)
    rare_items = {1234, 1235, 1236}
    texts[1234:1237] = [f"a volcano {verb}" for verb in ("erupted", "smoked", "woke")]
    leaves[1234:1237] = ["volcano"] * 3
    learner = create_learner(
        texts,
        Taxonomy([*TOPICS, "volcano"]),
        questions=questions,
        hyperparameters=Hyperparameters(working_set_size=200),
    )

    def get_answer(question):
        leaf = leaves[question.item]
        return question.label == leaf if isinstance(question, HasLabel) else {leaf}

    answer_questions(learner, get_answer, 30)
    assert rare_items.isdisjoint(learner.pool.sample.working_set)
    assert rare_items & {question.item for question in learner.answers}


def test_duplicates_are_asked_once_and_can_be_answered_differently():
    learner = create_learner(["money back"] * 500 + ["late parcel"])
    answer_questions(learner, lambda question: {"refund" if question.item < 500 else "delivery"}, 9)
    assert len(learner.answers) == 2
    learner.teach(WhichLabels(7), {"invoice"})
    assert learner.predict()[6:8] == [{"billing", "refund"}, {"billing", "invoice"}]


def test_questions_continue_beyond_the_sample():
    learner = create_learner(TEXTS[:12], sample=4)
    answer_questions(learner, create_oracle(LEAVES), 99)
    items = [question.item for question in learner.answers]
    assert set(items[:4]) == set(learner.pool.order)
    assert sorted(items) == list(range(12))


@pytest.mark.parametrize(
    ("first_text", "second_text"),
    [
        pytest.param("பணம் திரும்ப வேண்டும்", "கடவுச்சொல் மறந்துவிட்டேன்", id="tamil"),
        pytest.param("ขอเงินคืนได้ไหม", "ลืมรหัสผ่านแล้ว", id="thai"),
        pytest.param("我想申请退款", "忘记了登录密码", id="chinese"),
        pytest.param("Rückerstattungsantrag", "Passwortzurücksetzung", id="german"),
    ],
)
def test_subword_features_generalize_in_any_script(first_text, second_text):
    texts = [f"{text} {index}" for index in range(20) for text in (first_text, second_text)]
    learner = create_learner(texts, Taxonomy(["x", "y"], [["x", "y"]]))
    answer_questions(learner, lambda question: {"xy"[question.item % 2]}, 6)
    assert learner.predict([first_text[1:], second_text[:-2]]) == [{"x"}, {"y"}]


@pytest.mark.parametrize("input_kind", ["table", "dense", "wide", "sparse"])
def test_tables_and_matrices_are_learned(input_kind):
    rng = np.random.default_rng(0)
    is_positive = rng.random(400) < 0.5
    values = rng.normal(size=(400, 3)) + np.outer(4 * is_positive, [1, 0, 0])
    items = {
        "table": pd.DataFrame(
            {
                "size": 1e6 * values[:, 0],
                "colour": rng.choice(["red", None], 400),
                "note": generate_tickets(400)[0],
            }
        ),
        "dense": values * [1e-3, 1, 1e3],
        "wide": values @ rng.normal(size=(3, 80)),
        "sparse": sparse.csr_matrix(
            (rng.random((400, 300)) < 0.1) * (is_positive[:, None] == (np.arange(300) < 150))
        ),
    }[input_kind]
    learner = create_learner(items[:300], Taxonomy(["big"]))
    answer_questions(learner, lambda question: ["big"] * int(is_positive[question.item]), 40)
    predictions = [bool(labels) for labels in learner.predict(items[300:])]
    assert np.mean(predictions == is_positive[300:]) > 0.88


def test_questions_follow_the_current_targets():
    learner = create_learner(questions="yes-no", targets=["refund"])
    assert {question.label for question in learner.ask_batch(5)} == {"refund"}
    learner.targets = ["signup", "login"]
    assert {question.label for question in learner.ask_batch(5)} == {"signup", "login"}


def test_question_mode_view_shares_the_answers():
    learner = create_learner()
    view = learner.with_question_mode("yes-no")
    question = view.ask()
    view.teach(question, True)
    assert isinstance(question, HasLabel)
    assert learner.answers == {question: True}
    assert isinstance(learner.ask(), WhichLabels)


@pytest.mark.parametrize("model", ["joint", "naive-bayes"])
def test_with_taxonomy_equals_a_new_learner(model):
    original = create_learner(model=model, targets=["refund"])
    answer_questions(original, create_oracle(LEAVES), 3)
    taxonomy = Taxonomy(list(TOPICS))
    derived, expected = (
        original.with_taxonomy(taxonomy),
        create_learner(TEXTS, taxonomy, model=model),
    )
    assert derived.ask_batch(5) == expected.ask_batch(5)
    np.testing.assert_array_equal(derived.predict_proba(), expected.predict_proba())
    assert len(original.answers) == 3


def test_with_taxonomy_reuses_the_feature_pipeline():
    learner = create_learner()
    derived = learner.with_taxonomy(Taxonomy(list(TOPICS)))
    assert derived.pool.featurizer.pipeline is learner.pool.featurizer.pipeline


def test_similar_items_share_a_topic_and_exclude_the_query():
    item_indices = create_learner().pool.find_similar(0, 5)
    assert [LEAVES[index] for index in item_indices] == [LEAVES[0]] * 5
    assert 0 not in item_indices


def test_hyperparameters_reach_the_model():
    uninformed = Hyperparameters(name_weight=0, keyword_weight=0)
    assert compute_accuracy(create_learner(hyperparameters=uninformed)) < 0.3


@pytest.mark.parametrize(
    ("questions", "changes"),
    [("labels", {"neighbour_count": 1}), ("yes-no", {"shortlist_size": 2})],
    ids=["coverage", "variance-reduction"],
)
def test_hyperparameters_reach_the_strategy(questions, changes):
    default = create_learner(questions=questions)
    changed = create_learner(questions=questions, hyperparameters=Hyperparameters(**changes))
    assert changed.ask_batch(5) != default.ask_batch(5)


@pytest.mark.parametrize(
    "option",
    [
        "questions",
        "features",
        "model",
        "strategy",
        "reward",
        "mode",
        "smoothing",
        "hyperparameters",
    ],
)
def test_invalid_option_is_named_in_the_error(option):
    with pytest.raises(InputError, match=f"{option}.*'unknown'"):
        create_learner(**{option: "unknown"})


def test_relation_answer_needs_a_relation_classifier():
    with pytest.raises(InputError, match="RelationClassifier"):
        create_learner().predict_answers([HasRelation(0, 1, "duplicates")])
