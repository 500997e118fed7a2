"""The commands of the dedupe task."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from askless.console.interface import (
    DemoDefinition,
    ProjectDefinition,
    ProjectHandle,
    SimulationDefinition,
    TaskCommands,
)
from askless.console.options import (
    AnswerCount,
    DataPath,
    ModelName,
    Randomise,
    ReadOptions,
    Seed,
    StrategyName,
)
from askless.console.output import print_message
from askless.console.parsing import check_unique_keys, split_assignments
from askless.console.tables import read_items, read_table_with_notes
from askless.core.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from askless.console.prompts import Prompt, PromptCard
    from askless.io.readers import Table

DEMO_RECORD_COUNT = 3_000
DEMO_BUDGETS = (0, 5, 10, 25, 50)

SourceColumn = Annotated[
    str | None,
    Option(help="In one file, the column that names each row's list.", metavar="COLUMN"),
]


def define_project(
    data: Annotated[list[Path], Argument(help="One list to dedupe, or several to link.")],
    *,
    source: SourceColumn = None,
    compare: Annotated[
        list[str] | None,
        Option(help="Compare only these: COLUMN or COLUMN=KIND. Repeatable.", metavar="COLUMN"),
    ] = None,
    block: Annotated[
        list[str] | None,
        Option(help="Matches must agree on this column. Repeatable.", metavar="COLUMN"),
    ] = None,
    always_match: Annotated[
        list[str] | None,
        Option(
            help="Rows with the same COLUMN, or the same COLUMN,COLUMN, match. Repeatable.",
            metavar="COLUMNS",
        ),
    ] = None,
    never_match: Annotated[
        list[str] | None,
        Option(help="Rows that differ in this column never match. Repeatable.", metavar="COLUMN"),
    ] = None,
    keep: Annotated[
        list[str] | None,
        Option(
            help="The value that a merged record keeps: frequent, longest, newest:DATE_COLUMN "
            "or priority:FILE,FILE. Repeatable.",
            metavar="COLUMN=RULE",
        ),
    ] = None,
    split: Annotated[
        list[str] | None,
        Option(help="Split a column with a saved segmenter first.", metavar="COLUMN=MODEL"),
    ] = None,
    threshold: Annotated[
        float | None, Option(help="The mean probability at which clusters merge.")
    ] = None,
    neighbours: Annotated[
        int | None, Option(help="The number of candidates for each record.")
    ] = None,
    one_to_one: Annotated[
        bool, Option("--one-to-one", help="Link a record to at most one of each other list.")
    ] = False,
    model: ModelName = "auto",
    strategy: StrategyName = "auto",
    randomise: Randomise = False,
    seed: Seed = 0,
    read_options: ReadOptions,
) -> ProjectDefinition:
    """Find the records that refer to the same entity."""
    from askless.io.columns import LIST_COLUMN
    from askless.storage.events import ItemOrigin

    if len(data) > 1 and (source or len(set(data)) < len(data)):
        raise InputError("each file is one list: name it once, and leave out --source")
    tables = [read_items(read_options.create_source(path)) for path in data]
    file_names = [path.name for path in data]
    if len(set(file_names)) < len(file_names):
        file_names = [str(path) for path in data]
    tables_by_name = dict(zip(file_names, tables, strict=True))
    records = _stack_lists(tables_by_name) if len(tables) > 1 else tables[0].frame
    splits = split_assignments("--split", split)
    check_unique_keys("--split", [column for column, _ in splits])
    model_paths = {column: Path(path) for column, path in splits}
    survivorship = split_assignments("--keep", keep)
    check_unique_keys("--keep", [column for column, _ in survivorship])
    options = {
        "source": LIST_COLUMN if len(tables) > 1 else source,
        "columns": _parse_compared_columns(compare or (), records.columns) or None,
        "block": block or [],
        "always_match": [
            [names] if names in records.columns else names.split(",")
            for names in always_match or ()
        ],
        "never_match": never_match or [],
        "survivorship": dict(survivorship) or None,
        "threshold": threshold,
        "neighbours": neighbours,
        "one_to_one": one_to_one,
        "model": model,
        "strategy": strategy,
        "randomise": randomise,
        "seed": seed,
    }
    return ProjectDefinition(
        records,
        options,
        inputs=[*data, *model_paths.values()],
        origins=[ItemOrigin(name, table.row_numbers) for name, table in tables_by_name.items()],
        model_paths={"split": model_paths},
        describe_project=_describe_compared_columns,
    )


def _describe_compared_columns(project: ProjectHandle) -> str:
    from askless.tasks.dedupe.cards import ColumnReport

    columns = project.run_query("columns", ColumnReport).columns
    return "Comparing " + ", ".join(f"{column.name} ({column.kind})" for column in columns)


def _stack_lists(tables: dict[str, Table]) -> pl.DataFrame:
    """Concatenate the tables, with the key of each in `LIST_COLUMN`."""
    import polars as pl

    from askless.io.columns import LIST_COLUMN, match_column_names

    columns = next(iter(tables.values())).frame.columns
    frames = [
        match_column_names(table.frame, columns).with_columns(pl.lit(name).alias(LIST_COLUMN))
        for name, table in tables.items()
    ]
    return pl.concat(frames, how="diagonal").fill_null("")


def _parse_compared_columns(values: Sequence[str], columns: Sequence[str]) -> dict[str, str | None]:
    """Return the kind, or None to infer it, of each column in the values of `--compare`."""
    kinds: list[tuple[str, str | None]] = []
    for value in values:
        column, _, kind = value.rpartition("=")
        kinds.append((column, kind) if column and value not in columns else (value, None))
    check_unique_keys("--compare", [column for column, _ in kinds])
    return dict(kinds)


def define_simulation(
    data: DataPath,
    *,
    truth: Annotated[str, Option(help="The column of true entity ids.", metavar="COLUMN")],
    source: SourceColumn = None,
    answers: AnswerCount = 100,
    read_options: ReadOptions,
) -> SimulationDefinition:
    """By default, compare with a committee of trees."""
    from askless.tasks.dedupe.simulation import DedupeDataset

    table = read_table_with_notes(read_options.create_source(data), [truth])
    truth_column = table.require_column(truth, "--truth")
    source_column = table.require_column(source, "--source") if source else None
    # A record without an id is an entity of its own.
    entities = [entity or index for index, entity in enumerate(table.frame[truth_column])]
    dataset = DedupeDataset(table.frame.drop(truth_column), entities, source_column)
    return SimulationDefinition(dataset, ["auto", "tree:tree-committee"], answers, [data])


def define_demo(_features: str) -> DemoDefinition:
    """Return the demo on generated records of firms."""
    from askless.evaluation.samples import firms
    from askless.tasks.dedupe.simulation import DedupeDataset

    records, entities = firms(DEMO_RECORD_COUNT)
    print_message(
        f"Deduping {len(records):,} generated records of made-up firms. The generator answers."
    )
    return DemoDefinition(
        DedupeDataset(records, entities),
        methods={"askless": {}, "tree, random pairs": {"model": "tree", "strategy": "random"}},
        budgets=DEMO_BUDGETS,
        project=ProjectDefinition(records),
    )


def create_prompt(card: PromptCard) -> Prompt:
    """Return the terminal prompt for `card`."""
    from askless.tasks.dedupe.terminal import create_pair_prompt

    return create_pair_prompt(card)


def explain_pair(
    project: ProjectHandle,
    /,
    left: Annotated[int, Argument(help="The index of a record, from 0.")],
    right: Annotated[int, Argument(help="The index of another record.")],
) -> None:
    """Explain, field by field, why two records of a dedupe project match or don't."""
    from askless.tasks.dedupe.cards import PairExplanation

    explanation = project.run_query("explain", PairExplanation, left=left, right=right)
    print_message(f"{explanation.left_name} and {explanation.right_name}")
    print_message(f"By their fields, they match with a chance of {explanation.probability:.0%}")
    if explanation.known_match is not None:
        verdict = "the same" if explanation.known_match else "different"
        print_message(f"By the answers, they are {verdict}")
    if explanation.rule is not None:
        is_overridden = explanation.is_same_cluster != explanation.rule.startswith("always")
        cause = "answers" if explanation.known_match is not None else "other answers or rules"
        outcome = f"is overridden by {cause}" if is_overridden else "applies"
        print_message(f'The rule "{explanation.rule}" {outcome}')
    for row in explanation.fields:
        similarity = "missing" if row.similarity is None else f"{row.similarity:.0%} alike"
        cells = f"{row.left!r} and {row.right!r}"
        print_message(f"{row.evidence:+5.1f}  {row.field}: {cells}, {similarity}")


COMMANDS = TaskCommands(
    define_project,
    define_simulation,
    define_demo,
    create_prompt,
    {"explain": explain_pair},
    has_kernels=True,
)
