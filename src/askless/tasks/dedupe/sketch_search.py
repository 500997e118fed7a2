"""Blocking of a long list by sorted neighbourhoods of its sketches, as in an LSH forest.

Each pass sorts the records by three sketch entries, and compares those that are then close. The
passes are independent, and their union does not depend on how they are divided among workers.
"""

from dataclasses import dataclass

import numba
import numpy as np

from askless.core.cancellation import raise_if_cancelled
from askless.core.parallel import map_parallel
from askless.core.progress import track_progress
from askless.tasks.dedupe.graph_kernels import are_keys_compatible
from askless.tasks.dedupe.sketches import SKETCH_LENGTH

INDEX_BITS = 25
MAX_RECORD_COUNT = 1 << INDEX_BITS
"""A uint32 holds a neighbour's index below its number of agreeing sketch entries."""
MAX_NEIGHBOUR_COUNT = 64
PASSES_PER_JOB = 4
KEY_LENGTH = 3
"""It is coprime to `SKETCH_LENGTH`, so that each pass has a first entry of its own."""
_BLOCK_SIZE = 256
_NO_QUERY = -1
_INDEX_MASK = MAX_RECORD_COUNT - 1
_AGREEMENT_BITS = 32 - INDEX_BITS


@dataclass(frozen=True)
class SketchSearch:
    """A search for each record's nearest neighbours.

    Attributes
    ----------
    sketches : numpy.ndarray
        `RecordSketches.values`.
    is_searchable : numpy.ndarray
    source_ids : numpy.ndarray
        Each record's list, or empty if there is one. Neighbours are in different lists.
    exclusion_keys : numpy.ndarray
        See `RecordRelations`.
    neighbour_count : int
    min_agreement : int
        On how many sketch entries a pair must agree.
    window : int
        How many following records each is compared with in a pass.
    """

    sketches: np.ndarray
    is_searchable: np.ndarray
    source_ids: np.ndarray
    exclusion_keys: np.ndarray
    neighbour_count: int
    min_agreement: int
    window: int

    def find_neighbours(
        self, queries: np.ndarray, passes: range, earlier: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the table of the nearest neighbours of `queries`, for `list_pairs`.

        `queries` are ascending record indices. `earlier` is their table from other passes.
        """
        jobs = [passes[start:][:PASSES_PER_JOB] for start in range(0, len(passes), PASSES_PER_JOB)]
        count = min(self.neighbour_count, MAX_NEIGHBOUR_COUNT)
        neighbours = (
            np.zeros((len(queries), count), np.uint32) if earlier is None else earlier.copy()
        )
        tables = map_parallel(_run_passes, (self, queries, count), jobs)
        for table in track_progress("Finding candidates", tables, len(jobs)):
            _merge_neighbours(neighbours, table)
        return neighbours


def list_pairs(queries: np.ndarray, neighbours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted distinct pairs of a table, and on how many sketch entries each agrees."""
    keys = _encode_pairs(queries, neighbours)
    keys.sort()
    keys = keys[np.diff(keys, prepend=-1) > 0]
    pairs = np.empty((len(keys), 2), np.int32)
    pairs[:, 0], pairs[:, 1] = keys >> 32, keys >> _AGREEMENT_BITS & _INDEX_MASK
    return pairs, (keys & (1 << _AGREEMENT_BITS) - 1).astype(np.uint8)


def _run_passes(shared: tuple[SketchSearch, np.ndarray, int], passes: range) -> np.ndarray:
    search, queries, count = shared
    neighbours = np.zeros((len(queries), count), np.uint32)
    query_rows = np.full(len(search.sketches), _NO_QUERY, np.int32)
    query_rows[queries] = np.arange(len(queries))
    is_complete = len(queries) == len(query_rows)
    lanes = (KEY_LENGTH * np.array(passes)[:, None] + np.arange(KEY_LENGTH)) % SKETCH_LENGTH
    for keys in _build_sort_keys(search.sketches, search.is_searchable, lanes):
        raise_if_cancelled()
        keys.sort()
        ranges = np.array([[0, len(keys)]])
        if not is_complete:
            ranges = _find_query_ranges(keys, query_rows != _NO_QUERY, search.window)
        _scan_windows(
            keys, ranges, search.sketches, search.source_ids, search.exclusion_keys, query_rows,
            search.window, search.min_agreement, neighbours,
        )  # fmt: skip
    return neighbours


def _find_query_ranges(keys: np.ndarray, is_query: np.ndarray, window: int) -> np.ndarray:
    """Return the start and end of the window on both sides of each query's key."""
    positions = np.flatnonzero(is_query[keys & _INDEX_MASK])
    return np.clip(positions[:, None] + np.array([-window, window + 1]), 0, len(keys))


@numba.njit(cache=True, nogil=True)
def _build_sort_keys(
    sketches: np.ndarray, is_searchable: np.ndarray, lanes: np.ndarray
) -> np.ndarray:
    """Return for each row of `lanes` the records' entries, followed by their indices."""
    keys, row = np.empty((len(lanes), is_searchable.sum()), np.int64), 0
    for record in range(len(sketches)):
        for index in range(len(lanes) if is_searchable[record] else 0):
            key = 0
            for column in range(KEY_LENGTH):
                key = key << 16 | sketches[record, lanes[index, column]]
            keys[index, row] = key << 16 & ~_INDEX_MASK | record
        row += is_searchable[record]
    return keys


@numba.njit(cache=True, nogil=True)
def _scan_windows(
    keys: np.ndarray, ranges: np.ndarray, sketches: np.ndarray, source_ids: np.ndarray,
    exclusion_keys: np.ndarray, query_rows: np.ndarray, window: int, min_agreement: int,
    neighbours: np.ndarray,
) -> None:  # fmt: skip
    block = np.empty((_BLOCK_SIZE + window, SKETCH_LENGTH), np.uint16)
    found = np.empty((_BLOCK_SIZE * window + 1, 3), np.int64)
    for index in range(len(ranges)):
        for start in range(ranges[index, 0], ranges[index, 1], _BLOCK_SIZE):
            block_keys = keys[start : min(start + _BLOCK_SIZE + window, ranges[index, 1])]
            # A loop that only reads random rows lets their cache misses overlap.
            for row in range(len(block_keys)):
                record = np.uint64(block_keys[row] & _INDEX_MASK)
                for lane in range(sketches.shape[1]):  # A constant count would not be vectorised.
                    block[row, lane] = sketches[record, lane]
            for row in range(_compare_block(block_keys, block, window, min_agreement, found)):
                left, right, score = found[row, 0], found[row, 1], found[row, 2] << INDEX_BITS
                if len(source_ids) and source_ids[left] == source_ids[right]:
                    continue
                if are_keys_compatible(exclusion_keys, left, exclusion_keys, right):
                    _insert_neighbour(neighbours, query_rows[left], score | right)
                    _insert_neighbour(neighbours, query_rows[right], score | left)


@numba.njit(cache=True, nogil=True)
def _compare_block(
    keys: np.ndarray, sketches: np.ndarray, window: int, min_agreement: int, found: np.ndarray
) -> int:
    """Write both indices and the agreement of each close pair to `found`, and return the count."""
    count = 0
    for left in range(min(_BLOCK_SIZE, len(keys))):
        for right in range(left + 1, min(left + window + 1, len(keys))):
            if keys[left] >> 48 != keys[right] >> 48:
                break
            agreement = np.int16(0)
            for lane in range(sketches.shape[1]):
                is_equal = sketches[np.uint64(left), lane] == sketches[np.uint64(right), lane]
                agreement = np.int16(agreement + is_equal)
            found[count, 0], found[count, 1] = keys[left] & _INDEX_MASK, keys[right] & _INDEX_MASK
            found[count, 2] = agreement
            count += 1 if agreement >= min_agreement else 0
    return count


@numba.njit(cache=True, nogil=True, inline="always")
def _insert_neighbour(neighbours: np.ndarray, row: int, entry: np.int64) -> None:
    """Keep the row as its greatest distinct entries, in descending order."""
    for rank in range(0 if row == _NO_QUERY else neighbours.shape[1]):
        current = np.int64(neighbours[row, rank])
        if current == entry:
            break
        if current < entry:
            neighbours[row, rank], entry = entry, current


@numba.njit(cache=True, nogil=True)
def _merge_neighbours(neighbours: np.ndarray, others: np.ndarray) -> None:
    for row in range(len(others)):
        for rank in range(others.shape[1]):
            if others[row, rank]:
                _insert_neighbour(neighbours, row, np.int64(others[row, rank]))


@numba.njit(cache=True, nogil=True)
def _encode_pairs(queries: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Return an int64 of each pair's lower index, higher index and agreement."""
    keys, count = np.empty(neighbours.size, np.int64), 0
    for row in range(len(neighbours)):
        for rank in range(neighbours.shape[1]):
            entry = np.int64(neighbours[row, rank])
            left, right = queries[row], int(entry & _INDEX_MASK)
            pair = min(left, right) << INDEX_BITS | max(left, right)
            keys[count] = pair << _AGREEMENT_BITS | entry >> INDEX_BITS
            count += 1 if entry else 0
    return keys[:count]
