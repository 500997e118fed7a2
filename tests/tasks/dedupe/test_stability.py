"""Entity ids, and cluster edits that leave the other clusters alone."""

import numpy as np
import polars as pl
import pytest

from askless import Deduplicator, Project, SameEntity
from askless.evaluation.samples import firms
from askless.tasks.dedupe.edits import (
    build_merge_questions,
    build_split_questions,
    compute_answer_weights,
    find_changed_clusters,
)
from askless.tasks.dedupe.entities import EntityRegistry

RECORDS, ENTITIES = firms(200, copies=(1, 2, 3, 8))


def export_table(project, path, what="rows"):
    project.export(path / "out.parquet", what)
    return pl.read_parquet(path / "out.parquet")


def assign_ids(registry, clusters):
    return registry.assign_ids(np.array(clusters), lambda rows: rows.astype(np.uint64) // 2)


def test_ids_do_not_depend_on_the_order_of_rows_or_columns():
    reordered = RECORDS.reverse().select(reversed(RECORDS.columns))
    assert Deduplicator(reordered).entity_ids()[::-1] == Deduplicator(RECORDS).entity_ids()


def test_larger_part_keeps_the_id_and_changes_are_listed():
    first = assign_ids(EntityRegistry(), [0, 0, 0, 3, 4, 4])
    second = assign_ids(first, [0, 1, 1, 3, 3, 3, 1])
    old, new = first.record_ids, second.record_ids
    assert new[1:].tolist() == old[[0, 0, 4, 4, 4, 0]].tolist()
    assert new[0] not in old
    assert second.build_change_table().rows() == [
        (1, "split", f"E{old[0]:016x}", f"E{new[0]:016x}", 1),
        (1, "merged", f"E{old[3]:016x}", f"E{old[4]:016x}", 1),
    ]


def test_ids_always_partition_the_records_as_the_clusters_do():
    rng, registry = np.random.default_rng(0), EntityRegistry()
    for count in range(10, 30):
        _, first_rows, inverse = np.unique(rng.integers(8, size=count), True, True)
        registry = assign_ids(registry, clusters := first_rows[inverse])
        is_same_id = np.equal.outer(registry.record_ids, registry.record_ids)
        assert (is_same_id == np.equal.outer(clusters, clusters)).all()
        assert assign_ids(registry, clusters) is registry


def test_exported_ids_survive_answers_added_rows_and_reopening(tmp_path):
    with Project.create(tmp_path / "p", "dedupe", RECORDS[:170]) as project:
        first = export_table(project, tmp_path)
        left, right = first.filter(askless_cluster_size=1)["askless_row"][:2]
        project.teach(SameEntity(left, right), True)
        project.add_items(RECORDS[170:])
    with Project(tmp_path / "p") as project:
        ids = export_table(project, tmp_path)["askless_entity_id"]
        changes = export_table(project, tmp_path, "entity-changes")
        merged = export_table(project, tmp_path, "merged")
    old_ids = first["askless_entity_id"]
    moves = {(old, new) for old, new in zip(old_ids, ids, strict=False) if old != new}
    assert ids[left] == ids[right]
    assert 1 <= len(moves) <= 5
    assert moves == set(changes["old_entity_id", "new_entity_id"].rows())
    assert merged["askless_entity_id"].equals(ids[merged["askless_cluster"]])


def test_read_only_project_exports_ids_with_a_warning(tmp_path, caplog):
    Project.create(tmp_path / "p", "dedupe", RECORDS).close()
    (tmp_path / "p").chmod(0o400)
    with Project(tmp_path / "p") as project:
        ids = export_table(project, tmp_path)["askless_entity_id"]
    assert ids.to_list() == Deduplicator(RECORDS).entity_ids()
    assert "not stored" in caplog.text


def test_edits_change_only_their_clusters():
    learner = Deduplicator(RECORDS)
    expected = np.array(learner.clusters())
    first, second, third = np.flatnonzero(np.bincount(expected) == 8)[:3]
    *others, ticked = np.flatnonzero(expected == first).tolist()
    merged = np.flatnonzero(np.isin(expected, [second, third])).tolist()
    for question in build_split_questions(ticked, others):
        learner.teach(question, False)
    for question in build_merge_questions({i: RECORDS["name"][i] for i in merged}):
        learner.teach(question, True)
    expected[ticked], expected[merged] = ticked, second
    assert learner.clusters() == expected.tolist()
    assert compute_answer_weights(learner.answers).sum() == pytest.approx(2)


def test_unmarked_split_is_one_observation():
    answers = {SameEntity(0, 9): True, **{SameEntity(1, i): False for i in range(2, 7)}}
    assert compute_answer_weights(answers).tolist() == [1, *[0.2] * 5]


def test_changed_clusters_leave_out_the_answered_ones():
    before, after = np.array([0, 0, 2, 2, 4, 5, 6]), np.array([0, 1, 2, 3, 4, 4, 6])
    assert find_changed_clusters(before, after, [0]).tolist() == [2, 3, 4]


def test_changes_query_lists_what_retraining_changed(tmp_path):
    with Project.create(tmp_path / "p", "dedupe", RECORDS) as project:
        before = np.array(project.learner().clusters())
        weakest = project.learner().pairs().filter("same_cluster").tail(12)
        for pair in weakest["left", "right"].rows():
            project.teach(SameEntity(*pair), False)
        after = np.array(project.learner().clusters())
        page = project.run_query("changes", since=0, limit=200)
    answered = weakest["left", "right"].to_numpy().ravel()
    assert sorted(row.id for row in page.rows) == list(
        find_changed_clusters(before, after, answered)
    )
    assert page.total_count == len(page.rows) > 0
    assert all(row.added or row.removed for row in page.rows)
