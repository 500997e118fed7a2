"""The dedupe task: projects that find duplicates in a list, or link several lists."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel

from askless.core.annotations import Annotation, Purpose
from askless.core.errors import InputError, format_count, format_names
from askless.core.label_schema import EmptySchema
from askless.core.questions import JsonObject
from askless.core.store import validate_boolean
from askless.evaluation.advice import RecallEstimate
from askless.io.columns import select_text_columns
from askless.tasks.dedupe.cards import ColumnReport, ComparedColumn, PairCard
from askless.tasks.dedupe.differences import build_field_rows
from askless.tasks.dedupe.edits import build_merge_questions, build_split_questions
from askless.tasks.dedupe.exporter import DedupeExporter, build_confidences
from askless.tasks.dedupe.importer import DedupeImporter
from askless.tasks.dedupe.learner import Deduplicator
from askless.tasks.dedupe.locations import RecordLocator
from askless.tasks.dedupe.merging import parse_survivorship
from askless.tasks.dedupe.options import CreationOptions, DedupeOptions
from askless.tasks.dedupe.persistence import ResultArchive
from askless.tasks.dedupe.predictor import TrainedDeduplicator
from askless.tasks.dedupe.queries import DedupeQueries
from askless.tasks.dedupe.questions import SameEntity
from askless.tasks.dedupe.recall import estimate_recall
from askless.tasks.dedupe.record_schema import RecordSchema
from askless.tasks.dedupe.splitting import split_columns
from askless.tasks.dedupe.store import PairConstraints
from askless.tasks.interface import AUDIT_RANDOM_STREAM, ProjectAccess, Task, TaskConfiguration
from askless.tasks.options import validate_options

logger = logging.getLogger(__name__)


class DedupeTask(Task[SameEntity, bool, PairConstraints, Deduplicator]):
    """Asks whether two records are the same, and clusters the records."""

    name = "dedupe"
    question_types = (SameEntity,)
    predictor_holds_rows = True
    schema_type = EmptySchema
    quality_measure = "matched pairs that are right (precision)"

    @classmethod
    def configure_project(
        cls, table: pl.DataFrame, options: Mapping[str, object]
    ) -> TaskConfiguration:
        validated = validate_options(CreationOptions, options)
        stored = validated.model_dump(mode="json", include=set(DedupeOptions.model_fields))
        if validated.text is not None:
            if validated.columns is not None:
                raise InputError("text= and columns= both name the columns to compare: give one")
            stored["columns"] = select_text_columns(table, validated.text)
        splitters = validated.split or {}
        if any(splitter.task_name != "segment" for splitter in splitters.values()):
            raise InputError("option split must map column names to trained segmenters")
        # This checks the columns and ranges.
        pool = Deduplicator(split_columns(table, splitters), **stored).pool
        rules = parse_survivorship(validated.survivorship or {}, pool.table, pool.schema)
        for rule in rules.values():
            if absent := rule.list_absent_sources(pool.table, pool.schema):
                logger.warning("No row has %s in %r yet", format_names(absent), rule.column)
        return TaskConfiguration([], stored, EmptySchema(), splitters)

    def create_store(self) -> PairConstraints:
        return PairConstraints(self.items.count, self._one_to_one_sources, self.name_item)

    def create_learner(self, sample_size: int | None) -> Deduplicator:
        checkpoint = self._archive.read_checkpoint()
        return Deduplicator(self._split_table, **self._options.model_dump(), checkpoint=checkpoint)

    def create_predictor(self, learner: Deduplicator) -> TrainedDeduplicator:
        return learner.trained().with_column_splitters(self.preprocessors)

    def get_item_question(self, index: int) -> None:
        return None

    def expand_bulk_answer(
        self, indices: Sequence[int], question: SameEntity, answer: bool
    ) -> list[tuple[SameEntity, bool]]:
        """Join all of `indices`, or separate each from `question.left`; see `cards`."""
        indices = sorted(map(self.create_store().validate_index, indices))
        if not validate_boolean(question, answer):
            return [(pair, False) for pair in build_split_questions(question.left, indices)]
        texts = {index: self.items.summarize_item(index) for index in indices}
        return [(pair, True) for pair in build_merge_questions(texts)]

    def name_item(self, index: int) -> str:
        return self._locator.name_record(index)

    def describe_answer(self, question: SameEntity, answer: bool) -> str:
        return "same" if answer else "different"

    def build_card_content(self, question: SameEntity, store: PairConstraints | None) -> PairCard:
        pair = self._split_table[[question.left, question.right]]
        return PairCard(
            left_name=self.name_item(question.left),
            right_name=self.name_item(question.right),
            fields=build_field_rows(pair, self._record_schema),
        )

    def track_deductions(
        self, store: PairConstraints, question: SameEntity
    ) -> Callable[[PairConstraints, bool], str]:
        previous_count = store.count_settled_pairs()

        def describe_deductions(updated: PairConstraints, _answer: bool) -> str:
            count = updated.count_settled_pairs() - previous_count - 1
            return f"also settles {format_count(count, 'more pair')}" if count > 0 else ""

        return describe_deductions

    def get_queries(
        self, access: ProjectAccess[PairConstraints, Deduplicator]
    ) -> Mapping[str, Callable[..., BaseModel]]:
        queries = DedupeQueries(access, self.items, self.name_item)
        return {
            "explain": queries.explain_pair,
            "columns": self._list_compared_columns,
            "clusters": queries.list_clusters,
            "cluster": queries.get_cluster,
            "changes": queries.list_changes,
        }

    def sample_audit_questions(self, learner: Deduplicator) -> Iterator[SameEntity]:
        """Yield matched pairs uniformly, and unmatched ones with their sampling probability."""
        rng = np.random.default_rng([learner.seed, len(learner.answers), AUDIT_RANDOM_STREAM])
        return learner.get_audit_sampler().iter_questions(rng)

    def score_audits(self, learner: Deduplicator, audits: Mapping[SameEntity, bool]) -> list[bool]:
        """Return the answers to the audits of matched pairs, whose mean is the precision.

        A failed audit counts even if `learner` no longer matches its pair.
        """
        sample = {pair: answer for pair, answer in audits.items() if pair.is_precision_audit}
        predictions = zip(sample.values(), learner.predict_answers(list(sample)), strict=True)
        return [is_match for is_match, is_predicted in predictions if is_predicted or not is_match]

    def estimate_recall(
        self, learner: Deduplicator, annotations: Sequence[Annotation]
    ) -> RecallEstimate | None:
        audits = {
            entry.question: bool(entry.answer)
            for entry in annotations
            if entry.provenance.purpose is Purpose.AUDIT and isinstance(entry.question, SameEntity)
        }
        return estimate_recall(learner.pool, learner.get_result().clustering.clusters, audits)

    def score_disagreement(
        self, learner: Deduplicator, answers: Mapping[SameEntity, bool]
    ) -> list[float]:
        """Return the Brier score of each answer."""
        probabilities = learner.predict_pair_proba([pair.item_indices for pair in answers])
        return ((probabilities - list(answers.values())) ** 2).tolist()

    def count_answers(self, store: PairConstraints) -> JsonObject:
        match_count = sum(store.answers.values())
        return {
            "settled": store.count_settled_pairs(),
            "same": match_count,
            "different": len(store.answers) - match_count,
        }

    def create_importer(self) -> DedupeImporter:
        return DedupeImporter(self.items)

    def create_exporter(self) -> DedupeExporter:
        return DedupeExporter(self._locator, self._archive)

    def build_audited_columns(
        self,
        store: PairConstraints,
        learner: Deduplicator,
        audited_learner: Deduplicator,
        indices: NDArray[np.intp],
    ) -> pl.DataFrame:
        """Return the clusters of all answers, with the confidence that the audits have measured.

        It is 0 in a cluster that joins several of the audited ones.
        """
        clusters = learner.get_result().clustering.clusters
        audited_clusters = audited_learner.get_result().clustering.clusters
        joined_clusters = clusters[audited_clusters != audited_clusters[clusters]]
        confidences = build_confidences(audited_learner, indices)
        columns = self.create_exporter().build_columns(store, learner, indices)
        return columns.with_columns(
            confidences.set(pl.Series(np.isin(clusters[indices], joined_clusters)), 0)
        )

    def build_confidence_column(
        self, learner: Deduplicator, indices: NDArray[np.intp]
    ) -> pl.DataFrame:
        """Unlike an export, this stores no entity id."""
        return pl.DataFrame([build_confidences(learner, indices)])

    def _list_compared_columns(self) -> ColumnReport:
        fields = self._record_schema.fields
        return ColumnReport(columns=[ComparedColumn(name=f.name, kind=f.kind) for f in fields])

    @cached_property
    def _options(self) -> DedupeOptions:
        # Format 1 accepted a bool for an integer.
        return DedupeOptions.model_validate(self.options, strict=False)

    @cached_property
    def _archive(self) -> ResultArchive:
        return ResultArchive(self.items.artifacts, self.options)

    @cached_property
    def _locator(self) -> RecordLocator:
        return RecordLocator(self.items, self._options.source)

    @cached_property
    def _one_to_one_sources(self) -> list[str] | None:
        if self._options.source is None or not self._options.one_to_one:
            return None
        return self.items.key_table[self._options.source].to_list()

    @cached_property
    def _split_table(self) -> pl.DataFrame:
        return split_columns(self.items.key_table, self.preprocessors)

    @cached_property
    def _record_schema(self) -> RecordSchema:
        """A new learner has inferred its schema, and has not yet searched or trained."""
        return Deduplicator(self._split_table, **self._options.model_dump()).pool.schema


TASK = DedupeTask
