"""Named query strategies for one classification problem and any scikit-learn classifier."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from askless.core.errors import lookup_option
from askless.models.estimators import (
    Estimator,
    Matrix,
    create_estimator,
    fit_estimator,
    predict_class_probabilities,
)
from askless.models.splits import split_alternate_columns
from askless.selection import committee, confusion, uncertainty
from askless.selection.value import compute_value_of_information

_CLOSED_FORM_CANDIDATE_COUNT = 200
_RETRAINING_CANDIDATE_COUNT = 20
_CONFUSION_SAMPLE_SIZE = 500


@dataclass
class Problem:
    """The input of a query strategy: an estimator, its training set and the items to score.

    Parameters
    ----------
    estimator : Estimator
        An unfitted scikit-learn classifier.
    items : Matrix
        The labelled items, with shape (examples, features).
    classes : numpy.ndarray
        Their classes, with shape (examples,).
    pool : Matrix
        The items to score, with shape (pool items, features).
    rng : numpy.random.Generator, optional
        By default, a generator with seed 0.
    beliefs : numpy.ndarray, optional
        Precomputed probabilities of shape (pool items, classes), which replace the model's.
    views : tuple of two numpy.ndarray, optional
        The column indices of each view for co-testing. By default, the even and the odd ones.
    """

    estimator: Estimator
    items: Matrix
    classes: np.ndarray
    pool: Matrix
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    beliefs: np.ndarray | None = None
    views: tuple[np.ndarray, np.ndarray] | None = None

    def fit(self, items: Matrix, classes: np.ndarray) -> Estimator:
        """Return a clone of `estimator`, fitted to `items` and `classes`."""
        return fit_estimator(self.estimator, items, classes)

    @cached_property
    def model(self) -> Estimator:
        """A clone of `estimator`, fitted to the labelled items."""
        return self.fit(self.items, self.classes)

    @property
    def probabilities(self) -> np.ndarray:
        """The class probabilities, with shape (pool items, classes)."""
        if self.beliefs is not None:
            return self.beliefs
        return predict_class_probabilities(self.model, self.pool)

    def model_with(self, attribute: str, otherwise: str) -> Estimator:
        """Return `model` if it has `attribute`, or else fit the estimator named `otherwise`."""
        if hasattr(self.model, attribute):
            return self.model
        return fit_estimator(create_estimator(otherwise), self.items, self.classes)


type Strategy = Callable[[Problem], np.ndarray]
"""A function that returns a non-negative score for each pool item. The highest is queried."""


def _score_randomly(problem: Problem) -> np.ndarray:
    return problem.rng.random(size=int(problem.pool.shape[0]))


def _score_probabilities(
    measure: Callable[[np.ndarray], np.ndarray], problem: Problem
) -> np.ndarray:
    return measure(problem.probabilities)


def _score_svm_distance(problem: Problem) -> np.ndarray:
    model = problem.model_with("decision_function", "svm")
    return uncertainty.compute_boundary_proximity(model.decision_function(problem.pool))


def _score_tree_uncertainty(problem: Problem) -> np.ndarray:
    return uncertainty.compute_tree_uncertainty(problem.model_with("tree_", "tree"), problem.pool)


def _score_committee(
    build_committee: Callable[..., list[committee.Member]], problem: Problem, *arguments: Estimator
) -> np.ndarray:
    """Return the vote entropy of ``build_committee(*arguments, items, classes, rng)``."""
    members = build_committee(*arguments, problem.items, problem.classes, problem.rng)
    return committee.compute_vote_entropy(member(problem.pool) for member in members)


def _score_posterior_committee(problem: Problem) -> np.ndarray:
    return _score_committee(committee.sample_posterior_committee, problem, problem.model)


def _score_separator_committee(problem: Problem) -> np.ndarray:
    model = problem.model_with("coef_", "svm")
    return _score_committee(committee.sample_separator_committee, problem, model)


def _score_tree_committee(problem: Problem) -> np.ndarray:
    return _score_committee(committee.fit_tree_committee, problem)


def _score_data_committee(problem: Problem) -> np.ndarray:
    return _score_committee(committee.fit_data_committee, problem, problem.estimator)


def _score_attribute_committee(problem: Problem) -> np.ndarray:
    return _score_committee(committee.fit_attribute_committee, problem, problem.estimator)


def _score_expected_confusion(problem: Problem) -> np.ndarray:
    """Return ``exp(-expected confusion)`` for the items of highest entropy, and 0 for the rest."""
    from askless.models.naive_bayes import NaiveBayes  # deferred: it imports scikit-learn

    model, pool = problem.model, problem.pool
    has_closed_form = type(model) is NaiveBayes
    count = _CLOSED_FORM_CANDIDATE_COUNT if has_closed_form else _RETRAINING_CANDIDATE_COUNT
    probabilities = predict_class_probabilities(model, pool)
    candidates = np.argsort(-uncertainty.compute_entropy(probabilities))[:count]
    sample = pool[problem.rng.permutation(len(probabilities))[:_CONFUSION_SAMPLE_SIZE]]
    stack_rows = sparse.vstack if sparse.issparse(problem.items) else np.vstack

    def predict_after_refit(candidate: int, class_index: int) -> np.ndarray:
        items = stack_rows([problem.items, pool[candidates[[candidate]]]])
        classes = np.append(problem.classes, model.classes_[class_index])
        return predict_class_probabilities(problem.fit(items, classes), sample)

    lookahead: confusion.Lookahead = predict_after_refit
    if has_closed_form:
        lookahead = confusion.create_naive_bayes_lookahead(model, pool[candidates], sample)
    confusions = confusion.compute_expected_confusion(probabilities[candidates], lookahead)
    scores = np.zeros(len(probabilities))
    scores[candidates] = np.exp(-confusions)
    return scores


def _score_co_testing(problem: Problem) -> np.ndarray:
    """Treat the views as two tasks under an agreement constraint (Zhang 2010, section 5)."""
    view_probabilities = []
    for columns in problem.views or split_alternate_columns(problem.items.shape[1]):
        model = problem.fit(problem.items[:, columns], problem.classes)
        view_probabilities.append(predict_class_probabilities(model, problem.pool[:, columns]))
    class_count = view_probabilities[0].shape[1]
    task_offsets, implications = np.array([0, class_count]), np.tile(np.eye(class_count), (2, 2))
    values = compute_value_of_information(np.hstack(view_probabilities), task_offsets, implications)
    return values.max(axis=1)


_PROBABILITY_STRATEGIES: dict[str, Strategy] = {
    "least-confidence": partial(_score_probabilities, uncertainty.compute_least_confidence),
    "margin": partial(_score_probabilities, uncertainty.compute_margin_uncertainty),
    "entropy": partial(_score_probabilities, uncertainty.compute_entropy),
}
"""The strategies that need no model if `Problem.beliefs` is given."""

STRATEGIES: dict[str, Strategy] = {
    "random": _score_randomly,
    **_PROBABILITY_STRATEGIES,
    "svm-distance": _score_svm_distance,
    "tree-uncertainty": _score_tree_uncertainty,
    "posterior-committee": _score_posterior_committee,
    "separator-committee": _score_separator_committee,
    "tree-committee": _score_tree_committee,
    "data-committee": _score_data_committee,
    "attribute-committee": _score_attribute_committee,
    "expected-confusion": _score_expected_confusion,
    "co-testing": _score_co_testing,
}


def score_pool(strategy: str | Strategy, problem: Problem, randomise: bool = False) -> np.ndarray:
    """Score each pool item. The item with the highest score is the one to query.

    Parameters
    ----------
    strategy : str or callable
        A name in `STRATEGIES`, or a function from a `Problem` to scores.
    problem : Problem
        With fewer than two distinct classes no model can be fitted, so the scores are random,
        unless the strategy needs only `problem.beliefs` and they are given.
    randomise : bool, default False
        Perturb the scores so that the argmax is a draw in proportion to the original scores.

    Returns
    -------
    numpy.ndarray
        Shape (pool items,).

    Raises
    ------
    InputError
        If `strategy` is unknown, or the estimator can't be fitted.
    """
    score = strategy if callable(strategy) else lookup_option("strategy", strategy, STRATEGIES)
    needs_model = problem.beliefs is None or strategy not in _PROBABILITY_STRATEGIES
    if needs_model and len(np.unique(problem.classes)) < 2:
        score = _score_randomly
    scores = score(problem)
    return uncertainty.randomize_scores(scores, problem.rng) if randomise else scores
