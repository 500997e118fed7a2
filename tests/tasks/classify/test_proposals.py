import json
from functools import partial

import numpy as np
import polars as pl
import pytest
from chat_server import build_completion, run_chat_server
from helpers import TOPICS, generate_tickets

from askless import InputError, Project, Taxonomy, WhichLabels, propose_labels
from askless.features.phrases import find_keywords, list_phrases
from askless.models.clustering import cluster_vectors, compute_silhouette, group_clusters

TEXTS, LEAVES = generate_tickets(200)


def generate_blobs(sizes, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    centers = rng.normal(size=(len(sizes), 32))
    return (centers[truth] + 0.4 * rng.normal(size=(len(truth), 32))).astype("f4"), truth


@pytest.mark.parametrize("sizes", [[90] * 12, [500, 300, 100, 40, 30], [20, 20, 20]])
@pytest.mark.parametrize("is_count_given", [True, False])
def test_separate_groups_are_recovered_whatever_their_sizes(sizes, is_count_given):
    vectors, truth = generate_blobs(sizes)
    count = len(sizes) if is_count_given else None
    assignments = cluster_vectors(vectors, count, np.random.default_rng(0)).assignments
    assert len(set(zip(assignments, truth, strict=True))) == len(set(assignments)) == len(sizes)


def test_the_silhouette_equals_its_definition():
    rows = np.array([[1, 0], [0.8, 0.6], [0, 1]], "f4")
    first = np.array([3, 1]) / 10**0.5
    own, other = 1 - rows[:2] @ first, 1 - rows[:2, 1]
    expected = (((other - own) / other).sum() + 1) / 3
    assert compute_silhouette(rows, np.array([0, 0, 1])) == pytest.approx(expected, abs=1e-4)


def test_an_upper_level_exists_only_if_the_clusters_form_groups():
    vectors, truth = generate_blobs([4, 4, 4])
    groups = group_clusters(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    assert len(set(zip(groups, truth, strict=True))) == len(set(groups)) == 3
    assert group_clusters(np.eye(12, dtype="f4")) is None


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["the credit score", "my credit score", "the pin", "my pin"], ["credit score", "pin"]),
        (["我要退款", "请退款吧", "我要密码", "请重设密码"], ["退款", "密码"]),
    ],
)
def test_keywords_leave_out_what_all_groups_share(texts, expected):
    keywords = find_keywords(list_phrases(pl.Series(texts)), np.array([0, 0, 1, 1]), 5)
    assert keywords == [[word] for word in expected]


def test_each_topic_is_proposed_with_its_own_words():
    proposals = propose_labels(TEXTS, 5, features="words")
    topics = [LEAVES[proposal.item_indices[0]] for proposal in proposals]
    assert sorted(topics) == sorted(TOPICS)
    for topic, proposal in zip(topics, proposals, strict=True):
        assert np.mean([LEAVES[index] == topic for index in proposal.item_indices]) > 0.9
        assert proposal.keywords[0] in TOPICS[topic].split()
    assert propose_labels(TEXTS, 5, features="words") == proposals


def test_copies_join_their_group_and_blanks_join_none():
    proposals = propose_labels([*TEXTS, " ", TEXTS[0]], 5, features="words")
    indices = sorted(index for proposal in proposals for index in proposal.item_indices)
    assert indices == [*range(200), 201]
    assert any({0, 201} <= set(proposal.item_indices) for proposal in proposals)


@pytest.mark.parametrize("texts", [["only"], ["a", "b"], ["same"] * 3 + ["other"], ["1", "2", "3"]])
def test_a_tiny_pool_gets_distinct_names(texts):
    proposals = propose_labels(texts, features="words")
    assert len({proposal.name for proposal in proposals}) == len(proposals)
    assert sum(len(proposal.item_indices) for proposal in proposals) == len(texts)


@pytest.mark.parametrize(
    ("texts", "count", "message"),
    [
        (TEXTS, 0, "count must be"),
        (TEXTS, 201, "from 1 to 200"),
        (TEXTS, 2.5, "count must be"),
        ([], None, "from texts"),
        (["", " "], None, "have none"),
        (np.eye(3), None, "from texts"),
    ],
)
def test_bad_arguments_are_refused(texts, count, message):
    with pytest.raises(InputError, match=message):
        propose_labels(texts, count, features="words")


def test_a_missing_label_is_proposed_from_none_answers(create_project):
    known = [topic for topic in TOPICS if topic != "delivery"]
    project = create_project(Taxonomy(known, [known]), TEXTS)
    for index in range(20):
        project.teach(WhichLabels(index), {LEAVES[index]} - {"delivery"})
    assert project.status(quality=False)["none_answers"] == 4
    [proposal] = project.run_query("proposals", count=5).labels
    assert proposal.none_count == 4
    assert LEAVES[proposal.item_indices[0]] == "delivery"
    project.edit("add_proposed", [{"name": "parcels", "parent": None, "keywords": ["parcel"]}])
    assert project.task.taxonomy.has_exclusive_leaves
    assert project.task.taxonomy.keywords == {"parcels": ("parcel",)}
    assert project.teach(WhichLabels(4), {"parcels"}) == []


def test_a_project_without_labels_says_what_to_do(create_project, tmp_path):
    project = create_project(None, TEXTS)
    assert project.status()["advice"].startswith("There are no labels yet")
    for call in (project.ask, lambda: project.export(tmp_path / "rows.csv")):
        with pytest.raises(InputError, match="no labels yet"):
            call()


@pytest.fixture
def run_propose(cli):
    pl.DataFrame({"text": TEXTS}).write_csv("data.csv")
    cli("new", "classify", "p", "data.csv", "--features", "words")
    return partial(cli, "propose", "p", "--count", 5)


def test_the_command_renames_merges_and_drops(run_propose):
    assert run_propose().count("Keywords: ") == 5
    assert "named twice" in run_propose("--accept", "1+1", fails=True)
    assert "two labels" in run_propose("--accept", "1=A", "--accept", "2=A", fails=True)
    run_propose("--accept", "1+2=Both", "--accept", "all", "--drop", 5)
    with Project("p") as project:
        taxonomy = project.task.taxonomy
        assert (len(taxonomy), taxonomy.labels[0], taxonomy.has_exclusive_leaves) == (
            3,
            "Both",
            True,
        )
        assert len(taxonomy.keywords["Both"]) == 10
        assert project.ask() is not None
        project.undo()
        assert len(project.task.taxonomy) == 0


def test_a_language_model_writes_the_names_that_are_valid(run_propose):
    def respond(request):
        keyword = json.loads(request["messages"][1]["content"])["keywords"][0]
        return build_completion({"name": "Money" if keyword in TOPICS["refund"] else "a > b"})

    with run_chat_server(respond) as server:
        options = ["--endpoint", server.url, "--model", "mock"]
        assert "20 rows would go to 127.0.0.1" in run_propose(*options, "--dry-run")
        assert server.requests == []
        run_propose(*options, "--accept", "all")
    with Project("p") as project:
        labels = project.task.taxonomy.labels
    assert (len(labels), labels.count("Money"), "a > b" in labels) == (5, 1, False)
