"""The waits that depend on a project's history: compilation, retraining and many answers."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np

from askless import Project, SameEntity
from askless.core.annotations import Provenance, Purpose
from askless.evaluation.simulation import SimulationDataset
from askless.tasks.interface import get_task_type
from benchmarks.processes import enter_temporary_directory, measure_command
from benchmarks.scale import PROJECT_PATH, answer_cards, generate_workload, write_input_files
from benchmarks.server import start_server
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

TASK_NAMES = ("classify", "dedupe", "segment")
ROW_COUNT = 20_000
ANSWER_COUNTS = (300, 3_000)
STEP_COUNT = 40
MEAN_PAUSE_SECONDS = 0.3


def measure_first_use(settings: Settings) -> Rows:
    """Measure `askless label` to its first card, with an empty and a filled kernel cache."""
    yield Header(["Task", "Empty cache, s", "Background compilation, s", "After it, s"])
    for task_name in TASK_NAMES[1:]:
        with _create_project(task_name, 1_000):
            with patch.dict(os.environ, NUMBA_CACHE_DIR=os.path.abspath("empty")):
                cold_seconds = _time_first_card()
            with patch.dict(os.environ, NUMBA_CACHE_DIR=os.path.abspath("filled")):
                start = time.perf_counter()
                subprocess.check_output([sys.executable, "-m", "askless.cli.precompile", task_name])
                yield task_name, cold_seconds, time.perf_counter() - start, _time_first_card()


def measure_reuse(settings: Settings) -> Rows:
    """Run each command after a new answer, and then again."""
    yield Header(["Task", "Command", "After an answer, s", "Unchanged, s"])
    commands = [("status",), ("export", "out.parquet"), ("predict", "new.csv", "new.parquet")]
    for task_name in TASK_NAMES:
        with _create_project(task_name, ROW_COUNT) as dataset, Project(PROJECT_PATH) as project:
            _answer_questions(project, dataset, ANSWER_COUNTS[0])
            for name, *arguments in commands:
                _answer_questions(project, dataset, 1)
                seconds = [measure_command(name, PROJECT_PATH, *arguments)[0] for _ in range(2)]
                yield task_name, f"`{name}`", *seconds


def measure_many_answers(settings: Settings) -> Rows:
    """Measure the time from an answer to the next question, after importing many answers."""
    yield Header(["Task", "Answers", "Page, median ms", "Page, p95 ms", "`Project`, median ms"])
    for task_name in TASK_NAMES:
        parse_question = get_task_type(task_name).parse_question
        for answer_count in ANSWER_COUNTS:
            with _create_project(task_name, ROW_COUNT) as dataset:
                _import_answers(dataset, answer_count)
                with start_server(PROJECT_PATH) as server:
                    arguments = parse_question, STEP_COUNT, MEAN_PAUSE_SECONDS, ""
                    page = np.percentile(answer_cards(server, dataset, *arguments), [50, 95])
                with Project(PROJECT_PATH) as project:
                    library = np.median(_answer_questions(project, dataset, STEP_COUNT))
            yield task_name, answer_count, *(round(1000 * value) for value in (*page, library))


@contextmanager
def _create_project(task_name: str, row_count: int) -> Iterator[SimulationDataset]:
    workload = generate_workload(task_name, row_count)
    with enter_temporary_directory():
        write_input_files(task_name, workload, 1_000)
        measure_command("new", task_name, PROJECT_PATH, "rows.csv", *workload.command_arguments)
        yield workload.dataset


def _time_first_card() -> float:
    start = time.perf_counter()
    with start_server(PROJECT_PATH) as server:
        server.wait_for_card()
        return time.perf_counter() - start


def _import_answers(dataset: SimulationDataset, count: int) -> None:
    with Project(PROJECT_PATH) as project, project.repository.begin_transaction() as transaction:
        for index in range(count):
            question = project.task.get_item_question(index) or SameEntity(2 * index, 2 * index + 1)
            answer = dataset.get_answer(question)
            transaction.add_answer(question, answer, Provenance(Purpose.IMPORT), overwrite=True)


def _answer_questions(project: Project, dataset: SimulationDataset, count: int) -> list[float]:
    """Return the seconds of each `ask` and `teach`."""
    durations = []
    for _ in range(count):
        start = time.perf_counter()
        question = project.ask()
        project.teach(question, dataset.get_answer(question))
        durations.append(time.perf_counter() - start)
    return durations
