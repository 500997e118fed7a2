"""The passage card in Chromium."""

# ruff: noqa: F811 (parameters name imported fixtures)

import pytest
from playwright.sync_api import expect
from web.browser import (  # noqa: F401
    chromium,
    expect_answer_count,
    open_page,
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

from askless import EntityLabel, Project, Span, WhichEntities

pytestmark = pytest.mark.browser

LABELS = [EntityLabel("person"), EntityLabel("tool", values=["red tape"])]
FILLER = "😀 It rained all day. " * 20
PASSAGE = "Ana Ruiz likes (C++), red tape and <b>Rust</b>. Ask ANA RUIZ, not Ana, about C++. "
DOCUMENT = FILLER + PASSAGE + FILLER
QUESTION = WhichEntities(0, start=len(FILLER), end=len(FILLER + PASSAGE))


@pytest.fixture
def create_project(tmp_path):
    projects = []

    def create(text):
        options = {"labels": LABELS, "features": "words"}
        projects.append(Project.create(tmp_path / "p.askless", "entities", [text], **options))
        return projects[0]

    yield create
    projects[0].close()


def read_mentions(project):
    [spans] = project.answers.values()
    return [(span.label, DOCUMENT[span.start : span.end]) for span in spans]


def test_suggestion_is_relabelled_and_removed_as_a_whole(create_project, open_page):
    page = open_page(project := create_project(PASSAGE))
    expect_spans(page, ["red tape"])
    page.mouse.click(*locate_endpoints(page, "tape")[0])
    assert get_selected_text(page) == "red tape"
    press_keys(page, "0")
    expect_spans(page, [])
    press_keys(page, "Control+z", "ArrowLeft", "ArrowRight", "1", "Enter")
    expect_answer_count(page, 1)
    assert project.answers == {WhichEntities(0): (find_span(PASSAGE, "red tape", "person"),)}


def test_occurrences_are_marked_with_document_offsets(create_project, open_page):
    project = create_project(DOCUMENT)
    project.teach(QUESTION, [Span(2, 4, "tool")])
    page = open_stored_answer(open_page(project))
    expect(page.locator(".passage-position:visible")).to_contain_text("421 to 502 of 922")
    page.mouse.dblclick(*locate_endpoints(page, "C++")[0])
    assert get_selected_text(page) == "C++"
    press_keys(page, "2", "=")
    drag_over(page, "Ana Ruiz")
    press_keys(page, "2", "1", "=")
    expect_spans(page, ["Ana Ruiz", "C++", "ANA RUIZ", "C++"])
    press_keys(page, "Enter")
    assert read_mentions(project) == [
        ("tool", "It"),
        ("person", "Ana Ruiz"),
        ("tool", "C++"),
        ("person", "ANA RUIZ"),
        ("tool", "C++"),
    ]
