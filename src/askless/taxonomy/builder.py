"""Collect the labels of a taxonomy file, and turn them into the arguments of `Taxonomy`."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from askless.core import limits
from askless.core.errors import format_names
from askless.io.source import FileSource
from askless.taxonomy.arguments import PATH_SEPARATOR, TaxonomyArguments
from askless.taxonomy.rule_parser import quote_label

type LabelPath = tuple[str, ...]
"""The names from a top-level label down to a label. The empty path is the root."""

_TRUE_VALUES = {"yes", "y", "true", "1", "x", "on"}
_FALSE_VALUES = {"no", "n", "false", "0", "", "off"}
_SEPARATOR_PATTERN = re.compile(r"\s+>\s+|(?<=[^\W\d])>(?=[^\W\d])")
"""`>` between spaces or between letters, so that `>50` stays one name."""


@dataclass
class TaxonomyBuilder:
    """Labels by path. A label's key is its name, or its path if the name occurs twice.

    Attributes
    ----------
    exclusive : set of LabelPath
        Labels that exclude those of their siblings that are in this set too.
    required : set of LabelPath
        Labels, or the root, that imply one of their children.
    exclusive_groups, categorical_groups, rules : list
        Constraints that refer to labels by key.
    """

    source: FileSource
    paths: dict[LabelPath, None] = field(default_factory=dict)
    descriptions: dict[LabelPath, str] = field(default_factory=dict)
    keywords: dict[LabelPath, list[str]] = field(default_factory=dict)
    extra_parents: dict[LabelPath, list[str]] = field(default_factory=dict)
    exclusive: set[LabelPath] = field(default_factory=set)
    required: set[LabelPath] = field(default_factory=set)
    exclusive_groups: list[list[str]] = field(default_factory=list)
    categorical_groups: list[list[str]] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)

    def add_label(self, path: LabelPath, row_number: int | None = None) -> None:
        """Add a label and its ancestors."""
        if not all(path):
            raise self.source.create_error(
                f"a label has no name in {PATH_SEPARATOR.join(path)!r}", row_number
            )
        if len(path) > limits.MAX_DEPTH:
            raise self.source.create_error(
                f"{path[-1]!r} lies more than {limits.MAX_DEPTH} levels deep"
            )
        self.paths.update({path[:end]: None for end in range(1, len(path) + 1)})
        if len(self.paths) > limits.MAX_LABELS:
            raise self.source.create_error(f"it has more than {limits.MAX_LABELS:,} labels")

    def parse_bool(self, value: object, row_number: int | None = None) -> bool:
        """Parse a string such as ``yes``, ``No`` or ``1``. The empty string is False."""
        if not isinstance(value, str) or value.strip().lower() not in _TRUE_VALUES | _FALSE_VALUES:
            raise self.source.create_error(
                f"expected yes or no, not {str(value)[:80]!r}", row_number
            )
        return value.strip().lower() in _TRUE_VALUES

    def build_arguments(self) -> TaxonomyArguments:
        """Assign a key to each label, and express all constraints in those keys."""
        name_counts = Counter(path[-1] for path in self.paths)
        keys = {
            path: path[-1] if name_counts[path[-1]] == 1 else PATH_SEPARATOR.join(path)
            for path in self.paths
        }
        if duplicates := [key for key, count in Counter(keys.values()).items() if count > 1]:
            raise self.source.create_error(f"{format_names(duplicates)} names two labels")
        children: dict[LabelPath, list[str]] = defaultdict(list)
        exclusive_children: dict[LabelPath, list[str]] = defaultdict(list)
        for path, key in keys.items():
            children[path[:-1]].append(key)
            siblings = exclusive_children[path[:-1]]
            if path in self.exclusive:
                siblings.append(key)
        rules = [
            f"{quote_label(keys[path])} implies " + " or ".join(map(quote_label, children[path]))
            for path in self.paths
            if path in self.required and children[path]
        ]
        if () in self.required:
            rules.append(" or ".join(map(quote_label, children[()])))
        sibling_groups = [group for group in exclusive_children.values() if len(group) > 1]
        return TaxonomyArguments(
            parents={
                key: [*filter(None, [keys.get(path[:-1])]), *self.extra_parents.get(path, [])]
                for path, key in keys.items()
            },
            exclusive=sibling_groups + self.exclusive_groups,
            categorical=self.categorical_groups,
            rules=rules + self.rules,
            descriptions={keys[path]: text for path, text in self.descriptions.items() if text},
            keywords={keys[path]: words for path, words in self.keywords.items() if words},
        )


def split_path(text: str) -> LabelPath:
    """Split ``A > B`` into its names."""
    return tuple(name.strip() for name in _SEPARATOR_PATTERN.split(text))


def split_keywords(text: str) -> list[str]:
    """Split `text` at commas and semicolons."""
    return [word.strip() for word in re.split("[,;]", text) if word.strip()]
