"""askless demo"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from askless.cli.commands.new import write_project
from askless.cli.formatting import format_label_command
from askless.cli.task_commands import get_task_commands
from askless.console.options import Features
from askless.console.output import print_message
from askless.core.extras import require_module
from askless.tasks.registry import TASK_PACKAGES

DEFAULT_TASK_NAME = next(iter(TASK_PACKAGES))


def run_demo(
    task: Annotated[str, Argument(help=f"One of {', '.join(TASK_PACKAGES)}.")] = DEFAULT_TASK_NAME,
    features: Features = "auto",
) -> None:
    """Simulate labelling on sample data, and create a project to try."""
    from askless.evaluation.simulation import simulate

    require_module("matplotlib")
    demo = get_task_commands(task).demo(features)
    curves = simulate(demo.dataset, demo.methods, demo.budgets, seeds=1)
    print_message(f"\n{curves}\n")
    project_path, plot_path = _find_unused_paths(f"demo-{task}")
    curves.plot(plot_path)
    write_project(project_path, task, demo.project)
    print_message(f"The curve is in {plot_path}.")
    print_message(f"To answer some questions yourself: {format_label_command(project_path)}")


def _find_unused_paths(base_name: str) -> tuple[Path, Path]:
    """Return the paths of a project and a plot that share a name and don't exist."""
    name, number = base_name, 1
    while Path(f"{name}.askless").exists() or Path(f"{name}.png").exists():
        number += 1
        name = f"{base_name}-{number}"
    return Path(f"{name}.askless"), Path(f"{name}.png")
