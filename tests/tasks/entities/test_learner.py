import logging
import pickle
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import askless
from askless import EntityExtractor, EntityLabel, InputError, Span, WhichEntities
from askless.encoders.registry import ENGLISH_TOKEN_MODEL, MULTILINGUAL_TOKEN_MODEL
from askless.tasks.entities.hyperparameters import Hyperparameters
from askless.tasks.entities.samples import NEWS_LABELS, generate_news
from askless.tasks.spans.simulation import compute_span_f1

TINY_ENCODER = Path(__file__).parents[2] / "encoders/models/roberta"
TEXTS, SPANS = generate_news(150)
TEST_TEXTS, TEST_SPANS = generate_news(60, seed=1)


def create_learner(texts=TEXTS, labels=NEWS_LABELS, **options):
    return EntityExtractor(texts, labels, **{"features": "words", **options})


def answer_questions(learner, count, spans=SPANS):
    questions = []
    for _ in range(count):
        questions.append(question := learner.ask())
        learner.teach(question, question.select_spans(spans[question.item]))
    return questions


def find_span(text, value, label):
    return Span(text.index(value), text.index(value) + len(value), label)


def join_sentences(texts, parses):
    document, spans = "", []
    for text, parse in zip(texts, parses, strict=True):
        spans += [Span(s.start + len(document), s.end + len(document), s.label) for s in parse]
        document += text + " "
    return document, spans


@pytest.fixture(scope="module")
def trained_learner():
    learner = create_learner()
    answer_questions(learner, 20)
    return learner


def test_word_features_learn_from_twenty_answers(trained_learner):
    assert compute_span_f1(trained_learner.predict(TEST_TEXTS), TEST_SPANS) > 0.8


def test_hmm_committee_learns():
    learner = create_learner(features="auto", model="hmm", strategy="committee")
    answer_questions(learner, 20)
    assert learner.encoder_name is None
    assert compute_span_f1(learner.predict(TEST_TEXTS), TEST_SPANS) > 0.5


def test_encoder_gives_repeatable_questions_and_an_equal_saved_model(tmp_path):
    first, second = (create_learner(TEXTS[:30], features=TINY_ENCODER) for _ in range(2))
    assert answer_questions(first, 10) == answer_questions(second, 10)
    first.save(tmp_path / "model")
    model, texts = askless.load(tmp_path / "model"), [*TEST_TEXTS[:5], "", " "]
    assert model.tagger.projection.shape[0] == 16
    assert model.predict(texts) == first.predict(texts)
    assert model.predict(texts) == [model.predict([text])[0] for text in texts]
    assert pickle.loads(pickle.dumps(model)).table(texts).equals(model.table(texts))  # For Dask.


def test_questions_depend_only_on_the_answers():
    learner = create_learner(TEXTS[:30], features=TINY_ENCODER)
    answer_questions(learner, 9)
    replayed = create_learner(TEXTS[:30], features=TINY_ENCODER).with_answers(learner.answers)
    assert replayed.ask_batch(4) == learner.ask_batch(4)


@pytest.mark.parametrize("model", ["auto", "hmm"])
def test_nothing_is_predicted_without_answers_or_rules(model):
    assert create_learner(model=model).predict(TEXTS[:3]) == [[], [], []]


@pytest.mark.parametrize("value", ["Acme Inc.", "C++", "-5.5", "10,50 €", "東京"])
def test_taught_span_keeps_its_boundaries(value):
    texts = [f"{opening} {value}." for opening in ("😀 We chose", "It was", "They want")]
    learner = create_learner(texts, ["x"])
    for index in (0, 1):
        learner.teach(WhichEntities(index), [find_span(texts[index], value, "x")])
    assert learner.predict(texts) == [[find_span(text, value, "x")] for text in texts]


def test_pool_prediction_keeps_a_span_inside_a_word():
    learner = create_learner(["Die Berlinreise", "Nichts"], ["city"])
    learner.teach(WhichEntities(0), [Span(4, 10, "city")])
    assert learner.predict()[0] == [Span(4, 10, "city")]


def test_long_document_has_the_mentions_of_its_sentences(trained_learner):
    document, spans = join_sentences(*generate_news(1_800, seed=2))
    [predicted] = trained_learner.predict([document])
    assert len(document) > 100_000
    assert all(left.end <= right.start for left, right in pairwise(predicted))
    assert compute_span_f1([predicted], [spans]) > 0.75


def test_mention_across_a_passage_boundary_is_whole():
    label = EntityLabel("name")
    learner = create_learner(["so Xa Xb Xc so", "so so Xa Xb Xc", "so so so"], [label])
    for index, spans in enumerate([[Span(3, 11, "name")], [Span(6, 14, "name")], []]):
        learner.teach(WhichEntities(index), spans)
    assert learner.predict(["so " * 199 + "Xa Xb Xc so"]) == [[Span(597, 605, "name")]]


def test_document_is_asked_passage_by_passage_until_it_is_complete():
    document, spans = join_sentences(TEXTS[:40], SPANS[:40])
    learner, ranges = create_learner([document]), []
    while (question := learner.ask()) is not None:
        learner.teach(question, question.select_spans(spans))
        ranges.append((question.start, question.end))
    assert len(ranges) > 3
    assert "".join(document[start:end] for start, end in sorted(ranges)) == document
    assert learner.predict() == [spans]


def test_answer_may_have_spans_beyond_its_passage():
    document, spans = join_sentences(TEXTS[:40], SPANS[:40])
    learner = create_learner([document])
    learner.teach(learner.ask(), spans)
    assert compute_span_f1(learner.predict(TEST_TEXTS), TEST_SPANS) > 0.7


def test_rare_mentions_come_up_first():
    openings = ["the weather was", "our train was", "that lunch was", "my day was", "work was"]
    endings = ["fine", "slow", "dull", "late", "long", "good", "poor", "warm", "cold", "calm"]
    texts = [f"{a} {b} and {c}" for a in openings for b in endings for c in endings]
    spans = [[] for _ in texts]
    for index, name in enumerate(["Okafor", "Lindqvist", "Tanaka", "Petrov", "Silva"] * 2):
        texts[50 * index] = f"{openings[index // 2]} {endings[index]} for {name}"
        spans[50 * index] = [find_span(texts[50 * index], name, "person")]
    questions = answer_questions(create_learner(texts, ["person"]), 5, spans)
    assert sum(bool(spans[question.item]) for question in questions) >= 4


def test_duplicates_and_blank_texts_are_not_asked():
    learner = create_learner(["a b", "a b", " ", ""], ["x"])
    learner.teach(learner.ask(), [Span(0, 1, "x")])
    assert learner.ask() is None
    assert learner.predict() == [[Span(0, 1, "x")], [Span(0, 1, "x")], [], []]


@pytest.mark.parametrize("features", ["words", TINY_ENCODER])
def test_blank_pool_has_no_question(features):
    learner = create_learner([" "], features=features)
    assert learner.ask() is None
    learner.teach(WhichEntities(0), [])
    assert learner.predict([]) == []


def test_questions_continue_beyond_the_sample(monkeypatch):
    monkeypatch.setattr("askless.tasks.entities.pool._GROUP_CHARACTERS", 200)
    learner = create_learner(TEXTS[:8], hyperparameters=Hyperparameters(sample_characters=100))
    assert len(learner.ask_batch(20)) == 8


def test_rules_predict_before_and_after_answers_about_other_labels():
    rules = [EntityLabel("ticket", pattern=r"T-\d+"), EntityLabel("drink", values=["green tea"])]
    learner = create_learner(labels=[*NEWS_LABELS, *rules])
    text = "the order T-41 for Green Tea, and not ST-4"
    expected = {find_span(text, "T-41", "ticket"), find_span(text, "Green Tea", "drink")}
    assert set(learner.predict([text])[0]) == expected
    answer_questions(learner, 10)
    assert set(learner.predict([text])[0]) >= expected


def test_answers_overrule_a_gazetteer():
    texts = [f"it may {verb}" for verb in ("rain", "snow", "end", "work", "fail")]
    learner = create_learner(texts, [EntityLabel("month", values=["May"])])
    for index in range(4):
        learner.teach(WhichEntities(index), [])
    assert learner.predict(texts[4:]) == [[]]


def test_confidence_separates_right_from_wrong_mentions(trained_learner):
    texts, parses = generate_news(300, seed=3)
    table = trained_learner.trained().mention_table(texts)
    columns = table.select("askless_row", "start", "end", "label").rows()
    is_right = np.array([Span(*span) in parses[row] for row, *span in columns])
    confidences = table["askless_confidence"].to_numpy()
    assert confidences[is_right].mean() > confidences[~is_right].mean() + 0.1
    assert confidences.mean() == pytest.approx(is_right.mean(), abs=0.12)


def test_language_chooses_the_encoder(caplog):
    german = ["Die Lieferung ist gestern in München angekommen.", "Wir warten auf die Rechnung."]
    with caplog.at_level(logging.WARNING):
        name = EntityExtractor(german * 3, ["Ort"]).encoder_name
    assert name.startswith(MULTILINGUAL_TOKEN_MODEL.location)
    assert "not in English" in caplog.text
    assert EntityExtractor(TEXTS, ["city"]).encoder_name.startswith(ENGLISH_TOKEN_MODEL.location)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"texts": []}, "there are no texts"),
        ({"texts": "one text"}, "list"),
        ({"texts": ["x" * 1_000_001]}, "item 0 has over 1,000,000 characters"),
        ({"labels": "city"}, "labels must be a list"),
        ({"labels": {"city": 5}}, "description of 'city'"),
        ({"labels": ["a", "a"]}, "named twice"),
        ({"labels": [{"name": "a", "type": "time"}]}, "unknown type 'time'"),
        ({"features": 5}, "features must be"),
        ({"model": "lstm"}, "unknown model"),
    ],
)
def test_invalid_argument_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        create_learner(**arguments)
