"""The segmentation task of a project."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import cast

import polars as pl

from askless.core.errors import InputError
from askless.core.interfaces import Predictor
from askless.core.label_schema import LabelSchema
from askless.core.questions import JsonObject
from askless.io.columns import select_text_columns
from askless.sequence.questions import WhichFields
from askless.sequence.span_store import Spans, SpanStore, describe_spans, trim_spans
from askless.sequence.tokenizer import find_selectable_bounds
from askless.tasks.interface import Task, TaskConfiguration
from askless.tasks.items import ItemTable
from askless.tasks.options import Integer, Options, validate_options
from askless.tasks.segment.exporter import SegmentExporter
from askless.tasks.segment.learner import Segmenter
from askless.tasks.segment.schema import FieldSchema
from askless.tasks.spans.cards import SpanCardContent, SpanHints
from askless.tasks.spans.importer import SpanImporter


class SegmentOptions(Options):
    """The stored options, which are keyword arguments of `Segmenter`."""

    seed: Integer = 0
    model: str = "auto"
    strategy: str = "auto"
    em: Integer = 0


class _CreationOptions(SegmentOptions):
    """The keyword options of `Project.create`."""

    text: str | Sequence[str] | None = None
    fields: object = ()


class SegmentTask(Task[WhichFields, Spans, SpanStore, Segmenter]):
    """Splits the strings of one column into fields."""

    name = "segment"
    question_types = (WhichFields,)
    schema_type = FieldSchema
    quality_measure = "strings parsed wholly right"

    schema: FieldSchema

    def __init__(
        self,
        items: ItemTable,
        options: JsonObject,
        schema: LabelSchema,
        preprocessors: Mapping[str, Predictor],
    ) -> None:
        schema = cast(FieldSchema, schema).with_texts(self._get_text)
        super().__init__(items, options, schema, preprocessors)

    @classmethod
    def configure_project(
        cls, table: pl.DataFrame, options: Mapping[str, object]
    ) -> TaskConfiguration:
        validated = validate_options(_CreationOptions, options)
        text_columns = select_text_columns(table, validated.text)
        if len(text_columns) > 1:
            raise InputError(f"a segment project reads one column, not {len(text_columns)}")
        schema = FieldSchema(validated.fields)
        stored_options = validated.model_dump(include=set(SegmentOptions.model_fields))
        # The constructor validates the strings and the values of the options.
        Segmenter(table[text_columns[0]], schema.fields.values(), **stored_options)
        return TaskConfiguration(text_columns, stored_options, schema)

    def create_store(self) -> SpanStore:
        return self._empty_store.with_answers({})

    def create_learner(self, sample_size: int | None) -> Segmenter:
        options = validate_options(SegmentOptions, self.options)
        return Segmenter(self._texts, self.schema.fields.values(), **options.model_dump())

    def get_item_question(self, index: int) -> WhichFields:
        return WhichFields(index)

    def get_correction_question(self, question: WhichFields) -> WhichFields:
        return WhichFields(question.item)

    def describe_answer(self, question: WhichFields, answer: Spans) -> str:
        return describe_spans(self._get_text(question.item), answer, question.partial)

    def build_card_content(self, question: WhichFields, store: SpanStore | None) -> SpanCardContent:
        text = self._get_text(question.item)
        return SpanCardContent(text=text, token_bounds=find_selectable_bounds(text))

    def build_hints(
        self,
        learner: Segmenter,
        questions: Sequence[WhichFields],
        suggestions: Mapping[WhichFields, Spans],
    ) -> list[SpanHints]:
        hints = []
        for question, predicted in zip(questions, learner.predict_answers(questions), strict=True):
            spans = suggestions.get(question, predicted)
            hints.append(SpanHints(spans=[(s.start, s.end, s.label) for s in spans]))
        return hints

    def score_audits(self, learner: Segmenter, audits: Mapping[WhichFields, Spans]) -> list[bool]:
        """Compare spans without their edge punctuation. A partial answer must be a subset."""
        texts = [self._get_text(question.item) for question in audits]
        results = []
        for question, text, spans in zip(audits, texts, learner.predict(texts), strict=True):
            expected, predicted = trim_spans(text, audits[question]), trim_spans(text, spans)
            results.append(expected <= predicted if question.partial else expected == predicted)
        return results

    def score_disagreement(
        self, learner: Segmenter, answers: Mapping[WhichFields, Spans]
    ) -> list[float]:
        texts = [self._get_text(question.item) for question in answers]
        confidences = learner.trained(calibrated=False).confidence(texts)
        agreements = self.score_audits(learner, answers)
        return [
            0.0 if agrees or question.partial else float(confidence)
            for question, agrees, confidence in zip(answers, agreements, confidences, strict=True)
        ]

    def count_answers(self, store: SpanStore) -> JsonObject:
        return store.count_spans()

    def create_importer(self) -> SpanImporter[WhichFields, SpanStore]:
        return SpanImporter(self.items, WhichFields, list(self.schema.fields))

    def create_exporter(self) -> SegmentExporter:
        return SegmentExporter()

    @cached_property
    def _texts(self) -> pl.Series:
        return self.items.key_table.to_series()

    @cached_property
    def _empty_store(self) -> SpanStore:
        return SpanStore(self._texts, list(self.schema.fields))

    def _get_text(self, index: int) -> str:
        return str(self._texts[index])


TASK = SegmentTask
