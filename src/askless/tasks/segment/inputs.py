"""The conversion of a user's strings to a series."""

import polars as pl

from askless.core import limits
from askless.core.errors import InputError
from askless.features.items import as_texts, extract_single_column


def read_strings(strings: object) -> tuple[pl.Series, bool]:
    """Validate the strings to segment.

    Parameters
    ----------
    strings : sequence or table
        Strings, lists of tokens, or a table with one column of either.

    Returns
    -------
    texts : polars.Series
        The strings. Tokens are joined by spaces.
    is_tokenized : bool
        Whether the first entry was a list of tokens.

    Raises
    ------
    InputError
        If `strings` has another type or several columns, or a string is too long.
    """
    is_tokenized = False
    if not isinstance(strings, pl.Series) or strings.dtype.is_nested():
        cells = extract_single_column(strings)
        is_tokenized = bool(len(cells)) and isinstance(cells[0], list | tuple)
        strings = [" ".join(cell) if isinstance(cell, list | tuple) else cell for cell in cells]
    texts = as_texts(strings)
    long_indices = (texts.str.len_chars() > limits.MAX_SEGMENT_CHARACTERS).arg_true()
    if len(long_indices):
        raise InputError(
            f"item {long_indices[0]} has over {limits.MAX_SEGMENT_CHARACTERS:,} characters: "
            "split it first"
        )
    return texts, is_tokenized
