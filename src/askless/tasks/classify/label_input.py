"""Parse a line typed in the terminal as labels, whatever the labels are named."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from askless.core.errors import InputError
from askless.tasks.classify.importer import parse_labels
from askless.taxonomy.taxonomy import Taxonomy


@dataclass(frozen=True)
class LabelAnswer:
    """The labels in a line. If `partial`, nothing is asserted about the other labels."""

    labels: frozenset[str]
    partial: bool = False


class LabelParser:
    """The input syntax of one question.

    Parameters
    ----------
    taxonomy : Taxonomy
    menu : Sequence[str]
        The suggested labels, in display order.

    Attributes
    ----------
    menu_prefix : str
        "#" if a label's name is a number that could be taken for a menu number, or else "".
    none_keyword : str
        The input to offer for "no label applies": "0", or ":none" if a label is named 0.
    """

    def __init__(self, taxonomy: Taxonomy, menu: Sequence[str]) -> None:
        self._taxonomy = taxonomy
        names = {*taxonomy.labels, *map(taxonomy.get_name, taxonomy.labels)}
        self._names = {name.casefold() for name in names}
        self.menu_prefix = "#" * any(str(number) in names for number in range(len(menu) + 1))
        self.none_keyword = ":none" if "0" in names else "0"
        self._menu = {
            f"{prefix}{number}": label
            for number, label in enumerate(menu, 1)
            for prefix in ("#", self.menu_prefix)
        }

    def is_label_name(self, text: str) -> bool:
        """Return whether `text` is a label's name, ignoring case."""
        return text.casefold() in self._names

    def parse_line(self, line: str) -> LabelAnswer:
        """Return the only valid interpretation of `line`.

        Parameters
        ----------
        line : str
            Menu numbers, names or double-quoted names. A final "?" makes the answer partial.

        Returns
        -------
        LabelAnswer

        Raises
        ------
        InputError
            If `line` has no valid interpretation, or several.
        """
        answers = {LabelAnswer(frozenset())} if line in (self.none_keyword, ":none") else set()
        candidates = [(line, False)]
        if line.endswith("?"):
            candidates.append((line[:-1].strip(), True))
        error = InputError(f"expected label names or menu numbers, not {line!r}")
        for text, partial in candidates:
            interpretations = [self._parse_menu_numbers(text), self._parse_quoted_names(text)]
            try:
                interpretations.append(parse_labels(text, self._taxonomy))
            except InputError as name_error:
                error = name_error
            answers |= {
                LabelAnswer(frozenset(found), partial) for found in interpretations if found
            }
        if len(answers) > 1:
            raise InputError(
                f'{line!r} is ambiguous: put each label in double quotes, as in "name", '
                "with any ? for unsure after the quotes"
            )
        if not answers:
            raise error
        return answers.pop()

    def _parse_menu_numbers(self, text: str) -> list[str]:
        numbers = re.split(r"[,\s]+", text)
        return [self._menu[number] for number in numbers] if self._menu.keys() >= {*numbers} else []

    def _parse_quoted_names(self, text: str) -> list[str]:
        if '"' in text:
            with suppress(csv.Error, InputError):
                [names] = csv.reader([text], skipinitialspace=True, strict=True)
                return [self._taxonomy.resolve_label(name.strip()) for name in names]
        return []
