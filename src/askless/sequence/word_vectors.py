"""A transformer's vectors for the tokens of a `TokenBatch`: the means of their word pieces."""

from collections.abc import Sequence

import numpy as np
from cachetools import LRUCache
from scipy import sparse

from askless.encoders.cache import STORED_DTYPE, compute_with_cache
from askless.encoders.transformer import TransformerEncoder
from askless.sequence.passages import Passage
from askless.sequence.tokenizer import TokenBatch

_VERSION = 1
"""Increment it when a change to tokenization, context or pooling alters the vectors."""
_CONTEXT_CHARACTERS = 100
_CACHE_BATCH_SIZE = 200
_MEMORY_LIMIT_BYTES = 400_000_000
_OVERLAP_FRACTION = 0.25
"""The part of a truncated text that is encoded again, as the context of the remainder."""

_recent_vectors = LRUCache[bytes, bytes](_MEMORY_LIMIT_BYTES, getsizeof=len)


def encode_words(
    encoder: TransformerEncoder,
    layers: Sequence[int],
    passages: Sequence[Passage],
    tokens: TokenBatch,
    store: bool,
) -> np.ndarray:
    """Return the vector of each token. The encoder also reads the text around each passage.

    Parameters
    ----------
    encoder : TransformerEncoder
    layers : sequence of int
        The hidden states to put side by side.
    passages : sequence of Passage
    tokens : TokenBatch
        The tokens of the passages' own texts, with `keep_punctuation`.
    store : bool
        Whether new vectors go to the disk cache, or only to a memory cache.

    Returns
    -------
    ndarray of shape (token_count, len(layers) * hidden_size)
        Half precision. A passage's rows don't depend on the other passages.
    """
    windows = [passage.add_context(_CONTEXT_CHARACTERS) for passage in passages]
    starts = [
        passage.start - window.start for passage, window in zip(passages, windows, strict=True)
    ]

    def compute_values(indices: list[int]) -> list[bytes]:
        texts = [windows[index].text for index in indices]
        bounds = [tokens.bounds[tokens.get_token_slice(index)] + starts[index] for index in indices]
        return [rows.tobytes() for rows in pool_word_pieces(encoder, layers, texts, bounds)]

    names = [
        f"{start}+{passage.end - passage.start}:{window.text}"
        for start, passage, window in zip(starts, passages, windows, strict=True)
    ]
    namespace = f"words:{_VERSION}:{encoder.fingerprint}:{list(layers)}"
    values = compute_with_cache(
        namespace, names, compute_values, store, _recent_vectors, _CACHE_BATCH_SIZE
    )
    width = len(layers) * encoder.config.hidden_size
    return np.frombuffer(b"".join(values), STORED_DTYPE).reshape(tokens.token_count, width)


def pool_word_pieces(
    encoder: TransformerEncoder,
    layers: Sequence[int],
    texts: Sequence[str],
    bounds: Sequence[np.ndarray],
) -> list[np.ndarray]:
    """Return for each text the vectors of the sorted ranges in its array of `bounds`.

    A text with more word pieces than the encoder reads is encoded in overlapping windows.
    """
    # With a leading space, a byte-level vocabulary has the usual pieces for the first word.
    spaced_texts = [f" {text}" for text in texts]
    results = []
    for text, ranges, pieces in zip(
        texts, bounds, encoder.encode_tokens(spaced_texts, layers), strict=True
    ):
        offsets = pieces.offsets - 1
        vectors = (build_pooling_matrix(ranges, offsets) @ pieces.vectors).astype(STORED_DTYPE)
        if pieces.is_truncated and len(ranges) > 1:
            # The last word that was read may lack pieces. At least one word is consumed.
            read_count = int(np.searchsorted(ranges[:, 1], offsets[:, 1].max(initial=0)))
            kept_count = min(max(read_count, 1), len(ranges) - 1)
            restart = max(kept_count - int(_OVERLAP_FRACTION * kept_count), 1)
            start = ranges[restart, 0]
            [tail] = pool_word_pieces(encoder, layers, [text[start:]], [ranges[restart:] - start])
            vectors[kept_count:] = tail[kept_count - restart :]
        results.append(vectors)
    return results


def build_pooling_matrix(ranges: np.ndarray, piece_offsets: np.ndarray) -> sparse.csr_array:
    """Return the matrix that averages the pieces which overlap each range. Both are sorted."""
    first = np.searchsorted(piece_offsets[:, 1], ranges[:, 0], side="right")
    counts = np.maximum(np.searchsorted(piece_offsets[:, 0], ranges[:, 1]) - first, 0)
    row_offsets = np.r_[0, np.cumsum(counts)]
    columns = np.repeat(first - row_offsets[:-1], counts) + np.arange(row_offsets[-1])
    weights = 1 / np.repeat(counts, counts).astype(np.float32)
    return sparse.csr_array((weights, columns, row_offsets), (len(ranges), len(piece_offsets)))
