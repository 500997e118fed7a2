"""Validation of arguments that come from JSON or from keyword options."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Real

from pydantic import ValidationError, validate_call

from askless.core.errors import InputError


@contextmanager
def translate_validation_errors(subject: str) -> Iterator[None]:
    """Raise pydantic's first error in the block as an `InputError` about `subject`."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        location = ".".join(map(str, first["loc"]))
        raise InputError(f"{subject}: {location}: {first['msg']}") from None


def call_with_validation[T](
    function: Callable[..., T],
    subject: str,
    arguments: Sequence[object],
    keywords: Mapping[str, object],
) -> T:
    """Call `function`, or raise `InputError` if the arguments don't match its annotations."""
    with translate_validation_errors(subject):
        return validate_call(function)(*arguments, **keywords)


def validate_share(name: str, value: object) -> float:
    """Return `value` as a float, or raise `InputError` unless it is strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{name} must be a number between 0 and 1, such as 0.95, not {value!r}")
    return float(value)
