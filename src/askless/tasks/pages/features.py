"""The categorical features of a text node. Each is one column of 62-bit hashes.

Model files store the column indices and the hashes, so features may only be appended.
"""

import numba

HASH_MASK = (1 << 62) - 1
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D

(
    TAG_PATH,
    CLASS_PATH,
    INDEXED_PATH,
    BLOCK_PATH,
    PARENT_TAG,
    PARENT,
    TWO_ANCESTORS,
    THREE_ANCESTORS,
    PARENT_ATTRIBUTES,
    NEAREST_CLASS,
    CLASS_PREFIX,
    NEAREST_ID,
    RELATIVE_PATH,
    INDEX_IN_BLOCK,
    PARENT_INDEX,
    BLOCK_INDEX,
    ROW_INDEX,
    COLUMN_HEADER,
    SHAPE,
    COARSE_SHAPE,
    FIRST_WORD,
    LAST_WORD,
    CAPTION,
    CAPTION_DISTANCE,
    HEADING,
    PREVIOUS_TEXT,
    NEXT_CAPTION,
    NEXT_TEXT,
    PREVIOUS_ELEMENT,
    NEXT_ELEMENT,
    PATH_OCCURRENCE,
    IS_TEMPLATE,
    IS_IN_TITLE,
) = range(33)
FEATURE_COUNT = IS_IN_TITLE + 1

# The columns of a page's layout matrix, which has a row for each text node.
START, END, MARKUP_START, MARKUP_END, GAP, COMMON_DEPTH, BLOCK_DEPTH, FLAGS = range(8)
TEXT_HASH, CAPTION_HASH, LAYOUT_WIDTH = range(FLAGS + 1, FLAGS + 4)

# The values of GAP: the strongest kind of tag between a text node and the previous one.
FORMATTING_GAP, INLINE_GAP, LINE_GAP, BLOCK_GAP = range(4)

# The bits of FLAGS.
HAS_LETTER, IS_CAPTION, IS_HEADING, IS_TITLE = 1, 2, 4, 8


@numba.njit(cache=True, nogil=True)
def combine_hash(state: int, value: int) -> int:
    """Return the hash of `value` appended to `state`. Python computes the same as numba."""
    state = ((state ^ value) * _HASH_MULTIPLIER + 1) & HASH_MASK
    return state ^ (state >> 29)


def hash_text(text: str) -> int:
    """Return the hash that the kernels compute for `text`."""
    state = 0
    for character in text:
        state = combine_hash.py_func(state, ord(character))
    return state
