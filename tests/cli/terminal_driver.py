"""Drivers of commands that read stdin: piped lines in this process, or a pseudo-terminal."""

import io
import os
import select
import subprocess
import sys
import time
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from askless.cli.line_input import MIN_RESPONSE_SECONDS

OUTPUT_TIMEOUT_SECONDS = 120
INTERRUPT_TIMEOUT_SECONDS = 20


def run_terminal(cli, project_path, *lines):
    """Pipe `lines` to `askless label --terminal`, and return its output."""
    with patch.object(sys, "stdin", io.StringIO("".join(f"{line}\n" for line in lines))):
        return cli("label", project_path, "--terminal", "--person", "ada")


class PseudoTerminal:
    """The user's end of a terminal in which `process` runs."""

    def __init__(self, process, descriptor):
        self.process = process
        self._descriptor = descriptor
        self._unread_output = b""

    def send_text(self, text):
        os.write(self._descriptor, text.encode())

    def send_response(self, line):
        """Type a line after as long as a person needs to read the prompt."""
        time.sleep(2 * MIN_RESPONSE_SECONDS)
        self.send_text(f"{line}\n")

    def read_until(self, expected):
        """Return the output up to the next occurrence of `expected`."""
        while expected.encode() not in self._unread_output:
            if not select.select([self._descriptor], [], [], OUTPUT_TIMEOUT_SECONDS)[0]:
                pytest.fail(f"no {expected!r} in {self._unread_output!r}")
            self._unread_output += os.read(self._descriptor, 4096)
        output, _, self._unread_output = self._unread_output.partition(expected.encode())
        return output.decode()


@contextmanager
def open_pseudo_terminal(*arguments):
    """Run askless with `arguments` in a pseudo-terminal."""
    if os.name != "posix":
        pytest.skip("needs a pseudo-terminal")
    primary, secondary = os.openpty()
    command = [sys.executable, "-m", "askless", *map(str, arguments)]
    with subprocess.Popen(command, stdin=secondary, stdout=secondary, stderr=secondary) as process:
        os.close(secondary)
        try:
            yield PseudoTerminal(process, primary)
        finally:
            process.kill()
            os.close(primary)
