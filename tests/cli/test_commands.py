"""What holds for the commands of every task."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from cli.terminal_driver import INTERRUPT_TIMEOUT_SECONDS
from helpers import build_taxonomy, generate_tickets

from askless import Project
from askless.cli.main import app
from askless.evaluation.samples import addresses, firms

CLASSIFY_OPTIONS = ["--labels", "labels.txt", "--exclusive", "--features", "words"]
NEW_CLASSIFY = ["new", "classify", "p", "data.csv", *CLASSIFY_OPTIONS]
SIMULATE_ARGUMENTS = {
    "classify": ["data.csv", *CLASSIFY_OPTIONS, "--truth", "truth"],
    "dedupe": ["firms.csv", "--truth", "entity"],
    "segment": ["spans.jsonl"],
}
# Encoding the pool takes minutes. The encoder reports each batch.
SLOW_ENCODER_COMMAND = """
import signal, time
import numpy as np
from askless.cli.main import main
from askless.encoders.minilm import MiniLM

def encode_slowly(self, texts):
    print("encoding", flush=True)
    time.sleep(len(texts) / 500)
    return np.random.default_rng(0).random((len(texts), 8), np.float32)

signal.signal(signal.SIGINT, signal.default_int_handler)
MiniLM.encode, MiniLM.fingerprint = encode_slowly, "slow"
main()
"""


@pytest.fixture(autouse=True)
def input_files(cli):
    texts, leaves = generate_tickets(90)
    pl.DataFrame({"Text": texts, "truth": leaves}).write_csv("data.csv")
    Path("labels.txt").write_text(
        "billing > refund\nbilling > invoice\nlogin > password\nlogin > signup\ndelivery\n"
    )


@pytest.fixture
def labelled_files():
    records, entities = firms(150)
    records.with_columns(entity=pl.Series(entities)).write_csv("firms.csv")
    lines = [
        json.dumps({"text": text, "spans": [vars(span) for span in spans]})
        for text, spans in zip(*addresses(60), strict=True)
    ]
    Path("spans.jsonl").write_text("\n".join(lines))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (NEW_CLASSIFY, "already exists"),
        (["export", "p", "data.csv"], "made from"),
        (["predict", "p", "data.csv", "./data.csv"], "is an input"),
        (["save", "p", "p"], "is a project"),
    ],
)
def test_nothing_replaces_an_input_or_a_project(cli, arguments, message):
    cli(*NEW_CLASSIFY)
    contents = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in cli(*arguments, fails=True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == contents


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            [*NEW_CLASSIFY, "--text", "body"],
            "data.csv: unknown column 'body': choose from 'Text', 'truth' (--text)",
        ),
        ([*NEW_CLASSIFY, "--strategy", "best"], "unknown strategy 'best'"),
        ([*NEW_CLASSIFY, "--model", "best"], "unknown model 'best'"),
        (["new", "dedupe", "p", "missing.csv"], "missing.csv: can't read it"),
        (["new", "dedupe", "p", "data.csv", "--one-to-one"], "two lists"),
        (["new", "segment", "p", "data.csv", "--fields", "a,a"], "named twice"),
        (["status", "data.csv"], "isn't an askless project"),
        (["predict", "data.csv", "data.csv", "out.csv"], "isn't an askless project or model"),
        (["demo", "translate"], "unknown task 'translate'"),
        (["simulate", "dedupe", "data.csv", "--truth", "truth", "--plot", "a.gif"], ".png"),
    ],
)
def test_errors_name_the_cause_and_leave_nothing(cli, arguments, message):
    assert message in cli(*arguments, fails=True)
    assert sorted(os.listdir()) == ["data.csv", "labels.txt"]


def test_task_command_rejects_project_of_other_task(cli):
    cli(*NEW_CLASSIFY)
    assert "p is a classify project" in cli("explain", "p", "0", "1", fails=True)


def test_new_reports_title_row_and_records_row_numbers(cli):
    Path("data.csv").write_text("Ticket report\n\n" + Path("data.csv").read_text())
    assert "Ticket report" in cli(*NEW_CLASSIFY)
    with Project("p") as project:
        assert project.task.name_item(0) == "data.csv, row 4"


@pytest.mark.slow
@pytest.mark.parametrize("task_name", SIMULATE_ARGUMENTS)
def test_simulate_prints_and_plots_curves(cli, labelled_files, task_name):
    options = ["--answers", "8", "--seeds", "2", "--plot", "curve.png"]
    output = cli("simulate", task_name, *SIMULATE_ARGUMENTS[task_name], *options)
    budget, score, *_ = output.splitlines()[-2].split()
    assert budget == "8"
    assert float(score) > 0.75
    assert Path("curve.png").read_bytes().startswith(b"\x89PNG")


def test_plot_does_not_replace_an_input(cli):
    Path("data.csv").rename("data.svg")
    arguments = ["simulate", "dedupe", "data.svg", "--truth", "truth", "--plot", "./data.svg"]
    assert "is an input" in cli(*arguments, fails=True)
    assert Path("data.svg").read_text().startswith("Text,truth")


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "askless", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    module_names = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in module_names
    assert module_names & {"numpy", "polars", "pydantic"} == set()


def test_command_names_are_unique():
    names = [entry.name for entry in (*app.registered_commands, *app.registered_groups)]
    assert sorted(names) == sorted(set(names))


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("arguments", "expected_status"),
    [
        ("label p --terminal", 0),
        ("label p --no-browser --port 0", 0),
        ("simulate classify data.csv --labels labels.txt --truth truth", 128 + signal.SIGINT),
    ],
)
def test_interrupt_during_encoding_exits_promptly(cli, arguments, expected_status):
    texts, leaves = generate_tickets(60_000)
    pl.DataFrame({"text": texts, "truth": leaves}).write_csv("data.csv")
    Project.create("p", "classify", texts, taxonomy=build_taxonomy()).close()
    command = [sys.executable, "-c", SLOW_ENCODER_COMMAND, *arguments.split()]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            assert any("encoding" in line for line in process.stdout)
            process.send_signal(signal.SIGINT)
            assert process.wait(INTERRUPT_TIMEOUT_SECONDS) == expected_status
            assert "Traceback" not in process.stderr.read()
        finally:
            process.kill()
