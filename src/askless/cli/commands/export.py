"""askless export"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from askless.console.options import ProjectPath, SchedulerAddress
from askless.console.output import print_message


def export_project(
    project_path: ProjectPath,
    output_path: Annotated[
        Path,
        Argument(
            help="Ends in .csv, .tsv, .xlsx, .jsonl or .parquet; .json is Label Studio's.",
            metavar="OUT",
        ),
    ],
    what: Annotated[
        str,
        Option(
            help="rows, or a kind that the task adds, such as pairs, merged, mentions or conll."
        ),
    ] = "rows",
    min_precision: Annotated[
        float | None,
        Option(help="Add askless_accepted, for predictions that the audits show to be so precise."),
    ] = None,
    issues: Annotated[
        bool, Option("--issues", help="Add askless_issue, for answers that are probably wrong.")
    ] = False,
    scheduler: SchedulerAddress = None,
) -> None:
    """Write the rows with their answers and predictions."""
    from askless.core.cluster import on_cluster
    from askless.project.acceptance import describe_acceptance
    from askless.project.project import Project

    with Project(project_path) as project, on_cluster(scheduler):
        acceptance = project.export(output_path, what, min_precision=min_precision, issues=issues)
    if acceptance is not None:
        print_message(describe_acceptance(acceptance))
    print_message(f"Wrote {output_path}")
