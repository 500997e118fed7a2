"""The question loop of askless label --terminal."""

import signal

import pytest
from cli.terminal_driver import INTERRUPT_TIMEOUT_SECONDS, open_pseudo_terminal, run_terminal

from askless import HasLabel, Project, Taxonomy, WhichLabels

LABELS = {"beverage": None, "alcohol": "beverage", "poet": None, "musician": None}


@pytest.fixture
def small_project(cli):
    """A project whose first item is the only one left to ask about."""
    options = {"taxonomy": Taxonomy(LABELS), "features": "words"}
    with Project.create("p", "classify", ["red wine", "folk singer"], **options) as project:
        project.teach(WhichLabels(1), {"poet"})
        yield project


@pytest.fixture
def conflicted_project(small_project):
    """A project whose answer about the second item is set aside."""
    small_project.edit("add_rule", "poet implies musician")
    return small_project


def test_undo_reopens_card_with_answer_and_suggestions(cli, project):
    cards = run_terminal(cli, project.path, "refund", "u", "q").split("\n\n")[1:]
    assert "Undid “refund”" in cards[1]
    assert cards[2].startswith(cards[0].partition("\n(")[0])
    assert "  1. " in cards[2]
    assert "Previous answer: refund" in cards[2]
    assert project.answers == {}


def test_enter_keeps_undone_answer(cli, project):
    run_terminal(cli, project.path, "refund", "u", "", "q")
    assert [set(labels) - {"billing"} for labels in project.answers.values()] == [{"refund"}]


def test_redo_restores_answer(cli, project):
    assert "Redid “refund”" in run_terminal(cli, project.path, "refund", "u", ":r", "q")
    assert len(project.answers) == 1


def test_undo_ignores_other_people(cli, small_project):
    assert "nothing to undo" in run_terminal(cli, "p", "u", "q")
    assert len(small_project.answers) == 1


def test_answer_records_person(cli, small_project):
    assert "Nothing is left to ask" in run_terminal(cli, "p", "alcohol")
    assert small_project.annotations[-1].source.name == "ada"


@pytest.mark.parametrize(
    ("response", "expected_question"),
    [("y", WhichLabels(0)), ("n", HasLabel(0, "alcohol")), ("", HasLabel(0, "alcohol"))],
)
def test_conflict_withdraws_only_after_confirmation(
    cli, small_project, response, expected_question
):
    small_project.teach(HasLabel(0, "alcohol"), True, person="bob")
    output = run_terminal(cli, "p", "poet", response, "q")
    assert "withdraws 1 earlier answer" in output
    assert "(by bob)" in output
    assert list(small_project.answers) == [WhichLabels(1), expected_question]


def test_conflict_shows_chain(cli, small_project):
    small_project.teach(HasLabel(0, "beverage"), False)
    assert "is a kind of 'beverage'" in run_terminal(cli, "p", "alcohol?", "n", "q")


def test_rule_violation_offers_no_withdrawal(cli, project):
    output = run_terminal(cli, project.path, "refund, delivery", "q")
    assert "Nothing was saved" in output
    assert "Withdraw" not in output
    assert project.answers == {}


def test_conflict_is_listed_and_corrected(cli, conflicted_project):
    output = run_terminal(cli, "p", ":c", "7", "1", "poet, musician", "q")
    assert "1 conflicting answer set aside" in output
    assert "expected a number from 1 to 1" in output
    assert "Previous answer: poet" in output
    assert conflicted_project.conflicts == []
    assert conflicted_project.answers == {WhichLabels(1): {"poet", "musician"}}


def test_conflict_is_withdrawn(cli, conflicted_project):
    assert "Withdrawn" in run_terminal(cli, "p", ":c", "w 1", "q")
    assert conflicted_project.conflicts == []
    assert conflicted_project.answers == {}


def test_cancelled_correction_keeps_conflict(cli, conflicted_project):
    assert "was not changed" in run_terminal(cli, "p", ":c", "1", "s", "", "q")
    assert len(conflicted_project.conflicts) == 1


def test_conflicts_are_listed_when_nothing_is_left(cli, conflicted_project):
    output = run_terminal(cli, "p", "alcohol", "")
    assert "folk singer" in output.partition("Nothing is left to ask")[2]


def test_long_person_name_is_rejected(cli, small_project):
    assert "at most 80" in cli("label", "p", "--terminal", "--person", "a" * 81, fails=True)


@pytest.mark.slow
def test_input_typed_before_card_is_not_an_answer(project):
    with open_pseudo_terminal("label", project.path, "--terminal") as terminal:
        terminal.send_text("delivery\n")
        terminal.read_until("searches) > ")
        terminal.send_response("refund\ninvoice")
        terminal.read_until("Saved")
        terminal.read_until("searches) > ")
        terminal.send_response("q")
        assert terminal.process.wait() == 0
    assert [set(labels) - {"billing"} for labels in project.answers.values()] == [{"refund"}]


@pytest.mark.slow
def test_interrupt_at_prompt_exits_cleanly(project):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # SIG_IGN is inherited.
    with open_pseudo_terminal("label", project.path, "--terminal") as terminal:
        signal.signal(signal.SIGINT, previous)
        terminal.read_until("searches) > ")
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.process.wait(INTERRUPT_TIMEOUT_SECONDS) == 0
