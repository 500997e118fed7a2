"""Cache fitted feature pipelines on disk, so that a project reopens without a refit."""

from contextlib import suppress
from hashlib import blake2b

import numpy as np
import polars as pl

from askless.core.cache import open_cache
from askless.core.errors import EncoderError, ProjectError
from askless.encoders.registry import get_stored_encoder
from askless.features.hyperparameters import DEFAULT_HYPERPARAMETERS, Hyperparameters
from askless.features.items import Items
from askless.features.pipeline import FeaturePipeline
from askless.storage.model_file import deserialize_model, serialize_model

_FIT_VERSION = 1
"""Part of the cache key. Increment it whenever a change to the code alters a fit."""
_MIN_CACHED_ROW_COUNT = 2_000


def load_or_fit_pipeline(
    sample: Items,
    encoder_name: str | None,
    seed: int,
    hyperparameters: Hyperparameters = DEFAULT_HYPERPARAMETERS,
) -> FeaturePipeline:
    """Return the feature pipeline of `sample`, from the cache if it was fitted before.

    Parameters
    ----------
    sample : Items
        Pipelines of matrices and of small samples are not cached.
    encoder_name : str or None
        A registered encoder, or None for term features only.
    seed : int
    hyperparameters : Hyperparameters, optional

    Returns
    -------
    FeaturePipeline

    Raises
    ------
    InputError
        If `encoder_name` is not registered.
    EncoderError
        If the encoder fails.
    """
    rng = np.random.default_rng(seed)
    if not isinstance(sample, pl.Series | pl.DataFrame) or len(sample) < _MIN_CACHED_ROW_COUNT:
        return FeaturePipeline.fit(sample, encoder_name, rng, hyperparameters)
    key = _compute_key(sample, encoder_name, seed, hyperparameters)
    # An unusable cache or a damaged entry only costs a refit.
    with suppress(EncoderError, ProjectError), open_cache() as cache:
        if content := cache.read_entries([key]).get(key):
            return deserialize_model(content, "the cached feature pipeline")
    pipeline = FeaturePipeline.fit(sample, encoder_name, rng, hyperparameters)
    with suppress(EncoderError, ProjectError), open_cache() as cache:
        cache.write_entries({key: serialize_model(pipeline)})
    return pipeline


def _compute_key(
    sample: pl.Series | pl.DataFrame,
    encoder_name: str | None,
    seed: int,
    hyperparameters: Hyperparameters,
) -> bytes:
    """Hash every input of a fit, with the encoder's fingerprint and `_FIT_VERSION`."""
    fingerprint = encoder_name and get_stored_encoder(encoder_name).fingerprint
    settings = (_FIT_VERSION, encoder_name, fingerprint, seed, hyperparameters, type(sample))
    digest = blake2b(repr(settings).encode(), digest_size=16)
    digest.update(pl.DataFrame(sample).write_json().encode())
    return digest.digest()
