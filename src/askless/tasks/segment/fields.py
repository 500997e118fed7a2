"""The fields to extract, with their constraints and known values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import regex

from askless.core.errors import InputError
from askless.sequence.label_definitions import (
    PATTERN_TIMEOUT_SECONDS,
    LabelDefinition,
    convert_definitions,
)
from askless.storage.stored_types import stored_type


@stored_type(
    "segment.field",
    {
        "name": "name",
        "once": "once",
        "required": "required",
        "pattern": "pattern",
        "values": "values",
        "closed": "closed",
        "type": "type",
    },
)
@dataclass(frozen=True)
class Field(LabelDefinition):
    """A field's name, with constraints that every predicted parse satisfies.

    Parameters
    ----------
    name : str
    once : bool
        Whether the field occurs at most once in a string.
    required : bool
        Whether the field occurs in every string that has a span which it accepts.
    pattern : str, optional
        A regular expression that each of the field's spans matches in full.
    values : sequence of str
        Known values, which the model learns from.
    closed : bool
        Whether the field takes only `values`, ignoring case and punctuation.
    type : {"date", "date-dmy", "date-mdy", "number", "amount"}, optional
        Tables then have a normalised column after the field's own.

    Raises
    ------
    InputError
        If `name` is blank, `pattern` is malformed, or the field is `closed` without `values`.
    """

    noun = "field"

    once: bool = False
    required: bool = False
    pattern: str | None = None
    values: Sequence[str] = ()
    closed: bool = False
    type: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.closed and not self.values:
            raise InputError(f"the values of {self.name!r} must be a list of strings")

    @property
    def has_value_constraint(self) -> bool:
        """Whether `accepts_value` can return False."""
        return self.pattern is not None or self.closed

    def accepts_value(self, value: str) -> bool:
        """Return whether `value` satisfies `pattern` and `closed`.

        Raises
        ------
        InputError
            If matching `pattern` times out.
        """
        if self.closed and _normalize_value(value) not in self._normalized_values:
            return False
        if self.pattern is None:
            return True
        with self.report_slow_pattern():
            return bool(self.compiled_pattern.fullmatch(value, timeout=PATTERN_TIMEOUT_SECONDS))

    @cached_property
    def _normalized_values(self) -> set[str]:
        return set(map(_normalize_value, self.values))


def as_fields(fields: object) -> list[Field]:
    """Validate an iterable of names, `Field` objects or mappings of `Field` arguments."""
    return convert_definitions(Field, fields)


def _normalize_value(value: str) -> str:
    return regex.sub(r"\W+", " ", value.casefold()).strip()
