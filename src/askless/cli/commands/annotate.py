"""askless annotate"""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Option

from askless.cli.line_input import confirm_action, is_interactive
from askless.console.options import ProjectPath
from askless.console.output import print_message
from askless.core.errors import AsklessError, format_count

if TYPE_CHECKING:
    from askless.annotators.chat import ChatClient
    from askless.project.annotation_run import AnnotationPlan, AnnotationReport

MAX_CONCURRENCY = 64
MAX_EXAMPLE_COUNT = 50

_FAILURE_NAMES = {
    "refused": "Refused",
    "truncated": "Truncated (see --max-tokens)",
    "invalid": "Invalid",
    "timeout": "Timed out (see --timeout)",
    "http_error": "Rejected by the server",
}


def annotate_items(
    project_path: ProjectPath,
    *,
    endpoint: Annotated[
        str, Option(metavar="URL", help="An OpenAI-compatible server: http://127.0.0.1:8080/v1.")
    ],
    model: Annotated[str, Option(metavar="NAME", help="The model's name on that server.")],
    max_calls: Annotated[int, Option(help="How many questions this run may send.", min=1)],
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the plan and one prompt, and send nothing.")
    ] = False,
    source: Annotated[
        str | None, Option(metavar="NAME", help="The labels' source; by default the model's name.")
    ] = None,
    examples: Annotated[
        int, Option(help="Similar answered rows in each prompt.", min=0, max=MAX_EXAMPLE_COUNT)
    ] = 5,
    concurrency: Annotated[
        int, Option(help="Calls in flight at once.", min=1, max=MAX_CONCURRENCY)
    ] = 4,
    timeout: Annotated[float, Option(help="Seconds to wait for a reply.")] = 60,
    max_tokens: Annotated[int, Option(help="The limit on each reply's tokens.", min=1)] = 1_024,
    key_variable: Annotated[
        str, Option(metavar="NAME", help="The environment variable that holds the API key.")
    ] = "OPENAI_API_KEY",
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Also send the rows whose replies were unusable.")
    ] = False,
    yes: Annotated[
        bool, Option("--yes", help="At a terminal, don't ask before sending to another host.")
    ] = False,
) -> None:
    """Send the most informative rows to a language model, and keep its labels as evidence."""
    from askless.annotators.chat import ChatClient, Failure
    from askless.project.annotation_run import AnnotationRun
    from askless.project.project import Project

    client = ChatClient(
        endpoint, model, key_variable=key_variable, timeout_seconds=timeout, max_tokens=max_tokens
    )
    with client, Project(project_path) as project:
        run = AnnotationRun(
            project.repository,
            client,
            model if source is None else source,
            max_calls,
            concurrency=concurrency,
            example_count=examples,
            retries_failures=retry_failed,
        )
        if not (plan := run.create_plan()).call_count:
            advice = "" if retry_failed else " To send failed rows again, pass --retry-failed."
            print_message(f"Nothing is left to send.{advice}")
            return
        print_message("\n".join(_format_plan(plan, client, key_variable)))
        if dry_run:
            print_message("\n".join(_format_first_request(plan)))
            return
        if is_interactive() and not (yes or client.is_loopback or confirm_action("Send them?")):
            print_message("Nothing was sent.")
            return
        try:
            run.send_requests(plan)
        finally:
            print_message("\n".join(_format_report(run.report)))
    if run.report.failure_counts[Failure.HTTP_ERROR] == plan.call_count:
        raise AsklessError(f"{client.host} rejected every request")


def _format_plan(plan: AnnotationPlan, client: ChatClient, key_variable: str) -> Iterator[str]:
    key = f"the key in {key_variable}" if client.has_key else "no key"
    yield (
        f"Up to {format_count(plan.row_count, 'row')} will go to {client.host}, in "
        f"{format_count(plan.call_count, 'call')} to {client.model!r}, with {key}."
    )
    if plan.example_row_count:
        rows = format_count(plan.example_row_count, "answered row")
        yield f"Any of {rows} may go too, as examples. --examples 0 prevents that."
    yield (
        f"That is about {plan.token_count:,} input tokens, "
        f"and at most {client.max_tokens:,} output tokens a call."
    )


def _format_first_request(plan: AnnotationPlan) -> Iterator[str]:
    for message in plan.first_batch.requests[0].messages:
        yield f"\n[{message['role']}]\n{message['content']}"
    yield f"\n[reply schema]\n{json.dumps(plan.first_batch.schema, ensure_ascii=False)}"
    yield "\nThis was a dry run: nothing was sent."


def _format_report(report: AnnotationReport) -> Iterator[str]:
    usage = f" The server counted {report.token_count:,} tokens." if report.token_count else ""
    yield f"Stored {format_count(report.labelled_count, 'machine label')}.{usage}"
    for failure, count in report.failure_counts.most_common():
        yield f"{_FAILURE_NAMES[failure]}: {count:,}. The first: {report.details[failure]}"
