"""The page card in Chromium."""

# ruff: noqa: F811 (parameters name imported fixtures)

import re
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from web.browser import (  # noqa: F401
    chromium,
    expect_answer_count,
    open_page,
    press_keys,
    start_server,
    wait_until_ready,
)

from askless import PageValue, Project
from askless.tasks.pages import task as task_module
from askless.tasks.pages.rendering import render_card_content

pytestmark = pytest.mark.browser

PRODUCT = (
    "<style>h1{{color:rgb(0,90,0)}} p{{display:none}}</style><h1>😀 {0}</h1><p>Price: {1} each"
    "<ul><li><a>Ann {0}</a><li><a>Bo {0}</a><li><a>Cy {0}</a></ul>"
)
HOSTILE_PAGE = """<html><head><base href="{url}/base/"><title>t</title>
<meta http-equiv=refresh content="0;url={url}/refresh"><script src="{url}/script"></script>
<link rel=stylesheet href="{url}/css"><link rel=preconnect href="{url}">
<link rel=prefetch href="{url}/pre">
<style>@import "{url}/import"; @font-face {{ font-family: f; src: url({url}/font) }}
h1 {{ font-family: f; background: url({url}/background); cursor: url({url}/cursor), auto }}
p::before {{ content: url({url}/content) }} :root {{ --image: url({url}/variable) }}</style></head>
<body onload="fetch('{url}/onload')" background="{url}/body">
<script>top.document.title = "hacked"; fetch("{url}/inline")</script>
<h1><a href="{url}/link" ping="{url}/ping" target=_top>Link</a></h1>
<p style="background: url({url}/inline-style); position: fixed; inset: 0">Text</p>
<img src="{url}/image" srcset="{url}/srcset 2x" onerror="top.document.title = 'hacked'">
<form action="{url}/form"><input type=image src="{url}/input" autofocus><button>Send</button></form>
<iframe src="{url}/frame" srcdoc="<img src='{url}/srcdoc'>"></iframe><embed src="{url}/embed">
<object data="{url}/object"></object><video src="{url}/video" poster="{url}/poster"></video>
<svg><image href="{url}/svg"/><script>top.document.title = "hacked"</script></svg>
<noscript><p title="</noscript><img src={url}/mutation>"></noscript>
<math><mtext><table><mglyph><style><img src="{url}/mglyph"></style></table></mtext></math>
<askless-text data-index="0">Forged</askless-text>"""
CHARACTER_EDGE_SCRIPT = """(element, offset) => {
    const range = element.ownerDocument.createRange();
    range.setStart(element.firstChild, offset);
    range.setEnd(element.firstChild, offset + 1);
    const [box, origin] = [range.getBoundingClientRect(), element.getBoundingClientRect()];
    return { x: box.x - origin.x + 1, y: box.height / 2 };
}"""


@pytest.fixture
def create_project(tmp_path):
    with ExitStack() as stack:
        yield lambda pages, fields: stack.enter_context(
            Project.create(tmp_path / "project", "pages", pages, fields=fields)
        )


@pytest.fixture
def mock_server():
    """Yield the URL of a loopback server, and a list with an entry for each connection to it."""
    connections = []

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            connections.append(self.client_address)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        yield f"http://127.0.0.1:{server.server_port}", connections
        server.shutdown()
        thread.join()


def find_text(page, text):
    return page.frame_locator("iframe").locator("askless-text", has_text=text)


def expect_marks(page, texts):
    expect(page.frame_locator("iframe").locator("mark")).to_have_text(texts)


def drag_over(locator, start, end):
    """Select the UTF-16 units from `start` to `end` of an element's first text with the mouse."""
    # Playwright's own drag waits for a timer in every frame, which a sandboxed one never runs.
    box, session = locator.bounding_box(), locator.page.context.new_cdp_session(locator.page)
    for offset, kind in ((start, "mousePressed"), (end, "mouseMoved"), (end, "mouseReleased")):
        point = locator.evaluate(CHARACTER_EDGE_SCRIPT, offset)
        position = {axis: box[axis] + point[axis] for axis in "xy"}
        event = {"type": kind, "button": "left", "buttons": 1, "clickCount": 1}
        session.send("Input.dispatchMouseEvent", event | position)


def test_clicks_teach_the_next_page_and_undo_restores_them(create_project, open_page):
    pages = [PRODUCT.format(name, "$12.50") for name in ("Emma", "Kim")]
    project = create_project(pages, ["title", "price", "author"])
    page = open_page(project)
    first, second = ("Emma", "Kim") if find_text(page, "Emma").count() else ("Kim", "Emma")
    expect(find_text(page, "😀")).to_have_css("color", "rgb(0, 90, 0)")
    find_text(page, "Price").click()
    find_text(page, "😀").click()
    press_keys(page, "2")
    drag_over(find_text(page, "Price"), 6, 13)
    press_keys(page, "ArrowDown")
    find_text(page, "Ann").click()
    press_keys(page, "a")
    find_text(page, "Bo").click(modifiers=["Shift"])
    expect_marks(page, [f"😀 {first}", "$12.50", f"Ann {first}", f"Cy {first}"])
    press_keys(page, "Control+z", "Enter")
    expect_answer_count(page, 1)
    [answer] = project.answers.values()
    assert answer["price"] == [PageValue("$12.50", len(f"😀 {first} Price: "))]
    assert list(map(str, answer["author"])) == [f"{name} {first}" for name in ("Ann", "Bo", "Cy")]

    expect_marks(page, [f"😀 {second}", "$12.50", *(f"{n} {second}" for n in ("Ann", "Bo", "Cy"))])
    press_keys(page, "Control+z")
    expect_answer_count(page, 0)
    expect_marks(page, [f"😀 {first}", "$12.50", *(f"{n} {first}" for n in ("Ann", "Bo", "Cy"))])


def test_double_click_selects_one_word_in_one_undo_step(create_project, open_page):
    page = open_page(create_project(["<p>Published 1815 in London"], ["year"]))
    node = find_text(page, "Published")
    node.dblclick(position=node.evaluate(CHARACTER_EDGE_SCRIPT, 12), delay=30)
    expect_marks(page, ["1815"])
    press_keys(page, "Control+z")
    expect_marks(page, [])


@pytest.mark.parametrize("is_sanitized", [True, False], ids=["sanitized", "sandbox alone"])
def test_hostile_page_runs_nothing_and_requests_nothing(
    create_project, mock_server, chromium, start_server, monkeypatch, is_sanitized
):
    url, connections = mock_server
    html = HOSTILE_PAGE.format(url=url)
    content = render_card_content("page", html)
    assert not re.search(r"src|href|action|script|<(link|meta|form|style)", content.html)
    if not is_sanitized:
        # A browser opens connections for links and frames before any policy applies, so those
        # depend on the sanitiser. The frame must stop everything else by itself.
        lines = [
            line for line in html.splitlines() if "<link" not in line and "<iframe" not in line
        ]
        content.html += "\n".join(lines).replace("askless-text", "span")
        monkeypatch.setattr(task_module, "render_card_content", lambda *_: content)
    server = start_server(create_project([html], ["x"]))
    with chromium.new_context() as context:
        page = context.new_page()
        page.goto(server.url)
        wait_until_ready(page)
        title = page.title()
        for text in ("Send", "Forged", "Link"):
            find_text(page, text).dispatch_event("mouseup")
            expect_marks(page, [text])
        if is_sanitized:
            find_text(page, "Link").click()
        page.wait_for_timeout(300)
        assert page.title() == title != "hacked"
        assert [frame.url for frame in page.frames[:2]] == [page.url, "about:srcdoc"]
    assert connections == []
