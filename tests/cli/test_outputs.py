"""Outputs are private, replace no input, and appear whole or not at all."""

import os
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from hashlib import blake2b
from pathlib import Path

import polars as pl
import pytest
from helpers import generate_tickets

from askless import InputError, Project, ProjectError, WhichLabels
from askless.core.annotations import Provenance
from askless.io.atomic import write_atomically
from askless.io.permissions import restrict_permissions

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes, links or signals")
FORMAT1_PROJECT = Path(__file__).parents[1] / "fixtures" / "format1" / "classify-1.project"
CREATE_OPTIONS = ["--labels", "labels.txt", "--features", "words"]
# An export that reports when it has written one batch, and then blocks.
BLOCKING_EXPORT = """
import sys, time
import polars as pl
from askless import Project
from askless.cli.main import main
from askless.core.progress import show_progress
from askless.io.writers import write_table

def generate_batches():
    with show_progress("Exporting"):
        yield pl.DataFrame({"text": ["x"]})
    print("writing", flush=True)
    time.sleep(60)

Project.export = lambda self, path, *_, **__: write_table(path, generate_batches())
main()
"""


@pytest.fixture(autouse=True)
def input_files(cli):
    Path("work").mkdir()
    os.chdir("work")
    texts = generate_tickets(60)[0]
    pl.DataFrame({"text": texts[:40]}).write_csv("in.csv")
    pl.DataFrame({"text": texts[40:]}).write_csv("more.csv")
    pl.DataFrame({"text": texts[:2], "label": ["a", "b"]}).write_csv("answers.csv")
    Path("labels.txt").write_text("a\nb\n")
    Path("new.txt").write_text("late parcel\n")
    cli("new", "classify", "p", "in.csv", *CREATE_OPTIONS)


@pytest.fixture
def permissive_umask():
    previous = os.umask(0)
    yield
    os.umask(previous)


def get_mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def write_partitions(*column_names):
    for index, name in enumerate(column_names):
        Path(f"parts/day={index}").mkdir(parents=True, exist_ok=True)
        pl.DataFrame({name: ["late parcel"]}).write_parquet(f"parts/day={index}/0.parquet")


def start_blocking_export(name):
    command = [sys.executable, "-c", BLOCKING_EXPORT, "export", "p", name]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert process.stdout.readline() == "writing\n"
    return process


@posix_only
def test_outputs_are_private(cli, permissive_umask):
    write_partitions("text")
    Path("old.csv").write_text("old")
    cli("new", "classify", "q", "in.csv", *CREATE_OPTIONS)
    cli("save", "q", "model")
    cli("predict", "model", "parts", "out")
    exports = ["old.csv", "out.xlsx", "out.json", "out.parquet", "out.csv.gz"]
    for name in exports:
        cli("export", "q", name)
    files = ["q", "model", "out/day=0/0.parquet", *exports]
    assert {name: get_mode(name) for name in files} == dict.fromkeys(files, 0o600)
    assert [get_mode("out"), get_mode("out/day=0")] == [0o700, 0o700]


@posix_only
def test_temporary_files_and_journals_are_private(permissive_umask):
    with write_atomically("out.csv") as temporary:
        assert [get_mode(temporary), get_mode(temporary.parent)] == [0o600, 0o700]
    with Project("p") as project, project.repository.begin_transaction() as transaction:
        transaction.skip_question(WhichLabels(0), Provenance())
        assert get_mode("p-journal") == 0o600


@posix_only
@pytest.mark.parametrize("command", [["add", "p", "more.csv"], ["import", "p", "answers.csv"]])
def test_private_input_restricts_shared_project(cli, command):
    os.chmod("p", 0o664)
    os.chmod(command[-1], 0o600)
    cli(*command)
    assert get_mode("p") == 0o600


@posix_only
@pytest.mark.parametrize(
    ("input_mode", "directory_mode", "expected_mode"),
    [(0o644, 0o755, 0o664), (0o640, 0o755, 0o660), (0o644, 0o700, 0o600)],
)
def test_project_keeps_access_that_input_grants(
    monkeypatch, input_mode, directory_mode, expected_mode
):
    os.chmod("p", 0o664)
    os.chmod("more.csv", input_mode)
    os.chmod(".", directory_mode)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "parents", [Path.cwd()])  # pytest's own directories are private
        restrict_permissions(Path("p"), [Path("more.csv")])
    assert get_mode("p") == expected_mode


@pytest.mark.parametrize("name", ["in.csv", "labels.txt", "more.csv", "answers.csv"])
def test_edited_and_moved_input_is_not_replaced(cli, name):
    cli("add", "p", "more.csv")
    cli("import", "p", "answers.csv")
    Path("models").mkdir()
    cli("save", "p", "models/model")
    os.chdir(shutil.copytree(".", "../moved"))
    Path(name).write_text("edited")
    for command in (
        ["export", "p"],
        ["save", "p"],
        ["predict", "p", "new.txt"],
        ["predict", "models/model", "new.txt"],
    ):
        assert "is an input" in cli(*command, name, fails=True)
    assert Path(name).read_text() == "edited"


def test_input_is_protected_after_either_file_moves(cli):
    Path("elsewhere").mkdir()
    shutil.copy("in.csv", "elsewhere")
    assert "is an input" in cli("export", "p", "elsewhere/in.csv", fails=True)
    os.rename("in.csv", "renamed.csv")
    assert "is an input" in cli("export", "p", "renamed.csv", fails=True)
    Path("labels.txt").write_text("edited")
    with (
        Project(shutil.move("p", "elsewhere")) as project,
        pytest.raises(InputError, match="input"),
    ):
        project.save("labels.txt")


@posix_only
def test_input_is_protected_through_symlink(cli):
    Path("link.csv").symlink_to("in.csv")
    assert "is an input" in cli("export", "p", "link.csv", fails=True)


def test_input_directory_is_protected(cli):
    write_partitions("text", "text")
    cli("new", "classify", "q", "parts", *CREATE_OPTIONS)
    for command in (["export", "q"], ["predict", "p", "parts"]):
        assert "is an input" in cli(*command, "parts/day=0/0.parquet", fails=True)
        assert "inside an input" in cli(*command, "parts/new.parquet", fails=True)
    assert "inside an input" in cli("predict", "p", "parts", "parts/out", fails=True)


def test_output_may_share_name_with_input(cli):
    Path("out").mkdir()
    for _ in range(2):
        cli("export", "p", "out/in.csv")
    assert pl.read_csv("out/in.csv").height == 40


def test_name_hashes_of_first_release_protect_input_only(cli):
    digest = blake2b(b"in.csv", digest_size=8).hexdigest()
    shutil.copyfile(FORMAT1_PROJECT, "p")
    with closing(sqlite3.connect("p")) as connection, connection:
        connection.execute("REPLACE INTO settings VALUES ('inputs', ?)", [f'["{digest}"]'])
    cli("save", "p", "model")
    assert "is an input" in cli("export", "p", "in.csv", fails=True)
    assert "is an input" in cli("predict", "model", "new.txt", "in.csv", fails=True)
    Path("out").mkdir()
    for _ in range(2):
        assert cli("export", "p", "out/in.csv") == "Wrote out/in.csv\n"


def test_model_holds_no_input_path(cli):
    cli("save", "p", "model")
    assert b"in.csv" not in Path("model").read_bytes()


def test_failed_partition_leaves_nothing(cli):
    write_partitions("text", "text", "body")
    before = sorted(os.listdir())
    assert "unknown column 'text'" in cli("predict", "p", "parts", "out", fails=True)
    assert sorted(os.listdir()) == before
    write_partitions("text", "text", "text")
    cli("predict", "p", "parts", "out")
    assert pl.read_parquet("out/day=2/0.parquet").height == 1


@pytest.mark.parametrize("path", ["missing/out.csv", "in.csv/out.csv"])
def test_missing_output_directory_is_reported(cli, path):
    assert "there is no directory" in cli("export", "p", path, fails=True)


def test_file_created_during_write_is_kept():
    with pytest.raises(ProjectError, match="exists"), write_atomically("q", overwrite=False):
        Path("q").write_text("other")
    assert Path("q").read_text() == "other"


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize(
    ("signal_name", "name"),
    [("SIGINT", "out.csv"), ("SIGTERM", "out.parquet"), ("SIGHUP", "out.xlsx")],
)
def test_signal_leaves_nothing(signal_name, name):
    before, number = sorted(os.listdir()), signal.Signals[signal_name]
    previous = signal.signal(number, signal.SIG_DFL)  # the child would inherit an ignored signal
    process = start_blocking_export(name)
    signal.signal(number, previous)
    process.send_signal(number)
    assert process.communicate() == ("", "")
    assert process.returncode == 128 + number
    assert sorted(os.listdir()) == before


@pytest.mark.slow
def test_next_write_removes_staging_of_killed_process_only(cli):
    with start_blocking_export("out.csv") as process:
        try:
            cli("export", "p", "other.csv")
            assert len(list(Path().glob(".out.csv.*"))) == 2
        finally:
            process.kill()
        assert process.stderr.read() == ""
    cli("export", "p", "other.csv")
    assert list(Path().glob(".*")) == []


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet", "out.xlsx", "out.json"])
def test_write_failure_prints_one_line(name):
    before = sorted(os.listdir())
    script = (
        "import resource; from askless.cli.main import main; "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)); main()"
    )
    command = [sys.executable, "-B", "-c", script, "export", "p", name]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stderr.startswith(f"Error: can't write {name}: ")
    assert result.stderr.count("\n") == 1, result.stderr
    assert sorted(os.listdir()) == before


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_full_stdout_prints_one_line():
    with open("/dev/full", "w") as stdout:
        command = [sys.executable, "-m", "askless", "labels", "p"]
        result = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)
    assert result.stderr == "Error: [Errno 28] No space left on device\n"
    assert result.returncode == 1
