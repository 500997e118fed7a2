"""Options that are given several times."""

from pathlib import Path

import pytest
import typer

from askless import Project
from askless.cli.main import app


def list_single_value_options(command, path=()):
    for name, child in getattr(command, "commands", {}).items():
        yield from list_single_value_options(child, (*path, name))
    for parameter in command.params:
        if parameter.param_type_name == "option" and not (parameter.multiple or parameter.is_flag):
            yield path, [parameter.opts[0], *["1"] * parameter.nargs]


def test_every_single_value_option_rejects_repetition(cli):
    options = list(list_single_value_options(typer.main.get_command(app)))
    assert (("new", "classify"), ["--labels", "1"]) in options
    for path, option in options:
        assert f"{option[0]} was given 2 times" in cli(*path, *option, *option, fails=True)


def test_label_edits_apply_in_typed_order(cli, project):
    arguments = (
        "--add a --add b --rename a c --add a --rename b d --describe c one --describe d two"
    )
    cli("labels", project.path, *arguments.split())
    assert set(project.schema.taxonomy.labels) & set("abcd") == set("acd")
    assert [project.schema.taxonomy.descriptions[label] for label in "cd"] == ["one", "two"]


def test_every_rule_is_added_and_checked(cli, project):
    first, second = "refund implies billing", "signup implies login"
    path = project.path
    assert cli("rules", path, "--check", first, "--check", second).count("is possible") == 2
    cli("rules", path, "--add", first, "--add", second)
    assert [entry.rule for entry in project.run_query("rules").rules] == [first, second]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["labels", "--add", "a", "--add", "refund"], "already a label"),
        (["labels", "--add", "a", "--add", ""], "label"),
        (["labels", "--keywords", "refund", "a", "--keywords", "refund", "b"], "2 times"),
        (["labels", "--target", "", "--target", "refund"], "selects all"),
        (["rules", "--add", "refund implies billing", "--add", "x implies y"], "'x'"),
        (["rules", "--json", "--dry-run", "--add", "refund implies billing"], "--json"),
    ],
)
def test_invalid_edit_changes_nothing(cli, project, arguments, message):
    schema = project.schema.to_json()
    assert message in cli(*arguments, project.path, fails=True)
    assert project.schema.to_json() == schema


@pytest.mark.parametrize(
    "arguments",
    [
        "segment p items.csv --fields a,b --pattern a=x --pattern a=y",
        "dedupe p items.csv --compare a=text --compare a=exact",
        "dedupe p items.csv --split a=first --split a=second",
    ],
)
def test_conflicting_assignments_are_rejected(cli, arguments):
    Path("items.csv").write_text("a,b\n1,2\n3,4\n")
    assert "2 times for 'a'" in cli("new", *arguments.split(), fails=True)


def test_value_files_are_combined_and_protected(cli):
    Path("items.txt").write_text("1 York\n2 Leeds\n")
    Path("first.csv").write_text("York\n")
    Path("second.csv").write_text("Leeds\n")
    values = ["--values", "city=first.csv", "--values", "city=second.csv"]
    cli("new", "segment", "p", "items.txt", "--fields", "house,city", *values)
    with Project("p") as project:
        assert list(project.schema.fields["city"].values) == ["York", "Leeds"]
    assert "second.csv" in cli("export", "p", "second.csv", fails=True)
    assert Path("second.csv").read_text() == "Leeds\n"
