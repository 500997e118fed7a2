"""The commands and the terminal prompt of the segment task."""

from pathlib import Path

import pytest
from cli.terminal_driver import run_terminal

from askless import Project, WhichFields


def create_project(cli, text):
    Path("items.txt").write_text(f"{text}\n")
    cli("new", "segment", "p", "items.txt", "--fields", "a,b")


def read_answers(text):
    with Project("p") as project:
        return {
            question: [(span.label, text[span.start : span.end]) for span in spans]
            for question, spans in project.answers.items()
        }


@pytest.mark.parametrize(
    ("text", "lines", "expected_fields"),
    [
        ("12 Mill Lane", ["1-3 b", "1 a"], [("a", "12"), ("b", "Mill Lane")]),
        ("12 Mill Lane", ["1-3 b", "2 -"], [("b", "12"), ("b", "Lane")]),
        ("Mill Lane, York", ["1-4 a", "4 b"], [("a", "Mill Lane"), ("b", "York")]),
        ("Acme Inc. York", ["1-4 a", "4 b"], [("a", "Acme Inc."), ("b", "York")]),
        (".NET Inc.", ["1-2 a, 3-4 b"], [("a", ".NET"), ("b", "Inc.")]),
        ("at -5", ["1 -", "2-3 a"], [("a", "-5")]),
    ],
)
def test_edits_select_spans(cli, text, lines, expected_fields):
    create_project(cli, text)
    assert "Nothing is left" in run_terminal(cli, "p", *lines, "")
    assert read_answers(text) == {WhichFields(0): expected_fields}


def test_invalid_edit_keeps_draft(cli):
    create_project(cli, "12 Mill")
    output = run_terminal(cli, "p", "1-2 a", "1 b, 9 b", "1 c", "")
    assert "expected tokens from 1 to 2" in output
    assert "unknown field 'c'" in output
    assert read_answers("12 Mill") == {WhichFields(0): [("a", "12 Mill")]}


def test_question_mark_accepts_partial_answer(cli):
    create_project(cli, "12 Mill")
    run_terminal(cli, "p", "1 a, 2 -", "?")
    assert read_answers("12 Mill") == {WhichFields(0, partial=True): [("a", "12")]}


def test_undo_reopens_card_with_its_spans(cli):
    create_project(cli, "12 Mill\n34 Mill")
    output = run_terminal(cli, "p", "1-2 b", "", "u", "q")
    assert "  b: " in output.partition("Undid")[2]


def test_fields_are_added_renamed_and_merged(cli):
    create_project(cli, "12 Mill")
    run_terminal(cli, "p", "1 a, 2 b", "")
    edits = ["--add", "c", "--rename", "a", "house", "--merge", "b", "c"]
    assert cli("labels", "p", *edits).splitlines()[-2:] == ["c", "house"]
    assert read_answers("12 Mill") == {WhichFields(0): [("house", "12"), ("c", "Mill")]}


@pytest.mark.slow
def test_demo_plots_curves_and_replaces_no_file(cli, monkeypatch):
    monkeypatch.setattr("askless.tasks.segment.cli.DEMO_TEXT_COUNT", 60)
    monkeypatch.setattr("askless.tasks.segment.cli.DEMO_BUDGETS", (2, 5))
    Path("demo-segment.png").write_text("other")
    assert "HMM, random strings" in cli("demo", "segment")
    assert Path("demo-segment.png").read_text() == "other"
    assert Path("demo-segment-2.png").read_bytes().startswith(b"\x89PNG")
    assert cli("status", "demo-segment-2.askless").startswith("segment: 60 rows")
