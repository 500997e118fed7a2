"""Term extraction, vocabulary selection and TF-IDF weights."""

from zlib import crc32

import numpy as np
import polars as pl
import pytest
from helpers import generate_tickets
from sklearn.feature_extraction.text import TfidfVectorizer

from askless.features import tfidf


def count_words(texts):
    return tfidf.count_terms(tfidf.tokenize(pl.Series(texts)), tfidf.extract_word_terms)


def test_weights_equal_tfidf_vectorizer():
    texts = [f"{text} {text.split()[0]}".lower() for text in generate_tickets(60)[0]]
    vectorizer = TfidfVectorizer(token_pattern=r"\w+", min_df=2, sublinear_tf=True, norm=None)
    expected = vectorizer.fit_transform(texts).toarray()
    order = np.argsort([crc32(word.encode()) for word in vectorizer.get_feature_names_out()])
    vocabulary = tfidf.Vocabulary.fit(*count_words(texts), 1_000)
    actual = vocabulary.transform_tfidf(*count_words(texts)).toarray()
    np.testing.assert_allclose(actual, expected[:, order], rtol=1e-6)


def test_unsmoothed_idf_treats_unseen_term_as_seen_once():
    assert tfidf.compute_idf(np.array([0, 1, 4]), 8) == pytest.approx(np.log([8, 8, 2]))


def test_vocabulary_keeps_most_frequent_terms():
    vocabulary = tfidf.Vocabulary.fit(*count_words(["a b", "a b", "a c"]), 1)
    assert vocabulary.term_hashes.tolist() == [crc32(b"a")]


def test_vocabulary_without_repeated_terms_has_one_empty_column():
    counts = count_words(["a", "b"])
    matrix = tfidf.Vocabulary.fit(*counts, 10).transform_counts(*counts)
    assert matrix.toarray().tolist() == [[0], [0]]


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        pytest.param("cats", ["cat"], id="plural"),
        pytest.param("gas", ["gas"], id="too-short-for-plural"),
        pytest.param("glass", ["glass", "glass-"], id="double-s"),
        pytest.param("año", ["año", "<año", "año>"], id="non-ascii"),
    ],
)
def test_subword_terms(token, expected):
    assert tfidf.extract_subword_terms(token) == expected
