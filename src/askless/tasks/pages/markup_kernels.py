"""Numba kernels that hash one tag or one text of serialised HTML, given as code points."""

import numba
import numpy as np

from askless.tasks.pages.features import (
    COARSE_SHAPE,
    FIRST_WORD,
    LAST_WORD,
    SHAPE,
    combine_hash,
    hash_text,
)

SPACE, QUOTE, AMPERSAND, SLASH, SEMICOLON, EQUALS, GREATER_THAN = map(ord, ' "&/;=>')
MAX_SHAPE_LENGTH = 6
_DIGIT, _LETTER = map(ord, "0a")
_CLASS, _ID, _HREF = map(hash_text, ("class", "id", "href"))
_DESCRIPTIVE_ATTRIBUTES = tuple(
    map(hash_text, ("itemprop", "property", "rel", "role", "size", "color", "style", "align"))
)
_ASCII_CASE_BIT = 32
_DATA_PREFIX = hash_text("data-")
_WHITESPACE = np.array([chr(code).isspace() for code in range(0x3001)])
_NOT_LETTERS = np.array([not chr(code).isalpha() for code in range(0x3040)])


@numba.njit(cache=True, nogil=True)
def _is_letter(code: int) -> bool:
    return code >= len(_NOT_LETTERS) or not _NOT_LETTERS[code]


@numba.njit(cache=True, nogil=True)
def _is_digit(code: int) -> bool:
    return _DIGIT <= code < _DIGIT + 10


@numba.njit(cache=True, nogil=True)
def _hash_names(markup: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """Hash the words of an attribute value without their numbers, and also only its first word.

    A word in which a letter follows a digit, as in `css-1x9f`, is taken to be generated.
    """
    state = first_state = word = 0
    has_digit = is_generated = False
    for index in range(start, end + 1):
        code = int(markup[index])
        if _is_digit(code):
            has_digit = True
        elif _is_letter(code):
            is_generated |= has_digit
            word = combine_hash(word, code)
        else:
            if word and not is_generated:
                state = combine_hash(state, word)
                first_state = first_state or word
            word, has_digit, is_generated = 0, False, False
    return state, first_state


@numba.njit(cache=True, nogil=True)
def _hash_link_prefix(markup: np.ndarray, start: int, end: int) -> int:
    """Hash a URL up to its first directory or, if it has none, its first parameter."""
    state = 0
    for index in range(start, end):
        code = int(markup[index])
        is_directory = index > start and code == SLASH and markup[index - 1] != SLASH
        if (is_directory and markup[index + 1] != SLASH) or code == EQUALS:
            return state
        state = combine_hash(state, code)
    return 0


@numba.njit(cache=True, nogil=True, boundscheck=True)
def hash_attributes(markup: np.ndarray, index: int) -> tuple[int, int, int, int, int]:
    """Read the attributes that start at `index`.

    Returns
    -------
    tuple of int
        The index of the tag's `>`, and the hashes of the class, of its first word, of the id and
        of the other descriptive attributes. An absent attribute has the hash 0.
    """
    class_hash = class_prefix = id_hash = other_hash = 0
    while markup[index] == SPACE:
        # Only the first character of a name can be "=".
        name, is_data = combine_hash(0, int(markup[index + 1])), False
        index += 2
        while markup[index] != EQUALS:
            name = combine_hash(name, int(markup[index]))
            is_data |= name == _DATA_PREFIX
            index += 1
        start = end = index + 2
        while markup[end] != QUOTE:
            end += 1
        if name == _CLASS:
            class_hash, class_prefix = _hash_names(markup, start, end)
        elif name == _ID:
            id_hash = _hash_names(markup, start, end)[0]
        elif name == _HREF:
            other_hash ^= combine_hash(name, _hash_link_prefix(markup, start, end))
        elif is_data or name in _DESCRIPTIVE_ATTRIBUTES:
            other_hash ^= combine_hash(name, _hash_names(markup, start, end)[0])
        index = end + 1
    return index, class_hash, class_prefix, id_hash, other_hash


@numba.njit(cache=True, nogil=True, boundscheck=True)
def copy_text(
    markup: np.ndarray, start: int, end: int, text: np.ndarray, length: int, needs_space: bool
) -> tuple[int, bool]:
    """Append `markup[start:end]` to `text[:length]`, unescaped and with whitespace collapsed.

    Returns
    -------
    length : int
    needs_space : bool
        Whether a space must precede the next character.
    """
    index = start
    while index < end:
        code = int(markup[index])
        if code == AMPERSAND:  # A serialiser writes only &amp; &lt; &gt; and &nbsp;.
            initial = markup[index + 1]
            if initial == ord("l"):
                code = ord("<")
            elif initial == ord("g"):
                code = GREATER_THAN
            elif initial == ord("n"):
                code = SPACE
            while markup[index] != SEMICOLON:
                index += 1
        index += 1
        if code < len(_WHITESPACE) and _WHITESPACE[code]:
            needs_space = True
            continue
        if needs_space and length:
            text[length] = SPACE
            length += 1
        text[length] = code
        length += 1
        needs_space = False
    return length, needs_space


@numba.njit(cache=True, nogil=True)
def hash_node_text(text: np.ndarray, features: np.ndarray) -> tuple[int, bool]:
    """Write the features of one node's `text`, and return its hash and whether it has a letter."""
    text_hash = shape = shape_length = previous_class = first_class = word = first_word = 0
    has_letter = has_digit = False
    for character in text:
        code = int(character)
        text_hash = combine_hash(text_hash, code)
        character_class = code
        if _is_digit(code):
            character_class, has_digit = _DIGIT, True
        elif _is_letter(code):
            character_class, has_letter = _LETTER, True
        first_class = first_class or character_class
        if code == SPACE:
            first_word, word = first_word or word, 0
            continue
        if character_class != _DIGIT:
            word = combine_hash(word, code)
        elif previous_class != _DIGIT or not word:
            word = combine_hash(word, _DIGIT)
        if character_class != previous_class and shape_length < MAX_SHAPE_LENGTH:
            shape, shape_length = combine_hash(shape, character_class), shape_length + 1
        previous_class = character_class
    features[SHAPE] = shape
    features[COARSE_SHAPE] = first_class * 4 + has_digit * 2 + has_letter
    features[FIRST_WORD] = first_word or word
    features[LAST_WORD] = word
    return text_hash, has_letter


@numba.njit(cache=True, nogil=True)
def hash_caption(text: np.ndarray) -> int:
    """Hash the letters of `text` but a final "s", so that "Author:" equals "AUTHOR(S)"."""
    state = singular_state = 0
    for character in text:
        code = int(character)
        if _is_letter(code):
            code |= _ASCII_CASE_BIT if code <= ord("z") else 0
            singular_state = state if code == ord("s") else combine_hash(state, code)
            state = combine_hash(state, code)
    return singular_state
