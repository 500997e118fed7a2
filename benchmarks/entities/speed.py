"""The throughput beside transformers, and the waits in a large pool."""

import json
import subprocess
import time
from pathlib import Path

import numpy as np
import polars as pl

from askless import EntityExtractor, WhichEntities
from askless.encoders.cache import BYPASS_CACHE
from askless.encoders.registry import ENGLISH_TOKEN_MODEL
from askless.evaluation.simulation import answer_questions
from askless.tasks.entities.samples import NEWS_LABELS, generate_news
from askless.tasks.entities.simulation import EntityDataset
from askless.tasks.entities.task import EntityTask
from benchmarks.entities.quality import load_entity_dataset
from benchmarks.processes import (
    enter_temporary_directory,
    measure_command,
    run_isolated,
)
from benchmarks.scale import PROJECT_PATH, answer_cards
from benchmarks.server import start_server
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

TEXT_COUNT = 100
BATCH_SIZES = (1, 8)
ANSWER_COUNT = 20
CARD_COUNT = 30
PAUSE_SECONDS = 1


def compare_pipeline(settings: Settings) -> Rows:
    """Predict test sentences without any cache. The pipeline gets them sorted by length."""
    dataset, descriptions = load_entity_dataset(settings.data_directory, "bc5cdr")
    learner, texts = EntityExtractor(dataset.pool[:5], descriptions), dataset.test[:TEXT_COUNT]
    learner.teach(WhichEntities(0), dataset.truth[0])
    extractor = learner.trained()
    token = BYPASS_CACHE.set(True)
    try:
        extractor.table(texts[:2])
        start = time.process_time()
        extractor.table(texts)
        seconds = time.process_time() - start
    finally:
        BYPASS_CACHE.reset(token)
    request = {
        "model": ENGLISH_TOKEN_MODEL.location,
        "revision": ENGLISH_TOKEN_MODEL.revision,
        "texts": texts,
        "batch_sizes": BATCH_SIZES,
    }
    command = [settings.setfit_python, "-P", Path(__file__).with_name("pipeline_runner.py")]
    durations = json.loads(subprocess.check_output(command, input=json.dumps(request), text=True))
    yield Header(["Tool", "Sentences per CPU second"])
    yield "askless", len(texts) / seconds
    for batch_size, peer_seconds in zip(BATCH_SIZES, durations, strict=True):
        yield f"transformers, batches of {batch_size}", len(texts) / peer_seconds


def measure_scale(settings: Settings) -> Rows:
    """Measure generated sentences with the default encoder."""
    yield Header(
        [
            "Rows",
            "Library: first question",
            f"Peak memory in {ANSWER_COUNT} answers",
            "`new`",
            "Server: first question",
            "p95 latency",
        ]
    )
    for row_count in settings.row_counts:
        dataset = EntityDataset(*generate_news(row_count), [], [])
        library_seconds, peak_gb = run_isolated(_time_library, dataset)
        with enter_temporary_directory():
            pl.DataFrame({"text": dataset.pool}).write_csv("rows.csv")
            Path("labels.json").write_text(json.dumps({x.name: x.description for x in NEWS_LABELS}))
            arguments = [PROJECT_PATH, "rows.csv", "--labels", "labels.json"]
            new_seconds, _ = measure_command("new", "entities", *arguments)
            start = time.perf_counter()
            with start_server(PROJECT_PATH) as server:
                server.wait_for_card()
                server_seconds = time.perf_counter() - start
                latencies = answer_cards(
                    server, dataset, EntityTask.parse_question, CARD_COUNT, PAUSE_SECONDS, ""
                )
        yield (
            row_count,
            f"{library_seconds:.1f} s",
            f"{peak_gb:.1f} GB",
            f"{new_seconds:.1f} s",
            f"{server_seconds:.1f} s",
            f"{1000 * np.percentile(latencies, 95):.0f} ms",
        )


def _time_library(dataset: EntityDataset) -> float:
    start = time.perf_counter()
    learner = EntityExtractor(dataset.pool, NEWS_LABELS)
    learner.ask()
    seconds = time.perf_counter() - start
    answer_questions(learner, dataset.get_answer, ANSWER_COUNT)
    return seconds
