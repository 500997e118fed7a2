"""askless add"""

from typing import Annotated

from typer import Option

from askless.console.options import DataPath, ProjectPath, ReadOptions
from askless.console.output import print_message


def add_rows(
    project_path: ProjectPath,
    data: DataPath,
    *,
    text: Annotated[
        list[str] | None,
        Option(help="The file's name for the project's text column. Repeatable.", metavar="COLUMN"),
    ] = None,
    allow_duplicates: Annotated[
        bool,
        Option("--allow-duplicates", help="Add every row, even of a file that was added before."),
    ] = False,
    read_options: ReadOptions,
) -> None:
    """Add more rows to a project. In a project that links lists, the file is a further list."""
    from askless.project.appender import append_file
    from askless.project.project import Project

    source = read_options.create_source(data)
    with Project(project_path) as project:
        result = append_file(
            project.repository, source, text or (), allow_duplicates=allow_duplicates
        )
    if result.skipped_count:
        print_message(
            f"Added {result.added_count:,} of {result.table}. Skipped {result.skipped_count:,} "
            "already in the project; --allow-duplicates adds them again"
        )
    else:
        print_message(f"Added {result.table}")
