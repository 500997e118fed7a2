"""The classify task: which labels of a taxonomy apply to each item."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import cast
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel

from askless.core.annotations import Annotation, Purpose
from askless.core.errors import EncoderError, InputError
from askless.core.label_schema import LabelSchema
from askless.core.questions import JsonObject
from askless.encoders.minilm import MiniLM
from askless.encoders.registry import ENCODERS, get_stored_encoder
from askless.evaluation.advice import Objective, RecallEstimate
from askless.features.items import as_table, find_canonical_indices
from askless.io.columns import select_text_columns
from askless.tasks.classify.audits import (
    MAX_YES_NO_AUDIT_LABELS,
    find_majority_questions,
    list_yes_no_audit,
    score_audited_items,
)
from askless.tasks.classify.cards import LabelCard, LabelHints, PageSettings
from askless.tasks.classify.disagreement import score_label_answers
from askless.tasks.classify.encoder_choice import resolve_encoder_name
from askless.tasks.classify.exporter import LabelExporter
from askless.tasks.classify.hints import build_label_hints
from askless.tasks.classify.importer import LabelImporter
from askless.tasks.classify.learner import Classifier
from askless.tasks.classify.new_labels import LabelProposer, find_unlabelled_rows
from askless.tasks.classify.options import ClassifyOptions, ProjectOptions
from askless.tasks.classify.pool_sample import PIPELINE_SAMPLE_SIZE
from askless.tasks.classify.queries import LabelQueries
from askless.tasks.classify.questions import (
    HasLabel,
    HasRelation,
    LabelAnswer,
    LabelQuestion,
    WhichLabels,
    summarize_answer,
)
from askless.tasks.classify.relations import RelationClassifier
from askless.tasks.classify.schema import TaxonomyVersion
from askless.tasks.classify.screening import estimate_target_recall
from askless.tasks.classify.store import LabelStore
from askless.tasks.classify.tuned_model import Tuning
from askless.tasks.interface import MAJORITY_SHARE, ProjectAccess, Task, TaskConfiguration
from askless.tasks.items import ItemTable
from askless.tasks.options import validate_options
from askless.taxonomy.taxonomy import EmptyTaxonomy, Taxonomy

STARTUP_SAMPLE_SIZES = (1_000, 16_000)
MAX_CARD_CELL_CHARACTERS = 20_000
EXPECTED_F1_SAMPLE_SIZE = 4_096
SWITCHABLE_QUESTION_MODES = ("labels", "yes-no")

_canonical_indices = WeakKeyDictionary[ItemTable, NDArray[np.intp]]()
"""Shared by the tasks of all versions of a project's labels."""


class ClassifyTask(Task[LabelQuestion, LabelAnswer, LabelStore, Classifier]):
    """Multi-label, hierarchical classification under logical constraints."""

    name = "classify"
    question_types = (WhichLabels, HasLabel, HasRelation)
    schema_type = TaxonomyVersion
    quality_measure = "items with every label right"
    prediction_sample_size = PIPELINE_SAMPLE_SIZE

    schema: TaxonomyVersion

    @classmethod
    def configure_project(
        cls, table: pl.DataFrame, options: Mapping[str, object]
    ) -> TaskConfiguration:
        if (pairs := options.get("pairs")) is not None:
            options = {**options, "pairs": as_table(pairs).to_dicts()}
        if isinstance(features := options.get("features"), os.PathLike):
            options = {**options, "features": os.path.abspath(features)}
        given = validate_options(ProjectOptions, options)
        text_columns = select_text_columns(table, given.text)
        taxonomy = EmptyTaxonomy() if given.taxonomy is None else given.taxonomy
        if not isinstance(taxonomy, Taxonomy):
            raise InputError("taxonomy must be an askless.Taxonomy, or None to propose labels")
        if given.objective == "recall" and given.sample is not None:
            raise InputError("the objective recall searches all items, so it takes no sample")
        schema = TaxonomyVersion.from_taxonomy(taxonomy).set_targets(given.targets)
        stored = given.model_dump(include=set(ClassifyOptions.model_fields), exclude_none=True)
        # The learner validates the option values. Only pairs refer to further items.
        items = table_to_items(table[text_columns])
        has_pairs = given.pairs is not None
        checked_schema = schema if len(taxonomy) else schema.add_label("label")
        arguments = stored | {"sample": None, "features": "words"}
        _create_learner(items if has_pairs else items[:1], checked_schema, arguments)
        encoder_name = resolve_encoder_name(given.features, items, given.model == "joint")
        if encoder_name and encoder_name not in ENCODERS and given.features != "auto":
            get_stored_encoder(encoder_name).encode([""])  # an unusable model leaves no project
        stored["features"] = encoder_name or "words"
        return TaskConfiguration(text_columns, stored, schema)

    @property
    def taxonomy(self) -> Taxonomy:
        """The current labels and constraints."""
        return self.schema.taxonomy

    def create_store(self) -> LabelStore:
        if self.items not in _canonical_indices:
            items = table_to_items(self.items.key_table)
            _canonical_indices[self.items] = find_canonical_indices(items)
        return LabelStore(self.taxonomy, _canonical_indices[self.items])

    def create_learner(self, sample_size: int | None) -> Classifier:
        options, item_count = self._options, self.items.count
        try:
            if options.encoder_name is not None:
                get_stored_encoder(options.encoder_name)
        except InputError:
            raise EncoderError(
                f"this project uses the encoder {options.features!r}: "
                "pass it to askless.register_encoder"
            ) from None
        sample_size = min(sample_size or item_count, options.sample or item_count)
        arguments = options.model_dump(exclude=set() if self._has_relations else {"pairs"})
        arguments["features"] = self.get_encoder_name()
        arguments["sample"] = sample_size if sample_size < item_count else None
        return _create_learner(table_to_items(self.items.key_table), self.schema, arguments)

    def adapt_learner(self, learner: Classifier, sample_size: int | None) -> Classifier:
        if isinstance(learner, RelationClassifier) != self._has_relations:
            return self.create_learner(sample_size)
        learner = learner.with_taxonomy(self.taxonomy)
        learner.targets = self.schema.targets
        return learner

    def list_startup_sample_sizes(self) -> list[int]:
        final_size = min(self.items.count, self._options.sample or self.items.count)
        return [size for size in STARTUP_SAMPLE_SIZES if size < final_size]

    def get_setup_advice(self) -> str | None:
        if len(self.taxonomy):
            return None
        return "There are no labels yet: accept some on the Proposals tab, or with askless propose"

    def get_encoder_name(self) -> str:
        return self._options.encoder_name or "words"

    def configure_encoder(self, name: str) -> JsonObject:
        items = table_to_items(self.items.key_table)
        if encoder_name := resolve_encoder_name(name, items, self._options.model == "joint"):
            get_stored_encoder(encoder_name).encode([""])
        return {**self.options, "features": encoder_name or "words"}

    def is_tunable(self) -> bool:
        options = self._options
        if options.model != "joint" or options.encoder_name is None:
            return False
        if options.encoder_name == MiniLM.name:  # Local files mean that nothing may be downloaded.
            return not os.environ.get("ASKLESS_ENCODER")
        return options.encoder_name not in ENCODERS

    def is_tuning_current(self, tuning: object, schema: LabelSchema, store: LabelStore) -> bool:
        """Renaming labels and editing rules keep a tuning current, and other edits don't."""
        assert isinstance(tuning, Tuning) and isinstance(schema, TaxonomyVersion)
        return (
            tuning.model.encoder_name == self._options.encoder_name
            and schema.list_label_signatures() == self.schema.list_label_signatures()
            and tuning.is_supported_by(*store.get_states_after(len(store.answers)))
        )

    def list_question_modes(self) -> list[str]:
        options = self._options
        is_default_method = (options.model, options.strategy) == ("joint", "auto")
        if options.objective == "recall":  # The stopping test counts one kind of question.
            return []
        if not is_default_method or options.pairs or options.questions == "tasks":
            return []
        return list(dict.fromkeys([options.questions, *SWITCHABLE_QUESTION_MODES]))

    def with_question_mode(self, learner: Classifier, mode: str) -> Classifier:
        return learner.with_question_mode(mode)

    def get_item_question(self, index: int) -> WhichLabels:
        return WhichLabels(index)

    def get_correction_question(self, question: LabelQuestion) -> LabelQuestion:
        """Widen a question about some labels to their categorical group, or else to all labels."""
        if not isinstance(question, WhichLabels) or question.among is None:
            return question
        taxonomy = self.taxonomy
        roots = {label for label, parent in taxonomy.parents.items() if parent is None}
        for group in map(set, taxonomy.categorical):
            # A group of all roots is indistinguishable from a narrowed whole-item question.
            is_group_question = self._options.questions == "tasks" or not roots <= group
            if is_group_question and question.among and set(question.among) <= group:
                return WhichLabels(question.item, tuple(taxonomy.sort_labels(group)))
        return WhichLabels(question.item)

    def expand_bulk_answer(
        self, indices: Sequence[int], question: LabelQuestion, answer: LabelAnswer
    ) -> list[tuple[LabelQuestion, LabelAnswer]]:
        if isinstance(question, HasRelation):
            raise InputError("a relation is answered for one pair, not for a selection of items")
        return super().expand_bulk_answer(indices, question, answer)

    def has_open_questions(
        self, store: LabelStore, skipped: Collection[LabelQuestion]
    ) -> bool | None:
        """Decide only the common case: a non-blank item that nobody has answered or skipped."""
        if not store.initial_states.all() and self.schema.targets is None:
            seen = (item for q in (*store.answers, *skipped) for item in q.item_indices)
            seen_indices = store.canonical_indices[list(seen)]
            for item in np.flatnonzero(~np.isin(store.canonical_indices, seen_indices)):
                if "".join(self.items.get_cells(int(item)).values()).strip():
                    return True
        if not self._has_relations and super().has_open_questions(store, skipped) is False:
            return False
        return None

    def describe_answer(self, question: LabelQuestion, answer: LabelAnswer) -> str:
        return summarize_answer(question, answer, self.taxonomy.labels)

    def build_card_content(self, question: LabelQuestion, store: LabelStore | None) -> LabelCard:
        items = [
            {name: cell[:MAX_CARD_CELL_CHARACTERS] for name, cell in cells.items()}
            for cells in map(self.items.get_cells, question.item_indices)
        ]
        if isinstance(question, HasRelation):
            evidence = self._options.list_pair_evidence(question.left, question.right)
            return LabelCard(items=items, evidence=evidence)
        if isinstance(question, WhichLabels) and store is not None:
            known = self.taxonomy.select_labels(store.get_label_states(question.item) > 0)
            return LabelCard(items=items, known=self.taxonomy.select_deepest(known))
        return LabelCard(items=items)

    def build_hints(
        self,
        learner: Classifier,
        questions: Sequence[LabelQuestion],
        suggestions: Mapping[LabelQuestion, LabelAnswer],
    ) -> list[LabelHints | None]:
        return build_label_hints(self.items, learner, questions, suggestions)

    def build_page_settings(self) -> PageSettings:
        return PageSettings(
            is_single_label=self.taxonomy.has_exclusive_leaves,
            question_mode=self._options.questions,
        )

    def track_deductions(
        self, store: LabelStore, question: LabelQuestion
    ) -> Callable[[LabelStore, LabelAnswer], str]:
        if isinstance(question, HasRelation):
            return super().track_deductions(store, question)
        states_before = store.get_label_states(question.item)

        def describe_deductions(store: LabelStore, answer: LabelAnswer) -> str:
            states, taxonomy = store.get_label_states(question.item), store.taxonomy
            named = [question.label] if isinstance(question, HasLabel) else answer
            is_new = (states != states_before) & ~taxonomy.build_mask(cast(Collection[str], named))
            parts = []
            if implied := taxonomy.select_labels(is_new & (states > 0)):
                parts.append(f"also: {', '.join(implied)}")
            if excluded_count := np.count_nonzero(is_new & (states < 0)):
                parts.append(f"ruled out: {excluded_count:,}")
            return "; ".join(parts)

        return describe_deductions

    def get_queries(
        self, access: ProjectAccess[LabelStore, Classifier]
    ) -> Mapping[str, Callable[..., BaseModel]]:
        def create_proposer() -> LabelProposer:
            items, options = table_to_items(self.items.key_table), self._options
            return LabelProposer(self.items, items, options.encoder_name, options.seed)

        return LabelQueries(access, self.schema, create_proposer).get_functions()

    def get_objective(self) -> Objective:
        return self._options.objective

    def estimate_recall(
        self, learner: Classifier, annotations: Sequence[Annotation]
    ) -> RecallEstimate | None:
        if self.get_objective() != "recall":
            return None
        answers = cast(
            dict[LabelQuestion, LabelAnswer], {a.question: a.answer for a in annotations}
        )
        ranked = [
            question
            for question, entry in zip(answers, annotations, strict=True)
            if entry.provenance.strategy == learner.strategy
            or entry.provenance.purpose is Purpose.AUDIT
        ]
        return estimate_target_recall(learner, answers, ranked)

    def sample_audit_questions(self, learner: Classifier) -> Iterator[LabelQuestion]:
        for question in super().sample_audit_questions(learner):
            if not learner.pool.is_blank[question.item_indices[0]]:
                yield question

    def can_narrow_audits(self) -> bool:
        target_count = len(self.schema.targets or self.taxonomy.labels)
        is_short = self.taxonomy.has_exclusive_leaves or target_count <= MAX_YES_NO_AUDIT_LABELS
        return self._options.questions == "labels" or is_short

    def narrow_audit_question(
        self, learner: Classifier, question: LabelQuestion
    ) -> Sequence[LabelQuestion]:
        if self._options.questions == "labels" or not self.can_narrow_audits():
            return [question]
        return list_yes_no_audit(learner, question.item_indices[0])

    def find_majority_audits(
        self, learner: Classifier, audits: Mapping[LabelQuestion, LabelAnswer]
    ) -> set[LabelQuestion]:
        return find_majority_questions(learner, audits, MAJORITY_SHARE)

    def score_audits(
        self, learner: Classifier, audits: Mapping[LabelQuestion, LabelAnswer]
    ) -> list[bool]:
        return score_audited_items(learner, audits)

    def score_disagreement(
        self, learner: Classifier, answers: Mapping[LabelQuestion, LabelAnswer]
    ) -> list[float]:
        return score_label_answers(learner, answers)

    def count_answers(self, store: LabelStore) -> JsonObject:
        states = store.get_answered_states()
        counts = (states > 0).sum(axis=0).tolist(), (states < 0).sum(axis=0).tolist()
        labels = [
            {"label": label, "yes": yes_count, "no": no_count}
            for label, yes_count, no_count in zip(store.taxonomy.labels, *counts, strict=True)
        ]
        return {
            "settled": int(np.count_nonzero(states)),
            "none_answers": int(find_unlabelled_rows(states).sum()),
            "labels": labels,
        }

    def find_weakest_labels(self, learner: Classifier, max_count: int) -> list[str]:
        """Rank the labels by the F1 that the model expects of itself on a sample of the pool."""
        items = learner.pool.sample.working_set[:EXPECTED_F1_SAMPLE_SIZE]
        probabilities, predicted = learner.predict_item_labels(items, use_answers=False)
        totals = predicted.sum(axis=0) + probabilities.sum(axis=0)
        expected_f1 = 2 * (probabilities * predicted).sum(axis=0) / np.where(totals, totals, 1)
        indices = np.argsort(expected_f1, kind="stable")[:max_count]
        return [learner.taxonomy.labels[index] for index in indices]

    def create_importer(self) -> LabelImporter:
        return LabelImporter(self.items)

    def create_exporter(self) -> LabelExporter:
        return LabelExporter(self._options.list_pair_indices())

    @cached_property
    def _options(self) -> ClassifyOptions:
        return validate_options(ClassifyOptions, self.options)

    @property
    def _has_relations(self) -> bool:
        return bool(self._options.pairs and self.taxonomy.relations)


def table_to_items(table: pl.DataFrame) -> pl.Series | pl.DataFrame:
    """Return a one-column `table` as texts, and any other unchanged."""
    return table.to_series().alias("text") if table.width == 1 else table


def _create_learner(
    items: pl.Series | pl.DataFrame, schema: TaxonomyVersion, arguments: JsonObject
) -> Classifier:
    create: Callable[..., Classifier] = RelationClassifier if "pairs" in arguments else Classifier
    return create(items, schema.taxonomy, targets=schema.targets, **arguments)


TASK = ClassifyTask
