"""Cross-task value of information (Zhang 2010).

A task here is one output of a multi-task model, and an outcome is one value of a task.
`probabilities` has shape (items, outcomes), with the outcomes of each task in adjacent columns.
`task_offsets` is the first column of each task.
"""

from collections.abc import Callable

import numpy as np

type Reward = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""A function from `probabilities` and `task_offsets` to rewards of shape (items, outcomes)."""

_MIN_PROBABILITY = 1e-30


def compute_log_reward(probabilities: np.ndarray, task_offsets: np.ndarray) -> np.ndarray:
    """Return ``-log2(p)``, each outcome's optimal code length (Zhang 2010, eq. 3)."""
    return -np.log2(np.maximum(probabilities, _MIN_PROBABILITY))


def compute_zero_one_reward(probabilities: np.ndarray, task_offsets: np.ndarray) -> np.ndarray:
    """Return 0 for each task's first most probable outcome, else 1 (Zhang 2010, eq. 4)."""
    outcome_count = probabilities.shape[1]
    outcomes = np.arange(outcome_count)
    task_sizes = np.diff(task_offsets, append=outcome_count)
    maxima = np.maximum.reduceat(probabilities, task_offsets, axis=1)
    is_maximum = probabilities == np.repeat(maxima, task_sizes, axis=1)
    modes = np.minimum.reduceat(np.where(is_maximum, outcomes, outcome_count), task_offsets, axis=1)
    return np.asarray(outcomes != np.repeat(modes, task_sizes, axis=1), probabilities.dtype)


REWARDS: dict[str, Reward] = {"log": compute_log_reward, "zero-one": compute_zero_one_reward}


def compute_value_of_information(
    probabilities: np.ndarray,
    task_offsets: np.ndarray,
    implications: np.ndarray,
    reward_mask: np.ndarray | bool = True,
    reward: Reward = compute_log_reward,
) -> np.ndarray:
    """Compute the expected reward of all outcomes that a label implies (Zhang 2010, eq. 10).

    Parameters
    ----------
    probabilities : numpy.ndarray
        Shape (items, outcomes).
    task_offsets : numpy.ndarray
        Shape (tasks,).
    implications : numpy.ndarray
        Shape (outcomes, outcomes). Row i marks the outcomes propagated from outcome i (eq. 8).
    reward_mask : numpy.ndarray or bool, default True
        Marks the outcomes of tasks that are unlabelled for the item and are targets (eq. 13).
    reward : Reward, default `compute_log_reward`

    Returns
    -------
    numpy.ndarray
        Shape (items, tasks).
    """
    propagated_rewards = (reward(probabilities, task_offsets) * reward_mask) @ implications.T
    return np.add.reduceat(probabilities * propagated_rewards, task_offsets, axis=1)
