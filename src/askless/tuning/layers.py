"""The forward pass of post-norm transformer layers, in JAX."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import jax
import jax.numpy as jnp

from askless.encoders.checkpoint import TransformerConfig
from askless.tuning.batches import PackedBatch

type LayerWeights = Mapping[str, jax.Array]
"""The weights of one layer, named as in `Checkpoint` without the prefix `layers.{i}.`."""

_ACTIVATIONS: dict[str, Callable[[jax.Array], jax.Array]] = {
    "gelu": partial(jax.nn.gelu, approximate=False),
    "gelu_tanh": jax.nn.gelu,
    "relu": jax.nn.relu,
}
_NORM_EPSILON = 1e-12


def encode_batch(
    layers: Sequence[LayerWeights], batch: PackedBatch, config: TransformerConfig, text_count: int
) -> jax.Array:
    """Apply `layers`, and return pooled unit vectors of shape (`text_count`, hidden size).

    The vectors of texts that `batch` lacks are zero.
    """
    states = jnp.reshape(batch.hidden_states, (-1, config.hidden_size))
    for weights in layers:
        states = _apply_layer(weights, states, jnp.asarray(batch.attention_bias), config)
    indices = jnp.ravel(batch.pooling_indices)
    if config.pooling == "max":
        pooled = jax.ops.segment_max(states, indices, text_count)
        return normalize_rows(jnp.where(jnp.isfinite(pooled), pooled, 0))
    return normalize_rows((indices == jnp.arange(text_count)[:, None]) @ states)


def normalize_rows(vectors: jax.Array) -> jax.Array:
    """Scale each row to unit length. The gradient is finite at zero."""
    return vectors * jax.lax.rsqrt(jnp.square(vectors).sum(axis=1, keepdims=True) + _NORM_EPSILON)


def _apply_layer(
    weights: LayerWeights, states: jax.Array, attention_bias: jax.Array, config: TransformerConfig
) -> jax.Array:
    def apply_linear(name: str, inputs: jax.Array) -> jax.Array:
        return inputs @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def apply_norm(name: str, inputs: jax.Array) -> jax.Array:
        centred = inputs - inputs.mean(axis=1, keepdims=True)
        variances = jnp.square(centred).mean(axis=1, keepdims=True)
        standardized = centred * jax.lax.rsqrt(variances + config.layer_norm_epsilon)
        return standardized * weights[f"{name}.scale"] + weights[f"{name}.bias"]

    row_count, _, row_length, _ = attention_bias.shape
    projections = apply_linear("qkv", states).reshape(
        row_count, row_length, 3, config.head_count, -1
    )
    queries, keys, values = projections.transpose(2, 0, 3, 1, 4)
    scores = queries @ keys.swapaxes(2, 3) * queries.shape[3] ** -0.5 + attention_bias
    attended = (jax.nn.softmax(scores) @ values).swapaxes(1, 2).reshape(states.shape)
    states = apply_norm("attention_norm", states + apply_linear("attention_output", attended))
    activations = _ACTIVATIONS[config.activation](apply_linear("intermediate", states))
    return apply_norm("output_norm", states + apply_linear("output", activations))
