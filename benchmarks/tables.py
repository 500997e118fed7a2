"""Markdown tables. A benchmark yields a `Header` for each table, and then its rows."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

type Rows = Iterator[Sequence[object]]


class Header(list[str]):
    """The column names of a table."""


def format_tables(rows: Rows) -> Iterator[str]:
    """Yield the lines of the tables, each as soon as its row is measured."""
    for index, row in enumerate(rows):
        if isinstance(row, Header) and index:
            yield ""
        yield f"| {' | '.join(map(format_cell, row))} |"
        if isinstance(row, Header):
            yield "|---" * len(row) + "|"


def format_cell(cell: object) -> str:
    """Format a float with three significant digits, or with none after the point from 1,000 up."""
    if isinstance(cell, float | np.floating):
        return f"{cell:,.0f}" if abs(cell) >= 999.5 else f"{cell:.3g}"
    return f"{cell:,}" if type(cell) is int else str(cell).replace("|", r"\|")


def format_mean_and_std(values: ArrayLike) -> str:
    """Return the mean of `values` ± their standard deviation, if there are several."""
    return f"{np.mean(values):.3f}" + f" ± {np.std(values):.3f}" * (np.size(values) > 1)
