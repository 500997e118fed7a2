"""A taxonomy's labels as categorical outputs, which Zhang (2010) calls tasks.

Y. Zhang, "Multi-Task Active Learning with Output Constraints", AAAI 2010.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from askless.tasks.classify.questions import HasLabel, WhichLabels
from askless.taxonomy.taxonomy import Taxonomy

_NO_LABEL = -1


class OutputGroups:
    """A partition of the labels into outputs, each of which has exactly one true outcome.

    A single label has the outcomes false and true. A group of mutually exclusive labels has one
    outcome per member, after one for "no member" unless the group is categorical.

    Parameters
    ----------
    taxonomy : Taxonomy
    question_mode : {"labels", "tasks", "yes-no"}
        Which groups become outputs: all of them, the categorical ones, or none.

    Attributes
    ----------
    label_indices : list of list of int
        The labels of each output.
    offsets : numpy.ndarray of shape (outputs + 1,)
        The index of each output's first outcome, then `outcome_count`.
    outcome_count : int
    output_indices : numpy.ndarray of shape (outcomes,)
        The output of each outcome.
    """

    def __init__(self, taxonomy: Taxonomy, question_mode: str) -> None:
        self.taxonomy = taxonomy
        outputs = _partition_labels(taxonomy, question_mode)
        self.label_indices = [members for members, _ in outputs]
        outcome_lists = [
            members if is_categorical else [_NO_LABEL, *members]
            for members, is_categorical in outputs
        ]
        sizes = [len(outcomes) for outcomes in outcome_lists]
        self.offsets = np.r_[0, np.cumsum(sizes)]
        self.outcome_count = sum(sizes)
        self.output_indices = np.repeat(np.arange(len(outputs)), sizes)
        self._outcome_labels = np.concatenate(outcome_lists)
        self._outcome_states = np.zeros((self.outcome_count, len(taxonomy)), np.int8)
        for outcome, label_index in enumerate(self._outcome_labels):
            if label_index == _NO_LABEL:
                self._outcome_states[outcome, self.label_indices[self.output_indices[outcome]]] = -1
            else:
                self._outcome_states[outcome, label_index] = 1
        self._label_to_outcome = sparse.csr_array(self._outcome_states.T.astype(np.float32))

    def __len__(self) -> int:
        return len(self.label_indices)

    def get_outcome_slice(self, output: int) -> slice:
        """Return the outcome indices of one output."""
        return slice(self.offsets[output], self.offsets[output + 1])

    def create_question(self, item: int, output: int) -> HasLabel | WhichLabels:
        """Return the question that determines one output of `item`."""
        labels = tuple(self.taxonomy.labels[index] for index in sorted(self.label_indices[output]))
        return HasLabel(item, labels[0]) if len(labels) == 1 else WhichLabels(item, labels)

    def find_outcomes(self, label_states: np.ndarray) -> np.ndarray:
        """Return a mask, of shape (items, outcomes), of the outcomes that are known to be true."""
        agreement_counts = label_states.astype(np.float32) @ self._label_to_outcome
        return agreement_counts == abs(self._label_to_outcome).sum(axis=0)

    def find_unknown_outputs(self, label_states: np.ndarray) -> np.ndarray:
        """Return a mask, of shape (items, outputs), of the outputs without a known outcome."""
        return self.sum_by_output(self.find_outcomes(label_states)) == 0

    def sum_by_output(self, values: np.ndarray) -> np.ndarray:
        """Reduce `values` from shape (items, outcomes) to (items, outputs)."""
        return np.add.reduceat(values, self.offsets[:-1], axis=1)

    def to_outcome_probabilities(self, label_probabilities: np.ndarray) -> np.ndarray:
        """Convert probabilities from shape (items, labels) to (items, outcomes)."""
        signed_sums = label_probabilities @ self._label_to_outcome
        return np.clip(signed_sums + (self._outcome_labels == _NO_LABEL), 0, 1)

    def to_label_probabilities(self, outcome_probabilities: np.ndarray) -> np.ndarray:
        """Convert probabilities from shape (items, outcomes) to (items, labels)."""
        return outcome_probabilities[:, np.argsort(self._outcome_labels)[-len(self.taxonomy) :]]

    @cached_property
    def implications(self) -> np.ndarray:
        """Eq. 8, of shape (outcomes, outcomes): 1 where the row's outcome implies the column's."""
        return self.compute_implications(np.zeros(len(self.taxonomy), np.int8))

    def compute_implications(self, label_states: np.ndarray) -> np.ndarray:
        """Return `implications` given one item's states. An impossible outcome implies nothing."""
        circuit = self.taxonomy.circuit
        states = np.sign(self._outcome_states + label_states)
        is_possible = (self._outcome_states * label_states >= 0).all(axis=1)
        is_possible &= circuit.is_consistent(states)
        implications = np.zeros((self.outcome_count, self.outcome_count), np.float32)
        implications[is_possible] = self.find_outcomes(circuit.deduce(states[is_possible]))
        return implications


def _partition_labels(taxonomy: Taxonomy, question_mode: str) -> list[tuple[list[int], bool]]:
    """Return each output's label indices, and whether one of them must be true."""
    ungrouped = set(range(len(taxonomy)))
    outputs = []
    # Where groups overlap, a categorical one takes precedence.
    for group in sorted(taxonomy.groups, key=lambda group: not group.required):
        is_eligible = question_mode == "labels" or (question_mode == "tasks" and group.required)
        if is_eligible and len(group.members) > 1 and ungrouped >= set(group.members):
            ungrouped -= set(group.members)
            outputs.append((list(group.members), group.required))
    return sorted(outputs + [([label_index], False) for label_index in ungrouped])
