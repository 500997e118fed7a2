"""The prompt that asks a language model whether two records are the same."""

from askless.core.questions import JsonObject
from askless.tasks.dedupe.learner import Deduplicator
from askless.tasks.dedupe.questions import SameEntity
from askless.tasks.prompting import (
    PromptFormat,
    build_object_schema,
    read_property,
    truncate_cells,
)


class PairPromptFormat(PromptFormat[SameEntity, bool, Deduplicator]):
    """Shows the columns that are compared, and no others."""

    def build_instructions(self) -> str:
        return (
            "You find duplicate records. Decide whether the first and the second record refer to "
            "the same real-world entity, allowing for typos, abbreviations and missing values. "
            'The form of a reply is {"same": true} or {"same": false}.'
        )

    def build_reply_schema(self) -> JsonObject:
        return build_object_schema({"same": {"type": "boolean"}})

    def format_answer(self, question: SameEntity, answer: bool) -> JsonObject:
        return {"same": answer}

    def parse_reply(self, question: SameEntity, reply: object) -> tuple[SameEntity, object]:
        return question, read_property(reply, "same", bool)

    def describe_question(self, question: SameEntity, max_characters: int) -> JsonObject:
        pool = self.learner.pool
        table, _ = pool.schema.drop_unused_columns(pool.table[list(question.item_indices)])
        first, second = (
            truncate_cells({name: cell for name, cell in row.items() if cell}, max_characters // 2)
            for row in table.iter_rows(named=True)
        )
        return {"first": first, "second": second}


PROMPT_FORMAT = PairPromptFormat
