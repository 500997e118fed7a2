"""Signals at random moments, which must not lose an answer or leave a partial write."""

import random
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import httpx
import polars as pl

from askless import Project, WhichLabels
from askless.tasks.classify.simulation import ClassifyDataset
from benchmarks.generated import generate_texts
from benchmarks.processes import build_command, enter_temporary_directory, measure_seconds
from benchmarks.server import start_server
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

SERVER_KILL_COUNT = 50
SERVER_ITEM_COUNT = 20_000
COMMAND_KILL_COUNT = 200
COMMAND_ITEM_COUNT = 600
PROJECT_PATH = "project.askless"
NEW_PROJECT_PATH = "new.askless"
TEMPLATE_PATH = "template.askless"
COMMANDS = (
    ("import", PROJECT_PATH, "answers.csv"),
    ("add", PROJECT_PATH, "more.csv"),
    ("export", PROJECT_PATH, "out.csv"),
    ("labels", PROJECT_PATH, "--rename", "topic1", "x"),
    ("predict", PROJECT_PATH, "more.csv", "out.csv"),
    ("new", "segment", NEW_PROJECT_PATH, "more.csv", "--fields", "a"),
)


def kill_servers(settings: Settings) -> Rows:
    """Send SIGKILL while answers arrive, and count the acknowledged ones that are missing."""
    yield Header(["Kills", "Acknowledged answers", "Lost"])
    rng, acknowledged, lost = random.Random(0), set(), set()
    questions = map(WhichLabels, range(SERVER_ITEM_COUNT))
    with enter_temporary_directory():
        _create_project(PROJECT_PATH, SERVER_ITEM_COUNT)
        for _ in range(SERVER_KILL_COUNT):
            with start_server(PROJECT_PATH) as server:
                server.post_json("counts")
                threading.Timer(rng.uniform(0.02, 0.3), server.process.kill).start()
                with suppress(httpx.TransportError):
                    for question in questions:
                        server.submit_answer(question, {"topic1"})
                        acknowledged.add(question)
            with Project(PROJECT_PATH) as project:
                lost |= acknowledged - project.answers.keys()
    yield SERVER_KILL_COUNT, len(acknowledged), len(lost)


def kill_commands(settings: Settings) -> Rows:
    """Send SIGKILL or SIGINT in the last two thirds of each command, and count partial writes."""
    yield Header(["Kills and interrupts", "Commands", "Partial writes"])
    rng, kill_count, partial_count = random.Random(0), 0, 0
    with enter_temporary_directory():
        _write_command_inputs()
        durations = [min(_time_command(command) for _ in range(2)) for command in COMMANDS]
        while kill_count < COMMAND_KILL_COUNT:
            index = kill_count % len(COMMANDS)
            process = _start_command(COMMANDS[index])
            time.sleep(durations[index] * rng.uniform(0.35, 0.95))
            process.send_signal(rng.choice([signal.SIGKILL, signal.SIGINT]))
            kill_count += process.wait() != 0
            partial_count += not _are_files_complete()
    yield kill_count, len(COMMANDS), partial_count


def _create_project(path: str, item_count: int) -> ClassifyDataset:
    dataset = generate_texts(item_count, 16)
    options = {"taxonomy": dataset.taxonomy, "features": "words"}
    Project.create(path, "classify", dataset.pool, **options).close()
    return dataset


def _write_command_inputs() -> None:
    dataset = _create_project(TEMPLATE_PATH, COMMAND_ITEM_COUNT)
    with Project(TEMPLATE_PATH) as project:
        project.teach(WhichLabels(0), dataset.get_answer(WhichLabels(0)))
    labels = [f"topic{index}" for index in dataset.truth.leaf_indices]
    pl.DataFrame({"text": dataset.pool, "label": labels}).write_csv("answers.csv")
    dataset.pool.to_frame().write_csv("more.csv")


def _start_command(arguments: Sequence[str]) -> subprocess.Popen[bytes]:
    """Restore the files to their initial state, and start `askless ARGUMENTS`."""
    for path in (NEW_PROJECT_PATH, "out.csv", *Path().glob(f"{PROJECT_PATH}-*")):
        Path(path).unlink(missing_ok=True)
    shutil.copy(TEMPLATE_PATH, PROJECT_PATH)
    command = build_command(*arguments)
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def _time_command(arguments: Sequence[str]) -> float:
    process = _start_command(arguments)
    seconds = measure_seconds(process.wait)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return seconds


def _are_files_complete() -> bool:
    """Return whether each file has all of a command's changes, or none."""
    with Project(PROJECT_PATH) as project:
        checks = [
            len(project.answers) in (1, COMMAND_ITEM_COUNT),
            _count_items(project) in (COMMAND_ITEM_COUNT, 2 * COMMAND_ITEM_COUNT),
        ]
    if Path("out.csv").exists():
        checks.append(pl.read_csv("out.csv").height == COMMAND_ITEM_COUNT)
    if Path(NEW_PROJECT_PATH).exists():
        with Project(NEW_PROJECT_PATH) as project:
            checks.append(_count_items(project) == COMMAND_ITEM_COUNT)
    return all(checks)


def _count_items(project: Project) -> int:
    return sum(batch.height for batch in project.task.items.iter_batches())
