"""The commands of the registered tasks."""

from collections.abc import Callable, Mapping
from inspect import signature
from typing import Annotated

from typer import Argument

from askless.console.interface import ProjectHandle, TaskCommands
from askless.console.options import ProjectPath
from askless.core.errors import InputError
from askless.tasks.registry import import_task_module


def get_task_commands(task_name: str) -> TaskCommands:
    """Return the commands of the task that is registered as `task_name`."""
    commands: TaskCommands = import_task_module(task_name, "cli").COMMANDS
    return commands


def run_project_command(
    task_name: str, /, project_path: ProjectPath, command: Callable[[ProjectHandle], None]
) -> None:
    """Open a project of the task `task_name`, and pass it to one of that task's commands."""
    from askless.cli.project_handle import OpenProject
    from askless.project.project import Project

    with Project(project_path) as project:
        if project.task.name != task_name:
            raise InputError(
                f"this command applies to {task_name} projects, "
                f"and {project_path} is a {project.task.name} project"
            )
        command(OpenProject(project))


def run_shared_command(
    commands: Mapping[str, Callable[..., None]],
    /,
    project_path: ProjectPath,
    indices: Annotated[
        list[int] | None, Argument(help="The indices of items from 0, if the task needs them.")
    ] = None,
) -> None:
    """Run the one of `commands` that the project's task defines. Each takes only item indices."""
    from askless.cli.project_handle import OpenProject
    from askless.project.project import Project

    with Project(project_path) as project:
        if (command := commands.get(project.task.name)) is None:
            raise InputError(
                f"this command applies to {' or '.join(commands)} projects, "
                f"and {project_path} is a {project.task.name} project"
            )
        if (index_count := len(signature(command).parameters) - 1) != len(indices or ()):
            raise InputError(
                f"for a {project.task.name} project, give {index_count} item indices after PROJECT"
            )
        command(OpenProject(project), *indices or ())
