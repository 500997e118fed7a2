"""Cache vectors by encoder fingerprint and text."""

import threading
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from hashlib import blake2b

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from askless.core.cache import open_cache
from askless.core.parallel import split_range
from askless.core.progress import show_progress
from askless.encoders.adapter import adapt_encoder
from askless.encoders.interface import MinimalEncoder

_BATCH_SIZE = 500
STORED_DTYPE = "<f2"
_MEMORY_LIMIT_BYTES = 64_000_000

_unstored_vectors = LRUCache[bytes, bytes](_MEMORY_LIMIT_BYTES, getsizeof=len)
"""Vectors that must not reach the disk, so that predicting for the same texts again is fast."""
_memory_lock = threading.Lock()

BYPASS_CACHE = ContextVar("bypass_cache", default=False)
"""Set in a server's threads: no cache is read or filled, so memory stays constant."""


def encode_with_cache(
    encoder: MinimalEncoder, texts: Sequence[str], store: bool = True
) -> NDArray[np.float32]:
    """Return the texts' vectors, encoding only those that are not cached.

    Parameters
    ----------
    encoder : MinimalEncoder
    texts : Sequence[str]
    store : bool, default True
        Whether to cache new vectors. Each batch is committed, so an interrupted run resumes.
        If false, the disk cache is neither created nor modified, and they are kept in memory.

    Returns
    -------
    numpy.ndarray
        Shape (text count, dimension count). Values have half precision, cached or not.

    Raises
    ------
    EncoderError
        If the encoder or the cache is unusable.
    """
    if not len(texts):
        return encode_with_cache(encoder, [""], store=False)[:0]
    encoder = adapt_encoder(encoder)
    values = compute_with_cache(
        encoder.fingerprint,
        texts,
        lambda indices: [
            vector.tobytes()
            for vector in np.asarray(encoder.encode([texts[i] for i in indices]), STORED_DTYPE)
        ],
        store,
    )
    vectors = np.frombuffer(b"".join(values), STORED_DTYPE)
    return vectors.reshape(len(texts), -1).astype(np.float32)


def compute_with_cache(
    namespace: str,
    names: Sequence[str],
    compute_values: Callable[[list[int]], Sequence[bytes]],
    store: bool,
    memory: LRUCache[bytes, bytes] | None = None,
    batch_size: int = _BATCH_SIZE,
) -> list[bytes]:
    """Return the value of each of `names`, computing only those that are not cached.

    Parameters
    ----------
    namespace : str
        With a name, it must determine the value.
    names : Sequence[str]
    compute_values : callable
        Returns the values at some indices of `names`.
    store : bool
        As for `encode_with_cache`.
    memory : LRUCache, optional
        It also holds the new values. By default a shared one holds those that are not stored.
    batch_size : int
        The number of names between two commits, and between two cancellation points.
    """
    remembers = memory is not None or not store
    memory = _unstored_vectors if memory is None else memory
    if BYPASS_CACHE.get():
        batches = (list(range(len(names))[rows]) for rows in split_range(len(names), batch_size))
        return [value for indices in batches if indices for value in compute_values(indices)]
    prefix, results = blake2b(namespace.encode()).digest(), []
    with (
        open_cache(writable=store) as cache,
        show_progress("Encoding texts", total=len(names)) as advance,
    ):
        for rows in split_range(len(names), batch_size):
            keys = [
                blake2b(prefix + name.encode(), digest_size=16).digest() for name in names[rows]
            ]
            values = cache.read_entries(keys)
            with _memory_lock:
                remembered = {
                    key: memory[key]
                    for key in keys
                    if remembers and key in memory and key not in values
                }
            values |= remembered
            missing = {
                key: index for index, key in enumerate(keys, rows.start) if key not in values
            }
            computed = compute_values(list(missing.values())) if missing else []
            new_values = dict(zip(missing, computed, strict=True))
            cache.write_entries(remembered | new_values)
            with _memory_lock:
                memory.update(new_values if remembers else {})
            values |= new_values
            results += [values[key] for key in keys]
            advance(len(keys))
    return results
