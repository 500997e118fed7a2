"""The protocols that text encoders implement."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray


class MinimalEncoder(Protocol):
    """The members that a user's encoder must have. `adapt_encoder` supplies the others."""

    @property
    def name(self) -> str:
        """The identifier that projects and model files store."""

    def encode(self, texts: Sequence[str], /) -> ArrayLike:
        """Return one vector per text, with shape (text count, dimension count)."""


@runtime_checkable
class Encoder(MinimalEncoder, Protocol):
    """A text encoder whose outputs can be cached."""

    @property
    def fingerprint(self) -> str:
        """The cache key. It must change whenever `encode` would return different vectors."""

    @property
    def latin_script_only(self) -> bool:
        """Whether vectors are down-weighted by the text's fraction of non-Latin letters."""

    def encode(self, texts: Sequence[str], /) -> NDArray[np.float32]:
        """Return one vector per text, with shape (text count, dimension count)."""
