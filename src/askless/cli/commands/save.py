"""askless save"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from askless.console.options import ProjectPath
from askless.console.output import print_message


def save_model(
    project_path: ProjectPath,
    model_path: Annotated[Path, Argument(help="The model file to write.", metavar="MODEL")],
    min_precision: Annotated[
        float | None,
        Option(help="Abstain, except where the audits show the predictions to be so precise."),
    ] = None,
    bundle: Annotated[
        bool, Option("--bundle", help="Include the text encoder, so that nothing is downloaded.")
    ] = False,
) -> None:
    """Save the model, which predicts without the project."""
    from askless.project.project import Project

    with Project(project_path) as project:
        project.save(model_path, min_precision=min_precision, bundle=bundle)
    print_message(f"Wrote {model_path}")
