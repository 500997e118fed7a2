"""Run the default commands in a network namespace, whose kernel counters record any traffic."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from helpers import generate_tickets, run_server

from askless.encoders.hub import download_file
from askless.encoders.minilm import FILE_DIGESTS, REPOSITORY, REVISION

IN_NAMESPACE = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
COMMANDS = [
    "new classify project items.txt --labels labels.txt",
    "import project answers.csv",
    "label project --terminal --person tester",
    "status project",
    "export project export.csv",
    "save project model",
    "predict model new.txt predictions.csv",
]


def read_traffic_counters():
    rows = [line.split() for line in Path("/proc/net/snmp").read_text().splitlines()]
    counters = {
        names[0] + name: int(value)
        for names, values in zip(rows[::2], rows[1::2], strict=True)
        for name, value in zip(names[1:], values[1:], strict=True)
    }
    return [counters[name] for name in ("Tcp:ActiveOpens", "Udp:OutDatagrams", "Ip:OutNoRoutes")]


def run_commands():
    """Print the counters after the commands, and again after one request for the page."""
    with socket.create_server(("127.0.0.1", 0)) as sink:
        for name in ("http_proxy", "https_proxy", "OTEL_EXPORTER_OTLP_ENDPOINT"):
            os.environ[name] = f"http://127.0.0.1:{sink.getsockname()[1]}"
        os.environ["FASTAPI_OTEL_AUTO_CONFIGURE"] = "true"
        for command in COMMANDS:
            arguments = [sys.executable, "-m", "askless", *command.split()]
            subprocess.run(arguments, input=b"1\nq\n", stdout=sys.stderr, check=True)
        after_commands = read_traffic_counters()
        with run_server("project", "--person", "tester") as (_, address):
            build_opener(ProxyHandler({})).open(address).close()
        print(json.dumps([after_commands, read_traffic_counters()]))


@pytest.mark.slow
@pytest.mark.network
def test_default_commands_open_no_connection_and_store_no_device_id(tmp_path):
    try:
        subprocess.run([*IN_NAMESPACE, "cat", "/proc/net/snmp"], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        pytest.skip(f"needs unshare, ip and unprivileged network namespaces: {error}")
    model_paths = [download_file(REPOSITORY, REVISION, filename) for filename in FILE_DIGESTS]
    texts, labels = generate_tickets(30)
    (tmp_path / "items.txt").write_text("\n".join(texts))
    (tmp_path / "labels.txt").write_text("\n".join(labels[:5]))
    (tmp_path / "answers.csv").write_text(f"text,label\n{texts[0]},{labels[0]}\n")
    (tmp_path / "new.txt").write_text("an uncached text\n")
    (home_directory := tmp_path / "home").mkdir()
    environment = {  # no inherited variable may disable telemetry
        "PATH": os.environ["PATH"],
        "HOME": str(home_directory),
        "ASKLESS_STATE": str(tmp_path / "state"),
        "HF_HUB_CACHE": str(model_paths[0].parents[3]),
        "PYTHONPATH": str(Path(__file__).parents[1]),
    }
    command = [*IN_NAMESPACE, sys.executable, __file__]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == [[0, 0, 0], [1, 0, 0]]
    file_names = {path.name for path in home_directory.rglob("*") if path.is_file()}
    assert file_names - {"cache.sqlite-journal"} == {"cache.sqlite"}  # The server was killed.


if __name__ == "__main__":
    run_commands()
