"""Random actions by two people, checked against a list of what they said."""

import json
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from examples import TASK_NAMES, load_example
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from askless import InputError, Project
from askless.labeling.messages import (
    AnswerEntry,
    EditRequest,
    Session,
    Submission,
    SubmissionConflict,
)
from askless.labeling.service import LabelingService

SUFFIX = "_renamed"
sessions = st.sampled_from([Session(person="first"), Session(person="second")])
choices = st.integers(0, 1_000)


@dataclass(eq=False)
class Statement:
    """A question and its answer as JSON text, with the labels' original names."""

    text: str
    annotation_id: int


@dataclass(eq=False)
class Action:
    person: str
    added: list = field(default_factory=list)
    withdrawn_ids: set = field(default_factory=set)
    is_edit: bool = False
    is_undone: bool = False


def describe_statement(question, answer):
    """Return the JSON text of a question and an answer, with the labels' original names."""
    text = json.dumps([question.to_json(), question.serialize_answer(answer)]).replace(SUFFIX, "")
    fields, value = json.loads(text)
    return json.dumps([fields, sorted(value) if isinstance(value, list) else value])


class LabelingStateMachine(RuleBasedStateMachine):
    """The reference model: a statement holds until it is undone, or withdrawn by name."""

    def __init__(self, example):
        super().__init__()
        self.example = example
        self.directory = Path(tempfile.mkdtemp())
        self.project = example.create_project(self.directory / "project")
        self.observer = Project(self.project.path)
        self.service = LabelingService(self.project)
        self.actions = []
        self.redo_stacks = {"first": [], "second": []}

    def teardown(self):
        self.project.close()
        self.observer.close()
        shutil.rmtree(self.directory)

    def list_statements(self):
        actions = [action for action in self.actions if not action.is_undone]
        withdrawn_ids = {key for action in actions for key in action.withdrawn_ids}
        return [s for a in actions for s in a.added if s.annotation_id not in withdrawn_ids]

    def list_stored(self, project):
        return [*project.annotations, *(conflict.annotation for conflict in project.conflicts)]

    def expand_duplicates(self, annotation_ids):
        """Withdrawing an answer also withdraws another person's identical, standing one."""
        standing = self.project.annotations
        questions = {entry.question for entry in standing if entry.id in annotation_ids}
        return {*annotation_ids, *(entry.id for entry in standing if entry.question in questions)}

    def record_action(self, action):
        self.actions.append(action)
        self.redo_stacks[action.person].clear()

    def build_entry(self, choice):
        question, answer = self.example.candidate_answers[
            choice % len(self.example.candidate_answers)
        ]
        text = json.dumps([question.to_json(), question.serialize_answer(answer)])
        for label in self.project.schema.label_ids:
            text = text.replace(json.dumps(label.removesuffix(SUFFIX)), json.dumps(label))
        fields, value = json.loads(text)
        return describe_statement(question, answer), AnswerEntry(question=fields, answer=value)

    @rule(
        session=sessions,
        picks=st.lists(choices, min_size=1, max_size=3),
        resolution=st.sampled_from(["keep", "replace", "skip"]),
    )
    def submit_answers(self, session, picks, resolution):
        texts, entries = zip(*map(self.build_entry, picks), strict=True)
        submission, withdrawn_ids = Submission(answers=entries), set()
        known_ids = {entry.id for entry in self.list_stored(self.project)}
        try:
            self.service.submit_answers(session, submission)
        except SubmissionConflict as conflict:
            if resolution == "keep":
                return
            if resolution == "replace":
                shown_ids = {view.id for entry in conflict.refused for view in entry.opposing}
                withdrawn_ids = self.expand_duplicates(shown_ids)
                submission = Submission(answers=entries, withdraw=sorted(shown_ids))
            else:
                submission = Submission(answers=entries, skip_conflicts=True)
            try:
                self.service.submit_answers(session, submission)
            except SubmissionConflict:
                return
        else:
            stored_texts = {describe_statement(*pair) for pair in self.project.answers.items()}
            assert stored_texts >= set(texts)
        added = [
            Statement(describe_statement(entry.question, entry.answer), entry.id)
            for entry in self.list_stored(self.project)
            if entry.id > max(known_ids, default=0)
            and entry.transaction_id == self.last_transaction_id
        ]
        assert {statement.text for statement in added} <= set(texts)
        if added or withdrawn_ids:
            self.record_action(Action(session.person, added, withdrawn_ids))

    @property
    def last_transaction_id(self):
        with self.project.repository.read_state() as state:
            return state.events[state.last_event_id].transaction_id

    @precondition(lambda self: self.list_statements())
    @rule(session=sessions, choice=choices)
    def withdraw_answer(self, session, choice):
        statements = self.list_statements()
        annotation_id = statements[choice % len(statements)].annotation_id
        withdrawn_ids = self.expand_duplicates({annotation_id})
        self.service.withdraw_answer(session, annotation_id)
        self.record_action(Action(session.person, withdrawn_ids=withdrawn_ids))

    @precondition(lambda self: self.example.labels)
    @rule(session=sessions, choice=choices)
    def edit_labels(self, session, choice):
        name = self.example.labels[0]
        names = (
            (name, name + SUFFIX)
            if name in self.project.schema.label_ids
            else (name + SUFFIX, name)
        )
        edits = [("rename", *names), *self.example.rule_edits]
        operation, *arguments = edits[choice % len(edits)]
        requests = [EditRequest(operation=operation, arguments=arguments)]
        preview, before = self.service.preview_edits(requests), self.service.browser.get_counts()
        after = self.service.apply_edits(session, requests).counts
        expected_count = before.conflict_count + preview.conflict_count - preview.restored_count
        assert after.conflict_count == expected_count
        if after.schema_version != before.schema_version:
            self.record_action(Action(session.person, is_edit=True))

    @rule(session=sessions)
    def undo_action(self, session):
        active = [action for action in self.actions if not action.is_undone]
        own = [action for action in active if action.person == session.person]
        edits = [action for action in active if action.is_edit]
        if not own or (own[-1].is_edit and own[-1] is not edits[-1]):
            with pytest.raises(InputError):
                self.service.undo_action(session)
            return
        assert self.service.undo_action(session).notice.startswith("Undid ")
        own[-1].is_undone = True
        self.redo_stacks[session.person].append((own[-1], edits[:-1]))

    @rule(session=sessions)
    def redo_action(self, session):
        stack = self.redo_stacks[session.person]
        edits = [action for action in self.actions if action.is_edit and not action.is_undone]
        if not stack or (stack[-1][0].is_edit and stack[-1][1] != edits):
            with pytest.raises(InputError):
                self.service.redo_action(session)
            return
        assert self.service.redo_action(session).notice.startswith("Redid ")
        stack.pop()[0].is_undone = False

    @invariant()
    def check_every_statement_is_stored_and_no_other(self):
        stored = self.list_stored(self.project)
        actual = Counter((a.id, describe_statement(a.question, a.answer)) for a in stored)
        assert actual == Counter((s.annotation_id, s.text) for s in self.list_statements())

    @invariant()
    def check_incremental_state_equals_a_replay(self):
        with self.project.repository.read_state() as state:
            replayed = state.with_events([])
            assert list(state.store.answers.items()) == list(replayed.store.answers.items())
            assert state.conflicts.keys() == replayed.conflicts.keys()
            assert +state.assigned_counts == +replayed.assigned_counts

    @invariant()
    def check_another_connection_agrees(self):
        assert self.list_stored(self.observer) == self.list_stored(self.project)


@pytest.mark.parametrize("task_name", TASK_NAMES)
def test_log_holds_exactly_what_people_said(task_name):
    run_state_machine_as_test(
        lambda: LabelingStateMachine(load_example(task_name)),
        settings=settings(max_examples=30, stateful_step_count=30),
    )
