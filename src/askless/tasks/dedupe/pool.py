"""The records, their candidate pairs and those pairs' features: all that answers don't change."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl

from askless.features.linalg import find_top_k
from askless.tasks.dedupe.candidates import InvertedIndex, encode_pair_keys
from askless.tasks.dedupe.clustering import ScoredClustering
from askless.tasks.dedupe.constraints import MergeConstraints, RecordRelations
from askless.tasks.dedupe.edits import compute_answer_weights
from askless.tasks.dedupe.graph_kernels import find_components
from askless.tasks.dedupe.hashing import combine_hashes
from askless.tasks.dedupe.hyperparameters import DEFAULT_HYPERPARAMETERS, Hyperparameters
from askless.tasks.dedupe.model import PairModel, PairTrainingSet
from askless.tasks.dedupe.record_schema import RecordSchema, encode_source_ids
from askless.tasks.dedupe.records import EncodedRecords
from askless.tasks.dedupe.rules import link_equal_keys, link_rule_matches
from askless.tasks.dedupe.scoring import ModelScorer
from askless.tasks.dedupe.similarity import (
    OVERALL_SIMILARITY,
    WORD_COSINE,
    compare_records,
    compare_vectors,
)
from askless.tasks.dedupe.store import PairConstraints

DEFAULT_NEIGHBOUR_COUNT = 12
NEIGHBOUR_COUNT_PER_SOURCE = 5


class PairPool:
    """A table of records. Encoding, blocking and comparing happen on first use.

    Parameters
    ----------
    table : polars.DataFrame
    schema : RecordSchema
    neighbour_count : int, optional
        How many candidates a record gets. The default depends on the number of lists.
    hyperparameters : Hyperparameters, optional

    Attributes
    ----------
    is_linking : bool
        Whether there are several lists. Then only records of different lists are compared.
    source_ids : numpy.ndarray
        Each record's list. In a single list, each record has an id of its own.
    """

    def __init__(
        self,
        table: pl.DataFrame,
        schema: RecordSchema,
        neighbour_count: int | None = None,
        hyperparameters: Hyperparameters = DEFAULT_HYPERPARAMETERS,
    ) -> None:
        self.table = table
        self.schema = schema
        self.hyperparameters = hyperparameters
        source_ids = encode_source_ids(table, schema.source_column)
        self.is_linking = source_ids is not None
        if source_ids is None:
            self.source_ids, default_count = np.arange(table.height), DEFAULT_NEIGHBOUR_COUNT
        else:
            self.source_ids = source_ids
            default_count = NEIGHBOUR_COUNT_PER_SOURCE * int(source_ids.max())
        self.neighbour_count = neighbour_count or default_count

    @cached_property
    def records(self) -> EncodedRecords:
        """The encoded fields of every record."""
        return self.schema.encode_records(self.table)

    @cached_property
    def relations(self) -> RecordRelations:
        """The copies and the rules. Records of linked lists are never copies."""
        exclusion_keys = self.schema.compute_rule_keys(self.table, is_match=False)
        no_pairs = copy_pairs = np.zeros((0, 2), np.int32)
        if self.is_linking:
            weights = np.eye(self.source_ids.max() + 1, dtype=np.float32)[self.source_ids]
        else:
            keys = self._get_copy_keys()
            copy_pairs = link_equal_keys(combine_hashes([keys, *exclusion_keys.T]) * (keys != 0))
            weights = np.ones((self.table.height, 1), np.float32)
            weights[copy_pairs[:, 1]] = 0
        rule_keys = self.schema.compute_rule_keys(self.table, is_match=True)
        rule_pairs = [link_rule_matches(keys, exclusion_keys) for keys in rule_keys.T]
        return RecordRelations(
            weights, exclusion_keys, copy_pairs, np.concatenate([no_pairs, *rule_pairs])
        )

    @cached_property
    def pairs(self) -> np.ndarray:
        """The sorted candidate pairs, with shape (pairs, 2)."""
        return self.build_index().find_candidate_pairs(self.neighbour_count)

    @cached_property
    def working_pairs(self) -> np.ndarray:
        """The candidates that the model is trained on: all, unless there are too many."""
        pairs, settings = self.pairs, self.hyperparameters
        if len(pairs) <= settings.max_working_pair_count:
            return pairs
        words = self.records.words
        cosines = compare_vectors(words, words, *np.ascontiguousarray(pairs.T))[0]
        # A record is in about as many pairs as a neighbour as it is as a query.
        size = settings.max_working_pair_count // self.neighbour_count // 2
        sample = self._sample_neighbourhoods(pairs[cosines > settings.close_pair_similarity], size)
        return pairs[np.isin(pairs, sample).any(axis=1)]

    @cached_property
    def working_features(self) -> np.ndarray:
        """The similarity features of `working_pairs`."""
        return self.compute_similarity_features(self.working_pairs)

    def iter_pairs(self) -> Iterator[np.ndarray]:
        """Yield `pairs`, which are not searched for until the first is needed."""
        yield from self.pairs

    def build_index(self) -> InvertedIndex:
        """Return an index of the records that are neither empty nor copies."""
        is_searchable = self.relations.weights.any(axis=1) & ~self.records.normalized.is_empty
        terms = self.records.build_blocking_terms()
        return InvertedIndex(terms, self.source_ids, self.relations.exclusion_keys, is_searchable)

    def build_training_set(self, store: PairConstraints) -> PairTrainingSet:
        """Return the working pairs, followed by the answered pairs that are not among them.

        A match between records that share almost nothing counts as unanswered. It still
        constrains the clusters, but the model could only learn from it that everything matches.
        """
        pairs, features = self.working_pairs, self.working_features
        answered_pairs = store.get_answered_pairs()
        keys, answered_keys = encode_pair_keys(pairs), encode_pair_keys(answered_pairs)
        answered_rows = np.searchsorted(keys, answered_keys)
        is_new = np.append(keys, -1)[answered_rows] != answered_keys
        if is_new.any():
            answered_rows[is_new] = len(pairs) + np.arange(is_new.sum())
            pairs = np.r_[pairs, answered_pairs[is_new]]
            features = np.r_[features, self.compute_similarity_features(answered_pairs[is_new])]
        answers = np.array(list(store.answers.values()), float)
        similarities = features[answered_rows][:, [WORD_COSINE, OVERALL_SIMILARITY]].max(axis=1)
        is_dissimilar = similarities < self.hyperparameters.min_learned_match_similarity
        is_learned = ~(is_dissimilar & (answers == 1))
        return PairTrainingSet(
            fields=self.schema.fields,
            pairs=pairs,
            similarity_features=features,
            competition_groups=self.compute_competition_groups(pairs),
            answered_rows=answered_rows[is_learned],
            answers=answers[is_learned],
            answer_weights=compute_answer_weights(store.answers)[is_learned],
        )

    def compute_similarity_features(self, pairs: np.ndarray) -> np.ndarray:
        """Return the features of any pairs of records; see `compare_records`."""
        return compare_records(self.records, self.records, pairs)

    def create_scorer(self, model: PairModel) -> ModelScorer:
        """Return `model` applied to pairs of this pool's records."""
        return ModelScorer(self.compute_similarity_features, model, self.hyperparameters)

    def compute_competition_groups(
        self, pairs: np.ndarray, record_ids: np.ndarray | None = None
    ) -> np.ndarray | None:
        """Return an id of each record together with its partner's list, or None if not linking.

        `record_ids` replaces each record's index by a smaller number.
        """
        if not self.is_linking:
            return None
        ids = pairs if record_ids is None else record_ids[pairs]
        return ids * (self.source_ids.max() + 1) + self.source_ids[pairs[:, ::-1]]

    def cluster_candidates(
        self, model: PairModel, constraints: MergeConstraints, threshold: float
    ) -> ScoredClustering:
        """Score and cluster all candidate pairs."""
        scorer = self.create_scorer(model)
        if len(self.working_pairs) == len(self.pairs):
            log_odds = model.compute_log_odds(self.working_features)
        else:
            log_odds = scorer.compute_log_odds(self.pairs)
        groups = self.compute_competition_groups(self.pairs)
        return scorer.cluster_pairs(self.pairs, log_odds, groups, constraints, threshold)

    def _sample_neighbourhoods(self, close_pairs: np.ndarray, size: int) -> np.ndarray:
        """Return about `size` ascending records that form small components of `close_pairs`.

        Those of several records have priority, so that rare duplicates are still asked about.
        """
        count, settings = self.table.height, self.hyperparameters
        components = find_components(close_pairs, count, settings.max_neighbourhood_size)
        priorities = np.random.default_rng(0).random(count)
        priorities += settings.close_pair_priority * (np.bincount(components, minlength=count) > 1)
        return np.sort(find_top_k(priorities[components], max(size, 1)))

    def _get_copy_keys(self) -> np.ndarray:
        return self.records.normalized.copy_keys
