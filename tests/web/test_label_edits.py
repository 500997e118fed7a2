"""The Labels tab: every edit is previewed, confirmed and can be undone."""

import pytest
from playwright.sync_api import expect
from web.browser import click_button, open_tab, press_keys, type_text

from askless import HasLabel, Span, WhichFields

pytestmark = pytest.mark.browser


def preview_edit(page, label, button_name, text):
    open_tab(page, "Labels")
    click_button(page.locator(".row", has=page.get_by_text(label, exact=True)), button_name)
    type_text(page, text)


def list_label_paths(project):
    return [label.path for label in project.schema.list_labels()]


@pytest.fixture
def snack_project(drinks_project):
    """Moving snack under beverage contradicts these answers."""
    drinks_project.teach(HasLabel(0, "snack"), True)
    drinks_project.teach(HasLabel(0, "beverage"), False)
    return drinks_project


def test_cancelled_preview_changes_nothing_and_keeps_the_form(snack_project, open_page):
    page = open_page(snack_project)
    preview_edit(page, "snack", "Move", "beverage")
    preview = page.get_by_role("dialog", name="under “beverage”")
    expect(preview).to_contain_text("would conflict")
    expect(preview.locator(".row").first).to_be_visible()
    click_button(preview, "Cancel")
    expect(page.get_by_label("Parent")).to_have_value("beverage")
    assert "snack" in list_label_paths(snack_project)


def test_conflicts_of_an_edit_are_listed_in_review_until_undone(snack_project, open_page):
    page = open_page(snack_project)
    preview_edit(page, "snack", "Move", "beverage")
    click_button(page, "Apply")
    expect(page.locator("nav .badge")).to_be_visible()
    open_tab(page, "Review")
    rows = page.get_by_role("region", name="Conflicts").locator(".row")
    assert rows.count() == len(snack_project.conflicts) > 0
    press_keys(page, "Control+z")
    expect(rows).to_have_count(0)
    assert len(snack_project.answers) == 2


def test_form_keeps_its_text_on_an_error(drinks_project, open_page):
    page = open_page(drinks_project)
    preview_edit(page, "snack", "Rename", "beverage")
    expect(page.locator("dialog .error")).to_contain_text("already")
    expect(page.get_by_label("New name")).to_have_value("beverage")


def test_added_label_can_be_picked(drinks_project, open_page):
    page = open_page(drinks_project)
    open_tab(page, "Labels")
    click_button(page, "Add a label")
    type_text(page, "fruit")
    click_button(page, "Apply")
    open_tab(page, "Answer")
    type_text(page, "fruit")
    click_button(page, "Confirm")
    assert list(drinks_project.answers.values()) == [{"fruit"}]


def test_description_and_target_are_stored(drinks_project, open_page):
    page = open_page(drinks_project)
    preview_edit(page, "snack", "Describe", "Eaten between meals")
    click_button(page, "Apply")
    click_button(page.locator(".row").last, "Target")
    click_button(page, "Apply")
    label = drinks_project.schema.list_labels()[-1]
    assert (label.description, label.is_target) == ("Eaten between meals", True)


def test_fields_of_a_segment_project_can_be_merged(create_project, open_page):
    texts = ["12 Mill Lane", "7 Oak Road"]
    project = create_project("segment", texts, fields=["house", "number"])
    project.teach(WhichFields(0), [Span(0, 2, "number")])
    page = open_page(project)
    preview_edit(page, "number", "Merge", "house")
    click_button(page, "Apply")
    expect(page.locator(".row")).to_have_count(1)
    assert project.answers == {WhichFields(0): (Span(0, 2, "house"),)}
