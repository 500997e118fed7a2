"""The default encoder for English: all-MiniLM-L6-v2, quantised, on ONNX Runtime."""

import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from askless.core.errors import EncoderError
from askless.core.parallel import map_threads, split_range
from askless.encoders.hub import download_file
from askless.encoders.runtime import create_session
from askless.encoders.sources import hash_file

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FILE_DIGESTS = {
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}
"""The SHA-256 digest of each file at `REVISION`."""
MAX_TOKEN_COUNT = 256
MAX_CHARACTER_COUNT = 4_000
_TEXTS_PER_TASK = 16


class MiniLM:
    """Mean-pooled all-MiniLM-L6-v2, read from `directory` or `ASKLESS_ENCODER`, or downloaded."""

    name = "minilm"
    latin_script_only = True

    def __init__(self, directory: str | None = None) -> None:
        self._directory = directory

    @property
    def fingerprint(self) -> str:
        """The truncation limits and the model files' digests. The files need not be present."""
        directory = self._get_directory()
        digests = [
            _get_file_digest(Path(directory, filename), pinned) if directory else pinned
            for filename, pinned in FILE_DIGESTS.items()
        ]
        return f"{self.name}:{MAX_TOKEN_COUNT}:{MAX_CHARACTER_COUNT}:{':'.join(digests)}"

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one 384-dimensional vector per text.

        Raises
        ------
        EncoderError
            If the model files can't be downloaded or loaded.
        """
        encode_text = _load_model(self._get_directory(), self.fingerprint)
        batches = map_threads(
            lambda rows: [encode_text(text) for text in texts[rows]],
            split_range(len(texts), _TEXTS_PER_TASK),
        )
        return np.array([vector for batch in batches for vector in batch], np.float32)

    def find_files(self) -> dict[str, Path]:
        """Return the path of each of `FILE_DIGESTS`, after any download."""
        return _find_files(self._get_directory())

    def _get_directory(self) -> str | None:
        return self._directory or os.environ.get("ASKLESS_ENCODER")


def _find_files(directory: str | None) -> dict[str, Path]:
    return {
        name: Path(directory, name) if directory else download_file(REPOSITORY, REVISION, name)
        for name in FILE_DIGESTS
    }


def _get_file_digest(path: Path, default: str) -> str:
    """Return the file's digest, or `default` if it is unreadable: then nothing can be encoded."""
    try:
        return hash_file(path)
    except OSError:
        return default


@lru_cache(maxsize=1)
def _load_model(directory: str | None, _fingerprint: str) -> Callable[[str], NDArray[np.float32]]:
    """Return a function that encodes one text. A new `_fingerprint` reloads the files."""
    import tokenizers

    tokenizer_path, weights_path = _find_files(directory).values()
    try:
        tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer_path))
        session = create_session(weights_path)
    except Exception as error:  # both libraries raise bare Exception
        raise EncoderError(
            f"can't load the text encoder from {tokenizer_path.parent} ({error}): "
            "replace or delete that directory, or use --features words"
        ) from None
    tokenizer.padding = None
    tokenizer.truncation = tokenizers.Truncation(MAX_TOKEN_COUNT)
    compiled_tokenizer = tokenizer.compile()

    # Quantisation ranges are computed per batch. A batch size of 1 keeps each vector
    # independent of the other texts, and needs no padding.
    def encode_text(text: str) -> NDArray[np.float32]:
        ids = np.array([compiled_tokenizer.encode(text[:MAX_CHARACTER_COUNT]).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return session.run(None, inputs)[0][0].mean(axis=0)

    return encode_text
