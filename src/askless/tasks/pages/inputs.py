"""The conversion of a user's pages to a sequence of strings."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import overload

from askless.core.errors import InputError
from askless.features.items import extract_single_column
from askless.io.html_pages import decode_html


class LazyPages(Sequence[str]):
    """The base of sequences that load each page on demand, and so are never copied."""

    @abstractmethod
    def load_page(self, index: int) -> str:
        """Return the HTML at `index`."""

    def name_page(self, index: int) -> str:
        """Return how messages refer to the page at `index`."""
        return f"page {index}"

    @overload
    def __getitem__(self, key: int) -> str: ...
    @overload
    def __getitem__(self, key: slice) -> list[str]: ...
    def __getitem__(self, key: int | slice) -> str | list[str]:
        indices = range(len(self))[key]
        if isinstance(indices, range):
            return [self.load_page(index) for index in indices]
        return self.load_page(indices)


class SelectedPages(LazyPages):
    """The entries of `html` at `indices`."""

    def __init__(self, html: Sequence[str], indices: Sequence[int]) -> None:
        self._html = html
        self._indices = indices

    def __len__(self) -> int:
        return len(self._indices)

    def load_page(self, index: int) -> str:
        return self._html[self._indices[index]]


def read_pages(pages: object) -> Sequence[str]:
    """Return the HTML of `pages`: strings, bytes, or a table with one column of strings.

    A missing value is an empty page. Strings are not copied.

    Raises
    ------
    InputError
        If `pages` is a single page, or holds anything else.
    """
    if isinstance(pages, LazyPages):
        return pages
    if isinstance(pages, str | bytes | Mapping) or not isinstance(pages, Iterable):
        raise InputError(f"pages must be a list of HTML strings, not a {type(pages).__name__}")
    entries = extract_single_column(pages) if hasattr(pages, "columns") else pages
    return [_convert_page(index, page) for index, page in enumerate(entries)]


def _convert_page(index: int, page: object) -> str:
    if isinstance(page, str):
        return page
    if isinstance(page, bytes):
        return decode_html(page)
    if page is None or (isinstance(page, float) and page != page):
        return ""
    raise InputError(f"page {index} must be an HTML string, not a {type(page).__name__}")
