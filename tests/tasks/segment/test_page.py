"""The span editor in Chromium."""

# ruff: noqa: F811 (parameters name imported fixtures)

from contextlib import ExitStack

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
)
from web.span_editor import (
    drag_over,
    expect_spans,
    find_span,
    get_selected_text,
    locate_endpoints,
    open_stored_answer,
)

from askless import Project, Span, WhichFields
from askless.core.annotations import Purpose

pytestmark = pytest.mark.browser

FIELDS = ["first", "second"]
OTHER_TEXTS = [f"{number} Main St, Springfield" for number in range(1, 9)]
PUNCTUATED_TEXT = "low -5.5 with .NET for $120,000 at Acme Inc. today"
PUNCTUATED_VALUES = ["-5.5", ".NET", "$120,000", "Inc."]


@pytest.fixture
def create_project(tmp_path):
    """Return a function that creates a project whose item 0 is `text`, with a stored answer."""
    with ExitStack() as stack:

        def create(text, spans=(), purpose=Purpose.QUERY):
            path, texts = tmp_path / "p.askless", [text, *OTHER_TEXTS]
            project = stack.enter_context(Project.create(path, "segment", texts, fields=FIELDS))
            project.teach(WhichFields(0), list(spans), purpose=purpose)
            return project

        yield create


def test_change_shows_the_stored_spans_of_an_audit_answer(create_project, open_page):
    text = "9 Main St, Springfield"
    spans = (find_span(text, "St, Spring", "second"),)
    project = create_project(text, spans, Purpose.AUDIT)
    page = open_stored_answer(open_page(project))
    expect_spans(page, ["St, Spring"])
    press_keys(page, "Enter")
    assert project.answers == {WhichFields(0): spans}


def test_undo_reverts_edits_before_the_stored_answer(create_project, open_page):
    project = create_project("unused")
    page = open_page(project)
    press_keys(page, "0", "1", "2", "Enter")
    expect_answer_count(page, 2)
    submitted_spans = list(project.answers.values())[-1]
    initial_values = page.locator(".labeled-span").all_text_contents()
    press_keys(page, "Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "2")
    whole_text = page.locator(".span-text").text_content()
    expect_spans(page, [whole_text])

    press_keys(page, "Control+z")
    expect_spans(page, initial_values)
    press_keys(page, "Control+Shift+z")
    expect_spans(page, [whole_text])
    expect_answer_count(page, 2)

    press_keys(page, "Control+z", "Control+z")
    expect_answer_count(page, 1)
    expect(page.locator(".prefill-note")).to_contain_text("Undone answer")
    press_keys(page, "Enter")
    expect_answer_count(page, 2)
    assert list(project.answers.values())[-1] == submitted_spans


def test_mouse_marks_spans_with_punctuation(create_project, open_page):
    project = create_project(PUNCTUATED_TEXT)
    page = open_stored_answer(open_page(project))
    for value in PUNCTUATED_VALUES[:-1]:
        drag_over(page, value)
        press_keys(page, "1")
    page.mouse.dblclick(*locate_endpoints(page, "Inc")[0])
    page.get_by_role("button", name="first").dblclick()
    expect_spans(page, PUNCTUATED_VALUES)
    press_keys(page, "Enter")
    expected = tuple(find_span(PUNCTUATED_TEXT, value, "first") for value in PUNCTUATED_VALUES)
    assert project.answers == {WhichFields(0): expected}


def test_keyboard_marks_words_and_punctuation(create_project, open_page):
    text = "low, -5.5 Acme Inc."
    project = create_project(text)
    page = open_stored_answer(open_page(project))
    press_keys(page, "1", "ArrowUp", "Shift+ArrowRight", "Shift+ArrowRight", "2")
    press_keys(page, "1", "Shift+ArrowDown", "1", "Shift+Enter")
    values = [("low", "first"), ("-5.5", "second"), ("Acme Inc.", "first")]
    expected = tuple(find_span(text, *entry) for entry in values)
    assert project.answers == {WhichFields(0, partial=True): expected}


def test_shift_click_selects_and_a_drag_stretches(create_project, open_page):
    text = "Main St Salt Lake City"
    spans = [find_span(text, "Main St", "first"), find_span(text, "Salt Lake City", "second")]
    page = open_stored_answer(open_page(create_project(text, spans)))
    start, end = locate_endpoints(page, "St Salt")
    page.mouse.click(*start)
    page.keyboard.down("Shift")
    page.mouse.click(*end)
    page.keyboard.up("Shift")
    assert get_selected_text(page) == "St Salt"
    expect_spans(page, ["Main St", "Salt Lake City"])

    drag_over(page, "St Salt")
    expect_spans(page, ["Main St Salt", "Lake City"])


def test_offsets_after_an_emoji_count_code_points(create_project, open_page):
    text = "👩‍🔬🎉 visit Paris now"
    project = create_project(text)
    page = open_stored_answer(open_page(project))
    page.mouse.click(*locate_endpoints(page, "Paris")[1])
    press_keys(page, "1")
    expect_spans(page, ["Paris"])
    press_keys(page, "Enter")
    assert project.answers == {WhichFields(0): (find_span(text, "Paris", "first"),)}


def test_right_to_left_text_is_marked_in_reading_order(create_project, open_page):
    words = ["רחוב", "הרצל", "תל", "אביב"]
    page = open_stored_answer(open_page(create_project(" ".join(words))))
    press_keys(page, "Shift+ArrowLeft", "1")
    drag_over(page, " ".join(words[2:]))
    press_keys(page, "2")
    expect_spans(page, [" ".join(words[:2]), " ".join(words[2:])])


def test_an_edit_replaces_only_the_nodes_that_changed(create_project, open_page):
    text = " ".join(["word"] * 2000)
    spans = [Span(start, start + 4, "first") for start in range(0, len(text), 50)]
    page = open_stored_answer(open_page(create_project(text, spans)))
    page.locator(".span-text").evaluate("""element => {
        window.addedNodeCount = 0;
        new MutationObserver((records) => {
            for (const record of records) window.addedNodeCount += record.addedNodes.length;
        }).observe(element, { childList: true, subtree: true });
    }""")
    press_keys(page, "ArrowRight", "ArrowRight", "Shift+ArrowRight")
    assert page.evaluate("addedNodeCount") == 0
    press_keys(page, "2")
    assert page.evaluate("addedNodeCount") == 3
