"""The askless command. Each subcommand imports its libraries only when it runs."""

import gc
import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from typer import Typer
from typer.main import get_command

from askless.cli.advice import filter_advice
from askless.cli.commands.add import add_rows
from askless.cli.commands.annotate import annotate_items
from askless.cli.commands.demo import run_demo
from askless.cli.commands.encoder import switch_encoder
from askless.cli.commands.export import export_project
from askless.cli.commands.goal import set_goal
from askless.cli.commands.import_answers import import_answers
from askless.cli.commands.label import label_items
from askless.cli.commands.labels import edit_labels
from askless.cli.commands.new import create_project
from askless.cli.commands.predict import predict_rows
from askless.cli.commands.review import review_answers
from askless.cli.commands.save import save_model
from askless.cli.commands.serve import run_server
from askless.cli.commands.simulate import run_simulation
from askless.cli.commands.status import show_status
from askless.cli.commands.train import train_encoder
from askless.cli.commands.undo import redo_action, undo_action
from askless.cli.process import InterruptibleCommand, configure_diagnostics, handle_termination
from askless.cli.signatures import Function, compose_command
from askless.cli.task_commands import get_task_commands, run_project_command, run_shared_command
from askless.console.output import print_message
from askless.core.errors import AsklessError
from askless.core.extras import explain_missing_extras
from askless.tasks.registry import TASK_PACKAGES

GENERIC_COMMANDS: dict[str, Callable[..., None]] = {
    "demo": run_demo,
    "label": label_items,
    "status": show_status,
    "goal": set_goal,
    "import": import_answers,
    "annotate": annotate_items,
    "review": review_answers,
    "add": add_rows,
    "encoder": switch_encoder,
    "train": train_encoder,
    "export": export_project,
    "predict": predict_rows,
    "save": save_model,
    "serve": run_server,
    "labels": edit_labels,
    "undo": undo_action,
    "redo": redo_action,
}


def create_app() -> Typer:
    """Return the generic commands together with those of every registered task."""
    root = _create_group("Get a working model out of the fewest human answers.")
    new = _create_group("Create a project from a file of unlabelled data.")
    simulate = _create_group("Compare methods on labelled data, and plot their learning curves.")
    root.add_typer(new, name="new")
    root.add_typer(simulate, name="simulate")
    for name, function in GENERIC_COMMANDS.items():
        root.command(name, cls=InterruptibleCommand)(compose_command(function))
    project_commands: dict[str, dict[str, Callable[..., None]]] = {}
    for task_name in TASK_PACKAGES:
        commands = get_task_commands(task_name)
        _add_task_command(new, task_name, partial(create_project, task_name), commands.new)
        _add_task_command(simulate, task_name, run_simulation, commands.simulate)
        for name, function in commands.project_commands.items():
            project_commands.setdefault(name, {})[task_name] = function
    for name, functions in project_commands.items():
        if len(functions) > 1:
            help_text = "\n\n".join(function.__doc__ or "" for function in functions.values())
            register = root.command(name, cls=InterruptibleCommand, help=help_text)
            register(compose_command(partial(run_shared_command, functions)))
        else:
            [(task_name, function)] = functions.items()
            _add_task_command(root, name, partial(run_project_command, task_name), function)
    return root


def _create_group(help_text: str) -> Typer:
    return Typer(
        help=help_text,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def _add_task_command(group: Typer, name: str, runner: Function, command: Function) -> None:
    """Add a task's `command`, which the generic `runner` receives as its parameter `command`."""
    register = group.command(name, cls=InterruptibleCommand, help=command.__doc__)
    register(compose_command(runner, command=command))


app = create_app()


def main() -> None:
    """Run the command in `sys.argv`. An expected failure prints one message and exits with 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    with configure_diagnostics():
        if (message := _run_command()) is not None:
            gc.collect()  # Finalize the failed command's open files while the hooks are installed.
            _exit_with_error(message)


def _run_command() -> str | None:
    """Run the command, and return the error message if it fails in an expected way."""
    try:
        with handle_termination(), explain_missing_extras():
            app(prog_name="askless")
    except AsklessError as error:
        return filter_advice(str(error), get_command(app), sys.argv[1:])
    except MemoryError:
        return "out of memory. Nothing was changed"
    except OSError as error:
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    return None


def _exit_with_error(message: str) -> None:
    with suppress(OSError):
        print_message(f"Error: {message}", to_stderr=True)
    try:
        print(end="", flush=True)
    except OSError:
        # Discard the buffer, or the interpreter reports the same failure when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(1)
