"""Edits of the label tree that keep its constraints. Each returns a new, valid `Taxonomy`.

A taxonomy in which no two leaves can apply together keeps that property.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from askless.core.errors import InputError, TaxonomyError
from askless.taxonomy.rule_parser import is_tautology, rename_rule_labels
from askless.taxonomy.taxonomy import Taxonomy


@dataclass(frozen=True)
class _Group:
    """An exclusive group, or a categorical one if `is_required`."""

    members: Sequence[str]
    is_required: bool


def add_label(taxonomy: Taxonomy, label: str, parent: str | None, description: str) -> Taxonomy:
    """Add `label` under `parent`. It joins each group that consists of all its siblings."""
    siblings = taxonomy.get_children(parent)
    groups = [_join_group(group, label, siblings) for group in _list_groups(taxonomy)]
    edited = taxonomy.with_changes(
        parents=taxonomy.parents | {label: parent},
        exclusive=_select_members(groups, is_required=False),
        categorical=_select_members(groups, is_required=True),
        descriptions=taxonomy.descriptions | ({label: description} if description else {}),
    )
    return _restore_single_label(taxonomy, edited, parent)


def rename_label(taxonomy: Taxonomy, label: str, name: str) -> Taxonomy:
    """Replace `label` with the unused `name` everywhere."""

    def rename(other: str) -> str:
        return name if other == label else other

    return Taxonomy(
        {rename(child): parent and rename(parent) for child, parent in taxonomy.parents.items()},
        [map(rename, group) for group in taxonomy.exclusive],
        [rename_rule_labels(rule, {label: name}) for rule in taxonomy.rules],
        categorical=[map(rename, group) for group in taxonomy.categorical],
        descriptions={rename(key): text for key, text in taxonomy.descriptions.items()},
        keywords={rename(key): words for key, words in taxonomy.keywords.items()},
    )


def move_label(taxonomy: Taxonomy, label: str, parent: str | None) -> Taxonomy:
    """Make `label` a child of `parent`. It leaves the groups of its former siblings."""
    if parent == taxonomy.parents[label]:
        return taxonomy
    lineage = [parent, *taxonomy.get_ancestors(parent)] if parent else []
    if label in lineage:
        raise InputError(f"{label!r} can't be moved under itself or under a label below it")
    parents, siblings = taxonomy.parents | {label: parent}, taxonomy.get_children(parent)
    groups = []
    for group in _list_groups(taxonomy):
        if _is_sibling_group(taxonomy, group, label):
            group = _leave_group(group, label, lineage)
        groups.append(_drop_descendants(_join_group(group, label, siblings), parents))
    edited = taxonomy.with_changes(
        parents=parents,
        exclusive=_select_members(groups, is_required=False),
        categorical=_select_members(groups, is_required=True),
    )
    return _restore_single_label(taxonomy, edited, parent)


def merge_labels(taxonomy: Taxonomy, label: str, into: str) -> Taxonomy:
    """Remove `label`, and give `into` its children, rules, groups, description and keywords.

    Rules that become tautologies are dropped.

    Raises
    ------
    InputError
        If `into` is `label` or below it, or if the rewritten rules are unsatisfiable.
    """
    if label in (into, *taxonomy.get_ancestors(into)):
        raise InputError(f"{label!r} can't be merged into itself or into a label under it")
    parents = {
        child: into if parent == label else parent
        for child, parent in taxonomy.parents.items()
        if child != label
    }
    groups = [
        _drop_descendants(_merge_in_group(taxonomy, group, label, into), parents)
        for group in _list_groups(taxonomy)
    ]
    rules = []
    for rule in taxonomy.rules:
        rewritten = rename_rule_labels(rule, {label: into})
        if rewritten == rule or not is_tautology(rewritten):
            rules.append(rewritten)
    descriptions, keywords = dict(taxonomy.descriptions), dict(taxonomy.keywords)
    if description := descriptions.pop(label, ""):
        texts = dict.fromkeys([descriptions.get(into, ""), description])
        descriptions[into] = "; ".join(filter(None, texts))
    words = [*keywords.get(into, ()), taxonomy.get_name(label), *keywords.pop(label, ())]
    keywords[into] = tuple(dict.fromkeys(words))
    try:
        edited = Taxonomy(
            parents,
            _select_members(groups, is_required=False),
            rules,
            categorical=_select_members(groups, is_required=True),
            descriptions=descriptions,
            keywords=keywords,
        )
        if taxonomy.are_exclusive(children := edited.get_children(into)):
            edited = _add_exclusive_group(edited, children)
        return _restore_single_label(taxonomy, edited, into)
    except TaxonomyError as error:
        raise TaxonomyError(
            f"{label!r} can't be merged into {into!r}, because then {error}. "
            "Withdraw the rule that prevents it first"
        ) from None


def _list_groups(taxonomy: Taxonomy) -> list[_Group]:
    return [
        *(_Group(members, is_required=False) for members in taxonomy.exclusive),
        *(_Group(members, is_required=True) for members in taxonomy.categorical),
    ]


def _select_members(groups: Iterable[_Group], *, is_required: bool) -> list[tuple[str, ...]]:
    """Return the members of each distinct, non-empty group of one kind."""
    selected = (tuple(group.members) for group in groups if group.is_required == is_required)
    return list(dict.fromkeys(filter(None, selected)))


def _is_sibling_group(taxonomy: Taxonomy, group: _Group, label: str) -> bool:
    parent = taxonomy.parents[label]
    return label in group.members and all(taxonomy.parents[m] == parent for m in group.members)


def _join_group(group: _Group, label: str, siblings: Sequence[str]) -> _Group:
    if siblings and set(group.members) == set(siblings):
        return _Group([*group.members, label], group.is_required)
    return group


def _leave_group(group: _Group, label: str, lineage: Sequence[str]) -> _Group:
    """Remove `label`, whose items will have the labels of `lineage`.

    Unless one of those is a member, such items have no member, so the group becomes optional.
    """
    members = [member for member in group.members if member != label]
    return _Group(members, group.is_required and not set(members).isdisjoint(lineage))


def _merge_in_group(taxonomy: Taxonomy, group: _Group, label: str, into: str) -> _Group:
    if label not in group.members:
        return group
    changes_parent = taxonomy.parents[label] != taxonomy.parents[into]
    leaves_siblings = changes_parent and _is_sibling_group(taxonomy, group, label)
    if leaves_siblings or into in (*group.members, *taxonomy.get_ancestors(label)):
        return _leave_group(group, label, [into, *taxonomy.get_ancestors(into)])
    members = [into if member == label else member for member in group.members]
    return _Group(members, group.is_required)


def _drop_descendants(group: _Group, parents: Mapping[str, str | None]) -> _Group:
    """Remove the members that are below another member, since they could never be true."""
    members = set(group.members)

    def is_below_member(label: str) -> bool:
        parent = parents[label]
        return parent is not None and (parent in members or is_below_member(parent))

    return _Group([m for m in group.members if not is_below_member(m)], group.is_required)


def _add_exclusive_group(taxonomy: Taxonomy, labels: Sequence[str]) -> Taxonomy:
    """Make `labels` exclude each other, with one group in place of those that it subsumes."""
    if taxonomy.are_exclusive(labels):
        return taxonomy
    others = [group for group in taxonomy.exclusive if not set(group) <= set(labels)]
    return taxonomy.with_changes(exclusive=[*others, labels])


def _restore_single_label(previous: Taxonomy, edited: Taxonomy, parent: str | None) -> Taxonomy:
    """If `previous` is single-label, make `edited` so, in which `parent` has new children."""
    # Edits can leave a single leaf for a while. The groups then show the intent.
    has_one_grouped_leaf = previous.leaf_mask.sum() == 1 and bool(previous.groups)
    if not (previous.has_exclusive_leaves or has_one_grouped_leaf):
        return edited
    for labels in (edited.get_children(parent), edited.select_labels(edited.leaf_mask)):
        if not edited.has_exclusive_leaves:
            edited = _add_exclusive_group(edited, labels)
    return edited
