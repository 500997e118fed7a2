"""Sparse term weights that are fitted to the errors of the dense scores.

The fit is stagewise. A joint fit to yes/no answers would explain a negative answer for a child
label by lowering the score of its parent.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from askless.features.linalg import find_top_k
from askless.storage.stored_types import stored_type
from askless.tasks.classify.label_distribution import LabelDistribution
from askless.tasks.classify.map_estimate import fit_map_estimate

_MIN_EIGENVALUE = 1e-3


@stored_type("classify.residual_model", {"term_indices": "term_indices", "weights": "weights"})
@dataclass(frozen=True)
class ResidualModel:
    """A linear correction of the label scores.

    Attributes
    ----------
    term_indices : numpy.ndarray of shape (terms,)
        The columns of the term features that have weights.
    weights : numpy.ndarray of shape (terms, labels)
    """

    term_indices: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(
        cls,
        distribution: LabelDistribution,
        term_features: sparse.csr_array,
        scores: np.ndarray,
        label_states: np.ndarray,
    ) -> Self:
        """Fit the MAP weights in the span of the worst-fitted items (a Nyström approximation).

        Parameters
        ----------
        distribution : LabelDistribution
        term_features : scipy.sparse.csr_array of shape (items, vocabulary size)
        scores : numpy.ndarray of shape (items, labels)
            The dense model's scores, which stay fixed.
        label_states : numpy.ndarray of shape (items, labels)

        Returns
        -------
        ResidualModel
        """
        config = distribution.hyperparameters
        conditioned = distribution.compute_probabilities(scores, label_states)
        errors = abs(conditioned - distribution.compute_probabilities(scores)).sum(axis=1)
        basis = term_features[np.sort(find_top_k(errors, config.residual_basis_size))]
        eigenvalues, eigenvectors = np.linalg.eigh((basis @ basis.T).toarray())
        is_kept = eigenvalues > _MIN_EIGENVALUE
        scales = np.sqrt(config.term_weight_variance / eigenvalues[is_kept])
        whitening = eigenvectors[:, is_kept] * scales
        estimate = fit_map_estimate(
            distribution,
            label_states,
            design=(term_features @ basis.T) @ whitening,
            offset=scores,
            label_features=[np.zeros_like(scores)],
            shared_weight_means=[0],
        )
        term_indices = np.unique(basis.indices)
        weights = basis[:, term_indices].T @ (whitening @ estimate.weights)
        max_term_count = config.max_residual_weight_count // label_states.shape[1]
        strongest = np.sort(find_top_k(abs(weights).max(axis=1), max_term_count))
        return cls(term_indices[strongest], weights[strongest])

    def compute_scores(self, term_features: sparse.csr_array) -> np.ndarray:
        """Return the corrections, of shape (items, labels)."""
        return term_features[:, self.term_indices] @ self.weights
