"""The question loop of `askless label --terminal`."""

import re
import time
from enum import Enum

from askless.cli.formatting import format_annotation
from askless.cli.line_input import confirm_action, read_line, read_response
from askless.cli.task_commands import get_task_commands
from askless.console.output import print_message
from askless.console.prompts import Answers, Prompt, PromptCard
from askless.core.annotations import Purpose
from askless.core.errors import AsklessError, InputError, format_count
from askless.labeling.messages import (
    Card,
    NextCard,
    Session,
    Submission,
    SubmissionConflict,
)
from askless.labeling.service import LabelingService
from askless.labeling.views import build_answer_entry
from askless.project.project import Project

POLL_INTERVAL_SECONDS = 0.05


class Command(Enum):
    """A line that is not an answer. Each value completes the phrase "to ..."."""

    SKIP = "skip"
    UNDO = "undo"
    REDO = "redo"
    LIST_CONFLICTS = "list conflicts"
    QUIT = "quit"


_COMMANDS = {
    **dict.fromkeys(["s", ":s"], Command.SKIP),
    **dict.fromkeys(["u", ":u"], Command.UNDO),
    **dict.fromkeys(["q", ":q"], Command.QUIT),
    ":r": Command.REDO,
    ":c": Command.LIST_CONFLICTS,
}
_HEADINGS = {
    Purpose.AUDIT: "Audit: a random question, without hints",
    Purpose.SECOND_OPINION: "Second opinion",
}
_CONFLICT_USAGE = "a number corrects that answer; w and a number withdraws it; Enter returns"
_CONFLICT_ACTION = re.compile(r"(?P<withdraw>w\s*)?(?P<number>\d{1,6})")


class TerminalSession:
    """One person's cards, read from stdin and recorded through `service`."""

    def __init__(self, project: Project, service: LabelingService, session: Session) -> None:
        self._project = project
        self._service = service
        self._session = session
        self._is_quitting = False

    def run(self) -> None:
        """Show cards until the person quits, the input ends or no question is open."""
        if advice := self._project.task.get_setup_advice():
            raise InputError(advice)
        print_message(
            "Every answer is saved at once. "
            "s skips, u undoes, :r redoes, :c lists conflicts, q quits."
        )
        with self._service.run_in_background():
            while not self._is_quitting:
                next_card = self._wait_for_card()
                if next_card.card is not None:
                    self._show_assigned_card(next_card.card, next_card.counts.schema_version)
                    continue
                print_message("Nothing is left to ask.")
                if not next_card.counts.conflict_count or not self._review_conflicts():
                    return

    def correct_answer(self, annotation_id: int) -> bool:
        """Show the card that changes a stored answer. Return whether that answer was replaced."""
        browser = self._service.browser
        schema_version = browser.get_counts().schema_version
        if self._show_card(browser.open_annotation(annotation_id), schema_version) is not None:
            print_message("The answer was not changed.")
        with self._project.repository.read_state() as state:
            return state.find_annotation(annotation_id) is None

    def _wait_for_card(self) -> NextCard:
        while True:
            next_card = self._service.get_next_card(self._session)
            if next_card.card is not None or next_card.is_finished:
                return next_card
            if next_card.failure:
                raise AsklessError(next_card.failure)
            time.sleep(POLL_INTERVAL_SECONDS)

    def _show_assigned_card(self, card: Card, schema_version: int) -> None:
        try:
            match self._show_card(card, schema_version):
                case Command.SKIP:
                    print_message(self._service.skip_card(self._session, card).notice)
                case Command.UNDO:
                    print_message(self._service.undo_action(self._session).notice)
                case Command.REDO:
                    print_message(self._service.redo_action(self._session).notice)
                case Command.LIST_CONFLICTS:
                    self._review_conflicts()
        except InputError as error:
            print_message(error)

    def _show_card(self, card: Card, schema_version: int) -> Command | None:
        """Show `card`, and submit its answer or return the command that was typed instead."""
        task = self._project.task
        previous_answers = []
        for entry in card.answers:
            question = task.parse_question(entry.question)
            previous_answers.append((question, question.parse_answer(entry.answer)))
        question = task.parse_question(card.question)
        prompt = get_task_commands(task.name).create_prompt(
            PromptCard(
                question,
                card.content,
                card.hints,
                previous_answers,
                task.schema,
                self._service.browser.run_query,
            )
        )
        print_message()
        if card.purpose in _HEADINGS:
            print_message(_HEADINGS[card.purpose])
        print_message(prompt.format_card())
        for question, answer in previous_answers:
            print_message(f"Previous answer: {task.describe_answer(question, answer)}")
        start_time = time.monotonic()
        response = _read_answers(prompt)
        if isinstance(response, Command):
            self._is_quitting = response is Command.QUIT
            return response
        submission = Submission(
            answers=[build_answer_entry(question, answer) for question, answer in response],
            card=card,
            withdraw=card.annotation_ids,
            schema_version=schema_version,
            duration_seconds=time.monotonic() - start_time,
        )
        self._submit_answers(submission)
        return None

    def _submit_answers(self, submission: Submission) -> None:
        """Record `submission`. Earlier answers are withdrawn only after they have been shown."""
        while True:
            try:
                print_message(self._service.submit_answers(self._session, submission).notice)
                return
            except SubmissionConflict as conflict:
                if not (withdrawn_ids := _choose_withdrawals(conflict)):
                    print_message("Nothing was saved.")
                    return
            withdrawn_ids += submission.withdraw
            submission = submission.model_copy(update={"withdraw": withdrawn_ids})

    def _review_conflicts(self) -> bool:
        """List the conflicts until the person returns. Return whether none is left."""
        browser = self._service.browser
        while (page := browser.list_conflicts()).rows:
            print_message(f"\n{format_count(page.total_count, 'conflicting answer')} set aside:")
            for number, annotation in enumerate(page.rows, 1):
                print_message(format_annotation(annotation, f"{number:>3}. "))
            if unlisted_count := page.total_count - len(page.rows):
                print_message(f"The other {unlisted_count:,} are listed as these are resolved.")
            line = read_response(f"({_CONFLICT_USAGE}) > ")
            self._is_quitting = line is None or _COMMANDS.get(line) is Command.QUIT
            if line and not self._is_quitting:
                try:
                    self._resolve_conflict(line, [annotation.id for annotation in page.rows])
                except InputError as error:
                    print_message(error)
            if not line or self._is_quitting:
                return False
        print_message("No answer is in conflict.")
        return True

    def _resolve_conflict(self, line: str, annotation_ids: list[int]) -> None:
        action = _CONFLICT_ACTION.fullmatch(line)
        if action is None or not 1 <= int(action["number"]) <= len(annotation_ids):
            raise InputError(f"expected a number from 1 to {len(annotation_ids)}, not {line!r}")
        annotation_id = annotation_ids[int(action["number"]) - 1]
        if action["withdraw"]:
            print_message(self._service.withdraw_answer(self._session, annotation_id).notice)
        else:
            self.correct_answer(annotation_id)


def _read_answers(prompt: Prompt) -> Answers | Command:
    """Read lines until one is a command or completes an answer."""
    prompt_text = f"({prompt.usage}) > "
    line = read_response(prompt_text)
    while line is not None:
        try:
            if response := _parse_command(line, prompt) or prompt.handle_line(line):
                return response
        except InputError as error:
            print_message(error)
        line = read_line(prompt_text)
    return Command.QUIT


def _parse_command(line: str, prompt: Prompt) -> Command | None:
    """Return the command in `line`, if any. Raise `InputError` if it is also a label's name."""
    command = _COMMANDS.get(line)
    if command is not None and prompt.is_label_name(line):
        aliases = [
            alias for alias, other in _COMMANDS.items() if other is command and alias != line
        ]
        raise InputError(
            f'{line!r} is ambiguous: type "{line}" with the quotes for the label'
            + "".join(f", or {alias} to {command.value}" for alias in aliases)
        )
    return command


def _choose_withdrawals(conflict: SubmissionConflict) -> list[int]:
    """Show a conflict, and return the ids of its stored answers if the person withdraws them."""
    print_message(conflict)
    if not all(refused.opposing for refused in conflict.refused):
        return []
    opposing = {entry.id: entry for refused in conflict.refused for entry in refused.opposing}
    print_message(f"Saving it withdraws {format_count(len(opposing), 'earlier answer')}:")
    for annotation in opposing.values():
        print_message(format_annotation(annotation, "  "))
    return list(opposing) if confirm_action("Withdraw, and save the new answer?") else []
