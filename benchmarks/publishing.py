"""The generated blocks of the documentation, which `--write` replaces."""

import os
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

REPOSITORY_DIRECTORY = Path(__file__).resolve().parent.parent
IMAGE_DIRECTORY = REPOSITORY_DIRECTORY / "benchmarks/images"
BENCHMARKS_PAGE = REPOSITORY_DIRECTORY / "docs/reference/benchmarks.md"
REPRODUCTIONS_PAGE = REPOSITORY_DIRECTORY / "benchmarks/reproductions.md"


def get_page_path(group: str) -> Path:
    """Return the page that holds the blocks of `group`."""
    own_page = BENCHMARKS_PAGE.with_stem(f"benchmarks-{group}")
    if own_page.exists():
        return own_page
    return REPRODUCTIONS_PAGE if group == "reproduce" else BENCHMARKS_PAGE


def build_caption(command: str, options: Sequence[str]) -> str:
    """Return the line that records how a block was measured."""
    return (
        f"`{' '.join(['python -m benchmarks', command, *options])}` (askless {version('askless')}, "
        f"Python {platform.python_version()}, {os.process_cpu_count()} cores)"
    )


def replace_block(page: str, command: str, content: str) -> str:
    """Return `page` with `content` between the markers of `command`, which is "GROUP NAME".

    Raises
    ------
    ValueError
        If `page` does not have exactly one such block.
    """
    start, end = f"<!-- begin: {command} -->", f"<!-- end: {command} -->"
    pattern = re.compile(f"{re.escape(start)}.*?{re.escape(end)}", re.DOTALL)
    page, block_count = pattern.subn(lambda _: f"{start}\n\n{content}\n\n{end}", page)
    if block_count != 1:
        raise ValueError(f"expected one block that begins with {start}, found {block_count}")
    return page


def write_block(path: Path, command: str, content: str) -> None:
    """Replace the block of `command` in the page at `path`."""
    page = replace_block(path.read_text(encoding="utf-8"), command, content)
    path.write_text(page, encoding="utf-8")
