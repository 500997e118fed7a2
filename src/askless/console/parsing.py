"""Command-line parsing that never discards a repeated option."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, override

import typer
from typer.core import TyperCommand, TyperOption

from askless.core.errors import InputError

if TYPE_CHECKING:
    from typer._click import Context

_ORDER_KEY = "askless.option_order"


class StrictCommand(TyperCommand):
    """A command that rejects a repeated single-value option. Typer would keep the last value."""

    @override
    def parse_args(self, ctx: Context, args: list[str]) -> list[str]:
        _, _, occurrences = self.make_parser(ctx).parse_args(list(args))
        options = [parameter for parameter in occurrences if isinstance(parameter, TyperOption)]
        for option, count in Counter(options).items():
            if count > 1 and not (option.multiple or option.is_flag):
                ctx.fail(f"Option {option.opts[0]} was given {count} times: give it only once.")
        ctx.meta[_ORDER_KEY] = [option.name for option in options]
        return super().parse_args(ctx, args)


def order_as_typed[T](context: typer.Context, values: Mapping[str, Iterable[T]]) -> Iterator[T]:
    """Interleave the values of repeatable options in command-line order.

    Parameters
    ----------
    context : typer.Context
        The context of a `StrictCommand`.
    values : Mapping[str, Iterable[T]]
        For each parameter name, one value per occurrence of its option.

    Returns
    -------
    Iterator[T]
    """
    iterators = {name: iter(option_values) for name, option_values in values.items()}
    return (next(iterators[name]) for name in context.meta[_ORDER_KEY] if name in iterators)


def check_unique_keys(flag: str, keys: Iterable[str]) -> None:
    """Raise `InputError` if the option `flag` assigns to one of `keys` more than once."""
    for key, count in Counter(keys).items():
        if count > 1:
            raise InputError(f"{flag} was given {count} times for {key!r}: give it only once")


def split_assignments(flag: str, assignments: Iterable[str] | None) -> list[tuple[str, str]]:
    """Split each NAME=VALUE of the option `flag`. Raise `InputError` if a value is missing."""
    pairs = []
    for assignment in assignments or ():
        name, _, value = assignment.partition("=")
        if not value:
            raise InputError(f"{flag} expects NAME=VALUE, not {assignment!r}")
        pairs.append((name, value))
    return pairs


def split_names(text: str) -> list[str]:
    """Return the non-empty names in a comma-separated list.

    >>> split_names("house, street,")
    ['house', 'street']
    """
    return [name for part in text.split(",") if (name := part.strip())]
