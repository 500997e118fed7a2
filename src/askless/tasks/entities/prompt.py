"""The prompt that asks a language model for the mentions in a passage."""

from typing import Any, cast

from askless.core.learner import Learner
from askless.core.questions import JsonObject
from askless.core.spans import Span
from askless.sequence.questions import SpanQuestion
from askless.sequence.span_store import Spans
from askless.tasks.entities.questions import WhichEntities
from askless.tasks.prompting import MAX_EXAMPLE_CHARACTERS
from askless.tasks.spans.prompt import SpanPromptFormat


class EntityPromptFormat(SpanPromptFormat):
    """Shows one passage, so that a long document is neither truncated nor sent whole."""

    def describe_goal(self) -> str:
        return "You list the mentions of entities in a text. A text may have none."

    def select_questions(self, learner: Learner[Any, Spans], count: int) -> list[SpanQuestion]:
        return learner.ask_batch(count)

    def list_examples(self) -> dict[SpanQuestion, Spans]:
        return {
            question: answer
            for question, answer in self.learner.answers.items()
            if not question.partial and len(self._get_text(question)) <= MAX_EXAMPLE_CHARACTERS
        }

    def format_answer(self, question: SpanQuestion, answer: Spans) -> JsonObject:
        passage = cast(WhichEntities, question)
        return super().format_answer(
            question, _shift_spans(passage.select_spans(answer), -(passage.start or 0))
        )

    def parse_reply(self, question: SpanQuestion, reply: object) -> tuple[SpanQuestion, object]:
        answered, spans = super().parse_reply(question, reply)
        return answered, _shift_spans(cast(Spans, spans), cast(WhichEntities, question).start or 0)

    def _get_text(self, question: SpanQuestion) -> str:
        passage = cast(WhichEntities, question)
        return super()._get_text(question)[passage.start : passage.end]


def _shift_spans(spans: Spans, distance: int) -> Spans:
    return tuple(Span(max(s.start + distance, 0), s.end + distance, s.label) for s in spans)


PROMPT_FORMAT = EntityPromptFormat
