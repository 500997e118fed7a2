"""The prompt that asks a language model for the fields of a string."""

from askless.tasks.spans.prompt import SpanPromptFormat


class FieldPromptFormat(SpanPromptFormat):
    """Asks for the whole parse of a string."""

    def describe_goal(self) -> str:
        return "You split a text into its fields. Leave out the separators between fields."


PROMPT_FORMAT = FieldPromptFormat
