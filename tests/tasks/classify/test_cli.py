"""The commands and the terminal prompt of the classify task."""

import json
from pathlib import Path

import polars as pl
import pytest
from cli.terminal_driver import run_terminal
from helpers import generate_tickets

import askless
from askless.tasks.classify.label_input import LabelAnswer, LabelParser

NEW_ARGUMENTS = [
    "new",
    "classify",
    "p",
    "data.csv",
    "--labels",
    "labels.txt",
    "--features",
    "words",
]


@pytest.mark.parametrize(
    ("labels", "line", "expected", "partial"),
    [
        (["a", "b"], "2", ["b"], False),
        (["a", "b"], "0", [], False),
        (["a", "b"], "1, 2?", ["a", "b"], True),
        (["0", "1"], "0", ["0"], False),
        (["0", "1"], "1", ["1"], False),
        (["0", "1"], "#1", ["0"], False),
        (["0", "1"], "0?", ["0"], True),
        (["0", "1"], ":none", [], False),
        (["3", "2", "1"], "1,2", ["1", "2"], False),
        (["why?", "a"], "why?", ["why?"], False),
        (["why?", "a"], "a, why?", ["a", "why?"], False),
        (["why?", "a"], "why??", ["why?"], True),
        (["why?", "why"], '"why?"', ["why?"], False),
        (["why?", "why"], '"why"?', ["why"], True),
        (["?", "/home"], "?", ["?"], False),
        (["?", "/home"], "/home", ["/home"], False),
        (["#2", "a"], '"#2"', ["#2"], False),
    ],
)
def test_line_selects_intended_labels(labels, line, expected, partial):
    answer = LabelParser(askless.Taxonomy(labels), labels).parse_line(line)
    assert answer == LabelAnswer(frozenset(expected), partial)


@pytest.mark.parametrize(
    ("labels", "line"), [(["why?", "why"], "why?"), (["#2", "a"], "#2"), ([":none", "a"], ":none")]
)
def test_ambiguous_line_is_rejected(labels, line):
    with pytest.raises(askless.InputError, match="ambiguous"):
        LabelParser(askless.Taxonomy(labels), labels).parse_line(line)


def test_labels_named_like_commands_remain_answerable(cli):
    options = {"taxonomy": askless.Taxonomy(["s", "u", "q", "y", "0"]), "features": "words"}
    with askless.Project.create("p", "classify", generate_tickets(40)[0], **options) as project:
        output = run_terminal(cli, "p", "s", '"s"', "q", '"q"', "u", "y", ":u", ":s", "y", "0")
        assert output.count("is ambiguous") == 3
        assert list(project.answers.values()) == [{"s"}, {"q"}, {"y"}, {"0"}]
        assert project.status(quality=False)["skipped"] == 1


@pytest.fixture
def input_files(cli):
    texts, leaves = generate_tickets(90)
    pl.DataFrame({"Text": texts, "truth": leaves}).write_csv("data.csv")
    Path("labels.txt").write_text(
        "billing > refund\nbilling > invoice\nlogin > password\nlogin > signup\ndelivery\n"
    )


def test_terminal_accepts_names_numbers_and_partial_answers(cli, input_files):
    assert "90 rows from data.csv (delimited text, utf-8)" in cli(*NEW_ARGUMENTS, "--exclusive")
    output = run_terminal(cli, "p", "refund", "nonsense", "/pass", "billing?", "s", "0", "u", "1")
    assert "also: billing" in output
    assert "unknown label 'nonsense'" in output
    assert "login > password" in output
    status = json.loads(cli("status", "p", "--json"))
    assert status["answers"] == 3
    assert status["labels"][0]["yes"] >= 2


def test_terminal_asks_yes_no_questions(cli, input_files):
    cli(*NEW_ARGUMENTS, "--questions", "yes-no")
    assert "Is it '" in run_terminal(cli, "p", "Y")
    with askless.Project("p") as project:
        assert list(project.answers.values()) == [True]


def test_imported_and_renamed_labels_are_predicted(cli, input_files):
    cli(*NEW_ARGUMENTS, "--exclusive")
    cli("import", "p", "data.csv", "--column", "truth")
    assert "\nshipping\n" in cli("labels", "p", "--rename", "delivery", "shipping")
    assert "is a kind of 'billing'" in cli("rules", "p", "--why", "0", "billing")
    cli("save", "p", "model")
    Path("p").unlink()
    Path("new.txt").write_text("late parcel\n")
    cli("predict", "model", "new.txt", "out.csv")
    assert pl.read_csv("out.csv")["askless_labels"].to_list() == ["shipping"]


def test_labels_are_listed_as_a_tree(cli, project):
    arguments = ["--add", "login > reset", "--describe", "reset", "A new key", "--target", "reset"]
    assert cli("labels", project.path, *arguments).splitlines()[-4:] == [
        "login",
        "  password",
        "  reset (target): A new key",
        "  signup",
    ]


def test_rules_lists_groups(cli, project):
    assert "at most one of (refund, invoice)" in cli("rules", project.path)


@pytest.mark.slow
def test_demo_plots_curves_and_creates_project(cli, monkeypatch):
    monkeypatch.setattr("askless.tasks.classify.cli.DEMO_BUDGETS", (0, 5))
    assert "usual recipe" in cli("demo", "--features", "words")
    assert Path("demo-classify.png").read_bytes().startswith(b"\x89PNG")
    assert cli("status", "demo-classify.askless").startswith("classify: 5,")
