"""Several browsers, and servers that stop or fail."""

import pytest
from playwright.sync_api import expect
from web.browser import (
    click_button,
    expect_answer_count,
    expect_notice,
    hold_request,
    press_keys,
    type_text,
    wait_until_ready,
)

pytestmark = pytest.mark.browser


def test_second_browser_is_another_person(project, start_server, open_page):
    server = start_server(project)
    first, second = open_page(server), open_page(server)
    expect(second.get_by_role("dialog")).to_contain_text("Who is answering?")
    type_text(second, "annotator-2")
    expect(second.locator(".item-cells")).to_be_visible()
    assert second.locator(".item-cells").inner_text() != first.locator(".item-cells").inner_text()
    type_text(first, "refund")
    press_keys(second, "Control+z")
    expect_notice(second, "to undo")
    assert [entry.source.name for entry in project.annotations] == ["annotator-1"]


def test_taken_name_needs_confirmation(project, start_server, open_page):
    server = start_server(project)
    open_page(server)
    second = open_page(server)
    type_text(second, "annotator-1")
    click_button(second.get_by_role("dialog", name="That name is taken"), "That is also me")
    expect(second.locator(".person")).to_have_text("annotator-1")


def test_two_tabs_of_one_browser_are_one_person(project, open_page):
    first = open_page(project)
    second = first.context.new_page()
    second.goto(first.url)
    text = first.locator(".item-cells").inner_text()
    expect(second.locator(".item-cells")).to_have_text(text)
    type_text(first, "refund")
    expect_answer_count(second, 1)
    expect(second.locator(".item-cells")).not_to_have_text(text)


def test_answer_to_a_stopped_server_is_reported_then_stored_after_a_restart(
    project, start_server, open_page
):
    server = start_server(project)
    page, url = open_page(server), server.url
    # Without polling, the answer is the first request to find that the server has stopped.
    release_poll = hold_request(page, "counts")
    server.stop()
    page.keyboard.type("refund\n")
    expect(page.locator("#connection-error")).to_contain_text("not confirmed as stored")
    assert project.answers == {}
    server.start()
    release_poll()
    assert server.url == url
    expect(page.locator("#connection-error")).to_be_hidden()
    expect_answer_count(page, 1)
    type_text(page, "signup")
    assert list(project.answers.values()) == [{"refund"}, {"signup"}]


def test_keys_pressed_without_a_connection_store_nothing_later(project, start_server, open_page):
    server = start_server(project)
    page = open_page(server)
    click_button(page, "Yes or no")
    server.stop()
    expect(page.locator("#connection-error")).to_contain_text("answering is paused")
    page.keyboard.press("y")
    server.start()
    expect(page.locator("#connection-error")).to_be_hidden()
    press_keys(page, "n")
    assert list(project.answers.values()) == [False]


def test_refused_answer_is_reported_and_keeps_its_card(project, open_page):
    page = open_page(project)
    text = page.locator(".item-cells").inner_text()
    body = {"error": "the disk is full", "conflict": None}
    page.route("**/api/submit", lambda route: route.fulfill(status=507, json=body))
    type_text(page, "refund")
    expect_notice(page, "Not stored: the disk is full")
    wait_until_ready(page)
    expect(page.locator(".item-cells")).to_have_text(text)
