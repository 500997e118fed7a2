import threading
import time

import pytest
from helpers import build_taxonomy, create_oracle, generate_tickets

from askless import HasLabel, InputError, Project, WhichLabels
from askless.core.annotations import Purpose
from askless.labeling.messages import (
    CardReference,
    EditRequest,
    Search,
    Selection,
    Session,
    Submission,
    SubmissionConflict,
)
from askless.labeling.service import LabelingService
from askless.labeling.views import build_answer_entry

FIRST, SECOND = Session(person="first"), Session(person="second")
TEXTS, LEAVES = generate_tickets()
get_true_answer = create_oracle(LEAVES)


def build_submission(*answers, card=None, **fields):
    reference = card and CardReference(
        question=card.question, purpose=card.purpose, strategy=card.strategy
    )
    entries = [build_answer_entry(*pair) for pair in answers]
    return Submission(answers=entries, card=reference, **fields)


def get_card(service, session=FIRST):
    return service.get_next_card(session).card


def answer_cards(service, session, count, get_answer=get_true_answer):
    cards = []
    for step in range(count):
        if step % 10 == 0:
            service.trainer.refill_queues()
        cards.append(card := get_card(service, session))
        question = WhichLabels(card.question["item"])
        service.submit_answers(
            session, build_submission((question, get_answer(question)), card=card)
        )
    return cards


def test_every_tenth_card_is_an_audit_without_hints(service):
    cards = answer_cards(service, FIRST, 30)
    assert [card for card in cards if card.purpose is Purpose.AUDIT] == cards[9::10]
    assert [card for card in cards if card.hints is None] == cards[9::10]


def test_quality_is_measured_by_a_model_without_the_audit_answers(service, project):
    answer_cards(service, FIRST, 40)
    quality = project.status()["quality"]
    assert (quality["audited"], quality["answers"]) == (4, 36)
    assert quality["low"] == pytest.approx(0.51, abs=0.01)


def test_annotation_records_its_provenance(service, project):
    [card] = answer_cards(service, FIRST, 1)
    [annotation] = project.annotations
    assert annotation.source.name == "first"
    assert annotation.provenance.purpose is Purpose.QUERY
    assert annotation.provenance.strategy == card.strategy == "auto"


def test_people_get_different_cards_and_keep_their_own(service):
    service.trainer.refill_queues()
    cards = [get_card(service, Session(person=str(index))) for index in range(8)]
    assert len({card.question["item"] for card in cards}) == 8
    assert get_card(service, Session(person="3")) == cards[3]


def test_skip_advances_and_undo_reopens(service):
    service.trainer.refill_queues()
    card = get_card(service)
    service.skip_card(FIRST, card)
    assert get_card(service).question != card.question
    assert service.undo_action(FIRST).notice == f"Undid the skip of item {card.question['item']}"
    assert get_card(service) == card


def test_skipped_group_question_does_not_return(tmp_path):
    taxonomy = build_taxonomy(categorical=[["billing", "login", "delivery"]])
    options = {"taxonomy": taxonomy, "features": "words", "questions": "tasks"}
    with Project.create(tmp_path / "project", "classify", TEXTS, **options) as project:
        question = WhichLabels(0, ("billing", "login", "delivery"))
        project.skip(question)
        assert question not in project.learner().ask_batch(len(TEXTS))


def test_repeated_request_is_recorded_once(service, project):
    first, second, undo = (Session(person="first", request_id=key) for key in "abc")
    batch = build_submission((WhichLabels(1), {"invoice"}), (WhichLabels(2), {"password"}))
    service.submit_answers(first, build_submission((WhichLabels(0), {"refund"})))
    service.submit_answers(second, batch)
    service.undo_action(undo)
    service.undo_action(undo)
    service.submit_answers(second, batch)
    assert list(project.answers) == [WhichLabels(0)]


def test_undone_card_reopens_with_its_answer_and_hints(service):
    [card] = answer_cards(service, FIRST, 1)
    item = card.question["item"]
    service.trainer.refill_queues()
    result = service.undo_action(FIRST)
    reopened = get_card(service)
    assert f"for item {item}" in result.notice
    assert result.counts.answer_count == 0
    assert (reopened.question, reopened.hints) == (card.question, card.hints)
    assert set(reopened.answers[0].answer) == get_true_answer(WhichLabels(item))


def test_partial_answer_moves_on_without_counting_as_a_skip(service, project):
    service.trainer.refill_queues()
    card = get_card(service)
    partial = HasLabel(card.question["item"], "billing")
    service.submit_answers(FIRST, build_submission((partial, True), card=card))
    assert get_card(service).question != card.question
    assert project.status(quality=False)["skipped"] == 0
    service.undo_action(FIRST)
    reopened = get_card(service)
    assert reopened.question == card.question
    assert reopened.answers == [build_answer_entry(partial, True)]


def test_withdrawing_a_partial_answer_lets_its_card_return(service, project):
    service.trainer.refill_queues()
    card = get_card(service)
    partial = HasLabel(card.question["item"], "billing")
    service.submit_answers(FIRST, build_submission((partial, True), card=card))
    service.withdraw_answer(FIRST, project.annotations[0].id)
    assert get_card(service).question == card.question


def test_undo_affects_only_the_persons_own_action(service, project):
    service.submit_answers(FIRST, build_submission((WhichLabels(0), {"refund"})))
    service.submit_answers(SECOND, build_submission((WhichLabels(1), {"invoice"})))
    service.undo_action(FIRST)
    assert list(project.answers) == [WhichLabels(1)]


def correct_answer(service, annotation_id, question, answer):
    card = service.browser.open_annotation(annotation_id)
    submission = build_submission((question, answer), card=card, withdraw=card.annotation_ids)
    return service.submit_answers(FIRST, submission)


def test_withdrawing_a_corrected_answer_leaves_none_and_undo_restores_it(service, project):
    project.teach(WhichLabels(0), {"refund"})
    correct_answer(service, project.annotations[0].id, WhichLabels(0), {"invoice"})
    service.withdraw_answer(FIRST, project.annotations[0].id)
    assert project.answers == {}
    assert service.undo_action(FIRST).notice == "Undid the withdrawal of “invoice” for item 0"
    assert project.answers == {WhichLabels(0): {"invoice"}}
    assert service.undo_action(FIRST).notice == "Undid the change to “invoice” for item 0"
    assert project.answers == {WhichLabels(0): {"refund"}}


def test_correction_that_contradicts_another_answer_names_it_and_changes_nothing(service, project):
    project.teach(HasLabel(0, "billing"), True)
    project.teach(HasLabel(0, "refund"), True)
    billing, refund = project.annotations
    with pytest.raises(SubmissionConflict) as raised:
        correct_answer(service, billing.id, billing.question, False)
    [refused] = raised.value.refused
    assert [view.id for view in refused.opposing] == [refund.id]
    assert refused.chain[0] == "earlier answer: 'refund' applies"
    assert project.annotations == [billing, refund]


def test_corrected_audit_shows_the_stored_answer_without_hints_and_stays_an_audit(service, project):
    project.teach(WhichLabels(0), {"refund"}, purpose="audit")
    service.trainer.refill_queues()
    card = service.browser.open_annotation(project.annotations[0].id)
    assert (card.answers[0].answer, card.hints) == (["refund"], None)
    correct_answer(service, project.annotations[0].id, WhichLabels(0), {"invoice"})
    assert project.annotations[0].provenance.purpose is Purpose.AUDIT


def test_stale_correction_is_refused(service, project):
    project.teach(WhichLabels(0), {"refund"})
    card = service.browser.open_annotation(project.annotations[0].id)
    project.teach(WhichLabels(0), {"signup"}, replace=True)
    submission = build_submission((WhichLabels(0), {"invoice"}), withdraw=card.annotation_ids)
    with pytest.raises(InputError, match="has just been changed"):
        service.submit_answers(FIRST, submission)
    assert project.answers == {WhichLabels(0): {"signup"}}


def test_answer_under_outdated_labels_is_refused(service, project):
    version = service.browser.get_counts().schema_version
    project.edit("add", "fraud")
    with pytest.raises(InputError, match="labels have just been edited"):
        service.submit_answers(
            FIRST, build_submission((WhichLabels(0), {"refund"}), schema_version=version)
        )


def test_bulk_answer_covers_every_hit_and_can_leave_out_conflicts(service, project):
    hits = [index for index, text in enumerate(TEXTS) if "please" in text.split()]
    project.teach(WhichLabels(hits[-1]), {"signup"})
    selection = Selection(search=Search(query="please"), excluded=hits[:1])
    template = (WhichLabels(0), {"delivery"})
    with pytest.raises(SubmissionConflict) as raised:
        service.submit_answers(FIRST, build_submission(template, selection=selection))
    assert [entry.items[0].text for entry in raised.value.refused] == [TEXTS[hits[-1]]]
    assert len(project.answers) == 1
    submission = build_submission(template, selection=selection, skip_conflicts=True)
    notice = service.submit_answers(FIRST, submission).notice
    assert len(hits) > 50
    assert notice == f"Saved {len(hits) - 2} answers · left out 1 conflict"
    assert project.answers[WhichLabels(hits[-1])] == {"signup"}
    assert service.undo_action(FIRST).notice == f"Undid {len(hits) - 2} answers"
    assert len(project.answers) == 1


def test_edit_is_previewed_applied_and_undone(service, project):
    project.teach(HasLabel(0, "refund"), True)
    project.teach(HasLabel(0, "login"), False)
    requests = [EditRequest(operation="move", arguments=["refund", "login"])]
    assert service.preview_edits(requests).conflict_count == 2
    assert project.conflicts == []
    assert service.apply_edits(FIRST, requests).notice == "Saved · 2 answers set aside for review"
    assert service.browser.list_conflicts().total_count == 2
    notice = service.undo_action(FIRST).notice
    assert notice == "Undid the edit: move 'refund', 'login' · 2 conflicts resolved"
    assert len(project.answers) == 2


def test_correcting_one_side_of_a_conflict_restores_the_other(service, project):
    project.teach(HasLabel(0, "refund"), True)
    project.teach(HasLabel(0, "login"), False)
    project.edit("move", "refund", "login")
    correct_answer(service, project.conflicts[1].annotation.id, HasLabel(0, "login"), True)
    assert project.answers == {HasLabel(0, "refund"): True, HasLabel(0, "login"): True}
    assert project.conflicts == []


@pytest.fixture
def disputed_service(service, project):
    answer_cards(service, FIRST, 5)
    overlapping = LabelingService(project, overlap=0.99)
    cards = answer_cards(overlapping, SECOND, 3, lambda _: set())
    assert {card.purpose for card in cards} == {Purpose.SECOND_OPINION}
    return overlapping


def test_second_opinions_change_no_answer_and_say_who_said_what(disputed_service, project):
    rows = disputed_service.browser.list_disagreements().rows
    assert [(row.standing.person, row.opinion.person) for row in rows] == [("first", "second")] * 3
    assert all(project.answers.values())
    assert project.status(quality=False)["agreement"] == {"compared": 3, "agreed": 0}


def test_disagreement_is_settled_for_either_person(disputed_service, project):
    kept, replaced, remaining = disputed_service.browser.list_disagreements().rows
    disputed_service.keep_answer(FIRST, kept.standing.id)
    submission = disputed_service.build_opinion_submission(replaced.opinion.id)
    disputed_service.submit_answers(FIRST, submission)
    assert disputed_service.browser.list_disagreements().rows == [remaining]
    assert project.answers[WhichLabels(replaced.standing.question["item"])] == frozenset()
    assert project.status(quality=False)["agreement"] == {"compared": 3, "agreed": 0}


def test_review_finds_a_wrong_answer_until_it_is_kept(service, project):
    for item in range(60):
        question = WhichLabels(item)
        project.teach(question, {"signup"} if item == 20 else get_true_answer(question))
    [row] = service.browser.list_suspect_answers().rows
    assert row.question["item"] == 20
    service.keep_answer(FIRST, row.id)
    assert service.browser.list_suspect_answers().rows == []


def test_search_rows_show_partial_answers(service, project):
    project.teach(HasLabel(0, "billing"), True)
    [row] = service.browser.search_items(Search(query=f'"{TEXTS[0]}"')).rows
    assert [view.question for view in row.annotations] == [HasLabel(0, "billing").to_json()]


def test_exhausted_project_says_so(tmp_path):
    options = {"taxonomy": build_taxonomy(), "features": "words"}
    with Project.create(tmp_path / "project", "classify", TEXTS[:3], **options) as project:
        service = LabelingService(project)
        answer_cards(service, FIRST, 3)
        service.trainer.refill_queues()
        assert service.get_next_card(FIRST).is_finished
        assert service.browser.get_status()["advice"] == "Nothing is left to ask."


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def test_sample_grows_to_the_whole_pool_and_threads_are_joined(tmp_path):
    options = {"taxonomy": build_taxonomy(), "features": "words"}
    texts = generate_tickets(1_200)[0]
    with Project.create(tmp_path / "project", "classify", texts, **options) as project:
        service, threads = LabelingService(project), set(threading.enumerate())
        assert service.trainer.learners.sample_size == 1_000
        with service.run_in_background():
            wait_until(lambda: get_card(service))
            wait_until(lambda: service.trainer.learners.sample_size is None)
        assert set(threading.enumerate()) == threads
