"""A client for the HTTP API of `askless label`."""

import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from askless.core.questions import Question
from benchmarks.processes import build_command

POLL_SECONDS = 0.02
TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Server:
    """A running server's process, and a client that has its address and token."""

    process: subprocess.Popen[str]
    client: httpx.Client

    def post_json(self, route: str, **body: object) -> Any:
        """Return the JSON response of `/api/ROUTE`."""
        return self.client.post(route, json=body).raise_for_status().json()

    def wait_for_card(self, person: str = "") -> dict[str, Any]:
        """Poll until `person` has a card. Raise `RuntimeError` if none will come."""
        while not (response := self.post_json("next", session={"person": person}))["card"]:
            if response["failure"] or response["is_finished"]:
                raise RuntimeError(f"the server has no card: {response}")
            time.sleep(POLL_SECONDS)
        return response["card"]

    def submit_answer(
        self, question: Question, answer: object, card: object = None, person: str = ""
    ) -> None:
        """Record one answer, which belongs to `card` if that is given."""
        entry = {"question": question.to_json(), "answer": question.serialize_answer(answer)}
        submission = {"answers": [entry], "card": card}
        self.post_json("submit", session={"person": person}, submission=submission)


@contextmanager
def start_server(project_path: str) -> Iterator[Server]:
    """Serve a project on a free loopback port. The process is killed on exit."""
    with (
        TemporaryDirectory() as state_directory,
        subprocess.Popen(
            build_command("label", project_path, "--no-browser", "--port", 0),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"ASKLESS_STATE": state_directory},
            text=True,
        ) as process,
    ):
        try:
            first_line = process.stdout.readline()
            if not (match := re.search(r"(http\S+)\?token=(\S+)", first_line)):
                raise RuntimeError(f"askless label printed {first_line!r}, not its address")
            with httpx.Client(
                base_url=f"{match[1]}api/",
                headers={"X-Askless-Token": match[2]},
                timeout=TIMEOUT_SECONDS,
                trust_env=False,
            ) as client:
                yield Server(process, client)
        finally:
            process.kill()
