"""What every learner promises, under every model and strategy."""

import numpy as np
import pytest
from helpers import build_taxonomy, create_oracle, generate_tickets
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import GaussianNB

import askless
from askless.evaluation.samples import addresses, firms
from askless.evaluation.simulation import answer_questions
from askless.selection.strategies import STRATEGIES
from askless.tasks.classify.per_output import MODELS


def create_classifier(**options):
    texts, leaves = generate_tickets(60)
    learner = askless.Classifier(texts, build_taxonomy(), features="words", **options)
    return learner, create_oracle(leaves), lambda model: model.predict(texts[:9])


def create_deduplicator(**options):
    records, entities = firms(120)
    learner = askless.Deduplicator(records, **options)
    return (
        learner,
        lambda pair: entities[pair.left] == entities[pair.right],
        lambda model: model.predict(records[:9]),
    )


def create_segmenter(**options):
    texts, spans = addresses(60)
    learner = askless.Segmenter(texts, ["house", "street", "unit", "city", "postcode"], **options)
    return learner, lambda question: spans[question.item], lambda model: model.predict(texts[:9])


DEFAULT_CASES = [
    (create_classifier, {}),
    (create_classifier, {"questions": "yes-no"}),
    (create_deduplicator, {}),
    (create_segmenter, {}),
]
SAVABLE_CASES = [
    *DEFAULT_CASES,
    (create_classifier, {"model": "naive-bayes"}),
    (create_segmenter, {"model": "hmm", "em": 1}),
]
ALL_CASES = [
    *SAVABLE_CASES,
    *((create_classifier, {"model": model, "strategy": "margin"}) for model in MODELS),
    *(
        (create_classifier, {"model": model})
        for model in (SGDClassifier(random_state=0), GaussianNB())
    ),
    *(
        (create_classifier, {"model": model, "strategy": name})
        for name in STRATEGIES
        for model in ("joint", "naive-bayes")
    ),
    (
        create_classifier,
        {"model": "naive-bayes", "questions": "yes-no", "reward": "zero-one", "mode": "free"},
    ),
    (create_classifier, {"questions": "yes-no", "strategy": "entropy", "randomise": True}),
    *((create_deduplicator, {"model": "tree", "strategy": name}) for name in STRATEGIES),
    *(
        (create_deduplicator, {"model": model, "strategy": "data-committee"})
        for model in ("naive-bayes", "svm")
    ),
    (create_segmenter, {"model": "hmm", "strategy": "committee"}),
    (create_segmenter, {"strategy": "random"}),
]


def format_case_id(value):
    return getattr(value, "__name__", None) or " ".join(map(str, value.values()))


@pytest.mark.parametrize(("create_learner", "options"), ALL_CASES, ids=format_case_id)
def test_questions_are_open_deterministic_and_independent_of_predictions(create_learner, options):
    (first, get_answer, predict), (second, _, _) = (
        create_learner(**options),
        create_learner(**options),
    )
    for step in range(7):
        if step in (0, 5):
            assert len(predict(second)) == 9
        question = first.ask()
        assert question == second.ask() and first.store.is_open(question)
        first.teach(question, get_answer(question))
        second.teach(question, get_answer(question))
    assert predict(first) == predict(second)


@pytest.mark.parametrize(("create_learner", "options"), DEFAULT_CASES, ids=format_case_id)
def test_batch_is_distinct_and_starts_with_the_next_question(create_learner, options):
    learner, get_answer, _ = create_learner(**options)
    answer_questions(learner, get_answer, 5)
    batch = learner.ask_batch(6)
    assert len(set(batch)) == 6
    assert batch[0] == learner.ask()
    assert not set(batch) & set(learner.ask_batch(6, avoid=batch))


@pytest.mark.parametrize(("create_learner", "options"), DEFAULT_CASES, ids=format_case_id)
def test_one_undo_reverts_a_repeated_answer(create_learner, options):
    learner, get_answer, predict = create_learner(**options)
    answer_questions(learner, get_answer, 5)
    question, expected = learner.ask(), predict(learner)
    learner.teach(question, get_answer(question))
    learner.teach(question, get_answer(question))
    assert learner.predict_answers([question]) == [learner.answers[question]]
    assert learner.undo() == question == learner.ask()
    assert predict(learner) == expected


@pytest.mark.parametrize(("create_learner", "options"), DEFAULT_CASES, ids=format_case_id)
def test_skipped_question_is_not_asked_again(create_learner, options):
    learner, _, _ = create_learner(**options)
    learner.skip(question := learner.ask())
    assert question not in learner.ask_batch(20)


@pytest.mark.parametrize(("create_learner", "options"), SAVABLE_CASES, ids=format_case_id)
def test_saved_model_gives_the_same_predictions(create_learner, options, tmp_path):
    learner, get_answer, predict = create_learner(**options)
    answer_questions(learner, get_answer, 10)
    learner.save(tmp_path / "model")
    assert predict(askless.load(tmp_path / "model")) == predict(learner)


def build_table(row_count):
    """Return rows with month-first dates and decimal commas, some of them ambiguous."""
    return [
        {
            "text": text,
            "date": f"{index % 12 + 1:02}/{index % 28 + 1:02}/2024",
            "amount": f"{index + 1}.500" if index % 2 else f"{index}00,25",
            "tier": ["gold", "silver"][index % 2],
        }
        for index, text in enumerate(generate_tickets(row_count)[0])
    ]


def create_table_classifier(**options):
    rows = build_table(60)
    learner = askless.Classifier(rows, build_taxonomy(), features="words", **options)
    return learner, create_oracle(generate_tickets(60)[1]), lambda model: model.predict(rows[:9])


def create_table_deduplicator(**options):
    rows = build_table(60)
    learner = askless.Deduplicator(rows, columns={"date": "date", "amount": "number"}, **options)
    return learner, lambda question: False, lambda model: model.predict(rows[:9])


def get_pool_items(learner):
    if isinstance(learner, askless.Classifier):
        return learner.pool.items
    return learner.pool.texts if isinstance(learner, askless.Segmenter) else learner.pool.table


def predict_with_scores(learner, *items):
    """Return predictions and probabilities for `items`, or for the pool if there are none."""
    if isinstance(learner, askless.Classifier):
        scores = learner.predict_proba(*items)
    elif isinstance(learner, askless.Segmenter):
        scores = learner.confidence(*items)
    else:
        scores = learner.trained().match(*items)[1]
    return learner.predict(*items), scores


BATCH_CASES = [
    *SAVABLE_CASES,
    *((create_table_classifier, {"model": model, "strategy": "random"}) for model in MODELS),
    (create_deduplicator, {"model": "tree"}),
    (create_table_deduplicator, {}),
]


@pytest.mark.parametrize(("create_learner", "options"), BATCH_CASES, ids=format_case_id)
def test_one_row_equals_its_row_in_any_batch(create_learner, options):
    learner, get_answer, _ = create_learner(**options)
    answer_questions(learner, get_answer, 10)
    items = get_pool_items(learner)
    expected_predictions, expected_scores = predict_with_scores(learner, items)
    for indices in [*([index] for index in range(12)), [13, 1, 1], list(range(59, 0, -2))]:
        predictions, scores = predict_with_scores(learner, items[indices])
        assert predictions == [expected_predictions[index] for index in indices]
        np.testing.assert_allclose(scores, expected_scores[indices], atol=1e-5)
    if not isinstance(learner, askless.Deduplicator):
        predictions, scores = predict_with_scores(learner)
        for index in set(range(len(items))) - {question.item for question in learner.answers}:
            assert predictions[index] == expected_predictions[index]
            np.testing.assert_allclose(scores[index], expected_scores[index], atol=1e-5)


@pytest.mark.parametrize("create_learner", [create_classifier, create_segmenter])
def test_questions_end_exactly_when_everything_is_answered(create_learner):
    learner, get_answer, _ = create_learner()
    answer_questions(learner, get_answer, 100)
    assert len(learner.answers) == 60 and learner.ask() is None


def test_undo_restores_replaced_answers():
    learner, _, _ = create_classifier()
    learner.teach(askless.WhichLabels(0), {"refund"})
    assert learner.teach(askless.HasLabel(0, "login"), np.True_, replace=True)
    learner.undo()
    assert dict(learner.answers) == {askless.WhichLabels(0): {"refund"}}
    learner.undo()
    assert not learner.answers
