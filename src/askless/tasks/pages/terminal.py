"""The terminal prompt of the pages task."""

import re
from collections.abc import Iterable
from typing import cast

from askless.console.output import print_message
from askless.console.prompts import Answers, Prompt, PromptCard
from askless.core.errors import InputError, describe_unknown
from askless.tasks.pages.cards import PageCardContent, PageHints
from askless.tasks.pages.questions import PageAnswer, PageValue, Value, WhichValues

MAX_LISTED_NODES = 40
MAX_NODE_CHARACTERS = 90
CONTEXT_NODE_COUNT = 1
_NODE_RANGE = re.compile(r"(\d{1,6})(?:-(\d{1,6}))?")


class PagePrompt(Prompt):
    """Numbered texts of a page and a draft of its values, which lines edit until one accepts it."""

    usage = "Enter accepts; title 12 or title = Emma sets a field; title - clears; /word finds"

    def __init__(self, card: PromptCard) -> None:
        self._question = cast(WhichValues, card.question)
        self._content = PageCardContent.model_validate(card.content)
        self._values: PageAnswer = {label.key: [] for label in card.schema.list_labels()}
        if card.hints is not None:
            hints = PageHints.model_validate(card.hints)
            if card.run_query and not (hints.anchors or hints.suggested_fields):
                # The card was queued before the first answer, so it predicts nothing.
                hints = cast(PageHints, card.run_query("hints", {"item": self._question.item}))
            self._values |= self._question.parse_answer(hints.values)
        for _, answer in card.previous_answers:
            self._values |= cast(PageAnswer, answer)

    def format_card(self) -> str:
        if self._content.problem:
            return f"{self._content.name} is refused: {self._content.problem}. Type s to skip it"
        offsets = [
            value.offset
            for values in self._values.values()
            for value in values
            if isinstance(value, PageValue)
        ]
        nodes = self._content.nodes
        marked = [
            index
            for index, node in enumerate(nodes)
            if any(node.start <= offset < node.end for offset in offsets)
        ]
        listing = self._format_nodes(marked or range(len(nodes)), MAX_LISTED_NODES)
        return "\n".join([self._content.name, listing, self._format_draft()])

    def handle_line(self, line: str) -> Answers | None:
        if not line:
            if self._content.problem:
                raise InputError("this page can't be answered: type s to skip it")
            return [(self._question, self._values)]
        if line.startswith("/"):
            query = line[1:].strip().casefold()
            texts = map(self._get_text, range(len(self._content.nodes)))
            matches = [index for index, text in enumerate(texts) if query in text.casefold()]
            print_message(self._format_nodes(matches, len(self._content.nodes)) or "no match")
            return None
        names = [name for name in self._values if re.match(rf"{re.escape(name)}( |=|$)", line)]
        if not names:
            raise InputError(describe_unknown("field", re.split("[ =]", line)[0], self._values))
        name = max(names, key=len)
        self._values[name] = self._parse_values(name, line[len(name) :].strip())
        print_message(self._format_draft())
        return None

    def _parse_values(self, name: str, text: str) -> list[Value]:
        if text == "-":
            return []
        if not text.startswith("="):
            return [
                self._parse_range(name, part) for part in text.replace(",", " ").split() or [""]
            ]
        whole = " ".join(text[1:].split())
        values = [whole] if whole in self._content.text else whole.split(" | ")
        for value in values:
            if value.casefold() not in self._content.text.casefold():
                raise InputError(f"{value!r} is not on this page: find its spelling with /word")
        return [value for value in values if value]

    def _parse_range(self, name: str, text: str) -> PageValue:
        nodes, match = self._content.nodes, _NODE_RANGE.fullmatch(text)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= len(nodes):
            raise InputError(
                f"expected texts from 1 to {len(nodes)}, as in: {name} 2, or a value: {name} = text"
            )
        start = nodes[first - 1].start
        return PageValue(self._content.text[start : nodes[last - 1].end], start)

    def _get_text(self, index: int) -> str:
        node = self._content.nodes[index]
        return self._content.text[node.start : node.end]

    def _format_nodes(self, indices: Iterable[int], max_count: int) -> str:
        """List the nodes at `indices`, with their neighbours, which are captions or values."""
        offsets = range(-CONTEXT_NODE_COUNT, CONTEXT_NODE_COUNT + 1)
        nearby = {index + offset for index in indices for offset in offsets}
        shown = [index for index in range(len(self._content.nodes)) if index in nearby]
        lines = [f"{index + 1:5}  {self._get_text(index)[:MAX_NODE_CHARACTERS]}" for index in shown]
        if len(lines) > max_count:
            lines[max_count:] = [f"       {len(lines) - max_count} more: / lists all"]
        return "\n".join(lines)

    def _format_draft(self) -> str:
        return "\n".join(
            f"  {name}: {' | '.join(map(str, values)) or '(none)'}"
            for name, values in self._values.items()
        )
