"""The text forms of answers and conflicts."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

from askless.core.errors import format_count

if TYPE_CHECKING:
    from askless.labeling.messages import AnnotationView
    from askless.project.machine_report import MachineSourceStatus

MAX_ITEM_CHARACTERS = 120


def format_label_command(project_path: Path) -> str:
    """Return the shell command that labels the project at `project_path`."""
    return f"askless label {shlex.quote(str(project_path))}"


def format_conflict_advice(conflict_count: int, project_path: Path) -> str:
    """Return a sentence that counts the conflicts and says where to correct them."""
    return (
        f"{format_count(conflict_count, 'conflicting answer')} set aside. To correct, run "
        f"{format_label_command(project_path)} and open Review, or add --terminal and type :c"
    )


def format_annotation(annotation: AnnotationView, prefix: str) -> str:
    """Return a stored answer after `prefix`, and below it its items and any conflict."""
    author = f" (by {annotation.person})" if annotation.person else ""
    details = [f"{item.name}: {_shorten_text(item.text)}" for item in annotation.items]
    if annotation.conflict:
        details.append(f"conflict: {annotation.conflict}")
    body = indent("\n".join(details), " " * len(prefix) + "  ")
    return f"{prefix}{annotation.description}{author}\n{body}"


def format_machine_sources(sources: Sequence[MachineSourceStatus]) -> Iterator[str]:
    """Yield the lines that compare each source of machine labels with askless."""
    if sources:
        yield "\nMachine labels:"
    for source in sources:
        parts = [format_count(source["labels"], "label")]
        if source["failures"]:
            parts.append(format_count(source["failures"], "failed call"))
        if source["audited"]:
            audits = format_count(source["audited"], "audit")
            parts.append(f"right on {source['source_right']:,} of {audits}")
            if source["askless_right"] is not None:
                parts.append(f"against {source['askless_right']:,} for askless")
        yield f"  {source['name']}: {', '.join(parts)}"


def _shorten_text(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= MAX_ITEM_CHARACTERS else f"{line[:MAX_ITEM_CHARACTERS]}…"
