"""The conversion of answers about documents to labelled passages."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from askless.core.spans import Span
from askless.sequence.passages import Passage, split_passages
from askless.sequence.span_store import Parse
from askless.tasks.entities.store import EntityStore, KnownMentions


class LabelledPassage(NamedTuple):
    """A passage, and its known spans with offsets from its start."""

    passage: Passage
    parse: Parse


def list_labelled_passages(store: EntityStore, max_characters: int) -> list[LabelledPassage]:
    """Return the passages that are complete or have a known mention, ordered by item.

    Beyond `max_characters`, complete passages and those of the latest answers take precedence.
    """
    selected: list[tuple[int, LabelledPassage]] = []
    partial: list[tuple[int, LabelledPassage]] = []
    remaining = max_characters
    for index in dict.fromkeys(question.item for question in reversed(store.answers)):
        for entry in _label_passages(store.texts[index], store.get_known_mentions(index)):
            if not entry.parse.is_complete:
                partial.append((index, entry))
            elif remaining > 0:
                selected.append((index, entry))
                remaining -= entry.passage.end - entry.passage.start
        if remaining <= 0:
            break
    for index, entry in partial:
        if remaining > 0:
            selected.append((index, entry))
            remaining -= entry.passage.end - entry.passage.start
    return [
        entry for _, entry in sorted(selected, key=lambda pair: (pair[0], pair[1].passage.start))
    ]


def _label_passages(text: str, known: KnownMentions) -> Iterator[LabelledPassage]:
    """A span that crosses a boundary is clipped, since each passage is a sequence of its own."""
    boundaries = {offset for _, *offsets in split_passages(text) for offset in offsets}
    for start, end in pairwise(sorted(boundaries.union(*known.complete_ranges))):
        first = bisect_right(known.spans, start, key=lambda span: span.end)
        last = bisect_right(known.spans, end - 1, key=lambda span: span.start)
        spans = tuple(
            Span(max(span.start, start) - start, min(span.end, end) - start, span.label)
            for span in known.spans[first:last]
        )
        if (is_complete := known.is_complete(start, end)) or spans:
            yield LabelledPassage(Passage(text, start, end), Parse(spans, is_complete))
