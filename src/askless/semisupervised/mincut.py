"""Transductive classification by minimum cuts of a neighbour graph (Sarawagi, slide 30)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse, special
from scipy.sparse import csgraph
from sklearn.utils import Tags

from askless.features.neighbours import NeighbourIndex
from askless.models.base import ProbabilisticClassifier
from askless.models.estimators import (
    Matrix,
    create_estimator,
    fit_estimator,
    predict_class_probabilities,
)
from askless.semisupervised.validation import validate_training_set

_EDGE_CAPACITY = 20
"""The capacity of a mutual neighbour edge. SciPy's maximum flow needs 32-bit integers."""
_MIN_PROBABILITY = 1e-4


class MinCut(ProbabilisticClassifier):
    """Minimises a Potts energy on the k-nearest-neighbour graph, with labelled items fixed.

    The energy is ``sum over edges of [y_i != y_j] + guard * sum_i -log p(y_i | x_i)``, where p
    is a logistic regression fitted to the labelled items. The minimum is exact for two classes,
    and approximated by one alpha-expansion move per class otherwise. A new item is classified
    by the votes of its neighbours and the same unary term.

    Parameters
    ----------
    n_neighbors : int, default 10
    guard : float, default 3
        The weight of the unary term. With 0, which is the method on the slide, the minimum cut
        of a sparsely labelled graph tends to isolate the labelled items.
    unlabelled : object, default None
        The target value that marks an unlabelled item.

    Attributes
    ----------
    classes_ : numpy.ndarray
    transduction_ : numpy.ndarray
        The class assigned to each training item.
    positions_ : numpy.ndarray
        The index in `classes_` of each element of `transduction_`.
    index_ : NeighbourIndex
    guide_ : Estimator or None
        The logistic regression, or None if there is one class.
    """

    def __init__(
        self, n_neighbors: int = 10, guard: float = 3.0, unlabelled: object = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.guard = guard
        self.unlabelled = unlabelled

    def fit(self, X: ArrayLike | Matrix, y: ArrayLike) -> Self:
        """Fit to features `X`, with shape (items, features), and partly labelled targets `y`.

        Raises
        ------
        ValueError
            If no item is labelled, or a capacity exceeds 32 bits.
        """
        features, classes = validate_training_set(self, X, y)
        labelled, class_count = np.flatnonzero(classes >= 0), len(self.classes_)
        self.index_ = NeighbourIndex(features)
        self.guide_ = None
        if class_count > 1:
            estimator = create_estimator("logistic").set_params(class_weight="balanced")
            vectors = self.index_.embed_rows(features[labelled])
            self.guide_ = fit_estimator(estimator, vectors, classes[labelled])

        edges = _build_edges(self.index_.find_neighbours(features, self.n_neighbors + 1))
        costs = np.round(_EDGE_CAPACITY * self._compute_unary_costs(features)).astype(np.int64)
        # Changing a labelled item's class costs more than cutting all of its edges.
        degrees = edges.sum(axis=0) + edges.sum(axis=1)
        is_wrong_class = classes[labelled, None] != np.arange(class_count)
        costs[labelled] = (2 * degrees[labelled, None] + 1) * is_wrong_class

        if class_count == 2:  # one move from the all-zero assignment reaches the global minimum
            assignment = apply_expansion_move(edges, costs, np.zeros_like(classes), 1)
        else:
            assignment = costs.argmin(axis=1)
            for class_index in range(class_count):
                assignment = apply_expansion_move(edges, costs, assignment, class_index)
        self.positions_, self.transduction_ = assignment, self.classes_[assignment]
        return self

    def _compute_probabilities(self, features: Matrix) -> np.ndarray:
        neighbour_classes = self.positions_[self.index_.find_neighbours(features, self.n_neighbors)]
        votes = [(neighbour_classes == index).sum(axis=1) for index in range(len(self.classes_))]
        scores = np.stack(votes, axis=1) - self._compute_unary_costs(features)
        return special.softmax(scores / (1 + self.guard), axis=1)

    def _compute_unary_costs(self, features: Matrix) -> np.ndarray:
        """Return ``-guard * log p(class | x)``, with shape (items, classes)."""
        if self.guide_ is None:
            return np.zeros((features.shape[0], 1))
        probabilities = predict_class_probabilities(self.guide_, self.index_.embed_rows(features))
        return -self.guard * np.log(np.maximum(probabilities.astype(np.float64), _MIN_PROBABILITY))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _build_edges(neighbour_indices: np.ndarray) -> sparse.coo_array:
    """Return the upper triangle of the symmetrised graph. A one-way edge has half capacity."""
    item_count, neighbour_count = neighbour_indices.shape
    rows = np.repeat(np.arange(item_count), neighbour_count)
    capacities = np.full(len(rows), _EDGE_CAPACITY // 2)
    directed = sparse.coo_array(
        (capacities, (rows, neighbour_indices.ravel())), shape=(item_count, item_count)
    )
    return sparse.triu(directed + directed.T, 1).tocoo()


def apply_expansion_move(
    edges: sparse.coo_array, costs: np.ndarray, assignment: np.ndarray, target_class: int
) -> np.ndarray:
    """Find the lowest-energy assignment in which each item keeps its class or takes the target.

    This is the alpha-expansion move of Boykov, Veksler and Zabih, solved by one minimum cut.

    Parameters
    ----------
    edges : scipy.sparse.coo_array
        Upper-triangular integer weights, incurred where the two items' classes differ.
    costs : numpy.ndarray
        Integer unary costs, with shape (items, classes).
    assignment : numpy.ndarray
        The current class index of each item.
    target_class : int

    Returns
    -------
    numpy.ndarray
        The new class index of each item.

    Raises
    ------
    ValueError
        If a capacity exceeds 32 bits.
    """
    item_count, (left, right) = len(assignment), edges.coords
    items, source, sink = np.arange(item_count), item_count, item_count + 1
    # The cost of each edge if neither end moves, or only one does. It is 0 if both move.
    weights = edges.data.astype(np.int64)
    neither_moves = weights * (assignment[left] != assignment[right])
    right_moves = weights * (assignment[left] != target_class)
    left_moves = weights * (assignment[right] != target_class)
    move_costs = (
        costs[:, target_class]
        - costs[items, assignment]
        + np.bincount(left, left_moves - neither_moves, item_count)
        - np.bincount(right, left_moves, item_count)
    )
    capacities = np.r_[
        right_moves + left_moves - neither_moves,
        np.maximum(move_costs, 0),
        np.maximum(-move_costs, 0),
    ]
    if capacities.max(initial=0) > np.iinfo(np.int32).max:
        raise ValueError("the graph is too dense for 32-bit capacities: lower n_neighbors or guard")
    tails = np.r_[left, np.full(item_count, source), items].astype(np.int32)
    heads = np.r_[right, items, np.full(item_count, sink)].astype(np.int32)
    network = sparse.csr_array(
        (capacities.astype(np.int32), (tails, heads)), shape=(item_count + 2, item_count + 2)
    )
    network.eliminate_zeros()
    residual_graph = (network - csgraph.maximum_flow(network, source, sink).flow) > 0
    is_source_side = np.zeros(item_count + 2, bool)
    reachable = csgraph.breadth_first_order(residual_graph, source, return_predecessors=False)
    is_source_side[reachable] = True
    return np.where(is_source_side[:item_count], assignment, target_class)
