"""The commands and the terminal prompt of the dedupe task."""

from pathlib import Path

import polars as pl
import pytest
from cli.terminal_driver import run_terminal

from askless import Project, SameEntity, Span, WhichFields
from askless.evaluation.samples import firms


@pytest.fixture
def linked_lists(cli):
    """A project of 100 firms and of copies of the first 50, under other column names."""
    records = firms(100, copies=(1,))[0]
    records.write_csv("a.csv")
    records[:50].rename({"name": "Firm", "city": "CITY"}).write_csv("b.csv", separator=";")
    cli("new", "dedupe", "p", "a.csv", "b.csv")


def test_terminal_names_records_and_accepts_only_yes_or_no(cli, linked_lists):
    output = run_terminal(cli, "p", "n", "maybe", "n", "q")
    assert " and b.csv, row " in output
    assert "unknown answer 'maybe'" in output
    assert output.count("Saved") == 2


def test_linked_records_share_cluster_ids(cli, linked_lists):
    cli("export", "p", "out.csv")
    assert pl.read_csv("out.csv")["askless_cluster"].to_list()[100:].count(7) == 1
    assert cli("export", "p", "merged.xlsx", "--what", "merged") == "Wrote merged.xlsx\n"
    cli("predict", "p", "b.csv", "again.csv")
    assert (pl.read_csv("again.csv")["askless_cluster"] == pl.Series(range(50))).mean() > 0.9


def test_explain_prints_rows_answer_and_fields(cli, linked_lists):
    with Project("p") as project:
        project.teach(SameEntity(1, 101), True)
    output = cli("explain", "p", "1", "101")
    assert "a.csv, row 3 and b.csv, row 3" in output
    assert "By the answers, they are the same" in output
    assert "100% alike" in output


def test_project_has_no_labels(cli, linked_lists):
    assert "a dedupe project has no labels" in cli("labels", "p", fails=True)


def test_saved_segmenter_splits_a_column(cli):
    with Project.create("s", "segment", ["12 Mill Lane"], fields=["house", "street"]) as project:
        project.teach(WhichFields(0), [Span(0, 2, "house"), Span(3, 12, "street")])
        project.save("model")
    Path("b.csv").write_text("where\n7 High Road\n7 High Rd\n9 Oak Way\n")
    assert "where.street" in cli("new", "dedupe", "p", "b.csv", "--split", "where=model")
    assert "is an input" in cli("save", "p", "model", fails=True)
    cli("save", "p", "linker")
    cli("predict", "linker", "b.csv", "out.csv")
    assert pl.read_csv("out.csv")["askless_cluster"][2] == 2


@pytest.mark.slow
def test_demo_plots_curves_and_creates_project(cli, monkeypatch):
    monkeypatch.setattr("askless.tasks.dedupe.cli.DEMO_RECORD_COUNT", 200)
    assert "tree, random pairs" in cli("demo", "dedupe")
    assert Path("demo-dedupe.png").read_bytes().startswith(b"\x89PNG")
    assert cli("status", "demo-dedupe.askless", "--quick").startswith("dedupe: 200 rows")
