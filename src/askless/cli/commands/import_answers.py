"""askless import"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from askless.console.options import ProjectPath, ReadOptions
from askless.console.output import print_message


def import_answers(
    project_path: ProjectPath,
    file: Annotated[Path, Argument(help="A table, an askless export, or another tool's file.")],
    *,
    column: Annotated[
        str | None, Option(help="The column of labels or entity ids, or a Label Studio control.")
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Withdraw the stored answers that the file contradicts.")
    ] = False,
    add: Annotated[bool, Option("--add", help="Add rows that the project lacks as items.")] = False,
    suggestions: Annotated[
        bool,
        Option("--suggestions", help="Show the answers as hints, and don't train on them."),
    ] = False,
    machine: Annotated[
        str | None,
        Option(metavar="NAME", help="Learn from the labels as noisy evidence from this source."),
    ] = None,
    partial: Annotated[
        bool,
        Option("--partial", help="Labels and fields that a row omits are unknown, not absent."),
    ] = False,
    person: Annotated[str, Option(help="The annotator's name.")] = "",
    read_options: ReadOptions,
) -> None:
    """Import a file's answers in one transaction."""
    from askless.project.project import Project

    with Project(project_path) as project:
        new_count = project.import_answers(
            file,
            column=column,
            replace=replace,
            add=add,
            suggestions=suggestions,
            machine=machine,
            partial=partial,
            person=person,
            **asdict(read_options),
        )
    noun = "machine labels" if machine else "suggestions" if suggestions else "answers"
    print_message(f"Imported {new_count:,} new {noun}")
