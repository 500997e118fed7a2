"""Compilation of kernels in the background of `askless new`."""

from pathlib import Path

import pytest

from askless.cli import precompile
from askless.cli.commands import new


@pytest.fixture(autouse=True)
def use_empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ASKLESS_CACHE", str(tmp_path / "cache"))


@pytest.mark.slow
@pytest.mark.parametrize("task_name", ["dedupe", "segment", "pages"])
def test_process_succeeds_and_starts_only_once(task_name):
    process = precompile.start_precompilation(task_name)
    assert process.wait(200) == 0
    assert precompile.start_precompilation(task_name) is None


def test_task_without_kernels_starts_no_process():
    assert precompile.start_precompilation("classify") is None


@pytest.mark.parametrize(("is_terminal", "expected"), [(True, ["segment"]), (False, [])])
def test_only_an_interactive_command_starts_it(cli, monkeypatch, is_terminal, expected):
    started = []
    monkeypatch.setattr(new, "is_interactive", lambda: is_terminal)
    monkeypatch.setattr(new, "start_precompilation", started.append)
    Path("rows.csv").write_text("address\n1 High St\n2 Low Rd\n")
    cli("new", "segment", "p", "rows.csv", "--fields", "house,street")
    assert started == expected
