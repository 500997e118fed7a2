"""The entity extraction task of a project."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from askless.core.errors import InputError
from askless.core.interfaces import Predictor
from askless.core.label_schema import LabelSchema
from askless.core.questions import JsonObject
from askless.encoders.registry import get_token_encoder
from askless.io.columns import select_text_columns
from askless.sequence.passages import Passage, iter_random_passages
from askless.sequence.span_store import Spans, describe_spans
from askless.tasks.entities.cards import PassageCardContent
from askless.tasks.entities.encoder_choice import (
    WORD_FEATURES,
    load_token_encoder,
    resolve_token_encoder,
)
from askless.tasks.entities.exporter import EntityExporter
from askless.tasks.entities.learner import EntityExtractor
from askless.tasks.entities.questions import WhichEntities, create_question
from askless.tasks.entities.schema import EntitySchema
from askless.tasks.entities.store import EntityStore
from askless.tasks.interface import AUDIT_RANDOM_STREAM, Task, TaskConfiguration
from askless.tasks.items import ItemTable
from askless.tasks.options import Integer, Options, validate_options
from askless.tasks.spans.cards import SpanHints
from askless.tasks.spans.importer import SpanImporter

MAX_SUGGESTED_CHARACTERS = 5_000
"""A longer card, which only opening a whole document gives, starts from its known mentions."""


class EntityOptions(Options):
    """The stored options, which are keyword arguments of `EntityExtractor`."""

    seed: Integer = 0
    features: str | Path = "auto"
    model: str = "auto"
    strategy: str = "auto"
    em: Integer = 0


class _CreationOptions(EntityOptions):
    """The keyword options of `Project.create`."""

    text: str | Sequence[str] | None = None
    labels: object = ()


class EntityTask(Task[WhichEntities, Spans, EntityStore, EntityExtractor]):
    """Finds mentions of entities in the texts of one column."""

    name = "entities"
    question_types = (WhichEntities,)
    schema_type = EntitySchema
    quality_measure = "passages marked wholly right"

    schema: EntitySchema

    def __init__(
        self,
        items: ItemTable,
        options: JsonObject,
        schema: LabelSchema,
        preprocessors: Mapping[str, Predictor],
    ) -> None:
        schema = cast(EntitySchema, schema).with_texts(self._get_text)
        super().__init__(items, options, schema, preprocessors)

    @classmethod
    def configure_project(
        cls, table: pl.DataFrame, options: Mapping[str, object]
    ) -> TaskConfiguration:
        validated = validate_options(_CreationOptions, options)
        text_columns = select_text_columns(table, validated.text)
        if len(text_columns) > 1:
            raise InputError(f"an entities project reads one column, not {len(text_columns)}")
        schema = EntitySchema(validated.labels)
        stored_options = validated.model_dump(include=set(EntityOptions.model_fields))
        # The constructor validates the texts and the values of the options.
        learner = EntityExtractor(
            table[text_columns[0]], schema.definitions.values(), **stored_options
        )
        stored_options["features"] = load_token_encoder(learner.encoder_name)
        return TaskConfiguration(text_columns, stored_options, schema)

    def create_store(self) -> EntityStore:
        return self._empty_store.with_answers({})

    def create_learner(self, sample_size: int | None) -> EntityExtractor:
        options = validate_options(EntityOptions, self.options).model_dump()
        if sample_size is not None:
            options["features"] = WORD_FEATURES
        elif options["features"] != WORD_FEATURES:
            get_token_encoder(options["features"])  # It refuses a name without its revision.
        return EntityExtractor(self._texts, self.schema.definitions.values(), **options)

    def list_startup_sample_sizes(self) -> list[int]:
        """A learner without the encoder serves questions while the answers are being encoded."""
        return [] if self.get_encoder_name() == WORD_FEATURES else [self.items.count]

    def get_encoder_name(self) -> str:
        return str(self.options["features"])

    def configure_encoder(self, name: str) -> JsonObject:
        encoder_name = resolve_token_encoder(name, self._texts, str(self.options["model"]))
        return {**self.options, "features": load_token_encoder(encoder_name)}

    def get_item_question(self, index: int) -> WhichEntities:
        return WhichEntities(index)

    def get_correction_question(self, question: WhichEntities) -> WhichEntities:
        return replace(question, partial=False)

    def has_open_questions(
        self, store: EntityStore, skipped: Collection[WhichEntities]
    ) -> bool | None:
        if any(question.start is not None for question in skipped):
            return None
        return super().has_open_questions(store, skipped)

    def describe_answer(self, question: WhichEntities, answer: Spans) -> str:
        text = self._get_text(question.item)
        description = describe_spans(text, answer, question.partial, "entity")
        if question.start is None:
            return description
        return f"characters {question.start + 1:,} to {question.end:,}: {description}"

    def build_card_content(
        self, question: WhichEntities, store: EntityStore | None
    ) -> PassageCardContent:
        text = self._get_text(question.item)
        return PassageCardContent.from_passage(Passage(text, *question.get_range(len(text))))

    def build_hints(
        self,
        learner: EntityExtractor,
        questions: Sequence[WhichEntities],
        suggestions: Mapping[WhichEntities, Spans],
    ) -> list[SpanHints]:
        store, hints = learner.store, []
        ranges = (question.get_range(store.get_length(question.item)) for question in questions)
        short = [
            question
            for question, (start, end) in zip(questions, ranges, strict=True)
            if end - start <= MAX_SUGGESTED_CHARACTERS
        ]
        predictions = dict(zip(short, learner.predict_answers(short), strict=True))
        for question in questions:
            spans = suggestions.get(question, suggestions.get(WhichEntities(question.item)))
            if spans is None:
                spans = predictions.get(question, store.get_known_mentions(question.item).spans)
            spans = question.select_spans(spans)
            hints.append(SpanHints(spans=[(s.start, s.end, s.label) for s in spans]))
        return hints

    def sample_audit_questions(self, learner: EntityExtractor) -> Iterator[WhichEntities]:
        rng = np.random.default_rng([learner.seed, AUDIT_RANDOM_STREAM])
        for index, passage in iter_random_passages(self._texts, np.arange(self.items.count), rng):
            yield create_question(index, passage)

    def score_audits(
        self, learner: EntityExtractor, audits: Mapping[WhichEntities, Spans]
    ) -> list[bool]:
        """Compare the mentions in each passage exactly. A partial answer must be a subset."""
        return [is_equal for is_equal, _ in self._compare_predictions(learner, audits)]

    def score_disagreement(
        self, learner: EntityExtractor, answers: Mapping[WhichEntities, Spans]
    ) -> list[float]:
        comparisons = self._compare_predictions(learner, answers)
        return [
            0.0 if is_equal or question.partial else confidence
            for question, (is_equal, confidence) in zip(answers, comparisons, strict=True)
        ]

    def count_answers(self, store: EntityStore) -> JsonObject:
        return store.count_spans()

    def create_importer(self) -> SpanImporter[WhichEntities, EntityStore]:
        return SpanImporter(self.items, WhichEntities, list(self.schema.definitions))

    def create_exporter(self) -> EntityExporter:
        return EntityExporter(self.items, self.schema.definitions.values())

    def _compare_predictions(
        self, learner: EntityExtractor, answers: Mapping[WhichEntities, Spans]
    ) -> Iterator[tuple[bool, float]]:
        """Yield whether the model alone gives each answer, and its confidence in the passage."""
        texts = self._texts[np.array([question.item for question in answers], np.intp)]
        groups = [q.select_passages(text) for q, text in zip(answers, texts, strict=True)]
        mentions = learner.trained(calibrated=False).find_mentions(texts, groups)
        for (question, answer), spans, confidence in zip(
            answers.items(), mentions.convert_to_lists(), mentions.text_confidences, strict=True
        ):
            expected, predicted = (
                set(question.select_spans(answer)),
                set(question.select_spans(spans)),
            )
            yield (
                expected <= predicted if question.partial else expected == predicted,
                float(confidence),
            )

    @cached_property
    def _texts(self) -> pl.Series:
        return self.items.key_table.to_series()

    @cached_property
    def _empty_store(self) -> EntityStore:
        return EntityStore(self._texts, list(self.schema.definitions))

    def _get_text(self, index: int) -> str:
        return str(self._texts[index])


TASK = EntityTask
