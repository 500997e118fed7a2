"""Adapt an object with only `name` and `encode` to the `Encoder` protocol."""

import secrets
from collections.abc import Sequence
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from askless.core.errors import EncoderError
from askless.encoders.interface import Encoder, MinimalEncoder

PROBE_TEXTS = (
    "The quick brown fox jumps over the lazy dog.",
    "Please refund order 1234567890: it was not delivered, and I want my money back!",
    "How do we know which of these people will have time for a new account in this city?",
    "Größe, café, año, привет, 你好, مرحبا",
)


class EncoderAdapter:
    """An `Encoder` that delegates to a user's object and supplies the members that it lacks.

    Parameters
    ----------
    encoder : MinimalEncoder
        Its own `fingerprint` and `latin_script_only` are used if it has them.
    """

    def __init__(self, encoder: MinimalEncoder) -> None:
        self.name = encoder.name
        self.latin_script_only = bool(getattr(encoder, "latin_script_only", False))
        self._encoder = encoder
        self._instance_id = secrets.token_hex(16)

    @property
    def fingerprint(self) -> str:
        """The cache key, recomputed on each access because weights can be updated in place.

        A memoised key would store the updated weights' vectors under the previous weights' key,
        where they would outlive the process. Declaring a `fingerprint` avoids the probe.
        """
        declared = getattr(self._encoder, "fingerprint", None)
        version = declared if isinstance(declared, str) else self._hash_probe_vectors()
        return f"{self.name}:{version}"

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one vector per text.

        Raises
        ------
        EncoderError
            If the result's shape is not (text count, dimension count).
        """
        vectors = np.asarray(self._encoder.encode(texts), np.float32)
        if vectors.ndim != 2 or len(vectors) != len(texts):
            raise EncoderError(
                f"encoder {self.name!r} returned shape {vectors.shape} for {len(texts)} texts: "
                f"expected ({len(texts)}, dimension count)"
            )
        return vectors

    def _hash_probe_vectors(self) -> str:
        # A lookup table rejects the probe texts or maps them all to one default vector. That
        # doesn't identify its weights, so its vectors are not shared with any other adapter.
        try:
            vectors = self.encode(list(PROBE_TEXTS))
        except EncoderError, LookupError, ValueError:
            return self._instance_id
        if (vectors == vectors[0]).all():
            return self._instance_id
        return sha256(vectors.tobytes()).hexdigest()


def adapt_encoder(encoder: MinimalEncoder) -> Encoder:
    """Return `encoder` if it implements `Encoder`, or else an `EncoderAdapter` around it."""
    return encoder if isinstance(encoder, Encoder) else EncoderAdapter(encoder)
