"""An imported answer keeps its meaning after edits of the labels."""

import pytest

from askless import InputError, Project, Span, Taxonomy, WhichFields, WhichLabels

TEXTS = ["12 Mill Lane", "😀 High Street", "7 Mill Road", "9 High Road"]
CASES = {
    "classify": (
        {"taxonomy": Taxonomy(["a", "b", "c"]), "features": "words"},
        WhichLabels(0),
        {"a"},
    ),
    "segment": ({"fields": ["a", "b", "c"]}, WhichFields(0), [Span(0, 2, "a")]),
}

for_each_edit = pytest.mark.parametrize(
    "edit", [("add", "d"), ("rename", "a", "z"), ("merge", "a", "b")], ids=lambda edit: edit[0]
)
for_classify = pytest.mark.parametrize("project", ["classify"], indirect=True)


@pytest.fixture(params=CASES)
def project(request, tmp_path):
    options, question, answer = CASES[request.param]
    with Project.create(tmp_path / "p", request.param, TEXTS, **options) as project:
        project.teach(question, answer)
        yield project


def export_project(project, name="export.csv"):
    project.export(path := project.path.with_name(name))
    return path


@for_each_edit
def test_old_export_adds_nothing(project, edit):
    path = export_project(project)
    project.edit(*edit)
    expected = dict(project.answers)
    assert project.import_answers(path) == 0
    assert project.import_answers(path, replace=True) == 0
    assert project.answers == expected


@for_each_edit
def test_old_export_restores_a_withdrawn_answer_in_the_current_labels(project, edit):
    path = export_project(project)
    project.edit(*edit)
    expected = dict(project.answers)
    project.undo(*expected)
    assert project.import_answers(path) == 1
    assert project.answers == expected


def test_export_between_two_edits_adds_nothing(project):
    project.edit("rename", "a", "z")
    path = export_project(project)
    project.edit("add", "d")
    assert project.import_answers(path) == 0


def test_old_label_studio_export_adds_nothing(project):
    path = export_project(project, "export.json")
    project.edit("add", "d")
    assert project.import_answers(path) == 0


@for_classify
@pytest.mark.parametrize("name", ["export.csv", "export.json"])
def test_repeat_of_a_set_aside_answer_adds_nothing(project, name):
    path = export_project(project, name)
    project.edit("add_rule", "a implies b")
    assert project.import_answers(path) == 0
    assert len(project.conflicts) == 1


@for_classify
def test_withdrawn_answer_that_breaks_a_new_rule_is_refused(project):
    path = export_project(project)
    project.undo()
    project.edit("add_rule", "a implies b")
    with pytest.raises(InputError, match="leaves out 'b'"):
        project.import_answers(path)


@for_classify
def test_table_covers_a_new_label_only_with_replace(project, tmp_path, caplog):
    (path := tmp_path / "labels.csv").write_text(f"text,label\n{TEXTS[0]},a\n")
    project.edit("add", "d")
    assert project.import_answers(path) == 0
    assert "skipped 1 answer" in caplog.text
    assert project.import_answers(path, replace=True) == 1
    assert project.answers[WhichLabels(0)] == {"a"}


@pytest.mark.parametrize("project", ["segment"], indirect=True)
@pytest.mark.parametrize(("item", "start", "end"), [(2, 1, 7), (2, 1, 2), (1, 0, 2)])
def test_label_studio_export_with_edge_whitespace_adds_nothing(project, item, start, end):
    project.teach(WhichFields(item), [Span(start, end, "b")])
    assert project.import_answers(export_project(project, "export.json")) == 0
