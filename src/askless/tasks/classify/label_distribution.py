"""The distribution over label sets that a taxonomy defines, and its prior on the biases."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import sparse

from askless.features.linalg import build_indicator_matrix
from askless.tasks.classify.hyperparameters import DEFAULT_HYPERPARAMETERS, Hyperparameters
from askless.taxonomy.circuit import Circuit
from askless.taxonomy.taxonomy import Taxonomy

LOCAL_NORMALIZATION = 0.75
"""The strength of the link for items with text. Changing it changes every saved model's output."""

_MAX_EXPONENT = 50
_SCALING_STEP_COUNT = 60
_SCALING_STEP_SIZE = 0.35
_MAX_LOG_RATIO = 2
_MIN_MARGINAL = 1e-12
_MAX_BIAS = 12


class LabelDistribution:
    """A log-linear distribution over the legal label sets, with a hierarchical prior on biases.

    Scores s give a legal set y the probability ``exp(y @ link(s)) / Z``.

    Parameters
    ----------
    taxonomy : Taxonomy
    has_text : bool
        Whether items have text that label names can be compared with.
    hyperparameters : Hyperparameters
        Used by `bias_mean` and `shift_basis` only.
    circuit : Circuit, optional
        The circuit that defines the legal sets. By default, the taxonomy's exact one.
    """

    def __init__(
        self,
        taxonomy: Taxonomy,
        has_text: bool,
        hyperparameters: Hyperparameters = DEFAULT_HYPERPARAMETERS,
        circuit: Circuit | None = None,
    ) -> None:
        self.taxonomy = taxonomy
        self.has_text = has_text
        self.hyperparameters = hyperparameters
        self.circuit = taxonomy.circuit if circuit is None else circuit
        self._group_indices = _assign_sibling_groups(taxonomy)
        group_count = int(self._group_indices.max()) + 1
        self._label_to_group = _encode_one_hot(self._group_indices, group_count)
        # Mutually exclusive leaves all compete directly, so they need no link.
        group_parents = np.full(group_count, -1)
        if not taxonomy.has_exclusive_leaves:
            group_parents[self._group_indices] = taxonomy.parent_indices
        link_strength = LOCAL_NORMALIZATION if has_text else 1
        self._group_to_parent = link_strength * _encode_one_hot(group_parents, len(taxonomy))

    def apply_link(
        self, scores: np.ndarray
    ) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        """Subtract the log partition function of each sibling group from its parent's score.

        At strength 1 this is local normalisation: a tree factorises into P(child | parent), and a
        child's score cannot move its parent. A lower strength lets a match of a child's name be
        evidence for the parent.

        Parameters
        ----------
        scores : numpy.ndarray of shape (items, labels)

        Returns
        -------
        circuit_scores : numpy.ndarray of shape (items, labels)
        backpropagate : callable
            Maps a gradient with respect to `circuit_scores` to one with respect to `scores`.
        """
        if not self._group_to_parent.nnz:
            return scores, lambda gradient: gradient
        odds = np.exp(np.clip(scores, -_MAX_EXPONENT, _MAX_EXPONENT))
        partitions = 1 + odds @ self._label_to_group

        def backpropagate(gradient: np.ndarray) -> np.ndarray:
            group_gradient = (gradient @ self._group_to_parent.T) / partitions
            return gradient - odds * group_gradient[:, self._group_indices]

        return scores - np.log(partitions) @ self._group_to_parent, backpropagate

    def compute_probabilities(
        self, scores: np.ndarray, label_states: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the marginals given `label_states`. All arrays have shape (items, labels)."""
        return self.circuit.compute_marginals(self.apply_link(scores)[0], label_states)

    @cached_property
    def path_matrix(self) -> sparse.csr_array:
        """Shape (labels, labels): 1 where the column is the row's label or an ancestor of it."""
        label_count = len(self.taxonomy)
        label_to_parent = _encode_one_hot(self.taxonomy.parent_indices, label_count)
        paths = ancestors = _encode_one_hot(np.arange(label_count), label_count)
        while (ancestors := ancestors @ label_to_parent).nnz:
            paths = paths + ancestors
        return paths

    @cached_property
    def shift_basis(self) -> sparse.csr_array:
        """Shape (labels, shifts): the bias shifts that labels share, scaled by their prior std."""
        parents, config = self.taxonomy.parent_indices, self.hyperparameters
        distinct_parents, family_indices = np.unique(parents, return_inverse=True)
        siblings = _encode_one_hot(family_indices, len(distinct_parents))
        levels = np.column_stack([parents >= 0, self.taxonomy.leaf_mask]).astype(np.float32)
        return sparse.hstack(
            [config.sibling_shift_std * siblings, config.level_shift_std * levels], "csr"
        )

    @cached_property
    def bias_mean(self) -> np.ndarray:
        """Shape (labels,): the prior mean of the biases."""
        bias = self._fit_uniform_bias()
        if not self.taxonomy.has_exclusive_leaves:
            is_alone = np.bincount(self._group_indices)[self._group_indices] == 1
            penalty = self.hyperparameters.independent_leaf_penalty
            bias[self.taxonomy.leaf_mask & is_alone] -= penalty
        return bias

    def fit_bias(self, scores: np.ndarray, target_marginals: np.ndarray) -> np.ndarray:
        """Find biases for `scores` that give these mean marginals, by damped iterative scaling."""
        circuit, bias = self.taxonomy.selection_circuit, np.zeros(scores.shape[1], np.float32)
        target_marginals = np.maximum(target_marginals, _MIN_MARGINAL)
        for _ in range(_SCALING_STEP_COUNT):
            marginals = circuit.compute_marginals(self.apply_link(scores + bias)[0]).mean(axis=0)
            log_ratios = np.log(target_marginals / np.maximum(marginals, _MIN_MARGINAL))
            bias += _SCALING_STEP_SIZE * np.clip(log_ratios, -_MAX_LOG_RATIO, _MAX_LOG_RATIO)
        return np.clip(bias, -_MAX_BIAS, _MAX_BIAS)

    def _fit_uniform_bias(self) -> np.ndarray:
        """Find biases that make all leaves equally frequent."""
        taxonomy, config = self.taxonomy, self.hyperparameters
        frequencies = np.where(taxonomy.leaf_mask, 1, config.inner_label_frequency)
        subtree_frequencies = frequencies @ self.path_matrix
        total = max(subtree_frequencies[taxonomy.parent_indices < 0].sum(), 2)
        target_marginals = config.labelled_probability * subtree_frequencies / total
        return self.fit_bias(np.zeros((1, len(taxonomy)), np.float32), target_marginals)


def _assign_sibling_groups(taxonomy: Taxonomy) -> np.ndarray:
    """Return a group index per label, which mutually exclusive siblings share."""
    representatives = np.arange(len(taxonomy))
    for group in taxonomy.groups:
        members = list(group.members)
        if len(set(taxonomy.parent_indices[members])) == 1:
            representatives[members] = members[0]
    return np.unique(representatives, return_inverse=True)[1]


def _encode_one_hot(column_indices: np.ndarray, column_count: int) -> sparse.csr_array:
    """Return a matrix with a 1 at each row's column index, or an empty row if that is -1."""
    has_column = column_indices >= 0
    return build_indicator_matrix(column_indices[has_column], has_column, column_count)
