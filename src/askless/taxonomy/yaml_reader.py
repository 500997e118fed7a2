"""Read a taxonomy from YAML or JSON."""

from dataclasses import dataclass

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from askless.core import limits
from askless.core.errors import describe_unknown
from askless.io.source import FileSource
from askless.taxonomy.builder import LabelPath, TaxonomyBuilder, split_keywords, split_path

type _Node = str | list[_Node] | dict[str, _Node]
"""The base loader keeps every scalar a string, so `no` and `010` are valid names."""

_DOCUMENT_KEYS = {"labels", "exclusive", "required", "categorical", "rules"}
_LABEL_KEYS = {"description", "keywords", "exclusive", "required", "children", "also_under"}
_NULL_VALUES = ("~", "null")
_MAX_VISITS = 20 * limits.MAX_LABELS
"""Bounds the expansion of YAML aliases."""


def read_taxonomy_yaml(builder: TaxonomyBuilder) -> None:
    """Add the labels and constraints of `builder.source`."""
    source = builder.source
    document = _load_document(source)
    if unknown_keys := set(document) - _DOCUMENT_KEYS:
        raise source.create_error(
            describe_unknown("key", unknown_keys.pop(), sorted(_DOCUMENT_KEYS))
        )

    # At the top level, `exclusive` is either a boolean or a list of groups.
    exclusive = document.get("exclusive", "")
    root = {
        "children": document["labels"],
        "exclusive": "" if isinstance(exclusive, list) else exclusive,
        "required": document.get("required", ""),
    }
    _LabelVisitor(builder).visit_label((), root)

    categorical = document.get("categorical") or []
    if not isinstance(categorical, list):
        raise source.create_error("categorical must be a list of lists of labels")
    if isinstance(exclusive, list):
        builder.exclusive_groups = [
            _parse_strings(source, group, "each group under exclusive") for group in exclusive
        ]
    builder.categorical_groups = [
        _parse_strings(source, group, "each group under categorical") for group in categorical
    ]
    builder.rules = _parse_strings(source, document.get("rules", ""), "rules")


@dataclass
class _LabelVisitor:
    """Traverses the label tree depth first."""

    builder: TaxonomyBuilder
    visit_count: int = 0

    def visit_label(self, path: LabelPath, attributes: dict[str, _Node]) -> None:
        builder, source = self.builder, self.builder.source
        if not isinstance(description := attributes.get("description", ""), str):
            raise source.create_error(f"the description of {path[-1]!r} must be a string")
        if path:
            keywords, parents = attributes.get("keywords", ""), attributes.get("also_under") or []
            builder.descriptions[path] = description.strip()
            builder.keywords[path] = (
                split_keywords(keywords)
                if isinstance(keywords, str)
                else _parse_strings(source, keywords, "keywords")
            )
            builder.extra_parents[path] = _parse_strings(
                source, [parents] if isinstance(parents, str) else parents, "also_under"
            )
        self.visit_children(path, attributes.get("children", ""))
        if builder.parse_bool(attributes.get("exclusive", "")):
            builder.exclusive |= {child for child in builder.paths if child[:-1] == path}
        if builder.parse_bool(attributes.get("required", "")):
            builder.required.add(path)

    def visit_children(self, path: LabelPath, children: _Node, list_depth: int = 0) -> None:
        source = self.builder.source
        self.visit_count += 1
        if self.visit_count > _MAX_VISITS or list_depth > limits.MAX_DEPTH:
            raise source.create_error("its lists nest too deeply or repeat too often")
        if isinstance(children, list):
            for child in children:
                node: _Node = {child: ""} if isinstance(child, str) else child
                self.visit_children(path, node, list_depth + 1)
        elif isinstance(children, dict):
            for name, value in children.items():
                if not isinstance(name, str):
                    raise source.create_error("a label's name must be a string")
                child_path = (*path, *split_path(name))
                self.builder.add_label(child_path)
                self.visit_label(child_path, _parse_attributes(source, name, value))
        elif children:
            raise source.create_error("labels must be a list or a mapping")


def _load_document(source: FileSource) -> dict[str, _Node]:
    text = "".join(source.read_lines(limits.MAX_TAXONOMY_BYTES))
    try:
        document = YAML(typ="base").load(text)
    except (
        YAMLError,
        RecursionError,
        TypeError,
        ValueError,
        OverflowError,
        AssertionError,
    ) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        message = f"it isn't YAML ({problem or 'unreadable'})"
        raise source.create_error(message, mark.line + 1 if mark else None) from None
    if isinstance(document, dict) and "labels" in document:
        return document
    return {"labels": document or []}


def _parse_attributes(source: FileSource, name: str, value: _Node) -> dict[str, _Node]:
    """Expand the short forms of a label: a bare description, or bare children."""
    if isinstance(value, str):
        return {"description": "" if value in _NULL_VALUES else value}
    if not isinstance(value, dict) or not set(value) & _LABEL_KEYS:
        return {"children": value}
    if unknown_keys := set(value) - _LABEL_KEYS:
        problem = describe_unknown("key", unknown_keys.pop(), sorted(_LABEL_KEYS))
        raise source.create_error(f"under {name!r}: {problem}")
    return value


def _parse_strings(source: FileSource, node: _Node, subject: str) -> list[str]:
    items = node or []
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise source.create_error(f"{subject} must be a list of strings")
    return [str(item) for item in items]
