"""Remove advice about options that the running command lacks from an error message.

The layers below the command line raise the same error under every command, and don't know which
options apply.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typer._click import Command

READER_FLAGS = frozenset({"--encoding", "--delimiter", "--sheet", "--header-row"})
"""Options that apply to a command's positional files, not to a file given by another option."""

# A quoted value is user data. An apostrophe after a letter, as in "can't", opens no quotation.
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)""")
_FLAG = re.compile(r"(?<![^\s(])--[a-z][a-z-]*(?![\w/-]|\.\w)")
_CLAUSE_SEPARATOR = re.compile(r"[:;.] |, or (?!the )")
_COMMAND_LINE = re.compile(r"\baskless(?: [a-z]+){1,2}(?: [A-Z]+)* --")


def filter_advice(message: str, root_command: Command, arguments: Sequence[str]) -> str:
    """Return `message` without advice that the command in `arguments` can't follow.

    Parameters
    ----------
    message : str
        The error message.
    root_command : typer.core.TyperGroup
        The ``askless`` command.
    arguments : sequence of str
        The command line, without the program name.
    """
    command, remaining = root_command, list(arguments)
    while remaining and remaining[0] in _get_subcommands(command):
        command = _get_subcommands(command)[remaining.pop(0)]
    available_flags = _get_flags(command)
    if _is_about_option_file(message, command, remaining):
        available_flags -= READER_FLAGS
    all_flags = {flag for other in _walk_commands(root_command) for flag in _get_flags(other)}
    return "\n".join(
        remove_flag_advice(line, all_flags - available_flags) for line in message.split("\n")
    )


def remove_flag_advice(line: str, flags: Collection[str]) -> str:
    """Remove the clauses of `line` that name any of `flags`.

    The first clause states the cause, so it loses only the flag. Quoted text is not searched,
    and a whole command line such as ``askless rules --why`` is kept.

    Examples
    --------
    >>> remove_flag_advice("a.csv: it isn't UTF-8: name its --encoding", ["--encoding"])
    "a.csv: it isn't UTF-8"
    """
    masked = _QUOTED.sub(lambda match: "_" * len(match[0]), line)
    for match in reversed(list(_FLAG.finditer(masked))):
        if match[0] not in flags:
            continue
        start, end = match.span()
        separators = list(_CLAUSE_SEPARATOR.finditer(masked))
        previous = next((s for s in reversed(separators) if s.end() <= start), None)
        following = next((s for s in separators if s.start() >= end), None)
        if _COMMAND_LINE.search(masked, previous.end() if previous else 0, end):
            continue
        if masked[start - 2 : start] == " (" and masked[end : end + 1] == ")":
            start, end = start - 2, end + 1
        elif previous is None or (following and following[0] == ": "):
            # The clause introduces the facts after it: "name the column with --text: there are".
            start = len(masked[:start].rstrip().removesuffix(" with"))
        elif following is None:
            start, end = previous.start(), len(line)
        elif previous[0] in (": ", ". "):
            start, end = previous.end(), following.end()
        else:
            start, end = previous.start(), following.start()
        return remove_flag_advice((line[:start] + line[end:]).strip(), flags)
    return line


def _get_subcommands(command: Command) -> Mapping[str, Command]:
    return getattr(command, "commands", {})


def _walk_commands(command: Command) -> Iterator[Command]:
    yield command
    for subcommand in _get_subcommands(command).values():
        yield from _walk_commands(subcommand)


def _get_flags(command: Command) -> set[str]:
    return {name for parameter in command.params for name in parameter.opts if name[:2] == "--"}


def _is_about_option_file(message: str, command: Command, arguments: list[str]) -> bool:
    """Return whether `message` starts with a path that only an option, such as --labels, gave."""
    values = command.make_context(command.name, arguments, resilient_parsing=True).params
    parameter_types = set()
    for parameter in command.params:
        value = values.get(parameter.name or "")
        for text in map(str, value if isinstance(value, list | tuple) else [value]):
            paths = (text, text.partition("=")[2] or text)  # also NAME=FILE
            spellings = {spelling for path in paths for spelling in (path, str(Path(path)))}
            if any(message.startswith((f"{path}:", f"{path}, ")) for path in spellings):
                parameter_types.add(parameter.param_type_name)
    return parameter_types == {"option"}
