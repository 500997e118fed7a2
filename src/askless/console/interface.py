"""The commands that a task provides, and the values that they take and return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self

if TYPE_CHECKING:
    import polars as pl
    from pydantic import BaseModel

    from askless.console.options import EditOptions
    from askless.console.prompts import Prompt, PromptCard
    from askless.core.label_schema import SchemaEdit
    from askless.evaluation.simulation import Method, SimulationDataset
    from askless.io.readers import Table
    from askless.storage.events import ItemOrigin


class ProjectHandle(Protocol):
    """An open project, as a task's commands use it."""

    def run_query[R: BaseModel](self, name: str, result_type: type[R], **arguments: object) -> R:
        """Return the result of one of `Task.get_queries`."""

    def apply_edits(
        self, edits: Sequence[SchemaEdit], options: EditOptions, *, to_stderr: bool = False
    ) -> bool:
        """Print the effect of `edits`, and apply them in one transaction if they are confirmed.

        Returns
        -------
        bool
            False if the edits were only previewed, or were declined.
        """

    def print_conflict_count(self) -> None:
        """Print how many answers are set aside and where to correct them, if there are any."""


@dataclass(frozen=True)
class ProjectDefinition:
    """The arguments of `Project.create`.

    Attributes
    ----------
    items : polars.DataFrame or list of str
    options : mapping
        The task's keyword options.
    inputs : sequence of Path
        Every file that was read, so that no output replaces one.
    origins : sequence of ItemOrigin
    model_paths : mapping
        Further options, each of which maps names to files. The task receives the loaded models.
    describe_project : callable, optional
        Returns a line to print about the created project.
    """

    items: pl.DataFrame | list[str]
    options: Mapping[str, object] = field(default_factory=dict)
    inputs: Sequence[Path] = ()
    origins: Sequence[ItemOrigin] = ()
    model_paths: Mapping[str, Mapping[str, Path]] = field(default_factory=dict)
    describe_project: Callable[[ProjectHandle], str] | None = None

    @classmethod
    def from_table(
        cls, table: Table, options: Mapping[str, object], other_inputs: Sequence[Path]
    ) -> Self:
        """Return the definition of a project whose items are the rows of one file."""
        from askless.storage.events import ItemOrigin

        path = Path(table.source.path)
        origin = ItemOrigin(path.name, table.row_numbers)
        return cls(table.frame, options, [path, *other_inputs], [origin])


@dataclass(frozen=True)
class SimulationDefinition:
    """What `askless simulate` runs.

    Attributes
    ----------
    dataset : SimulationDataset
    default_methods : sequence of str
        The values of `--method` if it is not given.
    answer_count : int
        The largest budget.
    inputs : sequence of Path
        Every file that was read, so that the plot replaces none.
    named_methods : mapping
        The learner options of each method whose name is not of the form MODEL:STRATEGY.
    shared_options : mapping
        The learner options that every method gets.
    """

    dataset: SimulationDataset
    default_methods: Sequence[str]
    answer_count: int
    inputs: Sequence[Path]
    named_methods: Mapping[str, Method] = field(default_factory=dict)
    shared_options: Method = field(default_factory=dict)


@dataclass(frozen=True)
class DemoDefinition:
    """What `askless demo` simulates, and the project that it creates afterwards."""

    dataset: SimulationDataset
    methods: Mapping[str, Method]
    budgets: Sequence[int]
    project: ProjectDefinition


@dataclass(frozen=True)
class TaskCommands:
    """The type of `COMMANDS` in each task's `cli.py`, which must import no heavy library.

    The parameters of a command are Typer arguments, Typer options and `OptionGroup` subclasses.
    Its docstring is its help text.

    Attributes
    ----------
    new : callable
        The command `askless new NAME`, without the PROJECT argument.
    simulate : callable
        The command `askless simulate NAME`, without the options that all tasks share.
    demo : callable
        Describes the data of `askless demo NAME` on stdout, given the value of `--features`.
    create_prompt : callable
        Returns the prompt of one card in `askless label --terminal`.
    project_commands : mapping
        Further commands by name. Each takes a `ProjectHandle` as a positional-only parameter.
    has_kernels : bool
        Whether the first use after installation compiles the numba kernels that `demo` runs.
    """

    new: Callable[..., ProjectDefinition]
    simulate: Callable[..., SimulationDefinition]
    demo: Callable[[str], DemoDefinition]
    create_prompt: Callable[[PromptCard], Prompt]
    project_commands: Mapping[str, Callable[..., None]] = field(default_factory=dict)
    has_kernels: bool = False
