"""The commands of the classify task."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from askless.console.interface import (
    DemoDefinition,
    ProjectDefinition,
    SimulationDefinition,
    TaskCommands,
)
from askless.console.options import (
    AnswerCount,
    DataPath,
    Features,
    ModelName,
    Randomise,
    ReadOptions,
    Seed,
    StrategyName,
    TextColumns,
)
from askless.console.output import print_message
from askless.console.tables import read_items, read_table_with_notes
from askless.tasks.classify.propose_command import propose_project_labels
from askless.tasks.classify.rules_command import edit_rules

if TYPE_CHECKING:
    import polars as pl

    from askless.console.prompts import Prompt, PromptCard

PAIR_COLUMNS = ("left", "right")
DEMO_BUDGETS = (0, 25, 50, 100, 200, 400)

TAXONOMY_HELP = "The taxonomy: YAML, a table, or A > B > C lines."
TaxonomyPath = Annotated[Path, Option(help=TAXONOMY_HELP, metavar="FILE")]
Exclusive = Annotated[bool, Option("--exclusive", help="Sibling labels exclude each other.")]
QuestionMode = Annotated[str, Option(help="labels (a whole item at once), yes-no or tasks.")]


def define_project(
    data: DataPath,
    *,
    labels: Annotated[
        Path | None,
        Option(help=f"{TAXONOMY_HELP} Without it, labels are proposed.", metavar="FILE"),
    ] = None,
    text: TextColumns = None,
    exclusive: Exclusive = False,
    questions: QuestionMode = "labels",
    objective: Annotated[
        str, Option(help="quality, or recall to find nearly all items of the target labels.")
    ] = "quality",
    features: Features = "auto",
    target: Annotated[
        list[str] | None,
        Option(help="A label to optimise for; by default, all. Repeatable.", metavar="LABEL"),
    ] = None,
    pairs: Annotated[
        Path | None, Option(help="Candidate pairs for the taxonomy's relations.", metavar="FILE")
    ] = None,
    model: ModelName = "joint",
    strategy: StrategyName = "auto",
    reward: Annotated[str, Option(help="For the voi strategy: log or zero-one.")] = "log",
    mode: Annotated[str, Option(help="For published strategies: balance or free.")] = "balance",
    smoothing: Annotated[str, Option(help="For naive Bayes: pool or laplace.")] = "pool",
    randomise: Randomise = False,
    seed: Seed = 0,
    read_options: ReadOptions,
) -> ProjectDefinition:
    """Classify items into a taxonomy."""
    from askless.encoders.registry import get_stored_encoder
    from askless.io.columns import select_text_columns
    from askless.tasks.classify.encoder_choice import resolve_encoder_name
    from askless.tasks.classify.task import table_to_items
    from askless.taxonomy.taxonomy import Taxonomy

    taxonomy = Taxonomy.read(labels, exclusive=exclusive) if labels else None
    table = read_items(read_options.create_source(data), text)
    items = table_to_items(table.frame[select_text_columns(table.frame, text)])
    if encoder_name := resolve_encoder_name(features, items, model == "joint"):
        # Load the encoder first, so that a failed download leaves no project.
        get_stored_encoder(encoder_name).encode([""])
    options: dict[str, object] = {
        "taxonomy": taxonomy,
        "text": text,
        "targets": target,
        "questions": questions,
        "objective": objective,
        "features": encoder_name or "words",
        "model": model,
        "strategy": strategy,
        "reward": reward,
        "mode": mode,
        "smoothing": smoothing,
        "randomise": randomise,
        "seed": seed,
    }
    other_inputs = [labels] if labels else []
    if pairs is not None:
        texts = table.frame[select_text_columns(table.frame, text)[0]]
        options["pairs"] = _read_pairs(pairs, texts)
        other_inputs.append(pairs)
    return ProjectDefinition.from_table(table, options, other_inputs)


def _read_pairs(path: Path, texts: pl.Series) -> pl.DataFrame:
    """Read pairs whose `left` and `right` are in `texts` or are indices, and return indices."""
    from askless.io.source import FileSource

    table = read_table_with_notes(FileSource(path), PAIR_COLUMNS)
    indices = {str(index): str(index) for index in range(len(texts))}
    # A text takes precedence over an index, and its first occurrence over later ones.
    indices |= {text: str(index) for index, text in reversed(list(enumerate(texts)))}
    pairs = table.frame.rename({table.require_column(name): name for name in PAIR_COLUMNS})
    for name in PAIR_COLUMNS:
        if len(unknown_rows := (~pairs[name].is_in(list(indices))).arg_true()):
            row_index = unknown_rows[0]
            raise table.source.create_error(
                f"{pairs[name][row_index]!r} isn't an item", table.row_numbers[row_index]
            )
        pairs = pairs.with_columns(pairs[name].replace_strict(indices))
    return pairs


def define_simulation(
    data: DataPath,
    *,
    labels: TaxonomyPath,
    truth: Annotated[str, Option(help="The column of true labels.", metavar="COLUMN")] = "labels",
    text: TextColumns = None,
    exclusive: Exclusive = False,
    questions: QuestionMode = "labels",
    features: Features = "auto",
    answers: AnswerCount = 400,
    read_options: ReadOptions,
) -> SimulationDefinition:
    """By default, compare with logistic regression on random questions.

    A third of the rows are held out.
    """
    from askless.tasks.classify.simulation import BASELINE_METHOD, ClassifyDataset
    from askless.taxonomy.taxonomy import Taxonomy

    taxonomy = Taxonomy.read(labels, exclusive=exclusive)
    table = read_table_with_notes(read_options.create_source(data), [truth])
    return SimulationDefinition(
        ClassifyDataset.from_table(table, table.require_column(truth, "--truth"), text, taxonomy),
        default_methods=["auto", "usual"],
        answer_count=answers,
        inputs=[data, labels],
        named_methods={"usual": BASELINE_METHOD},
        shared_options={"questions": questions, "features": features},
    )


def define_demo(features: str) -> DemoDefinition:
    """Return the demo on customs descriptions."""
    from askless.features.items import as_texts
    from askless.tasks.classify.simulation import BASELINE_METHOD, ClassifyDataset, load_customs

    texts, labels, taxonomy = load_customs()
    chapter_count = taxonomy.leaf_mask.sum()
    print_message(
        f"Sorting {len(texts):,} real customs descriptions into {chapter_count} chapters."
    )
    print_message("Their true labels answer the questions.")
    dataset = ClassifyDataset.from_labels(as_texts(texts), labels, taxonomy)
    # Fill the vector cache, or the two parallel runs would each encode every text.
    dataset.predict_test_proba(dataset.create_learner({"features": features}, seed=0))
    return DemoDefinition(
        dataset,
        methods={
            "askless": {"features": features},
            "usual recipe": {**BASELINE_METHOD, "features": features},
        },
        budgets=DEMO_BUDGETS,
        project=ProjectDefinition(texts, {"taxonomy": taxonomy, "features": features}),
    )


def create_prompt(card: PromptCard) -> Prompt:
    """Return the terminal prompt for `card`."""
    from askless.tasks.classify.terminal import create_card_prompt

    return create_card_prompt(card)


COMMANDS = TaskCommands(
    define_project,
    define_simulation,
    define_demo,
    create_prompt,
    {"rules": edit_rules, "propose": propose_project_labels},
)
