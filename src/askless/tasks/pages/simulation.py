"""Pages with known values, for simulating the pages task."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from askless.evaluation.simulation import Method, call_with_method, split_train_test
from askless.tasks.pages.document import normalize_text
from askless.tasks.pages.learner import PageExtractor
from askless.tasks.pages.questions import WhichValues

type Values = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class PageDataset:
    """A pool of pages and a test set, each with the true values of its pages."""

    pool: Sequence[str]
    truth: Sequence[Values]
    test: Sequence[str]
    test_truth: Sequence[Values]
    metric_name = "F1 of values on held-out pages"

    @classmethod
    def from_values(cls, pages: Sequence[str], values: Sequence[Values]) -> Self:
        """Split pages with known values into a pool and a test set."""
        pool_indices, test_indices = split_train_test(len(pages))
        return cls(
            [pages[index] for index in pool_indices],
            [values[index] for index in pool_indices],
            [pages[index] for index in test_indices],
            [values[index] for index in test_indices],
        )

    def create_learner(self, method: Method, seed: int) -> PageExtractor:
        """Return a learner without answers."""
        return call_with_method(PageExtractor, [self.pool, list(self.truth[0])], method, seed)

    def get_answer(self, question: WhichValues) -> Values:
        """Return the true answer to `question`."""
        return self.truth[question.item]

    def score(self, learner: PageExtractor) -> float:
        """Return `compute_value_f1` on the test set."""
        results = learner.trained().extract_pages(self.test)
        return compute_value_f1([result.values for result in results], self.test_truth)


def compute_value_f1(predicted: Sequence[Values], expected: Sequence[Values]) -> float:
    """Return the micro F1 score of the (page, field, value) triples.

    >>> compute_value_f1([{"a": ["x", "y"]}, {"a": []}], [{"a": ["x"]}, {"a": ["z"]}])
    0.5
    """
    first, second = (
        Counter(
            (index, name, normalize_text(value))
            for index, record in enumerate(records)
            for name, values in record.items()
            for value in values
        )
        for records in (predicted, expected)
    )
    return 2 * (first & second).total() / max(first.total() + second.total(), 1)
