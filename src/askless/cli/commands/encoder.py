"""askless encoder"""

from typing import Annotated

from typer import Argument

from askless.console.options import ProjectPath
from askless.console.output import print_message


def switch_encoder(
    project_path: ProjectPath,
    name: Annotated[
        str | None,
        Argument(help="auto, minilm, words, a Hub name or a model's directory.", metavar="[NAME]"),
    ] = None,
) -> None:
    """Print the text encoder of a project, or switch to another.

    Every answer is kept. With auto, the encoder is chosen by the items' language.
    """
    from askless.project.project import Project

    with Project(project_path) as project:
        previous_name = project.encoder_name
        if name is not None:
            project.set_encoder(name)
        current_name = project.encoder_name
    if name is None:
        print_message(current_name)
    elif current_name == previous_name:
        print_message(f"The encoder is already {current_name}.")
    else:
        print_message(f"Switched from {previous_name} to {current_name}. Every answer is kept.")
