import os
import sqlite3
from contextlib import closing

import pytest

import askless
from askless import Project, ProjectError, WhichLabels


def test_full_disk_loses_nothing(project):
    project.teach(WhichLabels(0), {"refund"})
    project.repository._event_log._connection.execute("PRAGMA max_page_count = 1")
    with pytest.raises(ProjectError, match="full"):
        project.teach(WhichLabels(1), {"refund"}, person="x" * 9_000)
    assert list(project.answers) == [WhichLabels(0)]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("PRAGMA user_version = 99", "newer askless"),
        ("PRAGMA application_id = 5", "isn't an askless project"),
        ("DROP TABLE items", "damaged"),
        ("ALTER TABLE log DROP COLUMN source_name", "damaged"),
        ("UPDATE items SET parquet = zeroblob(50)", "damaged"),
        (None, "damaged"),
    ],
)
def test_damaged_or_foreign_file_is_refused_untouched(project, fault, message):
    project.teach(WhichLabels(0), {"refund"})
    path = project.path
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(fault) if fault else os.truncate(path, 5_000)
    before = path.read_bytes()
    with pytest.raises(ProjectError, match=message):
        Project(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "script",
    [
        "ANALYZE",
        "VACUUM",
        "CREATE INDEX by_person ON log (source_name)",
        "CREATE VIEW extra AS SELECT 1",
        "CREATE TABLE notes (note TEXT)",
        "ALTER TABLE log ADD COLUMN note TEXT",
        "PRAGMA journal_mode = WAL",
        "CREATE TRIGGER discard BEFORE INSERT ON log BEGIN SELECT RAISE(IGNORE); END",
    ],
)
def test_project_opens_after_schema_addition(project, script):
    project.teach(WhichLabels(0), {"delivery"})
    project.close()
    with closing(sqlite3.connect(project.path)) as connection:
        connection.executescript(script)
    with Project(project.path) as reopened:
        reopened.teach(WhichLabels(1), {"delivery"})
    with Project(project.path) as reopened:
        assert reopened.answers == {WhichLabels(0): {"delivery"}, WhichLabels(1): {"delivery"}}


def test_damaged_model_is_refused(project, tmp_path):
    project.save(path := tmp_path / "model")
    path.write_bytes(path.read_bytes()[:-4] + b"oops")
    with pytest.raises(ProjectError, match="damaged"):
        askless.load(path)


@pytest.mark.parametrize("statement", ["UPDATE log SET value = '[]'", "DELETE FROM log"])
def test_other_programs_cannot_rewrite_the_log(project, statement):
    project.teach(WhichLabels(0), {"refund"})
    with (
        closing(sqlite3.connect(project.path)) as connection,
        pytest.raises(sqlite3.IntegrityError, match="append-only"),
    ):
        connection.execute(statement)
