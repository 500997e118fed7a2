"""The items of a fine-tuning run, with the frozen model's scores for them."""

from dataclasses import dataclass

import numpy as np

from askless.encoders.cache import encode_with_cache
from askless.encoders.registry import get_stored_encoder
from askless.features.linalg import find_top_k
from askless.tasks.classify.joint_model import JointModel
from askless.tasks.classify.predictor import TrainedClassifier
from askless.tasks.classify.tuning_targets import compute_target_corrections

_UNIFORM_SHARE = 0.25
"""The share of the unlabelled items' sampling probability that ignores their predicted labels."""


@dataclass(frozen=True)
class TuningData:
    """The answered items, followed by a sample of unlabelled ones.

    Attributes
    ----------
    texts : list of str
    vectors : numpy.ndarray of shape (items, dimensions)
        From the pool's encoder.
    label_states : numpy.ndarray of shape (items, labels)
    is_answered, is_held_out : numpy.ndarray of shape (items,)
    frozen_scores : numpy.ndarray of shape (items, labels)
        From the frozen model of all answers.
    blind_scores : numpy.ndarray of shape (items, labels)
        From the frozen model of the answers that are not held out.
    frozen_targets, blind_targets : numpy.ndarray of shape (items, labels)
        Those scores, corrected by the pool for the unlabelled items.
    """

    texts: list[str]
    vectors: np.ndarray
    label_states: np.ndarray
    is_answered: np.ndarray
    is_held_out: np.ndarray
    frozen_scores: np.ndarray
    blind_scores: np.ndarray
    frozen_targets: np.ndarray
    blind_targets: np.ndarray


def collect_tuning_data(
    model: JointModel,
    frozen: TrainedClassifier,
    item_indices: np.ndarray,
    label_states: np.ndarray,
    unlabelled_count: int,
    rng: np.random.Generator,
) -> TuningData:
    """Hold out some answered items, and sample `unlabelled_count` others.

    Parameters
    ----------
    model : JointModel
    frozen : TrainedClassifier
        The result of `model.train` for all answers.
    item_indices : numpy.ndarray of shape (answered items,)
    label_states : numpy.ndarray of shape (answered items, labels)
    unlabelled_count : int
    rng : numpy.random.Generator

    Returns
    -------
    TuningData
    """
    pool = model.pool
    # Duplicates are held out together.
    _, groups = np.unique(pool.sample.canonical_indices[item_indices], return_inverse=True)
    interval = pool.hyperparameters.tuning.held_out_interval
    is_held_out = rng.permutation(groups.max() + 1)[groups] % interval == 0
    blind = model.train(item_indices[~is_held_out], label_states[~is_held_out])
    unlabelled = _sample_unlabelled(model, frozen, item_indices, unlabelled_count, rng)
    all_indices = np.concatenate([item_indices, unlabelled])
    items, padding = pool.items[all_indices], (0, len(unlabelled))
    texts = pool.get_texts(all_indices)
    assert pool.sample.encoder_name is not None
    frozen_scores, blind_scores = frozen.compute_scores(items), blind.compute_scores(items)

    def compute_corrections(trained: TrainedClassifier) -> np.ndarray:
        corrections = compute_target_corrections(model, trained, len(item_indices))
        rows = pool.sample.get_row_indices(unlabelled)
        return np.pad(corrections[rows], ((len(item_indices), 0), (0, 0)))

    return TuningData(
        texts=texts,
        vectors=encode_with_cache(get_stored_encoder(pool.sample.encoder_name), texts),
        label_states=np.pad(label_states, (padding, (0, 0))),
        is_answered=np.arange(len(all_indices)) < len(item_indices),
        is_held_out=np.pad(is_held_out, padding),
        frozen_scores=frozen_scores,
        blind_scores=blind_scores,
        frozen_targets=frozen_scores + compute_corrections(frozen),
        blind_targets=blind_scores + compute_corrections(blind),
    )


def _sample_unlabelled(
    model: JointModel,
    frozen: TrainedClassifier,
    answered_indices: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Sample the working set without replacement, so that each label gets confident examples."""
    pool, candidates = model.pool, model.pool.sample.working_set
    scores = frozen.compute_dense_scores(pool.working_features)
    squares = frozen.label_distribution.compute_probabilities(scores).astype(np.float64) ** 2
    balanced = (squares / np.maximum(squares.sum(axis=0), np.finfo(float).tiny)).mean(axis=1)
    weights = (1 - _UNIFORM_SHARE) * balanced + _UNIFORM_SHARE / len(candidates)
    is_answered = np.isin(candidates, pool.sample.canonical_indices[answered_indices])
    is_eligible = ~is_answered & ~pool.is_blank[candidates]
    keys = np.log(weights[is_eligible]) + rng.gumbel(size=is_eligible.sum())
    return candidates[is_eligible][np.sort(find_top_k(keys, count))]
