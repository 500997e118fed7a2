"""The nodes of the sample and of the answered pages, as matrices for rule induction."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from askless.tasks.pages.document import Page
from askless.tasks.pages.features import CLASS_PATH, FEATURE_COUNT, LAYOUT_WIDTH, TEXT_HASH
from askless.tasks.pages.occurrences import Occurrence, find_occurrences
from askless.tasks.pages.questions import PageValue, Value

MAX_CANDIDATE_NODES = 60


class NodeTable:
    """The nodes of several pages, in order.

    Attributes
    ----------
    pages : sequence of Page
    features : ndarray of shape (node_count, FEATURE_COUNT)
    page_indices : ndarray of shape (node_count,)
    offsets : ndarray of shape (page_count + 1,)
        The row of each page's first node.
    """

    def __init__(self, pages: Sequence[Page]) -> None:
        self.pages = pages
        empty = np.zeros((0, FEATURE_COUNT), np.int64)
        self.features = np.concatenate([empty, *(page.features for page in pages)])
        sizes = np.array([len(page) for page in pages], np.intp)
        self.page_indices = np.repeat(np.arange(len(pages)), sizes)
        self.offsets = np.concatenate([[0], sizes.cumsum()])

    def __len__(self) -> int:
        return len(self.features)

    def get_node(self, row: int | np.integer) -> tuple[Page, int]:
        """Return the page of `row`, and the index of the node in it."""
        page_index = self.page_indices[row]
        return self.pages[page_index], int(row - self.offsets[page_index])

    @cached_property
    def text_hashes(self) -> np.ndarray:
        """The hash of each node's text."""
        empty = np.zeros((0, LAYOUT_WIDTH), np.int64)
        return np.concatenate([empty, *(page.layout for page in self.pages)])[:, TEXT_HASH].copy()

    @cached_property
    def value_ids(self) -> np.ndarray:
        """A number for each node, which the nodes with the same text on one page share."""
        text_ids = np.unique(self.text_hashes, return_inverse=True)[1]
        return np.unique(self.page_indices * len(self) + text_ids, return_inverse=True)[1]

    @cached_property
    def page_shares(self) -> np.ndarray:
        """For each node, the share of the pages that have its text at its class path."""
        keys = self.text_hashes ^ self.features[:, CLASS_PATH]
        key_ids = np.unique(keys, return_inverse=True)[1]
        first_rows = np.unique(self.page_indices * len(self) + key_ids, return_index=True)[1]
        return np.bincount(key_ids[first_rows])[key_ids] / max(len(self.pages), 1)


@dataclass(frozen=True)
class FieldExamples:
    """What the answers say about one field. A target is one value on one page.

    A rule covers a target if it selects any of the target's candidate nodes.

    Attributes
    ----------
    nodes : NodeTable
    candidate_rows, candidate_targets : ndarray of shape (candidate_count,)
        The node and the target of each candidate, ordered by target.
    occurrences : list of Occurrence
        One for each candidate.
    target_pages : ndarray of shape (target_count,)
    is_negative : ndarray of shape (node_count,)
        Whether a node is known to start no value.
    is_absent : ndarray of shape (page_count,)
        Whether a page is known to lack the field.
    """

    nodes: NodeTable
    candidate_rows: np.ndarray
    candidate_targets: np.ndarray
    occurrences: list[Occurrence]
    target_pages: np.ndarray
    is_negative: np.ndarray
    is_absent: np.ndarray

    @cached_property
    def value_counts(self) -> np.ndarray:
        """The number of targets on each page."""
        return np.bincount(self.target_pages, minlength=len(self.nodes.pages))


def collect_examples(
    nodes: NodeTable, answers: Sequence[Sequence[Value] | None], min_substring_share: float
) -> FieldExamples:
    """Locate one field's values, given its answer for each page of `nodes` or None if unknown.

    A page on which a value can't be found gives no negative examples, since any of its nodes may
    be another spelling of that value.
    """
    found = [
        (page_index, value, find_occurrences(page, value))
        for page_index, (page, values) in enumerate(zip(nodes.pages, answers, strict=True))
        for value in dict.fromkeys(values or ())
    ]
    is_known = np.array([values is not None for values in answers], bool)
    is_known[[page_index for page_index, _, occurrences in found if not occurrences]] = False
    targets = [entry for entry in found if entry[2]]
    substring_count = sum(not any(entry.is_whole for entry in target[2]) for target in targets)
    has_substrings = substring_count >= min_substring_share * len(targets)
    is_negative = is_known[nodes.page_indices]
    rows, target_indices, candidates = [], [], []
    for target, (page_index, value, occurrences) in enumerate(targets):
        whole = [occurrence for occurrence in occurrences if occurrence.is_whole]
        if whole and not has_substrings and not isinstance(value, PageValue):
            occurrences = whole
        by_node: dict[int, Occurrence] = {}
        for occurrence in (*whole, *occurrences):
            by_node.setdefault(occurrence.first_node, occurrence)
        offset = nodes.offsets[page_index]
        for occurrence in list(by_node.values())[:MAX_CANDIDATE_NODES]:
            rows.append(offset + occurrence.first_node)
            target_indices.append(target)
            candidates.append(occurrence)
        for occurrence in occurrences:
            is_negative[offset + occurrence.first_node : offset + occurrence.last_node + 1] = False
    return FieldExamples(
        nodes,
        np.array(rows, np.intp),
        np.array(target_indices, np.intp),
        candidates,
        np.array([page_index for page_index, _, _ in targets], np.intp),
        is_negative,
        np.array([values is not None and not values for values in answers], bool),
    )
