"""Labelled texts for simulating a span task."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from askless.core.spans import Span
from askless.evaluation.simulation import split_train_test
from askless.sequence.questions import SpanQuestion


@dataclass(frozen=True)
class SpanDataset:
    """A pool of texts and a test set, each with the true spans of its texts."""

    pool: Sequence[str]
    truth: Sequence[Sequence[Span]]
    test: Sequence[str]
    test_truth: Sequence[Sequence[Span]]

    @classmethod
    def from_spans(cls, texts: Sequence[str], spans: Sequence[Sequence[Span]]) -> Self:
        """Split labelled texts into a pool and a test set."""
        pool_indices, test_indices = split_train_test(len(texts))
        return cls(
            [texts[index] for index in pool_indices],
            [spans[index] for index in pool_indices],
            [texts[index] for index in test_indices],
            [spans[index] for index in test_indices],
        )

    def get_answer(self, question: SpanQuestion) -> Sequence[Span]:
        """Return the true spans of the text that `question` is about."""
        return self.truth[question.item]

    def list_labels(self) -> list[str]:
        """Return the labels that occur in the pool."""
        return sorted({span.label for spans in self.truth for span in spans})


def compute_span_f1(
    predicted: Iterable[Iterable[Span]], expected: Iterable[Iterable[Span]]
) -> float:
    """Return the micro-averaged F1 score of exact matches, given the spans of each text."""
    first, second = (
        {(index, span) for index, spans in enumerate(parses) for span in spans}
        for parses in (predicted, expected)
    )
    return 2 * len(first & second) / max(len(first) + len(second), 1)
