"""Inputs that exceed a limit. `askless new` must refuse each by name, within 2 GB of memory."""

import gzip
import resource
import subprocess
import time
from pathlib import Path

from benchmarks.processes import build_command, enter_temporary_directory
from benchmarks.settings import Settings
from benchmarks.tables import Header, Rows

MAX_MEMORY_BYTES = 2 << 30
VALID_FILE_NAME = "small.txt"


def exceed_limits(settings: Settings) -> Rows:
    """Report each refusal. Raise `RuntimeError` if a command ends in any other way."""
    yield Header(["Input", "Time, s", "Error"])
    with enter_temporary_directory():
        Path(VALID_FILE_NAME).write_text("a\nb\n")
        for name, content in _build_inputs().items():
            Path(name).write_bytes(content)
            items, labels = (VALID_FILE_NAME, name) if "labels" in name else (name, VALID_FILE_NAME)
            options = ["--labels", labels, "--features", "words"]
            start = time.perf_counter()
            result = subprocess.run(
                build_command("new", "classify", "project.askless", items, *options),
                preexec_fn=_limit_memory,
                capture_output=True,
                text=True,
            )
            seconds = time.perf_counter() - start
            if not result.stderr.startswith(f"Error: {name}"):
                raise RuntimeError(f"expected an error that names {name}, not {result.stderr!r}")
            message = result.stderr.removeprefix(f"Error: {name}").lstrip(":, ")
            yield f"`{name}`", seconds, " ".join(message.split())


def _build_inputs() -> dict[str, bytes]:
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    return {
        "long-cell.csv": b"text\n" + b"x" * 2_000_000,
        "long-line.txt": b"x" * 100_000_000,
        "many-rows.txt": b"row\n" * 6_000_000,
        "many-columns.csv": b"c," * 100_000 + b"text\n" + b"x," * 100_000 + b"x\n",
        "inflating.csv.gz": gzip.compress(b"text\n" + (b"x" * 999 + b"\n") * 100_000) * 50,
        "nested.jsonl": b'{"text": ' + b"[" * 100_000 + b"]" * 100_000 + b"}",
        "labels-many.txt": "\n".join(f"label {n}" for n in range(100_000)).encode(),
        "labels-deep.txt": " > ".join(f"label {n}" for n in range(1_000)).encode(),
        "labels-aliases.yaml": f"a0: &a0 [x]\n{aliases}".encode(),
    }


def _limit_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
