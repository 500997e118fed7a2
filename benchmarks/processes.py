"""Timing, peak memory, and child processes."""

import re
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

KIB_PER_GB = 2**20
_COMMAND_TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
result = subprocess.run(sys.argv[1:], capture_output=True, text=True)
if result.returncode:
    sys.exit(result.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure_seconds(function: Callable[..., object], *arguments: object) -> float:
    """Return the wall-clock duration of one call."""
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def run_isolated[R](function: Callable[..., R], *arguments: object) -> tuple[R, float]:
    """Call `function` in a new process. Return its result, and that process's peak memory in GB."""
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        return executor.submit(_call_with_peak_memory, function, arguments).result()


def map_processes[R](
    function: Callable[..., R], calls: Iterable[Sequence[object]], process_count: int
) -> Iterator[R]:
    """Yield `function(*arguments)` for each of `calls`, in order, with single-threaded BLAS."""
    call = partial(_call_single_threaded, function)
    if process_count == 1:
        yield from map(call, calls)
        return
    with ProcessPoolExecutor(process_count, get_context("spawn")) as executor:
        yield from executor.map(call, calls)


def build_command(*arguments: object) -> list[str]:
    """Return the command line of `askless ARGUMENTS` in this environment."""
    return [sys.executable, "-m", "askless", *map(str, arguments)]


def measure_command(*arguments: object) -> tuple[float, float]:
    """Run `askless ARGUMENTS`, and return its duration in seconds and its peak memory in GB."""
    # A child inherits its parent's `ru_maxrss`, so a small intermediate process starts the command.
    timer_command = [sys.executable, "-c", _COMMAND_TIMER, *build_command(*arguments)]
    seconds, peak_kib = map(float, subprocess.check_output(timer_command).split())
    return seconds, peak_kib / KIB_PER_GB


@contextmanager
def enter_temporary_directory() -> Iterator[str]:
    """Make a new temporary directory the working directory."""
    with TemporaryDirectory() as directory, chdir(directory):
        yield directory


def _call_with_peak_memory[R](
    function: Callable[..., R], arguments: Sequence[object]
) -> tuple[R, float]:
    with warnings.catch_warnings(action="ignore"):
        result = function(*arguments)
    # Unlike `ru_maxrss`, VmHWM does not include the parent's memory.
    [peak_kib] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return result, int(peak_kib) / KIB_PER_GB


def _call_single_threaded[R](function: Callable[..., R], arguments: Sequence[object]) -> R:
    with threadpool_limits(1):
        return function(*arguments)
