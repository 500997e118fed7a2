"""A transformer encoder's architecture and weights, under names that every family shares."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from askless.core.errors import EncoderError

type Activation = Literal["gelu", "gelu_tanh", "relu"]
type Pooling = Literal["mean", "cls", "max"]
type Weights = Mapping[str, NDArray[np.float32]]

_MAX_RELATIVE_DISTANCE = 128


@dataclass(frozen=True)
class TransformerConfig:
    """The settings of a post-norm transformer encoder with absolute positions.

    Attributes
    ----------
    layer_count, head_count, hidden_size : int
    layer_norm_epsilon : float
    activation : {"gelu", "gelu_tanh", "relu"}
        "gelu" is the exact function, and "gelu_tanh" its approximation.
    position_offset : int
        The row of `embeddings.position` for the first token.
    pooling : {"mean", "cls", "max"}
        How the last layer's vectors, special tokens included, become the text's vector.
    prefix : str
        Prepended to every text.
    max_token_count : int
        The length at which a text is truncated, prefix and special tokens included.
    normalizes : bool
        Whether the pooled vector is scaled to unit length.
    lowercases : bool
        Whether texts are lowercased before the tokenizer receives them.
    """

    layer_count: int
    head_count: int
    hidden_size: int
    layer_norm_epsilon: float
    activation: Activation
    position_offset: int
    pooling: Pooling
    prefix: str
    max_token_count: int
    normalizes: bool = False
    lowercases: bool = False


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """A configuration and its float32 weights.

    Attributes
    ----------
    config : TransformerConfig
    weights : Mapping[str, numpy.ndarray]
        Arrays may be read-only, and are read from the file on each access. The names are:

        - `embeddings.word`, `embeddings.position` (which includes token type 0) and
          `embeddings.norm.{scale,bias}`;
        - `relative_bias`, of shape (buckets, heads), in MPNet only;
        - `layers.{i}.{qkv,attention_output,intermediate,output}.{weight,bias}`, where a weight
          has shape (inputs, outputs), and the outputs of `qkv` are queries, keys, then values;
        - `layers.{i}.{attention_norm,output_norm}.{scale,bias}`.
    """

    config: TransformerConfig
    weights: Weights

    def with_weights(self, replacements: Weights) -> Self:
        """Return a checkpoint in which `replacements` override the weights of the same names.

        Raises
        ------
        EncoderError
            If a name is unknown, or an array has another shape or a non-finite value.
        """
        for name, array in replacements.items():
            if name not in self.weights:
                raise EncoderError(f"the encoder has no weight named {name!r}")
            if array.shape != (expected := self.weights[name].shape):
                raise EncoderError(f"weight {name!r} has shape {array.shape}: expected {expected}")
            if not np.isfinite(array).all():
                raise EncoderError(f"weight {name!r} has a value that is not finite")
        return replace(self, weights=ChainMap(dict(replacements), self.weights))  # type: ignore[arg-type]


def compute_relative_bias(table: NDArray[np.float32], length: int) -> NDArray[np.float32]:
    """Return the bias that MPNet adds to every layer's scaled attention scores.

    Half of the buckets are for keys after the query. In each direction, half hold one distance
    each, and the others grow logarithmically up to a distance of 128, as in T5.

    Parameters
    ----------
    table : numpy.ndarray
        The weight `relative_bias`, of shape (buckets, heads).
    length : int
        The token count.

    Returns
    -------
    numpy.ndarray
        Shape (heads, length, length), indexed by head, query and key.
    """
    direction_size = len(table) // 2
    exact_count = direction_size // 2
    offsets = np.arange(length) - np.arange(length)[:, None]
    distances = np.abs(offsets)
    # Base 2 is exact at the bucket boundaries that are powers of two.
    octaves = np.log2(np.maximum(distances, 1) / exact_count)
    fractions = octaves / np.log2(_MAX_RELATIVE_DISTANCE / exact_count)
    logarithmic = exact_count + (fractions * (direction_size - exact_count)).astype(np.int64)
    buckets = np.where(distances < exact_count, distances, logarithmic.clip(max=direction_size - 1))
    return np.take(table.T, buckets + direction_size * (offsets > 0), axis=1)
