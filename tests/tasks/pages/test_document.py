"""The scanner against a walk of the parser's tree, and the limits of a page."""

import time
from itertools import combinations

import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st

from askless.tasks.pages import features as column
from askless.tasks.pages.document import PageLimitError, parse_page
from askless.tasks.pages.features import hash_text
from askless.tasks.pages.rendering import render_card_content

HIDDEN_TAGS = {"script", "style", "template", "iframe", "noembed", "noframes"}
FRAGMENTS = [
    *(
        f"<{tag}>"
        for tag in [
            "p",
            "div",
            "b",
            "a",
            "table",
            "tr",
            "td",
            "li",
            "br",
            "svg",
            "title",
            "textarea",
            "xmp",
            "select",
        ]
    ),
    *(
        f"</{tag}>"
        for tag in ["p", "div", "b", "a", "table", "svg", "title", "textarea", "script", "template"]
    ),
    *("<script>", "<template>", "<link/>", "<plaintext>", "<frameset>", "<noscript>", "<option>"),
    *("<!--", "-->", "<!-->", "<!-- > -->", "<?x>", "<!doctype html>", "<![CDATA[", "<", ">"),
    *('<i class="a>b" x=\'"\' y<z =">', '<u a"="b">', "<u =>", "<u href>", '<a href="/">'),
    *("word", " ", "\n", "&amp;", "&nbsp;", "&lt;", "&", "\0", "\u2003", "😀", "7", "é:"),
]
MARKUP = st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join)


def list_text_nodes(html):
    """Return the normalised text and the ancestors of each visible node, by walking the tree."""
    nodes = []

    def visit_node(node, ancestors):
        if isinstance(node, turbohtml.Text) and (text := " ".join(node.text.split())):
            nodes.append((text, ancestors))
        elif isinstance(node, turbohtml.Element) and node.tag not in HIDDEN_TAGS:
            tag = "pre" if node.tag in ("xmp", "plaintext") else node.tag
            for child in node.children:
                visit_node(child, (*ancestors, tag))

    for root in turbohtml.parse(html).children:
        visit_node(root, ())
    return nodes


@settings(max_examples=400, derandomize=True, deadline=None)
@given(MARKUP)
def test_nodes_are_those_of_the_tree(html):
    page, expected = parse_page(html), list_text_nodes(html)
    assert [page.get_node_text(node) for node in range(len(page))] == [text for text, _ in expected]
    assert page.layout[:, column.TEXT_HASH].tolist() == [hash_text(text) for text, _ in expected]
    paths = page.features[:, column.TAG_PATH]
    for first, second in combinations(range(len(page)), 2):
        assert (paths[first] == paths[second]) == (expected[first][1] == expected[second][1])


@settings(max_examples=200, derandomize=True, deadline=None)
@given(MARKUP)
def test_card_shows_every_node_once(html):
    content = render_card_content("page", html)
    elements = turbohtml.parse(content.html).select("askless-text")
    assert sorted((int(element.attr("data-index")), element.text) for element in elements) == [
        (index, content.text[node.start : node.end]) for index, node in enumerate(content.nodes)
    ]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<table><tr><td>cell</td></tr>stray</table>", "stray cell"),
        ("<b>a<p>b</b>c</p>", "a bc"),
        ("<p>a<p>b<li>c", "a b c"),
        ("a&copy b&#x80; &bogus;", "a© b€ &bogus;"),
        ("<script><!--<script></script>x--></script>y", "y"),
        ("12<!-- -->.50<wbr>0", "12.500"),
        ("a\ud800b", "a?b"),
    ],
    ids=ascii,
)
def test_malformed_markup_is_read_as_a_browser_reads_it(html, expected):
    assert parse_page(html).text == expected


@pytest.mark.parametrize(
    ("repeated", "count", "message"),
    [
        ("x", 5_000_001, "over 5,000,000 characters"),
        ("<div>", 20_000, "nested over 500 deep"),
        ("<p>x", 50_001, "over 50,000 text nodes"),
    ],
)
def test_page_past_a_limit_is_refused_quickly(repeated, count, message):
    parse_page("<p>compiled")
    start_time = time.process_time()
    with pytest.raises(PageLimitError, match=message):
        parse_page(repeated * count)
    assert time.process_time() - start_time < 2
