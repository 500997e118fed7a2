"""Splits and merges of whole clusters, each of which is many answers but one observation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile
from zlib import crc32

import numpy as np

from askless.tasks.dedupe.questions import SameEntity
from askless.tasks.dedupe.spanning_tree import build_spanning_tree

MIN_UNMARKED_SPLIT_SIZE = 4
"""So many consecutive "different" answers about one record are taken to be a split."""


def build_merge_questions(texts: Mapping[int, str]) -> list[SameEntity]:
    """Return the questions whose answer True joins the records of `texts`, by their indices."""
    edit_id = _compute_edit_id(list(texts), is_merge=True)
    return [SameEntity(*pair, edit_id=edit_id) for pair in build_spanning_tree(texts)]


def build_split_questions(record: int, others: Sequence[int]) -> list[SameEntity]:
    """Return the questions whose answer False separates `record` from `others`.

    All records that are separated from the same `others` belong to one edit.
    """
    edit_id = _compute_edit_id(others, is_merge=False)
    return [SameEntity(record, other, edit_id=edit_id) for other in others if other != record]


def count_trained_answers(answers: Mapping[SameEntity, bool]) -> int:
    """Return the number of answers before the latest edits, which don't retrain the model."""
    edits = takewhile(lambda question: question.edit_id is not None, reversed(list(answers)))
    return len(answers) - len(list(edits))


def compute_answer_weights(answers: Mapping[SameEntity, bool]) -> np.ndarray:
    """Return each answer's sample weight. Those of one edit sum to 1."""
    edit_sizes = Counter(question.edit_id for question in answers)
    weights = np.array(
        [1 if q.edit_id is None else 1 / edit_sizes[q.edit_id] for q in answers], float
    )
    start, shared = 0, set[int]()
    for index, (question, is_match) in enumerate(answers.items()):
        is_candidate = not is_match and question.edit_id is None
        records = set(question.item_indices if is_candidate else ())
        if shared := shared & records:
            if (size := index + 1 - start) >= MIN_UNMARKED_SPLIT_SIZE:
                weights[start : index + 1] = 1 / size
        else:
            start, shared = index, records
    return weights


def count_reviewed_answers(answers: Mapping[SameEntity, bool]) -> int:
    """Return the number of answers up to the latest edit that retraining has followed.

    Without such an edit, it is the number before the latest answer that retrained the model.
    """
    trained = list(answers)[: count_trained_answers(answers)]
    ends = (end for end in range(len(trained), 0, -1) if trained[end - 1].edit_id is not None)
    return next(ends, max(len(trained) - 1, 0))


def find_changed_clusters(
    before: np.ndarray, after: np.ndarray, excluded_records: Sequence[int]
) -> np.ndarray:
    """Return the ids in `after` whose records are not exactly a cluster of `before`.

    Both give each record the lowest index in its cluster. A cluster is left out if it shares a
    record with a cluster of `before` that holds one of `excluded_records`.
    """
    is_changed = (before != after) | (np.bincount(before)[before] != np.bincount(after)[after])
    is_excluded = np.isin(before, before[list(excluded_records)])
    return np.setdiff1d(after[is_changed], after[is_excluded])


def _compute_edit_id(records: Sequence[int], is_merge: bool) -> int:
    return crc32(np.array([is_merge, *sorted(records)], "<i8").tobytes())
