"""HTML representations for notebooks. Every name and value is escaped."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import fields, is_dataclass
from html import escape
from itertools import islice

MAX_ROW_COUNT = 50
MAX_TEXT_LENGTH = 300
_OPENING_TAG = '<div class="askless tex2jax_ignore mathjax_ignore">'
"""The classes keep MathJax from typesetting the text between two dollar signs."""


class HtmlReport:
    """A mixin that shows a dataclass, a pydantic model or a mapping as a table in a notebook."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        return render_report(type(self).__name__, _get_entries(self) or {})


class DictReport(dict[str, object]):
    """A dictionary that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return render_report("", self)


def render_report(title: str, entries: Mapping[str, object]) -> str:
    """Return `title` and a table of `entries`, without those that are None or empty."""
    shown = {name: value for name, value in entries.items() if not _is_empty(value)}
    return f"{_OPENING_TAG}<strong>{escape(title)}</strong>{_render_value(shown)}</div>"


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, Sequence | Mapping | Set) and not value)


def _get_entries(value: object) -> Mapping[str, object] | None:
    """Return the named members of a mapping, a dataclass or a pydantic model, or else None."""
    if isinstance(value, Mapping):
        return value
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value) if field.repr}
    if names := getattr(type(value), "model_fields", None):
        return {name: getattr(value, name) for name in names}
    return None


def _render_value(value: object) -> str:
    if (entries := _get_entries(value)) is not None:
        rows = (_render_row([name], [entry]) for name, entry in entries.items())
        return _render_table("", rows, len(entries))
    if isinstance(value, str | bytes) or not isinstance(value, Sequence | Set):
        return _render_scalar(value)
    shown = list(islice(sorted(value, key=str) if isinstance(value, Set) else value, MAX_ROW_COUNT))
    records = [entries for entries in map(_get_entries, shown) if entries is not None]
    if not records or len(records) < len(shown):
        return ", ".join(map(_render_value, shown)) + _describe_remainder(len(value))
    names = list(dict.fromkeys(name for record in records for name in record))
    rows = (_render_row([], map(record.get, names)) for record in records)
    return _render_table(_render_row(names, []), rows, len(value))


def _render_table(header: str, rows: Iterable[str], row_count: int) -> str:
    body = "".join(islice(rows, MAX_ROW_COUNT))
    table = f"<table><thead>{header}</thead><tbody>{body}</tbody></table>"
    return table + _describe_remainder(row_count)


def _render_row(headings: Iterable[object], values: Iterable[object]) -> str:
    cells = [f'<th style="text-align:left">{_render_scalar(name)}</th>' for name in headings]
    cells += [f'<td style="text-align:left">{_render_value(value)}</td>' for value in values]
    return f"<tr>{''.join(cells)}</tr>"


def _render_scalar(value: object) -> str:
    text = "" if value is None else str(round(value, 3) if isinstance(value, float) else value)
    return escape(text[:MAX_TEXT_LENGTH]) + "…" * (len(text) > MAX_TEXT_LENGTH)


def _describe_remainder(row_count: int) -> str:
    return f" and {row_count - MAX_ROW_COUNT:,} more" if row_count > MAX_ROW_COUNT else ""
