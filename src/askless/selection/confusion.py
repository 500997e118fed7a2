"""Expected entropy after retraining, which Sarawagi (slide 6) calls expected confusion."""

from collections.abc import Callable

import numpy as np
from scipy import sparse, special

from askless.models.estimators import Estimator, Matrix
from askless.selection.uncertainty import compute_entropy

type Lookahead = Callable[[int, int], np.ndarray]
"""A function from a candidate's index and a class index to the probabilities, with shape
(sample items, classes), of a model that is retrained with that additional example."""


def compute_expected_confusion(probabilities: np.ndarray, lookahead: Lookahead) -> np.ndarray:
    """Compute ``sum_y p(y | x) * (mean entropy of the sample after training on (x, y))``.

    Parameters
    ----------
    probabilities : numpy.ndarray
        p(y | x), with shape (candidates, classes).
    lookahead : Lookahead

    Returns
    -------
    numpy.ndarray
        Shape (candidates,). Lower is better.
    """
    entropies = np.zeros(probabilities.shape)
    for candidate, class_index in np.ndindex(probabilities.shape):
        retrained_probabilities = lookahead(candidate, class_index)
        entropies[candidate, class_index] = compute_entropy(retrained_probabilities).mean()
    return (probabilities * entropies).sum(axis=1)


def create_naive_bayes_lookahead(model: Estimator, candidates: Matrix, sample: Matrix) -> Lookahead:
    """Create a closed-form `Lookahead`: an example changes one class's counts of its own words.

    Parameters
    ----------
    model : NaiveBayes
        A fitted model, whose pseudo-counts are held fixed.
    candidates, sample : Matrix
        Word counts, with shapes (candidates, words) and (sample items, words).

    Returns
    -------
    Lookahead
    """
    candidate_rows, sample_columns = sparse.csr_array(candidates), sparse.csc_array(sample)
    word_counts, class_counts = model.posterior_counts_, model.class_counts_ + 1
    word_totals, item_lengths = word_counts.sum(axis=1), sample_columns.sum(axis=1)
    scores = model.joint_log_likelihood(sample_columns)

    def predict_after_update(candidate: int, class_index: int) -> np.ndarray:
        example = candidate_rows[[candidate]]
        log_ratios = np.log1p(example.data / word_counts[class_index, example.indices])
        updated_scores = scores.copy()
        updated_scores[:, class_index] += (
            sample_columns[:, example.indices] @ log_ratios
            - item_lengths * np.log1p(example.data.sum() / word_totals[class_index])
            + np.log1p(1 / class_counts[class_index])
        )
        return special.softmax(updated_scores, axis=1)

    return predict_after_update
