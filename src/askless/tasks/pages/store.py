"""The standing answers about pages."""

from collections.abc import Iterable, Mapping, Sequence

from askless.core.errors import Contradiction, InputError, lookup_option
from askless.core.questions import Question
from askless.core.store import AnnotationStore
from askless.tasks.pages.questions import (
    PageAnswer,
    PageValue,
    Value,
    WhichValues,
    describe_values,
)


class PageStore(AnnotationStore[WhichValues, PageAnswer]):
    """One answer for each page. It parses no page, so a value need not occur on its page.

    An answer that leaves some fields unknown is extended by a later one that agrees with it.
    """

    def __init__(self, item_count: int, field_names: Sequence[str]) -> None:
        self.field_names = list(field_names)
        super().__init__(item_count)

    def validate_question(self, question: Question) -> WhichValues:
        if not isinstance(question, WhichValues):
            raise InputError(f"expected a WhichValues question, not {question!r}")
        return WhichValues(self.validate_index(question.item))

    def is_open(self, question: WhichValues) -> bool:
        return len(self.answers.get(question, ())) < len(self.field_names)

    def is_equivalent(self, question: WhichValues, first: PageAnswer, second: PageAnswer) -> bool:
        """Compare the values' texts, in any order."""
        return first.keys() == second.keys() and all(
            list_texts(first[name]) == list_texts(second[name]) for name in first
        )

    def add(
        self, question: Question, answer: object, *, replace: bool = False
    ) -> dict[WhichValues, PageAnswer]:
        question, values = self.validate_question(question), self._validate_answer(answer)
        previous = self.answers.get(question)
        if previous is not None and not replace:
            shared = [name for name in values if name in previous]
            if any(not _is_compatible(values[name], previous[name]) for name in shared):
                summary = (
                    f"item {question.item}: {describe_values(values)} contradicts what is known"
                )
                chain = [f"earlier answer: {describe_values(previous)}"]
                raise Contradiction(summary, chain, [question])
            values = self._validate_answer({**values, **previous})
        if values == previous:
            return {}
        self.answers.pop(question, None)
        self.answers[question] = values
        return {} if previous is None else {question: previous}

    def remove(self, question: Question) -> None:
        self._pop_answer(question)

    def _validate_answer(self, answer: object) -> PageAnswer:
        if not isinstance(answer, Mapping):
            raise InputError(f"an answer must map fields to values, not {str(answer)[:200]}")
        for name in answer:
            lookup_option("field", name, dict.fromkeys(self.field_names))
        return {
            name: _validate_values(name, answer[name])
            for name in self.field_names
            if name in answer
        }


def list_texts(values: Iterable[Value]) -> list[str]:
    """Return the sorted texts of `values`."""
    return sorted(map(str, values))


def _is_compatible(first: Sequence[Value], second: Sequence[Value]) -> bool:
    """Return whether the texts are the same, and the positions too where both give them all."""
    if all(isinstance(value, PageValue) for value in (*first, *second)):
        return set(first) == set(second)
    return list_texts(first) == list_texts(second)


def _validate_values(name: str, values: object) -> list[Value]:
    if isinstance(values, str | PageValue):
        values = [values]
    if not isinstance(values, Iterable) or isinstance(values, Mapping | bytes):
        raise InputError(f"the values of {name!r} must be a list of strings, not {values!r}")
    entries = sorted(values, key=str) if isinstance(values, set | frozenset) else values
    return [value for entry in entries if str(value := _validate_value(name, entry))]


def _validate_value(name: str, value: object) -> Value:
    """Collapse whitespace as the text of a page does."""
    match value:
        case str():
            return " ".join(value.encode(errors="replace").decode().split())
        case PageValue(str(text), int(offset)) if offset >= 0:
            offset += len(text) - len(text.lstrip())
            return PageValue(str(_validate_value(name, text)), offset)
    raise InputError(f"a value of {name!r} must be a string or a PageValue, not {value!r}")
