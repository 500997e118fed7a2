"""Recording a submission: all of its answers, only those without a conflict, or none."""

from collections.abc import Sequence
from dataclasses import replace

from askless.core.annotations import MANUAL_STRATEGY, Provenance, Purpose
from askless.core.errors import Contradiction, InputError, format_count
from askless.core.questions import Question
from askless.labeling.messages import RefusedAnswer, Submission, SubmissionConflict
from askless.labeling.views import build_annotation_view, build_item_views
from askless.project.transaction import Transaction
from askless.tasks.interface import GenericTask


class RuleViolation(SubmissionConflict):
    """A single answer that breaks a rule by itself, which is evidence against that rule."""

    def __init__(self, refused: RefusedAnswer, question: Question, answer: object) -> None:
        super().__init__([refused], 1)
        self.question = question
        self.answer = answer


def record_submission(
    transaction: Transaction, submission: Submission, selected_indices: Sequence[int] | None
) -> str:
    """Record `submission` in `transaction`, and return a sentence that says what was saved.

    Raises
    ------
    SubmissionConflict
        If an answer is refused, unless `submission.skip_conflicts` is set.
    InputError
        If an answer is malformed, or the labels have been edited since the person saw them.
    """
    state = transaction.state
    if submission.schema_version not in (None, state.schema_version):
        raise InputError("the labels have just been edited: check your answer and send it again")
    answers = _parse_answers(state.task, submission, selected_indices)
    card = None
    if submission.card is not None:
        card = state.store.validate_question(state.task.parse_question(submission.card.question))
    transaction.withdraw_answers(submission.withdraw)
    first_question = state.store.validate_question(answers[0][0])
    describe_deductions = state.task.track_deductions(state.store, first_question)
    refused = []
    for question, answer in answers:
        question = state.store.validate_question(question)
        provenance = _get_provenance(submission, card, question)
        try:
            transaction.add_answer(question, answer, provenance)
        except Contradiction as error:
            refused.append(_describe_refusal(transaction, question, error))
            if len(answers) == 1 and not error.conflicts:
                raise RuleViolation(refused[0], question, answer) from None
            if len(answers) > 1 and error.conflicts and not submission.skip_conflicts:
                # This is rolled back. It lets the remaining answers be judged together with it.
                transaction.add_answer(question, answer, provenance, overwrite=True)
    if refused and not submission.skip_conflicts:
        raise SubmissionConflict(refused, len(answers))
    provenance = _get_provenance(submission, card, card)
    is_assigned = card is not None and provenance.strategy != MANUAL_STRATEGY
    if card and is_assigned and all(question != card for question, _ in answers):
        # The person has said all that they know, so the card is not asked again.
        transaction.skip_question(card, provenance, is_partly_answered=True)
    if len(answers) > 1:
        notice = f"Saved {format_count(len(answers) - len(refused), 'answer')}"
        return notice + (f" · left out {format_count(len(refused), 'conflict')}" if refused else "")
    if refused:
        return "Kept the earlier answer"
    return " · ".join(filter(None, ["Saved", describe_deductions(state.store, answers[0][1])]))


def _parse_answers(
    task: GenericTask, submission: Submission, selected_indices: Sequence[int] | None
) -> list[tuple[Question, object]]:
    answers: list[tuple[Question, object]] = []
    for entry in submission.answers:
        question = task.parse_question(entry.question)
        answer = question.parse_answer(entry.answer)
        if selected_indices is None:
            answers.append((question, answer))
        else:
            answers += task.expand_bulk_answer(selected_indices, question, answer)
    if not answers:
        raise InputError("too few items are selected")
    return answers


def _get_provenance(
    submission: Submission, card_question: Question | None, question: Question | None
) -> Provenance:
    provenance = Provenance(strategy=MANUAL_STRATEGY)
    if (card := submission.card) is None:
        return provenance
    if card.purpose is Purpose.IMPORT:
        raise InputError("a card's purpose can't be import")
    provenance = Provenance(card.purpose, card.strategy, None, submission.duration_seconds)
    if question == card_question:
        return provenance
    # A partial answer can't measure quality, and doesn't count as the card's turn.
    purpose = Purpose.QUERY if card.purpose is Purpose.AUDIT else card.purpose
    return replace(provenance, purpose=purpose, strategy=MANUAL_STRATEGY)


def _describe_refusal(
    transaction: Transaction, question: Question, error: Contradiction
) -> RefusedAnswer:
    state = transaction.state
    opposing = [entry for other in error.conflicts for entry in state.annotations.get(other, ())]
    opposing += transaction.find_superseded(question) if error.conflicts else []
    # Answers of the same submission aren't stored yet, so they can't be withdrawn.
    own_id = transaction.events[0].id if transaction.events else None
    return RefusedAnswer(
        items=build_item_views(state.task, question.item_indices),
        summary=error.summary,
        chain=error.chain,
        opposing=[build_annotation_view(state, a) for a in opposing if a.transaction_id != own_id],
    )
