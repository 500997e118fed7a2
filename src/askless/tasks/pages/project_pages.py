"""The pages of a project, which stay in its file until they are needed."""

import polars as pl

from askless.core.errors import InputError, format_names
from askless.io.columns import select_text_columns
from askless.io.grid import find_column
from askless.io.html_pages import HTML_COLUMN
from askless.tasks.items import ItemTable
from askless.tasks.pages.inputs import LazyPages

MAX_NAME_CHARACTERS = 2_000
_TAG_PATTERN = r"<[A-Za-z!][^<>]*>"
_DETECTION_ROW_COUNT = 20


class ProjectPages(LazyPages):
    """The HTML column of `items`. The `name_column`, if any, identifies each page."""

    def __init__(self, items: ItemTable, name_column: str | None) -> None:
        [self.html_column] = items.text_columns
        self.name_column = name_column
        self._items = items

    def __len__(self) -> int:
        return self._items.count

    def load_page(self, index: int) -> str:
        return self._items.read_cell(index, self.html_column)

    def name_page(self, index: int) -> str:
        name = self.name_column and self._items.read_cell(index, self.name_column)
        return name or str(self._items.locate_item(index) or super().name_page(index))


def select_html_column(table: pl.DataFrame, names: str | list[str] | None) -> str:
    """Return the column in `names`: by default the one called html, or the only one with tags."""
    if not names and table.width > 1:
        head = table.head(_DETECTION_ROW_COUNT)
        tagged = [name for name in table.columns if head[name].str.contains(_TAG_PATTERN).any()]
        names = find_column(HTML_COLUMN, table.columns) or tagged
        if isinstance(names, list) and len(names) != 1:
            raise InputError(
                f"name the column of HTML with --text: there are {format_names(table.columns)}"
            )
    columns = select_text_columns(table, names)
    if len(columns) > 1:
        raise InputError(f"a pages project reads one column, not {len(columns)}")
    return columns[0]


def find_name_column(table: pl.DataFrame, html_column: str) -> str | None:
    """Return the other column with the most distinct short cells, if they name most rows."""
    counts = {
        cells.name: cells.filter(cells != "").n_unique()
        for cells in table.drop(html_column).iter_columns()
        if (cells.str.len_chars() <= MAX_NAME_CHARACTERS).all()
    }
    name = max(counts, key=counts.__getitem__, default=None)
    return name if name is not None and 2 * counts[name] > table.height else None
