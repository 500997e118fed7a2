"""Throughput, latency and memory of `askless serve`, on loopback. No text is sent twice."""

import asyncio
import json
import os
import re
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path

import numpy as np

import askless
from askless.encoders.registry import ENGLISH_MODEL
from benchmarks.datasets import load_classify_dataset
from benchmarks.processes import build_command, enter_temporary_directory
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

SET_NAME = "clinc150"
POOL_SIZE = 2_000
ANSWER_COUNT = 300
MODEL_PATH = Path("intents.model")
TRAINING_PATH = Path("training.json")
PEER_RUNNER = Path(__file__).parent / "baselines" / "fastapi_runner.py"
CONNECTION_COUNTS = (1, 8, 32)
ROUND_COUNT = 3
ROUND_REQUEST_COUNT = 200
LOAD_CONNECTION_COUNT = 128
LOAD_STEP_COUNT = 5
LOAD_REQUEST_COUNTS = {"words": 100_000, "minilm": 10_000}
"""By the model's `features`."""


@dataclass
class LoadResult:
    """The latency of each request in seconds, how many failed, and the wall-clock duration."""

    latencies: list[float] = field(default_factory=list)
    error_count: int = 0
    seconds: float = 0

    def summarize(self) -> list[object]:
        """Return the requests a second, the p50 and p99 in milliseconds, and the error count."""
        percentiles = np.percentile(self.latencies, [50, 99]) * 1_000
        return [len(self.latencies) / self.seconds, *percentiles, self.error_count]


def compare_speed(settings: Settings) -> Rows:
    """Send the same texts, one a request, to askless and to FastAPI with sentence-transformers."""
    with enter_temporary_directory():
        texts = iter(prepare_models(settings, "minilm"))
        peer_command = [settings.serving_python, PEER_RUNNER, TRAINING_PATH]
        with (
            start_server(build_command("serve", MODEL_PATH, "--port", 0)) as (_, own_port),
            start_server(peer_command) as (_, peer_port),
        ):
            yield from measure_servers({"askless": own_port, "FastAPI": peer_port}, texts)


def measure_servers(ports: dict[str, int], texts: Iterator[str]) -> Rows:
    """Load the servers in alternating rounds, so that a change of the machine affects both."""
    yield Header(["Connections", "Server", "Requests a second", "p50, ms", "p99, ms", "Errors"])
    for connection_count in CONNECTION_COUNTS:
        results = {name: LoadResult() for name in ports}
        warm_up_texts = list(islice(texts, connection_count + 10))
        for port in ports.values():
            send_requests(port, warm_up_texts, connection_count, LoadResult())
        for _ in range(ROUND_COUNT):
            round_texts = list(islice(texts, ROUND_REQUEST_COUNT))
            for name, port in ports.items():
                send_requests(port, round_texts, connection_count, results[name])
        for name, result in results.items():
            yield [connection_count, name, *result.summarize()]


def measure_load(settings: Settings) -> Rows:
    """Send requests in steps. Replace the model file before each, and read the memory after it."""
    yield Header(["Features", "Requests", "Errors", "Resident memory after each fifth, MB"])
    for features, request_count in LOAD_REQUEST_COUNTS.items():
        with enter_temporary_directory():
            originals = cycle(prepare_models(settings, features))
            texts = (f"{text} {index}" for index, text in enumerate(originals))
            result, sizes = LoadResult(), []
            with start_server(build_command("serve", MODEL_PATH, "--port", 0)) as (process, port):
                for _ in range(LOAD_STEP_COUNT):
                    MODEL_PATH.copy("next.model").replace(MODEL_PATH)
                    step_texts = islice(texts, request_count // LOAD_STEP_COUNT)
                    send_requests(port, step_texts, LOAD_CONNECTION_COUNT, result)
                    sizes.append(f"{read_resident_bytes(process.pid) / 1e6:.0f}")
        yield [features, len(result.latencies), result.error_count, ", ".join(sizes)]


def read_resident_bytes(process_id: int) -> int:
    """Return the resident set size of a process."""
    page_count = int(Path(f"/proc/{process_id}/statm").read_text().split()[1])
    return page_count * os.sysconf("SC_PAGE_SIZE")


def prepare_models(settings: Settings, features: str) -> list[str]:
    """Write askless's model and the peer's training file, and return texts that neither has."""
    dataset = load_classify_dataset(settings.data_directory, SET_NAME, shuffle=True)
    taxonomy, pool = dataset.taxonomy, dataset.pool[:POOL_SIZE]
    learner, leaves = askless.Classifier(pool, taxonomy, features=features), []
    for index in range(ANSWER_COUNT):
        labels = taxonomy.select_labels(dataset.truth[index])
        learner.teach(askless.WhichLabels(index), set(labels))
        leaves.append("".join(taxonomy.select_deepest(labels)))
    learner.save(MODEL_PATH)
    training = {"model": ENGLISH_MODEL.location, "revision": ENGLISH_MODEL.revision}
    examples = {"texts": pool[:ANSWER_COUNT].to_list(), "labels": leaves}
    TRAINING_PATH.write_text(json.dumps(training | examples))
    return dataset.pool[POOL_SIZE:].unique(maintain_order=True).to_list()


@contextmanager
def start_server(command: Sequence[object]) -> Iterator[tuple[subprocess.Popen[str], int]]:
    """Run a server that prints its loopback URL, and yield its process and its port."""
    environment = {name: value for name, value in os.environ.items() if name != "ASKLESS_TOKEN"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, text=True) as process:
        try:
            if not (match := re.search(r"127\.0\.0\.1:(\d+)", line := process.stdout.readline())):
                raise RuntimeError(f"the server printed {line!r}, not its address")
            yield process, int(match[1])
        finally:
            process.kill()


def send_requests(
    port: int, texts: Iterable[str], connection_count: int, result: LoadResult
) -> None:
    """Post each of `texts` in a closed loop, and add the measurements to `result`.

    The client writes HTTP itself, since a library's would take much of the servers' two cores.
    """
    remaining_texts = iter(texts)

    async def run_connection() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for text in remaining_texts:
            body = json.dumps({"rows": [{"text": text}]}).encode()
            start_time = time.perf_counter()
            writer.write(
                b"POST /predict HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
                b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
            )
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
            result.latencies.append(time.perf_counter() - start_time)
            result.error_count += not head.startswith(b"HTTP/1.1 200")
        writer.close()

    async def run_connections() -> None:
        await asyncio.gather(*(run_connection() for _ in range(connection_count)))

    start_time = time.perf_counter()
    asyncio.run(run_connections())
    result.seconds += time.perf_counter() - start_time
