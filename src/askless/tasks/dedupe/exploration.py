"""Questions about the kinds of pair that no answer has covered, however sure the model is.

A self-trained model can be confidently wrong about a whole kind of pair, which uncertainty
sampling then never selects.
"""

import numpy as np
from scipy.special import expit

from askless.tasks.dedupe.clustering import ScoredClustering
from askless.tasks.dedupe.hyperparameters import Hyperparameters
from askless.tasks.dedupe.model import PairTrainingSet, compute_prior_coefficients
from askless.tasks.dedupe.similarity import list_feature_weights

NOVEL_PAIR_COUNT = 4
MAX_COVERING_ANSWER_COUNT = 1_000


def find_novel_pairs(
    training_set: PairTrainingSet,
    result: ScoredClustering,
    hyperparameters: Hyperparameters,
    rng: np.random.Generator,
) -> np.ndarray:
    """Select pairs by greedy facility location under a Gaussian kernel on their features.

    The pairs to cover are sampled by how far the clusters depart from the prior model, with a floor
    for matched pairs. An answer covers its neighbours only if the model agrees with it, so that a
    surprising answer is followed by more of its kind.

    Returns
    -------
    numpy.ndarray
        At most `NOVEL_PAIR_COUNT` pairs, the one that covers most first; shape (pairs, 2).
    """
    settings, features = hyperparameters, training_set.similarity_features
    prior = compute_prior_coefficients(training_set, settings)
    is_matched = np.equal(*result.clustering.clusters[training_set.pairs.T])
    stakes = abs(expit(features @ prior[:-1].astype(np.float32) + prior[-1]) - is_matched) ** 2
    stakes += settings.min_exploration_stake * is_matched
    stakes[training_set.answered_rows] = 0
    if not stakes.sum() > 0:
        return training_set.pairs[:0]
    rows = rng.choice(len(stakes), settings.exploration_sample_size, p=stakes / stakes.sum())
    is_fitted = abs(result.probabilities[training_set.answered_rows] - training_set.answers) < 1 / 2
    answered_rows = training_set.answered_rows[is_fitted][-MAX_COVERING_ANSWER_COUNT:]
    weights = list_feature_weights(training_set.fields)
    points = features[np.r_[rows, answered_rows]] * np.sqrt(weights, dtype=np.float32)
    squares = (points**2).sum(axis=1)
    distances = np.maximum(
        squares[:, None] + squares[: len(rows)] - 2 * points @ points[: len(rows)].T, 0
    )
    width = settings.kernel_width * distances[: len(rows)].mean() + np.finfo(np.float32).eps
    kernel = np.exp(-distances / width)
    coverage, selected = kernel[len(rows) :].max(axis=0, initial=0), []
    for _ in range(NOVEL_PAIR_COUNT):
        best = np.maximum(kernel[: len(rows)] - coverage, 0).sum(axis=1).argmax()
        coverage = np.maximum(coverage, kernel[best])
        selected.append(rows[best])
    return training_set.pairs[selected]
