"""The terminal prompt of the dedupe task."""

from collections.abc import Sequence

from askless.console.prompts import Prompt, PromptCard, YesNoPrompt
from askless.tasks.dedupe.cards import PairCard, TextSegment

COLUMN_NAME_WIDTH = 16
MAX_CELL_CHARACTERS = 300


def create_pair_prompt(card: PromptCard) -> Prompt:
    """Return a prompt that shows each column of both records, one cell above the other."""
    content = PairCard.model_validate(card.content)
    lines = [f"{content.left_name} and {content.right_name}"]
    for field in content.fields:
        name = field.name[:COLUMN_NAME_WIDTH].rjust(COLUMN_NAME_WIDTH)
        left, right = _join_segments(field.left), _join_segments(field.right)
        if left == right:
            lines.append(f"{name}  {left[:MAX_CELL_CHARACTERS]}  (both)")
        else:
            lines.append(f"{name}  {left[:MAX_CELL_CHARACTERS]}")
            lines.append(f"{' ' * COLUMN_NAME_WIDTH}  {right[:MAX_CELL_CHARACTERS]}")
    return YesNoPrompt(card, "\n".join([*lines, "The same?"]))


def _join_segments(segments: Sequence[TextSegment]) -> str:
    return "".join(segment.text for segment in segments) or "(missing)"
