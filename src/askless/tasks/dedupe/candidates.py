"""Inverted-index blocking: each record's approximate nearest neighbours by TF-IDF cosine."""

import numba
import numpy as np
from scipy import sparse

from askless.core.parallel import map_parallel, split_range
from askless.core.progress import track_progress
from askless.features.linalg import normalize_rows
from askless.features.tfidf import compute_idf
from askless.tasks.dedupe.graph_kernels import are_keys_compatible
from askless.tasks.dedupe.normalization import IDF_PSEUDO_COUNT

TOTAL_POSTING_BUDGET = 40_000_000
MIN_POSTING_BUDGET = 1_000
MAX_POSTING_BUDGET = 20_000
"""A query reads its share of the total number of postings, within these bounds."""
MIN_QUERY_BATCH_SIZE = 1_000
MAX_QUERY_BATCH_COUNT = 50
NO_RECORD = -1
_MIN_SCORE = np.float32(1e-12)
"""Added with each posting, so that a score of 0 marks a record as unvisited."""


class InvertedIndex:
    """A search reads the postings of a record's rarest terms until its budget is spent.

    The budget makes blocking linear in the number of records, however common a value is.

    Parameters
    ----------
    terms : scipy.sparse.csr_array
        From `EncodedRecords.build_blocking_terms`. It is modified.
    source_ids : numpy.ndarray
        A record is never a neighbour of one with the same source id.
    exclusion_keys : numpy.ndarray
        See `RecordRelations`. Records with conflicting keys are never neighbours.
    is_searchable : numpy.ndarray
        Which records to index.

    Attributes
    ----------
    vectors : scipy.sparse.csr_array
        The unit TF-IDF vector of every record.
    record_indices : numpy.ndarray
        The indexed records.
    """

    def __init__(
        self,
        terms: sparse.csr_array,
        source_ids: np.ndarray,
        exclusion_keys: np.ndarray,
        is_searchable: np.ndarray,
    ) -> None:
        frequencies = np.bincount(terms.indices, minlength=terms.shape[1])
        self._idf = compute_idf(frequencies, terms.shape[0] + IDF_PSEUDO_COUNT)
        self.vectors = self.transform_tfidf(terms)
        self.record_indices = np.flatnonzero(is_searchable).astype(np.int32)
        self._postings = self.vectors[self.record_indices].tocsc()
        self._source_ids = source_ids[self.record_indices]
        self._exclusion_keys = exclusion_keys[self.record_indices]
        share = TOTAL_POSTING_BUDGET // max(len(self.record_indices), 1)
        self._posting_budget = min(max(share, MIN_POSTING_BUDGET), MAX_POSTING_BUDGET)

    def transform_tfidf(self, terms: sparse.csr_array) -> sparse.csr_array:
        """Weight `terms` by the index's IDF, in place, and return them as unit vectors."""
        terms.data *= self._idf[terms.indices]
        return normalize_rows(terms)

    def find_neighbours(
        self,
        vectors: sparse.csr_array,
        source_ids: np.ndarray,
        exclusion_keys: np.ndarray,
        count: int,
    ) -> np.ndarray:
        """Find at most `count` neighbours of each query, nearest first.

        Parameters
        ----------
        vectors : scipy.sparse.csr_array
            From `transform_tfidf`.
        source_ids, exclusion_keys : numpy.ndarray
            Those of the queries.
        count : int

        Returns
        -------
        numpy.ndarray
            Shape (pairs, 2): a row of `vectors`, and the index of a record.
        """
        # One sort orders every query's terms from the rarest to the commonest.
        posting_counts = np.diff(self._postings.indptr)[vectors.indices]
        query_keys = np.repeat(np.arange(vectors.shape[0]) << 32, np.diff(vectors.indptr))
        order = np.argsort(query_keys | posting_counts, kind="stable")
        neighbours = _search_postings(
            vectors.indptr, vectors.indices[order], vectors.data[order], source_ids, exclusion_keys,
            self._postings.indptr, self._postings.indices, self._postings.data,
            self._source_ids, self._exclusion_keys, count, self._posting_budget,
        )  # fmt: skip
        is_found = neighbours != NO_RECORD
        return np.column_stack([is_found.nonzero()[0], self.record_indices[neighbours[is_found]]])

    def find_candidate_pairs(self, neighbour_count: int) -> np.ndarray:
        """Return the sorted distinct pairs of an indexed record and one of its neighbours.

        The shape is (pairs, 2), with the lower index first.
        """
        record_count = len(self.record_indices)
        batch_size = MIN_QUERY_BATCH_SIZE + record_count // MAX_QUERY_BATCH_COUNT
        batches = split_range(record_count, batch_size)
        results = map_parallel(_find_pair_keys, (self, neighbour_count), batches)
        keys = np.concatenate(list(track_progress("Finding candidates", results, len(batches))))
        keys.sort()
        keys = keys[np.diff(keys, prepend=-1) > 0]
        return np.column_stack([keys >> 32, keys & 0xFFFFFFFF]).astype(np.int32)


def encode_pair_keys(pairs: np.ndarray) -> np.ndarray:
    """Return an int64 for each unordered pair, which sorts by the lower index first."""
    left, right = pairs.T.astype(np.int64)
    return np.minimum(left, right) << 32 | np.maximum(left, right)


def _find_pair_keys(shared: tuple[InvertedIndex, int], batch: slice) -> np.ndarray:
    index, neighbour_count = shared
    queries = index.record_indices[batch]
    pairs = index.find_neighbours(
        index.vectors[queries],
        index._source_ids[batch],
        index._exclusion_keys[batch],
        neighbour_count,
    )
    pairs[:, 0] = queries[pairs[:, 0]]
    return encode_pair_keys(pairs)


@numba.njit(cache=True, nogil=True)
def _search_postings(
    query_offsets: np.ndarray, query_terms: np.ndarray, query_weights: np.ndarray,
    query_source_ids: np.ndarray, query_exclusion_keys: np.ndarray,
    posting_offsets: np.ndarray, posting_records: np.ndarray, posting_weights: np.ndarray,
    source_ids: np.ndarray, exclusion_keys: np.ndarray,
    count: int, posting_budget: int,
) -> np.ndarray:  # fmt: skip
    """Score term at a time. Return (queries, count) indexed records, padded with `NO_RECORD`."""
    neighbours = np.full((len(query_offsets) - 1, count), NO_RECORD, np.int32)
    scores = np.zeros(len(source_ids), np.float32)
    visited = np.empty(posting_budget + 1, np.int32)
    top_scores = np.empty(count, np.float32)
    for query in range(len(neighbours)):
        remaining_budget, visited_count, query_hash = posting_budget, 0, 0
        for entry in range(query_offsets[query], query_offsets[query + 1]):
            query_hash = (query_hash * 31 + query_terms[entry]) & 0xFFFFFF
        for entry in range(query_offsets[query], query_offsets[query + 1]):
            term, weight = query_terms[entry], query_weights[entry]
            length = posting_offsets[term + 1] - posting_offsets[term]
            read_count = min(length, remaining_budget)
            if read_count < length and visited_count > 2 * count:
                break
            # Different queries read different ranges of a list that exceeds the budget.
            start = posting_offsets[term] + query_hash % (length - read_count + 1)
            for posting in range(start, start + read_count):
                record = posting_records[posting]
                visited[visited_count] = record
                visited_count += scores[record] == 0
                scores[record] += weight * posting_weights[posting] + _MIN_SCORE
            remaining_budget -= read_count
        for rank in range(count):
            top_scores[rank] = 0
        for record in visited[:visited_count]:
            score, scores[record] = scores[record], 0
            if (
                score > top_scores[-1]
                and source_ids[record] != query_source_ids[query]
                and are_keys_compatible(exclusion_keys, record, query_exclusion_keys, query)
            ):
                rank = count - 1
                while rank and top_scores[rank - 1] < score:
                    top_scores[rank] = top_scores[rank - 1]
                    neighbours[query, rank] = neighbours[query, rank - 1]
                    rank -= 1
                top_scores[rank], neighbours[query, rank] = score, record
    return neighbours
