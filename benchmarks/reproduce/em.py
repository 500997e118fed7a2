"""Sarawagi's slide 29: expectation maximisation with naive Bayes and with an HMM."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.feature_extraction.text import CountVectorizer

from askless.evaluation.simulation import answer_questions
from askless.models.naive_bayes import NaiveBayes
from askless.semisupervised import NaiveBayesEM
from benchmarks.datasets import CLASSIFY_SETS, load_classify_dataset, load_segment_dataset
from benchmarks.reproduce.claims import CLAIM_HEADER, format_claim
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows, format_mean_and_std

LABELLED_COUNT = 600
UNLABELLED = -1
NAIVE_BAYES_RUN_COUNT = 3
HMM_RUN_COUNT = 5
HMM_ANSWER_COUNT = 20
HMM_ITERATION_COUNT = 3


def reproduce_em(settings: Settings) -> Rows:
    """Report the accuracy of naive Bayes on every set, and test the claims."""
    yield Header(["Set", "Naive Bayes", "With EM"])
    accuracies = {}
    for name in settings.select_sets(CLASSIFY_SETS):
        accuracies[name] = _score_naive_bayes(settings.data_directory, name)
        yield name, *map(format_mean_and_std, accuracies[name])
    yield CLAIM_HEADER
    if "20newsgroups" in accuracies:
        supervised, with_em = accuracies["20newsgroups"]
        yield format_claim(
            "29: EM reaches 70% on 20 Newsgroups with 600 labels",
            "0.70",
            f"{format_mean_and_std(with_em)}; without EM {format_mean_and_std(supervised)}",
            with_em.mean() >= 0.7,
        )
    gains = [_compute_hmm_gain(settings.data_directory, seed) for seed in range(HMM_RUN_COUNT)]
    yield format_claim(
        "29: EM doesn't improve the HMM (cora-refs, 20 strings)",
        "no gain",
        f"field F1 changes by {format_mean_and_std(gains)}",
        np.mean(gains) < 0.01,
    )


def _score_naive_bayes(data_directory: Path, name: str) -> NDArray[np.float64]:
    """Return accuracies of shape (2, runs), without and with EM. The class is the first leaf."""
    dataset = load_classify_dataset(data_directory, name)
    pool, test, leaf_mask = dataset.pool, dataset.test, dataset.taxonomy.leaf_mask
    if isinstance(pool, pl.Series):
        vectorizer = CountVectorizer(min_df=2, stop_words="english")
        pool, test = vectorizer.fit_transform(pool), vectorizer.transform(test)
    classes = dataset.truth[:, leaf_mask].argmax(axis=1)
    test_classes = dataset.test_truth[:, leaf_mask].argmax(axis=1)
    accuracies = []
    for seed in range(NAIVE_BAYES_RUN_COUNT):
        is_labelled = np.random.default_rng(seed).permutation(len(classes)) < LABELLED_COUNT
        estimators = (
            NaiveBayes().fit(pool[is_labelled], classes[is_labelled]),
            NaiveBayesEM(unlabelled=UNLABELLED).fit(
                pool, np.where(is_labelled, classes, UNLABELLED)
            ),
        )
        accuracies.append([estimator.score(test, test_classes) for estimator in estimators])
    return np.transpose(accuracies)


def _compute_hmm_gain(data_directory: Path, seed: int) -> float:
    """Return the change in field F1 that EM causes, with the same random answers."""
    dataset = load_segment_dataset(data_directory, "cora-refs")
    options = {"model": "hmm", "strategy": "random"}
    supervised = dataset.create_learner(options, seed)
    answer_questions(supervised, dataset.get_answer, HMM_ANSWER_COUNT)
    with_em = dataset.create_learner(options | {"em": HMM_ITERATION_COUNT}, seed)
    return dataset.score(with_em.with_answers(supervised.answers)) - dataset.score(supervised)
