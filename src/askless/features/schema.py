"""Infer the column types of an input, and parse it into text, categories and numbers."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Literal, Self

import numpy as np
import polars as pl
from scipy import sparse

from askless.core.errors import InputError, format_names
from askless.features import parsers
from askless.features.items import Items, as_table, count_items
from askless.features.tfidf import (
    MIN_ITEM_COUNT,
    TermExtractor,
    count_terms,
    extract_subword_terms,
    tokenize,
)
from askless.storage.stored_types import stored_type

type ColumnType = Literal["text", "category", "number", "date"]

_MIN_VECTOR_COLUMN_COUNT = 48
"""A dense matrix with fewer columns is treated as a table of independent numeric columns."""
_MIN_PROSE_WORD_COUNT = 4
_MAX_IDENTIFIER_WORD_COUNT = 1.5
_MIN_ROWS_PER_CATEGORY = 5
_MIN_MATCH_RATE = 0.9
"""A column is a number, date or identifier if more than this fraction of its values match."""
_BINS_PER_ARCSINH_UNIT = 2


@dataclass(frozen=True)
class ParsedInput:
    """A batch of items, split by data type. A part that the items lack is None."""

    texts: pl.Series | None = None
    categories: pl.Series | None = None
    """A list of ``column=value`` strings for each item."""
    numbers: np.ndarray | None = None
    """Independent numeric columns, with shape (items, columns) and NaN where missing."""
    matrix: np.ndarray | sparse.csr_array | None = None
    """Precomputed feature vectors, with shape (items, features)."""
    text_columns: tuple[pl.Series, ...] = ()
    """The table columns that were concatenated into `texts`."""
    cache_vectors: bool = True
    """Whether an encoder's vectors for `texts` are written to the vector cache."""

    def find_private_terms(
        self, extract_terms: TermExtractor = extract_subword_terms
    ) -> np.ndarray:
        """Return the hashes of terms that occur in fewer than `MIN_ITEM_COUNT` distinct texts.

        Texts with the same set of words are duplicates, whatever their case, punctuation and
        other columns. So are cells of prose that recur beside different text columns.
        """
        if self.texts is None:
            return np.zeros(0, np.int64)
        groups = [tokenize(self.texts).list.unique().list.sort().unique()]
        if len(self.text_columns) > 1:
            cells = pl.concat([tokenize(column).alias("cell") for column in self.text_columns])
            is_prose = cells.list.len() >= _MIN_PROSE_WORD_COUNT
            prose = cells.filter(is_prose).list.unique().list.sort().unique()
            groups.append(pl.concat([prose, cells.filter(~is_prose)]))
        private_hashes = []
        for token_lists in groups:
            counts, hashes = count_terms(token_lists, extract_terms)
            text_counts = np.bincount(counts.indices, minlength=len(hashes))
            private_hashes.append(hashes[text_counts < MIN_ITEM_COUNT])
        return np.unique(np.concatenate(private_hashes))

    @cached_property
    def word_counts(self) -> tuple[sparse.csr_array, np.ndarray]:
        """The result of `count_terms` for the subword terms of `texts`."""
        assert self.texts is not None
        return count_terms(tokenize(self.texts), extract_subword_terms)

    def count_all_terms(self, extract_terms: TermExtractor) -> tuple[sparse.csr_array, np.ndarray]:
        """Return `count_terms` of the words, categories and logarithmically binned numbers."""
        token_lists = [] if self.texts is None else [tokenize(self.texts)]
        if self.categories is not None:
            token_lists.append(self.categories)
        if self.numbers is not None:
            for index, column in enumerate(self.numbers.T):
                bins = pl.Series(np.round(_BINS_PER_ARCSINH_UNIT * np.arcsinh(column)))
                token_lists.append(f"#{index}=" + bins.cast(pl.String))
        return count_terms(pl.select(pl.concat_list(token_lists)).to_series(), extract_terms)


class InputKind(StrEnum):
    """The container type of a model's input. Model files store the values."""

    TEXTS = "texts"
    TABLE = "table"
    MATRIX = "matrix"


@stored_type(
    "features.input_schema",
    {
        "kind": "kind",
        "column_types": "column_types",
        "is_sparse": "is_sparse",
        "column_count": "column_count",
        "decimal_separators": "decimal_separators",
        "date_orders": "date_orders",
    },
)
@dataclass(frozen=True)
class InputSchema:
    """The kind of input that a model was fitted to and, for a table, its column types."""

    kind: InputKind
    column_types: dict[str, ColumnType]
    is_sparse: bool = False
    column_count: int | None = None
    """The width of a matrix. None for texts and tables."""
    decimal_separators: dict[str, parsers.DecimalSeparator] = field(default_factory=dict)
    """The fitted format of each number column. Format 1 models have none."""
    date_orders: dict[str, parsers.DateOrder] = field(default_factory=dict)
    """The fitted format of each date column. Format 1 models have none."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", InputKind(self.kind))  # a model file gives a string

    @classmethod
    def fit(cls, items: Items) -> Self:
        """Infer the schema of `items`, omitting constant and identifier columns of a table.

        If that leaves no column, all columns are used as text.
        """
        kind, column_count = _inspect_input(items)
        if not isinstance(items, pl.DataFrame):
            return cls(kind, {}, sparse.issparse(items), column_count)
        column_types: dict[str, ColumnType] = {}
        decimal_separators, date_orders = {}, {}
        for column in items:
            if (column_type := _infer_column_type(column)) is None:
                continue
            column_types[column.name] = column_type
            if column_type == "number":
                decimal_separators[column.name] = parsers.infer_decimal_separator(column)
            elif column_type == "date":
                date_orders[column.name] = parsers.infer_date_order(column)
        return cls(
            kind,
            column_types or dict.fromkeys(items.columns, "text"),
            decimal_separators=decimal_separators,
            date_orders=date_orders,
        )

    def find_blank_items(self, items: Items) -> np.ndarray:
        """Return a mask of blank texts, or of rows that are blank in every used column."""
        if isinstance(items, pl.Series):
            return parsers.is_blank(items).to_numpy()
        if isinstance(items, pl.DataFrame):
            masks = [parsers.is_blank(items[name]).to_numpy() for name in self.column_types]
            return np.asarray(np.all(masks, axis=0))
        return np.zeros(count_items(items), bool)

    def parse(self, items: Items, cache_vectors: bool = True) -> ParsedInput:
        """Split `items` by data type, with the formats that were fitted.

        Parameters
        ----------
        items : Items
        cache_vectors : bool, default True
            Whether an encoder's vectors for the texts are written to the vector cache.

        Returns
        -------
        ParsedInput

        Raises
        ------
        InputError
            If `items` has another kind or width than the schema, or lacks one of its columns.
        """
        if self.kind is InputKind.TABLE and not count_items(items):
            items = as_table(pl.DataFrame(schema=dict.fromkeys(self.column_types, pl.String)))
        expected, actual = (self.kind, self.column_count), _inspect_input(items)
        if actual != expected:
            raise InputError(
                f"this model was made for {_describe_input(*expected)}, "
                f"not {_describe_input(*actual)}"
            )
        if isinstance(items, pl.Series):
            return ParsedInput(texts=items, cache_vectors=cache_vectors)
        if isinstance(items, pl.DataFrame):
            return self._parse_table(items, cache_vectors)
        if self.is_sparse:
            return ParsedInput(matrix=sparse.csr_array(items))
        dense = items if isinstance(items, np.ndarray) else items.toarray()
        if dense.shape[1] < _MIN_VECTOR_COLUMN_COUNT:
            return ParsedInput(numbers=dense)
        return ParsedInput(matrix=dense)

    def _parse_table(self, table: pl.DataFrame, cache_vectors: bool) -> ParsedInput:
        if missing := [name for name in self.column_types if name not in table.columns]:
            raise InputError(
                f"the table lacks {format_names(missing)}; it has {format_names(table.columns)}"
            )

        def select_columns(*types: ColumnType) -> list[pl.Series]:
            return [table[name] for name in self.column_types if self.column_types[name] in types]

        texts = select_columns("text")
        categories = [
            f"{column.name}=" + column.str.strip_chars().str.to_lowercase()
            for column in select_columns("category")
        ]
        numbers = [
            self._parse_column(column).to_numpy() for column in select_columns("number", "date")
        ]
        return ParsedInput(
            pl.select(pl.concat_str(texts, separator="\n")).to_series() if texts else None,
            pl.select(pl.concat_list(categories)).to_series() if categories else None,
            np.column_stack(numbers).astype(np.float64) if numbers else None,
            text_columns=tuple(texts),
            cache_vectors=cache_vectors,
        )

    def _parse_column(self, column: pl.Series) -> pl.Series:
        if date_order := self.date_orders.get(column.name):
            return parsers.parse_dates(column, date_order)
        if decimal_separator := self.decimal_separators.get(column.name):
            return parsers.parse_numbers(column, decimal_separator)
        if self.column_types[column.name] == "date":
            return parsers.parse_format1_dates(column)
        return parsers.parse_format1_numbers(column)


def _inspect_input(items: Items) -> tuple[InputKind, int | None]:
    """Return the kind of `items` and, for a matrix, its column count."""
    if isinstance(items, pl.Series):
        return InputKind.TEXTS, None
    if isinstance(items, pl.DataFrame):
        return InputKind.TABLE, None
    return InputKind.MATRIX, items.shape[1]


def _describe_input(kind: InputKind, column_count: int | None) -> str:
    if kind is InputKind.MATRIX:
        return f"a matrix of {column_count} columns"
    return "a table" if kind is InputKind.TABLE else "texts"


def _infer_column_type(column: pl.Series) -> ColumnType | None:
    """Return the type of `column`, or None if it is constant or contains unique identifiers."""
    if column.n_unique() < 2:
        return None
    values = column.filter(parsers.is_present(column))
    distinct_count = values.n_unique()
    if distinct_count <= 2:
        max_category_count = 2
    elif parsers.compute_parse_rate(parsers.parse_numbers(column, "."), column) > _MIN_MATCH_RATE:
        return "number"
    elif parsers.compute_parse_rate(parsers.parse_dates(column), column) > _MIN_MATCH_RATE:
        return "date"
    else:
        max_category_count = len(values) // _MIN_ROWS_PER_CATEGORY
    mean_word_count = values.str.count_matches(r"\S+").to_numpy().mean() if len(values) else 0
    if distinct_count <= max_category_count and mean_word_count < _MIN_PROSE_WORD_COUNT:
        return "category"
    is_identifier = (
        mean_word_count < _MAX_IDENTIFIER_WORD_COUNT
        and values.str.contains(r"\d").to_numpy().mean() > _MIN_MATCH_RATE
        and distinct_count > _MIN_MATCH_RATE * len(values)
    )
    return None if is_identifier else "text"
