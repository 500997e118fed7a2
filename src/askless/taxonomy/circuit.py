"""Exact inference on a decision-DNNF circuit, vectorised over items.

Given a score for each label, a valid label set y has the probability exp(y . scores) / Z, and an
invalid one has none. One upward and one downward pass give Z and all marginals (weighted model
counting), the most probable set, or all that partial label states entail.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from askless.taxonomy.compiler import Decision

type LabelStates = NDArray[np.int8]
"""For each label: 1 if it is known to be true, -1 if known to be false, and 0 if unknown."""
type FloatArray = NDArray[np.float32]
type BranchMask = list[FloatArray]
"""For each layer, 0 on the branches that agree with an item's states, else `MASKED_SCORE`."""

MASKED_SCORE = np.float32(-1e9)
MIN_LOG_WEIGHT = -60
"""Smaller weights would be denormal numbers, which are very slow."""
BATCH_CELLS = 1 << 18
"""The number of branches times items in one batch, so that a pass stays in the CPU cache."""
MIN_BATCH_SIZE = 16


@dataclass(frozen=True)
class _Layer:
    """Decisions with `arity` branches each, which depend only on earlier layers.

    The nodes of the circuit are the labels, followed by the decisions in layer order.

    Attributes
    ----------
    nodes : slice
        The nodes of the decisions.
    arity : int
    incidence : scipy.sparse.csr_array of shape (arity * decisions, nodes)
        The inputs of each branch.
    input_nodes : ndarray
        The nodes that are an input of any branch.
    input_incidence : scipy.sparse.csr_array of shape (input nodes, arity * decisions)
        The non-empty rows of the transpose of `incidence`.
    """

    nodes: slice
    arity: int
    incidence: sparse.csr_array
    input_nodes: NDArray[np.int32]
    input_incidence: sparse.csr_array


class Circuit:
    """A compiled taxonomy. Scores and label states have the shape (items, labels).

    Parameters
    ----------
    decisions : sequence of Decision
        From `compile_decisions`.

    Attributes
    ----------
    label_count, branch_count : int
    """

    def __init__(self, decisions: Sequence[Decision]) -> None:
        self.label_count = len(decisions[-1].labels)
        self.branch_count = sum(len(decision.branches) for decision in decisions)
        self._node_count = self.label_count + len(decisions)
        self._batch_size = max(MIN_BATCH_SIZE, BATCH_CELLS // self.branch_count)
        self._layers = []
        nodes: dict[int, int] = {}
        for indices in _group_into_layers(decisions):
            start, arity = self.label_count + len(nodes), len(decisions[indices[0]].branches)
            nodes.update({index: start + offset for offset, index in enumerate(indices)})
            branches = [decisions[i].branches[option] for option in range(arity) for i in indices]
            inputs = [[*b.true_labels, *(nodes[child] for child in b.children)] for b in branches]
            incidence = _build_incidence_matrix(inputs, self._node_count)
            input_nodes = np.unique(incidence.indices)
            layer_nodes = slice(start, start + len(indices))
            self._layers.append(
                _Layer(layer_nodes, arity, incidence, input_nodes, incidence.T.tocsr()[input_nodes])
            )
        scopes = [decisions[index].labels for index in nodes]
        self._label_decisions = _build_incidence_matrix(scopes, self.label_count).T.tocsr()

    def infer(
        self, scores: NDArray[np.floating], mask: BranchMask | None = None
    ) -> tuple[FloatArray, FloatArray]:
        """Return log Z of each item, and the marginals, over the sets that `mask` allows."""

        def apply_softmax(layer_index: int, branches: FloatArray) -> FloatArray:
            if mask is not None:
                branches += mask[layer_index]
            maximum = branches.max(axis=0)
            branches -= maximum
            np.maximum(branches, MIN_LOG_WEIGHT, out=branches)
            total = np.exp(branches, out=branches).sum(axis=0)
            branches /= total
            return np.asarray(maximum + np.log(total))

        log_partition, weights = self._run_upward_pass(scores, apply_softmax)
        return log_partition, self._run_downward_pass(weights)

    def compute_marginals(
        self, scores: NDArray[np.floating], states: LabelStates | None = None
    ) -> FloatArray:
        """Return the probability of each label, given `scores` and the consistent `states`."""

        def compute_batch(rows: slice) -> FloatArray:
            if states is None or not states[rows].any():
                return np.minimum(self.infer(scores[rows])[1], 1)
            marginals = np.minimum(self.infer(scores[rows], self.build_mask(states[rows]))[1], 1)
            return np.where(states[rows] == 0, marginals, states[rows] > 0)

        return self._map_batches(compute_batch, len(scores))

    def find_best_assignment(
        self, scores: NDArray[np.floating], states: LabelStates | None = None
    ) -> NDArray[np.bool_]:
        """Return the valid label set with the highest total score that agrees with `states`."""

        def decode_batch(rows: slice) -> NDArray[np.bool_]:
            mask = None
            if states is not None and states[rows].any():
                mask = self.build_mask(states[rows])

            def select_first_maximum(layer_index: int, branches: FloatArray) -> FloatArray:
                if mask is not None:
                    branches += mask[layer_index]
                maximum, best_branch = branches.max(axis=0), branches.argmax(axis=0)
                branches[:] = np.arange(len(branches))[:, None, None] == best_branch
                return np.asarray(maximum)

            _, weights = self._run_upward_pass(scores[rows], select_first_maximum)
            return self._run_downward_pass(weights) > 0

        return self._map_batches(decode_batch, len(scores))

    def build_mask(self, states: LabelStates) -> BranchMask:
        """Return the mask that conditions `infer` on the consistent `states`."""
        _, allowed = self._find_allowed_branches(states)
        return [np.where(layer > 0, np.float32(0), MASKED_SCORE) for layer in allowed]

    def is_consistent(self, states: LabelStates) -> NDArray[np.bool_]:
        """Return whether any valid label set agrees with each item's `states`."""
        return self._map_batches(
            lambda rows: self._find_allowed_branches(states[rows])[0], len(states)
        )

    def deduce(self, states: LabelStates) -> LabelStates:
        """Return the consistent `states` with every literal that they entail."""
        if not len(states):
            return states.copy()
        return self._map_batches(lambda rows: self._deduce_batch(states[rows]), len(states))

    def _deduce_batch(self, states: LabelStates) -> LabelStates:
        _, allowed = self._find_allowed_branches(states)
        # The degrees of each node, in the part of the circuit that allowed branches reach.
        in_degrees = np.zeros((self._node_count, len(states)), np.float32)
        out_degrees = np.zeros_like(in_degrees)
        for layer, branches in zip(reversed(self._layers), reversed(allowed), strict=True):
            if layer is not self._layers[-1]:
                branches *= in_degrees[layer.nodes] > 0
            out_degrees[layer.nodes] = branches.sum(axis=0)
            in_degrees[layer.input_nodes] += layer.input_incidence @ branches.reshape(
                layer.incidence.shape[0], -1
            )
        # Each branch of a decision over a label sets it, delegates it, or else makes it false.
        true_counts = in_degrees[: self.label_count]
        final_counts = self._label_decisions @ (out_degrees - in_degrees)[self.label_count :]
        false_counts = final_counts - true_counts
        return np.subtract(true_counts.T > 0, false_counts.T > 0, dtype=np.int8)

    def _find_allowed_branches(
        self, states: LabelStates
    ) -> tuple[NDArray[np.bool_], list[FloatArray]]:
        """Return whether each item's `states` are consistent, and the branches that agree.

        The label sets y that agree with consistent `states` are those that maximise y . states.
        """

        def select_all_maxima(_: int, branches: FloatArray) -> FloatArray:
            maximum = branches.max(axis=0)
            branches[:] = branches == maximum
            return np.asarray(maximum)

        agreement, allowed = self._run_upward_pass(states, select_all_maxima)
        return agreement == (states > 0).sum(axis=1), allowed

    def _run_upward_pass(
        self, scores: NDArray[np.number], reduce_branches: Callable[[int, FloatArray], FloatArray]
    ) -> tuple[FloatArray, list[FloatArray]]:
        """Return the root's value for each item, and each layer's branch weights.

        `reduce_branches` gets a layer's index and its branch values, of shape (arity, decisions,
        items). It returns the decisions' values, and overwrites the branch values with weights.
        """
        values = np.empty((self._node_count, len(scores)), np.float32)
        values[: self.label_count] = scores.T
        weights = []
        for layer_index, layer in enumerate(self._layers):
            shape = layer.arity, layer.nodes.stop - layer.nodes.start, len(scores)
            weights.append((layer.incidence @ values).reshape(shape))
            values[layer.nodes] = reduce_branches(layer_index, weights[-1])
        return values[-1], weights

    def _run_downward_pass(self, weights: Sequence[FloatArray]) -> FloatArray:
        """Distribute a unit flow from the root by `weights`, and return what reaches each label."""
        item_count = weights[0].shape[2]
        flow = np.zeros((self._node_count, item_count), np.float32)
        flow[-1] = 1
        for layer, weight in zip(reversed(self._layers), reversed(weights), strict=True):
            branch_flow = (weight * flow[layer.nodes]).reshape(layer.incidence.shape[0], item_count)
            flow[layer.input_nodes] += layer.input_incidence @ branch_flow
        return flow[: self.label_count].T

    def _map_batches[T: np.generic](
        self, function: Callable[[slice], NDArray[T]], item_count: int
    ) -> NDArray[T]:
        starts = range(0, max(item_count, 1), self._batch_size)
        return np.concatenate([function(slice(i, i + self._batch_size)) for i in starts])


def _group_into_layers(decisions: Sequence[Decision]) -> list[list[int]]:
    """Return the indices of `decisions`, grouped by ascending height and arity, the root last."""
    heights: list[int] = []
    layers = defaultdict(list)
    for index, decision in enumerate(decisions[:-1]):
        children = (child for branch in decision.branches for child in branch.children)
        heights.append(1 + max((heights[child] for child in children), default=0))
        layers[heights[-1], len(decision.branches)].append(index)
    return [*(layers[key] for key in sorted(layers)), [len(decisions) - 1]]


def _build_incidence_matrix(rows: Sequence[Sequence[int]], column_count: int) -> sparse.csr_array:
    """Return a matrix with a 1 in the listed columns of each row."""
    columns = np.array([column for row in rows for column in row], dtype=np.int32)
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array((ones, columns, offsets), shape=(len(rows), column_count))
