"""The registry of dataclasses that a model file can contain.

A file stores a class's tag and keys, never its Python names, so classes and attributes can be
renamed. Changing a tag or a key changes the file format.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields

_TAG_PATTERN = re.compile(r"[a-z][a-z0-9_]*\.[a-z][a-z0-9_]*")


@dataclass(frozen=True)
class StoredType:
    """A registered dataclass with its tag and its map from stored key to attribute name."""

    tag: str
    cls: type
    attribute_names: Mapping[str, str]


TYPES_BY_TAG: dict[str, StoredType] = {}
TYPES_BY_CLASS: dict[type, StoredType] = {}


def stored_type[T](tag: str, attribute_names: Mapping[str, str]) -> Callable[[type[T]], type[T]]:
    """Return a class decorator that lets model files contain a dataclass.

    Apply it above ``@dataclass``.

    Parameters
    ----------
    tag : str
        A permanent name of the form ``prefix.name``. The prefix is the name of the task, or else
        of the package, that defines the class.
    attribute_names : mapping of str to str
        The attribute name for each stored key. A key that is added after a release needs a
        default in the dataclass, which applies to the files that lack the key.

    Raises
    ------
    TypeError
        If the class is not a dataclass, or `attribute_names` does not name each field once.
    ValueError
        If `tag` is malformed or belongs to another class.
    """
    if not _TAG_PATTERN.fullmatch(tag):
        raise ValueError(f"tag {tag!r} must have the form 'prefix.name', in lower case")

    def register_class(cls: type[T]) -> type[T]:
        field_names = sorted(field.name for field in fields(cls))  # type: ignore[arg-type]
        if (mapped_names := sorted(attribute_names.values())) != field_names:
            raise TypeError(
                f"the keys of {tag!r} map to {mapped_names}, "
                f"but the fields of {cls.__name__} are {field_names}"
            )
        # Reloading a module registers a new class under the same qualified name.
        existing = TYPES_BY_TAG.get(tag)
        if existing and _get_qualified_name(existing.cls) != _get_qualified_name(cls):
            raise ValueError(f"tag {tag!r} already belongs to {_get_qualified_name(existing.cls)}")
        TYPES_BY_TAG[tag] = TYPES_BY_CLASS[cls] = StoredType(tag, cls, dict(attribute_names))
        return cls

    return register_class


def _get_qualified_name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"
