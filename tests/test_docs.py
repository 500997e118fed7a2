"""The examples in the docs run, their links resolve, and the generated pages are current."""

import doctest
import re
import runpy
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CODE_BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def format_page_id(page):
    return str(page.relative_to(ROOT))


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", CODE_BLOCK.sub("", page.read_text()), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.slow
@pytest.mark.network
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if re.search("^```(sh|pycon)", page.read_text(), re.MULTILINE)],
    ids=format_page_id,
)
def test_examples_run(page, cli):
    """A block with a file name is written to that file. Interactive commands are left out."""
    namespace = {}
    for language, file_name, body in CODE_BLOCK.findall(page.read_text()):
        if file_name:
            Path(file_name).write_text(body)
        elif language == "sh":
            for line in re.findall(r"^askless (?!label )(.*)", body, re.MULTILINE):
                assert cli(*shlex.split(line, comments=True))
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(body, namespace, page.name, None, 0)
            assert not doctest.DocTestRunner().run(test, clear_globs=False).failed
            namespace = test.globs


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", *ROOT.glob("benchmarks/*.md")], ids=format_page_id
)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in list_anchors(target)


def test_generated_pages_are_current():
    pages = runpy.run_path(str(ROOT / "docs" / "generate.py"))["generate_pages"]()
    for path, expected in pages.items():
        assert path.read_text() == expected, "run `make docs`"
