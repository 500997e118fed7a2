"""The commands of the segment task."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from askless.console.interface import (
    DemoDefinition,
    ProjectDefinition,
    SimulationDefinition,
    TaskCommands,
)
from askless.console.options import (
    AnswerCount,
    DataPath,
    Encoding,
    ModelName,
    ReadOptions,
    Seed,
    StrategyName,
    TextColumns,
)
from askless.console.output import print_message
from askless.console.parsing import split_names
from askless.console.tables import read_items
from askless.core.errors import lookup_option
from askless.tasks.spans.options import ValueTypes, apply_assignments, read_labelled_texts

if TYPE_CHECKING:
    from askless.console.prompts import Prompt, PromptCard

DEMO_TEXT_COUNT = 3_000
DEMO_BUDGETS = (2, 5, 10, 20, 40)
DEMO_FIELDS = ("house", "street", "unit", "city", "postcode")


def define_project(
    data: DataPath,
    *,
    fields: Annotated[str, Option(help="The comma-separated field names.", metavar="A,B,C")],
    text: TextColumns = None,
    once: Annotated[
        list[str] | None,
        Option(help="This field occurs at most once. Repeatable.", metavar="FIELD"),
    ] = None,
    required: Annotated[
        list[str] | None, Option(help="This field always occurs. Repeatable.", metavar="FIELD")
    ] = None,
    pattern: Annotated[
        list[str] | None,
        Option(help="This field matches a regular expression.", metavar="FIELD=REGEX"),
    ] = None,
    values: Annotated[
        list[str] | None, Option(help="Known values of a field, one a line.", metavar="FIELD=FILE")
    ] = None,
    closed: Annotated[
        list[str] | None, Option(help="This field takes only its known values.", metavar="FIELD")
    ] = None,
    value_types: ValueTypes = None,
    model: ModelName = "auto",
    strategy: StrategyName = "auto",
    em: Annotated[int, Option(help="For the hmm model: iterations of Baum-Welch.", min=0)] = 0,
    seed: Seed = 0,
    read_options: ReadOptions,
) -> ProjectDefinition:
    """Split strings into fields."""
    names = split_names(fields)
    field_options: dict[str, dict[str, object]] = {name: {"name": name} for name in names}
    for key, flagged_names in (("once", once), ("required", required), ("closed", closed)):
        for name in flagged_names or ():
            lookup_option("field", name, field_options)[key] = True
    value_paths = apply_assignments("field", field_options, pattern, value_types, values)
    options = {
        "text": text,
        "fields": [field_options[name] for name in names],
        "model": model,
        "strategy": strategy,
        "em": em,
        "seed": seed,
    }
    table = read_items(read_options.create_source(data), text)
    return ProjectDefinition.from_table(table, options, value_paths)


def define_simulation(
    data: Annotated[
        Path, Argument(help="Strings with spans, in a format that askless import reads.")
    ],
    answers: AnswerCount = 100,
    encoding: Encoding = None,
) -> SimulationDefinition:
    """By default, compare with a committee of HMMs.

    A third of the rows are held out.
    """
    from askless.tasks.segment.simulation import SegmentDataset

    dataset = SegmentDataset.from_spans(*read_labelled_texts(data, encoding))
    return SimulationDefinition(dataset, ["auto", "hmm:committee"], answers, [data])


def define_demo(_features: str) -> DemoDefinition:
    """Return the demo on generated addresses."""
    from askless.evaluation.samples import addresses
    from askless.tasks.segment.simulation import SegmentDataset

    texts, spans = addresses(DEMO_TEXT_COUNT)
    print_message(
        f"Splitting {len(texts):,} generated addresses into fields. The generator answers."
    )
    return DemoDefinition(
        SegmentDataset.from_spans(texts, spans),
        methods={"askless": {}, "HMM, random strings": {"model": "hmm", "strategy": "random"}},
        budgets=DEMO_BUDGETS,
        project=ProjectDefinition(texts, {"fields": list(DEMO_FIELDS)}),
    )


def create_prompt(card: PromptCard) -> Prompt:
    """Return the terminal prompt for `card`."""
    from askless.tasks.spans.terminal import SpanPrompt

    return SpanPrompt(card)


COMMANDS = TaskCommands(
    define_project, define_simulation, define_demo, create_prompt, has_kernels=True
)
