"""Helpers that drive the span editor."""

from playwright.sync_api import expect
from web.browser import click_button, open_tab

from askless import Span

CHARACTER_CENTER_SCRIPT = """(element, offset) => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (offset >= walker.nextNode().length) offset -= walker.currentNode.length;
    const range = new Range();
    range.setStart(walker.currentNode, offset);
    range.setEnd(walker.currentNode, offset + 1);
    const box = range.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
}"""


def open_stored_answer(page):
    open_tab(page, "History")
    click_button(page, "Change")
    return page


def find_span(text, value, label):
    return Span(text.index(value), text.index(value) + len(value), label)


def locate_endpoints(page, value):
    """Return the screen positions of the first and the last character of `value`."""
    element = page.locator(".span-text")
    prefix = element.text_content().partition(value)[0]
    start = len(prefix.encode("utf-16-le")) // 2
    return [element.evaluate(CHARACTER_CENTER_SCRIPT, i) for i in (start, start + len(value) - 1)]


def drag_over(page, value):
    start, end = locate_endpoints(page, value)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.mouse.up()


def get_selected_text(page):
    return page.evaluate("[...CSS.highlights.get('span-selection')].join('')")


def expect_spans(page, values):
    expect(page.locator(".labeled-span")).to_have_text(values)
