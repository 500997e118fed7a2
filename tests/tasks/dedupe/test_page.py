"""The pair card and the cluster views in Chromium."""

# ruff: noqa: F811 (parameters name imported fixtures)

import polars as pl
import pytest
from playwright.sync_api import expect
from web.browser import (  # noqa: F401
    chromium,
    click_button,
    expect_answer_count,
    open_page,
    open_tab,
    press_keys,
    start_server,
    wait_until_ready,
)

from askless import Project, SameEntity
from askless.evaluation.samples import firms
from askless.storage.events import ItemOrigin

pytestmark = pytest.mark.browser
expect.set_options(timeout=15000)

COPY_COUNT = 35
"""The size of the cluster of Zenith records, which are the first rows."""


def build_records(names):
    rows = [{"name": name, "address": "1 Quay Road", "city": "Leeds"} for name in names]
    return pl.concat([pl.DataFrame(rows), firms(120)[0].select("name", "address", "city")])


@pytest.fixture
def project(tmp_path):
    records = build_records(["Zenith Optics Ltd"] * (COPY_COUNT - 1) + ["Zenith Optics Limited"])
    origins = [ItemOrigin("firms.csv", range(2, len(records) + 2))]
    with Project.create(tmp_path / "p.askless", "dedupe", records, origins=origins) as project:
        yield project


@pytest.fixture
def one_to_one_project(tmp_path):
    records = build_records(["Zenith Optics Ltd", "Zenith Optics Limited", "Zenith Optical"])
    records = records.with_columns(list=pl.int_range(len(records)).mod(2).cast(pl.String))
    options = {"source": "list", "one_to_one": True}
    with Project.create(tmp_path / "p.askless", "dedupe", records, **options) as project:
        yield project


def search_rows(page, query):
    page.get_by_role("searchbox").fill(query)
    with page.expect_response("**/api/search"):
        press_keys(page, "Enter")
    wait_until_ready(page)


def open_cluster(page, query):
    open_tab(page, "Search")
    search_rows(page, query)
    click_button(page, "Cluster")


def assert_only_joined(project, indices):
    """Assert that the answers are a spanning tree of matches over `indices`."""
    assert list(project.answers.values()) == [True] * (len(indices) - 1)
    assert {index for pair in project.answers for index in pair.item_indices} == indices


def test_pair_card_names_the_rows_and_shows_the_stored_answer(project, open_page):
    question = SameEntity(0, COPY_COUNT - 1)
    project.teach(question, True)
    page = open_page(project)
    open_tab(page, "History")
    click_button(page, "Change")
    names = [project.task.name_item(index) for index in question.item_indices]
    assert "firms.csv" in names[0]
    expect(page.locator(".record-pair thead th")).to_have_text(names)
    expect(page.locator(".record-pair mark").first).to_be_visible()
    expect(page.get_by_role("button", name="Same", pressed=True)).to_be_visible()
    press_keys(page, "n")
    assert project.answers == {question: False}


def test_undo_reopens_the_pair_with_its_answer(project, open_page):
    page = open_page(project)
    pair_text = page.locator(".record-pair").text_content()
    press_keys(page, "n")
    expect_answer_count(page, 1)
    press_keys(page, "Control+z")
    expect(page.get_by_role("button", name="Different", pressed=True)).to_be_visible()
    assert page.locator(".record-pair").text_content() == pair_text


def test_selected_search_rows_are_stored_as_the_same(project, open_page):
    page = open_page(project)
    open_tab(page, "Search")
    for index in (1, 2, 40):
        page.locator(".row").nth(index).get_by_role("checkbox").check()
    click_button(page, "The selected rows are the same")
    press_keys(page, "Enter")
    assert_only_joined(project, {1, 2, 40})


def test_split_stores_only_that_selected_rows_differ_from_the_others(project, open_page):
    page = open_page(project)
    open_cluster(page, "Zenith")
    records = page.locator(".cluster-members .cluster-record")
    expect(records).to_have_count(COPY_COUNT)
    records.filter(has_text="Limited").click()
    click_button(page, "Split off the selected rows")
    expect(records).to_have_count(COPY_COUNT - 1)
    expected = {SameEntity(index, COPY_COUNT - 1): False for index in range(COPY_COUNT - 1)}
    assert project.answers == expected


def test_cluster_on_a_later_page_opens_whole(project, open_page):
    [cluster] = project.run_query("clusters", offset=20, limit=1).rows
    page = open_page(project)
    open_tab(page, "Clusters")
    click_button(page, "Next")
    expect(page.locator(".pager")).to_contain_text("21–")
    click_button(page, "Open")
    expected_texts = [record.text for record in cluster.records]
    expect(page.locator(".cluster-members .record-text")).to_have_text(expected_texts)


def test_merge_stores_that_the_rows_of_both_clusters_are_the_same(project, open_page):
    other = project.run_query("cluster", item=COPY_COUNT)
    page = open_page(project)
    open_cluster(page, "Zenith")
    search_rows(page, f'"{project.task.items.key_table["name"][COPY_COUNT]}"')
    click_button(page, "Compare")
    click_button(page, "Merge")
    assert_only_joined(project, {*range(COPY_COUNT), *(record.index for record in other.records)})


def test_merge_under_one_to_one_says_why_it_is_refused(one_to_one_project, open_page):
    one_to_one_project.teach(SameEntity(0, 1), True)
    page = open_page(one_to_one_project)
    open_cluster(page, "Zenith Optics")
    search_rows(page, "Zenith Optical")
    click_button(page, "Compare")
    click_button(page, "Merge")
    expect(page.get_by_role("dialog")).to_contain_text("one-to-one")
    assert one_to_one_project.answers == {SameEntity(0, 1): True}


def test_review_lists_the_clusters_that_retraining_changed(tmp_path, open_page):
    with Project.create(tmp_path / "p", "dedupe", firms(200, copies=(1, 2, 3, 8))[0]) as project:
        weakest = project.learner().pairs().filter("same_cluster").tail(12)
        project.teach(SameEntity(0, 0, edit_id=1), True)
        for pair in weakest["left", "right"].rows():
            project.teach(SameEntity(*pair), False)
        count = project.run_query("changes").total_count
        page = open_page(project)
        open_tab(page, "Review")
        expect(page.locator(".change-summary")).to_contain_text(f"12 answers changed {count} other")
        page.get_by_role("button", name="Inspect").first.click()
        expect(page.locator(".cluster-members")).to_be_visible()
