"""Text and token vectors from any supported transformer."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from askless.core.errors import AsklessError, EncoderError
from askless.core.parallel import map_threads, split_range
from askless.encoders.checkpoint import Checkpoint, TransformerConfig, Weights
from askless.encoders.inference import CheckpointRunner, OnnxFileRunner, Runner
from askless.encoders.model_files import ModelFiles
from askless.encoders.sources import ModelSource

NUMERICS_VERSION = 1
"""Increment it when a change to tokenising, quantisation or pooling alters the vectors."""
_TOKENS_PER_BATCH = 512
_MIN_NORM = 1e-12


@dataclass(frozen=True, eq=False)
class TokenVectors:
    """One text's tokens, without special tokens, the prefix and whitespace.

    Attributes
    ----------
    vectors : numpy.ndarray
        Shape (tokens, requested layers * hidden size), with the layers side by side.
    offsets : numpy.ndarray
        Shape (tokens, 2): each token's start and end in the text, in code points. Tokens that
        divide a character share its span.
    is_truncated : bool
        Whether the text reached the model's limit, so that its end may have no tokens.
    """

    vectors: NDArray[np.float32]
    offsets: NDArray[np.int64]
    is_truncated: bool


class TransformerEncoder:
    """An `Encoder` for BERT, RoBERTa, XLM-R, DistilBERT and MPNet. Obtain one from `get_encoder`.

    Nothing is downloaded or loaded until it is needed. Any member but `name` and `fingerprint`
    raises `EncoderError` if that fails. A text's vectors never depend on the other texts.

    Parameters
    ----------
    files : ModelFiles
    replacements : Mapping[str, numpy.ndarray], optional
        Weights that override the checkpoint's.
    latin_script_only : bool, optional
        By default it is inferred from the vocabulary.
    """

    def __init__(
        self,
        files: ModelFiles,
        replacements: Weights | None = None,
        latin_script_only: bool | None = None,
    ) -> None:
        self._files = files
        self._replacements = dict(replacements or {})
        self._latin_script_only = latin_script_only

    @cached_property
    def name(self) -> str:
        """The location and its revision, with the digest of any replaced weights."""
        return f"{self._files.source.location}@{self._version}"

    @property
    def fingerprint(self) -> str:
        """The cache key. The files need not be present."""
        return f"transformer:{NUMERICS_VERSION}:{self._version}"

    @property
    def latin_script_only(self) -> bool:
        """Whether the vocabulary has few tokens of other scripts."""
        if self._latin_script_only is None:
            self._latin_script_only = self._files.tokenizer.has_latin_vocabulary()
        return self._latin_script_only

    @property
    def source(self) -> ModelSource:
        """Where the model's files are."""
        return self._files.source

    @property
    def config(self) -> TransformerConfig:
        """The architecture, pooling and prefix."""
        return self._files.config

    @cached_property
    def checkpoint(self) -> Checkpoint:
        """The float32 weights. It raises `EncoderError` if the model has only an ONNX file."""
        return self._files.checkpoint.with_weights(self._replacements)

    def with_weights(self, replacements: Weights) -> TransformerEncoder:
        """Return this model with some weights replaced, and its own name and fingerprint.

        Parameters
        ----------
        replacements : Mapping[str, numpy.ndarray]
            By the names that `Checkpoint` documents. They are copied, and validated on first use.
        """
        copies = {
            name: np.array(array, np.float32, order="C") for name, array in replacements.items()
        }
        return TransformerEncoder(self._files, self._replacements | copies, self._latin_script_only)

    def tokenize_texts(self, texts: Sequence[str]) -> list[NDArray[np.int64]]:
        """Return each text's token ids, with the prefix, special tokens and truncation applied."""
        tokenizer = self._files.tokenizer
        return [tokenizer.tokenize_text(text) for text in texts]

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one vector per text, with shape (text count, hidden size)."""
        config = self.config
        vectors = self._run_batches(
            self.tokenize_texts(texts),
            (config.layer_count,),
            lambda states: _pool_states(states[0], config),
        )
        return np.array(vectors, np.float32).reshape(len(texts), config.hidden_size)

    def encode_tokens(
        self, texts: Sequence[str], layers: Sequence[int] = (-1,)
    ) -> list[TokenVectors]:
        """Return each text's token vectors and character offsets.

        Parameters
        ----------
        texts : Sequence[str]
            Each is truncated at `config.max_token_count` tokens.
        layers : Sequence[int], default (-1,)
            Indices of hidden states: 0 is the normalised embeddings, and -1 the last layer.

        Returns
        -------
        list[TokenVectors]
        """
        token_ids = self.tokenize_texts(texts)
        states = self._run_batches(
            token_ids, self._resolve_layers(layers), lambda states: np.concatenate(states, axis=2)
        )
        results = []
        for text, ids, vectors in zip(texts, token_ids, states, strict=True):
            offsets = self._files.tokenizer.compute_offsets(text, ids)
            has_characters = offsets[:, 0] < offsets[:, 1]
            is_truncated = len(ids) >= self.config.max_token_count
            results.append(
                TokenVectors(vectors[has_characters], offsets[has_characters], is_truncated)
            )
        return results

    def embed_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        """Return the mean input embedding of each word's pieces. No layer is built or run.

        The shape is (word count, hidden size). A word without pieces gets zeros.
        """
        embeddings, tokenizer = self.checkpoint.weights["embeddings.word"], self._files.tokenizer
        self._files.source.check_unchanged()
        vectors = np.zeros((len(words), self.config.hidden_size), np.float32)
        for index, word in enumerate(words):
            if piece_ids := tokenizer.tokenize_word(word):
                vectors[index] = embeddings[piece_ids].sum(axis=0) / len(piece_ids)
        return vectors

    def compute_hidden_states(
        self, token_ids: Sequence[NDArray[np.int64]], layer_count: int
    ) -> list[NDArray[np.float32]]:
        """Return the output of the first `layer_count` layers for each text.

        Parameters
        ----------
        token_ids : Sequence[numpy.ndarray]
            As `tokenize_texts` returns them.
        layer_count : int
            With 0, the result is the normalised embeddings.

        Returns
        -------
        list[numpy.ndarray]
            Each has shape (length, hidden size).
        """
        layers = self._resolve_layers([layer_count])
        return self._run_batches(token_ids, layers, lambda states: states[0])

    @cached_property
    def _version(self) -> str:
        if not self._replacements:
            return self._files.source.revision
        digest = sha256()
        for name, array in sorted(self._replacements.items()):
            digest.update(f"{name}{array.shape}".encode())
            digest.update(array.data)
        return f"{self._files.source.revision}+{digest.hexdigest()[:32]}"

    @cached_property
    def _runner(self) -> Runner:
        if self._replacements or self._files.has_checkpoint:
            return CheckpointRunner(self.checkpoint)
        return OnnxFileRunner(self._files.weights_path, self.config)

    def _resolve_layers(self, layers: Sequence[int]) -> tuple[int, ...]:
        state_count = self.config.layer_count + 1
        if not layers or not all(-state_count <= index < state_count for index in layers):
            raise EncoderError(
                f"layers must be indices from {-state_count} to {state_count - 1}, not {layers}"
            )
        return tuple(index % state_count for index in layers)

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except AsklessError, MemoryError:
            raise
        except Exception as error:  # ONNX Runtime's exceptions have no base class of their own
            raise EncoderError(
                f"can't run the text encoder {self._files.source.location} ({error}): check "
                "that its weights, config.json and tokenizer.json are of the same model"
            ) from error

    def _run_batches(
        self,
        token_ids: Sequence[NDArray[np.int64]],
        output_layers: tuple[int, ...],
        reduce_states: Callable[[Sequence[NDArray[np.float32]]], NDArray[np.float32]],
    ) -> list[NDArray[np.float32]]:
        """Return each text's row of `reduce_states`. Equal lengths are batched, unpadded."""
        indices_by_length = defaultdict(list)
        for index, ids in enumerate(token_ids):
            indices_by_length[len(ids)].append(index)
        batches = [
            indices[rows]
            for length, indices in indices_by_length.items()
            for rows in split_range(len(indices), max(_TOKENS_PER_BATCH // max(length, 1), 1))
        ]
        self._files.source.check_unchanged()  # the embeddings are read from the file on each use
        with self._translate_errors():
            runner = self._runner

        def run_batch(indices: list[int]) -> NDArray[np.float32]:
            batch_ids = np.array([token_ids[index] for index in indices], np.int64)
            with self._translate_errors():
                return reduce_states(runner.run_batch(batch_ids, output_layers))

        results: dict[int, NDArray[np.float32]] = {}
        for indices, rows in zip(batches, map_threads(run_batch, batches), strict=True):
            results.update(zip(indices, rows, strict=True))
        return [results[index] for index in range(len(token_ids))]


def _pool_states(states: NDArray[np.float32], config: TransformerConfig) -> NDArray[np.float32]:
    """Reduce shape (texts, length, hidden size) to (texts, hidden size)."""
    match config.pooling:
        case "mean":
            vectors = states.mean(axis=1)
        case "max":
            vectors = states.max(axis=1)
        case "cls":
            vectors = states[:, 0].copy()
    if config.normalizes:
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), _MIN_NORM)
    return vectors
