"""Dedupe projects: cards, record names, cluster queries, splitting and merging."""

from contextlib import ExitStack

import polars as pl
import pytest

import askless
from askless import Contradiction, Deduplicator, InputError, Project, SameEntity
from askless.evaluation.samples import addresses, firms
from askless.labeling.messages import (
    AnswerEntry,
    Selection,
    Session,
    Submission,
    SubmissionConflict,
)
from askless.labeling.service import LabelingService
from askless.storage.events import ItemOrigin

LINKED_ROWS = [
    {"list": "a", "name": "Acme Tools"},
    {"list": "a", "name": "Zenith Foods"},
    {"list": "b", "name": "ACME Tools Ltd"},
    {"list": "b", "name": "Acme Tool"},
]
ORIGINS = [ItemOrigin("a.csv", [2, 3]), ItemOrigin("b.csv", [5, 7])]


@pytest.fixture
def create_project(tmp_path):
    with ExitStack() as stack:
        yield lambda rows, **options: stack.enter_context(
            Project.create(tmp_path / "d.askless", "dedupe", rows, **options)
        )


def submit_answers(project, answers, indices=None, **fields):
    submission = Submission(
        answers=[AnswerEntry(question=q.to_json(), answer=answer) for q, answer in answers.items()],
        selection=None if indices is None else Selection(indices=indices),
        **fields,
    )
    return LabelingService(project).submit_answers(Session(), submission)


def merge_records(project, indices, **fields):
    return submit_answers(project, {SameEntity(0, 0): True}, indices, **fields)


def split_records(project, ticked, unticked, **fields):
    templates = {SameEntity(index, 0): False for index in ticked}
    return submit_answers(project, templates, unticked, **fields)


def list_members(project, item):
    return sorted(record.index for record in project.run_query("cluster", item=item).records)


def get_opposing_ids(conflict):
    return sorted({entry.id for refused in conflict.refused for entry in refused.opposing})


def test_card_marks_differences_without_training(create_project, monkeypatch):
    monkeypatch.delattr(Deduplicator, "_create_fit")
    project = create_project(LINKED_ROWS, source="list", origins=ORIGINS)
    content = LabelingService(project).browser.open_question(SameEntity(0, 2).to_json()).content
    assert content["left_name"] == "a.csv, row 2"
    assert content["right_name"] == "b.csv, row 5"
    assert content["fields"][0]["right"] == [
        {"text": "ACME Tools", "is_different": False},
        {"text": " Ltd", "is_different": True},
    ]


def test_card_marks_nothing_opposite_an_empty_cell(create_project):
    project = create_project([{"name": "Acme", "city": "York"}, {"name": "Zenith", "city": ""}])
    rows = project.task.build_card_content(SameEntity(0, 1), None).fields
    [segment] = next(row.left for row in rows if row.name == "city")
    assert not segment.is_different


@pytest.mark.parametrize(
    ("options", "expected_name", "expected_location"),
    [
        ({"source": "list", "origins": ORIGINS}, "b.csv, row 7", ("b.csv", 7)),
        ({"source": "list"}, "b, record 2", ("b", 2)),
        ({}, "record 3", ("", 4)),
    ],
    ids=["file", "list", "neither"],
)
def test_records_are_named_by_origin(
    create_project, tmp_path, options, expected_name, expected_location
):
    project = create_project(LINKED_ROWS, **options)
    project.teach(SameEntity(0, 3), True)
    with pytest.raises(Contradiction, match=expected_name):
        project.teach(SameEntity(0, 3), False)
    assert expected_name in [r.name for r in project.run_query("cluster", item=3).records]
    project.export(tmp_path / "pairs.parquet", "pairs")
    pair = pl.read_parquet(tmp_path / "pairs.parquet").filter(left=0, right=3)
    assert pair["right_file", "right_row"].row(0) == expected_location


def test_export_has_no_rows_without_pairs(create_project, tmp_path):
    create_project([{"name": "Acme"}]).export(tmp_path / "pairs.parquet", "pairs")
    assert pl.read_parquet(tmp_path / "pairs.parquet").is_empty()


def test_explain_query_reports_the_model_and_the_answers(create_project):
    project = create_project(LINKED_ROWS, source="list")
    project.teach(SameEntity(0, 2), True)
    explanation = project.run_query("explain", left=0, right=2)
    assert explanation.known_match is True
    assert explanation.probability > 0.5
    assert [field.field for field in explanation.fields] == ["name"]


def test_columns_query_lists_kinds(create_project):
    report = create_project(LINKED_ROWS, source="list").run_query("columns")
    assert [(column.name, column.kind) for column in report.columns] == [("name", "name")]


def test_cluster_pages_cover_every_cluster_by_confidence(create_project):
    project = create_project(firms(120)[0])
    total_count = project.run_query("clusters").total_count
    pages = [project.run_query("clusters", offset=i, limit=25) for i in range(0, total_count, 25)]
    rows = [row for page in pages for row in page.rows]
    assert sorted(row.id for row in rows) == sorted(set(project.learner().clusters()))
    assert sum(row.size for row in rows) == 120
    assert [row.confidence for row in rows] == sorted(row.confidence for row in rows)


def test_cluster_query_names_the_rival(create_project):
    project = create_project(LINKED_ROWS, source="list", one_to_one=True)
    [unmatched] = {2, 3} - set(list_members(project, 0))
    assert project.run_query("cluster", item=0).rival.id == unmatched


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("cluster", {"item": 4}), ("clusters", {"offset": -1}), ("explain", {"left": -1, "right": 0})],
    ids=["item", "offset", "left"],
)
def test_queries_validate_arguments(create_project, name, arguments):
    with pytest.raises(InputError):
        create_project(LINKED_ROWS).run_query(name, **arguments)


@pytest.mark.parametrize("ticked_count", [1, 3])
def test_split_separates_only_the_ticked_records(create_project, ticked_count):
    project = create_project(firms(200, copies=(50,))[0])
    members = list_members(project, 0)
    assert len(members) > 30
    ticked, unticked = members[:ticked_count], members[ticked_count:]
    split_records(project, ticked, unticked)
    assert project.answers == {SameEntity(a, b): False for a in ticked for b in unticked}
    assert set(list_members(project, unticked[0])).isdisjoint(ticked)


@pytest.mark.parametrize("ticked", [0, 2], ids=["first-copy", "later-copy"])
def test_split_keeps_the_other_identical_rows_together(create_project, ticked):
    project = create_project([{"name": "Acme Tools"}] * 5 + [{"name": "Zenith Foods"}])
    unticked = [index for index in range(5) if index != ticked]
    split_records(project, [ticked], unticked)
    assert list_members(project, ticked) == [ticked]
    assert list_members(project, 1) == unticked


def test_merge_joins_dissimilar_clusters_with_linear_answers(create_project):
    project = create_project(firms(200, copies=(50,))[0])
    members = list_members(project, 0)
    members += list_members(project, min(set(range(200)) - set(members)))
    merge_records(project, members)
    assert len(project.answers) == len(members) - 1
    assert set(list_members(project, 0)) >= set(members)


def test_merge_of_dissimilar_clusters_leaves_the_others_alone(create_project):
    records, entities = firms(300, copies=(1, 2, 3, 12))
    project = create_project(records)
    for _ in range(25):
        question = project.ask()
        project.teach(question, entities[question.left] == entities[question.right])
    clusters = project.run_query("clusters", limit=200)
    first, second, *_ = sorted(row.id for row in clusters.rows if row.size == 12)
    merge_records(project, list_members(project, first) + list_members(project, second))
    assert project.run_query("clusters").total_count >= clusters.total_count - 2


def test_dissimilar_merge_as_the_first_answer_leaves_the_others_alone(create_project):
    copies = pl.DataFrame([{"name": "Zenith Optics", "address": "1 Quay Road"}] * 35)
    project = create_project(pl.concat([copies, firms(120)[0]["name", "address"]]))
    [other] = project.run_query("clusters", limit=1).rows
    members = [*range(35), *list_members(project, other.id)]
    merge_records(project, members)
    assert list_members(project, 0) == members


def test_bulk_answer_validates_indices(create_project):
    with pytest.raises(InputError, match="index"):
        merge_records(create_project(LINKED_ROWS), [0, 4])


def test_merge_after_split_needs_one_confirmation(create_project):
    project = create_project(firms(30)[0])
    split_records(project, [1, 2], [0, 3, 4])
    with pytest.raises(SubmissionConflict) as raised:
        merge_records(project, range(5))
    merge_records(project, range(5), withdraw=get_opposing_ids(raised.value))
    assert set(list_members(project, 0)) >= set(range(5))


def test_split_after_merge_withdraws_only_the_ticked_link(create_project):
    project = create_project(["Acme Tools", "Acme Tool", "Zenith Foods", "Zenith Food", "Zenith"])
    merge_records(project, range(5))
    with pytest.raises(SubmissionConflict) as raised:
        split_records(project, [3], [0, 1, 2, 4])
    opposing_ids = get_opposing_ids(raised.value)
    assert len(opposing_ids) == 1
    split_records(project, [3], [0, 1, 2, 4], withdraw=opposing_ids)
    assert 3 not in list_members(project, 0)


def test_merge_cannot_break_one_to_one(create_project):
    project = create_project(LINKED_ROWS, source="list", one_to_one=True, origins=ORIGINS)
    with pytest.raises(SubmissionConflict, match=r"b.csv, row 5 and b.csv, row 7\).*one-to-one"):
        merge_records(project, [0, 2, 3])
    assert not project.answers


def test_one_to_one_conflict_names_the_earlier_link(create_project):
    project = create_project(LINKED_ROWS, source="list", one_to_one=True)
    project.teach(SameEntity(0, 2), True)
    with pytest.raises(Contradiction) as raised:
        project.teach(SameEntity(0, 3), True)
    assert raised.value.conflicts == (SameEntity(0, 2),)


def test_notice_counts_deduced_pairs(create_project):
    project = create_project(firms(30)[0])
    assert submit_answers(project, {SameEntity(0, 1): True}).notice == "Saved"
    project.teach(SameEntity(2, 3), True)
    notice = submit_answers(project, {SameEntity(1, 2): False}).notice
    assert notice == "Saved · also settles 3 more pairs"
    assert submit_answers(project, {SameEntity(0, 3): False}).notice == "Saved"


def test_saved_model_splits_new_records(create_project, tmp_path):
    texts, spans = addresses(40)
    segmenter = askless.Segmenter(texts, sorted({span.label for row in spans for span in row}))
    for index in range(8):
        segmenter.teach(askless.WhichFields(index), spans[index])
    rows = [{"address": text} for text in texts]
    project = create_project(rows, split={"address": segmenter.trained()})
    assert "address.street" in project.learner().columns
    project.save(tmp_path / "model")
    model, expected = askless.load(tmp_path / "model"), project.learner().clusters()[:5]
    assert model.input_columns == ["address"]
    assert model.predict(rows[:5]) == expected
    assert model.predict_table(pl.DataFrame(rows[:5]))["askless_cluster"].to_list() == expected


def test_split_option_requires_a_segmenter(create_project):
    with pytest.raises(InputError, match="segmenters"):
        create_project(LINKED_ROWS, split={"name": Deduplicator(LINKED_ROWS).trained()})


def test_quick_status_gives_no_advice_without_a_learner(tmp_path):
    with Project.create(tmp_path / "finished", "dedupe", LINKED_ROWS) as project:
        while (question := project.ask()) is not None:
            project.teach(question, False)
        assert project.status(quality=False)["advice"] is None
        assert project.status()["advice"] == "Nothing is left to ask."
