"""Read a taxonomy from a table, or from `A > B > C` lines."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from askless.core import limits
from askless.core.errors import describe_unknown, format_names
from askless.io.grid import normalize_column_name
from askless.io.readers import Table, TableFormat, read_table
from askless.taxonomy.arguments import PATH_SEPARATOR
from askless.taxonomy.builder import LabelPath, TaxonomyBuilder, split_keywords, split_path

logger = logging.getLogger(__name__)

_LABEL_COLUMNS = ("label", "labels", "name", "path", "category")
_PARENT_COLUMNS = ("parent", "parent label", "parent name", "parent category")
_ATTRIBUTE_COLUMNS = ("description", "keywords", "exclusive")
_LEVEL_COLUMN = re.compile(
    r"(?:main|top|(?P<subs>(?:sub)*))"
    r"(?P<noun>categor(?:y|ies)|labels?|topics?|class|group|type|theme|level|tier|l(?=\d))"
    r"(?:level|l)?(?P<number>\d*)(?:name)?"
)
"""A normalized name such as `category`, `subsubtopic`, `level2` or `l3`."""


def read_taxonomy_table(builder: TaxonomyBuilder) -> None:
    """Add the labels of `builder.source`, and log a warning that names any unused column."""
    source = builder.source
    source.read_bytes(limits.MAX_TAXONOMY_BYTES)  # enforces the size limit
    table = read_table(source, ["label"])
    label_column = (
        "text" if table.format is TableFormat.LINES else table.find_column(*_LABEL_COLUMNS)
    )
    parent_column = table.find_column(*_PARENT_COLUMNS)
    if parent_column is None and (path_columns := _find_level_columns(table)):
        paths = list(_read_level_paths(table, path_columns))
    elif label_column is not None:
        path_columns = [label_column, *filter(None, [parent_column])]
        paths = _resolve_parents(table, label_column, parent_column)
    else:
        raise source.create_error(
            "it needs a column named label, or level columns such as category and subcategory, "
            f"and has {format_names(table.frame.columns)}; "
            "a plain list of labels goes in a .txt file"
        )

    attribute_columns = [table.find_column(name) for name in _ATTRIBUTE_COLUMNS]
    attributes = [_get_cells(table, column) for column in attribute_columns]
    for row_number, path, description, keywords, exclusive in zip(
        table.row_numbers, paths, *attributes, strict=True
    ):
        builder.add_label(path, row_number)
        builder.descriptions[path] = description or builder.descriptions.get(path, "")
        builder.keywords[path] = split_keywords(keywords) or builder.keywords.get(path, [])
        if builder.parse_bool(exclusive, row_number):
            builder.exclusive.add(path)

    for note in table.notes:
        logger.warning("%s: %s", source.path, note)
    used_columns = {*path_columns, *attribute_columns}
    if unused_columns := [name for name in table.frame.columns if name not in used_columns]:
        logger.warning(
            "%s: ignored the columns %s; the labels come from %s",
            source.path,
            format_names(unused_columns),
            format_names(path_columns),
        )


def _get_cells(table: Table, column: str | None) -> list[str]:
    if column is None:
        return [""] * table.frame.height
    return table.frame[column].str.strip_chars().to_list()


def _find_level_columns(table: Table) -> list[str]:
    """Return the columns that each hold one level, from the top down, or an empty list."""
    matches = {
        name: match
        for name in table.frame.columns
        if (match := _LEVEL_COLUMN.fullmatch(normalize_column_name(name)))
    }
    nouns = {match["noun"] for match in matches.values() if match["subs"] or match["number"]}
    depths = {
        name: (len(match["subs"] or ""), int(match["number"] or 0))
        for name, match in matches.items()
        # A bare `level` column holds the depth of each label.
        if match["subs"]
        or match["number"]
        or (match["noun"] in nouns and normalize_column_name(name) != "level")
    }
    if (
        len(depths) == 1
        and (top_column := table.find_column("category"))
        and top_column not in depths
    ):
        depths[top_column] = (0, 0)
    if len(depths) < 2:
        return []
    columns = sorted(depths, key=depths.__getitem__)
    leaf_column = table.find_column("label")
    return columns if leaf_column is None or leaf_column in columns else [*columns, leaf_column]


def _read_level_paths(table: Table, columns: list[str]) -> Iterator[LabelPath]:
    """Yield the path of each row. Leading blank cells repeat the row above, as merged cells do."""
    previous = [""] * len(columns)
    spellings: dict[tuple[LabelPath, str], str] = {}
    for cells in zip(*(_get_cells(table, column) for column in columns), strict=True):
        first_filled = next((index for index, cell in enumerate(cells) if cell), 0)
        previous = [*previous[:first_filled], *cells[first_filled:]]
        # Shallow branches are padded with blanks, or by repeating their last name.
        path: LabelPath = ()
        for name, _ in groupby(filter(None, previous)):
            # A parent is retyped in each row, so its first spelling stands for all variants.
            normalized = unicodedata.normalize("NFKC", name).casefold()
            path = (*path, spellings.setdefault((path, normalized), name))
        yield path or ("",)


def _resolve_parents(table: Table, label_column: str, parent_column: str | None) -> list[LabelPath]:
    """Return the path of each row, following the parent column up to a top-level label."""
    labels = [split_path(cell) for cell in _get_cells(table, label_column)]
    parents = _get_cells(table, parent_column)
    indices_by_name: dict[str, list[int]] = defaultdict(list)
    for index, label in enumerate(labels):
        indices = indices_by_name[label[-1]]
        if all((parents[other], labels[other]) != (parents[index], label) for other in indices):
            indices.append(index)

    def resolve_path(index: int, descendants: tuple[int, ...] = ()) -> LabelPath:
        label, parent, row_number = labels[index], parents[index], table.row_numbers[index]
        if index in descendants or len(descendants) > limits.MAX_DEPTH:
            cycle = PATH_SEPARATOR.join(labels[other][-1] for other in (index, *descendants[::-1]))
            problem = f"the parents form a cycle or nest too deep: {cycle}"
            raise table.source.create_error(problem, row_number)
        if not parent or len(label) > 1:
            return label
        if len(parent_path := split_path(parent)) > 1:
            return (*parent_path, *label)
        matches = indices_by_name.get(parent, [])
        matches = [other for other in matches if other != index] or matches
        if not matches:
            raise table.source.create_error(
                describe_unknown("parent", parent, indices_by_name), row_number
            )
        if len(matches) > 1:
            problem = f"two labels are named {parent!r}: give the parent's path, as in A > B"
            raise table.source.create_error(problem, row_number)
        return (*resolve_path(matches[0], (*descendants, index)), *label)

    return [resolve_path(index) for index in range(len(labels))]
