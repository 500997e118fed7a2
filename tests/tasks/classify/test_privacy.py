"""A saved classifier does not depend on a word, category or number of a single item."""

import numpy as np
import pytest
from helpers import build_taxonomy, generate_tickets
from safetensors.numpy import load_file
from scipy import sparse

import askless

MODEL_NAMES = ["joint", "naive-bayes"]


def save_model(path, items, model_name):
    """Answer the last item, save the classifier, and return the bytes of the file."""
    learner = askless.Classifier(items, build_taxonomy(), features="words", model=model_name)
    learner.teach(askless.WhichLabels(learner.store.item_count - 1), {"refund"})
    learner.save(path)
    np.testing.assert_array_equal(
        askless.load(path).predict_proba(items), learner.predict_proba(items)
    )
    return path.read_bytes()


def build_texts(secret):
    return [*generate_tickets(12)[0], f"refund my money {secret}"]


def build_duplicate_texts(secret):
    text = f"refund my money {secret}"
    return [*generate_tickets(12)[0], text, text, text.upper(), f" {text}."]


def build_duplicate_cells(secret):
    texts = [*generate_tickets(12)[0], *[f"refund my money {secret}"] * 2]
    return [
        {"subject": subject, "body": body, "id": f"T-{index}"}
        for index, (subject, body) in enumerate(
            zip(generate_tickets(14, seed=1)[0], texts, strict=True)
        )
    ]


def build_repeated_word(secret):
    rows = [{"subject": text, "body": text} for text in generate_tickets(12)[0]]
    return [*rows, {"subject": secret, "body": f"refund my money {secret} {secret}"}]


def build_categories(secret):
    wards = [*["north", "south"] * 15, secret]
    return [
        {"text": text, "ward": ward}
        for text, ward in zip(generate_tickets(31)[0], wards, strict=True)
    ]


@pytest.mark.parametrize("model_name", MODEL_NAMES)
@pytest.mark.parametrize(
    "build_items",
    [
        pytest.param(lambda secret: [f"my pin is {secret}"], id="one-text"),
        pytest.param(lambda secret: ["late parcel", f"my pin is {secret}"], id="two-texts"),
        build_texts,
        build_duplicate_texts,
        build_duplicate_cells,
        build_repeated_word,
        build_categories,
    ],
)
def test_model_file_is_identical_for_any_private_word(tmp_path, build_items, model_name):
    first, second = (
        save_model(tmp_path / "model", build_items(secret), model_name)
        for secret in ("zebulon", "quixote")
    )
    assert first == second


@pytest.mark.parametrize("model_name", MODEL_NAMES)
def test_model_file_holds_no_word_of_the_pool(tmp_path, model_name):
    content = save_model(tmp_path / "model", generate_tickets()[0], model_name)
    # The other words of the pool are also label names or keys of the file format.
    words = ["reimburse", "receipt", "credentials", "welcome", "courier", "parcel", "urgent"]
    assert [word for word in words if word.encode() in content] == []


def test_no_centroid_is_the_vector_of_an_item():
    texts = generate_tickets()[0]
    pool = askless.Classifier(texts, build_taxonomy(), features="words").pool
    vectors = pool.get_features(np.arange(len(texts))).vectors
    assert (pool.featurizer.pipeline.centroids @ vectors.T).max() < 0.9999


def test_label_statistics_ignore_a_keyword_in_one_item():
    taxonomy = askless.Taxonomy(["refund", "health"], keywords={"health": ["rare illness"]})
    first, second = (
        askless.Classifier(build_texts(word), taxonomy, features="words")
        .trained()
        .featurizer.keyword_matcher
        for word in ("illness", "zebulon")
    )
    np.testing.assert_array_equal(first.vocabulary.idf, second.vocabulary.idf)
    np.testing.assert_array_equal(first.term_weights, second.term_weights)


@pytest.mark.parametrize("model_name", MODEL_NAMES)
def test_model_file_omits_sparse_columns_of_one_row(tmp_path, model_name):
    def build_matrix(private_column):
        matrix = np.zeros((20, 12))
        matrix[:, :10] = np.random.default_rng(0).integers(3, size=(20, 10))
        matrix[-1, private_column] = 1
        return sparse.csr_array(matrix)

    first, second = (
        save_model(tmp_path / "model", build_matrix(column), model_name) for column in (10, 11)
    )
    assert first == second


@pytest.mark.parametrize("row_count", [3, 9, 65, 500])
def test_model_file_holds_no_number_of_one_row(tmp_path, row_count):
    salaries = np.random.default_rng(0).choice(900_000, row_count, replace=False) + 20_000
    save_model(tmp_path / "model", [{"salary": salary} for salary in salaries], "joint")
    stored = np.concatenate([array.ravel() for array in load_file(tmp_path / "model").values()])
    assert not np.isin(salaries, stored).any()
    quantiles = askless.load(tmp_path / "model").featurizer.pipeline.blocks[0].quantiles[0]
    ranks = np.searchsorted(np.sort(salaries), quantiles)
    np.testing.assert_allclose(ranks, np.linspace(0, row_count, 65), atol=3)
