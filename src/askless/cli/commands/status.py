"""askless status"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from askless.cli.formatting import format_conflict_advice, format_machine_sources
from askless.console.options import AsJson, ProjectPath
from askless.console.output import print_message

if TYPE_CHECKING:
    from askless.project.status import LabelCount, Status

MAX_LABEL_WIDTH = 60
COUNT_WIDTH = 8


def show_status(
    project_path: ProjectPath,
    as_json: AsJson = False,
    quick: Annotated[
        bool, Option("--quick", help="Only count; train no model to estimate quality.")
    ] = False,
) -> None:
    """Show counts, conflicts, quality, and whether more answers still help."""
    from askless.project.project import Project

    with Project(project_path) as project:
        status = project.status(quality=not quick)
    if as_json:
        print_message(json.dumps(status, indent=2))
    else:
        print_message("\n".join(_format_status(status, project_path)))


def _format_status(status: Status, project_path: Path) -> Iterator[str]:
    from askless.project.tuning import OUTDATED_TUNING_ADVICE

    yield (
        f"{status['job']}: {status['items']:,} rows, {status['answers']:,} answers "
        f"({status['audit_answers']:,} for the audit), {status['skipped']:,} skipped"
    )
    if people := status["people"]:
        yield "By " + ", ".join(f"{name} ({count:,})" for name, count in people.items())
    if (agreement := status["agreement"])["compared"]:
        yield f"Second opinions agree on {agreement['agreed']:,} of {agreement['compared']:,}"
    if status["set_aside"]:
        yield format_conflict_advice(status["set_aside"], project_path)
    if status["tuning"] != "none":
        is_current = status["tuning"] == "current"
        yield "The encoder is fine-tuned." if is_current else OUTDATED_TUNING_ADVICE
    if status["quality"]:
        yield f"\nShare of {status['measure']}, by the audit:"
        for point in status["curve"]:
            yield (
                f"  after {point['answers']:>6,} answers  {point['value']:.0%} "
                f"(95% interval {point['low']:.0%} to {point['high']:.0%})"
            )
    if minority := status["minority_quality"]:
        yield (
            f"  without the commonest answer  {minority['value']:.0%} "
            f"(95% interval {minority['low']:.0%} to {minority['high']:.0%})"
        )
    if recall := status["recall"]:
        yield (
            f"\nRecall: about {recall['estimate']:.0%} "
            f"(95% interval {recall['lower']:.0%} to {recall['upper']:.0%})"
        )
    yield from format_machine_sources(status["machine_sources"])
    if label_counts := status.get("labels"):
        yield ""
        yield from _format_label_counts(label_counts)
        if none_count := status.get("none_answers"):
            yield f"\nItems with no label: {none_count:,}. See askless propose for new labels."
        yield f"\nWeakest: {', '.join(status['weakest'])}"
    if status["advice"]:
        yield status["advice"]


def _format_label_counts(label_counts: Sequence[LabelCount]) -> Iterator[str]:
    label_width = min(max(len(row["label"]) for row in label_counts), MAX_LABEL_WIDTH)
    columns = ["yes", "no"] if "no" in label_counts[0] else ["yes"]
    yield " " * label_width + "".join(column.rjust(COUNT_WIDTH) for column in columns)
    for row in label_counts:
        cells = (f" {row.get(column):>{COUNT_WIDTH - 1},}" for column in columns)
        yield row["label"].ljust(label_width) + "".join(cells)
