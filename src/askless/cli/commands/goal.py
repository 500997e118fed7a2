"""askless goal"""

from typing import Annotated

from typer import Argument

from askless.console.options import ProjectPath
from askless.console.output import print_message


def set_goal(
    project_path: ProjectPath,
    goal: Annotated[float, Argument(help="Between 0 and 1, such as 0.95.", metavar="GOAL")],
) -> None:
    """Set the quality, or the recall, at which the advice is to stop."""
    from askless.evaluation.advice import format_goal
    from askless.project.project import Project

    with Project(project_path) as project:
        project.set_goal(goal)
        print_message(f"The goal is a {project.task.get_objective()} of {format_goal(goal)}.")
