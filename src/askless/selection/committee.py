"""Query by committee (Sarawagi, slides 8, 9, 15 and 17).

`features` has shape (examples, features) and `classes` has shape (examples,).
"""

from collections.abc import Callable, Iterable

import numpy as np

from askless.models.estimators import Estimator, Matrix, fit_estimator
from askless.models.splits import assign_folds
from askless.models.trees import PerturbedTree
from askless.selection.uncertainty import compute_entropy

type Member = Callable[[Matrix], np.ndarray]
"""A committee member: a function from features to each row's predicted class."""

COMMITTEE_SIZE = 7

_MIN_CONCENTRATION = 1e-9
_MIN_LOG_PROBABILITY = -30
_MIN_VARIANCE = 1e-6
_PRIOR_DEGREES_OF_FREEDOM = 2
_WALK_STEP_COUNT = 8
_EPSILON = 1e-12


def compute_vote_entropy(votes: Iterable[np.ndarray]) -> np.ndarray:
    """Compute ``-sum(v * log(v))``, where v is the fraction of members that vote for each class.

    Parameters
    ----------
    votes : iterable of numpy.ndarray
        Each member's predicted classes, with shape (items,).

    Returns
    -------
    numpy.ndarray
        Shape (items,), in nats.
    """
    vote_matrix = np.array(list(votes))
    fractions = [(vote_matrix == value).mean(axis=0) for value in np.unique(vote_matrix)]
    return compute_entropy(np.stack(fractions, axis=1))


def sample_log_dirichlet(concentrations: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return the logarithm of one Dirichlet draw for each vector on the last axis."""
    # Gamma(a) = Gamma(a + 1) * U^(1/a), whose logarithm doesn't underflow for small a.
    log_gammas = np.log(rng.gamma(concentrations + 1))
    exponentials = rng.exponential(size=concentrations.shape)
    log_gammas -= exponentials / np.maximum(concentrations, _MIN_CONCENTRATION)
    return log_gammas - np.logaddexp.reduce(log_gammas, axis=-1, keepdims=True)


def sample_posterior_committee(
    model: Estimator, features: Matrix, classes: np.ndarray, rng: np.random.Generator
) -> list[Member]:
    """Draw naive Bayes classifiers from the posterior over their parameters.

    They are multinomial if the fitted `model` has `posterior_counts_`, and Gaussian otherwise.
    """
    if hasattr(model, "posterior_counts_"):
        return [_sample_multinomial_member(model, classes, rng) for _ in range(COMMITTEE_SIZE)]
    return [_sample_gaussian_member(features, classes, rng) for _ in range(COMMITTEE_SIZE)]


def sample_separator_committee(
    model: Estimator, features: Matrix, classes: np.ndarray, rng: np.random.Generator
) -> list[Member]:
    """Draw hyperplanes from the version space, by hit-and-run walks from a fitted linear `model`.

    Each member classifies correctly every example that `model` does.
    """
    return [_sample_linear_member(model, features, classes, rng) for _ in range(COMMITTEE_SIZE)]


def fit_tree_committee(
    features: Matrix, classes: np.ndarray, rng: np.random.Generator
) -> list[Member]:
    """Fit decision trees with randomised split features and thresholds."""
    seeds = rng.integers(1 << 31, size=COMMITTEE_SIZE)
    return [PerturbedTree(random_state=seed).fit(features, classes).predict for seed in seeds]


def fit_data_committee(
    estimator: Estimator, features: Matrix, classes: np.ndarray, rng: np.random.Generator
) -> list[Member]:
    """Fit each member with one fold held out, but with at least one example of every class."""
    order = rng.permutation(len(classes))
    folds = assign_folds(order, COMMITTEE_SIZE)
    members: list[Member] = []
    for fold in range(COMMITTEE_SIZE):
        is_training = folds != fold
        for missing_class in np.setdiff1d(classes, classes[is_training]):
            is_training[order[classes[order] == missing_class][0]] = True
        model = fit_estimator(estimator, features[is_training], classes[is_training])
        members.append(model.predict)
    return members


def fit_attribute_committee(
    estimator: Estimator, features: Matrix, classes: np.ndarray, rng: np.random.Generator
) -> list[Member]:
    """Fit each member to one of several disjoint random subsets of the columns."""

    def fit_member(columns: np.ndarray) -> Member:
        model = fit_estimator(estimator, features[:, columns], classes)
        return lambda pool: model.predict(pool[:, columns])

    column_count = features.shape[1]
    subsets = np.array_split(rng.permutation(column_count), min(COMMITTEE_SIZE, column_count))
    return [fit_member(np.sort(columns)) for columns in subsets]


def _sample_multinomial_member(
    model: Estimator, classes: np.ndarray, rng: np.random.Generator
) -> Member:
    """Draw the class prior and the word distributions from their Dirichlet posteriors."""
    class_values, class_counts = np.unique(classes, return_counts=True)
    log_prior = sample_log_dirichlet(class_counts + 1.0, rng)
    word_counts = model.posterior_counts_[np.isin(model.classes_, class_values)]
    log_probabilities = np.maximum(sample_log_dirichlet(word_counts, rng), _MIN_LOG_PROBABILITY)
    return lambda pool: class_values[(pool @ log_probabilities.T + log_prior).argmax(axis=1)]


def _sample_gaussian_member(
    features: Matrix, classes: np.ndarray, rng: np.random.Generator
) -> Member:
    """Draw scaled inverse chi-squared variances and normal means for each class and feature."""
    class_values, class_counts = np.unique(classes, return_counts=True)
    log_prior = sample_log_dirichlet(class_counts + 1.0, rng)
    moments = [_compute_moments(features[classes == value]) for value in class_values]
    sample_means, sample_variances = np.stack(moments, axis=1)
    prior_variances = _compute_moments(features)[1] + _MIN_VARIANCE
    sizes = class_counts[:, None]
    degrees_of_freedom = np.broadcast_to(sizes + _PRIOR_DEGREES_OF_FREEDOM, sample_means.shape)
    sums_of_squares = sizes * np.maximum(sample_variances, 0) + prior_variances
    variances = sums_of_squares / rng.chisquare(degrees_of_freedom)
    means = rng.normal(sample_means, np.sqrt(variances / sizes))
    intercepts = log_prior - (means**2 / variances + np.log(variances)).sum(axis=1) / 2

    def predict(pool: Matrix) -> np.ndarray:
        scores = pool @ (means / variances).T - (pool**2) @ (0.5 / variances).T
        return class_values[(scores + intercepts).argmax(axis=1)]

    return predict


def _compute_moments(features: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the variance of each column of a dense or sparse matrix."""
    means = features.mean(axis=0)
    return means, (features**2).mean(axis=0) - means**2


def _sample_linear_member(
    model: Estimator, features: Matrix, classes: np.ndarray, rng: np.random.Generator
) -> Member:
    hyperplanes = np.c_[model.coef_, model.intercept_]
    positive_classes = model.classes_[-len(hyperplanes) :]
    for hyperplane, positive_class in zip(hyperplanes, positive_classes, strict=True):
        signs = np.where(classes == positive_class, 1, -1)
        norm = np.linalg.norm(hyperplane)
        for _ in range(_WALK_STEP_COUNT):
            direction = rng.normal(size=len(hyperplane)) * norm / np.sqrt(len(hyperplane))
            margins = signs * (features @ hyperplane[:-1] + hyperplane[-1])
            slopes = signs * (features @ direction[:-1] + direction[-1])
            # The step sizes at which a correctly classified example reaches the hyperplane.
            limits = -margins[margins > 0] / (slopes[margins > 0] + _EPSILON)
            low, high = limits[limits < 0].max(initial=-1), limits[limits > 0].min(initial=1)
            hyperplane += rng.uniform(low, high) * direction

    def predict(pool: Matrix) -> np.ndarray:
        decisions = pool @ hyperplanes[:, :-1].T + hyperplanes[:, -1]
        if len(hyperplanes) == 1:
            return model.classes_[(decisions[:, 0] > 0).astype(int)]
        return model.classes_[decisions.argmax(axis=1)]

    return predict
