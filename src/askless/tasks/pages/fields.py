"""The fields to extract from pages."""

from collections import Counter
from collections.abc import Iterable, Mapping

from askless.core import limits
from askless.core.errors import InputError, format_names, lookup_option
from askless.features.typed_fields import validate_value_type
from askless.io.columns import RESERVED_PREFIX


def validate_fields(fields: object, types: Mapping[str, str] | None = None) -> list[str]:
    """Return the field names as a list, given the declared type of some of them.

    Raises
    ------
    InputError
        If a name is blank, reserved or repeated, there are too few or too many, or an entry of
        `types` is unknown.
    """
    if isinstance(fields, str) or not isinstance(fields, Iterable):
        raise InputError(f"fields must be a list of field names, not {fields!r}")
    names = list(fields)
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"a field's name must be a non-empty string, not {name!r}")
        if name.startswith(RESERVED_PREFIX):
            raise InputError(f"the field {name!r} must not start with {RESERVED_PREFIX}")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"the field {format_names(repeated)} is named twice")
    if not 0 < len(names) <= limits.MAX_FIELDS:
        raise InputError(f"there must be 1 to {limits.MAX_FIELDS} fields, not {len(names)}")
    if not isinstance(types, Mapping | None):
        raise InputError(f"types must map field names to types, not {types!r}")
    for name, value_type in (types or {}).items():
        lookup_option("field", name, dict.fromkeys(names))
        validate_value_type(value_type)
    return names
