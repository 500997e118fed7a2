"""The actions that people take on a project, from the page or the terminal."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from askless.core.annotations import MANUAL_STRATEGY, Provenance, Purpose, Source
from askless.core.errors import InputError, format_count, lookup_option
from askless.core.label_schema import SchemaEdit
from askless.core.validation import validate_share
from askless.labeling.browser import PAGE_SIZE, ProjectBrowser
from askless.labeling.messages import (
    ActionResult,
    CardReference,
    EditPreview,
    EditRequest,
    NextCard,
    Session,
    Submission,
)
from askless.labeling.scheduler import AUDIT_MODE, Assignment, QuestionScheduler
from askless.labeling.submission import RuleViolation, record_submission
from askless.labeling.trainer import Trainer
from askless.labeling.views import (
    build_annotation_view,
    build_answer_entry,
    build_card,
    build_counts,
)
from askless.project.history import describe_action
from askless.project.project import Project
from askless.project.review import compare_second_opinions
from askless.project.state import ProjectState
from askless.project.transaction import Transaction, preview_edits
from askless.storage.events import Event, EventKind


class LabelingService:
    """Assigns questions and records actions. Each action is one transaction that can be undone.

    No stored answer is withdrawn unless an action names it.

    Parameters
    ----------
    project : Project
    overlap : float
        The share of assigned questions that are second opinions.
    tunes_encoder : bool
        Whether `run_in_background` also fine-tunes the encoder, in a child process.

    Attributes
    ----------
    browser : ProjectBrowser
        The read-only views.
    trainer : Trainer
    """

    def __init__(self, project: Project, overlap: float = 0.0, tunes_encoder: bool = False) -> None:
        self._repository = project.repository
        self._scheduler = QuestionScheduler(overlap)
        self.trainer = Trainer(self._repository, self._scheduler, tunes_encoder)
        self.browser = ProjectBrowser(self._repository, self.trainer)

    def run_in_background(self) -> AbstractContextManager[None]:
        """Train in background threads during the block."""
        return self.trainer.run_in_background()

    def get_next_card(self, session: Session) -> NextCard:
        """Return the person's card, which stays the same until it is answered or skipped."""
        with self._repository.read_state() as state:
            modes = dict.fromkeys(["", *state.task.list_question_modes(), AUDIT_MODE])
            lookup_option("question mode", session.mode, modes)
            assignment = self._scheduler.assign_question(state, session.person, session.mode)
            is_finished = assignment is None and (
                self._scheduler.has_no_audits()
                if session.mode == AUDIT_MODE
                else self.trainer.is_exhausted(state)
            )
            if assignment is None and not is_finished:
                self.trainer.request_refill()
            return NextCard(
                card=build_card(state, assignment) if assignment else None,
                is_finished=is_finished,
                failure=None if state.task.get_setup_advice() else self.trainer.failure,
                counts=build_counts(state),
            )

    def submit_answers(self, session: Session, submission: Submission) -> ActionResult:
        """Record answers, and withdraw those in `submission.withdraw`.

        Raises
        ------
        SubmissionConflict
            If an answer contradicts the rules or other stored answers. Nothing was recorded.
        """
        selection = submission.selection
        indices = None if selection is None else self.browser.resolve_selection(selection)
        try:
            return self._run_action(
                session, lambda writer: record_submission(writer, submission, indices)
            )
        except RuleViolation as error:
            with self._repository.begin_transaction(Source(session.person)) as transaction:
                transaction.record_rejection(error.question, error.answer)
            raise

    def skip_card(self, session: Session, card: CardReference) -> ActionResult:
        """Record that the card's question is not to be asked again."""

        def record_events(transaction: Transaction) -> str:
            question = transaction.state.task.parse_question(card.question)
            transaction.skip_question(question, Provenance(card.purpose, card.strategy))
            return "Skipped"

        return self._run_action(session, record_events)

    def withdraw_answer(self, session: Session, annotation_id: int) -> ActionResult:
        """Withdraw a stored answer, which leaves its question without one."""

        def record_events(transaction: Transaction) -> str:
            transaction.withdraw_answers([annotation_id])
            return "Withdrawn"

        return self._run_action(session, record_events)

    def keep_answer(self, session: Session, annotation_id: int) -> ActionResult:
        """Keep a suspect or disputed answer, which takes it off the review list."""

        def record_events(transaction: Transaction) -> str:
            transaction.mark_reviewed([annotation_id])
            return "Kept"

        return self._run_action(session, record_events)

    def build_opinion_submission(self, opinion_id: int) -> Submission:
        """Return the submission that replaces a disputed answer with its second opinion."""
        with self._repository.read_state() as state:
            for comparison in compare_second_opinions(state):
                if comparison.opinion.id == opinion_id and comparison.is_open:
                    opinion = comparison.opinion
                    return Submission(
                        answers=[build_answer_entry(opinion.question, opinion.answer)],
                        withdraw=[comparison.standing.id],
                        schema_version=state.schema_version,
                    )
        raise InputError("that disagreement has just been settled")

    def undo_action(self, session: Session, *, any_person: bool = False) -> ActionResult:
        """Undo the person's latest action, or with `any_person` the latest of all.

        If the action answered or skipped a card, that card is reopened.
        """

        def record_events(transaction: Transaction) -> str:
            events = transaction.undo_action(None if any_person else session.person)
            state = transaction.state
            if (assignment := _find_assignment(state, events)) is not None:
                self._scheduler.reassign_question(state, session.person, session.mode, assignment)
            return f"Undid {describe_action(state, events)}"

        return self._run_action(session, record_events)

    def redo_action(self, session: Session, *, any_person: bool = False) -> ActionResult:
        """Redo the person's action that was undone last, or with `any_person` anyone's."""

        def record_events(transaction: Transaction) -> str:
            events = transaction.redo_action(None if any_person else session.person)
            return f"Redid {describe_action(transaction.state, events)}"

        return self._run_action(session, record_events)

    def preview_edits(self, requests: Sequence[EditRequest]) -> EditPreview:
        """Return what editing the labels or rules would do, and change nothing."""
        with self._repository.read_state() as state:
            effect = preview_edits(state, _parse_edits(requests))
            # The answers are shown as they stand now, with the reason that the edit would give.
            conflicts = [
                build_annotation_view(state, annotation).model_copy(
                    update={"conflict": conflict.reason}
                )
                for conflict in effect.new_conflicts[:PAGE_SIZE]
                if (annotation := state.find_annotation(conflict.annotation.id))
            ]
            return EditPreview(
                conflict_count=len(effect.new_conflicts),
                conflicts=conflicts,
                restored_count=effect.restored_count,
                side_effects=effect.side_effects,
                schema_version=state.schema_version,
            )

    def apply_edits(
        self, session: Session, requests: Sequence[EditRequest], schema_version: int | None = None
    ) -> ActionResult:
        """Edit the labels or rules, unless they have changed since `schema_version`."""

        def record_events(transaction: Transaction) -> str:
            if schema_version not in (None, transaction.state.schema_version):
                raise InputError("the labels have just been edited: check your edit again")
            transaction.edit_schema(_parse_edits(requests))
            return "Saved"

        return self._run_action(session, record_events)

    def set_goal(self, goal: float) -> None:
        """Set the quality or recall at which the advice is to stop."""
        self._repository.write_goal(validate_share("goal", goal))

    def _run_action(
        self, session: Session, record_events: Callable[[Transaction], str]
    ) -> ActionResult:
        """Run `record_events` in a transaction, and add any change in conflicts to its notice."""
        source = Source(session.person)
        with self._repository.begin_transaction(source, session.request_id) as transaction:
            state = transaction.state
            previous_ids = set(state.conflicts)
            notices = ["Already done" if transaction.is_repeat else record_events(transaction)]
            state.apply_events([])
            if count := len(state.conflicts.keys() - previous_ids):
                notices.append(f"{format_count(count, 'answer')} set aside for review")
            if count := len(previous_ids - state.conflicts.keys()):
                notices.append(f"{format_count(count, 'conflict')} resolved")
            result = ActionResult(notice=" · ".join(notices), counts=build_counts(state))
        self.trainer.request_refill()
        return result


def _parse_edits(requests: Sequence[EditRequest]) -> list[SchemaEdit]:
    return [SchemaEdit(request.operation, request.arguments) for request in requests]


def _find_assignment(state: ProjectState, events: Sequence[Event]) -> Assignment | None:
    """Return the assigned card that `events` answered or skipped, with their answers."""
    card_event = events[-1]
    provenance = card_event.provenance
    if (
        card_event.kind not in (EventKind.ANSWER, EventKind.SKIP)
        or provenance.strategy == MANUAL_STRATEGY
        or provenance.purpose is Purpose.IMPORT
        or (question := state.migrate_question(card_event)) is None
    ):
        return None
    migrated = state.migrate_events([e for e in events if e.kind is EventKind.ANSWER])
    answers = [(annotation.question, annotation.answer) for annotation, _ in migrated]
    return Assignment(question, provenance.purpose, provenance.strategy, answers=answers)
