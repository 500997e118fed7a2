"""Composition of functions into one function whose signature Typer can read."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from inspect import Parameter

from askless.console.options import OptionGroup

type Function = Callable[..., object]


def compose_command(function: Function, **nested_functions: Function) -> Callable[..., None]:
    """Return a command that calls `function`, with a flat list of parameters.

    A parameter whose type is an `OptionGroup` is replaced by the fields of that group.

    Parameters
    ----------
    function : callable
    **nested_functions : callable
        The parameter of each name is replaced by the parameters of the nested function, except
        its positional-only ones. It receives that function with their values bound.
    """

    def run_command(**values: object) -> None:
        _bind_values(function, values, nested_functions)()

    parameters = list(_flatten_parameters(function, nested_functions))
    vars(run_command)["__signature__"] = inspect.Signature(parameters)
    run_command.__annotations__ = {entry.name: entry.annotation for entry in parameters}
    run_command.__doc__ = function.__doc__
    return run_command


def _flatten_parameters(
    function: Function, nested_functions: Mapping[str, Function]
) -> Iterator[Parameter]:
    for parameter in _list_named_parameters(function):
        if parameter.name in nested_functions:
            yield from _flatten_parameters(nested_functions[parameter.name], {})
        elif _is_option_group(parameter):
            yield from _flatten_parameters(parameter.annotation, {})
        else:
            # Only keyword-only parameters may have defaults in any order.
            yield parameter.replace(kind=Parameter.KEYWORD_ONLY)


def _bind_values(
    function: Function, values: Mapping[str, object], nested_functions: Mapping[str, Function]
) -> Function:
    arguments: dict[str, object] = {}
    for parameter in _list_named_parameters(function):
        if parameter.name in nested_functions:
            arguments[parameter.name] = _bind_values(nested_functions[parameter.name], values, {})
        elif _is_option_group(parameter):
            arguments[parameter.name] = _bind_values(parameter.annotation, values, {})()
        else:
            arguments[parameter.name] = values[parameter.name]
    return partial(function, **arguments)


def _list_named_parameters(function: Function) -> list[Parameter]:
    parameters = inspect.signature(function).parameters.values()
    return [entry for entry in parameters if entry.kind is not Parameter.POSITIONAL_ONLY]


def _is_option_group(parameter: Parameter) -> bool:
    return isinstance(parameter.annotation, type) and issubclass(parameter.annotation, OptionGroup)
