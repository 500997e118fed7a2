"""The page extraction task of a project."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

import polars as pl
from pydantic import BaseModel

from askless.core import limits
from askless.core.errors import InputError, lookup_option
from askless.core.questions import JsonObject
from askless.io.grid import find_column
from askless.tasks.interface import ProjectAccess, Task, TaskConfiguration
from askless.tasks.options import Integer, Options, validate_options
from askless.tasks.pages.cards import PageCardContent, PageHints, WrapperExplanation
from askless.tasks.pages.document import try_parse_page
from askless.tasks.pages.exporter import PageExporter
from askless.tasks.pages.importer import PageImporter
from askless.tasks.pages.learner import PageExtractor
from askless.tasks.pages.predictor import TrainedPageExtractor
from askless.tasks.pages.project_pages import ProjectPages, find_name_column, select_html_column
from askless.tasks.pages.questions import PageAnswer, WhichValues, describe_values
from askless.tasks.pages.rendering import render_card_content
from askless.tasks.pages.schema import PageSchema
from askless.tasks.pages.store import PageStore, list_texts

MAX_SUMMARY_CHARACTERS = 200
MIN_DISAGREEMENT = 0.1
"""An answer that the model contradicts is worth reviewing however unsure the model is."""


class PageOptions(Options):
    """The stored options."""

    seed: Integer = 0
    strategy: str = "auto"
    name: str | None = None


class _CreationOptions(PageOptions):
    """The keyword options of `Project.create`. `name` is the column that identifies a page."""

    text: str | list[str] | None = None
    fields: object = ()
    types: Mapping[str, str] | None = None


class PageTask(Task[WhichValues, PageAnswer, PageStore, PageExtractor]):
    """Extracts fields from the HTML in one column."""

    name = "pages"
    question_types = (WhichValues,)
    schema_type = PageSchema
    quality_measure = "pages extracted wholly right"
    max_cell_characters = limits.MAX_LINE_CHARACTERS

    schema: PageSchema

    @classmethod
    def configure_project(
        cls, table: pl.DataFrame, options: Mapping[str, object]
    ) -> TaskConfiguration:
        validated = validate_options(_CreationOptions, options)
        html_column = select_html_column(table, validated.text)
        if validated.name is not None:
            lookup_option("column", validated.name, dict.fromkeys(table.drop(html_column).columns))
        # The constructor validates the fields and the values of the options.
        learner = PageExtractor(
            table[html_column].head(1),
            cast(list[str], validated.fields),
            seed=validated.seed,
            strategy=validated.strategy,
            types=validated.types,
        )
        if not any(map(try_parse_page, table[html_column])):
            raise InputError(
                f"no page in the column {html_column!r} has text within the limits. "
                "If scripts build the pages, save them as rendered"
            )
        stored_options = validated.model_dump(include=set(PageOptions.model_fields))
        stored_options["name"] = validated.name or find_name_column(table, html_column)
        label_ids = {name: [index] for index, name in enumerate(learner.fields)}
        return TaskConfiguration(
            [html_column], stored_options, PageSchema(label_ids, learner.types)
        )

    def create_store(self) -> PageStore:
        return PageStore(self.items.count, self.schema.field_names)

    def create_learner(self, sample_size: int | None) -> PageExtractor:
        return PageExtractor(
            self._pages,
            self.schema.field_names,
            seed=self._options.seed,
            strategy=self._options.strategy,
            types=self.schema.types,
        )

    def adapt_learner(self, learner: PageExtractor, sample_size: int | None) -> PageExtractor:
        adapted = self.create_learner(sample_size)
        adapted.pool = learner.pool
        return adapted

    def create_predictor(self, learner: PageExtractor) -> TrainedPageExtractor:
        return replace(learner.trained(), html_column=self._pages.html_column)

    def get_item_question(self, index: int) -> WhichValues:
        return WhichValues(index)

    def name_item(self, index: int) -> str:
        return self._pages.name_page(index)

    def summarize_item(self, index: int) -> str:
        page = try_parse_page(self._pages[index])
        return "" if page is None else page.text[:MAX_SUMMARY_CHARACTERS]

    def describe_answer(self, question: WhichValues, answer: PageAnswer) -> str:
        return describe_values(answer) or "(nothing)"

    def build_card_content(self, question: WhichValues, store: PageStore | None) -> PageCardContent:
        return render_card_content(self.name_item(question.item), self._pages[question.item])

    def build_hints(
        self,
        learner: PageExtractor,
        questions: Sequence[WhichValues],
        suggestions: Mapping[WhichValues, PageAnswer],
    ) -> list[PageHints]:
        explanation = learner.explain() if learner.answers else {}
        anchors = {name: lines[0] for name, lines in explanation.items() if lines}
        hints = []
        for question in questions:
            values = {
                **learner.predict_positions(question.item),
                **suggestions.get(question, {}),
                **learner.answers.get(question, {}),
            }
            hints.append(
                PageHints(
                    values=question.serialize_answer(values),
                    anchors=anchors,
                    suggested_fields=list(suggestions.get(question, ())),
                )
            )
        return hints

    def get_queries(
        self, access: ProjectAccess[PageStore, PageExtractor]
    ) -> Mapping[str, Callable[..., BaseModel]]:
        def explain_wrapper() -> WrapperExplanation:
            with access.use_learner() as learner:
                model = learner.trained()
            return WrapperExplanation(anchors=model.explain(), record_fields=model.record_fields)

        def predict_page(item: int) -> PageHints:
            """Return current hints. A queued card's hints predate the latest answer."""
            with access.use_learner(include_audits=False) as learner:
                question = learner.store.validate_question(WhichValues(item))
                return self.build_hints(learner, [question], {})[0]

        return {"explain": explain_wrapper, "hints": predict_page}

    def score_audits(
        self, learner: PageExtractor, audits: Mapping[WhichValues, PageAnswer]
    ) -> list[bool]:
        """Compare the texts of the fields that each audit gives, in any order."""
        return [is_correct for is_correct, _ in self._compare_answers(learner, audits)]

    def score_disagreement(
        self, learner: PageExtractor, answers: Mapping[WhichValues, PageAnswer]
    ) -> list[float]:
        return [
            0.0 if is_correct else max(confidence, MIN_DISAGREEMENT)
            for is_correct, confidence in self._compare_answers(learner, answers)
        ]

    def count_answers(self, store: PageStore) -> JsonObject:
        counts = Counter[str]()
        for answer in store.answers.values():
            counts.update({name: len(values) for name, values in answer.items()})
        return {
            "settled": counts.total(),
            "labels": [{"label": name, "yes": counts[name]} for name in self.schema.field_names],
        }

    def select_match_columns(self, file_columns: Sequence[str]) -> list[str]:
        """Match by name, unless the file has only the HTML."""
        name, html = self._pages.name_column, self._pages.html_column
        has_only_html = find_column(html, file_columns) and not find_column(
            name or "", file_columns
        )
        return [html if name is None or has_only_html else name]

    def list_unexported_columns(self) -> list[str]:
        return [self._pages.html_column] if self._pages.name_column else []

    def create_importer(self) -> PageImporter:
        return PageImporter(self.items, self._pages, self.schema.field_names)

    def create_exporter(self) -> PageExporter:
        return PageExporter(self.items, self._pages)

    @cached_property
    def _options(self) -> PageOptions:
        return validate_options(PageOptions, self.options)

    @cached_property
    def _pages(self) -> ProjectPages:
        return ProjectPages(self.items, self._options.name)

    def _compare_answers(
        self, learner: PageExtractor, answers: Mapping[WhichValues, PageAnswer]
    ) -> list[tuple[bool, float]]:
        """Return whether the model agrees with each answer, and its confidence on that page."""
        results = learner.trained().extract_pages(
            [self._pages[question.item] for question in answers]
        )
        return [
            (
                all(
                    list_texts(own) == list_texts(result.values[name])
                    for name, own in answer.items()
                ),
                result.confidence,
            )
            for answer, result in zip(answers.values(), results, strict=True)
        ]


TASK = PageTask
