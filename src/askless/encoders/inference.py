"""Run a checkpoint or an ONNX file on token ids."""

import threading
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from askless.core.errors import EncoderError
from askless.encoders.checkpoint import Checkpoint, TransformerConfig, compute_relative_bias
from askless.encoders.runtime import create_session

_MAX_SESSION_COUNT = 2


class Runner(Protocol):
    """Computes hidden states. Threads can share it."""

    def run_batch(
        self, token_ids: NDArray[np.int64], output_layers: tuple[int, ...]
    ) -> Sequence[NDArray[np.float32]]:
        """Return the hidden states after each number of layers in `output_layers`.

        `token_ids` has shape (texts, length), and each result (texts, length, hidden size).
        """


class CheckpointRunner:
    """A `Runner` that builds a quantised graph for each set of outputs, on first use."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._sessions = LRUCache[tuple[int, ...], Any](_MAX_SESSION_COUNT)
        self._lock = threading.Lock()

    def run_batch(
        self, token_ids: NDArray[np.int64], output_layers: tuple[int, ...]
    ) -> Sequence[NDArray[np.float32]]:
        """See `Runner.run_batch`."""
        length, weights = token_ids.shape[1], self._checkpoint.weights
        words, positions = self._embeddings
        inputs = {"hidden": words[token_ids] + positions[:length]}
        if max(output_layers) and "relative_bias" in weights:
            inputs["attention_bias"] = compute_relative_bias(weights["relative_bias"], length)[None]
        return self._get_session(output_layers).run(None, inputs)

    @cached_property
    def _embeddings(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        weights, offset = self._checkpoint.weights, self._checkpoint.config.position_offset
        return weights["embeddings.word"], weights["embeddings.position"][offset:]

    def _get_session(self, output_layers: tuple[int, ...]) -> Any:
        from askless.encoders.graph import build_graph

        with self._lock:
            if output_layers not in self._sessions:
                graph = build_graph(self._checkpoint, range(max(output_layers)), output_layers)
                # The optimiser would substitute SkipLayerNormalization, which is slower.
                self._sessions[output_layers] = create_session(graph, optimize=False)
            return self._sessions[output_layers]


class OnnxFileRunner:
    """A `Runner` for an exported model, whose first output is its last layer's hidden states."""

    def __init__(self, path: Path, config: TransformerConfig) -> None:
        self._path = path
        self._config = config
        self._session = create_session(path)
        self._input_names = [item.name for item in self._session.get_inputs()]

    def run_batch(
        self, token_ids: NDArray[np.int64], output_layers: tuple[int, ...]
    ) -> Sequence[NDArray[np.float32]]:
        """See `Runner.run_batch`."""
        if set(output_layers) != {self._config.layer_count}:
            raise EncoderError(
                f"{self._path} outputs only its last layer: other layers need model.safetensors"
            )
        # The file may compute quantisation ranges per batch, so each text is run by itself.
        return [np.concatenate([self._run_text(ids[None]) for ids in token_ids])] * len(
            output_layers
        )

    def _run_text(self, ids: NDArray[np.int64]) -> NDArray[np.float32]:
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        states = self._session.run(
            None, {name: inputs[name] for name in self._input_names if name in inputs}
        )[0]
        if states.shape != (*ids.shape, self._config.hidden_size):
            raise EncoderError(
                f"the first output of {self._path} has shape {states.shape}: "
                "expected (texts, tokens, hidden size). Export it for feature extraction"
            )
        return states.astype(np.float32, copy=False)
