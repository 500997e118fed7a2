"""Proposed labels, audits, the goal and recall in Chromium."""

# ruff: noqa: F811 (parameters name imported fixtures)

import pytest
from helpers import generate_tickets
from playwright.sync_api import expect
from web.browser import (  # noqa: F401
    chromium,
    click_button,
    open_page,
    open_tab,
    press_keys,
    start_server,
    type_text,
    wait_until_ready,
)

from askless import HasLabel, Taxonomy

pytestmark = pytest.mark.browser

TEXTS, LEAVES = generate_tickets(200)


@pytest.fixture
def unlabelled_project(create_project):
    return create_project(None, TEXTS)


@pytest.fixture
def screening_project(create_project):
    return create_project(Taxonomy(["refund"]), TEXTS, questions="yes-no", objective="recall")


def test_proposals_are_edited_and_accepted(unlabelled_project, open_page):
    page = open_page(unlabelled_project)
    click_button(page, "Number of groups")
    type_text(page, "5")
    rows = page.locator(".row")
    expect(rows).to_have_count(5)
    click_button(rows.nth(0), "Rename")
    type_text(page, "<b>First</b>")
    click_button(rows.nth(1), "Merge")
    type_text(page, "<b>First</b>")
    expect(rows).to_have_count(4)
    rows.nth(3).get_by_role("button", name="Drop").dblclick()
    wait_until_ready(page)
    click_button(rows.nth(2), "Drop")
    press_keys(page, "Control+z")
    page.reload()
    wait_until_ready(page)
    expect(page.get_by_role("button", name="Restore")).to_have_count(1)
    assert len(unlabelled_project.task.taxonomy) == 0
    page.get_by_role("button", name="Accept 3 labels").click()
    wait_until_ready(page)
    click_button(page, "Apply")
    expect(page.get_by_role("button", name="Skip")).to_be_visible()
    taxonomy = unlabelled_project.task.taxonomy
    assert (len(taxonomy), taxonomy.labels[0]) == (3, "<b>First</b>")
    press_keys(page, "Control+z")
    expect(page.get_by_text("There are no labels yet")).to_be_visible()


def test_progress_shows_recall_and_takes_a_goal(screening_project, open_page):
    screening_project.teach(HasLabel(0, "refund"), True)
    page = open_page(screening_project)
    click_button(page, "Only audits")
    expect(page.locator("#view .badge")).to_have_text("Audit")
    click_button(page, "Only audits")
    expect(page.locator("#view .badge")).to_have_count(0)
    open_tab(page, "Progress")
    expect(page.get_by_role("heading", name="Recall")).to_be_visible()
    click_button(page, "Goal: 95%")
    type_text(page, "150")
    expect(page.get_by_role("alert")).to_contain_text("between 0 and 100")
    page.get_by_label("Goal", exact=True).fill("99,5 %")
    press_keys(page, "Enter")
    expect(page.locator(".advice")).to_contain_text("a recall under 99.5%")
    click_button(page, "Accept predictions")
    press_keys(page, "Enter")
    expect(page.get_by_text("It takes about 59 more")).to_be_visible()
