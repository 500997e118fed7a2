"""The hashed features of tokens: one for each template.

Model files store these hashes, so a change to any value here changes the file format.
"""

from enum import IntEnum

import numba
import numpy as np

from askless.sequence.character_classes import DIGIT, SPACE


class Template(IntEnum):
    """A feature template. A gap is the first four characters between two tokens."""

    WORD = 0
    SHAPE = 1
    GAP_AFTER = 2
    GAP_BEFORE = 3
    SUFFIX = 4
    PREFIX = 5
    RELATIVE_POSITION = 6
    ENCLOSURE = 7
    """Whether the token is inside brackets, and whether it is inside quotation marks."""
    PREVIOUS_WORD = 8
    NEXT_WORD = 9
    SHAPE_AND_GAP = 10
    LEFT_SHAPE_BIGRAM = 11
    RIGHT_SHAPE_BIGRAM = 12
    SENTENCE_INDEX = 13
    INDEX_FROM_START = 14
    INDEX_FROM_END = 15
    BOTH_GAPS = 16
    SECOND_PREVIOUS_WORD = 17
    SECOND_NEXT_WORD = 18


TEMPLATE_COUNT = len(Template)

_TEMPLATE_BITS = 5
_PADDING = 2
"""The number of empty context entries on either side of a text's tokens."""
_MAX_GAP_LENGTH = 4
_MAX_INDEX = 4
_SHAPE_LENGTH_RADIX = 16
"""A shape modulo this is the token's capped length, and the quotient is its character classes."""
_OPENING_BRACKETS = tuple(map(ord, "(["))
_CLOSING_BRACKETS = tuple(map(ord, ")]"))
_QUOTATION_MARKS = tuple(map(ord, '"«»“”„'))
_PERIOD, _ZERO = ord("."), ord("0")
_CENTURIES = (18, 19, 20)


def get_templates(feature_hashes: np.ndarray) -> np.ndarray:
    """Return the template of each feature, which is stored in its lowest bits."""
    return feature_hashes & (1 << _TEMPLATE_BITS) - 1


@numba.njit(cache=True, nogil=True)
def compute_token_features(
    code_points: np.ndarray,
    classes: np.ndarray,
    text_offsets: np.ndarray,
    token_offsets: np.ndarray,
    bounds: np.ndarray,
) -> np.ndarray:
    """Compute the features of all tokens of some concatenated texts.

    Parameters
    ----------
    code_points, classes : ndarray of shape (character_count,)
        The lower-case code point and the class of each character.
    text_offsets, token_offsets : ndarray of shape (text_count + 1,)
        The first character and the first token of each text.
    bounds : ndarray of shape (token_count, 2)
        The start and end of each token within its text.

    Returns
    -------
    ndarray of shape (token_count, TEMPLATE_COUNT)
    """
    features = np.empty((len(bounds), TEMPLATE_COUNT), np.int64)
    words, shapes, gaps = np.zeros((3, len(bounds) + 2 * _PADDING), np.int64)
    for text_index in range(len(text_offsets) - 1):
        text_start, first_token = text_offsets[text_index], token_offsets[text_index]
        token_count = token_offsets[text_index + 1] - first_token
        gap_start, bracket_depth, is_quoted, sentence_index = text_start, 0, 0, 0
        for index in range(token_count):
            slot, row = index + _PADDING, features[first_token + index]
            start = text_start + bounds[first_token + index, 0]
            end = text_start + bounds[first_token + index, 1]
            # A period after one or two characters marks an initial or an abbreviation.
            follows_long_token = shapes[slot - 1] % _SHAPE_LENGTH_RADIX > 2
            for offset in range(gap_start, start):
                code_point = code_points[offset]
                if code_point in _OPENING_BRACKETS:
                    bracket_depth = 1
                elif code_point in _CLOSING_BRACKETS:
                    bracket_depth = 0
                elif code_point in _QUOTATION_MARKS:
                    is_quoted ^= 1
                elif code_point == _PERIOD and follows_long_token and classes[offset + 1] == SPACE:
                    sentence_index += 1
            words[slot] = _hash_range(code_points, start, end)
            shapes[slot] = _encode_shape(code_points, classes, start, end)
            gaps[slot] = _hash_gap(code_points, gap_start, start) + (index == 0)
            row[Template.SUFFIX] = _hash_range(code_points, max(start, end - 3), end)
            row[Template.PREFIX] = _hash_prefix(code_points, start, end, classes[start] == DIGIT)
            row[Template.ENCLOSURE] = bracket_depth + 2 * is_quoted
            row[Template.SENTENCE_INDEX] = min(sentence_index, _MAX_INDEX)
            gap_start = end
        end_slot = token_count + _PADDING
        words[end_slot] = words[end_slot + 1] = shapes[end_slot] = 0
        gaps[end_slot] = _hash_gap(code_points, gap_start, text_offsets[text_index + 1]) + 1
        for index in range(token_count):
            slot, row = index + _PADDING, features[first_token + index]
            gap_before, gap_after = gaps[slot], gaps[slot + 1]
            class_shape = shapes[slot] // _SHAPE_LENGTH_RADIX
            row[Template.WORD] = words[slot]
            row[Template.SHAPE] = shapes[slot]
            row[Template.GAP_AFTER] = gap_after
            row[Template.GAP_BEFORE] = gap_before
            # The eighth of the text that holds the token's midpoint.
            row[Template.RELATIVE_POSITION] = (8 * index + 4) // token_count
            row[Template.PREVIOUS_WORD] = words[slot - 1]
            row[Template.NEXT_WORD] = words[slot + 1]
            row[Template.SECOND_PREVIOUS_WORD] = words[slot - 2]
            row[Template.SECOND_NEXT_WORD] = words[slot + 2]
            row[Template.SHAPE_AND_GAP] = _combine_hashes(shapes[slot], gap_after)
            row[Template.LEFT_SHAPE_BIGRAM] = _combine_hashes(
                _combine_hashes(shapes[slot - 1], gap_before), class_shape
            )
            row[Template.RIGHT_SHAPE_BIGRAM] = _combine_hashes(
                _combine_hashes(class_shape, gap_after), shapes[slot + 1]
            )
            row[Template.INDEX_FROM_START] = min(index, _MAX_INDEX)
            row[Template.INDEX_FROM_END] = min(token_count - 1 - index, _MAX_INDEX)
            row[Template.BOTH_GAPS] = _combine_hashes(gap_before, gap_after)
            for template in range(TEMPLATE_COUNT):
                high_bits = _combine_hashes(template, row[template]) >> _TEMPLATE_BITS
                row[template] = high_bits << _TEMPLATE_BITS | template
    return features


@numba.njit(cache=True, nogil=True, inline="always")
def _encode_shape(code_points: np.ndarray, classes: np.ndarray, start: int, end: int) -> int:
    """Pack a token's capped length, whether it is a year, and its first and last class."""
    length, is_number = end - start, classes[start] == DIGIT
    is_year = (
        is_number
        and length == 4
        and 10 * (code_points[start] - _ZERO) + code_points[start + 1] - _ZERO in _CENTURIES
    )
    class_shape = is_year + 2 * (classes[start] + 8 * classes[end - 1])
    return min(length, 6 if is_number else 4) + _SHAPE_LENGTH_RADIX * class_shape


@numba.njit(cache=True, nogil=True, inline="always")
def _hash_prefix(code_points: np.ndarray, start: int, end: int, is_number: bool) -> int:
    if is_number:
        return _hash_range(code_points, start, min(end, start + 2)) + end - start
    return _hash_range(code_points, start, min(end, start + 4))


@numba.njit(cache=True, nogil=True, inline="always")
def _hash_gap(code_points: np.ndarray, start: int, end: int) -> int:
    return _hash_range(code_points, start, min(end, start + _MAX_GAP_LENGTH))


@numba.njit(cache=True, nogil=True)
def _hash_range(code_points: np.ndarray, start: int, end: int) -> int:
    """Return the polynomial hash of `code_points[start:end]`, modulo 2**64."""
    value = 7
    for offset in range(start, end):
        value = value * 1_000_003 + code_points[offset]
    return value


@numba.njit(cache=True, nogil=True)
def _combine_hashes(first: int, second: int) -> int:
    value = (first * 0x1E3779B97F4A7C15 + second) * 0x3F58476D1CE4E5B9
    return value ^ (value >> 29)
