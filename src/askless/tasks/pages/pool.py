"""The work on a pool of pages that answers don't change."""

import logging
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import batched, chain

import numpy as np
from cachetools import LRUCache

from askless.core.cancellation import raise_if_cancelled
from askless.io.html_pages import MAX_PAGE_CHARACTERS
from askless.tasks.pages.document import Page, PageLimitError, parse_page
from askless.tasks.pages.examples import NodeTable
from askless.tasks.pages.hyperparameters import Hyperparameters
from askless.tasks.pages.inputs import LazyPages
from askless.tasks.pages.profile import list_paths
from askless.tasks.pages.template import apply_template, find_template_texts

RUN_LENGTH = 4
"""Pages are drawn in runs of neighbours, since a project stores neighbours in one block."""
FIRST_QUESTION_SAMPLE_SIZE = 100
MIN_TYPICAL_SHARE = 0.1
_SHORT_TEXT_OR_CLASS = re.compile(r""">\s*([^<\s][^<]{0,60})<|class=["']?([^"'>]{1,60})""")

logger = logging.getLogger(__name__)


class PagePool:
    """A pool in a seeded random order, whose first pages are kept parsed as the sample."""

    def __init__(self, html: Sequence[str], seed: int, hyperparameters: Hyperparameters) -> None:
        self.html = html
        self._seed = seed
        self._hyperparameters = hyperparameters
        self._other_pages = LRUCache[int, Page | None](hyperparameters.max_training_pages)
        self._refused_indices: set[int] = set()

    @cached_property
    def random_order(self) -> np.ndarray:
        """A permutation of the indices."""
        run_count = -(-len(self.html) // RUN_LENGTH)
        starts = np.random.default_rng(self._seed).permutation(run_count) * RUN_LENGTH
        indices = (starts[:, None] + np.arange(RUN_LENGTH)).ravel()
        return indices[indices < len(self.html)]

    @property
    def template_texts(self) -> np.ndarray:
        """The result of `find_template_texts` for the sample."""
        return self._sample[0]

    @property
    def sample_pages(self) -> dict[int, Page]:
        """The distinct pages of the sample by index, with their template features."""
        return self._sample[1]

    @cached_property
    def sample_nodes(self) -> NodeTable:
        """The nodes of `sample_pages`."""
        return NodeTable(list(self.sample_pages.values()))

    @cached_property
    def sample_paths(self) -> list[np.ndarray]:
        """The result of `list_paths` for each of `sample_pages`."""
        return [list_paths(page) for page in self.sample_pages.values()]

    @cached_property
    def initial_risks(self) -> dict[int, dict[Hashable, float]]:
        """For some pages, their short texts and class names, weighted by how many pages have them.

        The page with the greatest total has most of the optional fields. Nothing is parsed, so the
        first question waits for no compiler.
        """
        tokens = {
            index: dict.fromkeys(_SHORT_TEXT_OR_CLASS.findall(html))
            for index in self.random_order[:FIRST_QUESTION_SAMPLE_SIZE].tolist()
            if len(html := self.html[index]) <= MAX_PAGE_CHARACTERS
        }
        counts = Counter(chain.from_iterable(tokens.values()))
        min_count = MIN_TYPICAL_SHARE * len(tokens)
        return {
            index: {token: counts[token] for token in own if counts[token] >= min_count}
            for index, own in tokens.items()
        }

    def get_page(self, index: int) -> Page | None:
        """Return a page with its template features, or None if it exceeds a limit."""
        if index in self.sample_pages:
            return self.sample_pages[index]
        if index not in self._other_pages:
            self._other_pages[index] = dict(self.iter_pages([index])).get(index)
        return self._other_pages[index]

    def is_askable(self, index: int) -> bool:
        """Return whether the page at `index` is neither blank nor known to exceed a limit."""
        html = self.html[index]
        is_refused = index in self._refused_indices or len(html) > MAX_PAGE_CHARACTERS
        return not is_refused and bool(html.strip())

    def iter_pages(self, indices: Iterable[int]) -> Iterator[tuple[int, Page]]:
        """Yield the pages at `indices` that are within the limits, without keeping them."""
        for index, page in self._parse_pages(indices):
            yield index, apply_template(page, self.template_texts)

    def list_scan_indices(self, round_number: int) -> list[int]:
        """Return the pages outside the sample to consider for a question. Rounds wrap around."""
        rest = self.random_order[self._hyperparameters.sample_size :].tolist()
        windows = list(batched(rest, self._hyperparameters.scan_size, strict=False))
        return sorted(windows[round_number % len(windows)]) if windows else []

    @cached_property
    def _sample(self) -> tuple[np.ndarray, dict[int, Page]]:
        pages: dict[str, tuple[int, Page]] = {}
        node_count = 0
        indices = self.random_order[: self._hyperparameters.sample_size].tolist()
        for index, page in self._parse_pages(indices):
            # Copies of one page would make its values look like template text.
            pages.setdefault(page.text, (index, page))
            if (node_count := node_count + len(page)) > self._hyperparameters.max_sample_nodes:
                break
        texts = find_template_texts([page for _, page in pages.values()], self._hyperparameters)
        return texts, {index: apply_template(page, texts) for index, page in pages.values()}

    def _parse_pages(self, indices: Iterable[int]) -> Iterator[tuple[int, Page]]:
        for index in indices:
            raise_if_cancelled()
            if index in self._refused_indices:
                continue
            try:
                yield index, parse_page(self.html[index])
            except PageLimitError as error:
                self._refused_indices.add(index)
                name = (
                    self.html.name_page(index)
                    if isinstance(self.html, LazyPages)
                    else f"page {index}"
                )
                logger.warning("%s is left out: %s", name, error)
