"""The encoders that a project or a saved model can name."""

import os
import re
from functools import lru_cache
from pathlib import Path

from askless.core.errors import EncoderError, InputError, format_names, lookup_option
from askless.encoders import hub
from askless.encoders.adapter import adapt_encoder
from askless.encoders.interface import Encoder, MinimalEncoder
from askless.encoders.minilm import MiniLM
from askless.encoders.model_files import ModelFiles
from askless.encoders.sources import DIGEST_LENGTH, DirectorySource, HubSource, ModelSource
from askless.encoders.transformer import TransformerEncoder

DEFAULT_ENCODER_NAME = MiniLM.name
ENGLISH_MODEL = HubSource(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
)
MULTILINGUAL_MODEL = HubSource(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
MULTILINGUAL_DOWNLOAD_MB = 480
ENGLISH_TOKEN_MODEL = HubSource(
    "FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b"
)
MULTILINGUAL_TOKEN_MODEL = HubSource(
    "FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
)
MULTILINGUAL_TOKEN_DOWNLOAD_MB = 1_120
ENCODERS: dict[str, Encoder] = {MiniLM.name: MiniLM()}
"""The registered encoders."""
BUNDLED_ENCODERS: dict[str, Encoder] = {}
"""The encoders of the loaded bundles, by stored name. They replace a download or a directory."""

_PINNED_REVISIONS = {
    model.location: model.revision
    for model in (ENGLISH_MODEL, MULTILINGUAL_MODEL, ENGLISH_TOKEN_MODEL, MULTILINGUAL_TOKEN_MODEL)
}
_LATIN_SCRIPT_ONLY: dict[ModelSource, bool] = {ENGLISH_MODEL: True, MULTILINGUAL_MODEL: False}
"""Known in advance, so that cached vectors are usable without the files."""
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w./-]*))?", re.ASCII)
_DIRECTORY_NAME = re.compile(rf"(.+)@([0-9a-f]{{{DIGEST_LENGTH}}})", re.DOTALL)
_MAX_LOADED_MODEL_COUNT = 4


def register_encoder(encoder: MinimalEncoder) -> None:
    """Make an encoder available as `features=encoder.name`, and to models saved with it.

    Parameters
    ----------
    encoder : MinimalEncoder
        An object with `name` and `encode(texts)`. It replaces any encoder of that name. Its
        vectors are cached by its `fingerprint` string, or else by a hash of its outputs on
        fixed probe texts.
    """
    ENCODERS[encoder.name] = adapt_encoder(encoder)


def get_encoder(name: str) -> Encoder:
    """Return the encoder that `name` identifies. Its files are loaded on first use.

    Parameters
    ----------
    name : str
        A registered name, a directory, or a Hub name such as "intfloat/e5-small-v2", optionally
        followed by "@" and a revision.

    Returns
    -------
    Encoder
        Its `name` is the one to store. It holds the commit hash, or the absolute path and the
        files' digest, so it gives the same vectors later, from any working directory.

    Raises
    ------
    InputError
        If `name` has none of those forms. No request is made.
    EncoderError
        If a Hub name without a commit hash is not cached and can't be resolved.
    """
    return ENCODERS[name] if name in ENCODERS else _get_transformer(_resolve_source(name))


def get_stored_encoder(name: str) -> Encoder:
    """Return the encoder that a project or a model file names. No file is read, or request made.

    Only a registered name or a name with its revision is accepted, so the result depends on
    neither the working directory nor the Hub's latest commit.

    Raises
    ------
    InputError
        If `name` is neither.
    """
    if name in BUNDLED_ENCODERS:
        return BUNDLED_ENCODERS[name]
    if name not in ENCODERS and (source := _parse_pinned_name(name)):
        return _get_transformer(source)
    return lookup_option("encoder", name, ENCODERS)


def get_tunable_encoder(name: str) -> TransformerEncoder:
    """Return the encoder whose `checkpoint` fine-tuning starts from.

    For "minilm", which is a quantised file, that is the float32 model it was made from.

    Raises
    ------
    InputError
        If `name` is not a stored name.
    EncoderError
        If it names a user's own object, which has no checkpoint.
    """
    return _require_transformer(name, "can't be fine-tuned")


def get_token_encoder(name: str) -> TransformerEncoder:
    """Return the encoder that gives token vectors. It raises as `get_tunable_encoder` does."""
    return _require_transformer(name, "has no token vectors")


def get_checkpoint_name(name: str) -> str:
    """Return the stored name of the model that has the float32 layers of the encoder `name`."""
    is_quantized = isinstance(ENCODERS.get(name), MiniLM)
    return f"{ENGLISH_MODEL.location}@{ENGLISH_MODEL.revision}" if is_quantized else name


def _require_transformer(name: str, problem: str) -> TransformerEncoder:
    encoder = get_stored_encoder(get_checkpoint_name(name))
    if not isinstance(encoder, TransformerEncoder):
        raise EncoderError(f"the encoder {name!r} {problem}: use a Hub name or a model's directory")
    return encoder


@lru_cache(maxsize=_MAX_LOADED_MODEL_COUNT)
def _get_transformer(source: ModelSource) -> TransformerEncoder:
    return TransformerEncoder(ModelFiles(source), latin_script_only=_LATIN_SCRIPT_ONLY.get(source))


def _parse_pinned_name(name: str) -> ModelSource | None:
    hub_match = _HUB_NAME.fullmatch(name)
    if hub_match and hub.COMMIT_HASH.fullmatch(hub_match[2] or ""):
        return HubSource(hub_match[1], hub_match[2])
    if (match := _DIRECTORY_NAME.fullmatch(name)) and os.path.isabs(match[1]):
        return DirectorySource(match[1], match[2])
    return None


def _resolve_source(name: str) -> ModelSource:
    if source := _parse_pinned_name(name):  # first, so that no local directory can shadow it
        return source
    if os.path.isdir(path := os.path.expanduser(name)):
        return DirectorySource.from_path(Path(path))
    if hub_match := _HUB_NAME.fullmatch(name):
        repository, revision = hub_match.groups()
        revision = revision or _PINNED_REVISIONS.get(repository, "main")
        return HubSource(repository, hub.resolve_revision(repository, revision))
    raise InputError(
        f"unknown encoder {name!r}: choose from {format_names(ENCODERS)}, a Hub name such as "
        "'intfloat/e5-small-v2', or a model's directory"
    )
