import json

import polars as pl
import pytest
from helpers import create_oracle, generate_tickets

import askless
from askless import WhichLabels
from askless.project.acceptance import use_audited_model
from askless.project.learners import LearnerProvider

TEXTS, LEAVES = generate_tickets()
get_true_answer = create_oracle(LEAVES)


def write_labels(path, labels):
    pl.DataFrame({"text": TEXTS[: len(labels)], "label": labels}).write_csv(path)
    return path


def teach_items(project, indices, purpose=None):
    for question in map(WhichLabels, indices):
        project.teach(question, get_true_answer(question), purpose=purpose)


def test_import_skips_and_counts_invalid_rows(cli, project, tmp_path, caplog):
    path = write_labels(tmp_path / "llm.csv", ["refund", "spam", "refund; delivery", "", "signup"])
    output = cli("import", project.path, path, "--machine", "llm")
    assert output == "Imported 2 new machine labels\n"
    assert (
        "skipped 2 rows with an invalid label, such as row 3: unknown label 'spam'" in caplog.text
    )
    assert project.answers == {}
    assert project.import_answers(path, machine="llm") == 0
    assert project.import_answers(write_labels(path, ["invoice"]), machine="llm") == 1
    expected = {WhichLabels(0): {"invoice"}, WhichLabels(4): {"signup"}}
    assert project.learner().machine_labels == {"llm": expected}


@pytest.mark.parametrize("options", [["a", "--replace"], ["a", "--suggestions"], [""], ["a;b"]])
def test_import_refuses_invalid_options(cli, project, tmp_path, options):
    path = write_labels(tmp_path / "llm.csv", ["refund"])
    assert cli("import", project.path, path, "--machine", *options, fails=True).startswith("Error")
    assert project.learner().machine_labels == {}


def test_old_models_export_is_a_source(project, tmp_path):
    project.export(path := tmp_path / "old.csv")
    labelled_count = pl.read_csv(path)["askless_labels"].replace("", None).count()
    assert (
        project.import_answers(path, machine="old", column="askless_labels") == labelled_count > 0
    )


def test_value_that_is_not_in_its_text_skips_only_that_row(tmp_path, caplog):
    texts = ["12 Mill Lane", "7 High Street"]
    table = pl.DataFrame({"text": texts, "house": ["12", "8"], "street": ["Mill Lane", ""]})
    table.write_csv(path := tmp_path / "llm.csv")
    fields = ["house", "street"]
    with askless.Project.create(tmp_path / "p", "segment", texts, fields=fields) as project:
        assert project.import_answers(path, machine="llm") == 1
        with pytest.raises(askless.InputError, match=r"row 3.*isn't in its text"):
            project.import_answers(path)
    assert "skipped 1 row with an invalid label, such as row 3" in caplog.text


def test_labels_follow_edits_and_return_after_undo(project):
    project.add_machine_labels({0: "refund", 1: {"invoice"}}, "llm")
    project.edit("merge", "invoice", "refund")
    project.edit("rename", "refund", "money")
    assert project.learner().predict()[:2] == [{"billing", "money"}] * 2
    project.undo()
    project.undo()
    assert project.learner().machine_labels["llm"][WhichLabels(1)] == {"invoice"}


def test_persons_undo_leaves_a_source_of_the_same_name(project):
    project.teach(WhichLabels(0), {"refund"}, person="sam")
    project.add_machine_labels({1: "invoice"}, "sam")
    assert project.undo(person="sam") == WhichLabels(0)
    assert list(project.learner().machine_labels) == ["sam"]


def test_export_says_where_each_label_came_from(project, tmp_path):
    project.add_machine_labels({0: "delivery", 1: "invoice"}, "llm")
    project.add_machine_labels({1: "invoice"}, "rules")
    teach_items(project, [0])
    project.export(path := tmp_path / "rows.csv")
    rows = pl.read_csv(path)[:3]
    assert rows["askless_source"].to_list() == ["person", "machine:llm; machine:rules", "model"]
    assert rows["askless_status"].to_list() == ["answered", "predicted", "predicted"]
    assert rows["askless_labels"][0] == "billing; refund"
    assert json.loads(rows["askless_machine_labels"][0]) == {"llm": "delivery"}


def test_status_compares_each_source_with_askless_on_the_same_audits(project):
    teach_items(project, range(10), "audit")
    teach_items(project, range(10, 40))
    project.add_machine_labels({**dict(enumerate(LEAVES)), 0: "signup", 1: "signup"}, "llm")
    project.add_machine_labels({50: "refund"}, "rules")
    keys = ["name", "labels", "audited", "source_right", "askless_right"]
    first, second = ([entry[key] for key in keys] for entry in project.status()["machine_sources"])
    assert first[:4] == ["llm", 240, 10, 8]
    assert first[4] >= 8
    assert second == ["rules", 1, 0, 0, 0]
    assert project.status(quality=False)["machine_sources"][0]["askless_right"] is None


def test_saved_models_threshold_ignores_the_machine_labels_of_audits(project):
    teach_items(project, range(5), "audit")
    project.add_machine_labels(dict(enumerate(LEAVES[:8])), "llm")
    learners = LearnerProvider(project.repository, None)
    for for_new_rows, first_index in ((False, 0), (True, 5)):
        with use_audited_model(project.repository, learners, 0.9, for_new_rows) as audited:
            labelled = list(audited.learner.machine_labels["llm"])
        assert labelled == list(map(WhichLabels, range(first_index, 8)))
