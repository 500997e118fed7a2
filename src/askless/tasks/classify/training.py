"""Training of the joint model's linear scores: label-name priors, EM and calibration."""

from functools import partial

import numpy as np
from scipy import sparse

from askless.tasks.classify.hyperparameters import Hyperparameters
from askless.tasks.classify.label_distribution import LabelDistribution
from askless.tasks.classify.map_estimate import fit_map_estimate
from askless.tasks.classify.model import FeatureBatch, LinearModel

_MIN_VARIANCE = 1e-6
_COLUMN_SUM_EPSILON = 1e-6
_ROW_SUM_EPSILON = 1e-12
_MIN_RESPONSIBILITY = 1e-9
"""Keeps squared responsibilities out of the subnormal range, where arithmetic is very slow."""


class LinearTrainer:
    """Fits a `LinearModel` whose prior pulls each label's weights toward a direction.

    The direction starts as the embedding of the label's name, and EM over unlabelled items moves
    it toward the label's prototype. The weight of these directions is learned from the answers.

    Parameters
    ----------
    unlabelled : FeatureBatch
        A random sample of the pool.
    name_vectors : numpy.ndarray of shape (labels, dimensions)
        The embedding of each label's name. Zeros if items have no text.
    """

    def __init__(self, unlabelled: FeatureBatch, name_vectors: np.ndarray) -> None:
        self._unlabelled = unlabelled
        self._mean = unlabelled.vectors.mean(axis=0)
        self._covariance = np.atleast_2d(np.cov(unlabelled.vectors.T, bias=True)).astype(np.float32)
        self._name_directions = self._standardize_directions(name_vectors)

    def fit(
        self,
        distribution: LabelDistribution,
        features: FeatureBatch,
        label_states: np.ndarray,
        em_round_count: int,
    ) -> tuple[LinearModel, np.ndarray]:
        """Fit the MAP model to the answered items.

        Parameters
        ----------
        distribution : LabelDistribution
        features : FeatureBatch
        label_states : numpy.ndarray of shape (items, labels)
            1 if the label applies, -1 if it does not, and 0 if unknown.
        em_round_count : int
            The number of EM rounds if the leaves are mutually exclusive.

        Returns
        -------
        model : LinearModel
        directions : numpy.ndarray of shape (dimensions, labels)
            The prior directions of the final fit.
        """
        config = distribution.hyperparameters
        name_share, prototype_share = 1 - config.prototype_share, config.prototype_share
        if not distribution.taxonomy.has_exclusive_leaves:
            # Prototypes of overlapping labels are unreliable, so they only stand in for names.
            em_round_count = 1 if len(features) and not distribution.has_text else 0
            name_share, prototype_share = 0, config.overlapping_prototype_scale
        directions, solution = self._name_directions, None
        for _ in range(em_round_count):
            model, solution = self._fit_with_directions(
                distribution, features, label_states, directions, solution, config.em_tolerance
            )
            prototypes = self._estimate_prototypes(distribution, model, features, label_states)
            directions = name_share * self._name_directions + prototype_share * prototypes
        model, _ = self._fit_with_directions(
            distribution, features, label_states, directions, solution
        )
        return model, directions

    def fit_calibrated(
        self,
        distribution: LabelDistribution,
        features: FeatureBatch,
        label_states: np.ndarray,
        needs_folds: bool = False,
    ) -> tuple[LinearModel, list[LinearModel]]:
        """Fit the model, then apply Platt-style scaling to its cross-validated scores.

        The scaling has one slope for all labels, and the bias shifts of `prior.shift_basis`.

        Returns
        -------
        model : LinearModel
        fold_models : list of LinearModel
            Scaled alike. Row `i` is held out of model ``i % fold_count``. With few items nothing
            is scaled, and the list is empty unless `needs_folds`.
        """
        config = distribution.hyperparameters
        model, directions = self.fit(distribution, features, label_states, config.em_round_count)
        is_scaled = len(features) >= config.min_fold_size * config.fold_count
        if not (is_scaled or (needs_folds and len(features) >= config.fold_count)):
            return model, []
        held_out_scores, fold_models = np.empty(label_states.shape, np.float32), []
        for fold_index in range(config.fold_count):
            is_held_out = np.arange(len(features)) % config.fold_count == fold_index
            fold = distribution, features[~is_held_out], label_states[~is_held_out]
            # Without names the directions come from the positives, so a fold needs its own.
            fold_model, _ = (
                self._fit_with_directions(*fold, directions)
                if distribution.has_text
                else self.fit(*fold, config.em_round_count)
            )
            held_out_scores[is_held_out] = fold_model.compute_scores(features[is_held_out])
            fold_models.append(fold_model)
        if not is_scaled:
            return model, fold_models
        mean_scores = self._mean @ model.weights + model.bias
        slope, bias_shift = _fit_scaling(distribution, label_states, held_out_scores, mean_scores)

        def scale_model(fitted: LinearModel) -> LinearModel:
            bias = slope * (fitted.bias - mean_scores) + mean_scores + bias_shift
            return LinearModel(slope * fitted.weights, bias, slope * fitted.keyword_weight)

        return scale_model(model), list(map(scale_model, fold_models))

    def _fit_with_directions(
        self,
        distribution: LabelDistribution,
        features: FeatureBatch,
        label_states: np.ndarray,
        directions: np.ndarray,
        start: np.ndarray | None = None,
        tolerance: float | None = None,
    ) -> tuple[LinearModel, np.ndarray]:
        """Return the MAP model for fixed prior `directions`, and the optimiser's solution."""
        config = distribution.hyperparameters
        name_scales = np.where(distribution.taxonomy.leaf_mask, 1, config.inner_name_scale)
        directions = directions * name_scales.astype(np.float32)
        variances = [config.weight_variance] * len(self._mean) + [config.bias_variance]
        prior_std = np.sqrt(variances, dtype=np.float32)
        estimate = fit_map_estimate(
            distribution,
            label_states,
            design=np.c_[features.vectors, np.ones(len(features), np.float32)] * prior_std,
            offset=distribution.bias_mean,
            label_features=[
                (features.vectors - self._mean) @ directions,
                features.keyword_scores.toarray(),
            ],
            shared_weight_means=[config.name_weight, config.keyword_weight],
            start=start,
            tolerance=tolerance,
        )
        coefficients = estimate.weights * prior_std[:, None]
        name_weight, keyword_weight = estimate.shared_weights
        weights = coefficients[:-1] + name_weight * directions
        bias = distribution.bias_mean + estimate.bias_shift + coefficients[-1]
        bias -= name_weight * self._mean @ directions
        return LinearModel(weights, bias, float(keyword_weight)), estimate.solution

    def _estimate_prototypes(
        self,
        distribution: LabelDistribution,
        model: LinearModel,
        features: FeatureBatch,
        label_states: np.ndarray,
    ) -> np.ndarray:
        """Run one EM step: return the standardised mean vector of each label's items."""
        taxonomy = distribution.taxonomy
        responsibilities = distribution.compute_probabilities(
            model.compute_scores(self._unlabelled)
        )
        component_to_label = sparse.eye_array(len(taxonomy), dtype=np.float32)
        if taxonomy.has_exclusive_leaves:
            component_to_label = distribution.path_matrix[taxonomy.leaf_mask].T
            # One Sinkhorn iteration balances the leaves, so that none is left without items.
            responsibilities = responsibilities[:, taxonomy.leaf_mask]
            responsibilities /= responsibilities.sum(axis=0) + _COLUMN_SUM_EPSILON
            responsibilities /= responsibilities.sum(axis=1, keepdims=True) + _ROW_SUM_EPSILON
        np.maximum(responsibilities, _MIN_RESPONSIBILITY, out=responsibilities)
        responsibilities *= responsibilities
        positives = (label_states > 0).astype(np.float32).T
        sums = component_to_label @ (responsibilities.T @ self._unlabelled.vectors)
        sums += positives @ features.vectors
        counts = component_to_label @ responsibilities.sum(axis=0) + positives.sum(axis=1)
        return self._standardize_directions(sums / counts[:, None] - self._mean)

    def _standardize_directions(self, vectors: np.ndarray) -> np.ndarray:
        """Return `vectors` transposed, and scaled so that projected items have variance 1."""
        variances = ((vectors @ self._covariance) * vectors).sum(axis=1)
        return vectors.T / np.sqrt(np.maximum(variances, _MIN_VARIANCE))


def _fit_scaling(
    distribution: LabelDistribution,
    label_states: np.ndarray,
    held_out_scores: np.ndarray,
    mean_scores: np.ndarray,
) -> tuple[float, np.ndarray]:
    """Return the slope about `mean_scores`, and the bias shifts, that calibrate the scores."""
    config, is_used = distribution.hyperparameters, ~find_seed_rows(label_states, distribution)
    states, deviations = label_states[is_used], held_out_scores[is_used] - mean_scores
    fit = partial(fit_map_estimate, distribution, states, design=deviations[:, :0])
    scaling = fit(offset=mean_scores, label_features=[deviations], shared_weight_means=[1])
    slope = scaling.shared_weights[0]
    if partial_share := (label_states == 0).any(axis=1).mean():
        slope *= np.float32(1 + partial_share * (config.yes_no_slope_factor - 1))
        offset = mean_scores + slope * deviations
        scaling = fit(offset=offset, label_features=[0 * deviations], shared_weight_means=[0])
    return slope * config.logit_shrinkage, scaling.bias_shift


def find_seed_rows(label_states: np.ndarray, distribution: LabelDistribution) -> np.ndarray:
    """Return a mask with one partly answered positive row of each label.

    A person searches for a label until one item has it, so that item is selected by its outcome.
    Calibrating on it would overestimate every rare label.
    """
    is_seed = np.zeros(len(label_states), bool)
    is_deepest = (label_states > 0) @ distribution.path_matrix == 1
    positives = is_deepest & (label_states > 0) & (label_states == 0).any(axis=1, keepdims=True)
    is_seed[positives.argmax(axis=0)[positives.any(axis=0)]] = True
    return is_seed


def find_f1_threshold(probabilities: np.ndarray, hyperparameters: Hyperparameters) -> float:
    """Return the decision threshold that maximises expected micro-F1 under `probabilities`.

    That threshold is half of the maximum F1, which is found over all cut-offs of the ranking.
    """
    is_ranked = probabilities > hyperparameters.min_ranked_probability
    ranked = np.sort(probabilities[is_ranked])[::-1].astype(np.float64)
    half_f1 = np.cumsum(ranked) / (np.arange(1, len(ranked) + 1) + probabilities.sum())
    return float(np.clip(half_f1.max(initial=0), *hyperparameters.threshold_range))
