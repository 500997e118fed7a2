"""The choice of the page that is most likely to break the wrapper."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from heapq import heappop, heappush

import numpy as np
from scipy.special import entr

from askless.tasks.pages import features as column
from askless.tasks.pages.document import Page
from askless.tasks.pages.hyperparameters import Hyperparameters
from askless.tasks.pages.predictor import MIN_TEMPLATE_FIT, TrainedPageExtractor
from askless.tasks.pages.rule_kernels import compute_max_similarity
from askless.tasks.pages.utility import MAX_POSITIVE_COUNT, build_similarity_weights

MAX_DISTINCT_VALUE_COUNT = 6
MAX_DISTINCT_RECORD_COUNT = 2
REPEAT_DISCOUNT = 0.1
_CONTEXT_COLUMNS = [column.CLASS_PATH, column.CAPTION, column.COARSE_SHAPE]

type Risks = dict[Hashable, float]
"""The ways in which a page may break the wrapper, each with its probability.

Pages that would break it in the same way share the key.
"""


def assess_pages(
    model: TrainedPageExtractor,
    candidates: Iterable[tuple[int, Page]],
    answered_pages: Iterable[Page],
    hyperparameters: Hyperparameters,
) -> dict[int, Risks]:
    """Return the risks of each candidate, weighted by how many candidates share them.

    A field is at risk where its committee disagrees (query by committee), or where it is found in
    a context, or a number of times, that no answered page has shown.
    """
    answered_pages = list(answered_pages)
    describer = _OutcomeDescriber(model, answered_pages, hyperparameters)
    seen = {key for page in answered_pages for key, _ in describer.list_outcomes(page)}
    risks: dict[int, Risks] = {}
    for index, page in candidates:
        outcomes = describer.list_outcomes(page)
        risks[index] = {key: risk for key, risk in outcomes if key not in seen and risk}
        if model.measure_fit(page) < MIN_TEMPLATE_FIT:
            risks[index]["unseen template"] = 1
    counts = Counter(key for own in risks.values() for key in own)
    return {
        index: {
            key: risk * (counts[key] / len(risks)) ** hyperparameters.density_exponent
            for key, risk in own.items()
        }
        for index, own in risks.items()
    }


def rank_pages(risks: dict[int, Risks], pending: Collection[int]) -> Iterator[int]:
    """Yield pages greedily by total risk, discounting the risks of earlier and `pending` pages."""
    factors: dict[Hashable, float] = {}

    def discount_risks(index: int) -> None:
        factors.update({key: factors.get(key, 1) * REPEAT_DISCOUNT for key in risks.get(index, ())})

    for index in sorted(pending):
        discount_risks(index)
    # Scores only fall, so one that is still the best when it is recomputed is the best of all.
    heap = [(-math.inf, order, index) for order, index in enumerate(risks) if index not in pending]
    while heap:
        _, order, index = heappop(heap)
        score = sum(risk * factors.get(key, 1) for key, risk in risks[index].items())
        if heap and (-score, order, index) > heap[0]:
            heappush(heap, (-score, order, index))
        else:
            yield index
            discount_risks(index)


class _OutcomeDescriber:
    """Describes how `model` behaves on a page, in terms that other pages can share."""

    def __init__(
        self, model: TrainedPageExtractor, pages: Sequence[Page], hyperparameters: Hyperparameters
    ) -> None:
        self._wrappers = model.wrappers
        self._novelty_weight = hyperparameters.novelty_weight
        self._seen_captions = {caption for page in pages for caption in _list_captions(page)}
        self._weights = build_similarity_weights(hyperparameters)
        self._value_features = {
            name: np.array(
                [
                    page.features[page.find_node(start)]
                    for page in pages
                    for start, _ in wrapper.extract_values(page).spans[:MAX_DISTINCT_VALUE_COUNT]
                ][-MAX_POSITIVE_COUNT:],
                np.int64,
            ).reshape(-1, column.FEATURE_COUNT)
            for name, wrapper in model.wrappers.items()
        }

    def list_outcomes(self, page: Page) -> Iterator[tuple[Hashable, float]]:
        """Yield the key of each outcome on `page`, and its risk if no answer has confirmed it."""
        is_complete = True
        for name, wrapper in self._wrappers.items():
            extraction = wrapper.extract_values(page)
            nodes = [page.find_node(start) for start, _ in extraction.spans]
            is_list = wrapper.is_record_field
            count = min(
                len(nodes), MAX_DISTINCT_RECORD_COUNT if is_list else MAX_DISTINCT_VALUE_COUNT
            )
            agreement = max(extraction.agreement, 0.5)
            vote_entropy = float(entr(agreement) + entr(1 - agreement)) / math.log(2)
            yield (name, "dissent", extraction.dissenters), vote_entropy
            yield (name, "count", count), self._novelty_weight
            is_complete &= bool(nodes)
            if not nodes and len(page):
                # Whether the field is really absent depends on the node that comes closest.
                references = self._value_features[name]
                nodes = [
                    int(compute_max_similarity(page.features, references, self._weights).argmax())
                ]
            for index in _CONTEXT_COLUMNS:
                values = np.unique(page.features[nodes, index]).tolist()
                for value in values:
                    yield (
                        (name, bool(count), index, value),
                        self._novelty_weight / (len(values) if is_list else 1),
                    )
        if not is_complete:
            # A missing field may follow a caption that no answered page has.
            captions = sorted(_list_captions(page) - self._seen_captions)
            for caption in captions:
                yield caption, self._novelty_weight / math.sqrt(len(captions))


def _list_captions(page: Page) -> set[int]:
    is_template = page.features[:, column.IS_TEMPLATE] == 1
    return set(page.layout[is_template, column.CAPTION_HASH].tolist())
