"""The terminal prompts of the classify task."""

from askless.console.output import print_message
from askless.console.prompts import Answers, Prompt, PromptCard, YesNoPrompt
from askless.core.errors import InputError
from askless.tasks.classify.cards import LabelCard, LabelHints
from askless.tasks.classify.label_input import LabelParser
from askless.tasks.classify.questions import HasLabel, HasRelation, WhichLabels
from askless.tasks.classify.schema import TaxonomyVersion

MAX_CELL_CHARACTERS = 1_500
MAX_SEARCH_RESULTS = 30
SEARCH_PREFIX = "/"


def create_card_prompt(card: PromptCard) -> Prompt:
    """Return the prompt for the type of the card's question."""
    content, question = LabelCard.model_validate(card.content), card.question
    lines = [
        f"{column}: {cell[:MAX_CELL_CHARACTERS]}" if len(cells) > 1 else cell[:MAX_CELL_CHARACTERS]
        for cells in content.items
        for column, cell in cells.items()
    ]
    if isinstance(question, HasLabel):
        return YesNoPrompt(card, "\n".join([*lines, f"Is it {question.label!r}?"]))
    if isinstance(question, HasRelation):
        lines += [*content.evidence, f"Does {question.relation!r} hold?"]
        return YesNoPrompt(card, "\n".join(lines))
    if content.known:
        lines.append(f"Known to apply: {', '.join(content.known)}")
    return LabelsPrompt(card, "\n".join(lines))


class LabelsPrompt(Prompt):
    """The prompt of a `WhichLabels` card: `item_text` and a numbered menu of suggestions."""

    def __init__(self, card: PromptCard, item_text: str) -> None:
        assert isinstance(card.question, WhichLabels) and isinstance(card.schema, TaxonomyVersion)
        self._question = card.question
        self._taxonomy = card.schema.taxonomy
        self._previous_answers = card.previous_answers
        self._item_text = item_text
        self._suggestions = LabelHints.model_validate(card.hints).likely if card.hints else []
        self._parser = LabelParser(self._taxonomy, [entry.label for entry in self._suggestions])
        self.usage = (
            f"{self._parser.menu_prefix}numbers or names with commas; end with ? if unsure; "
            f"{self._parser.none_keyword} for none; {SEARCH_PREFIX}word searches"
        )
        if card.previous_answers:
            self.usage += "; Enter keeps your answer"

    def format_card(self) -> str:
        lines = [self._item_text]
        if self._question.among:
            lines.append(f"Among: {', '.join(self._question.among)}")
        for number, entry in enumerate(self._suggestions, 1):
            menu_key = f"{self._parser.menu_prefix}{number}"
            lines.append(f"  {menu_key}. {entry.label} ({entry.probability:.0%})")
        return "\n".join(lines)

    def handle_line(self, line: str) -> Answers | None:
        if not line and self._previous_answers:
            return self._previous_answers
        try:
            answer = self._parser.parse_line(line)
        except InputError:
            is_search = not line or line.startswith(SEARCH_PREFIX)
            if not is_search or self.is_label_name(line):
                raise
            self._print_matches(line.removeprefix(SEARCH_PREFIX))
            return None
        if answer.partial:
            return [(HasLabel(self._question.item, label), True) for label in sorted(answer.labels)]
        return [(self._question, answer.labels)]

    def is_label_name(self, line: str) -> bool:
        return self._parser.is_label_name(line)

    def _print_matches(self, query: str) -> None:
        paths = map(self._taxonomy.get_path, self._taxonomy.labels)
        lines = [f"  {path}" for path in paths if query.casefold() in path.casefold()]
        if len(lines) > MAX_SEARCH_RESULTS:
            lines[MAX_SEARCH_RESULTS:] = [f"  and {len(lines) - MAX_SEARCH_RESULTS:,} more"]
        print_message("\n".join(lines) or "No label matches.")
