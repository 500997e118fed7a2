"""A model file that holds its text encoders, and so predicts offline."""

from collections.abc import Iterator
from dataclasses import dataclass

from askless.encoders.registry import get_checkpoint_name, get_stored_encoder
from askless.prediction.bundled_encoders import BundledEncoder, pack_encoder, unpack_encoder
from askless.storage.stored_types import TYPES_BY_CLASS, stored_type

_ENCODER_KEY = "encoder_name"
"""The key under which every stored type names its encoder."""
_LAYER_KEYS = ("layers", "layer_weights")
"""A stored type with one of these keys reads or replaces layers, so it needs the checkpoint."""


@stored_type("prediction.bundle", {"model": "model", "encoders": "encoders"})
@dataclass(frozen=True, eq=False)
class ModelBundle:
    """A pipeline or a predictor, with the files of each encoder that it names."""

    model: object
    encoders: list[BundledEncoder]

    def __post_init__(self) -> None:
        if not all(isinstance(encoder, BundledEncoder) for encoder in self.encoders):
            raise TypeError("encoders must be a list of BundledEncoder")


def pack_bundle(model: object) -> ModelBundle:
    """Return `model`, a tree of stored types, with its encoders. See `pack_encoder` for errors."""
    names = dict.fromkeys(_iter_encoder_names(model))
    return ModelBundle(model, [pack_encoder(name, get_stored_encoder(name)) for name in names])


def unpack_bundle(content: object) -> object:
    """Return the model in a model file's `content`, and install its encoders if it has any."""
    if not isinstance(content, ModelBundle):
        return content
    for encoder in content.encoders:
        unpack_encoder(encoder)
    return content.model


def _iter_encoder_names(node: object) -> Iterator[str]:
    """Yield the name of each encoder that a tree of stored types runs."""
    if stored := TYPES_BY_CLASS.get(type(node)):
        values = {key: getattr(node, name) for key, name in stored.attribute_names.items()}
        if name := values.get(_ENCODER_KEY):
            yield get_checkpoint_name(name) if values.keys() & _LAYER_KEYS else name
        node = values
    if isinstance(node, dict | list | tuple):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _iter_encoder_names(child)
