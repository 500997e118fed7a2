"""Previews of label and rule edits, and askless undo and redo."""

import json
import shlex

import pytest
from cli.terminal_driver import open_pseudo_terminal

from askless import HasLabel, Project, Taxonomy, WhichLabels

RULE = "poet implies musician"


@pytest.fixture
def project(cli):
    options = {"taxonomy": Taxonomy(["poet", "musician", "actor"]), "features": "words"}
    with Project.create("p", "classify", ["folk singer", "film star"], **options) as project:
        project.teach(WhichLabels(0), {"poet"}, person="ada")
        project.teach(WhichLabels(1), {"actor"}, person="bob")
        yield project


def test_edit_lists_conflicts_and_applies_without_terminal(cli, project):
    output = cli("rules", "p", "--add", RULE)
    assert "The edits set aside 1 answer" in output
    assert "folk singer" in output
    assert "film star" not in output
    assert len(project.conflicts) == 1


@pytest.mark.parametrize("command", [f"rules p --add '{RULE}'", "labels p --move poet musician"])
def test_dry_run_changes_nothing(cli, project, command):
    schema = project.schema.to_json()
    assert "Dry run" in cli(*shlex.split(command), "--dry-run")
    assert project.schema.to_json() == schema


def test_dry_run_lists_answers_that_a_move_contradicts(cli, project):
    project.add_items(["sonnet writer"])
    project.teach(HasLabel(2, "poet"), True)
    project.teach(HasLabel(2, "musician"), False)
    assert "sonnet writer" in cli("labels", "p", "--move", "poet", "musician", "--dry-run")


def test_merge_reports_changed_rule(cli, project):
    project.edit("add_rule", "musician implies actor")
    assert "musician implies actor" in cli("labels", "p", "--merge", "musician", "poet")


def test_withdrawn_rule_restores_answer(cli, project):
    project.edit("add_rule", RULE)
    assert "restore 1 answer" in cli("rules", "p", "--withdraw", RULE)


def test_check_and_why_print_json(cli, project):
    report = json.loads(cli("rules", "p", "--check", RULE, "--why", "0", "poet", "--json"))
    assert report["check"] == [{"rule": RULE, "exceptions": 1}]
    [explanation] = report["why"]
    assert (explanation["row"], explanation["label"]) == (0, "poet")
    assert explanation["steps"][0] == "item 0: 'poet' applies"


def test_json_output_excludes_preview(cli, project):
    assert json.loads(cli("rules", "p", "--add", RULE, "--json"))["rules"][0]["rule"] == RULE


@pytest.mark.slow
@pytest.mark.parametrize(("response", "expected_count"), [("y", 1), ("n", 0)])
def test_terminal_confirms_edit(project, response, expected_count):
    with open_pseudo_terminal("rules", "p", "--add", RULE) as terminal:
        assert "folk singer" in terminal.read_until("Apply the edits? (y or n) > ")
        terminal.send_response(response)
        assert terminal.process.wait() == 0
    assert len(project.conflicts) == expected_count


@pytest.mark.parametrize("arguments", [["--move", "poet", "musician", "--yes"], ["--add", "chef"]])
def test_confirmed_or_harmless_edit_asks_nothing(cli, project, monkeypatch, arguments):
    monkeypatch.setattr("askless.cli.project_handle.is_interactive", lambda: True)
    schema = project.schema.to_json()
    assert "Apply" not in cli("labels", "p", *arguments)
    assert project.schema.to_json() != schema


def test_status_counts_conflicts_and_names_the_fix(cli, project):
    project.edit("add_rule", RULE)
    output = cli("status", "p")
    assert "1 conflicting answer" in output
    assert "askless label p" in output


def test_edits_of_one_command_are_undone_and_redone_together(cli, project):
    cli("labels", "p", "--add", "chef", "--rename", "poet", "writer")
    assert "Undid the edit: add 'chef'; rename 'poet', 'writer'" in cli("undo", "p")
    assert set(project.schema.label_ids) == {"poet", "musician", "actor"}
    assert "Redid the edit" in cli("redo", "p")
    assert set(project.schema.label_ids) == {"writer", "musician", "actor", "chef"}


def test_undo_defaults_to_latest_action_of_anyone(cli, project):
    assert "Undid “actor”" in cli("undo", "p")
    assert list(project.answers) == [WhichLabels(0)]


def test_undo_and_redo_select_by_person(cli, project):
    assert "Undid “poet”" in cli("undo", "p", "--person", "ada")
    assert "nothing to redo" in cli("redo", "p", "--person", "bob", fails=True)
    assert "Redid “poet”" in cli("redo", "p", "--person", "ada")
