"""The label scores of a fine-tuned encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from askless.encoders.cache import encode_with_cache
from askless.encoders.interface import Encoder
from askless.encoders.registry import get_tunable_encoder
from askless.storage.stored_types import stored_type
from askless.tuning.head import LinearHead


@stored_type(
    "classify.tuned_model",
    {
        "encoder_name": "encoder_name",
        "layer_weights": "layer_weights",
        "head": "head",
        "max_character_count": "max_character_count",
    },
)
@dataclass(frozen=True, eq=False)
class TunedModel:
    """An encoder with replaced upper layers, and a linear head. It runs on ONNX Runtime.

    Attributes
    ----------
    encoder_name : str
        The encoder that supplies the tokenizer, the embeddings and the lower layers.
    layer_weights : dict
        The replaced arrays of `Checkpoint.weights`, in half precision.
    head : LinearHead
        Has one output for each label.
    max_character_count : int
        The length of the prefix of a text that it reads.
    """

    encoder_name: str
    layer_weights: dict[str, np.ndarray]
    head: LinearHead
    max_character_count: int

    def compute_scores(self, texts: Sequence[str], cache_vectors: bool) -> np.ndarray:
        """Return the scores, of shape (texts, labels)."""
        prefixes = [text[: self.max_character_count] for text in texts]
        return self.head.compute_scores(encode_with_cache(self._encoder, prefixes, cache_vectors))

    def __reduce__(self) -> tuple[type[TunedModel], tuple[object, ...]]:
        """Leave out the compiled encoder, which a Dask worker builds again."""
        return TunedModel, (
            self.encoder_name,
            self.layer_weights,
            self.head,
            self.max_character_count,
        )

    @cached_property
    def _encoder(self) -> Encoder:
        return get_tunable_encoder(self.encoder_name).with_weights(self.layer_weights)


def blend_scores(frozen: np.ndarray, tuned: np.ndarray, tuned_weight: float) -> np.ndarray:
    """Return the weighted mean of two models' scores, which is a product of experts."""
    return frozen + tuned_weight * (tuned - frozen)


@stored_type(
    "classify.tuning",
    {
        "model": "model",
        "full_weight": "full_weight",
        "item_indices": "item_indices",
        "label_states": "label_states",
    },
)
@dataclass(frozen=True, eq=False)
class Tuning:
    """A tuned model with the answers that it was trained on. No saved predictor holds those.

    Attributes
    ----------
    model : TunedModel
    full_weight : float
        The weight of its scores against the frozen model's, while no answer is newer.
    item_indices : numpy.ndarray of shape (answered items,)
        Ascending.
    label_states : numpy.ndarray of shape (answered items, labels)
    """

    model: TunedModel
    full_weight: float
    item_indices: np.ndarray
    label_states: np.ndarray

    def is_supported_by(self, item_indices: np.ndarray, label_states: np.ndarray) -> bool:
        """Return whether all that it was trained on still follows from these answers."""
        is_trained = np.isin(item_indices, self.item_indices)
        if is_trained.sum() < len(self.item_indices):
            return False
        is_known = self.label_states != 0
        return bool((label_states[is_trained][is_known] == self.label_states[is_known]).all())

    def compute_weight(self, answered_count: int) -> float:
        """Return the weight of its scores, which falls as later answers accumulate."""
        return self.full_weight * min(len(self.item_indices) / max(answered_count, 1), 1)
