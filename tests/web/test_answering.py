"""The Answer tab: keys, gestures, undo and redo."""

import time

import pytest
from playwright.sync_api import expect
from web.browser import (
    click_button,
    double_click_slowly,
    expect_answer_count,
    expect_notice,
    hold_request,
    open_tab,
    press_keys,
    type_text,
    wait_until_ready,
)

from askless import Taxonomy

pytestmark = pytest.mark.browser

KEY_ENTER = {"type": "keyDown", "key": "Enter", "code": "Enter"}


def locate_item(page):
    return page.locator(".item-cells")


def press_twice(page, key_event, interval_seconds):
    """Deliver the second press to the next card, but time-stamped `interval_seconds` later."""
    session, start_time = page.context.new_cdp_session(page), time.time()
    session.send("Input.dispatchKeyEvent", key_event | {"timestamp": start_time})
    expect_answer_count(page, 1)
    wait_until_ready(page)
    session.send("Input.dispatchKeyEvent", key_event | {"timestamp": start_time + interval_seconds})
    wait_until_ready(page)


def test_card_survives_a_reload_and_skip_advances(project, open_page):
    page = open_page(project)
    text = locate_item(page).inner_text()
    page.reload()
    expect(locate_item(page)).to_have_text(text)
    press_keys(page, "-")
    expect(locate_item(page)).not_to_have_text(text)
    assert project.status(quality=False)["skipped"] == 1


def test_brackets_cycle_through_the_tabs(project, open_page):
    page = open_page(project)
    titles = []
    for key in "[]]]]]]":
        press_keys(page, key)
        titles.append(page.locator("nav [aria-current]").inner_text())
    assert titles == ["Progress", "Answer", "Search", "History", "Review", "Labels", "Proposals"]


def test_two_enters_150_ms_apart_answer_one_card(create_project, open_page):
    texts = [f"{number} Mill Lane" for number in range(1, 9)]
    project = create_project("segment", texts, fields=["house", "street"])
    page = open_page(project)
    press_keys(page, "1")
    press_twice(page, KEY_ENTER, 0.15)
    assert len(project.answers) == 1


def test_double_click_answers_one_card_even_if_slow(project, open_page):
    page = open_page(project)
    click_button(page, "Yes or no")
    double_click_slowly(page.locator(".card").get_by_role("button", name="No", exact=True))
    assert len(project.answers) == 1


def test_deliberate_presses_each_answer_a_card(project, open_page):
    page = open_page(project)
    click_button(page, "Yes or no")
    press_keys(page, "n", "n", "y")
    assert list(project.answers.values()) == [False, False, True]


def test_text_typed_during_a_save_reaches_the_next_card(project, open_page):
    page = open_page(project)
    release_request = hold_request(page, "submit")
    page.keyboard.type("refund\n\ndelix")
    page.keyboard.press("Backspace")
    release_request()
    wait_until_ready(page)
    expect(page.get_by_label("Find a label")).to_have_value("deli")
    assert list(project.answers.values()) == [{"refund"}]


def test_undo_during_a_save_undoes_that_answer(project, open_page):
    page = open_page(project)
    type_text(page, "signup")
    release_request = hold_request(page, "submit")
    page.keyboard.type("refund\n")
    page.keyboard.press("Control+z")
    release_request()
    wait_until_ready(page)
    assert list(project.answers.values()) == [{"signup"}]


def test_undo_from_another_tab_reopens_the_card_with_its_answer(project, open_page):
    page = open_page(project)
    text = locate_item(page).inner_text()
    type_text(page, "refund")
    open_tab(page, "History")
    press_keys(page, "Control+z")
    expect_notice(page, "Undid")
    expect_answer_count(page, 0)
    expect(page.locator("main")).to_contain_text("No answers yet")
    open_tab(page, "Answer")
    expect(locate_item(page)).to_have_text(text)
    expect(page.locator(".label-chip")).to_contain_text("refund")


def test_redo_restores_the_answer_by_key_and_by_button(project, open_page):
    page = open_page(project)
    type_text(page, "refund")
    press_keys(page, "Control+z", "Control+Shift+Z")
    expect_notice(page, "Redid")
    click_button(page, "Undo")
    assert project.answers == {}
    click_button(page, "Redo")
    assert list(project.answers.values()) == [{"refund"}]


def test_undo_clears_search_text_before_it_undoes_an_answer(project, open_page):
    page = open_page(project)
    type_text(page, "refund")
    page.keyboard.type("deli")
    press_keys(page, "Control+z")
    expect(page.get_by_label("Find a label")).to_have_value("")
    assert len(project.answers) == 1


def test_finished_project_never_says_keep_going(create_project, open_page):
    options = {"taxonomy": Taxonomy(["a", "b"]), "features": "words"}
    project = create_project("classify", ["one", "two"], **options)
    page = open_page(project)
    for count in (1, 2):
        click_button(page, "None of these")
        expect_answer_count(page, count)
    expect(page.locator(".card")).to_contain_text("Nothing is left to ask")
    open_tab(page, "Progress")
    expect(page.locator(".advice")).to_have_text("Nothing is left to ask.")


def test_markup_stays_text_among_two_thousand_labels(create_project, open_page):
    markup = "<img src=x onerror=alert(1)>"
    taxonomy = Taxonomy([markup, *(f"label {number}" for number in range(2_000))])
    options = {"taxonomy": taxonomy, "features": "words"}
    project = create_project("classify", [markup, f"{markup}!"], **options)
    page = open_page(project)
    type_text(page, "<img")
    press_keys(page, "Enter")
    for title in ("Search", "History", "Labels", "Progress", "Answer"):
        open_tab(page, title)
        expect(page.locator("main")).to_contain_text(markup)
        assert page.locator("main img").count() == 0
    assert list(project.answers.values()) == [{markup}]
