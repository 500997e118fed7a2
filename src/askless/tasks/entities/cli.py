"""The commands of the entities task."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from askless.console.interface import (
    DemoDefinition,
    ProjectDefinition,
    SimulationDefinition,
    TaskCommands,
)
from askless.console.options import (
    AnswerCount,
    Encoding,
    ModelName,
    ReadOptions,
    Seed,
    StrategyName,
    TextColumns,
)
from askless.console.output import print_message
from askless.console.tables import read_items
from askless.core.errors import InputError
from askless.tasks.spans.options import ValueTypes, apply_assignments, read_labelled_texts

if TYPE_CHECKING:
    from askless.console.prompts import Prompt, PromptCard

DEMO_TEXT_COUNT = 450
DEMO_BUDGETS = (2, 5, 10, 20, 40)

_LABELS_HELP = "The labels, with any descriptions and keywords: YAML, JSON, a table or one a line."
TokenFeatures = Annotated[
    str, Option(help="auto (by language), a Hub name, a directory, or words (no download).")
]


def define_project(
    data: Annotated[
        Path,
        Argument(help="CSV, TSV, XLSX, JSON Lines, Parquet, CoNLL, or one text a line in .txt."),
    ],
    *,
    labels: Annotated[Path, Option(help=_LABELS_HELP, metavar="FILE")],
    text: TextColumns = None,
    pattern: Annotated[
        list[str] | None,
        Option(help="Matches are likely mentions. Repeatable.", metavar="LABEL=REGEX"),
    ] = None,
    values: Annotated[
        list[str] | None,
        Option(help="Known mentions of a label, one a line.", metavar="LABEL=FILE"),
    ] = None,
    value_types: ValueTypes = None,
    features: TokenFeatures = "auto",
    model: ModelName = "auto",
    strategy: StrategyName = "auto",
    em: Annotated[int, Option(help="For the hmm model: iterations of Baum-Welch.", min=0)] = 0,
    seed: Seed = 0,
    read_options: ReadOptions,
) -> ProjectDefinition:
    """Find mentions of entities in free text."""
    from askless.io.annotation_formats import conll

    definitions = _read_labels(labels)
    inputs = [labels, *apply_assignments("label", definitions, pattern, value_types, values)]
    options = {
        "labels": list(definitions.values()),
        "features": features,
        "model": model,
        "strategy": strategy,
        "em": em,
        "seed": seed,
    }
    source = read_options.create_source(data)
    if source.suffix in conll.SUFFIXES:
        texts = [record.text for record in conll.read_records(source)]
        print_message(f"Read {len(texts):,} sentences. To use their tags, run askless import.")
        return ProjectDefinition(texts, options, [data, *inputs])
    return ProjectDefinition.from_table(read_items(source, text), {**options, "text": text}, inputs)


def _read_labels(path: Path) -> dict[str, dict[str, Any]]:
    """Return the arguments of each `EntityLabel`. The file is a taxonomy without structure."""
    from askless.io.source import FileSource
    from askless.taxonomy.reader import read_taxonomy

    arguments = read_taxonomy(FileSource(path))
    if any(arguments["parents"].values()) or arguments["rules"]:
        raise InputError(f"{path}: entity labels are a flat list, without parents or rules")
    return {
        name: {
            "name": name,
            "description": arguments["descriptions"].get(name, ""),
            "values": list(arguments["keywords"].get(name, ())),
        }
        for name in arguments["parents"]
    }


def define_simulation(
    data: Annotated[
        Path, Argument(help="Texts with spans, in a format that askless import reads.")
    ],
    labels: Annotated[Path | None, Option(help=_LABELS_HELP, metavar="FILE")] = None,
    answers: AnswerCount = 100,
    features: TokenFeatures = "auto",
    encoding: Encoding = None,
) -> SimulationDefinition:
    """By default, compare with a committee of HMMs.

    A third of the rows are held out.
    """
    from askless.tasks.entities.simulation import EntityDataset

    dataset = EntityDataset.from_spans(*read_labelled_texts(data, encoding))
    options: dict[str, object] = {"features": features}
    if labels is not None:
        options["labels"] = list(_read_labels(labels).values())
    inputs = [data] if labels is None else [data, labels]
    return SimulationDefinition(
        dataset, ["auto", "hmm:committee"], answers, inputs, shared_options=options
    )


def define_demo(features: str) -> DemoDefinition:
    """Return the demo on generated news."""
    from askless.tasks.entities.samples import NEWS_LABELS, generate_news
    from askless.tasks.entities.simulation import EntityDataset

    texts, spans = generate_news(DEMO_TEXT_COUNT)
    print_message(f"Finding entities in {len(texts):,} generated sentences. The generator answers.")
    options = {"labels": NEWS_LABELS, "features": features}
    return DemoDefinition(
        EntityDataset.from_spans(texts, spans),
        methods={
            "askless": options,
            "HMM, random sentences": {"model": "hmm", "strategy": "random"},
        },
        budgets=DEMO_BUDGETS,
        project=ProjectDefinition(texts, options),
    )


def create_prompt(card: PromptCard) -> Prompt:
    """Return the terminal prompt for `card`."""
    from askless.tasks.entities.terminal import PassagePrompt

    return PassagePrompt(card)


COMMANDS = TaskCommands(define_project, define_simulation, define_demo, create_prompt)
