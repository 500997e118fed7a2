"""The distribution over an item's label sets, given the statements of machine sources.

A source's statement multiplies the weight of each label set that satisfies it by ``1 + exp(gain)``.
The result is a mixture of the model, and of the model conditioned on each distinct statement. It is
exact if distinct statements exclude each other, as complete ones do.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from askless.tasks.classify.label_distribution import LabelDistribution

_MIN_LOG_FACTOR = 1e-30


@dataclass(frozen=True)
class PosteriorResult:
    """The output of `VotePosterior.infer`.

    Attributes
    ----------
    log_partitions : numpy.ndarray of shape (items,)
    marginals : numpy.ndarray of shape (items, labels)
    score_gradient : numpy.ndarray of shape (items, labels)
    gain_gradient : numpy.ndarray of shape (sources, items)
        The gradients of `log_partitions`.
    """

    log_partitions: np.ndarray
    marginals: np.ndarray
    score_gradient: np.ndarray
    gain_gradient: np.ndarray


class VotePosterior:
    """Exact inference for fixed statements and answers, and any scores and gains.

    Parameters
    ----------
    distribution : LabelDistribution
    statements : numpy.ndarray of shape (sources, items, labels)
        Each source's label states. All 0 where it says nothing.
    label_states : numpy.ndarray of shape (items, labels), optional
        People's answers, on which every result is conditioned.
    """

    def __init__(
        self,
        distribution: LabelDistribution,
        statements: np.ndarray,
        label_states: np.ndarray | None = None,
    ) -> None:
        self._distribution, circuit = distribution, distribution.circuit
        self._base_mask = None if label_states is None else circuit.build_mask(label_states)
        # Equal statements share the component of the first source that makes them.
        is_equal = (statements[:, None] == statements).all(axis=3) & statements.any(axis=2)
        is_first = is_equal.argmax(axis=1) == np.arange(len(statements))[:, None]
        self._members = is_equal & is_first[:, None]
        self._components = []
        for states, members in zip(statements, self._members, strict=True):
            is_active = members.any(axis=0)
            if label_states is not None:
                is_active &= (states * label_states >= 0).all(axis=1)
                states = np.sign(states + label_states)
                is_active &= circuit.is_consistent(states)
            rows = np.flatnonzero(is_active)
            self._components.append((rows, circuit.build_mask(states[rows]) if len(rows) else None))

    def infer(self, scores: np.ndarray, gains: np.ndarray) -> PosteriorResult:
        """Run inference for `scores` (items, labels) and `gains` (sources, items)."""
        circuit = self._distribution.circuit
        linked, backpropagate = self._distribution.apply_link(scores)
        log_factors = (self._members * np.logaddexp(0, gains, dtype=np.float64)).sum(axis=1)
        excess_shares = -np.expm1(-np.maximum(log_factors, _MIN_LOG_FACTOR))
        log_weights = np.full((len(gains) + 1, len(scores)), -np.inf)
        log_weights[-1], marginals = circuit.infer(linked, self._base_mask)
        conditioned = []
        for index, (rows, mask) in enumerate(self._components):
            if len(rows):
                log_partitions, component_marginals = circuit.infer(linked[rows], mask)
                log_excess = log_factors[index, rows] + np.log(excess_shares[index, rows])
                log_weights[index, rows] = log_partitions + log_excess
                conditioned.append((index, rows, component_marginals))
        weights = softmax(log_weights, axis=0)
        marginals = marginals * weights[-1, :, None].astype(np.float32)
        for index, rows, component_marginals in conditioned:
            marginals[rows] += component_marginals * weights[index, rows, None].astype(np.float32)
        factor_gradient = (self._members * (weights[:-1] / excess_shares)[:, None]).sum(axis=0)
        return PosteriorResult(
            np.logaddexp.reduce(log_weights, axis=0),
            np.minimum(marginals, 1),
            backpropagate(marginals),
            factor_gradient * expit(gains),
        )
