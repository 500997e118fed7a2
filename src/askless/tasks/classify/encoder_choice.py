"""The resolution of the `features` option into an encoder's stored name."""

import logging
import os

import numpy as np
import polars as pl

from askless.core.errors import InputError
from askless.encoders.interface import MinimalEncoder
from askless.encoders.language import detect_other_language
from askless.encoders.registry import (
    DEFAULT_ENCODER_NAME,
    ENCODERS,
    MULTILINGUAL_DOWNLOAD_MB,
    MULTILINGUAL_MODEL,
    get_encoder,
    register_encoder,
)
from askless.features.items import Items
from askless.features.schema import InputSchema

LANGUAGE_SAMPLE_SIZE = 300

logger = logging.getLogger(__name__)

type Features = str | os.PathLike[str] | MinimalEncoder


def resolve_encoder_name(features: Features, items: Items, is_joint: bool) -> str | None:
    """Return the name under which `features` always gives the same vectors.

    Parameters
    ----------
    features : str, path-like or encoder
        As `Classifier` documents it. An encoder is registered.
    items : Items
        The pool, whose language decides "auto".
    is_joint : bool
        Whether the model is the joint one. The others use word features by default.

    Returns
    -------
    str or None
        None for word features only.

    Raises
    ------
    InputError
        If `features` is unknown.
    EncoderError
        If a Hub name can't be resolved.
    """
    if isinstance(features, os.PathLike):
        features = os.path.abspath(features)
    elif not isinstance(features, str) and hasattr(features, "encode"):
        register_encoder(features)
        return features.name
    if features == "words" or (features == "auto" and not is_joint):
        return None
    if features == "auto":
        return choose_default_encoder(items)
    try:
        if isinstance(features, str):
            return features if features in ENCODERS else get_encoder(features).name
    except InputError:
        pass
    names = ", ".join(map(repr, ["auto", "words", *ENCODERS]))
    raise InputError(
        f"unknown features {features!r}: choose from {names}, a Hub name such as "
        "'intfloat/e5-small-v2', or an existing directory"
    )


def choose_default_encoder(items: Items) -> str:
    """Return the English encoder's name, or log a warning and return the multilingual one's."""
    if not isinstance(items, pl.Series | pl.DataFrame):
        return DEFAULT_ENCODER_NAME
    # The sample doesn't depend on the learner's seed, so neither does the encoder.
    sample_size = min(len(items), LANGUAGE_SAMPLE_SIZE)
    sample = items[np.random.default_rng(0).choice(len(items), sample_size, replace=False)]
    texts = InputSchema.fit(sample).parse(sample).texts
    estimate = None if texts is None else detect_other_language(tuple(texts.drop_nulls()))
    if estimate is None:
        return DEFAULT_ENCODER_NAME
    logger.warning(
        "About %.0f%% of the texts are not in English (mostly %r), so the encoder is %s, a %d MB "
        'download on first use. For the English one, use --features minilm (features="minilm").',
        100 * estimate.fraction,
        estimate.language,
        MULTILINGUAL_MODEL.location,
        MULTILINGUAL_DOWNLOAD_MB,
    )
    return get_encoder(MULTILINGUAL_MODEL.location + "@" + MULTILINGUAL_MODEL.revision).name
