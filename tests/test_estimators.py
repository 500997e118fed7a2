"""`TextClassifier` with scikit-learn's own tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import PARENTS, build_taxonomy, generate_tickets
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer
from sklearn.utils import estimator_checks

import askless
from askless.estimators import TextClassifier

TEXTS, LEAVES = generate_tickets(120)
TEST_TEXTS, TEST_LEAVES = generate_tickets(50, seed=1)
CLASSES = sorted(set(LEAVES))


def fit_estimator(y, taxonomy=None, X=TEXTS):
    return TextClassifier(taxonomy, features="words").fit(X, y)


@pytest.fixture(scope="module")
def fitted():
    return fit_estimator([*LEAVES[:40], *[None] * 80])


def test_predictions_are_one_label_a_row(fitted):
    probabilities = fitted.predict_proba([*TEST_TEXTS, ""])
    assert is_classifier(fitted)
    assert fitted.classes_.tolist() == CLASSES
    assert accuracy_score(TEST_LEAVES, fitted.predict(TEST_TEXTS)) > 0.9
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_allclose(probabilities[-1], 1 / len(CLASSES))


@pytest.mark.parametrize(
    "y",
    [
        pd.Series([*LEAVES[:40], *[np.nan] * 80], index=range(120, 0, -1)),
        pd.Series([*LEAVES[:40], *[pd.NA] * 80], dtype="string"),
        np.array([*LEAVES[:40], *[-1] * 80]),
        [*LEAVES[:40], *[""] * 80],
    ],
    ids=["nan", "na", "minus-one", "empty"],
)
def test_unlabelled_markers_are_equivalent(fitted, y):
    actual = fit_estimator(y).predict_proba(TEST_TEXTS)
    np.testing.assert_array_equal(actual, fitted.predict_proba(TEST_TEXTS))


def test_unlabelled_rows_are_learned_from(fitted):
    supervised = fit_estimator(LEAVES[:40], X=TEXTS[:40])
    assert not np.allclose(supervised.predict_proba(TEST_TEXTS), fitted.predict_proba(TEST_TEXTS))


def test_integer_labels_keep_their_type_and_order():
    codes = {leaf: 8 + index for index, leaf in enumerate(CLASSES)}
    estimator = fit_estimator([*map(codes.get, LEAVES[:40]), *[-1] * 80])
    assert estimator.classes_.tolist() == list(codes.values())
    assert accuracy_score([*map(codes.get, TEST_LEAVES)], estimator.predict(TEST_TEXTS)) > 0.9


def test_score_leaves_out_unlabelled_rows(fitted):
    [label] = fitted.predict(TEXTS[:1])
    assert fitted.score(TEXTS[:1] * 3, [label, None, "other"]) == 0.5


@pytest.mark.parametrize("scoring", [None, "f1_macro", "roc_auc_ovr"])
def test_cross_validation_of_a_pipeline(scoring):
    lowercase = FunctionTransformer(lambda texts: [text.lower() for text in texts])
    pipeline = make_pipeline(lowercase, TextClassifier(features="words"))
    texts = [text.upper() for text in TEXTS]
    assert cross_val_score(pipeline, texts, LEAVES, cv=2, scoring=scoring).min() > 0.9


def test_column_transformer_selects_the_texts():
    frame = pd.DataFrame({"id": range(120), "message": TEXTS})
    selector = make_column_transformer(("passthrough", ["message"]))
    pipeline = make_pipeline(selector, TextClassifier(features="words")).fit(frame, LEAVES)
    assert pipeline.score(frame, LEAVES) > 0.9


def test_taxonomy_adds_the_leaves_without_examples():
    y = [None if leaf == "signup" else leaf for leaf in LEAVES]
    estimator = clone(TextClassifier(build_taxonomy(), features="words")).fit(TEXTS, y)
    assert estimator.classes_.tolist() == CLASSES
    assert estimator.predict(["signup"]).tolist() == ["signup"]


def test_parent_label_is_a_partial_answer():
    y = [PARENTS[leaf] or leaf for leaf in LEAVES[:20]] + list(LEAVES[20:])
    estimator = fit_estimator(y, build_taxonomy())
    assert estimator.classes_.tolist() == CLASSES
    assert estimator.score(TEST_TEXTS, TEST_LEAVES) > 0.9


@pytest.mark.parametrize("as_matrix", [False, True])
def test_several_labels_a_row_give_an_indicator_matrix(as_matrix):
    label_sets = [{leaf, PARENTS[leaf] or leaf} for leaf in LEAVES]
    matrix = MultiLabelBinarizer().fit_transform(label_sets)
    partial = np.where(np.arange(120)[:, None] % 7 == np.arange(7), -1, matrix)
    y = partial if as_matrix else [*label_sets[:100], *[None] * 20]
    estimator = fit_estimator(y)
    assert accuracy_score(matrix, estimator.predict(TEXTS)) > 0.9
    assert estimator.score(TEXTS, y) > 0.9


def test_pickle_and_saved_model_predict_the_same(fitted, tmp_path):
    fitted.model_.save(tmp_path / "model")
    expected = fitted.predict(TEST_TEXTS).tolist()
    assert pickle.loads(pickle.dumps(fitted)).predict(TEST_TEXTS).tolist() == expected
    assert askless.load(tmp_path / "model").predict(TEST_TEXTS) == [{label} for label in expected]


def test_clone_is_not_fitted(fitted):
    with pytest.raises(NotFittedError):
        clone(fitted).predict(TEXTS)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_set_params,
        estimator_checks.check_classifiers_classes,
        estimator_checks.check_estimators_overwrite_params,
    ],
)
def test_scikit_learn_conventions(check):
    check("TextClassifier", TextClassifier(features="words"))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "an entry for each row"),
        ([None] * 120, "no labelled row"),
        (["a", "b"], "X has 120 rows, but y has 2"),
        (["a"] * 120, "only one class"),
        (["a", 1] * 60, "mixes strings and numbers"),
        ([0.5, 1.5] * 60, "continuous"),
    ],
)
def test_invalid_targets_are_refused(y, message):
    with pytest.raises(askless.InputError, match=message):
        fit_estimator(y)
