"""Convert the span offsets of annotation tools to code points."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

import regex

from askless.core.errors import InputError
from askless.core.spans import Span
from askless.io.json_reader import format_cell


class OffsetUnit(Enum):
    """What a tool counts as one character."""

    CODE_POINT = auto()
    UTF16 = auto()
    GRAPHEME = auto()


@dataclass(frozen=True)
class RawSpan:
    """A span in a tool's own offset unit, with the text that it covers if the file has it."""

    start: int
    end: int
    label: str
    text: str | None = None

    @classmethod
    def from_json(
        cls, start: int | str, end: int | str, label: object, text: object = None
    ) -> Self:
        return cls(
            _parse_offset(start), _parse_offset(end), format_cell(label), format_cell(text) or None
        )


def resolve_spans(text: str, raw_spans: Sequence[RawSpan], default_unit: OffsetUnit) -> list[Span]:
    """Convert spans to code point offsets.

    The unit varies with a tool's version and settings, and with the script that pre-annotated
    the data. A unit is admissible if every span lies within `text` and covers its recorded
    text. The first admissible unit that splits no word is used, or else the first admissible one.

    Parameters
    ----------
    text : str
        The annotated string.
    raw_spans : sequence of RawSpan
        All spans of one annotation.
    default_unit : OffsetUnit
        The tool's usual unit, which is tried first.

    Raises
    ------
    InputError
        If no unit is admissible.
    """
    candidates = []
    for collapse_crlf in (False, True):
        for unit in dict.fromkeys([default_unit, *OffsetUnit]):
            indices = _map_offsets(text, unit, collapse_crlf)
            if all(_fits_text(text, span, indices) for span in raw_spans):
                spans = [Span(indices[s.start], indices[s.end], s.label) for s in raw_spans]
                if all(
                    _is_word_aligned(text, span, raw.text)
                    for span, raw in zip(spans, raw_spans, strict=True)
                ):
                    return spans
                candidates.append(spans)
    if candidates:
        return candidates[0]
    indices = _map_offsets(text, default_unit, collapse_crlf=False)
    span = next(span for span in raw_spans if not _fits_text(text, span, indices))
    expected = f"cover {span.text!r} in" if span.text else "lie within"
    raise InputError(
        f"the span {span.start}-{span.end} ({span.label}) doesn't {expected} {text[:200]!r}"
    )


def _parse_offset(value: int | str) -> int:
    """Parse an integer, which pandas may have written as ``11.0``."""
    return int(str(value).removesuffix(".0"))


def _map_offsets(text: str, unit: OffsetUnit, collapse_crlf: bool) -> dict[int, int]:
    """Map each valid offset to a code point index. Browsers may count CRLF as one character."""
    pattern = r"\X" if unit is OffsetUnit.GRAPHEME else r"(?s)\r\n|." if collapse_crlf else "(?s)."
    indices, offset, index = {0: 0}, 0, 0
    for character in regex.findall(pattern, text):
        offset += 2 if unit is OffsetUnit.UTF16 and character > "\uffff" else 1
        index += len(character)
        indices[offset] = index
    return indices


def _fits_text(text: str, span: RawSpan, indices: dict[int, int]) -> bool:
    if span.start >= span.end or span.start not in indices or span.end not in indices:
        return False
    covered = text[indices[span.start] : indices[span.end]]
    return span.text is None or _remove_whitespace(covered) == _remove_whitespace(span.text)


def _remove_whitespace(text: str) -> str:
    # Label Studio records a line break as a backslash and an "n".
    return regex.sub(r"\s|\\n", "", text)


def _is_word_aligned(text: str, span: Span, recorded_text: str | None) -> bool:
    covered = text[span.start : span.end]
    if covered not in (covered.strip(), recorded_text):  # unrecorded whitespace at an edge
        return False
    return not any(
        0 < index < len(text) and text[index - 1 : index + 1].isalnum()
        for index in (span.start, span.end)
    )
