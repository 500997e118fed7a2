"""Detection of cells that stand for a missing value, such as "not provided" or 000-000-0000."""

import polars as pl

_WORDS = (
    r"n[./ ]?a|nan|none|null|unknown|unspecified|undefined|missing|tb[acd]|x{3,}"
    r"|(not|none)[ _-](provided|given|known|available|applicable|specified|listed|stated|supplied)"
    r"|no[ _-]?(address|data|e-?mail|name|phone|value)"
)
_REPEATED_DIGITS = "|".join(
    rf"({digit}[ ()./-]*){{{min_count},}}"
    for digit, min_count in zip("0123456789", [5, *[9] * 8, 7], strict=True)
)
_SEQUENCES = r"123[ ().-]*45[ .-]?6[ .-]?7890?"
_DATES = r"0001-01-01|1900-01-01|9999-12-31|0?1[./]0?1[./]1900|(12[./]31|31[./]12)[./]9999"
_EMAILS = r"(no-?e?mail|none|unknown|n/?a)@[a-z.]+"
_PADDING = r"[\s\p{P}\p{Cf}]*"
_PLACEHOLDER = (
    rf"(?i)^{_PADDING}({_WORDS}|{_REPEATED_DIGITS}|{_SEQUENCES}|{_DATES}|{_EMAILS})?{_PADDING}$"
)
_PROPER_NAMES = ["Null", "Nan", "Na"]
"""Programs write these markers in other letter cases, such as NULL, nan and NA."""


def is_placeholder(cells: pl.Series) -> pl.Series:
    """Return whether each cell is empty, or is a usual substitute for a missing value.

    Examples
    --------
    >>> is_placeholder(pl.Series(["Not provided", "000-000-0000", "NULL", "Null", "0"])).to_list()
    [True, True, True, False, False]
    """
    return cells.str.contains(_PLACEHOLDER) & ~cells.is_in(_PROPER_NAMES)
