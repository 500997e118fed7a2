"""Read and write model files: safetensors with a JSON tree. Reading runs no code from the file.

The tensor ``askless`` holds the format version and a CRC-32 of the other tensors. The tensor
``tree`` holds UTF-8 JSON, in which scalars and lists are literal and each object is one of:

- ``{"array": name}``: the tensor with that name;
- ``{"table": {"array": name}}``: a dataframe of strings, whose tensor is the JSON of its columns;
- ``{"dict": {key: node}}``: a dictionary;
- ``{"type": tag, "fields": {key: node}}``: a dataclass registered with `stored_type`.
"""

import json
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import polars as pl
import safetensors.numpy

from askless.core.errors import ProjectError
from askless.io.atomic import write_atomically
from askless.storage.stored_types import TYPES_BY_CLASS, TYPES_BY_TAG
from askless.storage.tree import JsonTree
from askless.storage.v1_model import upgrade_tree

FORMAT_VERSION = 2
_HEADER_TENSOR = "askless"
_TREE_TENSOR = "tree"

type TypeImporter = Callable[[str], object]


def write_model_file(path: str | PathLike[str], value: object) -> None:
    """Write `value` to `path` atomically. See `serialize_model` for the supported types."""
    content = serialize_model(value)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


def read_model_file(path: str | PathLike[str], import_types: TypeImporter | None = None) -> Any:
    """Return the value in the model file at `path`. See `deserialize_model` for the details."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise ProjectError(f"can't read {path}: {error.strerror or error}") from None
    return deserialize_model(content, str(path), import_types)


def serialize_model(value: object) -> bytes:
    """Return the content of a model file that holds `value`.

    Parameters
    ----------
    value : object
        A tree of stored types, arrays, dataframes of strings, dictionaries with string keys,
        lists, tuples and scalars. Tuples are read back as lists.

    Raises
    ------
    ProjectError
        If `value` contains any other type, such as a scikit-learn estimator.
    """
    tensors: dict[str, np.ndarray] = {}
    tensors[_TREE_TENSOR] = _encode_json(_encode_node(value, tensors))
    header = np.array([FORMAT_VERSION, _compute_checksum(tensors, FORMAT_VERSION)], np.int64)
    return bytes(safetensors.numpy.save({**tensors, _HEADER_TENSOR: header}))


def deserialize_model(content: bytes, name: str, import_types: TypeImporter | None = None) -> Any:
    """Return the value in the content of a model file of format 1 or 2.

    Parameters
    ----------
    content : bytes
    name : str
        The subject of error messages, usually the file's path.
    import_types : callable, optional
        Called with the prefix of each tag that is not registered, to import the module that
        registers it. A tag is resolved before the tags nested in it. The prefix comes from the
        file, so the callable must ignore any that it does not recognize.

    Raises
    ------
    ProjectError
        If `content` is damaged, is not a model file, or was written by a newer release.
    """
    try:
        tensors = safetensors.numpy.load(content)
        version, checksum = tensors.pop(_HEADER_TENSOR)[:2]
        if version > FORMAT_VERSION:
            raise ProjectError(f"{name} was saved by a newer askless: upgrade to open it")
        if checksum != _compute_checksum(tensors, version):
            raise ProjectError(f"{name} is damaged: its checksum is wrong")
        tree = json.loads(tensors[_TREE_TENSOR].tobytes())
        decoder = _TreeDecoder(tensors, name, import_types)
        return decoder.decode_node(upgrade_tree(tree) if version == 1 else tree)
    except (
        safetensors.SafetensorError,
        pl.exceptions.PolarsError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ):
        raise ProjectError(f"{name} isn't an askless project or model, or is damaged") from None


def _encode_node(value: object, tensors: dict[str, np.ndarray]) -> JsonTree:
    """Return the tree of `value`, and add its arrays to `tensors`."""
    if stored := TYPES_BY_CLASS.get(type(value)):
        field_nodes = {
            key: _encode_node(getattr(value, attribute_name), tensors)
            for key, attribute_name in stored.attribute_names.items()
        }
        return {"type": stored.tag, "fields": field_nodes}
    match value:
        case np.ndarray():
            tensor_name = str(len(tensors))
            tensors[tensor_name] = np.ascontiguousarray(value)
            return {"array": tensor_name}
        case pl.DataFrame():
            return {"table": _encode_node(_encode_json(value.to_dict(as_series=False)), tensors)}
        case dict():
            return {"dict": {key: _encode_node(child, tensors) for key, child in value.items()}}
        case list() | tuple():
            return [_encode_node(child, tensors) for child in value]
        case np.generic():
            return value.item()
        case str() | int() | float() | None:
            return value
    raise ProjectError(
        f"a {type(value).__name__} can't be saved without pickle: "
        "keep the project, and predict from it"
    )


class _TreeDecoder:
    """Builds the value that a format 2 tree describes."""

    def __init__(
        self, tensors: Mapping[str, np.ndarray], name: str, import_types: TypeImporter | None
    ) -> None:
        self._tensors = tensors
        self._name = name
        self._import_types = import_types

    def decode_node(self, node: JsonTree) -> object:
        match node:
            case list():
                return [self.decode_node(child) for child in node]
            case {"array": str(tensor_name)}:
                return self._tensors[tensor_name]
            case {"table": {"array": str(tensor_name)}}:
                columns = json.loads(self._tensors[tensor_name].tobytes())
                return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))
            case {"dict": dict(children)}:
                return {key: self.decode_node(child) for key, child in children.items()}
            case {"type": str(tag), "fields": dict(field_nodes)}:
                return self._decode_dataclass(tag, field_nodes)
            case dict():
                raise ValueError(f"malformed node with the keys {list(node)}")
        return node

    def _decode_dataclass(self, tag: str, field_nodes: Mapping[str, JsonTree]) -> object:
        if tag not in TYPES_BY_TAG and self._import_types is not None:
            self._import_types(tag.partition(".")[0])
        if (stored := TYPES_BY_TAG.get(tag)) is None:
            raise self._create_upgrade_error(f"type {tag!r}")
        if unknown_keys := field_nodes.keys() - stored.attribute_names.keys():
            raise self._create_upgrade_error(f"key {min(unknown_keys)!r} in {tag!r}")
        arguments = {
            stored.attribute_names[key]: self.decode_node(child)
            for key, child in field_nodes.items()
        }
        return stored.cls(**arguments)

    def _create_upgrade_error(self, subject: str) -> ProjectError:
        return ProjectError(f"{self._name} has the unknown {subject}: upgrade askless to open it")


def _encode_json(value: object) -> np.ndarray:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def _compute_checksum(tensors: Mapping[str, np.ndarray], version: int) -> int:
    """Return the CRC-32 of each tensor's shape, data and, from format 2 on, name and dtype."""
    checksum = 0
    for name, tensor in sorted(tensors.items()):
        metadata = str(tensor.shape) if version == 1 else f"{name} {tensor.dtype} {tensor.shape}"
        checksum = crc32(tensor.tobytes(), crc32(metadata.encode(), checksum))
    return checksum
