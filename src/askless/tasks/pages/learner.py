"""The active learner that extracts fields from HTML pages."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from askless.core.errors import InputError, lookup_option
from askless.core.learner import TRAINED_CACHE_KEY, Learner, use_machine_labels
from askless.tasks.pages.document import Page, PageLimitError, parse_page
from askless.tasks.pages.fields import validate_fields
from askless.tasks.pages.hyperparameters import Hyperparameters
from askless.tasks.pages.inputs import SelectedPages, read_pages
from askless.tasks.pages.occurrences import locate_values
from askless.tasks.pages.pool import PagePool
from askless.tasks.pages.predictor import PageResult, Record, TrainedPageExtractor
from askless.tasks.pages.questions import PageAnswer, PageValue, WhichValues
from askless.tasks.pages.store import PageStore
from askless.tasks.pages.strategy import Risks, assess_pages, rank_pages
from askless.tasks.pages.training import fit_extractor

STRATEGIES = ("auto", "random")


class PageExtractor(Learner[WhichValues, PageAnswer]):
    """Learns a wrapper for a site's pages, from answers to `WhichValues` questions.

    Parameters
    ----------
    pages : sequence or table
        HTML as strings or bytes, or a table with one column of it.
    fields : iterable of str
    seed : int
    strategy : {"auto", "random"}
        The page that is most likely to break the wrapper, or random sampling.
    types : mapping of str to str, optional
        "date", "date-dmy", "date-mdy", "number" or "amount" for the fields that tables normalise.
    hyperparameters : Hyperparameters, optional

    Raises
    ------
    InputError
        If there are no pages, or an argument is invalid.

    Examples
    --------
    >>> pages = [f"<h1>{name}</h1><p>Price: ${len(name)}" for name in ("Emma", "Ulysses")]
    >>> learner = PageExtractor(pages, ["title", "price"])
    >>> learner.teach(WhichValues(0), {"title": ["Emma"], "price": ["$4"]})
    []
    >>> learner.predict(["<h1>Dracula</h1><p>Price: $12.50"])
    [{'title': ['Dracula'], 'price': ['$12.50']}]
    """

    store: PageStore
    item_question_type = WhichValues

    def __init__(
        self,
        pages: object,
        fields: Iterable[str],
        *,
        seed: int = 0,
        strategy: str = "auto",
        types: Mapping[str, str] | None = None,
        hyperparameters: Hyperparameters | None = None,
    ) -> None:
        html = read_pages(pages)
        if not len(html):
            raise InputError("there are no pages to extract from")
        self.fields = validate_fields(fields, types)
        lookup_option("strategy", strategy, dict.fromkeys(STRATEGIES))
        super().__init__(PageStore(len(html), self.fields), seed)
        self.strategy = strategy
        self.types = dict(types or {})
        self.hyperparameters = hyperparameters or Hyperparameters()
        self.pool = PagePool(html, seed, self.hyperparameters)

    def predict(self, pages: object = None) -> list[Record]:
        """Extract the fields of pages.

        Parameters
        ----------
        pages : sequence or table, optional
            By default the pool, whose predictions include every answered value exactly.

        Returns
        -------
        list of dict
            For each page, the values of each field in document order.
        """
        if pages is not None:
            return self.trained().predict(pages)
        return [result.values for result in self.extract_items(range(self.store.item_count))]

    def predict_records(self, pages: object = None) -> list[list[Record]]:
        """Extract the records of list pages, each with its own values of the repeating fields.

        Parameters
        ----------
        pages : sequence or table, optional
            By default the pool.

        Returns
        -------
        list of list of dict
            The records of each page. A page without a list is one record.
        """
        if pages is not None:
            return self.trained().predict_records(pages)
        return [result.records for result in self.extract_items(range(self.store.item_count), True)]

    def confidence(self, pages: object = None) -> np.ndarray:
        """Score from 0 to 1 how likely it is that all of each page's values are right.

        Parameters
        ----------
        pages : sequence or table, optional
            By default the pool, where a page with a complete answer has confidence 1.

        Returns
        -------
        ndarray of shape (page_count,)
        """
        if pages is not None:
            return self.trained().confidence(pages)
        results = self.extract_items(range(self.store.item_count))
        confidences = np.array([result.confidence for result in results])
        for index, accuracy in self.get_machine_accuracies().items():
            confidences[index] = min(confidences[index], accuracy)
        return confidences

    def explain(self) -> dict[str, list[str]]:
        """Describe what anchors each field; see `TrainedPageExtractor.explain`."""
        return self.trained().explain()

    def get_page_text(self, index: int) -> str:
        """Return the text of the pool's page at `index`, which a `PageValue` has its offset in."""
        try:
            return parse_page(self.pool.html[self.store.validate_index(index)]).text
        except PageLimitError as error:
            raise InputError(f"page {index} is refused: {error}") from None

    @use_machine_labels
    def trained(self) -> TrainedPageExtractor:
        """Return the model fitted to all answers, which no longer needs the pool."""
        return self._get_cached(
            TRAINED_CACHE_KEY,
            lambda: fit_extractor(
                self.pool, self.answers, self.fields, self.types, self.hyperparameters
            ),
        )

    @use_machine_labels
    def predict_answers(self, questions: Sequence[WhichValues]) -> list[PageAnswer]:
        return [
            {**self.predict_positions(question.item), **self.answers.get(question, {})}
            for question in questions
        ]

    @use_machine_labels
    def predict_positions(self, index: int) -> PageAnswer:
        """Return the model's values for the pool's page at `index`, whatever its answer."""
        if not self.answers or (page := self.pool.get_page(index)) is None:
            return {name: [] for name in self.fields}
        return {
            name: [PageValue(page.text[a:b], a) for a, b in wrapper.extract_values(page).spans]
            for name, wrapper in self.trained().wrappers.items()
        }

    @use_machine_labels
    def extract_items(self, indices: Sequence[int], with_records: bool = False) -> list[PageResult]:
        """Return the results of the pool's pages at `indices`, with their answers."""
        model = self.trained()
        results = model.extract_pages(SelectedPages(self.pool.html, indices), with_records)
        for row, index in enumerate(indices):
            if (answer := self.answers.get(WhichValues(index))) is not None:
                results[row] = self._apply_answer(index, answer, results[row], with_records)
        return results

    def _apply_answer(
        self, index: int, answer: PageAnswer, predicted: PageResult, with_records: bool
    ) -> PageResult:
        values = predicted.values | {name: list(map(str, own)) for name, own in answer.items()}
        records = [values]
        if with_records and self.trained().record_fields:
            for _, page in self.pool.iter_pages([index]):
                records = self._split_answer(page, answer)
        if len(answer) < len(self.fields):
            return PageResult(values, records, predicted.confidence, predicted.warning)
        return PageResult(values, records, 1.0)

    def _split_answer(self, page: Page, answer: PageAnswer) -> list[Record]:
        """Return the records of an answer. Values that are not on `page` form a last one."""
        model, spans = self.trained(), {}
        missing: Record = {name: [] for name in self.fields}
        for name, wrapper in model.wrappers.items():
            spans[name] = wrapper.extract_values(page).spans
            if name in answer:
                located = locate_values(page, answer[name], spans[name])
                spans[name] = sorted(filter(None, located))
                pairs = zip(answer[name], located, strict=True)
                missing[name] = [str(value) for value, span in pairs if span is None]
        return model.split_records(page, spans) + [missing] * any(missing.values())

    def _select_questions(self, count: int, avoid: list[WhichValues]) -> list[WhichValues]:
        excluded = {question.item for question in avoid}
        # A copy of an answered or a selected page is not worth asking about.
        contents = {
            self.pool.html[question.item]
            for question in list(self.answers)[-self.hyperparameters.max_training_pages :]
            if not self.store.is_open(question)
        }
        questions: list[WhichValues] = []
        for index in self._rank_candidates(
            excluded - {question.item for question in self._skipped}
        ):
            if index in excluded or not self.store.is_open(WhichValues(index)):
                continue
            excluded.add(index)
            if (html := self.pool.html[index]) not in contents and self.pool.is_askable(index):
                contents.add(html)
                questions.append(WhichValues(index))
                if len(questions) == count:
                    break
        return questions

    def _rank_candidates(self, pending: set[int]) -> Iterator[int]:
        """Yield every index at least once. Partly answered pages come last."""
        ranked: Iterable[int] = ()
        if self.strategy == "auto" and self.answers:
            ranked = rank_pages(self._get_cached("risks", self._assess_candidates), pending)
        elif self.strategy == "auto":
            ranked = rank_pages(self.pool.initial_risks, pending)
        indices = chain(ranked, map(int, self.pool.random_order))
        yield from (index for index in indices if WhichValues(index) not in self.answers)
        yield from (question.item for question in self.answers)

    def _assess_candidates(self) -> dict[int, Risks]:
        pool, answered = self.pool, [question.item for question in self.answers]
        scanned = pool.iter_pages(pool.list_scan_indices(len(answered)))
        candidates = (
            (index, page)
            for index, page in chain(pool.sample_pages.items(), scanned)
            if WhichValues(index) not in self.answers
        )
        latest = map(pool.get_page, answered[-self.hyperparameters.max_training_pages :])
        return assess_pages(self.trained(), candidates, filter(None, latest), self.hyperparameters)
