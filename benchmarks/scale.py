"""Each task's steps through the library, the command line and the HTTP API, on generated rows."""

import os
import random
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

from askless import Project, Taxonomy, WhichLabels
from askless.core.annotations import Provenance
from askless.core.questions import Question
from askless.evaluation.samples import addresses, firms
from askless.evaluation.simulation import SimulationDataset, answer_questions
from askless.tasks.dedupe.simulation import DedupeDataset
from askless.tasks.interface import get_task_type
from askless.tasks.segment.simulation import SegmentDataset
from benchmarks.generated import generate_texts
from benchmarks.processes import (
    enter_temporary_directory,
    measure_command,
    measure_seconds,
    run_isolated,
)
from benchmarks.server import Server, start_server
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

MILLION = 1_000_000
STEP_COUNT = 100
MAX_PREDICTED_ROWS = 100_000
LONG_LOG_ANSWER_COUNT = 10_000
TEAM = "abcdefgh"
PROJECT_PATH = "project.askless"
TAXONOMY_ARGUMENTS = ("--labels", "labels.txt", "--exclusive")
COLUMNS = (
    "Rows",
    "Library: first question",
    "Step",
    "`new`",
    "Server: first question",
    "p95 latency",
    "With 8 people",
    "`status --quick`",
    "`export`",
    "`predict`",
)


@dataclass(frozen=True)
class Workload:
    """Generated data, with the options of its learner and the arguments of `askless new`."""

    dataset: SimulationDataset
    table: pl.DataFrame
    learner_options: Mapping[str, object]
    command_arguments: Sequence[str]


def measure_classify(settings: Settings) -> Rows:
    """Measure texts with word features."""
    return _measure_task("classify", settings)


def measure_dedupe(settings: Settings) -> Rows:
    """Measure records of firms."""
    return _measure_task("dedupe", settings)


def measure_segment(settings: Settings) -> Rows:
    """Measure addresses."""
    return _measure_task("segment", settings)


def measure_thousand_labels(settings: Settings) -> Rows:
    """Measure a step, a start with the encoder and an empty cache, and a long event log."""
    yield Header(["Workload", "Measured"])
    row_count = max(settings.row_counts)
    step_row_count = min(row_count, 100_000)
    step_seconds, _ = run_isolated(_time_thousand_label_step, step_row_count)
    yield f"Step at {step_row_count:,} rows", f"{1000 * step_seconds:.0f} ms"
    dataset = generate_texts(row_count, 1_000)
    with enter_temporary_directory() as directory, patch.dict(os.environ, ASKLESS_CACHE=directory):
        dataset.pool.to_frame().write_csv("rows.csv")
        _write_taxonomy(dataset.taxonomy)
        start = time.perf_counter()
        measure_command("new", "classify", PROJECT_PATH, "rows.csv", *TAXONOMY_ARGUMENTS)
        with start_server(PROJECT_PATH) as server:
            server.wait_for_card()
            seconds = time.perf_counter() - start
        yield f"`new` to first question, {row_count:,} rows with the encoder", f"{seconds:.1f} s"
        answer_count = min(row_count, LONG_LOG_ANSWER_COUNT)
        with (
            Project(PROJECT_PATH) as project,
            project.repository.begin_transaction() as transaction,
        ):
            for question in map(WhichLabels, range(answer_count)):
                answer = dataset.get_answer(question)
                transaction.add_answer(question, answer, Provenance(), overwrite=True)
        status_cost = _format_command_cost("status", PROJECT_PATH, "--quick")
        yield f"`status --quick` with {answer_count:,} answers", status_cost
        yield "`--help`", _format_command_cost("--help")


def _measure_task(task_name: str, settings: Settings) -> Rows:
    yield Header(COLUMNS)
    for row_count in settings.row_counts:
        (first_seconds, step_seconds), peak_gb = run_isolated(_time_library, task_name, row_count)
        cells = [_format_cost(first_seconds, peak_gb), f"{1000 * step_seconds:.0f} ms"]
        workload = generate_workload(task_name, row_count)
        with enter_temporary_directory():
            write_input_files(task_name, workload, MAX_PREDICTED_ROWS)
            new_arguments = [task_name, PROJECT_PATH, "rows.csv", *workload.command_arguments]
            cells += [
                _format_command_cost("new", *new_arguments),
                *_measure_server(task_name, workload.dataset),
                _format_command_cost("status", PROJECT_PATH, "--quick"),
                _format_command_cost("export", PROJECT_PATH, "out.parquet"),
                _format_command_cost("predict", PROJECT_PATH, "new.csv", "new.parquet"),
            ]
        yield row_count, *cells


def generate_workload(task_name: str, row_count: int) -> Workload:
    """Return texts, records of firms or addresses."""
    if task_name == "classify":
        texts = generate_texts(row_count, 160 if row_count < MILLION else 1_000)
        arguments = [*TAXONOMY_ARGUMENTS, "--features", "words"]
        return Workload(texts, texts.pool.to_frame(), {"features": "words"}, arguments)
    if task_name == "dedupe":
        records = DedupeDataset(*firms(row_count))
        return Workload(records, records.records, {}, [])
    strings = SegmentDataset(*addresses(row_count), [], [])
    arguments = ["--fields", "house,street,unit,city,postcode"]
    return Workload(strings, pl.DataFrame({"text": strings.pool}), {}, arguments)


def write_input_files(task_name: str, workload: Workload, new_row_count: int) -> None:
    """Write the files of `askless new`, and the first rows as the input of `askless predict`."""
    workload.table.write_csv("rows.csv")
    workload.table[:new_row_count].write_csv("new.csv")
    if task_name == "classify":
        _write_taxonomy(workload.dataset.taxonomy)


def _write_taxonomy(taxonomy: Taxonomy) -> None:
    Path("labels.txt").write_text("\n".join(map(taxonomy.get_path, taxonomy.labels)))


def _time_library(task_name: str, row_count: int) -> tuple[float, float]:
    workload = generate_workload(task_name, row_count)
    return _time_learner(workload.dataset, workload.learner_options)


def _time_thousand_label_step(row_count: int) -> float:
    return _time_learner(generate_texts(row_count, 1_000), {"features": "words"})[1]


def _time_learner(dataset: SimulationDataset, options: Mapping[str, object]) -> tuple[float, float]:
    """Return the seconds to the first question, and the mean seconds of a step."""
    start = time.perf_counter()
    learner = dataset.create_learner(options, 0)
    learner.ask()
    first_seconds = time.perf_counter() - start
    total_seconds = measure_seconds(answer_questions, learner, dataset.get_answer, STEP_COUNT)
    return first_seconds, total_seconds / STEP_COUNT


def _measure_server(task_name: str, dataset: SimulationDataset) -> list[str]:
    """Return the time to the first card, and the p95 latency of one person and of eight."""
    parse_question = get_task_type(task_name).parse_question
    start = time.perf_counter()
    with start_server(PROJECT_PATH) as server, ThreadPoolExecutor(len(TEAM)) as executor:
        server.wait_for_card()
        first_seconds = time.perf_counter() - start
        answer_as = partial(answer_cards, server, dataset, parse_question)
        samples = (
            answer_as(60, 0.2, ""),
            list(executor.map(partial(answer_as, 20, 0.5), TEAM)),
        )
    latencies = [f"{1000 * np.percentile(sample, 95):.0f} ms" for sample in samples]
    return [f"{first_seconds:.1f} s", *latencies]


def answer_cards(
    server: Server,
    dataset: SimulationDataset,
    parse_question: Callable[[object], Question],
    card_count: int,
    mean_pause_seconds: float,
    person: str,
) -> list[float]:
    """Return the seconds from sending each answer to receiving the next card."""
    card, latencies = server.wait_for_card(person), []
    for _ in range(card_count):
        time.sleep(random.uniform(0.5, 1.5) * mean_pause_seconds)
        question = parse_question(card["question"])
        answer = dataset.get_answer(question)
        reference = {key: card[key] for key in ("question", "purpose", "strategy")}
        start = time.perf_counter()
        server.submit_answer(question, answer, reference, person)
        card = server.wait_for_card(person)
        latencies.append(time.perf_counter() - start)
    return latencies


def _format_command_cost(*arguments: object) -> str:
    return _format_cost(*measure_command(*arguments))


def _format_cost(seconds: float, peak_gb: float) -> str:
    return f"{seconds:.{2 if seconds < 1 else 1}f} s, {peak_gb:.1f} GB"
