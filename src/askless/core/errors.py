"""The exception types of askless, and helpers that format their messages."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from askless.core.questions import Question

MAX_LISTED_NAMES = 12


class AsklessError(Exception):
    """The base class of askless errors. A message names the cause and, if possible, the fix."""


class InputError(AsklessError, ValueError):
    """An invalid file, option, item or answer."""


class TaxonomyError(InputError):
    """Labels or rules that are malformed or unsatisfiable."""


class ProjectError(AsklessError):
    """A project, model or output file that can't be opened or written."""


class EncoderError(AsklessError):
    """A text encoder that can't be downloaded or loaded."""


class Contradiction(AsklessError, ValueError):
    """An answer that is inconsistent with the rules or with earlier answers. Nothing was changed.

    Attributes
    ----------
    summary : str
    chain : tuple of str
        The deduction steps from the earlier answers to the opposite of the new one.
    conflicts : tuple of Question
        The questions whose answers `replace=True` would withdraw. Empty if the answer breaks a
        rule by itself.
    """

    def __init__(self, summary: str, chain: Sequence[str], conflicts: Sequence[Question]) -> None:
        super().__init__(summary, chain, conflicts)
        self.summary = summary
        self.chain = tuple(chain)
        self.conflicts = tuple(conflicts)

    def __str__(self) -> str:
        return "\n  ".join([f"{self.summary}:", *self.chain]) if self.chain else self.summary


def format_names(names: Iterable[object], max_count: int = MAX_LISTED_NAMES) -> str:
    """Return the first `max_count` of `names`, quoted, and the number of the others."""
    quoted = [repr(name) for name in names]
    remainder = f" and {len(quoted) - max_count} more" if len(quoted) > max_count else ""
    return ", ".join(quoted[:max_count]) + remainder


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun`, in the plural unless `count` is 1.

    >>> format_count(1, "answer"), format_count(1200, "answer")
    ('1 answer', '1,200 answers')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe_unknown(kind: str, name: object, valid_names: Iterable[str]) -> str:
    """Return the message for a `name` that is not among `valid_names`."""
    valid_names = list(valid_names)
    if not valid_names:
        return f"unknown {kind} {name!r}: none is defined"
    is_long = len(valid_names) > MAX_LISTED_NAMES
    if is_long and (similar := get_close_matches(str(name), valid_names, n=3)):
        return f"unknown {kind} {name!r}: did you mean {format_names(similar)}?"
    return f"unknown {kind} {name!r}: choose from {format_names(valid_names)}"


def lookup_option[T](kind: str, name: object, options: Mapping[str, T]) -> T:
    """Return `options[name]`, or raise an `InputError` that lists the valid names."""
    if not isinstance(name, str) or name not in options:
        raise InputError(describe_unknown(kind, name, options))
    return options[name]
