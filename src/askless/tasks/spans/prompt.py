"""The prompt that asks a language model for the spans of a text, by their values."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any

from askless.core.learner import Learner
from askless.core.questions import JsonObject
from askless.sequence.questions import SpanQuestion
from askless.sequence.span_import import locate_values
from askless.sequence.span_store import Spans
from askless.tasks.prompting import (
    MAX_EXAMPLE_CHARACTERS,
    MAX_ITEM_CHARACTERS,
    PromptFormat,
    build_choice_schema,
    build_object_schema,
    read_property,
)


class SpanPromptFormat(PromptFormat[SpanQuestion, Spans, Learner[Any, Spans]]):
    """A reply quotes each span, since language models can't count offsets."""

    @abstractmethod
    def describe_goal(self) -> str:
        """Return the first sentences of the instructions."""

    def build_instructions(self) -> str:
        return (
            f"{self.describe_goal()} Copy each part exactly from the text, in order, once for each "
            'occurrence. The form of a reply is {"spans": [{"text": PART, "label": LABEL}]}.'
            f"\n\nLabels:\n{self.describe_labels()}"
        )

    def build_reply_schema(self) -> JsonObject:
        label = build_choice_schema(entry.key for entry in self.task.schema.list_labels())
        span = build_object_schema({"text": {"type": "string"}, "label": label})
        return build_object_schema({"spans": {"type": "array", "items": span}})

    def format_answer(self, question: SpanQuestion, answer: Spans) -> JsonObject:
        text = self._get_text(question)
        return {"spans": [{"text": text[s.start : s.end], "label": s.label} for s in answer]}

    def parse_reply(self, question: SpanQuestion, reply: object) -> tuple[SpanQuestion, object]:
        """A reply about a truncated text is a partial answer."""
        text = self._get_text(question)
        values = [
            (read_property(span, "text", str).strip(), read_property(span, "label", str))
            for span in read_property(reply, "spans", list)
        ]
        spans = locate_values(text[:MAX_ITEM_CHARACTERS], [pair for pair in values if pair[0]])
        return replace(question, partial=len(text) > MAX_ITEM_CHARACTERS), spans

    def describe_question(self, question: SpanQuestion, max_characters: int) -> JsonObject:
        return {"text": self._get_text(question)[:max_characters]}

    def list_examples(self) -> dict[SpanQuestion, Spans]:
        examples = super().list_examples().items()
        return {q: a for q, a in examples if len(self._get_text(q)) <= MAX_EXAMPLE_CHARACTERS}

    def _get_text(self, question: SpanQuestion) -> str:
        return "".join(self.task.items.get_cells(question.item).values())
