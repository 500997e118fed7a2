"""The active learner that finds duplicates in a list, or links several lists."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from itertools import islice
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from askless.core.errors import InputError, describe_unknown, lookup_option
from askless.core.learner import TRAINED_CACHE_KEY, Learner, round_down_to_refit, use_machine_labels
from askless.models.estimators import ESTIMATORS, Estimator
from askless.selection.strategies import STRATEGIES, Strategy
from askless.tasks.dedupe.audit_sampling import AuditSampler
from askless.tasks.dedupe.checkpoint import Checkpoint
from askless.tasks.dedupe.clustering import ScoredClustering
from askless.tasks.dedupe.edits import count_trained_answers, find_changed_clusters
from askless.tasks.dedupe.entities import EntityRegistry, format_ids, hash_record_contents
from askless.tasks.dedupe.explanation import FieldAttribution, attribute_log_odds
from askless.tasks.dedupe.exploration import find_novel_pairs
from askless.tasks.dedupe.fitting import MIN_ESTIMATOR_PAIR_COUNT, ModelFit
from askless.tasks.dedupe.hyperparameters import DEFAULT_HYPERPARAMETERS, Hyperparameters
from askless.tasks.dedupe.merging import merge_records, parse_survivorship, select_source_records
from askless.tasks.dedupe.partitioned_pool import PartitionedPool
from askless.tasks.dedupe.pool import PairPool
from askless.tasks.dedupe.predictor import TrainedDeduplicator, convert_records
from askless.tasks.dedupe.questions import SameEntity
from askless.tasks.dedupe.record_schema import fit_record_schema
from askless.tasks.dedupe.results import build_pair_table, compute_confidence
from askless.tasks.dedupe.store import PairConstraints
from askless.tasks.dedupe.strategy import (
    EstimatorStrategy,
    MergeUncertaintyStrategy,
    PairRanking,
    PairStrategy,
)

MAX_NEIGHBOUR_COUNT = 1_000
MIN_LISTED_PROBABILITY = 0.05


class Deduplicator(Learner[SameEntity, bool]):
    """Entity resolution by active learning. Questions are `SameEntity`, and answers are bools.

    Candidate pairs come from inverted-index blocking. They are scored by MAP logistic regression
    on TF-IDF cosines and edit similarities, and clustered by constrained average linkage.

    Parameters
    ----------
    records : list of dict, list of str or dataframe
    source : str, optional
        The column that names each record's list. Records are then matched across lists only.
    seed : int, default 0
    columns : list of str or dict, optional
        The columns to compare, or a mapping from each to its kind: "text", "name", "address",
        "long text", "phone", "email", "date", "number", "code", or None to infer it.
    block : str or list of str, optional
        The columns that matching records must agree on. A blank cell agrees with any value.
    always_match : list, optional
        Columns, or lists of columns, whose equal values make two records match.
    never_match : list of str, optional
        Columns whose different values keep two records apart. Unlike `block`, they are compared as
        their kind, such as dates in any format. They override `always_match`, and answers all.
    survivorship : dict, optional
        For each column, which value `merged` keeps: "frequent" (the default), "longest",
        "newest:DATE_COLUMN", "priority:LIST,LIST" or "priority:COLUMN=VALUE,VALUE".
    neighbours : int, optional
        How many candidates a record gets. By default 12, or 5 for each other list.
    threshold : float, optional
        The mean probability above which two clusters merge. By default 0.42.
    one_to_one : bool, default False
        Link a record to at most one record of each other list, and refuse answers that don't.
    model : str or estimator, default "auto"
        A scikit-learn classifier, or its name, to use in place of the default model.
    strategy : str or callable, default "auto"
        A query strategy of `askless.selection`. ``model="tree", strategy="tree-committee"`` is
        the query by committee of [1]_.
    randomise : bool, default False
        Sample questions in proportion to that strategy's scores.
    hyperparameters : Hyperparameters, optional
    checkpoint : Checkpoint, optional
        `create_checkpoint` of a learner with the same options and only the first of `records`.

    Raises
    ------
    InputError
        If there are no records, nothing can be compared, or an option is invalid.

    References
    ----------
    .. [1] Sunita Sarawagi, "Classifying with limited training data: Active and semi-supervised
       learning", slides 10 to 21.

    Examples
    --------
    >>> rows = [{"name": "Acme Tools Ltd"}, {"name": "Zenith Foods"}, {"name": "ACME Tools, Ltd."}]
    >>> Deduplicator(rows).clusters()
    [0, 1, 0]
    """

    store: PairConstraints

    def __init__(
        self,
        records: object,
        source: str | None = None,
        *,
        seed: int = 0,
        columns: Mapping[str, str | None] | Sequence[str] | None = None,
        block: Sequence[str] = (),
        always_match: Sequence[str | Sequence[str]] = (),
        never_match: Sequence[str] = (),
        survivorship: Mapping[str, str] | None = None,
        neighbours: int | None = None,
        threshold: float | None = None,
        one_to_one: bool = False,
        model: str | Estimator = "auto",
        strategy: str | Strategy = "auto",
        randomise: bool = False,
        hyperparameters: Hyperparameters = DEFAULT_HYPERPARAMETERS,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        table = convert_records(records)
        if not table.height:
            raise InputError("there are no records")
        self.threshold = hyperparameters.merge_threshold if threshold is None else threshold
        _validate_options(model, strategy, self.threshold, neighbours)
        rule_columns = [
            *((_list_names(names), True) for names in _list_names(always_match)),
            *(([name], False) for name in _list_names(never_match)),
        ]
        self._fit_schema = partial(
            fit_record_schema,
            source_column=source,
            columns=columns,
            block_columns=_list_names(block),
            rule_columns=rule_columns,
            hyperparameters=hyperparameters,
        )
        self._source, self._neighbour_count = source, neighbours
        self.one_to_one = one_to_one
        self.hyperparameters = hyperparameters
        self._set_pool(table, checkpoint)
        if one_to_one and not self.pool.is_linking:
            raise InputError("one-to-one links need two lists or more")
        super().__init__(self._create_store(), seed)
        self._survivorship = dict(survivorship or {})
        parse_survivorship(self._survivorship, table, self.pool.schema)
        self._entities = EntityRegistry()
        self.strategy = strategy if isinstance(strategy, str) else "custom"
        self._estimator = None if model == "auto" else model
        self._query_strategy: PairStrategy = MergeUncertaintyStrategy(hyperparameters)
        if strategy != "auto":
            query_model = "logistic" if model == "auto" else model
            self._query_strategy = EstimatorStrategy(query_model, strategy, randomise)

    @property
    def columns(self) -> dict[str, str]:
        """The kind of each compared column, most informative first."""
        return {field.name: field.kind for field in self.pool.schema.fields}

    def clusters(self) -> list[int]:
        """Return each record's cluster id, which is the lowest index in its cluster."""
        return self.get_result().clustering.clusters.tolist()

    def confidence(self) -> np.ndarray:
        """Return the confidence, from 0 to 1, that each record is in the right cluster."""
        result = self.get_result()
        return self._get_cached(
            "confidence",
            lambda: compute_confidence(result, self.store, self.get_machine_accuracies()),
        )

    def pairs(self, min_probability: float = MIN_LISTED_PROBABILITY) -> pl.DataFrame:
        """Return the answered pairs, and the candidates of at least `min_probability`.

        Returns
        -------
        polars.DataFrame
            `left`, `right`, `probability`, `same_cluster` and `status` ("answered", "deduced" or
            "predicted"), in descending order of probability.
        """
        return build_pair_table(self.get_result(), self.store, min_probability)

    def merged(self, survivorship: Mapping[str, str] | None = None) -> pl.DataFrame:
        """Return one record for each cluster. `survivorship` overrides the option of that name."""
        return merge_records(self.pool.table, self.pool.schema, self.merged_sources(survivorship))

    def merged_sources(self, survivorship: Mapping[str, str] | None = None) -> pl.DataFrame:
        """Return `merged` with each value replaced by the index of the record that it is from."""
        table, schema = self.pool.table, self.pool.schema
        rules = parse_survivorship({**self._survivorship, **(survivorship or {})}, table, schema)
        return select_source_records(table, schema, self.get_result().clustering.clusters, rules)

    def entity_ids(self) -> list[str]:
        """Return an id for each record's cluster. Later calls keep the ids that they can.

        A new id derives from the cluster's contents, so it doesn't depend on the order of records.
        """
        self._entities = self.assign_entity_ids(self._entities)
        return format_ids(self._entities.record_ids).to_list()

    def entity_changes(self) -> pl.DataFrame:
        """Return the merges and splits between the calls of `entity_ids`.

        Returns
        -------
        polars.DataFrame
            `revision`, `change` ("merged" or "split"), `old_entity_id`, `new_entity_id`, `records`.
        """
        return self._entities.build_change_table()

    def with_records(self, records: object) -> Self:
        """Return a learner with the same answers and entity ids, and with `records` appended.

        If a long list grows by a tenth at most, only the added records are searched and scored.

        Raises
        ------
        InputError
            If `records` has a column that this learner's records lack.
        """
        table, added = self.pool.table, convert_records(records)
        if unknown := [name for name in added.columns if name not in table.columns]:
            raise InputError(describe_unknown("column", unknown[0], table.columns))
        other = copy(self)
        table = pl.concat([table, added], how="diagonal").fill_null("")
        other._set_pool(table, self.create_checkpoint())
        other.store, other._cache = other._create_store(), {}
        return other.with_answers(self.answers, self._skipped)

    def find_rule(self, left: int, right: int) -> str | None:
        """Return the rule that decides about two records unless answers override it, if any."""
        indices = [self.store.validate_index(left), self.store.validate_index(right)]
        rule = self.pool.schema.find_rule(self.pool.table[indices])
        return None if rule is None else str(rule)

    def explain(self, left: int, right: int) -> list[FieldAttribution]:
        """Attribute the log odds that two records match to their fields.

        Returns
        -------
        list of dict
            For each field: `field`, `left`, `right`, `likeness` and `evidence`.

        Raises
        ------
        InputError
            If `left` or `right` is not the index of a record.
        """
        left, right = self.store.validate_index(left), self.store.validate_index(right)
        return attribute_log_odds(self.pool, self._get_fit().model, left, right)

    def predict_pair_proba(self, pairs: ArrayLike) -> np.ndarray:
        """Return the probability that each ``(left, right)`` matches, from the two records alone.

        Raises
        ------
        InputError
            If an index is out of range.
        """
        indices = np.array(pairs, np.int64).reshape(-1, 2)
        self.store.validate_index(int(indices.min(initial=0)))
        self.store.validate_index(int(indices.max(initial=0)))
        return self.pool.create_scorer(self._get_fit().model).predict_proba(indices)

    def predict_answers(self, questions: Sequence[SameEntity]) -> list[bool]:
        """Return whether the records of each question are in one cluster."""
        clusters = self.get_result().clustering.clusters
        return [bool(clusters[pair.left] == clusters[pair.right]) for pair in questions]

    def predict(self, records: object) -> list[int | None]:
        """Return the id of each new record's cluster, or None if it matches none."""
        return self.trained().predict(records)

    @use_machine_labels
    def trained(self) -> TrainedDeduplicator:
        """Return the model that matches new records. It holds the compared columns."""
        return self._get_cached(TRAINED_CACHE_KEY, self._create_predictor)

    def find_changed_clusters(self, answer_count: int) -> list[int]:
        """Return the clusters that retraining has changed since the first `answer_count` answers.

        Those that hold, or held, a record of a later answer are left out.
        """
        later = islice(self.answers, answer_count, None)
        before = self.get_earlier_clusters(answer_count)
        after = self.get_result().clustering.clusters
        answered = [index for question in later for index in question.item_indices]
        return find_changed_clusters(before, after, answered).tolist()

    def get_earlier_clusters(self, answer_count: int) -> np.ndarray:
        """Return `clusters` under the first `answer_count` answers."""

        def compute_clusters() -> np.ndarray:
            earlier = self.with_answers(dict(islice(self.answers.items(), answer_count)))
            return earlier.get_result().clustering.clusters

        return self._get_cached("earlier clusters", compute_clusters, answer_count)

    def get_audit_sampler(self) -> AuditSampler:
        """Return the source of random pairs that measure the current clusters."""
        return self._get_cached("audits", lambda: AuditSampler(self.pool, self.get_result()))

    def assign_entity_ids(self, registry: EntityRegistry) -> EntityRegistry:
        """Return `registry` updated to the current clusters."""
        table, schema = self.pool.table, self.pool.schema
        clusters = self.get_result().clustering.clusters
        return registry.assign_ids(clusters, lambda rows: hash_record_contents(table[rows], schema))

    @use_machine_labels
    def get_result(self) -> ScoredClustering:
        """Return every candidate pair, scored and clustered under all answers.

        The latest splits and merges change only their own clusters, until another answer follows.
        """
        fit = self._get_fit()
        if len(fit.store.answers) == len(self.answers):
            return fit.result
        return self._get_cached("edited", lambda: fit.apply_answers(fit.result, self.store))

    def create_checkpoint(self) -> Checkpoint | None:
        """Return what a learner with more records can start from, or None for a short list."""
        if not isinstance(pool := self.pool, PartitionedPool):
            return None
        return Checkpoint(pool.get_state(), self._get_fit().save_result(pool))

    def _set_pool(self, table: pl.DataFrame, checkpoint: Checkpoint | None) -> None:
        options = self._neighbour_count, self.hyperparameters
        self._saved_result = None
        if checkpoint and checkpoint.pool_state.can_extend_to(table, self.hyperparameters):
            state, self._saved_result = checkpoint.pool_state, checkpoint.fitted
            self.pool: PairPool = PartitionedPool(table, state.schema, *options, state)
        elif table.height >= self.hyperparameters.min_partitioned_record_count:
            self.pool = PartitionedPool(table, self._fit_schema(table), *options)
        else:
            self.pool = PairPool(table, self._fit_schema(table), *options)

    def _create_store(self) -> PairConstraints:
        table, source = self.pool.table, self._source
        sources = table[source].to_list() if self.one_to_one and source is not None else None
        return PairConstraints(table.height, sources)

    def _select_questions(self, count: int, avoid: list[SameEntity]) -> list[SameEntity]:
        settings, answer_count = self.hyperparameters, len(self.answers)
        if self.strategy == "auto":
            answer_count = round_down_to_refit(answer_count, settings.max_refit_interval)
        ranking = self._get_cached("ranking", lambda: self._rank_pairs(answer_count), answer_count)
        pending = islice(reversed(avoid), settings.pending_question_count)
        recent = [*islice(self.answers, answer_count, None), *pending]
        return ranking.select_batch(
            count, self.store, self.pool.iter_pairs(), avoid, recent, settings
        )

    def _rank_pairs(self, answer_count: int) -> PairRanking:
        """Rank the working pairs with a model of the first `answer_count` answers."""
        fit = self._create_fit(answer_count)
        training_set, result = fit.training_set, fit.cluster_training_pairs(fit.model)
        strategy = self._query_strategy
        if len(training_set.pairs) < MIN_ESTIMATOR_PAIR_COUNT:
            strategy = MergeUncertaintyStrategy(self.hyperparameters)
        rng = np.random.default_rng([self.seed, answer_count])
        order = np.argsort(-strategy.score_pairs(training_set, result, rng), kind="stable")
        novel_pairs = training_set.pairs[:0]
        if self.strategy == "auto":
            novel_pairs = find_novel_pairs(training_set, result, self.hyperparameters, rng)
        return PairRanking(training_set.pairs[order], novel_pairs, result.clustering.clusters)

    @use_machine_labels
    def _get_fit(self) -> ModelFit:
        answer_count = count_trained_answers(self.answers)
        return self._get_cached("fit", lambda: self._create_fit(answer_count), answer_count)

    def _create_fit(self, answer_count: int) -> ModelFit:
        store = self.store.with_answers(dict(islice(self.answers.items(), answer_count)))
        return ModelFit(
            self.pool, store, self._estimator, self.threshold, self.one_to_one, self._saved_result
        )

    def _create_predictor(self) -> TrainedDeduplicator:
        table, schema = self.pool.schema.drop_unused_columns(self.pool.table)
        clusters = self.get_result().clustering.clusters
        pool = None if isinstance(self.pool, PartitionedPool) else self.pool
        return TrainedDeduplicator(
            table, clusters, schema, self._get_fit().model, self.threshold, pool=pool
        )


def _list_names[T](names: str | Sequence[T]) -> Sequence[str | T]:
    return [names] if isinstance(names, str) else names


def _validate_options(
    model: object, strategy: object, threshold: float, neighbours: int | None
) -> None:
    for kind, value, names in (("model", model, ESTIMATORS), ("strategy", strategy, STRATEGIES)):
        if isinstance(value, str):
            lookup_option(kind, value, dict.fromkeys(["auto", *names]))
    if not 0 < threshold < 1:
        raise InputError(f"threshold must lie between 0 and 1, not {threshold!r}")
    if neighbours is not None and not 0 < neighbours <= MAX_NEIGHBOUR_COUNT:
        raise InputError(f"neighbours must be from 1 to {MAX_NEIGHBOUR_COUNT}, not {neighbours!r}")
