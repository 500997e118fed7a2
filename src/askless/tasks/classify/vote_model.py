"""The stacked model of an item's labels, given its features and its machine labels.

It combines the model that people have trained, ridge regressions on machine labels, and each
source's statement. Their weights maximise the conditional likelihood of held-out answers, which
stays valid when questions are selected by features or by machine labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from askless.models.lbfgs import minimize_lbfgs
from askless.models.ridge import RidgeSmoother
from askless.tasks.classify.label_distribution import LabelDistribution
from askless.tasks.classify.machine_sources import SourceStatements
from askless.tasks.classify.model import FeatureBatch, LinearModel
from askless.tasks.classify.pool import ItemPool
from askless.tasks.classify.source_errors import SourceErrors, estimate_all_errors
from askless.tasks.classify.vote_posterior import VotePosterior


@dataclass(frozen=True)
class VoteSample:
    """The machine-labelled and the answered items that a `VoteModel` is fitted to.

    Attributes
    ----------
    item_indices : numpy.ndarray of shape (items,)
        Canonical indices, ascending.
    features : FeatureBatch
    smoother : RidgeSmoother
        On the vectors of `features`.
    label_states : numpy.ndarray of shape (items, labels)
        People's answers.
    folds : numpy.ndarray of shape (items,)
        The cross-validation fold that holds out each answered item, or -1.
    """

    item_indices: np.ndarray
    features: FeatureBatch
    smoother: RidgeSmoother
    label_states: np.ndarray
    folds: np.ndarray


@dataclass(frozen=True)
class _Evidence:
    """What is learned from machine labels with one model. Ridge outputs have the cleaned first."""

    mean_scores: np.ndarray
    errors: Sequence[SourceErrors]
    ridge_fits: Sequence[tuple[np.ndarray, np.ndarray]]


class VoteModel:
    """Fits the stacked model.

    Parameters
    ----------
    pool : ItemPool
    distribution : LabelDistribution
    sources : sequence of SourceStatements
    sample : VoteSample
    model : LinearModel
        Fitted to all answers.
    fold_models : sequence of LinearModel
        Each fitted without one of `sample.folds`. Without any, the weights are the prior means.
    """

    def __init__(
        self,
        pool: ItemPool,
        distribution: LabelDistribution,
        sources: Sequence[SourceStatements],
        sample: VoteSample,
        model: LinearModel,
        fold_models: Sequence[LinearModel],
    ) -> None:
        self.sample = sample
        self._distribution, self._sources = distribution, sources
        self._config = config = pool.hyperparameters.machine
        self._random_features = pool.working_features[: config.frequency_sample_size]
        self._posterior = VotePosterior(distribution, self.get_statements(sample.item_indices))
        self._source_fits = [
            sample.smoother.fit(source.build_targets(sample.item_indices)) for source in sources
        ]
        self._evidence = self._learn_evidence(model, sample.label_states)
        count = len(sources)
        per_source = config.confusion_prior, config.affirmed_prior, config.denied_prior
        ridge_mean, ridge_std = config.source_ridge_prior
        offset_mean, offset_std = config.gain_offset_prior
        self._means, self._stds = np.array(
            [
                config.model_prior,
                config.cleaned_ridge_prior,
                *[(ridge_mean / count, ridge_std)] * count,
                *per_source * count,
                *[config.gain_slope_prior] * count,
                *[(offset_mean / count, offset_std)] * count,
            ],
            np.float32,
        ).T
        self._point = np.zeros(len(self._means) + distribution.shift_basis.shape[1], np.float32)
        if fold_models:
            self._point = self._fit_weights(fold_models)

    def get_statements(self, item_indices: np.ndarray) -> np.ndarray:
        """Return the sources' label states, of shape (sources, items, labels)."""
        return np.array([source.get_states(item_indices) for source in self._sources])

    def compute_scores(
        self, item_indices: np.ndarray, vectors: np.ndarray, model_scores: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the arguments of `VotePosterior.infer` for the items at canonical indices."""
        inputs = self._build_inputs(self._evidence, item_indices, vectors, model_scores)
        return self._combine_inputs(self._point, *inputs)

    def _learn_evidence(self, model: LinearModel, label_states: np.ndarray) -> _Evidence:
        sample, items = self.sample, self.sample.item_indices
        scores, pool_scores = map(model.compute_scores, (sample.features, self._random_features))
        errors = estimate_all_errors(
            self._distribution, self._sources, items, scores, label_states, pool_scores
        )
        confusions, gains = self._gather_errors(errors, items)
        targets = self._posterior.infer(scores + sum(confusions), gains).marginals
        targets = np.where(label_states == 0, targets, label_states > 0)
        ridge_fits = [sample.smoother.fit(targets), *self._source_fits]
        return _Evidence(pool_scores.mean(axis=0), errors, ridge_fits)

    def _gather_errors(
        self, errors: Sequence[SourceErrors], item_indices: np.ndarray
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Return each source's confusions (items, labels), and the gains (sources, items)."""
        rows = [source.statement_indices[item_indices] for source in self._sources]
        confusions = [entry.confusions[row] for entry, row in zip(errors, rows, strict=True)]
        return confusions, np.array([e.gains[row] for e, row in zip(errors, rows, strict=True)])

    def _build_inputs(
        self,
        evidence: _Evidence,
        item_indices: np.ndarray,
        vectors: np.ndarray,
        model_scores: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return label features (features, items, labels), their offset, and the gains of EM."""
        sample, features = self.sample, [model_scores - evidence.mean_scores]
        rows, sample_rows = match_indices(item_indices, sample.item_indices)
        scale = self._config.ridge_scale * np.log1p(model_scores.shape[1], dtype=np.float32)
        for weights, held_out in evidence.ridge_fits:
            predictions = sample.smoother.predict(vectors, weights)
            predictions[rows] = held_out[sample_rows]  # An item's own label is counted once.
            features.append(scale * predictions)
        confusions, gains = self._gather_errors(evidence.errors, item_indices)
        for confusion, states in zip(confusions, self.get_statements(item_indices), strict=True):
            features += [confusion, np.maximum(states, 0), np.minimum(states, 0)]
        offset = np.broadcast_to(evidence.mean_scores, model_scores.shape)
        return np.array(features, np.float32), offset, gains

    def _combine_inputs(
        self, point: np.ndarray, features: np.ndarray, offset: np.ndarray, gains: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores and gains for `point`, whose prior is standard normal."""
        deviations, shifts = np.split(point, [len(self._means)])
        weights = self._means + self._stds * deviations
        slopes, offsets = weights[len(features) :].reshape(2, -1, 1)
        scores = np.tensordot(weights[: len(features)], features, 1)
        scores += offset + self._distribution.shift_basis @ shifts
        return scores, slopes * gains + offsets

    def _fit_weights(self, fold_models: Sequence[LinearModel]) -> np.ndarray:
        sample, distribution, parts, fold_rows = self.sample, self._distribution, [], []
        for fold, model in enumerate(fold_models):
            is_held_out = sample.folds == fold
            evidence = self._learn_evidence(model, sample.label_states * ~is_held_out[:, None])
            batch, items = sample.features[is_held_out], sample.item_indices[is_held_out]
            parts.append(
                self._build_inputs(evidence, items, batch.vectors, model.compute_scores(batch))
            )
            fold_rows.append(np.flatnonzero(is_held_out))
        features, offset, gains = (
            np.concatenate(arrays, axis)
            for arrays, axis in zip(zip(*parts, strict=True), (1, 0, 1), strict=True)
        )
        rows = np.concatenate(fold_rows)
        statements = self.get_statements(sample.item_indices[rows])
        unconditioned = VotePosterior(distribution, statements)
        conditioned = VotePosterior(distribution, statements, sample.label_states[rows])

        def compute_loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
            arguments = self._combine_inputs(point, features, offset, gains)
            free, clamped = unconditioned.infer(*arguments), conditioned.infer(*arguments)
            score_gradient = free.score_gradient - clamped.score_gradient
            gain_gradient = free.gain_gradient - clamped.gain_gradient
            weight_gradient = np.r_[
                np.tensordot(features, score_gradient, 2),
                (gain_gradient * gains).sum(axis=1),
                gain_gradient.sum(axis=1),
            ]
            shift_gradient = score_gradient.sum(axis=0) @ distribution.shift_basis
            gradient = np.r_[self._stds * weight_gradient, shift_gradient] + point
            loss = (free.log_partitions - clamped.log_partitions).sum() + point @ point / 2
            return float(loss), gradient.astype(np.float32)

        return minimize_lbfgs(compute_loss_and_gradient, self._point)


def match_indices(indices: np.ndarray, sorted_indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of `indices` that are in `sorted_indices`, and their rows in it."""
    rows = np.flatnonzero(np.isin(indices, sorted_indices))
    return rows, np.searchsorted(sorted_indices, indices[rows])
