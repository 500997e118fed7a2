"""Read and write CoNLL: a token and its tag on each line, and a blank line after each sentence."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from askless.core import limits
from askless.core.spans import Span
from askless.io.annotation_formats.records import ImportedRecord
from askless.io.source import FileSource

SUFFIXES = (".conll", ".iob", ".iob2", ".bio")

_DOCUMENT_MARKER = "-DOCSTART-"
_OUTSIDE_TAG = "O"
_TAG = re.compile(r"([BIELSU])-(.+)")
_CONTINUING_PREFIXES = "IEL"
_CLOSING_PREFIXES = "ELSU"
_COMMENT = re.compile(r"#(\s[^\t]*)?")

type _Line = tuple[int, str]


def read_records(source: FileSource) -> Iterator[ImportedRecord]:
    """Read one record per sentence, whose text is its tokens joined by spaces.

    The first column is the token and the last its tag, in IOB1, IOB2, BIOES or BILOU. Columns are
    separated by tabs or, on a line without a tab, by spaces.
    """
    lines = enumerate((line.strip() for line in source.read_lines(limits.MAX_DOCUMENT_BYTES)), 1)
    for has_token, group in groupby(lines, lambda entry: _has_token(entry[1])):
        if has_token:
            yield _parse_sentence(source, list(group))


def format_sentence(
    text: str, token_bounds: Sequence[tuple[int, int]], spans: Sequence[Span]
) -> str:
    """Return tab-separated IOB2 lines and a blank line. No token may cross a span's boundary."""
    lines, remaining, previous = [], sorted(spans, reverse=True), None
    for start, end in token_bounds:
        while remaining and remaining[-1].end <= start:
            remaining.pop()
        span = remaining[-1] if remaining and remaining[-1].start < end else None
        tag = _OUTSIDE_TAG
        if span is not None:
            tag = f"{'I' if span is previous else 'B'}-{' '.join(span.label.split())}"
        lines.append(f"{text[start:end]}\t{tag}\n")
        previous = span
    return "".join(lines) + "\n"


def _split_columns(line: str) -> list[str]:
    return [column.strip() for column in line.split("\t" if "\t" in line else " ")]


def _has_token(line: str) -> bool:
    """A line that starts with # is a comment, unless it ends with a tag."""
    if not line or line.startswith(_DOCUMENT_MARKER):
        return False
    tag = _split_columns(line)[-1]
    return not _COMMENT.fullmatch(line) or tag == _OUTSIDE_TAG or bool(_TAG.fullmatch(tag))


def _parse_sentence(source: FileSource, lines: Sequence[_Line]) -> ImportedRecord:
    tokens, spans, offset, is_open = [], list[Span](), 0, False
    for line_number, line in lines:
        token, *others = _split_columns(line)
        match = _TAG.fullmatch(others[-1]) if others else None
        if match is None and others[-1:] != [_OUTSIDE_TAG]:
            raise source.create_error(
                f"expected a token and then a tag such as O or B-person, not {line[:200]!r}",
                line_number,
            )
        if match is not None:
            prefix, label = match.groups()
            continues = is_open and prefix in _CONTINUING_PREFIXES and spans[-1].label == label
            spans.append(
                Span(spans.pop().start if continues else offset, offset + len(token), label)
            )
        is_open = match is not None and match[1] not in _CLOSING_PREFIXES
        tokens.append(token)
        offset += len(token) + 1
    text = " ".join(tokens)
    return ImportedRecord(lines[0][0], {"text": text}, text=text, spans=spans)
