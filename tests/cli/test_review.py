import io
import json

import polars as pl
import pytest
from helpers import generate_tickets

from askless import InputError, WhichLabels

TEXTS, LEAVES = generate_tickets()
PLANTED = {3: "refund", 11: "delivery", 20: "password"}


@pytest.fixture
def noisy_project(project, tmp_path):
    labels = [PLANTED.get(index, leaf) for index, leaf in enumerate(LEAVES[:80])]
    pl.DataFrame({"text": TEXTS[:80], "label": labels}).write_csv(tmp_path / "answers.csv")
    project.import_answers(tmp_path / "answers.csv")
    return project


def test_issues_are_the_planted_errors_with_the_right_label(noisy_project):
    issues = noisy_project.find_label_issues()
    assert {issue.question.item: set(issue.answer) for issue in issues} == {
        index: {label} for index, label in PLANTED.items()
    }
    assert all(LEAVES[issue.question.item] in issue.predicted for issue in issues)
    scores = [issue.score for issue in noisy_project.find_label_issues(min_score=0)]
    assert len(scores) == 80
    assert scores == sorted(scores, reverse=True)
    with pytest.raises(InputError, match="from 0 to 1"):
        noisy_project.find_label_issues(75)


def test_review_and_export_list_the_issues(cli, noisy_project):
    output = cli("review", noisy_project.path)
    assert f"item 3: {TEXTS[3]}\n       the model expects: login, signup (score" in output
    assert output.endswith("3 answers may be wrong.\n")
    rows = json.loads(cli("review", noisy_project.path, "--json", "--limit", 2))
    assert [row["answer"] for row in rows] == [[PLANTED[row["question"]["item"]]] for row in rows]
    cli("export", noisy_project.path, "rows.parquet", "--issues")
    cells = pl.read_parquet("rows.parquet")["askless_issue"]
    assert (cells != "").arg_true().to_list() == list(PLANTED)
    assert cells[3].endswith(": expected login, signup")


def test_review_keeps_corrects_withdraws_and_undoes(cli, noisy_project, monkeypatch):
    kept, corrected, withdrawn = (entry.question for entry in noisy_project.find_label_issues())
    lines = ["u", "x", "w", "u", "k", "c", "s", "c", LEAVES[corrected.item], "w"]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines) + "\n"))
    output = cli("review", noisy_project.path, "--correct", "--person", "tester")
    assert "there is nothing to undo in this review" in output
    assert noisy_project.answers[kept] == {PLANTED[kept.item]}
    assert LEAVES[corrected.item] in noisy_project.answers[corrected]
    assert withdrawn not in noisy_project.answers
    assert cli("review", noisy_project.path) == "No answer looks wrong.\n"


def test_review_of_few_answers_says_how_many_it_takes(cli, project):
    project.teach(WhichLabels(0), {"refund"})
    assert cli("review", project.path).startswith("It takes 20 answers")
