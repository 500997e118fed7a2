"""Sentences that describe the indirect effects of edits to a taxonomy."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from askless.core.errors import format_names
from askless.taxonomy.rule_parser import is_tautology, rename_rule_labels
from askless.taxonomy.taxonomy import Taxonomy

MAX_NAMED_LABELS = 5


def describe_edit_effects(
    previous: Taxonomy, current: Taxonomy, successors: Mapping[str, str]
) -> list[str]:
    """Return a sentence for each effect of the edits that the edits themselves don't name.

    Parameters
    ----------
    previous, current : Taxonomy
    successors : mapping
        For each label of `previous` that still exists, the label of `current` that includes it.
    """
    return [
        *_describe_merges(successors),
        *_describe_rules(previous, current, successors),
        *_describe_placements(previous, current, successors),
        *_describe_optional_groups(previous, current, successors),
    ]


def _describe_merges(successors: Mapping[str, str]) -> Iterator[str]:
    parts = defaultdict(list)
    for label, successor in successors.items():
        parts[successor].append(label)
    for successor, labels in parts.items():
        if len(labels) > 1:
            yield (
                f"A yes to any of {_format_labels(labels)} is now a yes to {successor!r}. "
                f"Where only some of them were ruled out, {successor!r} is open again."
            )


def _describe_rules(
    previous: Taxonomy, current: Taxonomy, successors: Mapping[str, str]
) -> Iterator[str]:
    for rule in previous.rules:
        if (rewritten := rename_rule_labels(rule, successors)) == rule:
            continue
        if rewritten in current.rules:
            yield f"The rule {rule!r} becomes {rewritten!r}."
        elif is_tautology(rewritten):
            yield f"The rule {rule!r} is dropped, because it would always hold."


def _describe_placements(
    previous: Taxonomy, current: Taxonomy, successors: Mapping[str, str]
) -> Iterator[str]:
    """Describe the ancestors and exclusions of each added, moved or merged label."""

    def find_successors(labels: Iterable[str]) -> set[str]:
        return {successors[label] for label in labels if label in successors}

    for label, successor in successors.items():
        is_merged = successor != label and successor in previous.parents
        parent = previous.parents[label]
        if not is_merged and successors.get(parent or "") == current.parents[successor]:
            continue
        before = find_successors(previous.get_ancestors(label)) - {successor}
        after = set(current.get_ancestors(successor))
        if gained := current.sort_labels(after - before):
            yield (
                f"Answers with {label!r} now also give {_format_labels(gained)}, "
                "even where that was left out."
            )
        if lost := current.sort_labels(before - after):
            yield f"Answers with {label!r} no longer give {_format_labels(lost)}."
        before = find_successors(previous.find_excluded_labels(label)) - {successor, *after}
        after = current.find_excluded_labels(successor)
        if gained := current.sort_labels(after - before):
            yield f"{label!r} now excludes {_format_labels(gained)}."
        if lost := current.sort_labels(before - after):
            yield f"{label!r} no longer excludes {_format_labels(lost)}."
    for label in current.sort_labels(set(current.labels) - set(successors.values())):
        if excluded := current.sort_labels(current.find_excluded_labels(label)):
            yield f"{label!r} excludes {_format_labels(excluded)}."


def _describe_optional_groups(
    previous: Taxonomy, current: Taxonomy, successors: Mapping[str, str]
) -> Iterator[str]:
    for group in previous.categorical:
        members = {successors[label] for label in group if label in successors}
        if current.deduce_states(current.build_states(false=members)) is None:
            continue
        if not any(members <= set(other) for other in current.categorical):
            yield f"An item no longer needs one of {_format_labels(group)}."


def _format_labels(labels: Iterable[str]) -> str:
    return format_names(labels, MAX_NAMED_LABELS)
