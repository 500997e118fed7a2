"""Adam on an encoder's upper layers and a linear head, for a loss that NumPy computes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypedDict

import jax
import jax.numpy as jnp
import numpy as np
import optax

from askless.encoders.checkpoint import Checkpoint, TransformerConfig
from askless.tuning.batches import PackedBatch
from askless.tuning.head import LinearHead
from askless.tuning.layers import LayerWeights, encode_batch, normalize_rows

type LossGradient = Callable[[np.ndarray], np.ndarray]
"""From scores of shape (texts, outputs) to the gradient of the loss with respect to them."""


@dataclass(frozen=True)
class OptimizerSettings:
    """The peak learning rates, and the limit on the gradient's norm."""

    layer_learning_rate: float
    head_learning_rate: float
    max_gradient_norm: float

    def create_optimizer(self) -> optax.GradientTransformation:
        """Return Adam with gradient clipping. The caller scales its updates by the schedule."""
        optimizers = {
            "layers": optax.adam(self.layer_learning_rate),
            "head": optax.adam(self.head_learning_rate),
        }
        return optax.chain(
            optax.clip_by_global_norm(self.max_gradient_norm),
            optax.partition(optimizers, {name: name for name in optimizers}),
        )


class _Parameters(TypedDict):
    layers: list[LayerWeights]
    head: tuple[jax.Array, jax.Array]


class LayerTrainer:
    """Trains the layers from `first_layer_index` on, on JAX's default device.

    Parameters
    ----------
    checkpoint : Checkpoint
    first_layer_index : int
    head : LinearHead
        The initial head. Its `mean` stays fixed.
    settings : OptimizerSettings
    text_count : int
        The number of score rows of every batch.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        first_layer_index: int,
        head: LinearHead,
        settings: OptimizerSettings,
        text_count: int,
    ) -> None:
        self._config, self._settings, self._text_count = checkpoint.config, settings, text_count
        layer_indices = range(first_layer_index, checkpoint.config.layer_count)
        self._prefixes = [f"layers.{index}." for index in layer_indices]
        layers: list[LayerWeights] = [
            {
                name.removeprefix(prefix): jnp.array(checkpoint.weights[name])
                for name in checkpoint.weights
                if name.startswith(prefix)
            }
            for prefix in self._prefixes
        ]
        self._mean = head.mean
        self._parameters = _Parameters(
            layers=layers, head=(jnp.array(head.weights), jnp.array(head.bias))
        )
        self._optimizer_state = _initialize_optimizer(settings, self._parameters)

    def take_step(self, batch: PackedBatch, compute_gradient: LossGradient, rate: float) -> None:
        """Update the parameters with `rate` times the peak learning rates."""
        scores, pull_back = _compute_scores(
            self._parameters, self._mean, batch, self._config, self._text_count
        )
        score_gradient = compute_gradient(np.asarray(scores)).astype(np.float32)
        self._parameters, self._optimizer_state = _update_parameters(
            self._settings, self._parameters, self._optimizer_state, pull_back, score_gradient, rate
        )

    def get_layer_weights(self) -> dict[str, np.ndarray]:
        """Return the current layers, under the names of `Checkpoint.weights`."""
        return {
            prefix + name: np.array(array)
            for prefix, layer in zip(self._prefixes, self._parameters["layers"], strict=True)
            for name, array in layer.items()
        }

    def get_head(self) -> LinearHead:
        """Return the current head."""
        weights, bias = self._parameters["head"]
        return LinearHead(self._mean, np.array(weights), np.array(bias))


@partial(jax.jit, static_argnums=0)
def _initialize_optimizer(settings: OptimizerSettings, parameters: _Parameters) -> optax.OptState:
    return settings.create_optimizer().init(parameters)


@partial(jax.jit, static_argnums=(3, 4))
def _compute_scores(
    parameters: _Parameters,
    mean: np.ndarray,
    batch: PackedBatch,
    config: TransformerConfig,
    text_count: int,
) -> tuple[jax.Array, Callable[[jax.Array], tuple[_Parameters]]]:
    """Return the scores, and their vector-Jacobian product."""

    def apply_model(parameters: _Parameters) -> jax.Array:
        vectors = encode_batch(parameters["layers"], batch, config, text_count)
        weights, bias = parameters["head"]
        return normalize_rows(vectors - mean) @ weights + bias

    return jax.vjp(apply_model, parameters)


@partial(jax.jit, static_argnums=0, donate_argnums=2)
def _update_parameters(
    settings: OptimizerSettings,
    parameters: _Parameters,
    optimizer_state: optax.OptState,
    pull_back: Callable[[jax.Array], tuple[_Parameters]],
    score_gradient: jax.Array,
    rate: float,
) -> tuple[_Parameters, optax.OptState]:
    [gradient] = pull_back(score_gradient)
    updates, optimizer_state = settings.create_optimizer().update(gradient, optimizer_state)
    return optax.apply_updates(parameters, optax.tree.scale(rate, updates)), optimizer_state
