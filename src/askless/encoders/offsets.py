"""Align tokens with the characters of their text, which `tokenizers` 1.0 doesn't report."""

import unicodedata
from collections.abc import Sequence
from itertools import groupby

import numpy as np
import regex
from numpy.typing import NDArray

_PRINTABLE_BYTES = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_BY_SYMBOL = {chr(value): value for value in _PRINTABLE_BYTES} | {
    chr(256 + index): value
    for index, value in enumerate(sorted(set(range(256)) - set(_PRINTABLE_BYTES)))
}
"""The alphabet in which byte-level vocabularies are written."""
_IGNORED = regex.compile(r"[\s\p{Cc}\p{Cf}\p{Co}\ufffd▁]")
_MARK = regex.compile(r"\p{Mn}")
_WORD = regex.compile(r"[\p{P}\p{Han}]|[^\s\p{P}\p{Han}]+")


def align_byte_tokens(text: str, tokens: Sequence[str | None]) -> NDArray[np.int64]:
    """Return the offsets of byte-level tokens. See `align_tokens`."""
    pieces = [
        None if token is None else bytes(_BYTE_BY_SYMBOL.get(symbol, 32) for symbol in token)
        for token in tokens
    ]
    return _align_pieces(
        text,
        [character.encode().strip() for character in text],
        [piece and b"".join(piece.split()) for piece in pieces],
    )


def align_tokens(
    text: str, tokens: Sequence[str | None], strips_accents: bool
) -> NDArray[np.int64]:
    """Return each token's start and end in `text`, in code points, without whitespace.

    Text and tokens are compared after removing the differences that normalisers introduce.

    Parameters
    ----------
    text : str
    tokens : Sequence[str or None]
        Without continuation prefixes. None stands for the unknown token.
    strips_accents : bool
        Whether the tokenizer removes combining marks.

    Returns
    -------
    numpy.ndarray
        Shape (tokens, 2). A token that is only whitespace has an empty span.
    """

    def fold(string: str) -> bytes:
        folded = _IGNORED.sub("", unicodedata.normalize("NFKD", string).casefold())
        return (_MARK.sub("", folded) if strips_accents else folded).encode()

    folded_characters = {character: fold(character) for character in set(text)}
    offsets = _align_pieces(
        text,
        [folded_characters[character] for character in text],
        [None if token is None else fold(token) for token in tokens],
    )
    for span in offsets if strips_accents else ():
        while span[0] < span[1] and _MARK.match(text, span[1]):
            span[1] += 1
    return offsets


def _align_pieces(
    text: str, characters: list[bytes], pieces: list[bytes | None]
) -> NDArray[np.int64]:
    content = b"".join(characters)
    indices = [index for index, character in enumerate(characters) for _ in character]
    spans: list[tuple[int, int]] = []
    cursor = end = unknown_count = 0
    rows = [row for row, piece in enumerate(pieces) if piece != b""]
    for is_unknown, group in groupby((pieces[row] for row in rows), lambda piece: piece is None):
        run = [piece or b"" for piece in group]
        if is_unknown:
            unknown_count = len(run)
            continue
        if unknown_count:
            # The whole run is searched for, as its first piece may occur in an unknown word too.
            cursor = max(content.find(b"".join(run), cursor + unknown_count), cursor)
            stop = indices[cursor] if cursor < len(indices) else len(text)
            spans += _split_unknown(text, end, stop, unknown_count)
            unknown_count = 0
        for piece in run:
            if (start := content.find(piece, cursor)) < 0:
                spans.append((end, end))
                continue
            cursor = start + len(piece)
            spans.append((indices[start], end := indices[cursor - 1] + 1))
    spans += _split_unknown(text, end, len(text), unknown_count)
    offsets = np.zeros((len(pieces), 2), np.int64)
    offsets[rows] = np.reshape(spans, (-1, 2))
    return offsets


def _split_unknown(text: str, start: int, stop: int, token_count: int) -> list[tuple[int, int]]:
    """Give each of `token_count` consecutive unknown tokens a word of `text[start:stop]`."""
    if not token_count:
        return []
    words = [match.span() for match in _WORD.finditer(text, start, stop)] or [(start, start)]
    spans = [words[min(index, len(words) - 1)] for index in range(token_count)]
    if stop < len(text):  # or else the remaining words may have been truncated
        spans[-1] = spans[-1][0], words[-1][1]
    return spans
