"""The prompt that asks a language model for the values on a page."""

from askless.core.errors import InputError, format_names
from askless.core.questions import JsonObject
from askless.tasks.pages.learner import PageExtractor
from askless.tasks.pages.occurrences import list_missing_values
from askless.tasks.pages.questions import PageAnswer, WhichValues
from askless.tasks.prompting import (
    MAX_EXAMPLE_CHARACTERS,
    MAX_ITEM_CHARACTERS,
    PromptFormat,
    build_object_schema,
    read_property,
)


class PagePromptFormat(PromptFormat[WhichValues, PageAnswer, PageExtractor]):
    """Shows a page's text without its markup. Every value of a reply must be on the page."""

    def build_instructions(self) -> str:
        return (
            "You extract fields from the text of a web page. Copy each value exactly, without its "
            "caption. Give an empty list for a field that the page lacks. The form of a reply is "
            f"{{FIELD: [VALUE]}}, with every field.\n\nFields:\n{self.describe_labels()}"
        )

    def build_reply_schema(self) -> JsonObject:
        values: JsonObject = {"type": "array", "items": {"type": "string"}}
        return build_object_schema(dict.fromkeys(self.learner.fields, values))

    def format_answer(self, question: WhichValues, answer: PageAnswer) -> JsonObject:
        return {name: list(map(str, values)) for name, values in answer.items()}

    def parse_reply(self, question: WhichValues, reply: object) -> tuple[WhichValues, object]:
        """A field that a truncated page seems to lack stays unknown."""
        values = {name: read_property(reply, name, list) for name in self.learner.fields}
        answer = self.learner.store.normalize_answer(question, values)
        if (page := self.learner.pool.get_page(question.item)) is None:
            raise InputError("the page can't be parsed")
        if missing := list_missing_values(page, [v for own in answer.values() for v in own]):
            raise InputError(f"the page lacks {format_names(missing)}")
        is_whole = len(page.text) <= MAX_ITEM_CHARACTERS
        return question, {name: own for name, own in answer.items() if own or is_whole}

    def describe_question(self, question: WhichValues, max_characters: int) -> JsonObject:
        return {"text": self._get_text(question)[:max_characters]}

    def list_examples(self) -> dict[WhichValues, PageAnswer]:
        """Return the answers whose values are all in the part of the page that an example shows."""
        examples = {}
        for question, answer in super().list_examples().items():
            text = self._get_text(question)[:MAX_EXAMPLE_CHARACTERS]
            if all(str(value) in text for values in answer.values() for value in values):
                examples[question] = answer
        return examples

    def _get_text(self, question: WhichValues) -> str:
        page = self.learner.pool.get_page(question.item)
        return "" if page is None else page.text


PROMPT_FORMAT = PagePromptFormat
