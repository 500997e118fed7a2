import os

import pytest
from helpers import build_taxonomy, generate_tickets, run_askless
from hypothesis import settings

import askless

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def isolate_user_directories(tmp_path_factory):
    os.environ["ASKLESS_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["ASKLESS_STATE"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs askless in an empty directory and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, fails=False: run_askless(arguments, fails, monkeypatch, capsys)


@pytest.fixture
def project(tmp_path):
    options = {"taxonomy": build_taxonomy(), "features": "words"}
    with askless.Project.create(
        tmp_path / "p.askless", "classify", generate_tickets()[0], **options
    ) as project:
        yield project
