"""Lazy access to a safetensors file under the names that `Checkpoint` documents."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from askless.core.errors import EncoderError
from askless.encoders.families import Family

_WORD_EMBEDDINGS = "embeddings.word_embeddings.weight"
_HEADER_LENGTH_BYTES = 8
_FLOAT_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class SafetensorsWeights(Mapping[str, NDArray[np.float32]]):
    """A model's weights, converted on each access.

    The file is memory-mapped, so only the rows of `embeddings.word` that texts use are read.
    That matrix is 80% of a multilingual model, and the library's own reader would copy it.

    Parameters
    ----------
    path : Path
    family : Family
    layer_count : int

    Raises
    ------
    EncoderError
        If the file is invalid or lacks a tensor.
    """

    def __init__(self, path: Path, family: Family, layer_count: int) -> None:
        try:
            safe_open(path, "numpy")  # validates the header against the file's size
            content = np.asarray(np.memmap(path, np.uint8, "r"))
        except (OSError, SafetensorError) as error:
            raise EncoderError(f"can't read {path} ({error}): replace that file") from None
        start = _HEADER_LENGTH_BYTES + int(content[:_HEADER_LENGTH_BYTES].view("<u8")[0])
        self._entries = _normalize_names(json.loads(content[_HEADER_LENGTH_BYTES:start].tobytes()))
        self._data = content[start:]
        # Every layer has several tensors, so a larger count fails below without being expanded.
        self._sources = _list_sources(family, min(layer_count, len(self._entries)))
        for sources in self._sources.values():
            for source in sources:
                if self._entries.get(source, {}).get("dtype") not in _FLOAT_DTYPES:
                    raise EncoderError(f"{path} has no floating-point tensor named {source!r}")

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        first, *others = (self._read_tensor(source) for source in self._sources[name])
        if others and name == "embeddings.position":
            return first + others[0][0]
        tensor = np.concatenate([first, *others]) if others else first
        return tensor.T if name.endswith(".weight") else tensor

    def __contains__(self, name: object) -> bool:
        return name in self._sources

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)

    def _read_tensor(self, source: str) -> NDArray[np.float32]:
        entry = self._entries[source]
        content = self._data[slice(*entry["data_offsets"])]
        tensor = content.view(_FLOAT_DTYPES[entry["dtype"]]).reshape(entry["shape"])
        if entry["dtype"] == "BF16":  # the upper half of a float32
            return (tensor.astype(np.uint32) << 16).view(np.float32)
        return tensor.astype(np.float32, copy=False)


def _normalize_names(header: dict[str, Any]) -> dict[str, Any]:
    """Remove the prefix that a task head adds, such as "bert.", and rename TensorFlow's norms."""
    word_name = next((name for name in header if name.endswith(_WORD_EMBEDDINGS)), "")
    prefix = word_name.removesuffix(_WORD_EMBEDDINGS)
    return {
        name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): entry
        for name, entry in header.items()
    }


def _list_sources(family: Family, layer_count: int) -> dict[str, list[str]]:
    """Return the names of the file's tensors that form each weight."""
    sources = {
        "embeddings.word": [_WORD_EMBEDDINGS],
        "embeddings.position": ["embeddings.position_embeddings.weight"],
        "embeddings.norm.scale": ["embeddings.LayerNorm.weight"],
        "embeddings.norm.bias": ["embeddings.LayerNorm.bias"],
    }
    if family.has_token_types:
        sources["embeddings.position"].append("embeddings.token_type_embeddings.weight")
    if family.has_relative_bias:
        sources["relative_bias"] = ["encoder.relative_attention_bias.weight"]
    for index in range(layer_count):
        for module, own_name in family.modules.items():
            target = "qkv" if module in ("query", "key", "value") else module
            multiplier = "scale" if module.endswith("_norm") else "weight"
            for parameter, own_parameter in ((multiplier, "weight"), ("bias", "bias")):
                sources.setdefault(f"layers.{index}.{target}.{parameter}", []).append(
                    f"{family.layer_prefix}.{index}.{own_name}.{own_parameter}"
                )
    return sources
