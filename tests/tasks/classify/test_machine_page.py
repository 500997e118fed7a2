"""Machine labels in Chromium."""

# ruff: noqa: F811 (parameters name imported fixtures)

import pytest
from helpers import build_taxonomy, create_oracle, generate_tickets
from playwright.sync_api import expect
from web.browser import chromium, click_button, open_page, open_tab, start_server  # noqa: F401

from askless import WhichLabels

pytestmark = pytest.mark.browser

TEXTS, LEAVES = generate_tickets(80)


def test_progress_compares_sources_and_an_audit_shows_no_machine_label(create_project, open_page):
    project = create_project(build_taxonomy(), TEXTS)
    for question in map(WhichLabels, range(4)):
        project.teach(question, create_oracle(LEAVES)(question), purpose="audit")
    project.add_machine_labels({**dict(enumerate(LEAVES)), 0: "signup"}, "<b>llm</b>")
    project.add_machine_labels({50: "refund"}, "rules")
    page = open_page(project)
    expect(page.locator("main")).to_contain_text("%")
    click_button(page, "Only audits")
    expect(page.locator("main")).to_contain_text("Audit")
    expect(page.locator("main")).not_to_contain_text("%")
    open_tab(page, "Progress")
    rows = page.locator("section", has_text="Machine labels").locator("tbody tr")
    expect(rows.nth(0).locator("td")).to_contain_text(["<b>llm</b>", "80", "4", "75%", "%"])
    expect(rows.nth(1).locator("td")).to_have_text(["rules", "1", "0", "–", "–"])
