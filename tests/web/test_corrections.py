"""History, Review and Search: no answer goes without the person's choice."""

import pytest
from helpers import generate_tickets
from playwright.sync_api import expect
from web.browser import (
    click_button,
    double_click_slowly,
    expect_answer_count,
    expect_notice,
    open_tab,
    press_keys,
    type_text,
)

from askless import HasLabel, WhichLabels

pytestmark = pytest.mark.browser

TEXTS, LEAVES = generate_tickets()
BEVERAGE, ALCOHOL = HasLabel(0, "beverage"), HasLabel(0, "alcohol")


def label_all_hits(page, query, label):
    open_tab(page, "Search")
    type_text(page, query)
    page.get_by_label("Select all").check()
    click_button(page, "Label the selected rows")
    type_text(page, label)
    page.get_by_role("button", name="Confirm").click()


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("Keep the earlier answer", {BEVERAGE: True, ALCOHOL: True}),
        ("Use my new answer", {BEVERAGE: False}),
    ],
    ids=["keep", "replace"],
)
def test_contradicting_change_shows_the_chain_and_asks(drinks_project, open_page, choice, expected):
    drinks_project.teach(BEVERAGE, True)
    drinks_project.teach(ALCOHOL, True)
    page = open_page(drinks_project)
    open_tab(page, "History")
    click_button(page.locator(".row").last, "Change")
    page.keyboard.press("n")
    expect(page.locator("dialog .chain")).to_contain_text("alcohol")
    expect(page.locator("dialog .answer")).to_contain_text(["alcohol"])
    click_button(page, choice)
    assert drinks_project.answers == expected


def test_escape_cancels_a_change(project, open_page):
    project.teach(WhichLabels(0), ["refund"])
    page = open_page(project)
    open_tab(page, "History")
    click_button(page, "Change")
    expect(page.locator(".label-chip")).to_contain_text("refund")
    type_text(page, "signup")
    press_keys(page, "Escape")
    expect(page.locator("h1")).to_have_text("History")
    assert project.answers == {WhichLabels(0): {"refund"}}


def test_withdrawing_a_correction_leaves_no_answer_until_undone(project, open_page):
    project.teach(WhichLabels(1), ["invoice"], person="annotator-1")
    project.teach(WhichLabels(0), ["refund"], person="annotator-1")
    page = open_page(project)
    open_tab(page, "History")
    click_button(page, "Change")
    type_text(page, "signup")
    click_button(page, "Confirm")
    click_button(page, "Withdraw")
    assert project.answers == {WhichLabels(1): {"invoice"}}
    press_keys(page, "Control+z")
    assert project.answers == {WhichLabels(0): {"signup"}, WhichLabels(1): {"invoice"}}


def test_double_click_withdraws_one_row(project, open_page):
    for index in range(3):
        project.teach(WhichLabels(index), ["refund"])
    page = open_page(project)
    open_tab(page, "History")
    double_click_slowly(page.get_by_role("button", name="Withdraw").first)
    assert len(project.answers) == 2


def test_select_all_labels_every_hit_and_is_undone_at_once(project, open_page):
    hit_count = sum("please" in text.split() for text in TEXTS)
    assert hit_count > 50
    page = open_page(project)
    label_all_hits(page, "please", "delivery")
    expect_answer_count(page, hit_count)
    click_button(page, "Next")
    expect(page.locator(".row .answer")).to_have_text(["delivery"] * (hit_count - 50))
    press_keys(page, "Control+z")
    assert project.answers == {}


def test_bulk_labelling_lists_conflicts_and_can_label_the_rest(project, open_page):
    first, *others = (index for index, text in enumerate(TEXTS) if "courier" in text)
    project.teach(WhichLabels(first), ["signup"])
    page = open_page(project)
    label_all_hits(page, "courier", "delivery")
    expect(page.locator("dialog")).to_contain_text(TEXTS[first])
    click_button(page, f"Save only the other {len(others)}")
    expected = {WhichLabels(index): {"delivery"} for index in others}
    assert project.answers == expected | {WhichLabels(first): {"signup"}}


def test_search_rows_show_partial_answers(project, open_page):
    project.teach(HasLabel(0, "billing"), True)
    page = open_page(project)
    open_tab(page, "Search")
    type_text(page, f'"{TEXTS[0]}"')
    expect(page.locator(".row .answer")).to_contain_text(["billing"])


@pytest.mark.parametrize(
    ("person", "expected"), [("annotator-1", "refund"), ("annotator-2", "invoice")]
)
def test_disagreement_is_settled_for_either_person(project, open_page, person, expected):
    project.teach(WhichLabels(0), ["refund"], person="annotator-1")
    project.teach(WhichLabels(0), ["invoice"], person="annotator-2", purpose="second_opinion")
    page = open_page(project)
    open_tab(page, "Review")
    opinion = page.locator(".opinion", has_text=f"{person} said")
    expect(opinion.locator(".answer")).to_have_text(expected)
    click_button(opinion, "Use this answer")
    expect(page.locator("main")).to_contain_text("Nobody disagrees")
    assert project.answers == {WhichLabels(0): {expected}}


def test_kept_suspect_leaves_the_review(project, open_page):
    for index in range(60):
        project.teach(WhichLabels(index), ["delivery" if index == 7 else LEAVES[index]])
    page = open_page(project)
    open_tab(page, "Review")
    row = page.get_by_role("region", name="Suspect answers").locator(".row", has_text=TEXTS[7])
    click_button(row, "Keep")
    expect_notice(page, "Kept")
    expect(row).to_have_count(0)
