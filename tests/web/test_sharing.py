"""`--host` between two network namespaces. Run as a script, this file is the first namespace."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect
from web.browser import expect_answer_count, launch_chromium, require_chromium, type_text

pytestmark = [pytest.mark.browser, pytest.mark.slow]

CLIENT_ADDRESS, SERVER_ADDRESS = "192.0.2.1", "192.0.2.2"
UNSHARE_COMMAND = ["unshare", "--map-root-user", "--net"]


@contextmanager
def run_server_in_new_namespace(project_path):
    """Yield the URL of a server whose only network is a veth pair to this namespace."""
    script = f"""
        echo && read _
        ip address add {SERVER_ADDRESS}/24 dev veth-server && ip link set veth-server up &&
        exec "$0" -m askless label "$1" --no-browser --host {SERVER_ADDRESS}
    """
    command = ["unshare", "--net", "sh", "-c", script, sys.executable, project_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            server.stdout.readline()  # The namespace exists.
            for arguments in (
                f"link add veth-client type veth peer name veth-server netns {server.pid}",
                f"address add {CLIENT_ADDRESS}/24 dev veth-client",
                "link set veth-client up",
            ):
                subprocess.run(["ip", *arguments.split()], check=True)
            server.stdin.close()
            yield re.search(r"http\S+", server.stdout.readline())[0]
        finally:
            server.kill()


def answer_from_other_namespace(project_path):
    with run_server_in_new_namespace(project_path) as url:
        page = launch_chromium().new_page()
        page.goto(url)
        expect(page.get_by_role("dialog")).to_contain_text("Who is answering?")
        type_text(page, "annotator-2")
        expect(page.get_by_label("Find a label")).to_be_visible()
        type_text(page, "refund")
        expect_answer_count(page, 1)


def test_shared_page_is_answered_from_another_network_namespace(project, monkeypatch):
    require_chromium()
    if not (shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("unshare or ip is not on PATH")
    probe = [*UNSHARE_COMMAND, "ip", "link", "add", "type", "veth"]
    if (result := subprocess.run(probe, capture_output=True, text=True)).returncode:
        pytest.skip(f"can't create a network namespace with a veth pair: {result.stderr}")
    monkeypatch.chdir(Path(__file__).parents[1])
    monkeypatch.setenv("no_proxy", SERVER_ADDRESS)
    command = [*UNSHARE_COMMAND, sys.executable, "-m", "web.test_sharing", project.path]
    subprocess.run(command, check=True)
    answers = [(entry.source.name, entry.answer) for entry in project.annotations]
    assert answers == [("annotator-2", {"refund"})]


if __name__ == "__main__":
    answer_from_other_namespace(sys.argv[1])
