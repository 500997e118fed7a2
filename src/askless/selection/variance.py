"""Expected variance reduction (A-optimal design) for Bayesian logistic regression."""

import numpy as np


def compute_variance_reductions(
    candidates: np.ndarray,
    uncertainties: np.ndarray,
    examples: np.ndarray,
    example_precisions: np.ndarray,
    prior_variance: float,
) -> np.ndarray:
    """Compute how much each candidate's label would reduce the weighted variance of all logits.

    Let C be the posterior covariance of the candidates' logits under the Laplace approximation,
    and u be `uncertainties`. The score of candidate i is
    ``u_i * sum_j(u_j * C_ij ** 2) / (1 + u_i * C_ii)``.

    Parameters
    ----------
    candidates : numpy.ndarray
        Shape (candidates, dimensions).
    uncertainties : numpy.ndarray
        ``p * (1 - p)`` for each candidate.
    examples : numpy.ndarray
        The labelled items, with shape (examples, dimensions).
    example_precisions : numpy.ndarray
        The curvature of each example's log loss with respect to its logit.
    prior_variance : float
        The variance of the zero-mean normal prior on each weight.

    Returns
    -------
    numpy.ndarray
        Shape (candidates,).
    """
    cross_covariance = prior_variance * candidates @ examples.T
    example_covariance = prior_variance * examples @ examples.T + np.diag(1 / example_precisions)
    explained = cross_covariance @ np.linalg.solve(example_covariance, cross_covariance.T)
    covariance = prior_variance * candidates @ candidates.T - explained
    numerators = uncertainties * (covariance**2 @ uncertainties)
    return numerators / (1 + uncertainties * np.diag(covariance))
