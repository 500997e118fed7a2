"""The arguments and options that several commands declare."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from askless.io.source import FileSource

ProjectPath = Annotated[Path, Argument(help="The project file.", metavar="PROJECT")]
DataPath = Annotated[
    Path, Argument(help="CSV, TSV, XLSX, JSON Lines, Parquet, or one item a line in .txt.")
]
TextColumns = Annotated[
    list[str] | None, Option(help="The column to read. Repeatable.", metavar="COLUMN")
]
Encoding = Annotated[str | None, Option(help="The file's encoding. By default, it is detected.")]
Seed = Annotated[int, Option(help="The random seed.", min=0)]
ModelName = Annotated[str, Option(help="The model: the default, or a published one.")]
StrategyName = Annotated[str, Option(help="The query strategy: the default, or a published one.")]
Randomise = Annotated[
    bool, Option("--randomise", help="Sample questions in proportion to their uncertainty.")
]
Features = Annotated[
    str, Option(help="auto (by language), minilm, a Hub name, a directory, or words (no download).")
]
AnswerCount = Annotated[int, Option(help="The number of questions to answer.", min=1)]
SchedulerAddress = Annotated[
    str | None, Option(help="Run on the Dask cluster at this address.", metavar="ADDRESS")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


class OptionGroup:
    """The base of dataclasses that a command takes as one parameter. Each field is an option."""


@dataclass(frozen=True)
class ReadOptions(OptionGroup):
    """The options that override format detection for a command's positional files."""

    encoding: Encoding = None
    delimiter: Annotated[
        str | None, Option(help="The character between cells, or the word tab.")
    ] = None
    sheet: Annotated[str | None, Option(help="The sheet of a workbook.")] = None
    header_row: Annotated[
        int | None, Option(help="The row that holds the column names, from 1.", min=1)
    ] = None

    def create_source(self, path: Path) -> FileSource:
        """Return the file at `path` with these options."""
        from askless.io.source import FileSource

        return FileSource(path, self.encoding, self.delimiter, self.sheet, self.header_row)


@dataclass(frozen=True)
class EditOptions(OptionGroup):
    """The options that decide whether previewed edits of the labels or rules are applied."""

    yes: Annotated[bool, Option("--yes", help="Apply the edits without confirmation.")] = False
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the effect of the edits, and change nothing.")
    ] = False
