"""askless review"""

import getpass
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from typer import Option

from askless.cli.formatting import format_annotation
from askless.cli.line_input import is_interactive, read_response
from askless.cli.sessions import create_session
from askless.console.options import AsJson, ProjectPath
from askless.console.output import print_message
from askless.core.errors import InputError, format_count

if TYPE_CHECKING:
    from askless.labeling.messages import AnnotationView, Session
    from askless.project.project import Project
    from askless.project.review import LabelIssue

_USAGE = "k keeps, c corrects, w withdraws, s or Enter skips, u undoes, q quits"


def review_answers(
    project_path: ProjectPath,
    *,
    correct: Annotated[
        bool, Option("--correct", help="Keep, correct or withdraw each of them in turn.")
    ] = False,
    min_score: Annotated[
        float, Option(help="From 0 to 1. Lower it to list more answers.", min=0, max=1)
    ] = 0.75,
    limit: Annotated[int | None, Option(help="Only the worst so many.", min=1)] = None,
    person: Annotated[str | None, Option(help="Your name, stored with your corrections.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the answers that are probably wrong, the worst first."""
    from askless.project.project import Project
    from askless.project.review import MIN_ANSWER_COUNT

    if correct and as_json:
        raise InputError("--correct can't be combined with --json")
    with Project(project_path) as project:
        issues = project.find_label_issues(min_score)[:limit]
        if as_json:
            print_message(json.dumps([_serialize_issue(project, e) for e in issues], indent=2))
        elif not issues:
            is_checked = len(project.answers) >= MIN_ANSWER_COUNT
            too_few = f"It takes {MIN_ANSWER_COUNT} answers to check them against each other."
            print_message("No answer looks wrong." if is_checked else too_few)
        elif correct:
            with suppress(KeyboardInterrupt):
                _correct_issues(project, create_session(person or getpass.getuser()), issues)
        else:
            for number, issue in enumerate(issues, 1):
                print_message(_format_issue(project, issue, number))
            advice = " To go through them, add --correct." if is_interactive() else ""
            print_message(f"{format_count(len(issues), 'answer')} may be wrong.{advice}")


def _correct_issues(project: Project, session: Session, issues: Sequence[LabelIssue]) -> None:
    from askless.cli.terminal import TerminalSession
    from askless.labeling.service import LabelingService

    service, index, changed_indices = LabelingService(project), 0, list[int]()
    terminal = TerminalSession(project, service, session)
    while index < len(issues) or (changed_indices and is_interactive()):
        annotation_id = issues[index].annotation.id if index < len(issues) else None
        if annotation_id is not None:
            print_message(f"\n{_format_issue(project, issues[index], index + 1)}")
        line = read_response(f"({_USAGE if annotation_id else 'u undoes, Enter ends'}) > ")
        try:
            if line == "u":
                if not changed_indices:
                    raise InputError("there is nothing to undo in this review")
                print_message(service.undo_action(session).notice)
                index = changed_indices.pop()
                continue
            if line in (None, "q") or annotation_id is None:
                return
            if line in ("k", "w"):
                action = service.keep_answer if line == "k" else service.withdraw_answer
                print_message(action(session, annotation_id).notice)
            elif line == "c":
                if not terminal.correct_answer(annotation_id):
                    continue
            elif line not in ("", "s"):
                raise InputError(f"{line!r} is not one of k, c, w, s, u and q")
        except InputError as error:
            print_message(error)
            continue
        changed_indices += [index] if line in ("k", "w", "c") else []
        index += 1


def _format_issue(project: Project, issue: LabelIssue, number: int) -> str:
    view, expected = _describe_issue(project, issue)
    prefix = f"{number:>3}. "
    verdict = f"the model expects: {expected} (score {issue.score:.2f})"
    return f"{format_annotation(view, prefix)}\n{' ' * len(prefix)}  {verdict}"


def _serialize_issue(project: Project, issue: LabelIssue) -> dict[str, object]:
    view = _describe_issue(project, issue)[0]
    return {
        **view.model_dump(mode="json", include={"question", "answer", "items", "person"}),
        "predicted": issue.question.serialize_answer(issue.predicted),
        "score": issue.score,
    }


def _describe_issue(project: Project, issue: LabelIssue) -> tuple[AnnotationView, str]:
    from askless.labeling.views import build_annotation_view

    with project.repository.read_state() as state:
        expected = state.task.describe_answer(issue.question, issue.predicted)
        return build_annotation_view(state, issue.annotation), expected
