"""The terminal prompt of a question about spans."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from askless.console.output import print_message
from askless.console.prompts import Answers, Prompt, PromptCard
from askless.core.errors import InputError, lookup_option
from askless.core.spans import Span
from askless.sequence.questions import SpanQuestion
from askless.tasks.spans.cards import SpanCardContent, SpanHints

NO_FIELD = "-"
SEPARATORS = frozenset(",;")
"""The tokens that a span loses at the end where an edit has cut it."""

_EDIT = re.compile(r"(?P<first>\d{1,6})(?:-(?P<last>\d{1,6}))?\s+(?P<field>.+)")


class SpanPrompt(Prompt):
    """Numbered tokens and a draft of their spans, which lines edit until one accepts it."""

    usage = "Enter accepts; 2-4 street, 5 city sets fields; 6 - clears; ? accepts a part"
    label_noun = "field"

    def __init__(self, card: PromptCard) -> None:
        content = SpanCardContent.model_validate(card.content)
        self._question = cast(SpanQuestion, card.question)
        self._heading = self._text = content.text
        self._token_bounds = content.token_bounds
        self._labels = [label.key for label in card.schema.list_labels()]
        self._spans = _get_initial_spans(card)

    def format_card(self) -> str:
        tokens = (
            f"{number}:{self._text[start:end]}"
            for number, (start, end) in enumerate(self._token_bounds, 1)
        )
        spans = [f"  {span.label}: {self._text[span.start : span.end]}" for span in self._spans]
        placeholder = f"  nothing is marked; the {self.label_noun}s are {', '.join(self._labels)}"
        return "\n".join([self._heading, "  ".join(tokens), *(spans or [placeholder])])

    def handle_line(self, line: str) -> Answers | None:
        if line in ("", "?"):
            return [(replace(self._question, partial=line == "?"), self._spans)]
        # An invalid edit leaves the draft unchanged, so all are parsed first.
        for start, end, field in [self._parse_edit(part.strip()) for part in line.split(",")]:
            spans = [part for span in self._spans for part in self._cut_span(span, start, end)]
            if field in self._labels:
                spans.append(Span(start, end, field))
            self._spans = sorted(spans)
        print_message(self.format_card())
        return None

    def _parse_edit(self, text: str) -> tuple[int, int, str]:
        """Return the start offset, the end offset and the field of an edit such as "2-4 city"."""
        token_count, edit = len(self._token_bounds), _EDIT.fullmatch(text)
        if edit is not None:
            first, last = int(edit["first"]), int(edit["last"] or edit["first"])
            if 1 <= first <= last <= token_count:
                lookup_option(
                    self.label_noun, edit["field"], dict.fromkeys([*self._labels, NO_FIELD])
                )
                start, end = self._token_bounds[first - 1][0], self._token_bounds[last - 1][1]
                return start, end, edit["field"]
        raise InputError(
            f"expected tokens from 1 to {token_count} and a {self.label_noun}, "
            f"as in: 2-4 {self._labels[0]}"
        )

    def _cut_span(self, span: Span, start: int, end: int) -> list[Span]:
        """Return the parts of `span` that lie outside the offsets `start` to `end`."""
        if span.end <= start or end <= span.start:
            return [span]
        bounds = [
            (left, right)
            for left, right in self._token_bounds
            if span.start < right and left < span.end and self._text[left:right] not in SEPARATORS
        ]
        parts = []
        if ends := [right for _, right in bounds if right <= start]:
            parts.append(Span(span.start, ends[-1], span.label))
        if starts := [left for left, _ in bounds if left >= end]:
            parts.append(Span(starts[0], span.end, span.label))
        return parts


def _get_initial_spans(card: PromptCard) -> list[Span]:
    """Return the previous answer's spans, or else the suggested ones."""
    if card.previous_answers:
        answers = [cast(Sequence[Span], answer) for _, answer in card.previous_answers]
        return sorted({span for spans in answers for span in spans})
    if card.hints is None:
        return []
    return [Span(*span) for span in SpanHints.model_validate(card.hints).spans]
