"""askless new"""

from collections.abc import Callable
from pathlib import Path

from askless.cli.formatting import format_label_command
from askless.cli.line_input import is_interactive
from askless.cli.precompile import start_precompilation
from askless.console.interface import ProjectDefinition
from askless.console.options import ProjectPath
from askless.console.output import print_message
from askless.core.errors import ProjectError


def create_project(
    task_name: str, /, project_path: ProjectPath, command: Callable[[], ProjectDefinition]
) -> None:
    """Create the project that a task's `new` command defines."""
    if project_path.exists():  # Checked before any input is read.
        raise ProjectError(f"{project_path} already exists: choose another name")
    if is_interactive():  # A script would start its next command at once.
        start_precompilation(task_name)
    write_project(project_path, task_name, command())
    print_message(f"Made {project_path}. Next: {format_label_command(project_path)}")


def write_project(path: Path, task_name: str, definition: ProjectDefinition) -> None:
    """Write a project file, and print its description if `definition` has one."""
    from askless.cli.project_handle import OpenProject
    from askless.loading import load
    from askless.project.project import Project

    options = dict(definition.options)
    for option, model_paths in definition.model_paths.items():
        options[option] = {name: load(model_path) for name, model_path in model_paths.items()}
    with Project.create(
        path,
        task_name,
        definition.items,
        inputs=definition.inputs,
        origins=definition.origins,
        **options,
    ) as project:
        if definition.describe_project is not None:
            print_message(definition.describe_project(OpenProject(project)))
