"""What the definitions of fields and of entity labels share: known values, a pattern and a type."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import regex

from askless.core import limits
from askless.core.errors import InputError, format_names
from askless.core.spans import Span
from askless.features.typed_fields import ValueParser, validate_value_type

PATTERN_TIMEOUT_SECONDS = 1


@dataclass(frozen=True)
class LabelDefinition:
    """The base class of definitions. A subclass adds the fields `pattern`, `values` and `type`."""

    noun: ClassVar[str]
    """What messages call it."""

    name: str

    if TYPE_CHECKING:  # Each subclass has its own order of parameters.

        @property
        def pattern(self) -> str | None: ...
        @property
        def values(self) -> Sequence[str]: ...
        @property
        def type(self) -> str | None: ...

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError(f"a {self.noun}'s name must be a non-empty string, not {self.name!r}")
        if not isinstance(self.values, Iterable) or isinstance(self.values, str):
            raise InputError(f"the values of {self.name!r} must be a list of strings")
        object.__setattr__(self, "values", tuple(map(str, self.values)))
        try:
            regex.compile(self.pattern or "")
        except (regex.error, TypeError) as error:
            raise InputError(f"the pattern of {self.name!r} is malformed: {error}") from None
        validate_value_type(self.type)

    @cached_property
    def compiled_pattern(self) -> regex.Pattern[str]:
        """Match it within `report_slow_pattern`, with `PATTERN_TIMEOUT_SECONDS`."""
        return regex.compile(self.pattern or "")

    @contextmanager
    def report_slow_pattern(self) -> Iterator[None]:
        """Raise the timeout of a match as an `InputError`."""
        try:
            yield
        except TimeoutError:
            raise InputError(f"the pattern of {self.name!r} is too slow: simplify it") from None


def convert_definitions[D: LabelDefinition](definition_type: type[D], entries: object) -> list[D]:
    """Validate an iterable of names, instances of `definition_type` or mappings of its arguments.

    Raises
    ------
    InputError
        If an entry is invalid, a name is repeated, or there are too few or too many entries.
    """
    noun = definition_type.noun
    if isinstance(entries, str) or not isinstance(entries, Iterable):
        raise InputError(f"{noun}s must be a list of {noun} names, not {entries!r}")
    converted = [_convert_entry(definition_type, entry) for entry in entries]
    name_counts = Counter(definition.name for definition in converted)
    if repeated := [name for name, count in name_counts.items() if count > 1]:
        raise InputError(f"the {noun} {format_names(repeated)} is named twice")
    if not 0 < len(converted) <= limits.MAX_FIELDS:
        raise InputError(f"there must be 1 to {limits.MAX_FIELDS} {noun}s, not {len(converted)}")
    return converted


def join_patterns(first: str, second: str) -> str:
    """Return a pattern that matches what either does."""
    # A branch reset group keeps the numbers of each pattern's backreferences.
    return first if first == second else f"(?|(?:{first})|(?:{second}))"


def fit_value_parsers(
    definitions: Iterable[LabelDefinition], answers: Iterable[tuple[str, Sequence[Span]]]
) -> dict[str, ValueParser]:
    """Return the parser of each typed label, from texts and their answered spans."""
    value_types = {entry.name: entry.type for entry in definitions if entry.type is not None}
    examples = defaultdict(list)
    for text, spans in answers if value_types else ():
        for span in spans:
            examples[span.label].append(text[span.start : span.end])
    return {name: ValueParser.fit(kind, examples[name]) for name, kind in value_types.items()}


def _convert_entry[D: LabelDefinition](definition_type: type[D], entry: object) -> D:
    if isinstance(entry, definition_type):
        return entry
    try:
        return definition_type(**(entry if isinstance(entry, Mapping) else {"name": entry}))
    except TypeError as error:
        raise InputError(f"invalid {definition_type.noun} {entry!r}: {error}") from None
