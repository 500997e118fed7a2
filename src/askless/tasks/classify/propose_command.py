"""askless propose"""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

from askless.console.interface import ProjectHandle
from askless.console.options import EditOptions
from askless.console.output import print_message
from askless.core.errors import InputError, format_count

if TYPE_CHECKING:
    from askless.tasks.classify.new_labels import ProposedLabel

SHOWN_EXAMPLE_COUNT = 2
MAX_EXAMPLE_LENGTH = 100

_SELECTION = re.compile(r"\s*(?P<numbers>\d{1,6}(?:\s*\+\s*\d{1,6})*)\s*(?:=(?P<name>.*\S.*))?")


def propose_project_labels(
    project: ProjectHandle,
    /,
    *,
    count: Annotated[
        int | None, Option(help="The number of groups; by default, the clearest.", min=1)
    ] = None,
    accept: Annotated[
        list[str] | None,
        Option(
            help="Add proposal 3, rename it with 3=NAME, merge with 3+7, or add all. Repeatable.",
            metavar="NUMBERS",
        ),
    ] = None,
    drop: Annotated[
        list[int] | None, Option(help="Leave this one out of all. Repeatable.", metavar="NUMBER")
    ] = None,
    overlapping: Annotated[
        bool, Option("--overlapping", help="An item can have several of the first labels.")
    ] = False,
    endpoint: Annotated[
        str | None,
        Option(help="Send examples to this OpenAI-compatible server, for names.", metavar="URL"),
    ] = None,
    model: Annotated[str, Option(help="The model's name on that server.", metavar="NAME")] = "",
    key_variable: Annotated[
        str, Option(help="The environment variable that holds the API key.", metavar="NAME")
    ] = "OPENAI_API_KEY",
    edit_options: EditOptions,
) -> None:
    """Propose labels for the items that have none, and add those that you accept."""
    from askless.core.label_schema import SchemaEdit
    from askless.tasks.classify.new_labels import ProposedLabels

    labels = project.run_query("proposals", ProposedLabels, count=count).labels
    if not labels:
        print_message("No group of items is without a label.")
        return
    if accept:
        labels = select_proposals(labels, accept, drop or [])
    if endpoint is not None:
        given_names = {entry.partition("=")[2].strip() for entry in accept or ()}
        labels = _rename_labels(labels, given_names, endpoint, model, key_variable, edit_options)
    if not accept:
        print_message("\n".join(_format_proposals(labels)))
        print_message("\nAdd some with --accept, or on the page's Proposals tab.")
        return
    entries = [label.model_dump(include={"name", "parent", "keywords"}) for label in labels]
    if project.apply_edits([SchemaEdit("add_proposed", (entries, not overlapping))], edit_options):
        print_message(f"Added {', '.join(label.name for label in labels)}")


def select_proposals(
    labels: Sequence[ProposedLabel], selections: Sequence[str], dropped_numbers: Sequence[int]
) -> list[ProposedLabel]:
    """Return the labels that the values of --accept and --drop leave, merged and renamed."""
    remaining, selected = dict(enumerate(labels, 1)), []

    def take_label(number: int) -> ProposedLabel:
        if number not in remaining:
            raise InputError(f"proposal {number} is named twice, or isn't among 1 to {len(labels)}")
        return remaining.pop(number)

    for number in dropped_numbers:
        take_label(number)
    for selection in selections:
        if selection == "all":
            continue
        if (match := _SELECTION.fullmatch(selection)) is None:
            raise InputError(f"--accept takes 3, 3=NAME, 3+7, 3+7=NAME or all, not {selection!r}")
        merged = [take_label(int(number)) for number in match["numbers"].split("+")]
        keywords = list(dict.fromkeys(word for label in merged for word in label.keywords))
        name = (match["name"] or merged[0].name).strip()
        selected.append(merged[0].model_copy(update={"name": name, "keywords": keywords}))
    return [*selected, *(remaining.values() if "all" in selections else ())]


def _rename_labels(
    labels: Sequence[ProposedLabel],
    given_names: set[str],
    endpoint: str,
    model: str,
    key_variable: str,
    edit_options: EditOptions,
) -> Sequence[ProposedLabel]:
    """Have a language model name the labels whose names aren't in `given_names`."""
    from askless.annotators.chat import ChatClient
    from askless.tasks.classify.proposal_names import request_names

    unnamed = [label for label in labels if label.name not in given_names]
    with ChatClient(endpoint, model, key_variable=key_variable) as client:
        rows = format_count(sum(len(label.examples) for label in unnamed), "row")
        verb = "would go" if edit_options.dry_run else "go"
        print_message(f"{rows} {verb} to {client.host}, in {format_count(len(unnamed), 'call')}.")
        if edit_options.dry_run:
            return labels
        renamed = iter(request_names(client, unnamed, given_names))
    return [label if label.name in given_names else next(renamed) for label in labels]


def _format_proposals(labels: Sequence[ProposedLabel]) -> Iterator[str]:
    for number, label in enumerate(labels, 1):
        path = f"{label.parent} > {label.name}" if label.parent else label.name
        nones = f", {label.none_count:,} answered with no label" if label.none_count else ""
        yield f"{number:>3}. {path} ({label.share:.1%} of the items{nones})"
        yield f"     Keywords: {', '.join(label.keywords)}"
        for example in label.examples[:SHOWN_EXAMPLE_COUNT]:
            yield f"     - {' '.join(example.split())[:MAX_EXAMPLE_LENGTH]}"
