"""The commands of the pages task."""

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
from askless.console.options import AnswerCount, ReadOptions, Seed
from askless.console.output import print_message
from askless.console.parsing import check_unique_keys, split_assignments, split_names
from askless.console.tables import read_items
from askless.core import limits

if TYPE_CHECKING:
    from askless.console.prompts import Prompt, PromptCard
    from askless.io.readers import Table

DEMO_PAGE_COUNT = 300
DEMO_BUDGETS = (1, 2, 3, 4, 6)

FieldNames = Annotated[str, Option(help="The comma-separated field names.", metavar="A,B,C")]
HtmlColumn = Annotated[str | None, Option(help="A table's column of HTML.", metavar="COLUMN")]


def define_project(
    source: Annotated[
        Path, Argument(help="A directory or zip of .html files, a WARC file, or a table of HTML.")
    ],
    *,
    fields: FieldNames,
    text: HtmlColumn = None,
    name: Annotated[
        str | None, Option(help="A table's column that identifies each page.", metavar="COLUMN")
    ] = None,
    value_types: Annotated[
        list[str] | None,
        Option(
            "--type",
            help="Also export this field as a date, number or amount. Repeatable.",
            metavar="FIELD=TYPE",
        ),
    ] = None,
    strategy: Annotated[str, Option(help="The query strategy: auto or random.")] = "auto",
    seed: Seed = 0,
    read_options: ReadOptions,
) -> ProjectDefinition:
    """Extract fields from a site's saved HTML pages."""
    from askless.tasks.pages.fields import validate_fields

    types = split_assignments("--type", value_types)
    check_unique_keys("--type", [field for field, _ in types])
    field_names = validate_fields(split_names(fields), dict(types))
    table = _read_pages(source, text, read_options)
    options = {
        "text": text,
        "name": name and table.require_column(name, "--name"),
        "fields": field_names,
        "types": dict(types),
        "strategy": strategy,
        "seed": seed,
    }
    return ProjectDefinition.from_table(table, options, [])


def _read_pages(path: Path, html_column: str | None, read_options: ReadOptions) -> Table:
    source = read_options.create_source(path).with_cell_limit(limits.MAX_LINE_CHARACTERS)
    return read_items(source, [html_column] if html_column else None)


def define_simulation(
    data: Annotated[
        Path, Argument(help="A table with a column of HTML, and the values of each field.")
    ],
    *,
    fields: FieldNames,
    text: HtmlColumn = None,
    answers: AnswerCount = 8,
    read_options: ReadOptions,
) -> SimulationDefinition:
    """By default, compare with random pages.

    A third of the rows are held out.
    """
    from askless.tasks.pages.fields import validate_fields
    from askless.tasks.pages.importer import split_cell
    from askless.tasks.pages.project_pages import select_html_column
    from askless.tasks.pages.simulation import PageDataset

    names = validate_fields(split_names(fields))
    table = _read_pages(data, text, read_options)
    columns = {name: table.require_column(name, "--fields") for name in names}
    values = [
        {name: split_cell(cells[column]) for name, column in columns.items()}
        for cells in table.frame.iter_rows(named=True)
    ]
    pages = table.frame[select_html_column(table.frame, text)].to_list()
    dataset = PageDataset.from_values(pages, values)
    return SimulationDefinition(dataset, ["auto", "random"], answers, [data])


def define_demo(_features: str) -> DemoDefinition:
    """Return the demo on a generated bookshop."""
    import polars as pl

    from askless.io.html_pages import HTML_COLUMN, NAME_COLUMN
    from askless.tasks.pages.samples import BOOK_FIELDS, generate_book_pages
    from askless.tasks.pages.simulation import PageDataset

    pages = generate_book_pages(DEMO_PAGE_COUNT)
    html = [page.html for page in pages]
    names = [f"book-{number}.html" for number in range(1, len(pages) + 1)]
    print_message(f"Extracting from {len(pages)} generated bookshop pages. The generator answers.")
    return DemoDefinition(
        PageDataset.from_values(html, [page.values for page in pages]),
        methods={"askless": {}, "random pages": {"strategy": "random"}},
        budgets=DEMO_BUDGETS,
        project=ProjectDefinition(
            pl.DataFrame({NAME_COLUMN: names, HTML_COLUMN: html}),
            {"fields": list(BOOK_FIELDS), "types": {"price": "amount"}},
        ),
    )


def create_prompt(card: PromptCard) -> Prompt:
    """Return the terminal prompt for `card`."""
    from askless.tasks.pages.terminal import PagePrompt

    return PagePrompt(card)


def explain_wrapper(project: ProjectHandle, /) -> None:
    """Show what anchors each field of a pages project."""
    from askless.tasks.pages.cards import WrapperExplanation

    explanation = project.run_query("explain", WrapperExplanation)
    for name, anchors in explanation.anchors.items():
        print_message(name + " (repeats in records)" * (name in explanation.record_fields))
        for anchor in anchors or ["no answer has a value for it yet"]:
            print_message(f"  {anchor}")


COMMANDS = TaskCommands(
    define_project,
    define_simulation,
    define_demo,
    create_prompt,
    {"explain": explain_wrapper},
    has_kernels=True,
)
