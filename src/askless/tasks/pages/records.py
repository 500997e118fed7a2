"""The alignment of a list page's values into records."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations, groupby, pairwise

from askless.tasks.pages.document import Page
from askless.tasks.pages.features import COMMON_DEPTH
from askless.tasks.pages.wrapper import TextSpan

type PageSpans = Mapping[str, Sequence[TextSpan]]
type _Entry = tuple[TextSpan, str]

_SAME_NODE_DEPTH = 1 << 30


def find_interleaved_fields(spans: PageSpans) -> set[str]:
    """Return the fields whose values alternate with those of another field, both repeating.

    >>> sorted(find_interleaved_fields({"a": [(0, 1), (4, 5)], "b": [(2, 3), (6, 7)], "c": []}))
    ['a', 'b']
    """
    repeated = [name for name, own in spans.items() if len(own) > 1]
    interleaved: set[str] = set()
    for pair in combinations(repeated, 2):
        entries = sorted((span, name) for name in pair for span in spans[name])
        if len(list(groupby(name for _, name in entries))) > 2:
            interleaved.update(pair)
    return interleaved


def align_records(
    page: Page, spans: PageSpans, record_fields: Collection[str]
) -> list[dict[str, list[TextSpan]]]:
    """Split the values of `page` into records. A page without a list is one record.

    The values of `record_fields`, and of fields that lie among them, are divided at the depth of
    the tree that leaves the fewest empty and crowded cells. Other fields repeat in every record.
    """
    entries = sorted(
        (span, name) for name in spans if name in record_fields for span in spans[name]
    )
    if not entries:
        return [{name: list(own) for name, own in spans.items()}]
    names = {name for _, name in entries}
    names |= {name for name, own in spans.items() if own and _is_inside_list(page, own, entries)}
    entries = sorted((span, name) for name in names for span in spans[name])
    depths = [_find_common_depth(page, left[0], right[0]) for left, right in pairwise(entries)]
    splits = [[depth <= threshold for depth in depths] for threshold in sorted(set(depths))]
    # Records that share a parent element start with the field that the first one starts with.
    splits += [[name == entries[0][1] for _, name in entries[1:]], [False] * len(depths)]
    groups = min(
        (_split_entries(entries, split) for split in splits),
        key=lambda groups: sum(_count_irregular_cells(group, len(names)) for group in groups),
    )
    return [
        {
            name: [span for span, owner in group if owner == name] if name in names else list(own)
            for name, own in spans.items()
        }
        for group in groups
    ]


def _find_common_depth(page: Page, left: TextSpan, right: TextSpan) -> int:
    """Return the depth of the lowest common ancestor of two spans' first nodes."""
    first, last = sorted((page.find_node(left[0]), page.find_node(right[0])))
    return int(page.layout[first + 1 : last + 1, COMMON_DEPTH].min(initial=_SAME_NODE_DEPTH))


def _is_inside_list(page: Page, spans: Sequence[TextSpan], entries: Sequence[_Entry]) -> bool:
    """Return whether all `spans` lie between the first and the last record, or within them."""
    first, last = entries[0][0], entries[-1][0]
    list_depth = _find_common_depth(page, first, last)
    return all(
        first <= span <= last
        or _find_common_depth(page, span, first if span < first else last) > list_depth
        for span in spans
    )


def _split_entries(entries: Sequence[_Entry], is_split: Sequence[bool]) -> list[list[_Entry]]:
    groups = [[entries[0]]]
    for entry, starts_group in zip(entries[1:], is_split, strict=True):
        if starts_group:
            groups.append([])
        groups[-1].append(entry)
    return groups


def _count_irregular_cells(group: Sequence[_Entry], field_count: int) -> float:
    """Count a record's empty cells, and the times that it returns to one of its fields.

    Consecutive values of one field, such as tags, count for little.
    """
    names = [name for _, name in group]
    run_count, name_count = len(list(groupby(names))), len(set(names))
    return (
        field_count
        - name_count
        + field_count * (run_count - name_count)
        + (len(names) - run_count) / 2
    )
