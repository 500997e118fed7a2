"""`askless serve` as a process on a loopback port."""

import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

TIMEOUT_SECONDS = 60


def test_missing_model_is_reported(cli):
    assert "can't read absent.model" in cli("serve", "absent.model", fails=True)


def test_token_is_checked_before_the_model_and_the_socket(cli, monkeypatch):
    monkeypatch.delenv("ASKLESS_TOKEN", raising=False)
    assert "needs a token" in cli("serve", "absent.model", "--host", "0.0.0.0", fails=True)
    monkeypatch.setenv("ASKLESS_TOKEN", "short")
    assert "at least 16" in cli("serve", "absent.model", fails=True)


@pytest.mark.slow
def test_reload_drops_no_request_and_sigterm_ends_cleanly(model_path, ticket_models):
    command = [sys.executable, "-m", "askless", "serve", model_path, "--port", "0"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        httpx.Client(trust_env=False, timeout=TIMEOUT_SECONDS) as client,
        ThreadPoolExecutor() as executor,
    ):

        def post_request():
            response = client.post(url, json={"rows": [{"text": "my parcel"}]})
            return response.raise_for_status().json()["model"]

        def wait_for_new_version():
            deadline = time.monotonic() + TIMEOUT_SECONDS
            while (version := post_request()) == old_version:
                assert time.monotonic() < deadline
            return version

        try:
            [url] = re.findall(r"http://127\.0\.0\.1:\d+/predict", server.stdout.readline())
            old_version = post_request()
            futures = [executor.submit(wait_for_new_version) for _ in range(4)]
            model_path.write_bytes(ticket_models[1])
            assert len({future.result() for future in futures}) == 1
            server.terminate()
            assert server.wait(TIMEOUT_SECONDS) == 0
        finally:
            server.kill()
