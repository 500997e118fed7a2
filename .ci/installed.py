"""Run the installed askless through each task, from a file to its page and its export."""

import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from askless.tasks.registry import TASK_PACKAGES

EXECUTABLE = Path(sys.executable).with_name("askless")
ITEMS = ["12 Mill Lane", "12 Mill Ln", "7 Oak Road", "40 Elm Road"]
REQUIRED_OPTIONS = {
    "classify": ["--labels", "labels.txt", "--features", "words"],
    "entities": ["--labels", "labels.txt", "--features", "words"],
    "pages": ["--fields", "street"],
    "segment": ["--fields", "house,street"],
}
CARD_TIMEOUT_SECONDS = 120
POLL_INTERVAL_SECONDS = 0.2


def fetch_url(request: str | Request) -> bytes:
    with build_opener(ProxyHandler({})).open(request) as response:
        return response.read()


def wait_for_card(address: str, query: str) -> None:
    body, headers = b'{"session": {"person": "ci"}}', {"Content-Type": "application/json"}
    request = Request(f"{address}api/next?{query}", body, headers)
    deadline = time.monotonic() + CARD_TIMEOUT_SECONDS
    while not (response := json.loads(fetch_url(request)))["card"]:
        assert not response["failure"], response
        assert not response["is_finished"], response
        assert time.monotonic() < deadline, f"no card in {CARD_TIMEOUT_SECONDS} seconds"
        time.sleep(POLL_INTERVAL_SECONDS)


def check_page(project_path: str, task_name: str) -> None:
    command = [EXECUTABLE, "label", project_path, "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, query = re.search(r"(http\S+)\?(\S+)", server.stdout.readline()).groups()
            assert b"app.js" in fetch_url(f"{address}?{query}")
            for script_path in ("web/static/app.js", f"tasks/{task_name}/static/task.js"):
                assert b"import" in fetch_url(f"{address}static/{script_path}")
            wait_for_card(address, query)
        finally:
            server.kill()


def check_task(task_name: str) -> None:
    project_path, export_path = f"{task_name}.askless", Path(f"{task_name}.csv")
    options = REQUIRED_OPTIONS.get(task_name, [])
    subprocess.run([EXECUTABLE, "new", task_name, project_path, "items.txt", *options], check=True)
    check_page(project_path, task_name)
    subprocess.run([EXECUTABLE, "export", project_path, export_path], check=True)
    _header, *rows = export_path.read_text().splitlines()
    assert len(rows) == len(ITEMS)


def main() -> None:
    assert files("askless").joinpath("py.typed").is_file()
    Path("labels.txt").write_text("lane\nroad\n")
    Path("items.txt").write_text("\n".join(ITEMS))
    with ThreadPoolExecutor(os.process_cpu_count()) as executor:
        list(executor.map(check_task, TASK_PACKAGES))
    print(f"The installed askless works on Python {sys.version.split()[0]}")


if __name__ == "__main__":
    main()
