"""Prediction with a trained classifier: tables, pipelines, formats, blank items and caching."""

import numpy as np
import polars as pl
import pytest
from helpers import build_taxonomy, create_oracle, generate_tickets
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import askless
from askless.core.interfaces import Predictor
from askless.evaluation.simulation import answer_questions
from askless.tasks.classify.attribution import find_influential_words
from askless.tasks.classify.prediction_table import join_labels

TEXTS, LEAVES = generate_tickets()


def train_classifier(items):
    learner = askless.Classifier(items, build_taxonomy(), features="words")
    answer_questions(learner, create_oracle(LEAVES), 20)
    return learner.trained()


@pytest.fixture(scope="module")
def trained():
    return train_classifier(TEXTS)


def test_trained_classifier_is_a_predictor(trained):
    assert isinstance(trained, Predictor)
    assert trained.task_name == "classify"
    assert trained.input_columns == []


def test_prediction_table_holds_labels_and_least_certain_decision(trained):
    text = "refund my money"
    table = trained.predict_table(pl.DataFrame({"any name": [text]}))
    probabilities = trained.predict_proba([text])[0]
    confidence = np.maximum(probabilities, 1 - probabilities).min()
    assert table.columns == ["askless_labels", "askless_confidence"]
    assert table["askless_labels"].to_list() == ["billing; refund"]
    assert table["askless_confidence"][0] == pytest.approx(confidence, abs=1e-3)


def test_table_model_reads_only_its_informative_columns():
    model = train_classifier([{"body": text, "source": "email"} for text in TEXTS])
    table = model.predict_table(pl.DataFrame({"body": ["late parcel"]}))
    assert model.input_columns == ["body"]
    assert table["askless_labels"].to_list() == ["delivery"]


def test_matrix_model_rejects_tables_and_texts():
    model = askless.Classifier(np.eye(3), askless.Taxonomy(["a"])).trained()
    with pytest.raises(askless.InputError, match="predict with it from Python"):
        model.predict_table(pl.DataFrame({"text": ["a"]}))
    with pytest.raises(askless.InputError, match="made for a matrix of 3 columns"):
        model.predict(["a text"])


def test_labels_with_a_semicolon_are_joined_as_json():
    label_mask = np.array([[1, 1, 0], [0, 0, 0], [1, 0, 1], [1, 1, 0]], bool)
    cells = join_labels(askless.Taxonomy(["a", "b", "c;d"]), label_mask)
    assert cells.to_list() == ["a; b", "", '["a", "c;d"]', "a; b"]


def test_trained_classifier_is_a_frozen_pipeline_step(trained):
    assert not hasattr(trained, "fit")
    step = FunctionTransformer(trained.predict_proba)
    pipeline = clone(make_pipeline(step, LogisticRegression())).fit(TEXTS, LEAVES)
    assert pipeline.score(*generate_tickets(50, seed=2)) > 0.9


def test_influential_words_are_those_of_the_label(trained):
    cells = {"text": "hello team the courier lost my parcel today"}
    words = find_influential_words(trained, cells, trained.taxonomy.get_label_index("delivery"))
    assert set(words) == {"courier", "parcel"}


@pytest.mark.parametrize(
    ("cells", "ambiguous", "equivalent"),
    [
        ([f"{month:02}/20/2024" for month in range(1, 13)], "02/11/2024", "2024-02-11"),
        ([f"20/{month:02}/2024" for month in range(1, 13)], "02/11/2024", "2024-11-02"),
        ([f"{month:02}/20/2024" for month in range(1, 13)], "25/11/2024", "2024-11-25"),
        ([f"{thousands}.000,50" for thousands in range(1, 13)], "9.500", "9500"),
        ([f"{thousands},000.50" for thousands in range(1, 13)], "9,500", "9500"),
    ],
    ids=["month-first", "day-first", "impossible-month", "decimal-comma", "decimal-point"],
)
def test_saved_model_uses_the_fitted_format(tmp_path, cells, ambiguous, equivalent):
    learner = askless.Classifier([{"value": cell} for cell in cells], askless.Taxonomy(["high"]))
    answer_questions(learner, lambda question: ["high"] * (question.item >= 6), 12)
    learner.save(tmp_path / "model")
    model = askless.load(tmp_path / "model")
    expected = model.predict_proba([{"value": equivalent}])[0]
    for other_cells in ([], ["01/30/2024", "1.5"], ["30/01/2024", "1,5"]):
        rows = [{"value": cell} for cell in [ambiguous, *other_cells]]
        np.testing.assert_allclose(model.predict_proba(rows)[0], expected, atol=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"questions": "yes-no"},
        {"questions": "tasks"},
        {"strategy": "random"},
        {"model": "naive-bayes"},
        {"model": "naive-bayes", "strategy": "margin"},
    ],
    ids=["labels", "yes-no", "tasks", "random", "naive-bayes", "naive-bayes-margin"],
)
@pytest.mark.parametrize("is_table", [False, True], ids=["texts", "table"])
def test_blank_items_get_no_question_and_no_label(tmp_path, options, is_table):
    texts, leaves = generate_tickets(10)
    items = [*texts, "", " \t\n", "\u00a0\u200b", None]
    if is_table:
        items = [{"id": f"T-{index}", "text": text} for index, text in enumerate(items)]
    taxonomy = build_taxonomy(rules=["billing or login or delivery"])
    learner = askless.Classifier(items, taxonomy, features="words", **options)
    get_answer = create_oracle(leaves)
    while (question := learner.ask()) is not None:
        assert question.item < 10
        answer, among = get_answer(question), getattr(question, "among", None)
        learner.teach(question, answer & set(among) if among else answer)
    learner.save(tmp_path / "model")
    model = askless.load(tmp_path / "model")
    assert learner.predict()[10:] == [set()] * 4
    assert model.predict(items[10:]) == [set()] * 4
    assert not model.predict_proba(items[10:]).any()
    assert all(model.predict(items[:10]))
    learner.teach(askless.HasLabel(11, "refund"), True)
    assert learner.predict()[11:13] == [{"billing", "refund"}, set()]


def test_pool_of_blank_items_has_no_questions():
    learner = askless.Classifier(["", " "], build_taxonomy(), features="words")
    assert learner.ask() is None
    assert learner.predict() == [set(), set()]


class RecordingEncoder:
    name = "recording"

    def __init__(self):
        self.texts = []

    def encode(self, texts):
        self.texts += texts
        return np.array([[text.count(vowel) + 1 for vowel in "aeiou"] for text in texts], float)


def create_encoded_learner(encoder, model_name):
    return askless.Classifier(
        TEXTS[:20], build_taxonomy(), features=encoder, model=model_name, sample=10
    )


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("model_name", ["joint", "logistic"])
def test_pool_items_are_encoded_once(tmp_path, monkeypatch, model_name):
    monkeypatch.setenv("ASKLESS_CACHE", str(tmp_path))
    encoder = RecordingEncoder()
    for _ in range(2):
        create_encoded_learner(encoder, model_name).predict()
    assert [encoder.texts.count(text) for text in TEXTS[:20]] == [1] * 20


@pytest.mark.parametrize("model_name", ["joint", "logistic"])
def test_new_items_are_not_written_to_the_vector_cache(tmp_path, monkeypatch, model_name):
    monkeypatch.setenv("ASKLESS_CACHE", str(tmp_path))
    learner = create_encoded_learner(RecordingEncoder(), model_name)
    model = learner.trained()
    initial_files = read_files(tmp_path)
    model.predict(["a new text"])
    assert read_files(tmp_path) == initial_files
    learner.predict()
    assert read_files(tmp_path) != initial_files
