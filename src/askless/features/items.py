"""Convert user input to one of the standard containers: texts, a table or a matrix."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from scipy import sparse

from askless.core.errors import InputError, format_names

if TYPE_CHECKING:
    import narwhals

type Items = pl.Series | pl.DataFrame | np.ndarray | sparse.csr_array
"""Texts, a table or a float32 matrix. Texts and cells are strings, empty where missing."""

_POSITIONAL_FLOAT_RANGE = (1e-4, 1e16)
"""The magnitudes that both Python and Polars format without an exponent."""


def as_items(items: object) -> Items:
    """Convert user input to `Items`.

    Parameters
    ----------
    items : object
        Strings, dicts, a dataframe, rows of numbers, or a dense or sparse matrix.

    Returns
    -------
    Items

    Raises
    ------
    InputError
        If `items` is none of these, or is a matrix that is ragged or not finite.
    """
    if sparse.issparse(items):
        matrix = sparse.csr_array(items, dtype=np.float32, copy=True)
        matrix.sum_duplicates()
        _check_finite(matrix.data)
        return matrix
    if _is_dataframe(items):
        return as_table(items)
    rows: np.ndarray | pl.Series | list[Any]
    if isinstance(items, np.ndarray | pl.Series):
        rows = items
    else:
        rows = _convert_to_list(items, "texts, dicts, a dataframe or a matrix")
        if rows and isinstance(rows[0], Mapping):
            return as_table(rows)
    if not len(rows) or np.ndim(rows[0]) == 0:
        return as_texts(rows)
    try:
        dense = np.asarray(rows, np.float32).reshape(len(rows), len(rows[0]))
    except TypeError, ValueError:
        raise InputError("a matrix needs rows of numbers, all of one length") from None
    _check_finite(dense)
    return dense


def as_texts(texts: object) -> pl.Series:
    """Convert an iterable of values to a string series, with "" for missing values.

    Raises
    ------
    InputError
        If `texts` is a single value or a mapping, or contains invalid Unicode.
    """
    if not isinstance(texts, pl.Series):
        cells = _convert_to_list(texts, "strings")
        texts = [cell if type(cell) is str else _format_cell(cell) for cell in cells]
    try:
        return pl.Series("text", texts, pl.String).fill_null("")
    except UnicodeError:
        raise InputError("a text contains an unpaired surrogate, so it isn't Unicode") from None


def as_table(table: object) -> pl.DataFrame:
    """Convert dicts or a dataframe to a Polars frame of strings.

    Parameters
    ----------
    table : object
        An iterable of mappings, or an eager dataframe that Narwhals supports.

    Returns
    -------
    polars.DataFrame
        Each cell is ``str(value)``, except that a missing value is "" and ``1.0`` is "1".

    Raises
    ------
    InputError
        If `table` is neither, or has duplicate column names.
    """
    if isinstance(table, pl.DataFrame) and all(dtype == pl.String for dtype in table.dtypes):
        return table.fill_null("")
    if _is_dataframe(table):
        columns = _get_dataframe_columns(table)
        return pl.DataFrame({str(column.name): _format_column(column) for column in columns})
    rows = _convert_to_list(table, "dicts or a dataframe")
    if not all(isinstance(row, Mapping) for row in rows):
        raise InputError("a table is a list of dicts or a dataframe")
    names = dict.fromkeys(name for row in rows for name in row)
    return pl.DataFrame({str(name): as_texts([row.get(name) for row in rows]) for name in names})


def extract_single_column(items: object) -> Sequence[object]:
    """Return the cells of a sequence, or of a table or two-dimensional array with one column.

    Raises
    ------
    InputError
        If `items` has several columns, or is a single value or a mapping.
    """
    columns: Mapping[Any, Sequence[object]]
    if _is_dataframe(items):
        columns = {column.name: _read_cells(column) for column in _get_dataframe_columns(items)}
    elif isinstance(items, np.ndarray) and items.ndim == 2:
        columns = dict(enumerate(items.T.tolist()))
    elif isinstance(items, pl.Series) and items.dtype != pl.Struct:
        return items.to_list()
    else:
        cells = _convert_to_list(items, "strings")
        if not cells or not isinstance(cells[0], Mapping):
            return cells
        columns = as_table(cells).to_dict(as_series=False)
    if len(columns) != 1:
        raise InputError(
            f"expected strings or a table with one column, not {len(columns)} columns "
            f"({format_names(list(map(str, columns)))}): pass only the column of strings"
        )
    return next(iter(columns.values()))


def count_items(items: Items) -> int:
    """Return the number of texts or rows."""
    return int(items.shape[0])


def find_canonical_indices(items: Items) -> np.ndarray:
    """Return, for each item, the index of the first item that equals it.

    Examples
    --------
    >>> find_canonical_indices(pl.Series(["a", "b", "a"])).tolist()
    [0, 1, 0]
    """
    if isinstance(items, pl.Series | pl.DataFrame):
        frame = pl.DataFrame(items)
        frame = frame.rename({name: f"_{index}" for index, name in enumerate(frame.columns)})
        first_index = pl.col("index").min().over(frame.columns)
        return frame.with_row_index().select(first_index).to_series().to_numpy().astype(np.int64)
    # Two float64 random projections serve as a hash of each row. Unlike BLAS, einsum rounds
    # equal rows identically wherever they are in the matrix.
    projection = np.random.default_rng(0).normal(size=(items.shape[1], 2))
    if isinstance(items, np.ndarray):
        hashes = np.einsum("ij,jk->ik", items, projection)
    else:
        hashes = items @ projection
    _, first_indices, inverse = np.unique(hashes, axis=0, return_index=True, return_inverse=True)
    return first_indices[inverse.ravel()]


def _is_dataframe(value: object) -> bool:
    # Reading `columns` of a LazyFrame emits a PerformanceWarning.
    return isinstance(value, pl.LazyFrame) or hasattr(value, "columns")


def _get_dataframe_columns(dataframe: Any) -> list[narwhals.Series[Any]]:
    import narwhals

    try:
        frame = narwhals.from_native(dataframe, eager_only=True)
    except (TypeError, ValueError) as error:
        raise InputError(
            "expected an in-memory dataframe with unique column names, "
            f"not this {type(dataframe).__name__}: {error}"
        ) from None
    return [frame.get_column(name) for name in frame.columns]


def _read_cells(column: narwhals.Series[Any]) -> list[object]:
    """Return the column's Python values, with None for missing ones."""
    cells = zip(column.to_list(), column.is_null().to_list(), strict=True)
    return [None if is_missing else cell for cell, is_missing in cells]


def _format_column(column: narwhals.Series[Any]) -> pl.Series:
    """Return `_format_cell` of each cell, vectorised for the dtypes that Polars formats alike."""
    import narwhals

    # Conversion fails for an object column of mixed types, and for some dtypes without PyArrow.
    with suppress(ImportError, TypeError, ValueError):
        if column.dtype.is_float():
            return _format_floats(column.to_polars())
        if column.dtype.is_integer() or column.dtype == narwhals.String:
            return as_texts(column.to_polars())
    return as_texts(_read_cells(column))


def _format_floats(column: pl.Series) -> pl.Series:
    values = column.cast(pl.Float64).fill_nan(None)
    texts = values.cast(pl.String).str.strip_suffix(".0").fill_null("")
    is_positional = values.abs().is_between(*_POSITIONAL_FLOAT_RANGE, closed="left") | (values == 0)
    indices = (~is_positional).arg_true()
    return texts.scatter(indices, as_texts(values.gather(indices).to_list()))


def _format_cell(value: object) -> str:
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None or type(value).__name__ == "NAType" else str(value)


def _convert_to_list(values: object, expected: str) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"expected a list of {expected}, not one {type(values).__name__}")
    return list(values)


def _check_finite(values: np.ndarray) -> None:
    if not np.isfinite(values).all():
        raise InputError("the matrix contains NaN or infinity: impute them, or pass a table")
