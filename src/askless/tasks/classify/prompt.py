"""The prompt that asks a language model for an item's labels."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from askless.core.errors import InputError
from askless.core.questions import JsonObject
from askless.tasks.classify.learner import Classifier
from askless.tasks.classify.questions import WhichLabels
from askless.tasks.prompting import (
    PromptFormat,
    build_choice_schema,
    build_object_schema,
    format_json,
    read_property,
)


class LabelPromptFormat(PromptFormat[WhichLabels, frozenset[str], Classifier]):
    """Asks for all labels of an item, whatever the project's question mode."""

    def build_instructions(self) -> str:
        taxonomy = self.learner.taxonomy
        goal = "List every label that applies to the item, and no other."
        if taxonomy.has_exclusive_leaves:
            goal = "Give the one most specific label that applies to the item."
        if not self._requires_label():
            goal += " If none applies, give an empty list."
        rules = [
            f"- Exactly one applies of: {format_json(group)}" for group in taxonomy.categorical
        ]
        if not taxonomy.has_exclusive_leaves:
            rules += [f"- At most one applies of: {format_json(g)}" for g in taxonomy.exclusive]
        rules += [f"- {rule}" for rule in taxonomy.rules]
        sections = [
            f'You classify items. {goal} The form of a reply is {{"labels": [LABEL]}}.',
            f"Labels:\n{self.describe_labels()}",
            *(["\n".join(["Rules:", *rules])] if rules else []),
        ]
        return "\n\n".join(sections)

    def build_reply_schema(self) -> JsonObject:
        taxonomy = self.learner.taxonomy
        labels = {
            "type": "array",
            "items": build_choice_schema(taxonomy.labels),
            "minItems": int(self._requires_label()),
            "maxItems": 1 if taxonomy.has_exclusive_leaves else len(taxonomy),
        }
        return build_object_schema({"labels": labels})

    def format_answer(self, question: WhichLabels, answer: frozenset[str]) -> JsonObject:
        return {"labels": self.learner.taxonomy.select_deepest(answer)}

    def parse_reply(self, question: WhichLabels, reply: object) -> tuple[WhichLabels, object]:
        labels = read_property(reply, "labels", list)
        if not all(isinstance(label, str) for label in labels):
            raise InputError(f"expected a list of labels, not {str(labels)[:200]}")
        return question, set(map(self.learner.taxonomy.resolve_label, labels))

    def select_questions(self, learner: Classifier, count: int) -> list[WhichLabels]:
        questions = learner.with_question_mode("labels").ask_batch(count)
        items = dict.fromkeys(index for question in questions for index in question.item_indices)
        return list(filter(learner.store.is_open, map(WhichLabels, items)))[:count]

    def list_examples(self) -> dict[WhichLabels, frozenset[str]]:
        """Return the items whose labels are all known, also from yes/no answers."""
        store, examples = self.learner.store, {}
        for item in (index for question in store.answers for index in question.item_indices):
            if (states := store.get_label_states(item)).all():
                examples[WhichLabels(item)] = frozenset(store.taxonomy.select_labels(states > 0))
        return examples

    def compute_similarities(
        self, questions: Sequence[WhichLabels], examples: Sequence[WhichLabels]
    ) -> NDArray[np.floating]:
        """Return the cosines of the items' vectors."""
        first, second = (
            self.learner.pool.get_features(np.array([q.item for q in group])).vectors
            for group in (questions, examples)
        )
        return first @ second.T

    def _requires_label(self) -> bool:
        taxonomy = self.learner.taxonomy
        return taxonomy.deduce_states(taxonomy.build_states(false=taxonomy.labels)) is None


PROMPT_FORMAT = LabelPromptFormat
