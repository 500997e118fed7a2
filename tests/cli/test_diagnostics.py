"""What the command line prints on stderr: advice, log records and warnings."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

import askless
from askless.cli.advice import filter_advice
from askless.cli.main import app

ROOT_COMMAND = get_command(app)
FLAG = re.compile(r"(?<![^\s(])--[a-z][a-z-]*")


def list_commands(command=ROOT_COMMAND, words=()):
    if not hasattr(command, "commands"):
        return [pytest.param(words, command, id=" ".join(words))]
    return [
        parameter
        for word, subcommand in command.commands.items()
        for parameter in list_commands(subcommand, (*words, word))
    ]


def is_command_module(path):
    """Return whether the module at `path` declares options, and so knows which ones apply."""
    return "from typer import" in path.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def advice_strings():
    """Every string literal that names a flag, in the modules that any command may call."""
    package = Path(askless.__file__).parent
    return {
        node.value
        for path in package.rglob("*.py")
        if not is_command_module(path)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if FLAG.search(node.value) and not re.search(r"askless [a-zA-Z ]+ --|\n", node.value)
    }


@pytest.mark.parametrize(("words", "command"), list_commands())
def test_advice_names_exactly_the_available_flags(words, command, advice_strings):
    available = {name for parameter in command.params for name in parameter.opts}
    assert len(advice_strings) > 10
    for text in advice_strings:
        message = f"cause: {text}"
        filtered = filter_advice(message, ROOT_COMMAND, words)
        assert filtered.startswith("cause")
        assert set(FLAG.findall(filtered)) <= available, text
        if set(FLAG.findall(text)) <= available:
            assert filtered == message


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("can't load it: delete it, or use --features words", "can't load it: delete it"),
        (
            'no download. Try again, or use --features words (in Python, features="words"), too',
            "no download. Try again",
        ),
        ("unknown column 'a': choose from 'b' (--text)", "unknown column 'a': choose from 'b'"),
        ("name the column with --text: there are 'a'", "name the column: there are 'a'"),
        ("bad row: name it with --header-row; or rename it", "bad row: or rename it"),
        ("bad row. Quote it, or give --delimiter; retry", "bad row. Quote it; retry"),
        ("it can't use 'a --text b'", None),
        ("my --text.csv: it is empty", None),
        ("no pairs: see askless rules --why", None),
        ("no rows: choose another --what", None),
    ],
)
def test_export_advice_is_filtered(message, expected):
    assert filter_advice(message, ROOT_COMMAND, ["export", "p", "out.csv"]) == (expected or message)


@pytest.mark.parametrize(
    ("path", "advice"), [("data.csv", ": name it with --delimiter"), ("labels.csv", "")]
)
def test_reader_flags_apply_to_positional_files_only(path, advice):
    arguments = ["new", "classify", "p", "data.csv", "--labels", "./labels.csv"]
    message = f"{path}, row 2: bad row: name it with --delimiter"
    assert filter_advice(message, ROOT_COMMAND, arguments) == f"{path}, row 2: bad row{advice}"


def test_main_filters_advice(cli, monkeypatch):
    def raise_error(*_):
        raise askless.InputError("no encoder: retry, or use --features words")

    monkeypatch.setattr(askless.Project, "__init__", raise_error)
    assert cli("export", "p", "out.csv", fails=True) == "Error: no encoder: retry\n"


def test_log_warnings_are_printed_and_python_warnings_are_not():
    script = """
import logging, warnings
from askless.cli.main import app, main

@app.command()
def emit():
    warnings.warn("deprecated", FutureWarning)
    logging.getLogger("askless.io").warning("skipped %d rows", 2)
    logging.getLogger("askless.io").info("detail")

main()
"""
    result = subprocess.run([sys.executable, "-c", script, "emit"], capture_output=True, text=True)
    assert result.stderr == "skipped 2 rows\n"
