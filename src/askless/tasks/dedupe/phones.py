"""Compare phone numbers that are written with or without a country code or trunk prefix."""

import polars as pl

# Country calling codes form a prefix code: those not listed with one or two digits have three.
_COUNTRY_CODE = r"[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|[2-9]\d\d"
_TRUNK_PREFIXES = {"7": "8", "36": "6", "370": "8", "375": "80"}
"""By country code, the trunk prefixes that remain after leading zeros are removed."""


def normalize_phone_numbers(column: pl.Series) -> pl.Series:
    """Reduce each cell to its national number, preceded by its prefix and a space if it has one.

    Parameters
    ----------
    column : polars.Series
        Strings.

    Returns
    -------
    polars.Series
        Strings without punctuation, international call prefixes and leading zeros.

    Examples
    --------
    >>> normalize_phone_numbers(pl.Series(["+44 (0)20 7946 0958", "020 7946 0958"])).to_list()
    ['44 2079460958', '2079460958']
    """
    if column.str.contains(r"\+|\.0$").any():
        column = column.str.replace(r"\.0$", "").str.replace(r"^[^\d+]*\+", "00")
    digits = column.str.replace_all(r"\D", "")
    if not digits.str.contains(r"^(00|\d{11})").any():  # No number has a prefix.
        return digits.str.strip_chars_start("0")
    digits = digits.str.replace(r"^011(\d{10,})$", "00$1")
    digits = digits.str.replace(r"^8(\d{10})$", "8 $1")
    # A long number without a trunk prefix starts with a country code, even without a plus sign.
    digits = digits.str.replace(r"^([1-9]\d{10,})$", "00$1")
    digits = digits.str.replace(rf"^00+({_COUNTRY_CODE})0*(\d{{6,}})$", "$1 $2")
    return digits.str.strip_chars_start("0")


def is_same_phone_number(left: str, right: str) -> bool:
    """Return whether two normalized numbers differ at most by a prefix that one of them omits.

    Examples
    --------
    >>> is_same_phone_number("33 612345678", "612345678")
    True
    >>> is_same_phone_number("33 612345678", "34 612345678")
    False
    """
    left_digits, right_digits = left.replace(" ", ""), right.replace(" ", "")
    return left_digits in _list_dialing_forms(right) or right_digits in _list_dialing_forms(left)


def _list_dialing_forms(number: str) -> tuple[str, str, str]:
    prefix, _, national_number = number.rpartition(" ")
    trunk_prefix = _TRUNK_PREFIXES.get(prefix, "")
    return prefix + national_number, trunk_prefix + national_number, national_number
