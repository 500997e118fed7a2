"""askless add"""

import shutil
from pathlib import Path

import polars as pl
import pytest

from askless import Project
from askless.evaluation.samples import firms


@pytest.fixture(autouse=True)
def project_file(cli):
    Path("in.csv").write_text("id,message\n1,one\n2,two\n")
    cli("new", "segment", "p", "in.csv", "--text", "message", "--fields", "a,b")


def read_rows(path="p"):
    with Project(path) as project:
        return pl.concat(project.task.items.iter_batches()).rows()


def test_renamed_column_is_added(cli):
    Path("more.csv").write_text("Body,ID\nthree,3\n")
    assert "--text" in cli("add", "p", "more.csv", fails=True)
    assert "Added 1 rows from more.csv" in cli("add", "p", "more.csv", "--text", "body")
    assert read_rows()[2:] == [("3", "three")]


def test_text_count_must_match_project(cli):
    error = cli("add", "p", "in.csv", "--text", "id", "--text", "message", fails=True)
    assert "once for each column" in error


def test_same_file_is_added_once(cli):
    Path("more.txt").write_text("three\nthree\n")
    cli("add", "p", "more.txt")
    for name in ("in.csv", "more.txt", shutil.copy("more.txt", "copy.txt")):
        output = cli("add", "p", name)
        assert "Added 0 of 2 rows" in output
        assert "Skipped 2" in output
    assert read_rows()[2:] == [("", "three"), ("", "three")]


def test_grown_file_adds_only_appended_rows(cli):
    Path("in.csv").write_text("id,message\n1,one\n2,two\n3,three\n1,one\n")
    assert "Added 2 of 4 rows" in cli("add", "p", "in.csv")
    assert read_rows()[2:] == [("3", "three"), ("1", "one")]


def test_other_file_keeps_overlapping_rows(cli):
    Path("more.csv").write_text("id,message\n2,two\n3,three\n")
    cli("add", "p", "more.csv")
    assert read_rows()[2:] == [("2", "two"), ("3", "three")]


def test_allow_duplicates_adds_file_again(cli):
    cli("add", "p", "in.csv", "--allow-duplicates")
    assert read_rows() == [("1", "one"), ("2", "two")] * 2


def test_linked_list_is_skipped_only_if_identical(cli):
    records = firms(40, copies=(1,))[0]
    records.write_csv("a.csv")
    records[:20].write_csv("b.csv")
    records[:5].write_csv("c.csv")
    cli("new", "dedupe", "linked", "a.csv", "b.csv")
    assert "Added 0 of 20" in cli("add", "linked", shutil.copy("b.csv", "copy.csv"))
    cli("add", "linked", "c.csv")
    assert [row[-1] for row in read_rows("linked")[60:]] == ["c.csv"] * 5
