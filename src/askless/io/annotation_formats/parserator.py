"""Read the training XML of parserator, usaddress and probablepeople."""

from collections.abc import Iterator
from xml.etree import ElementTree

from askless.core import limits
from askless.core.spans import Span
from askless.io.annotation_formats.records import ImportedRecord
from askless.io.source import FileSource

_NULL_TAG = "Null"


def read_records(source: FileSource) -> Iterator[ImportedRecord]:
    """Read one record per child of the root. Adjacent tokens with one tag make one span."""
    content = source.read_bytes(limits.MAX_DOCUMENT_BYTES)
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise source.create_error("it declares XML entities, which askless doesn't expand")
    try:
        root = ElementTree.fromstring(content)
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise source.create_error(f"it isn't XML ({error})") from None
    for row, sequence in enumerate(root, 1):
        tokens, spans, start = list[str](), list[Span](), 0
        for element in sequence:
            if token := (element.text or "").strip():
                continues_span = spans and spans[-1].label == element.tag
                span_start = spans.pop().start if continues_span else start
                spans.append(Span(span_start, start + len(token), element.tag))
                tokens.append(token)
                start += len(token) + 1
        if tokens:
            text = " ".join(tokens)
            spans = [span for span in spans if span.label != _NULL_TAG]
            yield ImportedRecord(row, {"text": text}, text=text, spans=spans, normalized=True)
