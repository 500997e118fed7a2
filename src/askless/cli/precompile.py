"""Compilation of a task's numba kernels while the user types the next command.

``python -m askless.cli.precompile TASK`` fills numba's cache by simulating a few answers.
"""

import subprocess
import sys
from contextlib import suppress

from askless.cli.task_commands import get_task_commands
from askless.core.errors import EncoderError

ANSWER_COUNT = 3


def start_precompilation(task_name: str) -> subprocess.Popen[bytes] | None:
    """Start a process that may outlive this one, unless that was done for this code before."""
    from askless.core.cache import open_cache
    from askless.core.version import compute_code_fingerprint

    if not get_task_commands(task_name).has_kernels:
        return None
    key = f"precompiled {task_name} {compute_code_fingerprint()}".encode()
    with suppress(EncoderError, OSError), open_cache() as cache:
        if not cache.read_entries([key]):
            cache.write_entries({key: b""})
            return subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, task_name],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
    return None


def compile_kernels(task_name: str) -> None:
    """Ask, train and predict on the data of the task's demo."""
    from askless.evaluation.simulation import simulate

    dataset = get_task_commands(task_name).demo("words").dataset
    simulate(dataset, {"default": {}}, [ANSWER_COUNT], seeds=1)


if __name__ == "__main__":
    compile_kernels(sys.argv[1])
