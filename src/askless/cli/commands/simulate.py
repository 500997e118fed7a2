"""askless simulate"""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from askless.cli.outputs import check_output_path
from askless.console.interface import SimulationDefinition
from askless.console.options import SchedulerAddress
from askless.console.output import print_message
from askless.core.errors import InputError
from askless.core.extras import require_module

if TYPE_CHECKING:
    from askless.evaluation.simulation import Method

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def run_simulation(
    command: Callable[[], SimulationDefinition],
    method_names: Annotated[
        list[str] | None, Option("--method", help="STRATEGY or MODEL:STRATEGY. Repeatable.")
    ] = None,
    seeds: Annotated[int, Option(help="The number of runs to average.", min=1)] = 3,
    plot: Annotated[
        Path | None, Option(help="Plot the curves in this .png, .svg or .pdf file.", metavar="FILE")
    ] = None,
    scheduler: SchedulerAddress = None,
) -> None:
    """Run the simulation that a task's `simulate` command defines."""
    from askless.core.cluster import on_cluster
    from askless.evaluation.simulation import build_doubling_budgets, simulate

    definition = command()
    if plot is not None:
        require_module("matplotlib")
        check_output_path(plot, definition.inputs)
        if plot.suffix.lower() not in PLOT_SUFFIXES:
            raise InputError(f"can't plot to {plot}: end its name with .png, .svg or .pdf")
    names = method_names or definition.default_methods
    methods = {name: _parse_method(name, definition) for name in names}
    budgets = build_doubling_budgets(definition.answer_count)
    with on_cluster(scheduler):
        curves = simulate(definition.dataset, methods, budgets, seeds)
    print_message(curves)
    if plot is not None:
        curves.plot(plot)
        print_message(f"Wrote {plot}")


def _parse_method(name: str, definition: SimulationDefinition) -> Method:
    """Return the learner options for one value of `--method`."""
    model, _, strategy = name.rpartition(":")
    options = {"model": model, "strategy": strategy} if model else {"strategy": strategy}
    return {**definition.named_methods.get(name, options), **definition.shared_options}
