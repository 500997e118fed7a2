"""The base class of tasks: all that a project, its page and its commands need to know of one."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from typing import ClassVar, Protocol, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel

from askless.core import limits
from askless.core.annotations import Annotation
from askless.core.errors import InputError
from askless.core.interfaces import Predictor
from askless.core.label_schema import LabelSchema
from askless.core.learner import Learner
from askless.core.questions import JsonObject, Question
from askless.core.store import AnnotationStore
from askless.evaluation.advice import Objective, RecallEstimate
from askless.tasks.exchange import Exporter, Importer
from askless.tasks.items import ItemTable
from askless.tasks.registry import import_task_module

AUDIT_RANDOM_STREAM = 1
"""Joined with the seed, so that audit samples are independent of the learner's draws."""
MAJORITY_SHARE = 2 / 3
"""An answer that so many of the audits have makes their plain share of successes misleading."""


@dataclass(frozen=True)
class TaskConfiguration:
    """The validated options of a new project.

    Attributes
    ----------
    text_columns : list of str
        The columns that the learner reads. Empty if it reads all.
    options : dict
        JSON values. The keys are stored in project files.
    schema : LabelSchema
        The initial labels.
    preprocessors : mapping
        For each column that is split before learning, the model that splits it.
    """

    text_columns: list[str]
    options: JsonObject
    schema: LabelSchema
    preprocessors: Mapping[str, Predictor] = field(default_factory=dict)


class ProjectAccess[S, L](Protocol):
    """Synchronised access to a project, for a task's queries."""

    def use_store(self) -> AbstractContextManager[S]:
        """Hold the standing answers. Answering waits meanwhile, so don't train in the block."""

    def use_learner(self, *, include_audits: bool = True) -> AbstractContextManager[L]:
        """Hold a learner with the standing answers."""

    def list_rule_violations(self) -> list[tuple[Question, object]]:
        """Return the answers that were refused, or are set aside."""


class Task[Q: Question, A, S, L](ABC):
    """One kind of project, bound to its items, its options and one version of its labels.

    The type parameters are those of its questions, normalised answers, `AnnotationStore` and
    `Learner`. Construction must be cheap: there is an instance for each version of the labels.
    """

    name: ClassVar[str]
    """The key in the registry and in project files."""
    question_types: ClassVar[tuple[type[Question], ...]]
    schema_type: ClassVar[type[LabelSchema]]
    quality_measure: ClassVar[str]
    """What the audit estimates, as in "the share of ..."."""
    prediction_sample_size: ClassVar[int | None] = None
    """How many items the learner behind exports and saved models starts from. None is all."""
    predictor_holds_rows: ClassVar[bool] = False
    """Whether a saved model contains the items, so that no copy of it may be cached."""
    max_cell_characters: ClassVar[int] = limits.MAX_CELL_CHARACTERS
    """The longest cell of the files that are added or imported."""

    def __init__(
        self,
        items: ItemTable,
        options: JsonObject,
        schema: LabelSchema,
        preprocessors: Mapping[str, Predictor],
    ) -> None:
        self.items = items
        self.options = options
        self.schema = schema
        self.preprocessors = preprocessors

    @classmethod
    @abstractmethod
    def configure_project(
        cls, table: pl.DataFrame, options: Mapping[str, object]
    ) -> TaskConfiguration:
        """Validate the keyword options of `Project.create`, or raise `InputError`."""

    @classmethod
    def parse_question(cls, value: object) -> Question:
        """Invert `Question.to_json`, or raise `InputError`."""
        if isinstance(value, Mapping):
            for question_type in cls.question_types:
                if question_type.kind == value.get("kind"):
                    with suppress(KeyError, TypeError):
                        names = question_type.json_fields
                        fields = {names[key]: value[key] for key in value if key != "kind"}
                        hash(question := question_type(**fields))
                        return question
        raise InputError(f"not a question of the {cls.name} task: {str(value)[:200]}")

    # Learning

    @abstractmethod
    def create_store(self) -> S:
        """Return an empty store. This is called for every replay of the log."""

    @abstractmethod
    def create_learner(self, sample_size: int | None) -> L:
        """Return a learner without answers that asks about `sample_size` items, or all."""

    def adapt_learner(self, learner: L, sample_size: int | None) -> L:
        """Return a learner for this version of the labels, which may reuse `learner`'s pool."""
        return self.create_learner(sample_size)

    def list_startup_sample_sizes(self) -> list[int]:
        """Return ascending sample sizes that serve questions until the whole pool is ready."""
        return []

    def create_predictor(self, learner: L) -> Predictor:
        """Return the model to save."""
        return cast(GenericLearner, learner).trained()

    def get_setup_advice(self) -> str | None:
        """Return what a person must do before there can be a learner, if anything."""
        return None

    def get_encoder_name(self) -> str:
        """Return the stored name of the text encoder, or "words" if there is none."""
        return "words"

    def configure_encoder(self, name: str) -> JsonObject:
        """Load the text encoder `name`, and return the options with it. Raise if that fails."""
        raise InputError(f"a {self.name} project has no text encoder to switch")

    def is_tunable(self) -> bool:
        """Return whether the learner is a `TunableLearner` to fine-tune in the background."""
        return False

    def is_tuning_current(self, tuning: object, schema: LabelSchema, store: S) -> bool:
        """Return whether `tuning`, made for `schema`, fits these labels, options and answers."""
        return False

    # Questions

    def list_question_modes(self) -> list[str]:
        """Return the kinds of question that a person can switch between, the default first."""
        return []

    def with_question_mode(self, learner: L, mode: str) -> L:
        """Return a view of `learner` that asks the questions of `mode`."""
        return learner

    @abstractmethod
    def get_item_question(self, index: int) -> Q | None:
        """Return the question that settles an item, or None if the task has no such question."""

    def get_correction_question(self, question: Q) -> Q:
        """Return the question to show for changing the answer to `question`."""
        return question

    def expand_bulk_answer(
        self, indices: Sequence[int], question: Q, answer: A
    ) -> list[tuple[Q, A]]:
        """Return the answers that apply `answer` to `indices`, with `question` as a template."""
        return [(question.with_item_indices([index]), answer) for index in indices]

    def has_open_questions(self, store: S, skipped: Collection[Q]) -> bool | None:
        """Return whether anything is left to ask, or None if only a learner can tell."""
        is_open = cast(GenericStore, store).is_open
        for index in range(self.items.count):
            if (question := self.get_item_question(index)) is None:
                return None
            if question not in skipped and is_open(question):
                return True
        return False

    # Presentation

    def name_item(self, index: int) -> str:
        """Return how messages refer to an item: by its file and row if they were recorded."""
        return str(self.items.locate_item(index) or f"item {index}")

    def summarize_item(self, index: int) -> str:
        """Return the start of an item, as one line for lists."""
        return self.items.summarize_item(index)

    @abstractmethod
    def describe_answer(self, question: Q, answer: A) -> str:
        """Return an answer as a short text for lists."""

    @abstractmethod
    def build_card_content(self, question: Q, store: S | None) -> BaseModel:
        """Return what a card shows without a model. `store` is None if it must show no answer."""

    def build_hints(
        self, learner: L, questions: Sequence[Q], suggestions: Mapping[Q, A]
    ) -> Sequence[BaseModel | None]:
        """Return what the model offers on each question's card, given imported `suggestions`."""
        return [None] * len(questions)

    def build_page_settings(self) -> BaseModel | None:
        """Return what the task's cards need besides the list of labels."""
        return None

    def track_deductions(self, store: S, question: Q) -> Callable[[S, A], str]:
        """Return a function that describes what an answer settled, given the store after it."""
        return lambda _store, _answer: ""

    def get_queries(self, access: ProjectAccess[S, L]) -> Mapping[str, Callable[..., BaseModel]]:
        """Return the task's own read-only reports by name. Their arguments are validated."""
        return {}

    # Evaluation

    def get_objective(self) -> Objective:
        """Return "recall" if people are to find nearly all positives, which takes no audits."""
        return "quality"

    def sample_audit_questions(self, learner: L) -> Iterator[Q]:
        """Yield a uniform random sample of the questions that `quality_measure` is about."""
        seed = cast(GenericLearner, learner).seed
        for index in np.random.default_rng([seed, AUDIT_RANDOM_STREAM]).permutation(
            self.items.count
        ):
            if (question := self.get_item_question(int(index))) is not None:
                yield question

    def can_narrow_audits(self) -> bool:
        """Return whether `narrow_audit_question` gives questions of the type that `ask` does."""
        return True

    def narrow_audit_question(self, learner: L, question: Q) -> Sequence[Q]:
        """Return the questions whose answers, in this order, complete the audit `question`."""
        return [question]

    def find_majority_audits(self, learner: L, audits: Mapping[Q, A]) -> Collection[Q]:
        """Return the audits that have the dominant answer, if `MAJORITY_SHARE` of them do."""
        if self.get_item_question(0) is None:
            return ()
        groups = defaultdict(set)
        for question, answer in audits.items():
            groups[repr(question.serialize_answer(answer))].add(question)
        largest = max(groups.values(), key=len)
        return largest if len(largest) >= MAJORITY_SHARE * len(audits) else ()

    def estimate_recall(
        self, learner: L, annotations: Sequence[Annotation]
    ) -> RecallEstimate | None:
        """Return the recall, if the task measures it and the answers suffice.

        `annotations` are all standing answers, oldest first. `learner` has seen no audit.
        """
        return None

    @abstractmethod
    def score_audits(self, learner: L, audits: Mapping[Q, A]) -> Sequence[bool]:
        """Return whether `learner`, which has not seen `audits`, gets each of them right."""

    @abstractmethod
    def score_disagreement(self, learner: L, answers: Mapping[Q, A]) -> Sequence[float]:
        """Return how strongly, from 0 to 1, `learner` disagrees with each unseen answer."""

    @abstractmethod
    def count_answers(self, store: S) -> JsonObject:
        """Return the task's own entries of the status. `labels` is a list of `LabelCount`."""

    def find_weakest_labels(self, learner: L, max_count: int) -> list[str]:
        """Return the labels with the lowest expected quality, or none if it can't be estimated."""
        return []

    # Files

    def select_match_columns(self, file_columns: Sequence[str]) -> list[str]:
        """Return the columns that identify an item in an imported file with `file_columns`."""
        return self.items.key_columns

    def list_unexported_columns(self) -> list[str]:
        """Return the items' columns that an export of rows leaves out."""
        return []

    @abstractmethod
    def create_importer(self) -> Importer[Q, A, S]:
        """Return the converter from imported records to answers."""

    def build_confidence_column(self, learner: L, indices: NDArray[np.intp]) -> pl.DataFrame:
        """Return a table with the exported `askless_confidence`, without any side effect."""
        store = cast(S, cast(GenericLearner, learner).store)
        return self.create_exporter().build_columns(store, learner, indices)

    def build_audited_columns(
        self, store: S, learner: L, audited_learner: L, indices: NDArray[np.intp]
    ) -> pl.DataFrame:
        """Return the exporter's columns, with the predictions that the audits have measured.

        `store` and `learner` hold all answers, and `audited_learner` none of the audits.
        """
        exporter = self.create_exporter()
        columns = exporter.build_columns(store, audited_learner, indices)
        rows = (columns["askless_status"] != "predicted").arg_true().to_numpy()
        if not len(rows):
            return columns
        answered = exporter.build_columns(store, learner, indices[rows])
        selection = np.arange(len(indices))
        selection[rows] = len(indices) + np.arange(len(rows))
        return pl.concat([columns, answered], how="diagonal_relaxed")[selection]

    @abstractmethod
    def create_exporter(self) -> Exporter[S, L]:
        """Return the builder of exported columns."""


type GenericStore = AnnotationStore[Question, object]
type GenericLearner = Learner[Question, object]
type GenericTask = Task[Question, object, GenericStore, GenericLearner]
"""Any task, as the generic layers see it. They pass it only values that it has produced."""


def get_task_type(name: str) -> type[GenericTask]:
    """Import and return the task that is registered as `name`."""
    return cast(type[GenericTask], import_task_module(name, "task").TASK)
