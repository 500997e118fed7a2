"""The character classes that tokenization and token shapes use."""

import unicodedata

import numpy as np
import regex

from askless.features.tfidf import UNSPACED_SCRIPTS

SPACE, PUNCTUATION, DIGIT, LOWERCASE, UPPERCASE, UNSPACED, COMBINING = range(1, 8)
"""PUNCTUATION includes symbols. UNSPACED is a letter of a script that is written without spaces."""

_UNCLASSIFIED = 0
_CODE_POINT_COUNT = 0x110000
_UNSPACED_PATTERN = regex.compile(f"[{UNSPACED_SCRIPTS}]")

# Lookup tables, filled on the first occurrence of each code point.
_CLASSES = np.zeros(_CODE_POINT_COUNT, np.int8)
_LOWERCASE_CODE_POINTS = np.zeros(_CODE_POINT_COUNT, np.int32)


def classify_character(character: str) -> int:
    """Return the class of one character."""
    if character.isspace():
        return SPACE
    match unicodedata.category(character)[0]:
        case "L" if _UNSPACED_PATTERN.match(character):
            return UNSPACED
        case "L":
            return UPPERCASE if character.isupper() else LOWERCASE
        case "N":
            return DIGIT
        case "M":
            return COMBINING
    return PUNCTUATION


def classify_code_points(code_points: np.ndarray) -> np.ndarray:
    """Return the class of each code point."""
    classes = _CLASSES[code_points]
    new_code_points = np.unique(code_points[classes == _UNCLASSIFIED]).tolist()
    for code_point in new_code_points:
        # Other threads take a class as proof that both tables are filled, so it is written last.
        _LOWERCASE_CODE_POINTS[code_point] = ord(chr(code_point).lower()[0])
        _CLASSES[code_point] = classify_character(chr(code_point))
    return _CLASSES[code_points] if new_code_points else classes


def lowercase_code_points(code_points: np.ndarray) -> np.ndarray:
    """Return the lower case of code points that `classify_code_points` has seen."""
    return _LOWERCASE_CODE_POINTS[code_points]
