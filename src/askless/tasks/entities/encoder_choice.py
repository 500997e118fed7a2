"""The resolution of the `features` option into the stored name of a token encoder."""

import logging
import os

import polars as pl

from askless.core.errors import InputError
from askless.encoders.language import detect_other_language, sample_texts
from askless.encoders.registry import (
    ENGLISH_TOKEN_MODEL,
    MULTILINGUAL_TOKEN_DOWNLOAD_MB,
    MULTILINGUAL_TOKEN_MODEL,
    get_encoder,
    get_token_encoder,
)

WORD_FEATURES = "words"

logger = logging.getLogger(__name__)


def resolve_token_encoder(
    features: str | os.PathLike[str], texts: pl.Series, model: str
) -> str | None:
    """Return the name under which `features` always gives the same vectors, or None for "words".

    The hidden Markov `model` reads only words, so for it "auto" is None too.

    Raises
    ------
    InputError
        If `features` is unknown.
    EncoderError
        If a Hub name can't be resolved, or the encoder has no token vectors.
    """
    if isinstance(features, os.PathLike):
        features = os.path.abspath(features)
    if not isinstance(features, str):
        raise InputError(
            f"features must be 'auto', 'words', a Hub name or a directory, not {features!r}"
        )
    if features == WORD_FEATURES or (features == "auto" and model == "hmm"):
        return None
    name = _choose_default_encoder(texts) if features == "auto" else features
    return get_token_encoder(get_encoder(name).name).name


def load_token_encoder(name: str | None) -> str:
    """Download the encoder if there is one, and return the value of `features` to store."""
    if name is not None:
        get_token_encoder(name).embed_words([])
    return name or WORD_FEATURES


def _choose_default_encoder(texts: pl.Series) -> str:
    if (estimate := detect_other_language(sample_texts(texts))) is None:
        return ENGLISH_TOKEN_MODEL.location
    logger.warning(
        "About %.0f%% of the texts are not in English (mostly %r), so the encoder is %s, a %d MB "
        "download on first use. For the English one, use --features %s.",
        100 * estimate.fraction,
        estimate.language,
        MULTILINGUAL_TOKEN_MODEL.location,
        MULTILINGUAL_TOKEN_DOWNLOAD_MB,
        ENGLISH_TOKEN_MODEL.location,
    )
    return MULTILINGUAL_TOKEN_MODEL.location
