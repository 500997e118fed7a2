"""The terminal prompt of the entities task."""

from askless.console.prompts import PromptCard
from askless.core.spans import Span
from askless.tasks.entities.cards import PassageCardContent
from askless.tasks.spans.terminal import SpanPrompt


class PassagePrompt(SpanPrompt):
    """The numbered tokens of a passage, under the passage in its context."""

    usage = "Enter accepts; 2-4 person, 7 place marks mentions; 6 - clears; ? accepts a part"
    label_noun = "label"

    def __init__(self, card: PromptCard) -> None:
        super().__init__(card)
        content = PassageCardContent.model_validate(card.content)
        (start, end), offset, text = content.passage, content.offset, content.text
        self._heading = text
        if end - start < content.document_length:
            self._heading = f"{text[:start]}>>> {text[start:end].strip()} <<< {text[end:]}".strip()
        # The padding gives the text the document's offsets.
        self._text = " " * offset + text
        self._token_bounds = [
            (left + offset, right + offset)
            for left, right in content.token_bounds
            if left < end and start < right
        ]

    def _cut_span(self, span: Span, start: int, end: int) -> list[Span]:
        """An edit replaces each mention that it touches."""
        return [span] if span.end <= start or end <= span.start else []
