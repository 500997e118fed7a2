"""The types and the validation of the arguments of `Taxonomy`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypedDict

from askless.core.errors import TaxonomyError, describe_unknown, format_names
from askless.core.limits import MAX_DEPTH, MAX_LABELS

PATH_SEPARATOR = " > "


class TaxonomyArguments(TypedDict):
    """The arguments of `Taxonomy`. The keys are stored in project and model files."""

    parents: Mapping[str, str | Sequence[str] | None]
    exclusive: Sequence[Sequence[str]]
    rules: Sequence[str]
    categorical: Sequence[Sequence[str]]
    descriptions: Mapping[str, str]
    keywords: Mapping[str, Sequence[str]]


class ReadOptions(TypedDict, total=False):
    """The options of `Taxonomy.read` that describe the file."""

    encoding: str | None
    delimiter: str | None
    sheet: str | None
    header_row: int | None


def check_tree(parents: Mapping[str, Sequence[str]], allows_empty: bool = False) -> None:
    """Raise `TaxonomyError` unless `parents` is an acyclic graph of labels within the limits."""
    if not (0 < len(parents) <= MAX_LABELS or (allows_empty and not parents)):
        raise TaxonomyError(f"a taxonomy takes 1 to {MAX_LABELS:,} labels, not {len(parents):,}")
    for label, names in parents.items():
        if not isinstance(label, str) or not label.strip():
            raise TaxonomyError(f"a label must be a non-empty string, not {label!r}")
        check_labels(names, parents, f"the parent of {label!r}")
    depths: dict[str, int] = {}
    try:
        for label in TopologicalSorter(parents).static_order():
            depths[label] = 1 + max((depths[parent] for parent in parents[label]), default=0)
            if depths[label] > MAX_DEPTH:
                raise TaxonomyError(f"{label!r} lies more than {MAX_DEPTH} levels deep")
    except CycleError as error:
        cycle = PATH_SEPARATOR.join(error.args[1])
        raise TaxonomyError(f"the parents form a cycle: {cycle}") from None


def check_labels(names: Iterable[object], labels: Collection[str], subject: str) -> None:
    """Raise a `TaxonomyError` about `subject` unless all `names` are among `labels`."""
    for name in names:
        if not isinstance(name, str) or name not in labels:
            raise TaxonomyError(f"{subject}: {describe_unknown('label', name, labels)}")


def parse_group(group: Iterable[str], labels: Collection[str], subject: str) -> tuple[str, ...]:
    """Return the distinct members of `group`, which must be a non-empty list of `labels`."""
    members = [] if isinstance(group, str) else list(group)
    if not members:
        raise TaxonomyError(f"{subject} must be a list of labels, as in [['a', 'b']]: {group!r}")
    check_labels(members, labels, subject)
    return tuple(dict.fromkeys(members))


def parse_strings(value: object) -> list[str]:
    """Return a string or an iterable of strings as a list, or raise `TaxonomyError`."""
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    strings = [entry for entry in values if isinstance(entry, str)]
    if len(strings) < len(values):
        raise TaxonomyError(f"expected strings, not {format_names(values)}")
    return strings
